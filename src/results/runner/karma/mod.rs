//! Karma's progress and dots reporters, and those of karma-spec-reporter and karma-mocha-reporter.
//! Each browser's results count. No line closes a run for certain, so a run is summed up when the
//! next begins or the stream ends.

use std::collections::BTreeMap;
use std::mem;

use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::scan::{Fields, counted_label, number, passed_but};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, REMEMBERED, Reader, Runner};
use crate::results::{Remark, TestRuns};

pub static RUNNER: Runner = Runner::new::<Karma>("karma", CUES);

const CUES: &[Cue] = &[Ends("/"), Ends(" secs)"), Ends(" sec)"), Starts("Finished in ")];

#[derive(Default)]
struct Karma {
    has_begun: bool,
    /// The server announced this run, as it will the next. Else only falling counts show one.
    is_announced: bool,
    /// A browser is at work, so what is printed is its tests' output.
    is_running: bool,
    browsers: BTreeMap<String, Progress>,
    failures: Tracker,
    /// Crosses before the summary of karma-mocha-reporter.
    has_marked_failure: bool,
    has_error: bool,
    /// The `TOTAL:` of all browsers, which has no skips.
    total: Option<Counts>,
    /// The `SUMMARY:` of karma-mocha-reporter, and whether its rows are still coming.
    summary: Option<(Counts, bool)>,
}

#[derive(Clone, Copy)]
struct Progress {
    executed: u64,
    planned: u64,
    failed: u64,
    skipped: u64,
    is_disconnected: bool,
}

impl Reader for Karma {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some((counts, is_listing @ true)) = &mut self.summary {
            match summary_row(line) {
                Some(row) => {
                    counts.add_all(&row);
                    return Claim::Session;
                }
                None => *is_listing = false,
            }
        }
        if line.ends_with('/') && line.contains("]: Karma v") {
            self.finish(found);
            (self.is_announced, self.is_running) = (true, true);
        } else if let Some((browser, progress)) = progress(line) {
            let is_behind =
                |old: &Progress| progress.executed < old.executed || progress.failed < old.failed;
            let is_next = self.total.is_some() || self.browsers.get(browser).is_some_and(is_behind);
            if is_next && !self.is_announced {
                self.finish(found);
            }
            if self.browsers.len() < REMEMBERED {
                self.browsers.insert(browser.to_owned(), progress);
            }
            self.has_error |= line.contains(" ERROR (");
            self.is_running = !self.browsers.values().all(Progress::has_ended);
        } else if line.starts_with("Finished in ") && line.contains(" secs / ") {
            // A summary may follow, even if all before it was cut away.
        } else if !self.has_begun || (!self.read_body(line) && !self.is_running) {
            return Claim::None;
        }
        self.has_begun = true;
        if self.is_running || line == "SUMMARY:" { Claim::Session } else { Claim::Line }
    }

    fn is_idle(&self) -> bool {
        !self.has_begun
    }

    fn finish(&mut self, found: &mut TestRuns) {
        let run = mem::take(self);
        if !run.has_begun {
            return;
        }
        let browsers = || run.browsers.values();
        let mut counts: Counts = browsers().flat_map(Progress::counts).collect();
        let is_summed_up = run.total.is_some() || run.summary.is_some();
        if let Some((summary, _)) = run.summary {
            counts = summary;
        } else if let Some(mut total) = run.total {
            total.add(Status::Skipped, counts[Status::Skipped]);
            counts = total;
        }
        // Two browsers may have one name.
        counts.add(
            Status::Failed,
            run.failures.counts().failures().saturating_sub(counts.failures()),
        );
        let has_failed = counts.failures() > 0;
        let is_cut = browsers().any(|browser| browser.is_disconnected)
            || (run.browsers.is_empty() && !is_summed_up)
            || (!has_failed && (run.has_marked_failure || !browsers().all(Progress::has_ended)));
        let mut test_run = run.failures.settle(RUNNER.name, counts);
        test_run.no_tests_exit = Some(1);
        if is_cut {
            test_run.stopped_early(None);
        } else if run.has_error && test_run.tally.counts().total() > 0 {
            let reason = RUNNER_FAILED.because("karma reports an error outside the tests");
            test_run.remarks.push(Remark::Failure(reason));
        }
        found.add(test_run);
    }
}

impl Karma {
    /// Says whether the line is Karma's own.
    fn read_body(&mut self, line: &str) -> bool {
        if let Some(total) = line.strip_prefix("TOTAL: ").and_then(|t| Fields::counted(t, ", ")) {
            let (passed, failed) = (total.sum(&["SUCCESS"]), total.sum(&["FAILED"]));
            self.total = Some([(Status::Passed, passed), (Status::Failed, failed)].into());
            self.is_running = false;
            return true;
        }
        if line == "SUMMARY:" && self.summary.is_none() {
            (self.summary, self.is_running) = (Some((Counts::default(), true)), false);
            return true;
        }
        // A browser's name ends in its system, in brackets.
        let failure = line.strip_suffix(" FAILED").and_then(|text| text.split_once(") "));
        if let Some((_, name)) = failure {
            self.failures.restate(Item::new(name, Status::Failed));
        } else if let Some(message) = line.strip_prefix('\t') {
            self.failures.explain(message);
        } else if self.is_running {
            self.has_error |= line.ends_with(") ERROR");
            self.has_marked_failure |=
                line.starts_with("  ") && line.trim_start().starts_with("✖ ");
        }
        false
    }
}

impl Progress {
    fn has_ended(&self) -> bool {
        self.executed.saturating_add(self.skipped) >= self.planned
    }

    fn counts(&self) -> Vec<(Status, u64)> {
        let ran = passed_but(self.executed, [(Status::Failed, self.failed)]);
        ran.iter().chain([(Status::Skipped, self.skipped)]).collect()
    }
}

/// `Chrome 140 (Linux): Executed 2 of 3 (1 FAILED) (skipped 1) (0.01 secs / 0.002 secs)`
fn progress(line: &str) -> Option<(&str, Progress)> {
    let text = line.strip_suffix(" secs)").or_else(|| line.strip_suffix(" sec)"))?;
    let (browser, rest) = text.split_once(": Executed ")?;
    let (executed, rest) = rest.split_once(" of ")?;
    let (planned, rest) = rest.split_once(' ')?;
    let notes = || rest.split(['(', ')']);
    let progress = Progress {
        executed: number(executed)?,
        planned: number(planned)?,
        failed: notes().find_map(|note| number(note.strip_suffix(" FAILED")?)).unwrap_or(0),
        skipped: notes().find_map(|note| number(note.strip_prefix("skipped ")?)).unwrap_or(0),
        is_disconnected: rest.contains("DISCONNECTED"),
    };
    Some((browser, progress))
}

/// `✔ 2 tests completed`
fn summary_row(line: &str) -> Option<Counts> {
    let (count, label) = counted_label(line.split_once(' ')?.1)?;
    match label.strip_prefix("test")?.trim_start_matches('s') {
        " completed" => Some([(Status::Passed, count)].into()),
        " failed" => Some([(Status::Failed, count)].into()),
        " skipped" => Some([(Status::Skipped, count)].into()),
        " slow" => Some(Counts::default()),
        _ => None,
    }
}
