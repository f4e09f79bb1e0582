//! LLVM's `lit`.

use std::mem;

use crate::report::{Counts, Item, Status};
use crate::results::TestRuns;
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::scan::{between, number, remainder};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};

pub static RUNNER: Runner = Runner { command: &["lit"], ..Runner::new::<Lit>("lit", CUES) };

const CUES: &[Cue] = &[Starts("-- Testing: "), Starts(TOTAL)];

const TOTAL: &str = "Total Discovered Tests: ";
const RULE: &str = "********************";

/// Each result's word, and its labels in the summary: today's, and that of LLVM 10 and before.
const RESULTS: [(&str, [&str; 2], Status); 9] = [
    ("PASS", ["Passed", "Expected Passes"], Status::Passed),
    ("FLAKYPASS", ["Passed With Retry", "Passes With Retry"], Status::Flaky),
    ("XFAIL", ["Expectedly Failed", "Expected Failures"], Status::Xfailed),
    ("UNSUPPORTED", ["Unsupported", "Unsupported Tests"], Status::Skipped),
    ("SKIPPED", ["Skipped", "Skipped Tests"], Status::Skipped),
    ("FAIL", ["Failed", "Unexpected Failures"], Status::Failed),
    ("XPASS", ["Unexpectedly Passed", "Unexpected Passes"], Status::Failed),
    ("TIMEOUT", ["Timed Out", "Individual Timeouts"], Status::Failed),
    ("UNRESOLVED", ["Unresolved", "Unresolved Tests"], Status::Errored),
];

#[derive(Default)]
struct Lit {
    planned: Option<u64>,
    results: Tracker,
    /// Between the rules that frame a test's own output.
    is_in_output: bool,
    /// The rows of the summary so far, once it has begun.
    stated: Option<Counts>,
    discovered: Option<u64>,
    excluded: u64,
}

impl Reader for Lit {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if self.is_in_output {
            self.is_in_output = line != RULE;
        } else if let Some(total) = line.strip_prefix(TOTAL).and_then(number) {
            (self.discovered, self.stated) = (Some(total), Some(Counts::default()));
        } else if let Some(stated) = &mut self.stated {
            match row(line) {
                Some(("Excluded", count)) => self.excluded = count,
                Some((label, count)) => {
                    let known = RESULTS.iter().find(|(_, labels, _)| labels.contains(&label));
                    stated.add(known.map_or(Status::Unknown, |result| result.2), count);
                }
                None if line.is_empty() && stated.total() == 0 => {}
                None => {
                    self.finish(found);
                    return self.read(line, found);
                }
            }
        } else if let Some(planned) = opening(line) {
            self.finish(found);
            self.planned = Some(planned);
        } else if self.planned.is_none() {
            return Claim::None;
        } else if line.starts_with("Testing Time: ") {
            self.stated = Some(Counts::default());
        } else if let Some(item) = result(line) {
            self.results.add(item);
        } else {
            self.is_in_output = line.strip_prefix(RULE).is_some_and(|r| r.starts_with(" TEST '"));
        }
        Claim::Session
    }

    fn is_idle(&self) -> bool {
        self.planned.is_none() && self.stated.is_none()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        let Self { planned, results, stated, discovered, excluded, .. } = mem::take(self);
        match stated {
            Some(stated) => {
                // `--quiet` counts only the failures.
                let total = discovered.map(|all| remainder(all, &[excluded])).or(planned);
                let total = total.filter(|_| stated.failures() == 0);
                let mut test_run = results.settle(RUNNER.name, stated);
                total.into_iter().for_each(|total| test_run.expect_total(total));
                found.add(test_run);
            }
            None if planned.is_some() => found.add(results.abandon(RUNNER.name, planned)),
            None => {}
        }
    }
}

/// `-- Testing: 1 of 3 tests, 2 workers --`
fn opening(line: &str) -> Option<u64> {
    let text = between(line, "-- Testing: ", " --").filter(|text| text.contains(" tests"))?;
    number(text.split(' ').next()?)
}

/// `PASS: suite :: path (1 of 3)`
fn result(line: &str) -> Option<Item> {
    let (word, rest) = line.split_once(": ")?;
    let (_, _, status) = RESULTS.iter().find(|result| result.0 == word)?;
    Some(Item::new(rest.strip_suffix(')')?.rsplit_once(" (")?.0, *status))
}

/// `  Passed   : 1 (33.33%)`
fn row(line: &str) -> Option<(&str, u64)> {
    let (label, rest) = line.strip_prefix("  ")?.split_once(':')?;
    Some((label.trim_end(), number(rest.trim_start().split(' ').next()?)?))
}
