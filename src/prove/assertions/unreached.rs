//! Finds assertions that never run, beside others that do: in a part of a test that can fail, or
//! in a function that was meant for a test and that no runner takes for one.

use std::collections::{BTreeMap, HashMap};

use super::finding::item;
use super::rounds::{Cases, Rounds, cases};
use super::suite::Suite;
use super::survivor::is_only_reached_to_fail;
use crate::inventory::{Assertion, Body, Cause, Language, Standing, TestFile, TestId, make_fail};
use crate::report::{Item, Status, Untrusted};
use crate::syntax::Lines;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::source::Syntax;

/// What may keep the statements inside it from running.
const NESTING: &str = "for_statement for_in_statement for_expression enhanced_for_statement \
    while_statement while_expression if_statement if_expression catch_clause except_clause rescue";

/// A name with one of these says that it is a helper, or that it is switched off.
const NO_TEST: &str = "assert check verify expect helper main skip skipped disabled manual todo";

/// Plants only the assertions in loops, branches, handlers and callbacks, of tests that also have
/// plain ones. A branch may be for other data, so a test that still passes is only `suspect`.
pub fn try_nested(rounds: &mut Rounds<'_, '_>, passing: &[TestId]) -> Result<Vec<Item>, Untrusted> {
    let (suite, mut texts, mut planted) = (rounds.suite, Vec::new(), BTreeMap::new());
    for (file, ids) in suite.by_file(passing) {
        let Some(tree) = suite.tree(file) else { continue };
        let mut sites = Vec::new();
        for id in ids.iter().filter(|id| suite.takes_plant(**id)) {
            let body = &suite.get(*id).1.body;
            let is_inside = |it: &&Assertion| {
                let around = tree.at(&it.site).into_iter().flat_map(Syntax::ancestors);
                let mut own = around.filter(|outer| {
                    (body.span.start + 1..it.site.start).contains(&outer.span().start)
                });
                own.any(|outer| outer.is_function() || is_in(NESTING, outer.kind()))
            };
            let (mut inside, plain): (Vec<_>, Vec<_>) = body.assertions.iter().partition(is_inside);
            inside.retain(|it| {
                (!it.is_bare_failure || file.language == Language::Go)
                    && !is_only_reached_to_fail(tree, it)
                    && it.conditions.iter().all(|it| it.cause == Cause::Unknown)
            });
            if let Some(first) = inside.first().filter(|_| !plain.is_empty()) {
                planted.insert(*id, first.line);
                sites.extend(inside);
            }
        }
        if !sites.is_empty() {
            texts.push((file.path.clone(), make_fail(tree.text, file.language, sites)));
        }
    }
    if planted.is_empty() {
        return Ok(Vec::new());
    }
    let run = rounds.run("making the assertions in loops and callbacks fail", texts)?;
    let now = cases(suite, &run, &[]);
    // A late assertion may fail the run, and not its test.
    let is_told = run.outcome.is_green() || now.values().any(|it| it.failed > 0);
    let still_passes = |id: &TestId| is_told && now.get(id).is_some_and(Cases::all_passed);
    let found = planted.into_iter().filter(|(id, _)| still_passes(id)).map(|(id, line)| {
        let detail =
            format!("it never reaches its assertion at line {line}, or swallows its failure");
        item(suite, id, Status::Suspect).detail(detail)
    });
    Ok(found.collect())
}

/// Beside passing tests, a function that asserts, and that nothing names, has lost its marker or
/// is misnamed. So has a method named as a test, in a class that no runner collects. The plants
/// show that no framework calls it by itself.
pub fn try_uncalled(
    rounds: &mut Rounds<'_, '_>,
    passing: &[TestId],
) -> Result<Vec<Item>, Untrusted> {
    let suite = rounds.suite;
    let mut uses = HashMap::<&str, usize>::new();
    for text in suite.written.files.iter().map(|file| suite.text(file)) {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.for_each(|word| *uses.entry(word).or_default() += 1);
    }
    let is_unnamed = |name: &str| uses.get(name) == Some(&1);
    let (mut texts, mut items) = (Vec::new(), Vec::new());
    for (file, _) in suite.by_file(passing) {
        let lost = lost_tests(suite, file, is_unnamed);
        let (text, lines) = (suite.text(file), Lines::new(suite.text(file)));
        items.extend(lost.iter().map(|(name, body)| {
            let detail =
                "it asserts, and never runs: no runner takes it for a test, and nothing calls it";
            Item::new(format!("assertion:{}::{name}", file.path), Status::Suspect)
                .path(&file.path)
                .line(u32::try_from(lines.number(body.span.start)).ok())
                .detail(detail)
                .help("give it, or its class, the name or the marker of a test")
        }));
        if !lost.is_empty() {
            let assertions = lost.iter().flat_map(|(_, body)| &body.assertions);
            texts.push((file.path.clone(), make_fail(text, file.language, assertions)));
        }
    }
    if items.is_empty() || !rounds.run("making uncalled functions fail", texts)?.outcome.is_green()
    {
        return Ok(Vec::new());
    }
    Ok(items)
}

fn lost_tests<'s>(
    suite: &Suite<'_>,
    file: &'s TestFile,
    is_unnamed: impl Fn(&str) -> bool,
) -> Vec<(&'s str, &'s Body)> {
    let helpers = file.helpers.iter().filter(|it| {
        let function = suite.tree(file).and_then(|tree| tree.at(&it.span));
        !it.is_hook
            && is_unnamed(&it.name)
            && !it.name.starts_with(['_', 'x'])
            && (has_word(&it.name, "test") || !has_word(&it.name, NO_TEST))
            && !has_word(&it.name, "skip skipped disabled manual")
            && (has_word(&it.name, "test") || function.is_some_and(takes_nothing))
    });
    let uncollected = file.tests.iter().filter(|test| {
        test.standing == Standing::Shared
            && file.language == Language::Python
            && test.suites.last().is_some_and(|class| is_unnamed(&class.text))
    });
    let lost = helpers.map(|it| (it.name.as_str(), &it.body));
    let lost = lost.chain(uncollected.map(|it| (it.name.text.as_str(), &it.body)));
    lost.filter(|(_, body)| !body.assertions.is_empty()).collect()
}

/// Whether a function has no parameter but its receiver or Go's `t`.
fn takes_nothing(function: Syntax<'_>) -> bool {
    let mut parameters = function.listed("parameters").chain(function.field("parameter"));
    parameters.all(|it| matches!(it.text(), "self" | "t *testing.T"))
}
