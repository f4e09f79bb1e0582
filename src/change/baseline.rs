//! A suite may not shrink: what passed or failed in the baseline must still pass or fail.

use std::path::Path;

use super::pairing::{Pairing, pair};
use super::roster::Roster;
use crate::input::{self, json};
use crate::process::Context;
use crate::report::codes::general::{NOTHING_PASSED, NOTHING_SEEN, OVER_LIMIT};
use crate::report::codes::suite::{
    BAD_BASELINE, MOSTLY_SKIPPED, NEVER_RAN, RUNNER_IDLE, SKIPS_HIDDEN, SUITE_SHRANK, SUPERSEDED,
};
use crate::report::words::{counted, listed};
use crate::report::{
    Item, KEPT_PER_STATUS, Ledger, Reason, Report, Status, StoredReport, Tally, Untrusted, Verdict,
};

/// Nobody will excuse more lost tests than this one by one.
const MOST_NAMED: u64 = 1000;

/// The note of a run that does not know what it has lost, and so can be no baseline.
const NOT_COMPARED: &str = "the tests were not compared with the baseline";

const UNNAMED: &str = "unnamed test ";

#[derive(Clone)]
pub struct Baseline {
    /// What messages call it: a file, or a commit.
    name: String,
    tests: Tally,
}

impl Baseline {
    pub fn read(context: &Context, path: &Path) -> Result<Self, Untrusted> {
        Self::new(context.display(path), Self::read_report(context, path)?)
    }

    /// What a file says while it is both the baseline and the place of the next report: untrusted
    /// as a report, and the same as a baseline. A file that is no baseline gives nothing.
    pub fn superseded(context: &Context, path: &Path) -> Option<Report> {
        let mut report = Self::read_report(context, path).ok()?;
        fault(&report).is_none().then_some(())?;
        if !report.reasons().iter().any(|reason| reason.is(&SUPERSEDED)) {
            let message =
                "a later run began with this report as its baseline, and did not replace it";
            report.distrust(SUPERSEDED.because(message).into());
        }
        Some(report)
    }

    fn read_report(context: &Context, path: &Path) -> Result<Report, Untrusted> {
        let name = context.display(path);
        let stored = input::read_text(context, path, json::SIZE_LIMIT)
            .and_then(|text| json::parse::<StoredReport>(&name, &text)?.close());
        match stored {
            Ok(report) if report.profile().judges_tests => Ok(report),
            Ok(report) => Err(refusal(&name, &format!("it is a report of `{}`", report.command()))),
            Err(doubt) if doubt.reason().is(&OVER_LIMIT) => Err(doubt),
            Err(doubt) => Err(Reason { code: BAD_BASELINE.id.into(), ..doubt.into_reason() }
                .within("the baseline")
                .help("save one with: truegreen run --out json=FILE -- CMD")
                .into()),
        }
    }

    pub fn new(name: String, report: Report) -> Result<Self, Untrusted> {
        if let Some(why) = fault(&report) {
            return Err(refusal(&name, why));
        }
        // What that run had lost is still owed, or a second try would be green.
        let has_shrunk = report.reasons().iter().any(|reason| reason.is(&SUITE_SHRANK));
        let owed =
            |status| if has_shrunk && status == Status::Missing { Status::Passed } else { status };
        let mut counts = report.counts().clone();
        let mut named = Vec::new();
        for item in report.items() {
            // A test that is only written never ran, so it is not owed.
            let never_ran =
                item.status == Status::Missing && item.rule.as_deref() == Some(NEVER_RAN.id);
            if never_ran || item.passes_now() {
                counts.subtract(item.status, 1);
            }
            if item.passes_now() {
                counts.add(Status::Passed, 1);
                named.push(item.clone().with_status(Status::Passed).rule(""));
            } else if !never_ran && !Self::stands_in(item) {
                named.push(item.clone().with_status(owed(item.status)));
            }
        }
        let mut tests: Tally = named.into_iter().collect();
        tests.settle(counts.iter().map(|(status, count)| (owed(status), count)).collect());
        Ok(Self { name, tests })
    }

