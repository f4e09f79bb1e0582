//! Judges the tests that pass with no plant, one by one.
//!
//! A test that passes with its plants is `blind` only if all of this holds, and is otherwise not
//! judged: its helpers were planted too, its source gives no reason (`survivor`), the whole check is
//! green with only such tests planted, and the result is really this test's. That shows when its
//! first line throws.

use std::collections::BTreeSet;

use super::finding::{self, item};
use super::rounds::{Rounds, Sorted};
use super::suite::{Place, has_identifier};
use super::survivor::{Survivor, explain};
use crate::inventory::{Language, Role, Standing, TestId};
use crate::report::{Item, Status, Untrusted};

/// How many tests noticed, and an item for each that did not.
pub fn try_tests(
    rounds: &mut Rounds<'_, '_>,
    passing: &[TestId],
) -> Result<(usize, Vec<Item>), Untrusted> {
    let suite = rounds.suite;
    let (mut noticed, survivors) = plant_all(rounds, passing)?;
    let (mut items, mut unexplained, mut unclaimed) = (Vec::new(), Vec::new(), Vec::new());
    for id in survivors.iter().copied() {
        let has_run_whole = rounds.unplanted.get(&id).is_some_and(|it| it.others == 0);
        match explain(suite, id) {
            Survivor::ForElsewhere(question) => {
                let detail = format!("it asserts nothing here, by `{question}`");
                items.push(item(suite, id, Status::Skipped).detail(detail));
            }
            Survivor::InNeed(question) => {
                let detail = format!("it passes and asserts nothing here, by `{question}`");
                items.push(item(suite, id, Status::Suspect).detail(detail));
            }
            Survivor::Unexplained(..) if has_run_whole => unexplained.push(id),
            Survivor::Unclaimed if has_run_whole => unclaimed.push(id),
            _ => {}
        }
    }
    if noticed.is_empty() && unclaimed.len() == survivors.len() {
        let confirmed = rounds.confirm(unclaimed, Place::AllAssertions)?.passed;
        if confirmed.len() == survivors.len() && !fail_first(rounds, confirmed)?.failed.is_empty() {
            items.push(finding::none_reached());
        }
    }

    let confirmed = rounds.confirm(unexplained, Place::OwnAssertions)?;
    noticed.extend(confirmed.failed);
    let Sorted { failed: blind, passed: unheard, .. } = fail_first(rounds, confirmed.passed)?;
    let live_files: BTreeSet<_> = noticed.iter().chain(&blind).map(|id| id.file).collect();
    items.extend(blind.iter().filter_map(|id| finding::blind(suite, *id, None)));
    let unheard = unheard.into_iter().filter(|id| live_files.contains(&id.file));
    items.extend(unheard.filter_map(|id| unheard_item(rounds, id)));
    items.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));

    if crate::debug::is_on() {
        let noticed: BTreeSet<_> = noticed.iter().collect();
        let rest = passing.iter().filter(|id| !noticed.contains(id));
        let rest = rest.map(|id| item(suite, *id, Status::Skipped));
        for test in rest.filter(|test| items.iter().all(|it| it.name != test.name)) {
            let place = (test.path.unwrap_or_default(), test.line.map_or(0, u32::from));
            crate::debug!("{} at {}:{} is not judged", test.name, place.0, place.1);
        }
    }
    Ok((noticed.len(), items))
}

/// The tests that failed with their assertions or their helpers', and those that passed.
fn plant_all(
    rounds: &mut Rounds<'_, '_>,
    passing: &[TestId],
) -> Result<(Vec<TestId>, Vec<TestId>), Untrusted> {
    let suite = rounds.suite;
    let tests = passing.iter().copied().filter(|id| suite.takes_plant(*id));
    let (own, without): (Vec<_>, Vec<_>) =
        tests.partition(|id| !suite.get(*id).1.body.assertions.is_empty());
    // Helpers come second, since fixtures and the tests that were restored call them too.
    let first = rounds.sort(own, Place::OwnAssertions)?;
    let has_helpers = |id: &TestId| {
        suite.possible_helpers(*id).iter().any(|(_, helper)| !helper.body.assertions.is_empty())
    };
    let (mut helped, mut survivors): (Vec<_>, Vec<_>) =
        first.passed.into_iter().partition(has_helpers);
    helped.extend(without.into_iter().filter(has_helpers));
    helped.sort_unstable();
    let second = rounds.sort(helped, Place::AllAssertions)?;
    survivors.extend(second.passed);
    survivors.sort_unstable();
    Ok(([first.failed, second.failed].concat(), survivors))
}

/// That the check is red then says nothing about its assertions.
fn fail_first(rounds: &mut Rounds<'_, '_>, tests: Vec<TestId>) -> Result<Sorted, Untrusted> {
    let before = (rounds.was_red, rounds.was_green);
    let sorted = rounds.sort(tests, Place::FirstLine);
    (rounds.was_red, rounds.was_green) = before;
    sorted
}

/// For a test that passes although its first line throws, in a file whose plants do take effect.
fn unheard_item(rounds: &Rounds<'_, '_>, id: TestId) -> Option<Item> {
    let suite = rounds.suite;
    let (file, test) = suite.get(id);
    // No test stands by itself in a file outside the runner's naming, such as `test.py`.
    let is_its_result = (test.standing == Standing::Direct || file.role == Role::Support)
        && !test.name.is_computed
        && test.conditions.is_empty()
        && !rounds.unplanted.get(&id)?.is_ambiguous;
    let can_be_wrapped = match file.language {
        // An import or an assignment may have given its name to another function.
        Language::Python => {
            let text = suite.text(file);
            !has_identifier(text.get(test.span.end..)?, &test.name.text)
        }
        language => language == Language::JavaScript,
    };
    if !is_its_result || !can_be_wrapped || suite.planted(&[id], Place::FirstLine).is_empty() {
        return None;
    }
    let head = suite.text(file).get(test.span.clone())?;
    if head.starts_with("async def") {
        finding::blind(suite, id, Some("is in a coroutine that nothing awaits"))
    } else if head.starts_with("def") && test.body.tokens.iter().any(|it| &**it == "yield") {
        finding::blind(suite, id, Some("is in a generator that nothing steps through"))
    } else {
        let detail = "it passes even when its first line fails: a wrapper takes the failure, or never calls it";
        Some(item(suite, id, Status::Suspect).detail(detail))
    }
}
