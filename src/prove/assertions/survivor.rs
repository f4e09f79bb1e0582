//! What the source says of a test that passes although its assertions were made to fail.

use std::sync::LazyLock;

use regex::Regex;

use super::claim::claims;
use super::suite::{Suite, has_identifier, split_call};
use crate::inventory::{Assertion, Body, Cause, Helper, Language, TestFile, TestId};
use crate::syntax::name::is_in;
use crate::syntax::source::branches::is_block;
use crate::syntax::source::{Syntax, Tree};

pub enum Survivor<'s> {
    /// Nothing explains why it passes. This is its first assertion.
    Unexplained(&'s TestFile, &'s Assertion),
    /// Its assertions are for another machine, or for a name that does not exist.
    ForElsewhere(String),
    /// They need a variable, a program or a module.
    InNeed(String),
    /// It has no assertion for certain, but may call a helper that has one.
    Unclaimed,
    /// It can fail in a way that takes no plant, or a passing test is not meant to reach its assertion.
    CannotTell,
}

pub fn explain<'s>(suite: &'s Suite<'_>, id: TestId) -> Survivor<'s> {
    let (file, test) = suite.get(id);
    let body = suite.text(file).get(test.body.span.clone()).unwrap_or_default();
    let mut assertions: Vec<_> = test.body.assertions.iter().map(|it| (file, it)).collect();
    let own = assertions.len();
    // A helper that gives something back sets the test up, and its checks are not the test's claim.
    let helpers = suite.certain_helpers(id).into_iter();
    let is_claim = |(home, it): &(&TestFile, &Helper)| {
        !suite.tree(home).is_some_and(|tree| gives_value(tree, &it.body))
    };
    for (home, helper) in helpers.filter(is_claim) {
        assertions.extend(helper.body.assertions.iter().map(|it| (home, it)));
    }
    let conditions = || assertions.iter().flat_map(|(_, it)| &it.conditions);
    if let Some(asked) = conditions().find(|it| matches!(it.cause, Cause::Platform | Cause::OptIn))
    {
        return Survivor::ForElsewhere(asked.question.clone());
    }
    if file.language == Language::Rust && body.contains("#[cfg") {
        return Survivor::ForElsewhere("#[cfg]".to_owned());
    }
    if let Some(asked) =
        conditions().find(|it| it.cause == Cause::Need && is_of_machine(&it.question))
    {
        return Survivor::InNeed(asked.question.clone());
    }
    // In JavaScript the plant is a plain `Error`, which such a handler would tell from the real one.
    let sorts_errors = file.language == Language::JavaScript
        && ["AssertionError", "ERR_ASSERTION", "matcherResult"].iter().any(|it| body.contains(it));
    let possible = suite.possible_helpers(id);
    let mut possible = possible.iter().flat_map(|(_, helper)| &helper.body.assertions);
    let calls_a_failure = possible.clone().any(is_unguarded_failure);
    let is_alarm = |(home, it): &(&TestFile, &Assertion)| {
        let Some(tree) = suite.tree(home) else { return false };
        is_only_reached_to_fail(tree, it)
            && !assertions.iter().any(|(other, next)| {
                other.path == home.path
                    && follows(tree, it, next)
                    && !is_only_reached_to_fail(tree, next)
            })
    };
    let fails_unseen = calls_a_failure || expects_error(suite, id) || delegates(suite, id);
    if sorts_errors || fails_unseen || assertions.iter().any(is_alarm) {
        return Survivor::CannotTell;
    }
    // A helper's optional check does not make a test one that claims to assert.
    let mut claimed =
        assertions.iter().enumerate().filter(|(at, it)| *at < own || it.1.conditions.is_empty());
    let has_reason = |it: &Assertion| {
        it.conditions.iter().any(|it| !matches!(it.cause, Cause::Unknown | Cause::Deliberate))
    };
    match claimed.next() {
        Some((_, (home, it))) => Survivor::Unexplained(home, it),
        None if possible.any(has_reason) => Survivor::CannotTell,
        None => Survivor::Unclaimed,
    }
}

/// Whether it returns anything but the outcome of an assertion.
fn gives_value(tree: &Tree<'_>, body: &Body) -> bool {
    let is_return = |it: &Syntax<'_>| is_in("return return_statement return_expression", it.kind());
    let mut returns = tree.within(&body.span).filter(is_return);
    returns.any(|node| {
        node.children().next().is_some()
            && body.assertions.iter().all(|it| it.site.start != node.span().start)
    })
}

