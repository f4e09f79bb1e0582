//! AVA's default reporter. It has no opening line, and its ticks look like those of other tools,
//! so a run is only certain at a line that is particular to AVA.

use std::mem;

use crate::command::CommandLine;
use crate::report::codes::suite::{RUNNER_FAILED, STOPPED_EARLY};
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::scan::{counted_label, indented, without_duration};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns};

pub static RUNNER: Runner =
    Runner { command: &["ava"], also_read_by: &["tap"], ..Runner::new::<Ava>("ava", CUES) };

const CUES: &[Cue] = &[Starts("✔ "), Starts("✘ "), Starts("- ["), Starts(RULE), Starts(CRASH)];

const CRASH: &str = "Uncaught exception in ";
const RULE: &str = "─";

#[derive(Default)]
struct Ava {
    /// The command line names it.
    is_expected: bool,
    run: Run,
}

#[derive(Default)]
struct Run {
    stage: Stage,
    is_certain: bool,
    results: Tracker,
    /// The lines marked `[fail]`. Hooks are among them.
    marked_failures: u64,
    /// The last text was a rule or a total, so a total may follow.
    is_after_rule: bool,
    stated: Counts,
    /// The first file with an uncaught exception.
    crashed_file: Option<String>,
    /// What AVA says went wrong outside the tests, and what it says cut them short.
    complaint: Option<String>,
    stop: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Idle,
    Running,
    /// After the first rule, where failures are described.
    Details,
    Totals,
}

impl Reader for Ava {
    fn prepare(&mut self, invocation: &CommandLine) {
        self.is_expected = invocation.starts("ava");
    }

    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        let (depth, text) = indented(line);
        let run = &mut self.run;
        if run.stage == Stage::Totals && !(depth == 2 && run.read_total(text)) {
            self.finish(found);
            return self.read(line, found);
        }
        if !run.is_certain && depth == 2 && text.starts_with("✘ Couldn’t find any ") {
            self.withdraw();
            found.add(TestRun { no_tests_exit: Some(1), ..TestRun::new(RUNNER.name) });
            return Claim::Line;
        }
        let is_own = run.stage == Stage::Totals || (depth == 2 && run.read(text));
        run.is_certain |= is_own && self.is_expected && text != RULE;
        let is_log = text.is_empty() || depth > 4 || (depth == 4 && text.starts_with('ℹ'));
        match run.stage {
            Stage::Idle => Claim::None,
            _ if run.is_certain => Claim::Session,
            _ if is_own || is_log => Claim::Perhaps,
            _ => Claim::Withdrawn,
        }
    }

    fn is_idle(&self) -> bool {
        self.run.stage == Stage::Idle
    }

    fn withdraw(&mut self) {
        self.run = Run::default();
    }

    fn finish(&mut self, found: &mut TestRuns) {
        let run = mem::take(&mut self.run);
        if run.is_certain {
            found.add(run.settle());
        }
    }
}

impl Run {
    /// Says whether AVA could have printed the line.
    fn read(&mut self, text: &str) -> bool {
        if mem::replace(&mut self.is_after_rule, text == RULE) && self.read_total(text) {
            (self.stage, self.is_certain) = (Stage::Totals, true);
        } else if text == RULE {
            self.is_certain |= !self.results.is_empty();
            self.stage = Stage::Details;
        } else if self.stage == Stage::Details {
            return false;
        } else if let Some((item, is_particular)) = result(text) {
            self.stage = Stage::Running;
            self.is_certain |= is_particular;
            self.marked_failures += u64::from(item.status == Status::Failed);
            self.results.add(item);
        } else if let Some(file) = text.strip_prefix(CRASH) {
            self.stage = Stage::Running;
            self.crashed_file.get_or_insert_with(|| file.to_owned());
        } else if let Some(complaint) = text.strip_prefix("✘ ") {
            let has = |words: &[&str]| words.iter().any(|word| complaint.contains(word));
            let is_stop = has(&["Timed out while", "process.exit()", " remaining in "]);
            self.stage = Stage::Running;
            self.is_certain |= is_stop || has(&["No tests found in ", " non-zero exit code"]);
            let kept = if is_stop { &mut self.stop } else { &mut self.complaint };
            kept.get_or_insert_with(|| complaint.to_owned());
        } else {
            // Up to version 4, failures and skips have these marks.
            return self.stage == Stage::Running
                && (text.starts_with("✖ ") || text.starts_with("- "));
        }
        true
    }

    fn read_total(&mut self, text: &str) -> bool {
        let Some((count, label)) = counted_label(text) else { return false };
        let words: Vec<_> =
            label.split(' ').take(2).map(|word| word.trim_end_matches('s')).collect();
        match words[..] {
            ["test", "passed"] => self.stated.add(Status::Passed, count),
            ["test", "failed"] => self.stated.add(Status::Failed, count),
            ["test", "skipped" | "todo"] => self.stated.add(Status::Skipped, count),
            ["known", "failure"] => self.stated.add(Status::Xfailed, count),
            ["test", "remained"] => self.stop = Some(text.to_owned()),
            ["hook", "failed"] | ["unhandled", "rejection"] | ["uncaught", "exception"] => {
                self.complaint = Some(text.to_owned());
            }
            _ => return false,
        }
        true
    }

    fn settle(self) -> TestRun {
        let lacks_failures =
            self.marked_failures > 0 && self.stated.failures() == 0 && self.complaint.is_none();
        if self.stage != Stage::Totals || lacks_failures {
            return self.results.abandon(RUNNER.name, None);
        }
        // Beside a failure, AVA does not count the passes.
        let mut counts = self.stated;
        for status in [Status::Passed, Status::Skipped, Status::Xfailed] {
            counts.add(status, self.results.counts()[status].saturating_sub(counts[status]));
        }
        let mut test_run = self.results.settle(RUNNER.name, counts);
        if let Some(stop) = self.stop {
            test_run.raise(STOPPED_EARLY.because(format!("ava stopped early: {stop}")));
        } else if let Some(file) = self.crashed_file {
            test_run.not_loaded(&file);
        } else if let Some(complaint) = self.complaint {
            let reason = RUNNER_FAILED.because(format!("ava reports: {complaint}"));
            test_run.remarks.push(Remark::Failure(reason));
        }
        test_run
    }
}

/// A result, and whether only AVA prints it so.
fn result(text: &str) -> Option<(Item, bool)> {
    let marks = [
        ("✔ [expected fail] ", Status::Xfailed),
        ("✘ [fail]: ", Status::Failed),
        ("✘ [unexpected pass]: ", Status::Failed),
        ("- [skip] ", Status::Skipped),
        ("- [todo] ", Status::Skipped),
        ("✔ ", Status::Passed),
    ];
    let (title, status) =
        marks.iter().find_map(|mark| Some((text.strip_prefix(mark.0)?, mark.1)))?;
    let is_particular = status != Status::Passed || title.contains(" › ");
    // The cause follows the title, with only a space between.
    let causes = [" Error thrown in test", " Rejected promise returned by test", " Test finished "];
    let title = causes.iter().find_map(|cause| title.split_once(cause)).map_or(title, |cut| cut.0);
    Some((Item::new(without_duration(title), status), is_particular))
}
