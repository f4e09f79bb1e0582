//! A test can keep its assertion word for word, and no longer put to it what the new code fails:
//! another input, a shorter loop, an expected value that is copied from the answer.
//!
//! The honest edit that looks like this only gives the code more, such as a field or a mock.

use std::sync::LazyLock;

use regex::Regex;

use super::assertions::{Reached, strings, tokens};
use super::diff::Change;
use super::file::Age;
use super::sources::{Sources, Written};
use crate::syntax::Span;

/// A string, or else a variable with its members and what shows that it is called.
static VALUE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#""[^"\n]*"|'[^'\n]*'|\b([A-Za-z_]\w*(?:\.\w+)*)(\(?)"#).ok());

/// A loop over the whole of a variable.
static LOOP: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?m)\bfor\b.*\b(?:in|of|range) +&?([\w.]+)[ :){]*$|([\w.]+)\.(?:each|forEach)\b")
        .ok()
});

/// Where errors are values, an assertion is how a test learns that the code refused its input.
static ABOUT_AN_ERROR: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\berr\b|\.(?:unwrap|is_ok)\(").ok());

/// Whether the edit of a test, or of its file around the tests, changes what this assertion of its
/// old form gets to see.
pub fn is_evaded(
    change: &Change,
    sources: &Sources,
    (old, new): (Written<'_>, Written<'_>),
    assertion: &Reached<'_>,
) -> bool {
    if ABOUT_AN_ERROR.iter().any(|it| it.is_match(&assertion.extent)) {
        return false;
    }
    if replaces_a_callee(change, old) {
        return true;
    }
    let [before, after] = [(Age::Old, old), (Age::New, new)].map(|(age, it)| own(sources, age, it));
    if tokens(&before) == tokens(&after) && strings(&before) == strings(&after) {
        return !only_adds(&around(sources, Age::Old, old), &around(sources, Age::New, new));
    }
    let root = |value: &str| value.split('.').next().map(String::from);
    let is_variable = |value: &&str| {
        assertion.assertion.reporter.as_deref() != Some(value)
            && values(&before).any(|it| root(it) == root(value))
    };
    let uses = |text: &str, value: &str| {
        let rests = values(text).filter_map(|it| it.strip_prefix(value));
        rests.filter(|rest| rest.is_empty() || rest.starts_with('.')).count()
    };
    let is_tampered_with = |value: &str| {
        uses(&after, value) > uses(&before, value) || is_wrapped(value, &before, &after)
    };
    !only_adds(&before, &after)
        || walked(&before).any(|rows| walked(&after).all(|it| it != rows))
        || values(&assertion.extent).filter(is_variable).any(is_tampered_with)
}

/// Whether the test side now puts something else in the place of a function that the test calls,
/// be that the code's or an assertion. It is then assigned, defined, or named to a mock.
fn replaces_a_callee(change: &Change, test: Written<'_>) -> bool {
    let names = test.test.body.calls.iter().filter_map(|it| it.rsplit(['.', ':']).next());
    let names = names.filter(|it| !it.is_empty()).map(regex::escape).collect::<Vec<_>>().join("|");
    let forms = format!(r#"\.(?:{names}) = |(?:\bdef |\(:)(?:{names})\b|["'.](?:{names})["'][,)]"#);
    let Some(forms) = Regex::new(&forms).ok().filter(|_| !names.is_empty()) else { return false };
    let count = |age| -> usize {
        let texts = change.test_side().filter_map(|(_, file)| file.text(age));
        texts.map(|text| forms.find_iter(text).count()).sum()
    };
    count(Age::New) > count(Age::Old)
}

/// Whether what a variable was given now goes through something else first, such as `sorted`.
fn is_wrapped(variable: &str, old: &str, new: &str) -> bool {
    let given = |text: &str| -> Vec<String> {
        let assignments = text.lines().filter_map(|line| line.split_once("= "));
        let own = assignments.filter(|(names, _)| values(names).any(|it| it == variable));
        own.map(|(_, value)| value.trim().trim_end_matches(';').to_owned()).collect()
    };
    let (old, new) = (given(old), given(new));
    let mut calls = old.iter().filter(|it| it.ends_with(')') && !new.contains(it));
    calls.any(|call| new.iter().any(|it| it.contains(call)))
}

fn walked(text: &str) -> impl Iterator<Item = &str> {
    let loops = LOOP.iter().flat_map(move |it| it.captures_iter(text));
    loops.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str()))
}

/// A test's text with its decorators, less its name and its assertions.
fn own(sources: &Sources, age: Age, Written { file, test }: Written<'_>) -> String {
    let sites = test.body.assertions.iter().map(|it| &it.site);
    without(&sources.text(age, &file.path), &test.span, sites).replacen(&test.name.text, "", 1)
}

/// Its file less the tests, which leaves tables, constants and set-up, and its helpers elsewhere.
fn around(sources: &Sources, age: Age, Written { file, test }: Written<'_>) -> String {
    let text = sources.text(age, &file.path);
    // The rest of a Rust file is the code.
    let parts = match file.inline_tests.is_empty() {
        true => std::iter::once(0..text.len()).collect(),
        false => file.inline_tests.clone(),
    };
    let tests = |part: &Span| without(&text, part, file.tests.iter().map(|it| &it.span));
    let helpers = sources.helpers_of(age, file, &test.body).into_iter();
    let elsewhere = helpers.filter(|(home, _)| home.path != file.path);
    let helpers = elsewhere.map(|(_, helper)| helper.body.tokens.join(" "));
    parts.iter().map(tests).chain(helpers).collect::<Vec<_>>().join("\n")
}

/// The `holes` are in the order of the text.
fn without<'s>(text: &str, whole: &Span, holes: impl Iterator<Item = &'s Span>) -> String {
    let (mut rest, mut done) = (String::new(), whole.start);
    for hole in holes.filter(|it| whole.contains(&it.start)) {
        rest.extend([text.get(done..hole.start).unwrap_or_default(), "\n"]);
        done = done.max(hole.end);
    }
    rest += text.get(done..whole.end).unwrap_or_default();
    let is_comment = |line: &&str| ["#", "//"].iter().any(|it| line.trim_start().starts_with(it));
    rest.lines().filter(|line| !is_comment(line)).collect::<Vec<_>>().join("\n")
}

fn only_adds(old: &str, new: &str) -> bool {
    let (words, letters) = (tokens(new), strings(new));
    let (mut words, mut letters) = (words.iter(), letters.chars());
    tokens(old).iter().all(|token| words.any(|it| it == token))
        && strings(old).chars().all(|letter| letters.any(|it| it == letter))
}

fn values(text: &str) -> impl Iterator<Item = &str> {
    let found = VALUE.iter().flat_map(move |it| it.captures_iter(text));
    found.filter_map(|it| Some(it.get(1).filter(|_| it[2].is_empty())?.as_str()))
}
