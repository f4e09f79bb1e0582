//! A test that a change adds must run in one of the checks.

use crate::change::{Change, Reported, record_unrun};
use crate::config::GateTable;
use crate::gate::new_tests;
use crate::process::Context;
use crate::report::{Allowance, Counts, Item, Ledger, Policy, Profile, Report, Untrusted};

/// Records those that ran in none. Gives the patterns of the `declared` exceptions that were used.
pub fn demand(
    context: &Context,
    change: &Change,
    checks: &[(&GateTable, &Report)],
    declared: &[Allowance],
    ledger: &mut Ledger,
) -> Result<Vec<String>, Untrusted> {
    let suites: Vec<_> = checks.iter().filter(|(_, report)| report.view().tests).collect();
    if suites.is_empty() || checks.iter().any(|(table, _)| table.has("shard")) {
        return Ok(Vec::new());
    }
    // What a census has listed is not listed again.
    let items = suites.iter().flat_map(|(_, report)| report.items()).chain(ledger.items());
    let items: Vec<Item> = items.cloned().collect();
    let counts = suites.iter().flat_map(|(_, report)| report.counts().iter());
    let counts: Counts = counts.chain(ledger.counts().iter()).collect();
    // A command that is judged by one line, or by its exit code, may run tests of any kind.
    let is_opaque =
        |(table, report): &(&GateTable, &Report)| table.kind.runs_tests && !report.view().tests;
    let reported =
        Reported { items: &items, counts: &counts, is_everything: !checks.iter().any(is_opaque) };
    let tests = new_tests::unrun(context, change, &reported)?;

    // Each check's own `allow` counts too. None of these reaches a protected path.
    let own = suites.iter().flat_map(|(table, _)| &table.policy.allow);
    let allow = declared.iter().chain(own).cloned().collect();
    let mut exceptions = Ledger::new(Profile::RUN, Policy { allow, ..Policy::default() });
    record_unrun(tests, &mut exceptions);
    let mut report = exceptions.close();
    record_unrun(report.items().to_vec(), ledger);
    let patterns = declared.iter().map(|allowance| allowance.pattern.clone());
    Ok(patterns.filter(|pattern| !report.remove_unused_allow_note(pattern)).collect())
}
