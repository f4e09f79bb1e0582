//! Why results were skipped, and `mostly-skipped`.

use std::collections::{HashMap, HashSet};

use super::findings::Findings;
use super::outcomes::Outcomes;
use super::run::Seen;
use crate::inventory::{Cause, Detail, Inventory};
use crate::process::Context;
use crate::report::codes::suite::MOSTLY_SKIPPED;
use crate::report::words::{counted, shorten};
use crate::report::{Item, Ledger, Status, Tally, Untrusted};

/// The cause of each skipped result, with its index.
pub fn causes<'a>(outcomes: &Outcomes<'a>, seen: &Seen) -> Vec<(usize, Cause)> {
    let skips = outcomes.results.iter().enumerate().filter(|(_, it)| it.status == Status::Skipped);
    // Reading a reason is dear, and thousands of skips may share one.
    let mut known = HashMap::new();
    let cause = |(index, skip): (usize, &'a Item)| {
        let source = outcomes.matches.get(index).map(|it| (&it.tests[..], &it.files[..]));
        let find = || if seen.is_rust { Cause::Deliberate } else { outcomes.cause(index) };
        (index, *known.entry((skip.detail.as_deref(), source)).or_insert_with(find))
    };
    skips.map(cause).collect()
}

pub fn label(tests: &mut Tally, causes: &[(usize, Cause)]) {
    let mut causes = causes.iter();
    if causes.len() > 0 {
        tests.revise(|item| {
            if item.status == Status::Skipped {
                item.cause = causes.next().map(|(_, cause)| cause.phrase());
            }
        });
    }
}

/// Raises a doubt if more results were skipped for a need than ran.
pub fn refuse_most(
    context: &Context,
    seen: &Seen,
    has_whole_tree: bool,
    outcomes: &Outcomes<'_>,
    tests: &Tally,
    findings: &Findings,
    ledger: &mut Ledger,
) -> Result<(), Untrusted> {
    let ran = tests.counts().decided() + tests.counts()[Status::Xfailed];
    // With a failure the run is red already, and may have stopped at it.
    if ran == 0 || tests.counts()[Status::Skipped] <= ran || tests.counts().failures() > 0 {
        return Ok(());
    }
    let results = outcomes.results;
    let elsewhere: HashSet<_> = results
        .iter()
        .filter(|it| it.status.is_decided())
        .map(|it| (&it.name, &it.path, &it.suite))
        .collect();
    let needs = |outcomes: &Outcomes<'_>| -> Vec<usize> {
        let counts = |index: &usize| {
            let result = &results[*index];
            let is_allowed = ledger.policy().allow.iter().any(|it| it.covers(&result.name));
            !is_allowed
                && !findings.replaces(*index)
                && !elsewhere.contains(&(&result.name, &result.path, &result.suite))
        };
        let causes = causes(outcomes, seen).into_iter();
        causes
            .filter(|(_, cause)| *cause == Cause::Need)
            .map(|(index, _)| index)
            .filter(counts)
            .collect()
    };
    let mut skipped = needs(outcomes);
    let lacks_source = |index: &usize| {
        outcomes.matches.get(*index).is_none_or(|it| it.tests.is_empty() && it.files.is_empty())
    };
    if skipped.len() as u64 > ran && !has_whole_tree && skipped.iter().any(lacks_source) {
        // A reason such as "needs a database" may stand on a skip that is deliberate, or on `-short`.
        crate::debug!("the tree is read for the causes of skips whose files are not known");
        let inventory = Inventory::of_tree(context, Detail::Outline)?;
        skipped = needs(&Outcomes::new(&inventory, results, seen));
    }
    if skipped.len() as u64 > ran {
        let example = skipped.iter().find_map(|it| results[*it].detail.as_deref()?.lines().next());
        let example = example.map(|it| format!(" ({})", shorten(it, 200))).unwrap_or_default();
        let skipped = counted(skipped.len() as u64, "test");
        ledger
            .raise(MOSTLY_SKIPPED.because(format!(
                "{skipped} were skipped for a need{example}, and only {ran} ran"
            )));
    }
    Ok(())
}