    pub(super) fn of_tests(name: String, tests: Tally) -> Self {
        Self { name, tests }
    }

    pub(super) fn items(&self) -> &[Item] {
        self.tests.items()
    }

    /// Whether an item only stands for a lost test that had no name.
    pub fn stands_in(item: &Item) -> bool {
        item.status == Status::Missing && item.name.starts_with(UNNAMED)
    }

    /// After a failed look, every test that was not reached would seem lost. A note says so.
    pub fn can_compare(ledger: &mut Ledger) -> bool {
        if ledger.is_in_doubt() {
            ledger.note(NOT_COMPARED);
        }
        !ledger.is_in_doubt()
    }

    /// Turns each test that the suite has lost into a `missing` one. The `roster` of a change
    /// shows which were only renamed.
    pub fn mark_losses(&self, tests: &mut Tally, roster: Option<&Roster<'_>>, ledger: &mut Ledger) {
        let Pairing { benched, vanished, renamed, moved, added, .. } = match roster {
            Some(roster) => pair(&roster.before, &roster.now, Some(roster.change)),
            None => pair(self.tests.items(), tests.items(), None),
        };
        let (unnamed_before, unnamed_now) =
            (self.tests.unnamed().decided(), tests.unnamed().decided());
        let are_all_found =
            unnamed_before == 0 && vanished.is_empty() && renamed.is_empty() && moved.is_empty();
        if self.tests.overflow().decided() > 0 || (tests.overflow().decided() > 0 && !are_all_found)
        {
            let before = self.tests.counts().decided();
            self.add_unnamed_losses(before.saturating_sub(tests.counts().decided()), tests);
            let message = format!(
                "over {KEPT_PER_STATUS} tests cannot be compared by name with {}",
                self.name
            );
            let help =
                "give each part of the suite its own baseline, or hold the count with --min-tests";
            return ledger.raise(OVER_LIMIT.because(message).help(help));
        }
        let mut index = 0..;
        tests.revise(|item| {
            if let Some(old) = index.next().and_then(|index| benched.get(&index)) {
                let why = item.detail.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
                let detail = format!("{}, now {}{why}", self.history(old), item.status);
                *item = item.clone().with_status(Status::Missing).detail(detail);
            }
        });

        for (_, old) in benched.range(tests.items().len()..) {
            let detail = format!("{}, now skipped", self.history(old));
            tests.add((*old).clone().with_status(Status::Missing).detail(detail));
        }

        // Where a runner names only some tests, one may have gone from the named to the unnamed.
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
                ledger.notice(format!("{count} of {} taken as {what}: {pairs}", self.name));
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
            let new_skips = tests.counts()[status].saturating_sub(self.tests.counts()[status]);
            let taken = left.min(new_skips).min(tests.unnamed()[status]);
            let mut counts = tests.counts().clone();
            counts.subtract(status, taken);
            tests.settle(counts);
            left -= taken;
        }
        let detail =
            format!("{} ran in {}", counted(self.tests.counts().decided(), "test"), self.name);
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

/// Why a report does not say which tests there were.
pub(super) fn fault(report: &Report) -> Option<&str> {
    // A complete run in which nothing passed has nothing to lose.
    let harmless =
        [&NOTHING_SEEN, &NOTHING_PASSED, &RUNNER_IDLE, &SUPERSEDED, &MOSTLY_SKIPPED, &SKIPS_HIDDEN];
    let doubts = report.reasons().iter().filter(|reason| reason.verdict == Verdict::Untrusted);
    let mut doubts = doubts.filter(|reason| !harmless.iter().any(|code| reason.is(code)));
    let note = || report.notes().iter().find(|note| *note == NOT_COMPARED);
    doubts.next().map(|doubt| &doubt.message).or_else(note).map(String::as_str)
}

pub(super) fn refusal(name: &str, why: &str) -> Untrusted {
    BAD_BASELINE.because(format!("{name} cannot be a baseline: {why}")).into()
}
