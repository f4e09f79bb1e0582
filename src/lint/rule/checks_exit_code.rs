use super::{Example, Finding, Rule};
use crate::lint::flow::{Call, StatusUse};
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "checks-exit-code",
    is_default: false,
    summary: "`gh pr checks` judged by its exit code alone",
    explanation: "`gh pr checks` fails when there is no check at all, but passes when every \
        check was skipped.",
    leaves_alone: "a call whose output is judged, and one whose status is dropped",
    help: "use `truegreen gate ci`, which requires that a check passed",
    example: Example {
        file: "ci/merge.sh",
        faulty: "gh pr checks \"$PR\" --watch && gh pr merge \"$PR\"",
        fixed: "truegreen gate ci --pr \"$PR\" --wait 30m && gh pr merge \"$PR\"",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let message = "`gh pr checks` exits 0 when every check was skipped";
    let calls = facts.routines.iter().flatten().filter(|call| is_judged_by_status(call));
    calls
        .map(|call| Finding::new(message, call.span.clone(), "this passes with no check run"))
        .collect()
}

fn is_judged_by_status(call: &Call) -> bool {
    let command = call.invocation();
    command.program == "gh"
        && command.arguments.starts_with(&["pr", "checks"])
        && !command.has("--json")
        && !call.is_output_judged
        && call.status != StatusUse::Dropped
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_a_script() {
        twins(
            &RULE,
            errexit,
            &["gh pr checks 7", "if gh pr checks 7; then gh pr merge 7; fi"],
            &[
                "gh pr checks 7 || true",
                r#"gh pr checks 7 --json state | jq -e "any(.state == \"SUCCESS\")""#,
            ],
        );
    }
}
