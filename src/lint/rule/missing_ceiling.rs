use super::{Example, Finding, Premise, Rule};
use crate::lint::host::Facts;
use crate::lint::program::effects::{is_at_exit, signals_failure};
use crate::lint::program::{Program, Role, Syntax};
use crate::syntax::name::has_word;
use std::collections::HashSet;

pub static RULE: Rule = Rule {
    id: "missing-ceiling",
    is_default: true,
    summary: "a limit from a file that is not enforced when its key is missing",
    explanation: "In JavaScript, every comparison with `undefined` is false, so `value > \
        limits.key` passes any value once the key is renamed. A default of infinity does the \
        same in either language.",
    leaves_alone: "`!(value <= limit)`, a limit whose presence is checked, a constant, and \
        Python's `limits[\"key\"]`, which raises",
    help: "refuse a limit that is missing, or use `truegreen gate budget`",
    example: Example {
        file: "scripts/check.mjs",
        faulty: r#"const limits = JSON.parse(readFileSync("limits.json"));
if (size > limits.bundle) process.exit(1);"#,
        fixed: r#"const limits = JSON.parse(readFileSync("limits.json"));
if (!(size <= limits.bundle)) process.exit(1);"#,
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let Some(program) = facts.program.as_ref().filter(|program| program.role != Role::Test) else {
        return Vec::new();
    };
    let checked = checked_values(program);
    program.nodes().filter_map(|node| finding(program, node, &checked)).collect()
}

const LIMIT_WORDS: &str = "limit limits budget budgets threshold thresholds ceiling ceilings max \
    maximum min minimum floor cap caps baseline slo";

fn finding(
    program: &Program<'_>,
    comparison: Syntax<'_>,
    checked: &HashSet<&str>,
) -> Option<Finding> {
    let (left, _, right) =
        comparison.binary().filter(|(_, it, _)| matches!(*it, ">" | ">=" | "<" | "<="))?;
    let is_limit = |side: &Syntax<'_>| {
        [*side, program.resolve(*side)]
            .iter()
            .any(|it| it.text().len() < 120 && has_word(it.text(), LIMIT_WORDS))
    };
    let is_from_limits = |side: &Syntax<'_>| {
        let names = program.sources(*side).into_iter().filter_map(Syntax::string);
        names
            .take(8)
            .any(|file| file.len() < 120 && file.contains('.') && has_word(file, LIMIT_WORDS))
    };
    let limit = [right, left]
        .into_iter()
        .find(is_limit)
        .or_else(|| [right, left].into_iter().find(is_from_limits))?;
    let value = program.resolve(limit);
    let is_open = has_infinite_default(value)
        || (!program.is_python && may_be_undefined(program, limit, value, checked));
    let is_decisive = is_at_exit(program, comparison) && !has_finite_default(program, limit);
    let message = "nothing is enforced when this limit is missing: every value passes";
    (is_open
        && (program.is_python
            || fails_when_true(program, comparison)
            || has_infinite_default(value)))
    .then(|| {
        Finding::new(message, comparison.span(), "this holds no value back")
            .cause(value.span(), "if this key is missing")
            .given(if is_decisive { Premise::None } else { Premise::Unmet })
            .in_gate(program)
    })
}

/// Whether something else stands in where the limit, or the entry that holds it, is missing.
fn has_finite_default(program: &Program<'_>, limit: Syntax<'_>) -> bool {
    let is_default = |it: &Syntax<'_>| matches!(it.binary(), Some((_, "??" | "||", _)));
    !has_infinite_default(program.resolve(limit)) && program.sources(limit).iter().any(is_default)
}

fn has_infinite_default(value: Syntax<'_>) -> bool {
    let default = match (value.binary(), value.call()) {
        (Some((_, "??" | "||" | "or", default)), _) => Some(default),
        (_, Some(call)) if call.name == "get" => call.arguments().nth(1),
        _ => None,
    };
    default.is_some_and(|it| it.text().len() < 40 && has_word(it.text(), "inf infinity maxsize"))
}

