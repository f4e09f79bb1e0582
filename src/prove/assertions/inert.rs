//! Finds the assertions that are reached and still check nothing, such as `expect(total);`.
//!
//! A failure before one would say that its test can fail, so it gets no plant.

use std::collections::HashMap;

use crate::inventory::{Assertion, Test};
use crate::syntax::source::{CallSite, Language, Syntax, Tree};
use crate::syntax::{Lines, Span};

pub struct Inert {
    span: Span,
    /// What is wrong with it.
    pub why: &'static str,
}

/// The inventory takes Ruby's `expect(a == b)` for no assertion. A test that has no other gets it
/// as its claim.
pub fn add_unlisted(test: &mut Test, found: &HashMap<usize, Inert>, text: &str) {
    let body = &mut test.body;
    let inside = found.values().filter(|it| body.span.contains(&it.span.start));
    let Some(first) = inside.min_by_key(|it| it.span.start) else { return };
    if body.assertions.is_empty() {
        let line = Lines::new(text).number(first.span.start) as u32;
        let (span, site) = (first.span.clone(), first.span.clone());
        body.assertions.push(Assertion { line, span, site, ..Assertion::default() });
    }
}

/// By the byte at which each starts. A call of a name that `is_own` has is the project's, and may
/// mean anything.
pub fn find(tree: &Tree<'_>, is_own: impl Fn(&str) -> bool) -> HashMap<usize, Inert> {
    // A file that never goes on from such a call has a function of another kind by that name.
    let has_matchers = tree
        .root()
        .descendants()
        .any(|it| it.chain().nth(1).and_then(Syntax::call).is_some_and(starts_chain));
    let fault = |statement: Syntax<'_>| {
        if statement.language() == Language::Ruby {
            let is_inert = !is_own("expect") && is_lone_expectation(statement);
            return is_inert.then(|| (statement.span(), "has no matcher"));
        }
        let is_python = statement.language() == Language::Python;
        let is_assert = is_python && statement.kind() == "assert_statement";
        if !is_assert && statement.kind() != "expression_statement" {
            return None;
        }
        let node = statement.children().next()?;
        if is_assert {
            let is_tuple = node.kind() == "tuple" && node.children().next().is_some();
            return is_tuple.then(|| (statement.span(), "asserts a tuple, which is true"));
        }
        let node = node.unwrapped();
        let why = match node.call() {
            Some(call) if is_own(call.name) => return None,
            Some(call) if is_python && lacks_its_block(call) => "is given no code to run",
            Some(call) if has_matchers && starts_chain(call) => "has no matcher",
            None if is_uncalled_matcher(node) => "does not call its matcher",
            _ => return None,
        };
        Some((node.span(), why))
    };
    let faults = tree.root().descendants().filter_map(fault);
    faults.map(|(span, why)| (span.start, Inert { span, why })).collect()
}

/// A statement of Ruby that starts with `expect` and never comes to `to` or its like.
fn is_lone_expectation(statement: Syntax<'_>) -> bool {
    let start = |node: &Syntax<'_>| {
        node.call().is_some_and(|it| it.name == "expect" && it.receiver.is_none())
    };
    let is_matched =
        |name: &str| name.split('_').any(|word| matches!(word, "to" | "must" | "wont" | "should"));
    let chain = || {
        std::iter::successors(Some(statement), |it| {
            it.field("receiver").or_else(|| it.field("left"))
        })
    };
    // A block inside the example may hand its last value on.
    let is_handed_on = |body: Syntax<'_>| {
        let given_to = body.ancestors().find_map(Syntax::call);
        statement.later_siblings().next().is_none()
            && !given_to.is_some_and(|it| matches!(it.name, "it" | "specify" | "example"))
    };
    chain().last().is_some_and(|it| start(&it))
        && !chain().filter_map(Syntax::call).any(|it| is_matched(it.name))
        && statement.parent().is_some_and(|it| {
            matches!(it.kind(), "body_statement" | "block_body") && !is_handed_on(it)
        })
}

fn starts_chain(call: CallSite<'_>) -> bool {
    let is_start = match call.node.language() {
        Language::Java => call.name == "assertThat",
        _ => call.name == "expect" && call.receiver.is_none(),
    };
    is_start && call.arguments().count() == 1
}

/// `pytest.raises(ValueError)`, with no `with` and no function.
fn lacks_its_block(call: CallSite<'_>) -> bool {
    let wanted = match (call.owner(), call.name) {
        ("pytest", "raises" | "warns") | ("self", "assertRaises" | "assertWarns") => 1,
        ("self", "assertRaisesRegex" | "assertWarnsRegex") => 2,
        _ => return false,
    };
    let given: Vec<_> = call.arguments().filter(|it| it.kind() != "keyword_argument").collect();
    given.len() == wanted && given.iter().all(|it| !it.kind().ends_with("splat"))
}

/// Jest's `toBeTruthy` is a function, where Chai's `to.be.true` is not.
fn is_uncalled_matcher(node: Syntax<'_>) -> bool {
    let is_matcher = |name: &str| {
        name.strip_prefix("to").is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    let start = std::iter::successors(Some(node), |it| Some(it.member()?.0)).last();
    node.member().is_some_and(|(_, name)| is_matcher(name))
        && start.and_then(Syntax::call).is_some_and(starts_chain)
}
