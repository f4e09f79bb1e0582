use super::{Example, Finding, Premise, Rule};
use crate::lint::flow::{Cause, Loss};
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "errexit-exempt",
    is_default: true,
    summary: "a failure in a place where `set -e` does not apply",
    explanation: "`set -e` ignores a command after `!`, every command of an `&&` list but the \
        last, and everything inside a function or group that is used as a condition. If more \
        follows, the script goes on as though nothing had failed.",
    leaves_alone: "the last command of a script or function, conditions, `! command || exit 1`, \
        and lists such as `mkdir out && pytest` that end in their check",
    help: "put each command on a line of its own",
    example: Example {
        file: "ci/test.sh",
        faulty: r#"set -e
ruff check . && pytest
echo "all good""#,
        fixed: r#"set -e
ruff check .
pytest
echo "all good""#,
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    facts.losses.iter().filter_map(finding).collect()
}

fn finding(loss: &Loss) -> Option<Finding> {
    Some(match loss.cause {
        Cause::AndList => Finding::lost(
            loss,
            "`set -e` does not stop at the left side of `&&`",
            "this is skipped, and the script goes on",
        ),
        Cause::Negation => {
            let message = format!(
                "`!` asserts nothing about `{}`: not even `set -e` stops at a negated command",
                loss.what
            );
            Finding::new(message, loss.span.clone(), "whatever this finds")
                .cause(loss.by.clone(), "the script goes on")
                .given(if loss.is_of_check { Premise::None } else { Premise::Unmet })
                .help("write `if command; then exit 1; fi`, or add `|| exit 1`")
        }
        Cause::Condition => Finding::lost(
            loss,
            "`set -e` is off inside a condition, and more commands follow",
            "this is used as a condition",
        )
        .help("add `|| return 1` to the check, or call the function on a line of its own"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn under_errexit() {
        twins(
            &RULE,
            errexit,
            &[
                "pytest && echo ok\necho done",
                "! grep -q x log\necho done",
                r#"for d in a b; do pytest "$d" && echo ok; done"#,
                "all() { mypy .; pytest; }\nif all; then echo ok; else exit 1; fi",
                "(mypy .; echo typed) || exit 1",
            ],
            &[
                "echo start\n! grep -q x log",
                "! grep -q x log || exit 1\necho done",
                "[ -d x ] && echo yes\npytest",
                "mkdir x && pytest\necho done",
                "(pytest && echo ok)\necho done",
                "all() { mypy . && pytest; }\nall\necho done",
                "all() { mypy . || return 1; pytest; }\nall || exit 1",
                "for i in 1 2; do pytest && exit 0; sleep 1; done\nexit 1",
            ],
        );
    }

    #[test]
    fn a_negation_before_a_function_from_another_file() {
        twins(
            &RULE,
            script,
            &[". ./lib.sh\n! test -f a\ntest -f b"],
            &[". ./lib.sh\n! test -f a\nspec 'a is gone'"],
        );
    }

    #[test]
    fn a_negation_at_the_end_of_a_block() {
        twins(
            &RULE,
            errexit,
            &[
                "for f in *; do ! grep -q x \"$f\"; done",
                "if [ -e a ]; then ! grep -q x a; fi\necho done",
            ],
            &["(! grep -q x a)\necho done", "clean() { ! grep -q x a; }\nclean\necho done"],
        );
    }

    #[test]
    fn a_negation_that_only_keeps_the_script_going() {
        twins(
            &RULE,
            errexit,
            &["! grep x log > found\ncat found", ". ./lib.sh\n! app add a\napp add b"],
            &["! grep x log > found\ndiff found expected", "! app add a\necho \"code $?\""],
        );
    }
}
