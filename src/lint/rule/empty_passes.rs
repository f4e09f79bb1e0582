use super::{Example, Finding, Premise, Rule};
use crate::lint::flow::Call;
use crate::lint::host::Facts;
use crate::syntax::name::has_word;

pub static RULE: Rule = Rule {
    id: "empty-passes",
    is_default: true,
    summary: "`--passWithNoTests` on a project's whole suite",
    explanation: "With this flag, a renamed folder or a broken pattern runs no test and passes. \
        While the project has tests, it is only suspect.",
    leaves_alone: "runs of changed or related files, shards, and the members of a workspace, any \
        of which may rightly have no test",
    help: "drop the flag",
    example: Example {
        file: "package.json",
        faulty: "{ \"scripts\": { \"test\": \"vitest run --passWithNoTests\" } }",
        fixed: "{ \"scripts\": { \"test\": \"vitest run\" } }",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let message = "the suite passes when no test is found, because of `--passWithNoTests`";
    let calls =
        facts.routines.iter().flatten().filter(|call| !facts.is_member && runs_everything(call));
    let findings =
        calls.map(|call| Finding::new(message, call.span.clone(), "this can run nothing"));
    findings.map(|it| it.given(Premise::HasNoTests)).collect()
}

fn runs_everything(call: &Call) -> bool {
    const PARTIAL: &str = "changed related shard affected staged since filter workspace workspaces \
        recursive r project projects turbo nx lerna commit precommit pattern";
    let is_flag = |word: &String| {
        matches!(word.trim_end_matches("=true"), "--passWithNoTests" | "--pass-with-no-tests")
    };
    call.check.is_some()
        && call.words.iter().any(is_flag)
        && !call.words.iter().any(|word| word == "-o")
        && !has_word(&call.label, PARTIAL)
        && !call.words.iter().any(|word| has_word(word, PARTIAL))
        && !call.invocation().arguments.iter().any(|word| word.contains('$'))
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_a_workflow() {
        twins(
            &RULE,
            steps,
            &["run: npm test -- --passWithNoTests"],
            &[
                "run: jest --findRelatedTests a.js --passWithNoTests",
                "run: jest -o --passWithNoTests",
                "run: jest --shard=1/4 --passWithNoTests",
                "run: pnpm -r test --passWithNoTests",
                "run: jest --passWithNoTests $FILES",
            ],
        );
    }

    #[test]
    fn in_a_member_of_a_workspace() {
        twins(
            &RULE,
            file("packages/icons/package.json"),
            &[],
            &[r#"{"scripts": {"test": "jest --passWithNoTests"}}"#],
        );
    }
}
