use super::{Example, Finding, Premise, Rule};
use crate::lint::host::Facts;
use crate::lint::program::{CallSite, Program, Role, Syntax};
use crate::syntax::name::{has_word, is_in};

pub static RULE: Rule = Rule {
    id: "focused-test",
    is_default: true,
    summary: "`it.only` or the like in a test file",
    explanation: "One focused test makes the runner skip the others, in its file or in the whole \
        suite, and the run still passes.",
    leaves_alone: "comments and strings, `.only` of anything else, a harness that focuses \
        only when it is asked to, and the samples in a test runner's own tests",
    help: "remove the focus",
    example: Example {
        file: "price.test.js",
        faulty: "it.only(\"rounds half up\", () => expect(round(0.5)).toBe(1));",
        fixed: "it(\"rounds half up\", () => expect(round(0.5)).toBe(1));",
    },
    find,
};

/// Past these, a focused test counts as one that is left out.
const MOST_FOCUSED: usize = 64;

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let Some(program) = facts
        .program
        .as_ref()
        .filter(|program| program.role == Role::Test && !program.is_python && !facts.is_sample)
    else {
        return Vec::new();
    };
    let message = "this test is focused, so the others are skipped and cannot fail";
    let focused: Vec<_> = program.calls().filter(|call| is_focused(program, *call)).collect();
    // `it.only.each(rows)` is only the start of its test.
    let statements = focused.iter().take(MOST_FOCUSED).filter_map(|call| {
        call.node.ancestors().find(|it| it.kind() == "expression_statement").map(Syntax::span)
    });
    let statements: Vec<_> = statements.collect();
    let is_left_out = |call: CallSite<'_>| {
        let callee = call.node.field("function").map_or("", Syntax::text);
        callee.split(['.', '(']).next().is_some_and(|it| is_in("it test specify", it))
            && !statements.iter().any(|it| it.contains(&call.node.span().start))
    };
    let premise = match focused.is_empty() || program.calls().any(is_left_out) {
        true => Premise::IsLoaded,
        false => Premise::IsLoadedWithOthers,
    };
    let callees = focused.iter().filter_map(|call| call.node.field("function"));
    callees.map(|it| Finding::new(message, it.span(), "only this runs").given(premise)).collect()
}

fn is_focused(program: &Program<'_>, call: CallSite<'_>) -> bool {
    let Some(callee) = call.node.field("function").map(Syntax::text).filter(|it| it.len() < 40)
    else {
        return false;
    };
    let mut parts = callee.split('.').map(str::trim);
    let first = parts.next().unwrap_or_default();
    let focuses = match first {
        "fit" | "fdescribe" => {
            let has_title = call.arguments().next().is_some_and(|title| title.string().is_some());
            (has_title || call.name == "each") && program.values(first).next().is_none()
        }
        _ => {
            is_in("it test describe context suite specify", first)
                && parts.any(|part| part == "only")
                && call.arguments().next().is_some()
        }
    };
    const HARNESS: &str = "if_statement ternary_expression switch_statement function_declaration \
        assignment_expression pair";
    let has_title = call.arguments().next().is_some_and(|title| title.kind() == "string");
    let is_on_request = |outer: Syntax<'_>| match outer.kind() {
        "if_statement" | "ternary_expression" if has_title => {
            outer.field("condition").is_some_and(|it| {
                it.text().len() < 200 && has_word(it.text(), "only solo focus focused")
            })
        }
        kind => is_in(HARNESS, kind) && !has_title,
    };
    focuses && !call.node.ancestors().any(is_on_request) && !is_the_subject(call)
}

/// Whether the focus is what is tested: the call is an argument, or the titles speak of it.
fn is_the_subject(call: CallSite<'_>) -> bool {
    let is_an_argument = call.node.parent().is_some_and(|outer| outer.kind() == "arguments");
    let calls = std::iter::once(call).chain(call.node.ancestors().filter_map(Syntax::call));
    let titles: Vec<_> = calls.filter_map(|it| it.arguments().next()?.string()).collect();
    is_an_argument
        || titles.iter().any(|title| title.contains(".only"))
        || titles.iter().filter(|title| title.starts_with("only ")).count() > 1
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_a_test_file() {
        twins(
            &RULE,
            file("cart.spec.ts"),
            &[
                "test.describe.only('a', () => {})",
                "it.only.each([1])('a', () => {})",
                "fdescribe('a', () => {})",
                "describe('read-only', () => { it.only('lets only admins in', () => {}) })",
                "if (isLinux) it.only('links', () => {})",
                "describe('a', () => it.only('b', () => {}))",
            ],
            &[
                "// it.only('a')",
                "Children.only(children)",
                "it.only.resetHistory()",
                "describe('it.only', () => { it.only('runs', () => {}) })",
                "if (solo) test.only('a', () => {})",
                "expect(test.only('a', run)).type.toBe<void>()",
                "model.fit('a', data)",
                "fit(points, () => {})",
                "const run = solo ? it.only : it",
                "function add(t) { if (t.solo) it.only(t.name, t.run) }",
            ],
        );
    }

    #[test]
    fn a_wrapper_that_offers_the_focus() {
        twins(
            &RULE,
            file("cart.test.js"),
            &["it.only(`adds ${n}`, () => {})"],
            &["both.only = (name, run) => it.only(`${name} twice`, run)"],
        );
    }
}
