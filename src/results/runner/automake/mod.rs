//! Automake's `make check`, with the parallel harness or the older serial one. Each folder has a
//! summary of its own.

use std::mem;

use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::scan::{is_made_of, number};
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
        } else if line.ends_with(OPENING) && line.contains("make ") {
            self.finish(found);
            self.is_announced = true;
        } else if let Some(item) = result(line) {
            self.results.add(item);
        } else if is_after_rule && is_serial_summary(line) {
            found.add(pooled(mem::take(self).results.into_test_run(RUNNER.name)));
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
    status(word).map(|status| Item::new(name, status))
}

/// `# PASS:  1`
fn row(line: &str) -> Option<(&str, u64)> {
    let (word, count) = line.strip_prefix("# ")?.split_once(':')?;
    Some((word, number(count.trim_start())?))
}

/// `All 3 tests passed`, `1 of 2 tests failed` or `1 test behaved as expected (...)`.
fn is_serial_summary(line: &str) -> bool {
    let text = line.strip_prefix("All ").unwrap_or(line);
    let outcome = text.split_once(" test").map(|(_, rest)| rest.trim_start_matches('s'));
    let endings = [" passed", " failed", " behaved as expected", " did not behave as expected"];
    text.starts_with(|c: char| c.is_ascii_digit())
        && outcome.is_some_and(|outcome| endings.iter().any(|end| outcome.starts_with(end)))
}
