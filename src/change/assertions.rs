//! The assertions that a test reaches, in a form in which two versions can be compared.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::file::Age;
use super::sources::{Sources, Written};
use crate::inventory::{Assertion, TestFile};
use crate::syntax::source::{Syntax, Tree};

/// Words and operators. Quotes, commas and brackets are a formatter's to change.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\w+|[-+*/%<>=!&|^~?.]").ok());

pub static QUOTED: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#""[^"\n]*"|'[^'\n]*'|`[^`]*`"#).ok());

pub struct Reached<'a> {
    pub file: &'a TestFile,
    pub assertion: Assertion,
    /// The name of the helper that has it.
    pub helper: Option<&'a str>,
    /// On one line, to show.
    pub text: String,
    /// As it is written, with the block that it watches.
    pub extent: String,
    pub tokens: Vec<String>,
    /// What its strings hold, of which the tokens keep only the words.
    pub strings: String,
    pub lines: RangeInclusive<u32>,
}

impl<'a> Reached<'a> {
    fn new(
        file: &'a TestFile,
        source: &str,
        assertion: Assertion,
        helper: Option<&'a str>,
    ) -> Self {
        let part = |span| source.get(span).unwrap_or_default();
        let Assertion { span, site, line, is_bare_failure, .. } = assertion.clone();
        // Of a bare failure, the guard is what asserts, and the message is free to change.
        let start = if is_bare_failure { site.start.min(span.start) } else { span.start };
        let (guard, own): (&str, &str) = (part(start..span.start), part(span.clone()));
        // `with pytest.raises(…)` also fails at any line of its block.
        let is_with = part(site.clone()).starts_with("with ") && !is_bare_failure;
        let extent = if is_with { part(span.start..site.end) } else { own };
        Self {
            file,
            assertion,
            helper,
            text: part(start..span.end).split_whitespace().collect::<Vec<_>>().join(" "),
            extent: if is_bare_failure { guard } else { extent }.to_owned(),
            tokens: tokens(if is_bare_failure { guard } else { own }),
            strings: strings(if is_bare_failure { guard } else { own }),
            lines: line.saturating_sub(breaks(guard))..=line + breaks(extent),
        }
    }
}

/// Its own, and then those of its helpers.
pub fn reached<'a>(sources: &'a Sources, age: Age, written: Written<'a>) -> Vec<Reached<'a>> {
    let helpers = sources.helpers_of(age, written.file, &written.test.body).into_iter();
    let bodies = helpers.map(|(file, helper)| (file, &helper.body, Some(helper.name.as_str())));
    let mut found = Vec::new();
    for (file, body, helper) in [(written.file, &written.test.body, None)].into_iter().chain(bodies)
    {
        let source = sources.text(age, &file.path);
        let assertions = body.assertions.iter().cloned();
        found.extend(assertions.map(|it| Reached::new(file, &source, it, helper)));
    }
    found
}

/// The statements of a test that only make a call, and are no known assertion. Any of them may be
/// an assertion of a library that the inventory does not know.
pub fn other_calls<'a>(sources: &Sources, age: Age, written: Written<'a>) -> Vec<Reached<'a>> {
    let (Written { file, test }, source) = (written, sources.text(age, &written.file.path));
    let Some(tree) = Tree::of_file(&file.path, &source) else { return Vec::new() };
    let is_known = |node: &Syntax<'_>| {
        test.body.assertions.iter().any(|it| node.span().contains(&it.span.start))
    };
    let inside = tree.root().descendants().filter(|it| test.body.span.contains(&it.span().start));
    let calls = inside.filter(|it| !is_known(it)).filter_map(|it| Some((it, call_made_by(it)?)));
    let innermost =
        calls.filter(|(node, _)| node.descendants().skip(1).all(|it| call_made_by(it).is_none()));
    let reached = innermost.map(|(node, callee)| {
        let before = source.get(test.span.start..node.span().start).unwrap_or_default();
        let assertion = Assertion {
            span: node.span(),
            line: test.lines.start + breaks(before),
            callee: callee.to_owned(),
            reporter: None,
            is_bare_failure: false,
            site: node.span(),
            needs_block: matches!(node.role(), "body" | "consequence"),
            conditions: Vec::new(),
        };
        Reached::new(file, &source, assertion, None)
    });
    reached.collect()
}

/// The name that a statement calls, if that is all it does.
fn call_made_by(statement: Syntax<'_>) -> Option<&str> {
    let expression = match statement.kind() {
        "expression_statement" => statement.children().next()?.unwrapped(),
        // Ruby has no node for a statement.
        _ if matches!(statement.parent()?.kind(), "body_statement" | "block_body") => statement,
        _ => return None,
    };
    Some(expression.call()?.name)
}

pub fn tokens(text: &str) -> Vec<String> {
    TOKEN.iter().flat_map(|token| token.find_iter(text)).map(|it| it.as_str().to_owned()).collect()
}

pub fn same_quotes(text: &str) -> String {
    text.replace('\'', "\"")
}

/// All in one, without the quotes and escapes that a formatter may change.
fn strings(text: &str) -> String {
    let strings = QUOTED.iter().flat_map(|it| it.find_iter(text));
    strings.flat_map(|it| it.as_str().chars()).filter(|it| !"\"'`\\".contains(*it)).collect()
}

fn breaks(text: &str) -> u32 {
    text.matches('\n').count() as u32
}
