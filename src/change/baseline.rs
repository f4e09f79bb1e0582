//! A suite may not shrink: what passed or failed in the baseline must still pass or fail.

use std::path::Path;

use super::pairing::{Pairing, pair};
use crate::input::{self, json};
use crate::process::Context;
use crate::report::codes::general::{NOTHING_PASSED, NOTHING_SEEN, OVER_LIMIT};
use crate::report::codes::suite::{BAD_BASELINE, RUNNER_IDLE, SUITE_SHRANK};
use crate::report::words::{counted, listed};
use crate::report::{
    Item, Ledger, Reason, Report, Status, StoredReport, Tally, Untrusted, Verdict,
};

/// Nobody will excuse more lost tests than this one by one.
const MOST_NAMED: u64 = 1000;

const UNNAMED: &str = "unnamed test ";

#[derive(Clone)]
pub struct Baseline {
    /// What messages call it: a file, or a commit.
    name: String,
    report: Report,
}

impl Baseline {
    pub fn read(context: &Context, path: &Path) -> Result<Self, Untrusted> {
        let name = context.display(path);
        let stored = input::read_text(context, path, json::SIZE_LIMIT)
            .and_then(|text| json::parse::<StoredReport>(&name, &text)?.close());
        match stored {
            Ok(report) if matches!(report.command(), "run" | "reports" | "replay") => {
                Self::new(name, report)
            }
            Ok(report) => Err(refusal(&name, &format!("it is a report of `{}`", report.command()))),
            Err(doubt) if doubt.reason().is(&OVER_LIMIT) => Err(doubt),
            Err(doubt) => Err(Reason { code: BAD_BASELINE.id.into(), ..doubt.into_reason() }
                .within("the baseline")
                .help("save one with: truegreen run --out json=FILE -- CMD")
                .into()),
        }
    }

    pub fn new(name: String, report: Report) -> Result<Self, Untrusted> {
        // A complete run in which nothing passed has nothing to lose.
        let is_harmless = |reason: &Reason| {
            [&NOTHING_SEEN, &NOTHING_PASSED, &RUNNER_IDLE].iter().any(|code| reason.is(code))
        };
        let mut doubts =
            report.reasons().iter().filter(|reason| reason.verdict == Verdict::Untrusted);
        match doubts.find(|reason| !is_harmless(reason)) {
            Some(doubt) => Err(refusal(&name, &doubt.message)),
            None => Ok(Self { name, report }),
        }
    }

    /// Whether an item only stands for a lost test that had no name.
    pub fn stands_in(item: &Item) -> bool {
        item.status == Status::Missing && item.name.starts_with(UNNAMED)
    }

    /// Turns each test that the suite has lost into a `missing` one.
    pub fn mark_losses(&self, tests: &mut Tally, ledger: &mut Ledger) {
        let before = self.report.items();
        let Pairing { benched, vanished, renamed, moved, added } = pair(before, tests.items());
        let mut index = 0..;
        tests.revise(|item| {
            if let Some(old) = index.next().and_then(|index| benched.get(&index)) {
                let why = item.detail.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
                let detail = format!("{}, now {}{why}", self.history(old), item.status);
                *item = item.clone().with_status(Status::Missing).detail(detail);
            }
        });

        // Where a runner names only some tests, one may have gone from the named to the unnamed.
        let named_before = before.iter().filter(|item| item.status.is_decided()).count() as u64;
        let unnamed_before = self.report.counts().decided().saturating_sub(named_before);
        let unnamed_now = tests.unnamed().decided();
        if unnamed_now > unnamed_before {
            self.add_unnamed_losses(
                (vanished.len() as u64).saturating_sub(unnamed_now - unnamed_before),
                tests,
            );
        } else {
            for old in vanished {
                let detail = format!("{}, now gone", self.history(old));
                tests.add(old.clone().with_status(Status::Missing).detail(detail));
            }
            self.add_unnamed_losses((unnamed_before - unnamed_now).saturating_sub(added), tests);
        }

        for (pairs, what) in [(renamed, "renamed"), (moved, "moved")] {
            if !pairs.is_empty() {
                let count = counted(pairs.len() as u64, "test");
                let pairs = listed(pairs.iter().map(|(old, new)| format!("{old} to {new}")));
                ledger.note(format!("{count} of {} taken as {what}: {pairs}", self.name));
            }
        }
    }

    fn history(&self, old: &Item) -> String {
        format!("{} in {}", if old.status.is_failure() { "failed" } else { "passed" }, self.name)
    }

    fn add_unnamed_losses(&self, count: u64, tests: &mut Tally) {
        // As far as skips have grown, those are the lost tests, and must not count twice.
        let mut left = count;
        for status in [Status::Skipped, Status::Xfailed] {
            let new_skips = tests.counts()[status].saturating_sub(self.report.counts()[status]);
            let taken = left.min(new_skips).min(tests.unnamed()[status]);
            let mut counts = tests.counts().clone();
            counts.subtract(status, taken);
            tests.settle(counts);
            left -= taken;
        }
        let detail =
            format!("{} ran in {}", counted(self.report.counts().decided(), "test"), self.name);
        let named = count.min(MOST_NAMED);
        for number in 1..=named {
            tests.add(Item::new(format!("{UNNAMED}{number}"), Status::Missing).detail(&detail));
        }
        tests.add_unnamed(Status::Missing, count - named);
    }

    /// Gives the reason for the losses that no `--allow` has excused.
    pub fn conclude(&self, ledger: &mut Ledger) {
        let missing = ledger.counts()[Status::Missing];
        if missing == 0 {
            return;
        }
        let verb = if missing == 1 { "is" } else { "are" };
        let message = format!(
            "{} that ran in {} {verb} now gone or skipped",
            counted(missing, "test"),
            self.name
        );
        ledger.raise(SUITE_SHRANK.because(message));
        if ledger.counts().failures() > 0 {
            ledger.note("a runner that stops at a failure leaves out the tests after it; fix the failures first");
        }
    }
}

fn refusal(name: &str, why: &str) -> Untrusted {
    BAD_BASELINE.because(format!("{name} cannot be a baseline: {why}")).into()
}
