//! Makes written assertions fail where they stand.
//!
//! A failure of the assertion's own kind goes before its site, so it is reached, caught and
//! reported just as the assertion's would be. The assertion stays, and its variables stay in use.

use super::written::{Assertion, Language};

const MESSAGE: &str = "\"planted by truegreen\"";

impl Assertion {
    /// What the failure that is put before one says.
    pub fn planted_message() -> &'static str {
        MESSAGE.trim_matches('"')
    }
}

/// The framework's own error, which a plain `rescue` lets through.
const RUBY_ERROR: &str = "defined?(::RSpec::Expectations) ? ::RSpec::Expectations::ExpectationNotMetError : \
    defined?(::Minitest::Assertion) ? ::Minitest::Assertion : ::Test::Unit::AssertionFailedError";

/// `text` is the one that the assertions were read from.
pub fn make_fail<'a>(
    text: &str,
    language: Language,
    assertions: impl IntoIterator<Item = &'a Assertion>,
) -> String {
    let mut assertions: Vec<_> = assertions.into_iter().collect();
    assertions.sort_by_key(|it| (it.site.start, std::cmp::Reverse(it.site.end)));
    assertions.dedup_by_key(|it| it.site.clone());
    let mut insertions = Vec::new();
    for assertion in assertions {
        let site = &assertion.site;
        if let Some((before, statement)) = text.get(..site.start).zip(text.get(site.clone())) {
            let (opening, closing) = around(language, assertion, before, statement);
            insertions.extend([(site.start, opening), (site.end, closing.to_owned())]);
        }
    }
    insertions.sort_by_key(|(at, _)| *at);
    let (mut planted, mut done) = (String::with_capacity(text.len()), 0);
    for (at, insertion) in insertions {
        planted.extend([&text[done..at], &insertion]);
        done = at;
    }
    planted + &text[done..]
}

/// What goes before the site, and what after it.
fn around(
    language: Language,
    assertion: &Assertion,
    before: &str,
    statement: &str,
) -> (String, &'static str) {
    let failure = failure(language, assertion);
    let line_start = &before[before.rfind('\n').map_or(0, |at| at + 1)..];
    let is_value = before.trim_end().ends_with("=>") && !statement.starts_with('{');
    match language {
        Language::CMake => (String::new(), ""),
        Language::Python if line_start.trim().is_empty() => {
            (format!("{failure}\n{line_start}"), "")
        }
        Language::Python | Language::Go => (format!("{failure}; "), ""),
        _ if !assertion.needs_block => (format!("{failure}; "), ""),
        Language::Ruby => (format!("({failure}; "), ")"),
        Language::JavaScript if is_value => (format!("{{ {failure}; return "), " }"),
        Language::Java if !statement.ends_with([';', '}']) => (format!("{{ {failure}; "), "; }"),
        Language::JavaScript | Language::Java | Language::Rust => (format!("{{ {failure}; "), " }"),
    }
}

/// Each condition keeps a compiler from calling the rest unreachable.
fn failure(language: Language, assertion: &Assertion) -> String {
    let (callee, reporter) = (assertion.callee.as_str(), assertion.reporter.as_deref());
    let is_pytests = || {
        let name = callee.strip_prefix("pytest.").unwrap_or(callee);
        matches!(name, "fail" | "raises" | "warns" | "deprecated_call")
    };
    match (language, reporter) {
        (Language::Python, _) if is_pytests() => format!("__import__(\"pytest\").fail({MESSAGE})"),
        // These can be switched off, or only print, and the plant must do as they do.
        (Language::Python, _) if callee == "assert" => format!("assert False, {MESSAGE}"),
        (Language::Java, _) if callee == "assert" => format!("assert false : {MESSAGE}"),
        (Language::Rust, _) if callee.starts_with("debug_assert") => {
            format!("debug_assert!(false, {MESSAGE})")
        }
        (Language::JavaScript, _) if callee == "console.assert" => {
            format!("console.assert(false, {MESSAGE})")
        }
        (Language::Python, _) => format!("raise AssertionError({MESSAGE})"),
        (Language::JavaScript, Some(test)) => format!("{test}.fail({MESSAGE})"),
        (Language::JavaScript, None) if callee == "expect.soft" => {
            format!("expect.soft({MESSAGE}).toBe(\"\")")
        }
        (Language::JavaScript, None) => format!("if ([].length < 1) throw new Error({MESSAGE})"),
        (Language::Go, _) => format!("{}.Errorf({MESSAGE})", reporter.unwrap_or("t")),
        (Language::Rust, _) => format!("if true {{ panic!({MESSAGE}) }}"),
        (Language::Ruby, _) => format!("::Kernel.raise(({RUBY_ERROR}), {MESSAGE})"),
        (Language::Java, _) => format!("if (true) throw new AssertionError({MESSAGE})"),
        (Language::CMake, _) => String::new(),
    }
}
