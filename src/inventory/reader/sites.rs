//! The statement that runs whenever an assertion is put to the test.

use std::collections::HashSet;

use crate::syntax::source::branches::{is_block, is_handler, is_loop, question_of};
use crate::syntax::source::{Language, Syntax};

/// The statement that a node is part of, or the lone expression that is a branch or a function.
pub fn statement<'t>(node: Syntax<'t>, body: Syntax<'t>) -> Syntax<'t> {
    let stands_alone = |it: &Syntax<'t>| {
        let Some(parent) = it.parent().filter(|_| *it != body) else { return true };
        // Python has no way to put a statement into a lambda.
        let is_branch = matches!(it.role(), "body" | "consequence" | "alternative")
            || matches!(parent.kind(), "else_clause" | "switch_rule")
            || (parent.kind() == "match_arm" && it.role() == "value");
        let is_expression = it.language() == Language::Python
            || matches!(parent.kind(), "ternary_expression" | "conditional");
        is_block(parent) || (is_branch && !is_expression)
    };
    let outwards = std::iter::successors(Some(node), |it| it.parent());
    outwards.take(1000).find(stands_alone).unwrap_or(node)
}

/// The statement that decides whether a bare failure is reached.
pub fn guard<'t>(failure: Syntax<'t>, body: Syntax<'t>) -> Syntax<'t> {
    let first_in = |block: Syntax<'t>| {
        let list = block.child("statement_list").unwrap_or(block);
        list.children().next().filter(|_| is_block(list)).unwrap_or(block)
    };
    let (mut choice, mut inner) = (None, failure);
    for outer in failure.ancestors().take_while(|it| body.contains(*it)) {
        let is_choice = question_of(outer).is_some()
            || matches!(outer.kind(), "select_statement" | "expression_switch_statement" | "case")
            || (outer.kind() == "let_declaration" && inner.role() == "alternative");
        let is_try = outer.kind() == "try_statement" || outer.children().take(64).any(is_handler);
        if is_choice && choice.is_some_and(|it| checks_its_own_work(outer, it)) {
            break;
        } else if is_choice {
            choice = Some(outer);
        } else if choice.is_some() && (is_loop(outer) || is_try || outer.is_function()) {
            break;
        } else if is_try {
            let is_tried = !is_handler(inner) && !inner.kind().starts_with("else");
            return match outer.field("body") {
                Some(tried) if is_tried => first_in(tried),
                None if is_tried || outer == body => first_in(outer),
                _ => statement(outer, body),
            };
        } else if is_loop(outer) || outer.is_function() {
            let whole = outer.parent().filter(|_| outer.role() == "block").unwrap_or(outer);
            return statement(whole, body);
        }
        inner = outer;
    }
    choice.map_or_else(|| first_in(body), |choice| statement(choice, body))
}

/// Whether the branch of `outer` that holds the choice `inner` calls something and asks about the
/// result, with no word of what `outer` asked. Then `outer` is not the first half of a comparison.
fn checks_its_own_work<'t>(outer: Syntax<'t>, inner: Syntax<'t>) -> bool {
    let names = |node: Syntax<'t>| node.descendants().filter(|it| it.kind() == "identifier");
    let (Some(question), Some(branch)) = (question_of(inner), inner.parent()) else { return false };
    if !is_block(branch) {
        return false;
    }
    let asked = names(outer).take_while(|it| it.span().start < branch.span().start);
    let asked: HashSet<_> = asked.map(Syntax::text).collect();
    let work = || branch.descendants().take_while(|it| it.span().start < question.span().end);
    let targets = work().filter_map(|it| match it.kind() {
        "var_spec" => it.field("name"),
        _ => Some(it.assignment()?.0),
    });
    let made: HashSet<_> = targets.flat_map(names).map(Syntax::text).collect();
    names(question).any(|it| made.contains(it.text()))
        && work().any(|it| it.call().is_some())
        && !work().any(|it| it.kind() == "identifier" && asked.contains(it.text()))
}
