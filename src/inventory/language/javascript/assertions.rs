//! Skips and assertions inside a test.

use super::imports::{imported, names};
use crate::inventory::reader::{Asserts, Dialect, Skip, Source, reason_in};
use crate::syntax::name::is_in;
use crate::syntax::source::Syntax;

pub const DIALECT: Dialect = Dialect { skip, assertion };

/// What ava and tape have on the value that they give to a test.
const ON_THE_TEST: &str = "is not true false truthy falsy deepEqual notDeepEqual like throws \
    throwsAsync notThrows notThrowsAsync regex notRegex snapshot pass fail ok notOk equal notEqual \
    same";

/// `this.skip()`, `t.skip("why")`, and Playwright's `test.skip(question, "why")`.
pub fn skip(node: Syntax<'_>) -> Option<Skip<'_>> {
    let call = node.call().filter(|call| matches!(call.name, "skip" | "fixme"))?;
    let is_runner =
        matches!(call.owner(), "this" | "t" | "ctx" | "context" | "test" | "testInfo" | "");
    let declares = call.arguments().skip(1).any(|it| it.is_function());
    let question = call.arguments().next().filter(|it| it.string().is_none());
    let is_statement = node.parent().is_some_and(|it| it.kind() != "member_expression");
    (is_runner && is_statement && !declares).then(|| Skip {
        question,
        reason: reason_in(call.arguments()),
        cause: None,
    })
}

fn assertion<'t>(node: Syntax<'t>, source: &Source<'t>) -> Option<Asserts<'t>> {
    if node.kind() == "throw_statement" {
        let mut around = node.ancestors().take_while(|it| !it.is_function());
        let is_guarded = around.any(|it| it.kind() == "if_statement");
        return is_guarded.then(|| Asserts::by("throw", true));
    }
    if !matches!(node.kind(), "call_expression" | "member_expression") || node.role() == "function"
    {
        return None;
    }
    // Down the chain, to the name that it starts with.
    let earlier =
        |it: &Syntax<'t>| Some(it.member().map(|it| it.0).or(it.field("function"))?.unwrapped());
    let chain: Vec<_> = std::iter::successors(Some(node), earlier).take(32).collect();
    let root = chain.last()?.text();
    let first_call = chain.iter().rev().find_map(|it| it.call());
    let callee = first_call.and_then(|it| it.node.field("function")).map_or(root, Syntax::text);
    let has = |name| chain.iter().filter_map(|it| it.member()).any(|(_, it)| it == name);
    let is_bare = first_call.is_some_and(|it| matches!(it.name, "fail" | "unreachable"));
    if has("should") {
        return Some(Asserts::by("should", false));
    }
    let first_call = first_call?;
    let is_matcher = root == "expect"
        && first_call.receiver.is_some()
        && !matches!(
            first_call.name,
            "soft" | "poll" | "assertions" | "hasAssertions" | "fail" | "unreachable"
        );
    let is_usual = matches!(root, "expect" | "fail") || root.starts_with("assert");
    if is_matcher {
        None
    } else if is_usual || has("expect") || has("assert") {
        Some(Asserts::by(callee, is_bare))
    } else if is_in(ON_THE_TEST, first_call.name) && is_the_test(first_call.owner(), node) {
        Some(Asserts { reporter: Some(root), ..Asserts::by(callee, is_bare) })
    } else {
        is_from_assert(root, source).then(|| Asserts::by(callee, is_bare))
    }
}

/// `t`, or what else the function of a test calls its one parameter.
fn is_the_test(name: &str, node: Syntax<'_>) -> bool {
    let takes_it = |function: Syntax<'_>| {
        let parameter =
            function.field("parameter").or_else(|| function.listed("parameters").next());
        let call = function.parent().and_then(Syntax::parent).and_then(Syntax::call);
        parameter.is_some_and(|it| it.text() == name)
            && call.is_some_and(|it| is_in("test tape tap", it.name))
    };
    name == "t" || node.ancestors().filter(|it| it.is_function()).any(takes_it)
}

fn is_from_assert(name: &str, source: &Source<'_>) -> bool {
    let imports = source.root.children().take(40).flat_map(imported);
    let mut clauses =
        imports.filter(|(module, _)| module.contains("assert")).map(|(_, clause)| clause);
    clauses.any(|clause| names(clause).any(|(local, _)| local == name))
}
