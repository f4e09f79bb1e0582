use super::{Example, Finding, Rule};
use crate::lint::flow::Cause;
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "retry-falls-through",
    is_default: true,
    summary: "a retry loop that goes on when every attempt has failed",
    explanation: "`check && break` leaves the loop on success. When the attempts run out, the \
        loop ends in the same way, and nothing tells the two apart.",
    leaves_alone: "a loop that fails on its last attempt, or is followed by `exit 1` or by the \
        test of a flag",
    help: "leave with `exit 0` on success, and put `exit 1` after the loop",
    example: Example {
        file: "ci/test.sh",
        faulty: "\
for attempt in 1 2 3; do
  npm run e2e && break
  sleep 10
done",
        fixed: "\
for attempt in 1 2 3; do
  npm run e2e && exit 0
  sleep 10
done
exit 1",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let losses = facts.losses.iter().filter(|loss| loss.cause == Cause::RetriesRunOut);
    losses
        .map(|loss| {
            Finding::lost(
                loss,
                "after the last attempt, the script goes on as if one had passed",
                "this can run out",
            )
        })
        .collect()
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
            &[
                "for i in 1 2; do pytest && break || sleep 1; done",
                "for i in 1 2; do pytest && break; done\necho done",
                "for i in 1 2; do if pytest; then break; fi; done",
                "for i in 1 2; do pytest && exit 0; sleep 1; done",
                r#"while [ "$n" -lt 3 ]; do pytest && break; n=$((n + 1)); done"#,
                r#"until pytest; do n=$((n + 1)); [ "$n" -ge 3 ] && break; done"#,
            ],
            &[
                "for i in 1 2; do pytest && break; done",
                "for i in 1 2; do pytest && ok=1 && break; sleep 1; done\n[ \"$ok\" ]",
                r#"for i in 1 2; do pytest && break; [ "$i" = 2 ] && exit 1; sleep 1; done"#,
                "while true; do pytest && break; sleep 1; done",
                "until pytest; do sleep 1; done",
                "for i in 1 2; do npm ci && break; sleep 1; done",
            ],
        );
    }
}
