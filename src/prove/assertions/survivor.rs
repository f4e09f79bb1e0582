//! What the source says of a test that passes although its assertions were made to fail.

use std::sync::LazyLock;

use regex::Regex;

use super::suite::{Suite, has_word, split_call};
use crate::inventory::{Assertion, Body, Cause, Language, TestFile, TestId};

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
    for (home, helper) in helpers.filter(|(home, it)| !gives_value(suite.text(home), &it.body)) {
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
        let text = suite.text(home);
        is_only_reached_to_fail(text, it)
            && !assertions.iter().any(|(other, next)| {
                other.path == home.path
                    && follows(text, it, next)
                    && !is_only_reached_to_fail(text, next)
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
fn gives_value(text: &str, body: &Body) -> bool {
    let source = text.get(body.span.clone()).unwrap_or_default();
    body.tokens.iter().any(|it| &**it == "return")
        && source.match_indices("return").any(|(at, word)| {
            let rest = source[at + word.len()..].trim_start_matches([' ', '\t']);
            let is_bare = rest.is_empty()
                || rest.starts_with(['\n', '\r', ';', '}'])
                || ["if ", "unless "].iter().any(|it| rest.starts_with(it));
            !is_bare && body.assertions.iter().all(|it| it.site.start != body.span.start + at)
        })
}

/// Whether JUnit or TestNG is told that it must throw, so that its last lines need not be reached.
fn expects_error(suite: &Suite<'_>, id: TestId) -> bool {
    let (file, test) = suite.get(id);
    let head = suite.text(file).get(test.span.start..test.body.span.start).unwrap_or_default();
    let sets_rule =
        |calls: &[Box<str>]| calls.iter().any(|it| split_call(it).1.starts_with("expect"));
    file.language == Language::Java
        && (["expected", "expectedExceptions"].iter().any(|it| has_word(head, it))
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
            && suite.written.files.iter().any(|it| has_word(suite.text(it), &definition))
    };
    let mut called = test.body.calls.iter().map(|it| split_call(it).1);
    match file.language {
        Language::Rust => test.body.tokens.iter().any(|it| is_macro(it)),
        // A title names no function.
        Language::JavaScript => false,
        _ => called.any(|name| name.to_lowercase().starts_with("test") && is_test(name)),
    }
}

/// Whether `next` comes later in the same block, going by the indentation. After
/// `assert.ifError(err)`, it shows that the block is meant to run.
fn follows(text: &str, first: &Assertion, next: &Assertion) -> bool {
    let line_start =
        text.get(..first.site.start).and_then(|it| it.rfind('\n')).map_or(0, |at| at + 1);
    let Some(between) = text.get(line_start..=next.site.start) else { return false };
    let lines = between.lines().filter(|line| !line.trim().is_empty());
    let depths: Vec<_> = lines.map(|line| line.len() - line.trim_start().len()).collect();
    let starts_line = text[line_start..first.site.start].trim().is_empty();
    !first.is_bare_failure
        && starts_line
        && first.site.end <= next.site.start
        && depths.iter().all(|depth| *depth >= depths[0])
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
pub fn is_only_reached_to_fail(text: &str, assertion: &Assertion) -> bool {
    static FORMS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let constant = r#"(?:(?i:true|false|null|nil|none|undefined)|\d+|"[^"]*"|'[^']*')"#;
        // `assert.ok(false)` and `expect(true).toBe(false)`.
        let constants = format!(
            r"^[\w.:]+!?[ (]\s*(?:t,\s*)?{constant}\s*(?:,\s*{constant}\s*)*(?:\)[\w. ]*(?:\(?{constant}?\)?)?)?$"
        );
        // That an error which was caught is none.
        let error = r"\b(?:e|ex|exc|err|error|exception)\b";
        let none = r"(?i:none|null|nil|undefined|falsy|not\.exist)";
        let no_error = format!(
            r"{error}\)?[\w. ]*{none}|(?:{none}|ifError|NoError)\((?:t, )?{error}[,)]|assert[ (](?:not |!){error}\)?$"
        );
        Regex::new(&format!("{constants}|{no_error}")).ok()
    });
    let (source, site) = (text.get(assertion.span.clone()), text.get(assertion.site.clone()));
    let (source, site) = (source.unwrap_or_default(), site.unwrap_or_default());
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
            !matches!(side, "None" | "null" | "nil" | "undefined" | "0") && has_word(source, side)
        };
        question
            .split_once("!=")
            .is_some_and(|(a, b)| is_compared(a.trim()) && is_compared(b.trim()))
    });
    repeats_question || FORMS.as_ref().is_some_and(|forms| forms.is_match(source))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_alarm(source: &str) -> bool {
        let assertion = Assertion {
            span: 0..source.len(),
            line: 1,
            callee: String::new(),
            reporter: None,
            is_bare_failure: false,
            site: 0..source.len(),
            needs_block: false,
            conditions: Vec::new(),
        };
        is_only_reached_to_fail(source, &assertion)
    }

    #[test]
    fn a_failure_in_disguise_is_told_from_an_assertion() {
        for alarm in [
            "assert.ok(false, 'it rang')",
            "expect(true).toBe(false)",
            "self.assertTrue(False)",
            "expect(true).to eq false",
            "expect(err).toBeUndefined()",
            "assert.ifError(err)",
            "assert error is None",
            "require.NoError(t, err)",
        ] {
            assert!(is_alarm(alarm), "{alarm}");
        }
        for assertion in [
            "assertEquals(1, count)",
            "expect(total()).toBe(false)",
            "assert \"overdraft\" in str(error)",
            "expect(error.message).toBe(\"no such floor\")",
        ] {
            assert!(!is_alarm(assertion), "{assertion}");
        }
    }
}
