use super::{Example, Finding, Rule};
use crate::lint::flow::{Cause, Loss};
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "stale-status",
    is_default: true,
    summary: "`$?` or `local` gives another command's status",
    explanation: "`$?` is the status of the very last command, so an `echo` resets it, and in \
        the branch of `if ! command` it is 0, and so is a bare `exit`. `local`, `export` and `declare` have a status of \
        their own, which hides that of what is substituted into them.",
    leaves_alone: "values whose status nobody wants, such as `local now=$(date)`, and an \
        assignment on a line of its own",
    help: "save `$?` straight after the command",
    example: Example {
        file: "ci/test.sh",
        faulty: "export REPORT=$(pytest -q)",
        fixed: "\
REPORT=$(pytest -q) || exit 1
export REPORT",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    facts.losses.iter().filter_map(finding).collect()
}

const DECLARED: &str = "`local`, `export` and the like have a status of their own, which is 0";
const DECLARE_FIRST: &str = "declare the variable on one line, and assign it on the next";

fn finding(loss: &Loss) -> Option<Finding> {
    Some(match loss.cause {
        Cause::Declaration => {
            Finding::lost(loss, DECLARED, "this always succeeds").help(DECLARE_FIRST)
        }
        Cause::ReadAfterDeclaration => {
            Finding::lost(loss, DECLARED, "`$?` is always 0 here").help(DECLARE_FIRST)
        }
        Cause::ReadAfterPrinting => Finding::lost(
            loss,
            "a message is printed before its status is read",
            "this gets the status of the message",
        ),
        Cause::ReadAfterNegation => Finding::lost(
            loss,
            "`!` has turned its status into 0 before that is read",
            "`$?` is always 0 here",
        )
        .help("write `command || code=$?`, or `exit 1` in the branch"),
        Cause::BareExit => Finding::lost(
            loss,
            "`exit` with no code has the status of the command before it, which is 0",
            "this exits 0",
        )
        .help("write `exit 1`"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_a_script() {
        twins(
            &RULE,
            script,
            &[
                "pytest\necho done\nexit $?",
                "./deploy\necho done\nif [ $? -ne 0 ]; then exit 1; fi",
                "f() { local x=$(curl -f a); [ $? -eq 0 ] || exit 1; }",
                "f() { local x=$(pytest); [ $? -eq 0 ] || exit 1; }",
                r#"if ! ./deploy; then code=$?; exit "$code"; fi"#,
                "pytest || { echo bad; exit $?; }",
                "pytest || { echo bad; exit; }",
                "pytest\ncode=$?\nif [ $code -ne 0 ]; then exit; fi\nexit $code",
                "pytest\nif [[ $? != 0 ]]; then echo bad; exit; fi",
                "if ! pytest; then exit; fi",
            ],
            &[
                r#"f() { local now=$(date); echo "$now"; }"#,
                "f() { local x; x=$(pytest) || return; }",
                "if [ -d a ]; then ./deploy; fi\necho done\nexit $?",
                "./deploy\necho x > file\nexit $?",
                r#"if ! pytest; then echo "code $?"; exit 1; fi"#,
                "pytest || { code=$?; echo bad; exit $code; }",
                ". ./lib.sh\nif ! ./deploy; then complain \"it gave $?\"; fi",
                "pytest\ncode=$?\nif [ $code -eq 0 ]; then exit; fi\nexit $code",
                "if pytest; then echo good; else exit; fi",
                "set -e\npytest\necho done\nexit $?",
            ],
        );
    }
}