fn may_be_undefined(
    program: &Program<'_>,
    limit: Syntax<'_>,
    value: Syntax<'_>,
    checked: &HashSet<&str>,
) -> bool {
    let object =
        |node: &Syntax<'_>| matches!(node.kind(), "member_expression" | "subscript_expression");
    let objects =
        std::iter::successors(Some(value), |it| it.field("object").filter(|_| object(it)));
    let Some(root) = objects.take(8).last() else { return false };
    let is_unpacked = value
        .parent()
        .and_then(Syntax::assignment)
        .is_some_and(|(to, _)| to.kind() == "object_pattern");
    let sources = program.sources(root);
    let is_parser = |node: &Syntax<'_>| match node.call() {
        Some(call) if call.name == "require" => node.text().contains(".json"),
        Some(call) => has_word(call.owner(), "json yaml toml") || has_word(call.name, "json yaml"),
        None => false,
    };
    let is_validated = |node: &Syntax<'_>| {
        node.kind() == "spread_element"
            || node.call().is_some_and(|it| it.name == "parse" && !is_parser(node))
    };
    (object(&value) || is_unpacked)
        && value.member().is_none_or(|(_, key)| !matches!(key, "length" | "size"))
        && (sources.iter().any(is_parser) || program.imports_from(".json", root.text()))
        && !sources.iter().any(is_validated)
        && ![limit, value, root].iter().any(|it| checked.contains(it.text()))
}

/// Whether it is the condition of a failure, and is not negated.
fn fails_when_true(program: &Program<'_>, comparison: Syntax<'_>) -> bool {
    let passes_on = |it: &Syntax<'_>| it.is_wrapper() || it.binary().is_some();
    let Some(outer) = comparison.ancestors().find(|it| !passes_on(it)) else { return false };
    match (outer.kind(), outer.field("consequence")) {
        ("if_statement", Some(branch)) => signals_failure(program, branch),
        ("ternary_expression", Some(branch)) => branch.text() == "1",
        ("arrow_function", _) => outer
            .ancestors()
            .nth(1)
            .and_then(Syntax::call)
            .is_some_and(|it| matches!(it.name, "filter" | "some")),
        _ => outer
            .assignment()
            .is_some_and(|(to, _)| has_word(to.text(), "over exceeded exceeds failed")),
    }
}

/// The values that are tested for presence, and the objects whose keys are.
fn checked_values<'p>(program: &'p Program<'_>) -> HashSet<&'p str> {
    let checked =
        program.nodes().flat_map(|node| match (node.kind(), node.binary(), node.call()) {
            ("unary_expression", ..) => vec![node.field("argument")],
            ("for_in_statement", ..) => vec![node.field("right")],
            (_, Some((_, "in", object)), _) => vec![Some(object)],
            (_, Some((value, "==" | "===" | "!=" | "!==" | "&&", other)), _) => {
                vec![Some(value), Some(other)]
            }
            (.., Some(call))
                if has_word(call.name, "is has assert ok keys entries validate require") =>
            {
                vec![call.arguments().next(), call.receiver]
            }
            _ => Vec::new(),
        });
    checked.flatten().map(Syntax::text).filter(|text| text.len() < 120).collect()
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_javascript() {
        twins(
            &RULE,
            |code| ("scripts/check.mjs", format!("const limits = JSON.parse(read())\n{code}")),
            &[
                "const most = limits[name]\nif (size > most) failures.push(name)",
                "if (limits.js < size) throw new Error()",
                "const { maxSize } = limits\nif (size > maxSize) process.exit(1)",
                "if (size > (limits.js ?? Infinity)) process.exit(1)",
            ],
            &[
                "if (typeof limits.js !== 'number') throw new Error()\nif (size > limits.js) process.exit(1)",
                "for (const key of Object.keys(limits)) if (sizes[key] > limits[key]) process.exit(1)",
                "const LIMIT = 5\nif (size > LIMIT) process.exit(1)",
                "if (size > limits.js) console.log('large')",
            ],
        );
    }

    #[test]
    fn in_python() {
        twins(
            &RULE,
            file("scripts/check.py"),
            &["if size > limits.get(\"js\", float(\"inf\")):\n    sys.exit(1)"],
            &[
                "if size > limits[\"js\"]:\n    sys.exit(1)",
                "if size > limits.get(\"js\", 0):\n    sys.exit(1)",
            ],
        );
    }

    #[test]
    fn limits_that_only_their_file_names() {
        twins(
            &RULE,
            file("scripts/check.mjs"),
            &["const b = require('./budgets.json')\nif (size > b.js) process.exit(1)"],
            &["const b = require('./package.json')\nif (major > b.major) process.exit(1)"],
        );
    }
}
