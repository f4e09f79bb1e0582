//! What the source says of a test that passes although its assertions were made to fail.

use std::sync::LazyLock;

use regex::Regex;

use super::suite::{Suite, has_word};
use crate::inventory::{Assertion, Cause, Helper, Language, TestFile, TestId};
use crate::report::secrets::mask;
use crate::report::view::{Excerpt, Mark};
use crate::report::words::shorten;
use crate::report::{Item, Status};

/// The most lines of a test that are shown above its assertion.
const SHOWN_LINES: usize = 12;
const LINE_WIDTH: usize = 200;

pub enum Survivor<'s> {
    /// Nothing explains why it passes. This is its first assertion.
    Unexplained(&'s TestFile, &'s Assertion),
    /// Its assertions are for another machine, or for a name that does not exist.
    ForElsewhere(String),
    /// They need a variable, a program or a module.
    InNeed(String),
    /// It has no assertion for certain, or one that a passing test is not meant to reach.
    CannotTell,
}

pub fn explain(suite: &Suite, id: TestId) -> Survivor<'_> {
    let (file, test) = suite.get(id);
    let body = suite.text(file).get(test.body.span.clone()).unwrap_or_default();
    let mut assertions: Vec<_> = test.body.assertions.iter().map(|it| (file, it)).collect();
    let own = assertions.len();
    // A helper that gives something back sets the test up, and its checks are not the test's claim.
    let is_check = |helper: &Helper| !helper.body.tokens.iter().any(|it| &**it == "return");
    let helpers = suite.certain_helpers(id);
    for (home, helper) in helpers.into_iter().filter(|(_, helper)| is_check(helper)) {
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
    let calls_a_failure = suite
        .possible_helpers(id)
        .iter()
        .any(|(_, helper)| helper.body.assertions.iter().any(is_unguarded_failure));
    let is_alarm =
        |(home, it): &(&TestFile, &Assertion)| is_only_reached_to_fail(suite.text(home), it);
    if sorts_errors || calls_a_failure || assertions.iter().any(is_alarm) {
        return Survivor::CannotTell;
    }
    // A helper's optional check does not make a test one that claims to assert.
    let mut claimed =
        assertions.iter().enumerate().filter(|(at, it)| *at < own || it.1.conditions.is_empty());
    claimed.next().map_or(Survivor::CannotTell, |(_, (home, it))| Survivor::Unexplained(home, it))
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
fn is_only_reached_to_fail(text: &str, assertion: &Assertion) -> bool {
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

pub fn item(suite: &Suite, id: TestId, status: Status) -> Item {
    let (file, test) = suite.get(id);
    Item::new(format!("assertion:{}", file.title(test)), status).path(&file.path).line(test.line)
}

/// `assertion` lies in `home`, which is the test's file or a helper's.
pub fn blind(suite: &Suite, id: TestId, home: &TestFile, assertion: &Assertion) -> Item {
    let (file, test) = suite.get(id);
    let source = suite.text(home).get(assertion.span.clone()).unwrap_or_default();
    let quoted = shorten(&mask(source.lines().next().unwrap_or_default()), LINE_WIDTH / 2);
    let (title, place) = (file.title(test), format!("{}:{}", home.path, assertion.line));
    let mut item = item(suite, id, Status::Blind)
        .rule("assertion")
        .detail(format!("green with its assertions made to fail\n{title} never reaches `{quoted}` at {place}, or swallows its failure"))
        .help("look for a loop over nothing, a branch or callback that never runs, or a handler that takes the failure");

    let lines: Vec<_> = suite.text(file).lines().collect();
    let excerpt = |first: usize, last: usize, marked: &[(usize, &'static str)]| {
        let shown = lines.iter().take(last).skip(first.saturating_sub(1));
        let shown: Vec<_> = shown.map(|line| shorten(&mask(line), LINE_WIDTH)).collect();
        let marks = marked.iter().filter_map(|&(number, label)| {
            let line = number.checked_sub(first)?;
            let text = shown.get(line)?;
            let bytes = text.len() - text.trim_start().len()..text.len();
            Some(Mark { line, bytes, label, is_primary: number == assertion.line as usize })
        });
        Excerpt { first_line: first, marks: marks.collect(), lines: shown }
    };
    let (start, end) = (test.line as usize, assertion.line as usize);
    let (at_test, at_assertion) = ((start, "this test"), (end, "cannot make it fail"));
    item.excerpts = if home.path != file.path || !test.lines.contains(&assertion.line) {
        let last = (test.lines.end as usize).saturating_sub(1).min(start + SHOWN_LINES);
        [excerpt(start, last, &[(start, "no assertion of its helpers makes it fail")])].into()
    } else if end == start {
        [excerpt(start, end, &[at_assertion])].into()
    } else if end.saturating_sub(start) <= SHOWN_LINES {
        [excerpt(start, end, &[at_test, at_assertion])].into()
    } else {
        [excerpt(start, start, &[at_test]), excerpt(end - 4, end, &[at_assertion])].into()
    };
    item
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
