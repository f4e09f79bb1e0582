//! Jasmine's console reporter. Any program may print its opening, `Started`, so only the seed
//! before that opens a session. Without one, the lists are read beside the other readers.

use std::mem;

use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Item, Status};
use crate::results::reader::Cue::{self, AfterNumber, Starts};
use crate::results::reader::scan::{Fields, indented, numbered, passed_but, place_of_frame};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner::new::<Jasmine>("jasmine", CUES);

const CUES: &[Cue] = &[
    Starts(SEED),
    Starts("Failures:"),
    Starts("Pending:"),
    Starts(SUITE_ERROR),
    Starts(NO_SPECS),
    AfterNumber(" spec"),
];

const SEED: &str = "Randomized with seed ";
const SUITE_ERROR: &str = "Suite error: ";
const NO_SPECS: &str = "No specs found";

#[derive(Default)]
struct Jasmine {
    run: Run,
    is_after_seed: bool,
    /// The closing lines may still say that the run was incomplete.
    is_after_summary: bool,
}

#[derive(Default)]
struct Run {
    is_open: bool,
    /// The status of the specs in the list that is being printed.
    section: Option<Status>,
    results: Tracker,
    /// The first suite that failed outside its specs.
    failed_suite: Option<String>,
}

impl Reader for Jasmine {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        // The marks of a run that died may come before the next one's first line.
        let text = if self.run.is_open { line.trim_start_matches(['.', 'F', '*']) } else { line };
        let is_after_seed = mem::replace(&mut self.is_after_seed, text.starts_with(SEED));
        if mem::take(&mut self.is_after_summary) {
            if line.starts_with("Finished in ") || line.starts_with("Ran in parallel with ") {
                self.is_after_summary = true;
                return Claim::Session;
            } else if let Some(why) = line.strip_prefix("Incomplete: ") {
                let reason = RUNNER_FAILED.because(format!("jasmine's run is incomplete: {why}"));
                found.remark(Remark::Failure(reason));
                return Claim::Line;
            }
        }
        if line == "Started" && (is_after_seed || !self.run.is_open) {
            self.finish(found);
            self.run.is_open = is_after_seed;
        } else if line == NO_SPECS {
            self.run = Run::default();
            found.add(TestRun { no_tests_exit: Some(2), ..TestRun::new(RUNNER.name) });
            return Claim::Line;
        } else if let Some(summary) = summary(line) {
            found.add(mem::take(&mut self.run).settle(summary));
            self.is_after_summary = true;
            return Claim::Session;
        } else {
            self.run.read(line);
        }
        if self.run.is_open { Claim::Session } else { Claim::None }
    }

    fn is_idle(&self) -> bool {
        let Run { is_open, section, failed_suite, .. } = &self.run;
        !(*is_open || self.is_after_seed || self.is_after_summary)
            && section.is_none()
            && failed_suite.is_none()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        let run = mem::take(&mut self.run);
        if run.is_open {
            found.add(run.results.abandon(RUNNER.name, None));
        }
    }
}

impl Run {
    fn read(&mut self, line: &str) {
        let (depth, text) = indented(line);
        if line == "Failures:" {
            self.section = Some(Status::Failed);
        } else if line == "Pending:" {
            self.section = Some(Status::Skipped);
        } else if let Some(suite) = line.strip_prefix(SUITE_ERROR) {
            self.failed_suite.get_or_insert_with(|| suite.to_owned());
            self.results.move_on();
        } else if let Some((status, (_, name))) = self.section.zip(numbered(line)) {
            self.results.add(Item::new(name, status));
        } else if let Some(frame) = text.strip_prefix("at ").filter(|_| depth > 0) {
            place_of_frame(frame).into_iter().for_each(|place| self.results.locate(place));
        } else if depth > 0 && text != "Message:" {
            self.results.explain(text);
        }
    }

    /// The failures of the summary include those of suites.
    fn settle(self, Summary { specs, failures, pending }: Summary) -> TestRun {
        let listed = self.results.counts();
        let failed = if self.failed_suite.is_some() { listed[Status::Failed] } else { failures };
        let pending = pending.max(listed[Status::Skipped].min(specs));
        let counts = passed_but(specs, [(Status::Failed, failed), (Status::Skipped, pending)]);
        let mut test_run = self.results.settle(RUNNER.name, counts);
        if let Some(suite) = self.failed_suite {
            let reason = RUNNER_FAILED.because(format!("jasmine reports an error in `{suite}`"));
            test_run.remarks.push(Remark::Failure(reason));
        }
        test_run
    }
}

struct Summary {
    specs: u64,
    failures: u64,
    pending: u64,
}

/// `3 specs, 1 failure, 1 pending spec`
fn summary(line: &str) -> Option<Summary> {
    let fields = Fields::counted(Some(line).filter(|it| counts_specs(it))?, ", ")?;
    Some(Summary {
        specs: fields.get("specs").or(fields.get("spec"))?,
        failures: fields.get("failures").or(fields.get("failure"))?,
        pending: fields.sum(&["pending specs", "pending spec"]),
    })
}

fn counts_specs(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_digit())
        && line.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(" spec")
}
