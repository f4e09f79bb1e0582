//! The judgement of test results that `run`, `reports` and `replay` share.

mod overlap;
mod shard;
mod written;

use std::borrow::Cow;

use crate::change::{Baseline, Comparison, conclude_weakened};
use crate::report::codes::general::{NOTHING_PASSED, NOTHING_SEEN};
use crate::report::codes::suite::{TESTS_FAILED, TOO_FEW_TESTS, TOO_MANY_SKIPS};
use crate::report::words::counted;
use crate::report::{Counts, Item, Ledger, Reason, Status, Tally};
use crate::results::{Remark, TestRuns};

pub use overlap::take_tests;
pub use shard::Shard;
pub use written::{Seen, Written, missing_tests, take_census};

/// What a user asks of a suite besides that it passes.
#[derive(Default)]
pub struct Demands<'a> {
    pub min_tests: Option<u64>,
    pub max_skipped: Option<u64>,
    pub baseline: Option<Baseline>,
    /// The change that is judged. With no `baseline`, its base gives one.
    pub comparison: Option<Comparison<'a>>,
    /// What the results are held against in the source.
    pub written: Option<Written<'a>>,
}

impl Demands<'_> {
    /// Records the tests, and holds them against the demands.
    pub fn record(&self, tests: Tally, ledger: &mut Ledger) {
        self.record_beside(None, tests, ledger);
    }

    /// The same, with the item of a check that ran them. A baseline has it too, but it is no test
    /// to the floors.
    pub fn record_beside(&self, check: Option<Item>, mut tests: Tally, ledger: &mut Ledger) {
        let aside: Counts = check.iter().map(|item| (item.status, 1)).collect();
        tests.merge(check.into_iter().collect());
        ledger.view.tests = true;
        let ran = tests.counts().decided();
        let baseline = self.compare(&mut tests, ledger);
        let findings = self.written.as_ref().map(|written| written.examine(&mut tests, ledger));
        ledger.record_all(tests);
        if let Some(baseline) = baseline {
            baseline.conclude(ledger);
        }
        if self.comparison.is_some() {
            conclude_weakened(ledger);
        }
        findings.into_iter().for_each(|findings| findings.record(ledger));
        let decided = ran.saturating_sub(aside.decided());
        let skipped = ledger.counts()[Status::Skipped].saturating_sub(aside[Status::Skipped]);
        if let Some(least) = self.min_tests.filter(|least| decided < *least) {
            let decided = counted(decided, "test");
            ledger.raise(
                TOO_FEW_TESTS.because(format!("{decided} ran, and --min-tests asks for {least}")),
            );
        }
        if let Some(most) = self.max_skipped.filter(|most| skipped > *most) {
            let skipped = counted(skipped, "skipped test");
            ledger.raise_excess(
                Status::Skipped,
                most + aside[Status::Skipped],
                TOO_MANY_SKIPS.because(format!("{skipped}, and --max-skipped permits {most}")),
            );
        }
    }

    /// Gives the baseline that the tests were held against, if they were.
    fn compare(&self, tests: &mut Tally, ledger: &mut Ledger) -> Option<Cow<'_, Baseline>> {
        if let Some(comparison) = &self.comparison {
            return comparison.mark(self.baseline.as_ref(), tests, ledger).map(Cow::Owned);
        }
        let baseline = self.baseline.as_ref().filter(|_| Baseline::can_compare(ledger))?;
        baseline.mark_losses(tests, None, ledger);
        Some(Cow::Borrowed(baseline))
    }
}

/// Passes on the remarks that stand in any case, and the failures that nothing else explains.
/// `failures` is the number of failed tests.
pub fn record_remarks(test_runs: &TestRuns, failures: u64, ledger: &mut Ledger) {
    for remark in test_runs.remarks() {
        match remark {
            Remark::Reason(reason) => ledger.raise(reason.clone()),
            Remark::Replayed { message, help } => ledger.weak_evidence(message.clone(), help),
            Remark::Note(note) => ledger.note(note),
            _ => {}
        }
    }
    if failures == 0 && !ledger.is_in_doubt() {
        for remark in test_runs.remarks() {
            if let Remark::Failure(reason) = remark {
                ledger.raise(reason.clone());
            }
        }
    }
}

/// Says what the counts come to, if that is failure or nothing. `lead` starts the sentence, as in
/// `pytest exited 0, but `.
pub fn conclude(counts: &Counts, lead: &str, ledger: &mut Ledger) {
    match counts.failures() {
        0 if counts.decided() == 0 => ledger.lacks_evidence(nothing_ran(counts, lead)),
        0 => {}
        failures => {
            let tests = counted(counts.decided(), "test");
            ledger.raise(TESTS_FAILED.because(format!("{lead}{failures} of {tests} failed")));
        }
    }
}

fn nothing_ran(counts: &Counts, lead: &str) -> Reason {
    let code = if counts.total() == 0 { &NOTHING_SEEN } else { &NOTHING_PASSED };
    code.because(format!("{lead}{}", describe_idle(counts)))
}

/// Counts in which nothing passed or failed, as the end of a sentence.
pub fn describe_idle(counts: &Counts) -> String {
    match (counts.total(), counts[Status::Skipped]) {
        (0, _) => "no test ran".to_owned(),
        (1, 1) => "the only test was skipped".to_owned(),
        (2, 2) => "both tests were skipped".to_owned(),
        (total, skipped) if total == skipped => format!("all {total} tests were skipped"),
        _ => format!("no test passed ({counts})"),
    }
}
