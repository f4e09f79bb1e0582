use super::{Example, Finding, Rule};
use crate::lint::host::Facts;
use crate::lint::program::effects::{handler_body, is_true, only_logs, returned};
use crate::lint::program::{Program, Role, Syntax};
use crate::syntax::name::{has_word, is_in};

pub static RULE: Rule = Rule {
    id: "default-approve",
    is_default: true,
    summary: "a verdict that stays at approval when it cannot be read",
    explanation: "A verdict that starts as approval, or falls back to it, passes whenever the \
        reviewer crashes or its answer is missing.",
    leaves_alone: "a default of rejection, and a flag such as `ok = True` that a loop over \
        results lowers",
    help: "start from rejection, and approve only on an answer that was read",
    example: Example {
        file: "scripts/review_gate.py",
        faulty: "decision = answer.get(\"decision\", \"APPROVE\")",
        fixed: "decision = answer.get(\"decision\", \"REJECT\")",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let Some(program) = facts.program.as_ref().filter(|program| program.role != Role::Test) else {
        return Vec::new();
    };
    program
        .nodes()
        .filter_map(|node| {
            let finding = of_fallback(node).or_else(|| of_start(program, node))?;
            Some(finding.if_decisive(program, node))
        })
        .collect()
}

const MESSAGE: &str = "the verdict is approval when the real one cannot be read";

/// Whether a value means approval, for a variable or key of this name.
fn approves(value: Syntax<'_>, name: &str) -> bool {
    let name = &name[name.ceil_char_boundary(name.len().saturating_sub(60))..];
    if matches!(value.kind(), "dictionary" | "object") {
        let mut pairs = value.children().filter_map(|it| it.field("key").zip(it.field("value")));
        // `{"passed": True}` from a handler is `swallowed-error`.
        return pairs.any(|(key, value)| value.string().is_some() && approves(value, key.text()));
    }
    match value.string().filter(|word| word.len() < 10).map(str::to_lowercase) {
        Some(word) if is_in("approve approved lgtm", &word) => true,
        Some(word) => {
            is_in("pass passed", &word) && has_word(name, "verdict decision status result outcome")
        }
        None => is_true(value) && has_word(name, "approved approve approval verdict passed"),
    }
}

fn of_fallback(node: Syntax<'_>) -> Option<Finding> {
    let (name, value) = match (node.binary(), node.call(), handler_body(node)) {
        (Some((read, "??" | "||" | "or", value)), ..) if read.binary().is_none() => {
            (read.text(), value)
        }
        (_, Some(call), _) if matches!(call.name, "get" | "getenv" | "pop" | "setdefault") => {
            (call.arguments().next()?.text(), call.arguments().nth(1)?)
        }
        (.., Some(handler)) => {
            let last = handler.children().last()?;
            let assigned = last.children().next().and_then(Syntax::assignment);
            match (returned(last), assigned) {
                (Some(value), _) => ("verdict", Some(value).filter(|it| !is_true(*it))?),
                (_, Some((target, value))) => (target.text(), value),
                _ => return None,
            }
        }
        _ => match node.kind() {
            "object_assignment_pattern" => (node.field("left")?.text(), node.field("right")?),
            "if_statement" => {
                let test = node.field("condition")?.unwrapped().text();
                let is_absence = (test.starts_with('!') || test.starts_with("not "))
                    && test.len() < 200
                    && has_word(test, "exists isfile");
                (
                    "",
                    returned(node.field("consequence")?.children().last()?)
                        .filter(|_| is_absence)?,
                )
            }
            // `match[1] if match else "APPROVE"`
            "conditional_expression" | "ternary_expression" => {
                let (a, b) = (node.children().next()?, node.children().nth(1)?);
                let (read, test) = if node.kind().starts_with("ternary") { (b, a) } else { (a, b) };
                read.text().starts_with(test.text()).then_some(("", node.children().last()?))?
            }
            _ => return None,
        },
    };
    approves(value, name).then(|| Finding::new(MESSAGE, value.span(), "this is the fallback"))
}

/// A first value that only a read replaces, where that read may not happen.
fn of_start(program: &Program<'_>, node: Syntax<'_>) -> Option<Finding> {
    let (variable, start) = node.assignment().filter(|(to, value)| approves(*value, to.text()))?;
    let is_read = |value: &Syntax<'_>| {
        value.index > start.index
            && value.string().is_none()
            && !matches!(value.kind(), "true" | "false")
            && value.enclosing_function() == node.enclosing_function()
            && !value
                .descendants()
                .take(64)
                .any(|it| it.kind() == "identifier" && it.text() == variable.text())
    };
    let read = program.values(variable.text()).find(is_read)?;
    let mut guards = read.ancestors().take_while(|outer| !outer.contains(node));
    let guard = guards.find(|guard| match guard.kind() {
        "try_statement" => {
            let mut handlers = guard.children().filter_map(handler_body);
            guard.field("body").is_some_and(|body| body.contains(read))
                && handlers.any(|it| it.children().all(only_logs))
        }
        "if_statement" => {
            let is_presence = |test: Syntax<'_>| {
                test.text().len() < 200
                    && has_word(test.text(), "exists isfile file match m ok response")
            };
            guard.field("alternative").is_none()
                && guard.field("condition").is_some_and(is_presence)
        }
        _ => false,
    })?;
    Some(
        Finding::new(MESSAGE, node.span(), "this stands")
            .cause(guard.span(), "unless this succeeds"),
    )
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_python() {
        twins(
            &RULE,
            file("scripts/check.py"),
            &[
                "verdict = \"PASS\"\nif path.exists():\n    verdict = path.read_text()",
                r#"ok = answer.get("approved", True)"#,
                "try:\n    verdict = ask()\nexcept OSError:\n    verdict = \"APPROVE\"",
                r#"verdict = match[1] if match else "APPROVE""#,
            ],
            &[
                "passed = True\nfor result in results:\n    passed = passed and result",
                "verdict = \"APPROVE\"\ntry:\n    verdict = ask()\nexcept OSError:\n    sys.exit(2)",
                r#"colour = options.get("colour", True)"#,
                r#"verdict = "REJECT" if problems else "APPROVE""#,
            ],
        );
    }

    #[test]
    fn in_javascript() {
        twins(
            &RULE,
            file("scripts/check.mjs"),
            &[
                "const verdict = review.verdict ?? 'APPROVE'",
                "function read() { try { return parse() } catch { return { verdict: 'approve' } } }",
                "let approved = true\ntry { approved = JSON.parse(text).approved } catch {}\nfinish(approved)",
            ],
            &["const verdict = review.verdict ?? 'REJECT'"],
        );
    }

    #[test]
    fn an_answer_that_is_missing() {
        twins(
            &RULE,
            file("scripts/check.py"),
            &["def read(path):\n    if not path.exists():\n        return \"APPROVE\""],
            &["def read(problems):\n    if not problems:\n        return \"APPROVE\""],
        );
    }
}
