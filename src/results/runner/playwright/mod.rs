//! Playwright Test's list, line and dot reporters.

use std::mem;

use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Counts, Item, KEPT_PER_STATUS, Status};
use crate::results::reader::Cue::{self, AfterNumber, Starts};
use crate::results::reader::scan::{
    count_of, counted_label, indented, number, place, without_duration,
};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner::new::<Playwright>("playwright", CUES);

const CUES: &[Cue] = &[Starts("Running "), Starts("Error: No tests found"), AfterNumber(" ")];

const SEPARATOR: &str = " › ";

#[derive(Default)]
struct Playwright {
    planned: Option<u64>,
    results: Tracker,
    /// The lines so far of what may be the summary. Any one of them could be a test's output.
    summary: Option<Summary>,
}

#[derive(Default)]
struct Summary {
    counts: Counts,
    not_run: u64,
    has_time: bool,
    has_outside_errors: bool,
    /// The status of the tests that are listed under the last line.
    listing: Option<Status>,
    listed: Vec<Item>,
}

impl Reader for Playwright {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if line.starts_with("  ") && self.read_summary(line) {
            return if self.planned.is_some() { Claim::Session } else { Claim::None };
        }
        if self.summary.is_some() {
            self.close(found);
        }
        if let Some(planned) = opening(line) {
            self.finish(found);
            self.planned = Some(planned);
        } else if self.planned.is_some() {
            self.read_result(line);
        } else if matches!(line, "Error: No tests found" | "Error: No tests found.") {
            found.add(TestRun { no_tests_exit: Some(1), ..TestRun::new(RUNNER.name) });
            return Claim::Line;
        } else {
            return Claim::None;
        }
        Claim::Session
    }

    fn is_idle(&self) -> bool {
        self.planned.is_none() && self.summary.is_none()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        self.close(found);
        if let Some(planned) = self.planned.take() {
            let mut test_run = mem::take(&mut self.results).abandon(RUNNER.name, Some(planned));
            test_run.tally.revise(|item| {
                if item.status == Status::Xfailed {
                    item.status = Status::Failed;
                }
            });
            found.add(test_run);
        }
    }
}

impl Playwright {
    /// `  ✓  1 [project] › a.spec.js:3:3 › suite › test (3ms)`
    fn read_result(&mut self, line: &str) {
        let Some((mark, rest)) = line.strip_prefix("  ").and_then(|l| l.split_once(' ')) else {
            return;
        };
        let status = match mark {
            "✓" => Status::Passed,
            "-" => Status::Skipped,
            // The summary lists the failures that were not expected.
            "✘" => Status::Xfailed,
            _ => return,
        };
        let Some((index, title)) = rest.trim_start().split_once(' ') else { return };
        let title = without_duration(title);
        let title = title.rsplit_once(" (retry #").map_or(title, |(title, _)| title);
        if let Some(item) = number(index).and_then(|_| item(title, status)) {
            self.results.restate(item);
        }
    }

    /// Says whether the line can be part of a summary.
    fn read_summary(&mut self, line: &str) -> bool {
        let (depth, text) = indented(line);
        if depth == 4 {
            let Some(summary) = &mut self.summary else { return false };
            let Some(item) = summary.listing.and_then(|status| item(text, status)) else {
                return false;
            };
            if (summary.listed.len() as u64) < KEPT_PER_STATUS {
                summary.listed.push(item);
            }
            return true;
        }
        let Some((count, timed)) = counted_label(text).filter(|_| depth == 2) else { return false };
        let label = without_duration(timed);
        let status = match label {
            "passed" => Some(Status::Passed),
            "failed" => Some(Status::Failed),
            "flaky" => Some(Status::Flaky),
            "skipped" => Some(Status::Skipped),
            "did not run" | "interrupted" => None,
            _ if label.contains(" not a part of any test") => {
                self.summary.get_or_insert_default().has_outside_errors = true;
                return true;
            }
            _ => return false,
        };
        let summary = self.summary.get_or_insert_default();
        if summary.listing == Some(Status::Failed) && summary.listed.is_empty() {
            // The real line is followed by the names.
            *summary = Summary::default();
        }
        match status {
            Some(status) => summary.counts.add(status, count),
            None => summary.not_run = summary.not_run.saturating_add(count),
        }
        summary.listing = Some(status.unwrap_or(Status::Skipped));
        summary.has_time |= label.len() < timed.len();
        true
    }

    /// Ends the run, if the lines just read were its summary.
    fn close(&mut self, found: &mut TestRuns) {
        let Some(Summary { mut counts, not_run, listed, has_time, has_outside_errors, .. }) =
            self.summary.take()
        else {
            return;
        };
        let is_certain = has_time || !listed.is_empty();
        let adds_up = self.planned == Some(counts.total().saturating_add(not_run));
        if !(is_certain && (self.planned.is_none() || adds_up) || adds_up && counts.decided() == 0)
        {
            return;
        }
        let mut results = mem::take(self).results;
        listed.into_iter().for_each(|item| results.restate(item));
        let xfailed = results.counts()[Status::Xfailed].min(counts[Status::Passed]);
        counts.subtract(Status::Passed, xfailed);
        counts.add(Status::Xfailed, xfailed);
        // After a failure, `--max-failures` and serial suites leave tests out on purpose.
        let is_cut_short = not_run > 0 && counts.failures() == 0;
        let planned = counts.total().saturating_add(not_run);
        let mut test_run = results.settle(RUNNER.name, counts);
        if is_cut_short {
            test_run.stopped_early(Some(planned));
        }
        if has_outside_errors {
            let reason = RUNNER_FAILED.because("playwright reports an error outside any test");
            test_run.remarks.push(Remark::Failure(reason));
        }
        found.add(test_run);
    }
}

/// `Running 3 tests using 1 worker`
fn opening(line: &str) -> Option<u64> {
    let (tests, workers) = line.strip_prefix("Running ")?.split_once(" using ")?;
    count_of(workers.split(", ").next()?, "worker").and(count_of(tests, "test"))
}

/// The name leaves out the line and column, so that it outlives an edit.
fn item(title: &str, status: Status) -> Option<Item> {
    let mut parts: Vec<_> = title.trim_end_matches(['─', ' ']).split(SEPARATOR).collect();
    let (index, (path, line)) =
        parts.iter().enumerate().take(2).find_map(|(index, part)| Some((index, place(part)?)))?;
    parts[index] = path;
    Some(Item::new(parts.join(SEPARATOR), status).path(path).line(line))
}
