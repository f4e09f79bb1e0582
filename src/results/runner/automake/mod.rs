//! Automake's `make check`, with the parallel harness or the older serial one. Each folder has a
//! summary of its own.

use std::mem;

use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::scan::{counted_label, is_made_of, number, passed_but};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Emptiness, TestRun, TestRuns};

pub static RUNNER: Runner = Runner::new::<Automake>("automake", CUES);

const CUES: &[Cue] = &[
    Ends(OPENING),
    Starts(SUMMARY),
    Starts("PASS: "),
    Starts("FAIL: "),
    Starts("SKIP: "),
    Starts("XFAIL: "),
    Starts("XPASS: "),
    Starts("ERROR: "),
];

/// make echoes this, unless it is silent.
const OPENING: &str = " check-TESTS";
const LONGEST_NAME: usize = 200;
const SUMMARY: &str = "Testsuite summary for ";

#[derive(Default)]
struct Automake {
    is_announced: bool,
    /// Any script may print `PASS: name`, so these count only with an opening or a summary.
    results: Tracker,
    is_after_rule: bool,
    /// `VERBOSE=1` prints the logs of the failures before the summary.
    is_in_logs: bool,
    summary: Option<(u64, Counts)>,
}

impl Reader for Automake {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        let is_after_rule = mem::take(&mut self.is_after_rule);
        if line.starts_with(SUMMARY) {
            self.summary = Some(Default::default());
        } else if let Some((total, counts)) = &mut self.summary {
            let Some((word, count)) = row(line) else {
                if is_made_of(line, b"=") {
                    return Claim::Session;
                }
                self.finish(found);
                return self.read(line, found);
            };
            match status(word) {
                Some(status) => counts.add(status, count),
                None => *total = count,
            }
            if word == "ERROR" {
                let (total, counts) = (*total, counts.clone());
                let mut test_run = mem::take(self).results.settle(RUNNER.name, counts);
                test_run.expect_total(total);
                found.add(pooled(test_run));
                return Claim::Line;
            }
        } else if self.is_in_logs {
            return Claim::Session;
        } else if line.ends_with(OPENING) && line.contains("make ") {
            self.finish(found);
            self.is_announced = true;
        } else if let Some(item) = result(line) {
            self.results.add(item);
        } else if let Some([total, failed, xfailed]) =
            serial_summary(line).filter(|_| is_after_rule)
        {
            // The tests' own output is on the console here, and may have lines like results.
            let results = mem::take(self).results;
            let mut counts =
                passed_but(total, [(Status::Failed, failed), (Status::Xfailed, xfailed)]);
            counts.add(Status::Skipped, results.counts()[Status::Skipped]);
            found.add(pooled(results.settle(RUNNER.name, counts)));
            return Claim::Line;
        } else {
            self.is_in_logs = is_after_rule && line.ends_with("test-suite.log");
            self.is_after_rule = !self.results.is_empty() && is_made_of(line, b"=");
        }
        if self.is_open() { Claim::Session } else { Claim::None }
    }

    fn is_idle(&self) -> bool {
        !self.is_announced && self.results.is_empty() && self.summary.is_none()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        let run = mem::take(self);
        if run.is_open() {
            found.add(run.results.abandon(RUNNER.name, None));
        }
    }
}

impl Automake {
    fn is_open(&self) -> bool {
        self.summary.is_some() || self.is_in_logs || (self.is_announced && !self.results.is_empty())
    }
}

/// A folder with no tests is normal beside others.
fn pooled(test_run: TestRun) -> TestRun {
    TestRun { emptiness: Emptiness::Pooled(RUNNER.name), ..test_run }
}

/// What one of Automake's words for a result means. An unexpected pass fails the run.
pub fn status(word: &str) -> Option<Status> {
    match word {
        "PASS" => Some(Status::Passed),
        "FAIL" | "XPASS" => Some(Status::Failed),
        "SKIP" => Some(Status::Skipped),
        "XFAIL" => Some(Status::Xfailed),
        "ERROR" => Some(Status::Errored),
        _ => None,
    }
}

fn result(line: &str) -> Option<Item> {
    let (word, name) = line.split_once(": ")?;
    // Many a log starts its lines with `ERROR: `, and those must not fill the memory.
    status(word).filter(|_| name.len() <= LONGEST_NAME).map(|status| Item::new(name, status))
}

/// `# PASS:  1`
fn row(line: &str) -> Option<(&str, u64)> {
    let (word, count) = line.strip_prefix("# ")?.split_once(':')?;
    Some((word, number(count.trim_start())?))
}

/// The tests that ran, those that failed, and the expected failures, in `All 3 tests passed`,
/// `1 of 2 tests failed` or `All 2 tests behaved as expected (1 expected failure)`.
fn serial_summary(line: &str) -> Option<[u64; 3]> {
    let (counts, outcome) = line.strip_prefix("All ").unwrap_or(line).split_once(" test")?;
    let (outcome, note) = outcome.split_once(" (").unwrap_or((outcome, ""));
    match outcome.trim_start_matches('s') {
        " passed" => Some([number(counts)?, 0, 0]),
        " behaved as expected" => Some([number(counts)?, 0, counted_label(note)?.0]),
        " failed" | " did not behave as expected" => {
            let (failed, total) = counts.split_once(" of ")?;
            Some([number(total)?, number(failed)?, 0])
        }
        _ => None,
    }
}
