//! Finds the assertions that are reached and still check nothing, such as `expect(total);`.
//!
//! A failure before one would say that its test can fail, so it gets no plant.

use std::collections::HashMap;

use super::entry::parse;
use crate::syntax::source::{CallSite, Language, Syntax};

/// What is wrong with each, by the byte at which it starts. A call of a name that `is_own` has is
/// the project's, and may mean anything.
pub fn find(path: &str, text: &str, is_own: impl Fn(&str) -> bool) -> HashMap<usize, &'static str> {
    let Some(tree) = parse(path, text) else { return HashMap::new() };
    // A file that never goes on from such a call has a function of another kind by that name.
    let has_matchers = tree.root().descendants().any(|it| {
        let object = it.member().map(|it| it.0).or_else(|| it.call()?.receiver);
        object.and_then(Syntax::call).is_some_and(starts_chain)
    });
    let fault = |statement: Syntax<'_>| {
        let is_python = statement.language() == Language::Python;
        let is_assert = is_python && statement.kind() == "assert_statement";
        if !is_assert && statement.kind() != "expression_statement" {
            return None;
        }
        let node = statement.children().next()?;
        if is_assert {
            let is_tuple = node.kind() == "tuple" && node.children().next().is_some();
            return is_tuple.then(|| (statement.span().start, "asserts a tuple, which is true"));
        }
        let node = node.unwrapped();
        let why = match node.call() {
            Some(call) if is_own(call.name) => return None,
            Some(call) if is_python && lacks_its_block(call) => "is given no code to run",
            Some(call) if has_matchers && starts_chain(call) => "has no matcher",
            None if is_uncalled_matcher(node) => "does not call its matcher",
            _ => return None,
        };
        Some((node.span().start, why))
    };
    tree.root().descendants().filter_map(fault).collect()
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
