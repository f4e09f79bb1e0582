//! Why results were skipped, and `mostly-skipped`.

use std::collections::{HashMap, HashSet};

use super::findings::Findings;
use super::outcomes::Outcomes;
use super::run::Seen;
use crate::inventory::{Cause, Inventory, Language};
use crate::process::Context;
use crate::report::codes::general::NOTHING_PASSED;
use crate::report::codes::suite::MOSTLY_SKIPPED;
use crate::report::words::{counted, shorten};
use crate::report::{Item, Ledger, Status, Tally, Untrusted};

/// The cause of each skipped result, with its index.
pub fn causes<'a>(outcomes: &Outcomes<'a>, seen: &Seen) -> Vec<(usize, Cause)> {
    let skips = outcomes.results.iter().enumerate().filter(|(_, it)| it.status == Status::Skipped);
    // In Rust a skip is an `#[ignore]`, whatever its reason says.
    let is_rust = seen.languages() == [Language::Rust];
    // Reading a reason is dear, and thousands of skips may share one.
    let (mut known, mut last) = (HashMap::new(), None);
    let cause = |(index, skip): (usize, &'a Item)| {
        let source = outcomes.matches.get(index).map(|it| (&it.tests[..], &it.files[..]));
        let find = || if is_rust { Cause::Deliberate } else { outcomes.cause(index) };
        let key = (&skip.detail, source);
        let same = last.filter(|(last, _)| *last == key).map(|(_, cause)| cause);
        let cause = same.unwrap_or_else(|| *known.entry(key).or_insert_with(find));
        last = Some((key, cause));
        (index, cause)
    };
    skips.map(cause).collect()
}

pub fn label(tests: &mut Tally, causes: &[(usize, Cause)]) {
    let mut causes = causes.iter();
    if causes.len() > 0 {
        tests.revise(|item| {
            if item.status == Status::Skipped {
                item.cause = causes.next().map(|(_, cause)| *cause);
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
    let counts = tests.counts();
    let ran = (counts.decided() + counts[Status::Xfailed]).saturating_sub(findings.hollow_passes);
    let allows = |name: &str| ledger.policy().allow.iter().any(|it| it.covers(name));
    let is_open = |it: &&Item| !allows(&it.name) && !it.path.as_deref().is_some_and(allows);
    let removed: Vec<_> = findings.removed_for_a_need().filter(is_open).collect();
    let outnumber = |skips: u64| skips + removed.len() as u64 > ran;
    // With a failure the run is red already, and may have stopped at it.
    if ran == 0 || !outnumber(counts[Status::Skipped]) || counts.failures() > 0 {
        return Ok(());
    }
    let results = outcomes.results;
    let decided = results.iter().filter(|it| it.status.is_decided());
    let elsewhere: HashSet<_> = decided.map(|it| (it.name.as_str(), &it.path, &it.suite)).collect();
    let counted_skips = |outcomes: &Outcomes<'_>| {
        let mut skips = causes(outcomes, seen);
        skips.retain(|(index, _)| {
            let Item { name, path, suite, .. } = &results[*index];
            // unittest counts the subtests that are skipped, and not those that pass.
            let is_unittest =
                path.as_deref().is_some_and(|it| it.ends_with(".py")) && !name.contains("::");
            let test = name.split(' ').next().filter(|_| is_unittest).unwrap_or(name);
            !allows(name) && !findings.replaces(*index) && !elsewhere.contains(&(test, path, suite))
        });
        skips
    };
    let mut skips = counted_skips(outcomes);
    // Its source is in a file that was not read: the test's own, or a helper's.
    let is_unexplained = |(index, cause): (usize, Cause)| {
        let reason = outcomes.reason(index);
        let tests: Vec<_> = outcomes.skipped_tests(index).collect();
        let is_quoted =
            tests.iter().flat_map(|it| &it.conditions).any(|it| it.is_quoted_in(reason));
        matches!(cause, Cause::Need | Cause::Unknown)
            && (tests.is_empty() || !(reason.is_empty() || is_quoted))
    };
    let possible = skips.iter().filter(|it| it.1 == Cause::Need || is_unexplained(**it));
    if !has_whole_tree
        && !seen.languages().is_empty()
        && outnumber(possible.count() as u64)
        && skips.iter().copied().any(is_unexplained)
    {
        crate::debug!("the tree is read for the causes of skips that the loaded files do not tell");
        let inventory = Inventory::of_languages(context, seen.languages())?;
        let wider = counted_skips(&Outcomes::new(&inventory, results, seen));
        let pairs = skips.iter_mut().zip(wider);
        pairs.filter(|(own, _)| is_unexplained(**own)).for_each(|(own, wider)| *own = wider);
    }
    skips.retain(|(_, cause)| *cause == Cause::Need);
    if outnumber(skips.len() as u64) {
        let mut all =
            skips.iter().map(|(index, _)| &results[*index]).chain(removed.iter().copied());
        let example = all.find_map(|it| it.detail.as_deref()?.lines().next());
        let example = example.map(|it| format!(" ({})", shorten(it, 200))).unwrap_or_default();
        let skipped = counted((skips.len() + removed.len()) as u64, "test");
        let message = format!("{skipped} were skipped for a need{example}, and only {ran} ran");
        ledger.raise(MOSTLY_SKIPPED.because(message));
    }
    Ok(())
}

/// A file that Node.js counts as a pass is no evidence if a condition kept all its tests away.
pub fn refuse_hollow(tests: &Tally, findings: &Findings, ledger: &mut Ledger) {
    if findings.hollow_passes > 0 && findings.hollow_passes >= tests.counts().decided() {
        let message = "no test ran: each pass is a file that declared none of its tests";
        ledger.lacks_evidence(NOTHING_PASSED.because(message));
    }
}
