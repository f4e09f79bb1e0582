//! Holds results against the tests that are written.
//!
//! By default only the files that a run loaded are read, for tests that can never run. A census
//! reads the whole tree, and demands that every test ran.

mod census;
mod files;
mod findings;
mod go;
mod loaded;
mod outcomes;
mod run;
mod skips;

pub use run::Seen;

use crate::inventory::{Detail, Inventory};
use crate::process::Context;
use crate::report::{Ledger, Report, Status, Tally, Untrusted};
use findings::Findings;
use outcomes::Outcomes;

/// What is asked of some results, and what else is known of the run that gave them.
pub struct Written<'a> {
    pub context: &'a Context,
    pub seen: Seen,
    /// The results are the whole suite.
    pub is_census: bool,
    /// The user has said how many skips are meant, or the results are only a share.
    pub are_skips_meant: bool,
}

impl Written<'_> {
    /// Takes out of `tests` the skips that are findings. [`Findings::record`] gives them all.
    pub fn examine(&self, tests: &mut Tally, ledger: &mut Ledger) -> Findings {
        let findings = self.findings(tests, ledger);
        ledger.ok_or_record(findings).unwrap_or_default()
    }

    fn findings(&self, tests: &mut Tally, ledger: &mut Ledger) -> Result<Findings, Untrusted> {
        // After a failed look, every test that was not reached would seem to be missing.
        let is_idle = tests.counts().total() == 0 && !ledger.may_be_empty();
        if ledger.is_in_doubt() || is_idle {
            if self.is_census {
                ledger.note("no census was taken, since the results are in doubt");
            }
            return Ok(Findings::default());
        }
        if let Some(doubt) = &self.seen.go_doubt {
            return Err(doubt.clone().into());
        }
        let (context, results) = (self.context, tests.items());
        let inventory = match self.is_census {
            true => Inventory::of_tree_with(
                context,
                &self.seen.files(context, results),
                Detail::Outline,
            )?,
            false => Inventory::of_files(
                context,
                &self.seen.likely_files(context, results),
                Detail::Outline,
            )?,
        };
        for unreadable in &inventory.unreadable {
            crate::debug!(
                "no tests are read from {}: {}",
                unreadable.path,
                unreadable.reason.message
            );
        }
        let outcomes = Outcomes::new(&inventory, tests.items(), &self.seen);
        let mut findings = loaded::examine(&outcomes, &self.seen, !self.is_census, ledger);
        if self.is_census {
            census::take(self.context, &outcomes, tests, &self.seen, &mut findings, ledger);
        }
        let causes = skips::causes(&outcomes, &self.seen);
        if !ledger.is_in_doubt() {
            skips::refuse_hollow(tests, &findings, ledger);
        }
        if !self.are_skips_meant && !ledger.is_in_doubt() {
            skips::refuse_most(
                self.context,
                &self.seen,
                self.is_census,
                &outcomes,
                tests,
                &findings,
                ledger,
            )?;
        }
        skips::label(tests, &causes);
        findings.take_replaced(tests);
        Ok(findings)
    }
}

/// One census over the tests of several reports. What they already list is not listed again.
pub fn take_census<'r>(
    context: &Context,
    reports: impl Iterator<Item = &'r Report>,
    ledger: &mut Ledger,
) -> Result<(), Untrusted> {
    let mut tests = Tally::default();
    for report in reports.filter(|report| report.view().tests) {
        let named: Tally = report.items().iter().cloned().collect();
        report.counts().iter().for_each(|(status, n)| {
            tests.add_unnamed(status, n.saturating_sub(named.counts()[status]))
        });
        tests.merge(named);
    }
    missing_tests(context, &tests, &Seen::default(), ledger)?.record(ledger);
    Ok(())
}

/// The written tests that are in none of the results. `ledger` gets why that cannot be told.
pub fn missing_tests(
    context: &Context,
    tests: &Tally,
    seen: &Seen,
    ledger: &mut Ledger,
) -> Result<Findings, Untrusted> {
    let inventory =
        Inventory::of_tree_with(context, &seen.files(context, tests.items()), Detail::Outline)?;
    let (outcomes, mut findings) =
        (Outcomes::new(&inventory, tests.items(), seen), Findings::default());
    census::take(context, &outcomes, tests, seen, &mut findings, ledger);
    findings.retain(|item| item.status == Status::Missing);
    Ok(findings)
}