/// Whether JUnit or TestNG is told that it must throw, so that its last lines need not be reached.
fn expects_error(suite: &Suite<'_>, id: TestId) -> bool {
    let (file, test) = suite.get(id);
    let head = suite.text(file).get(test.span.start..test.body.span.start).unwrap_or_default();
    let sets_rule =
        |calls: &[Box<str>]| calls.iter().any(|it| split_call(it).1.starts_with("expect"));
    file.language == Language::Java
        && (["expected", "expectedExceptions"].iter().any(|it| has_identifier(head, it))
            || sets_rule(&test.body.calls)
            || suite.possible_helpers(id).iter().any(|(_, it)| sets_rule(&it.body.calls)))
}

/// Whether it calls another test, or a macro of the project, whose assertions got no plant.
fn delegates(suite: &Suite<'_>, id: TestId) -> bool {
    let (file, test) = suite.get(id);
    let is_test = |name: &str| {
        let mut tests = suite.ids().map(|other| suite.get(other));
        name != test.name.text
            && tests.any(|(home, it)| home.language == file.language && it.name.text == name)
    };
    let body = suite.text(file).get(test.body.span.clone()).unwrap_or_default();
    let is_macro = |name: &str| {
        let definition = format!("macro_rules! {name}");
        body.contains(&format!("{name}!"))
            && test.body.assertions.iter().all(|it| it.callee != name)
            && suite.written.files.iter().any(|it| has_identifier(suite.text(it), &definition))
    };
    let mut called = test.body.calls.iter().map(|it| split_call(it).1);
    match file.language {
        Language::Rust => test.body.tokens.iter().any(|it| is_macro(it)),
        // A title names no function.
        Language::JavaScript => false,
        _ => called.any(|name| name.to_lowercase().starts_with("test") && is_test(name)),
    }
}

/// Whether `next` comes later in the same block. After `assert.ifError(err)`, it shows that the
/// block is meant to run.
fn follows(tree: &Tree<'_>, first: &Assertion, next: &Assertion) -> bool {
    let block = tree.at(&first.site).and_then(|it| it.ancestors().find(|it| is_block(*it)));
    !first.is_bare_failure
        && !first.needs_block
        && block.is_some_and(|it| (first.site.end..it.span().end).contains(&next.site.start))
}

fn is_of_machine(question: &str) -> bool {
    static WORDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i:env|which|look_?path|import|load_?error|module|find_spec|install|avail|property)|\b[A-Z]+_[A-Z_]+\b").ok()
    });
    WORDS.as_ref().is_some_and(|words| words.is_match(question))
}

/// As in a helper that does nothing but fail. Whatever guards it lies in its callers.
fn is_unguarded_failure(assertion: &Assertion) -> bool {
    let (site, span) = (&assertion.site, &assertion.span);
    assertion.is_bare_failure && !(site.start < span.start && span.end <= site.end)
}

/// Whether it is a failure in disguise, so that its guard is the real assertion.
pub fn is_only_reached_to_fail(tree: &Tree<'_>, assertion: &Assertion) -> bool {
    let [source, site] =
        [&assertion.span, &assertion.site].map(|it| tree.text.get(it.clone()).unwrap_or_default());
    if assertion.is_bare_failure {
        // `if problems: for each: fail`. The plant lies at the loop, inside its guard.
        let is_loop =
            ["for", "while"].iter().any(|it| site.starts_with(it)) || site.contains("Each(");
        return is_loop && !assertion.conditions.is_empty();
    }
    // `if got != want: assertEqual(got, want)`, which is there for its message.
    let repeats_question = assertion.conditions.first().is_some_and(|asked| {
        let question = asked.question.trim_matches(['(', ')']).replace("!==", "!=");
        let is_compared = |side: &str| {
            !matches!(side, "None" | "null" | "nil" | "undefined" | "0")
                && has_identifier(source, side)
        };
        question
            .split_once("!=")
            .is_some_and(|(a, b)| is_compared(a.trim()) && is_compared(b.trim()))
    });
    repeats_question || claims(tree, assertion, |it| it.is_of_constants() || it.denies_an_error())
}
