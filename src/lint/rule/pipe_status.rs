use super::{Example, Finding, Premise, Rule};
use crate::lint::flow::Cause;
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "pipe-status",
    is_default: true,
    summary: "a check piped into another program, with no pipefail",
    explanation: "Without `pipefail`, a pipeline has the status of its last program, and `tee`, \
        `tail` and formatters succeed whatever they are given. A GitHub step has `pipefail` only \
        if it says `shell: bash`. Recipes and package scripts do not have it.",
    leaves_alone: "a pipe under `pipefail`, a `PIPESTATUS` that is read where the failure \
        arrives, a last stage that judges (`grep -q`, `jq -e`), and a saved log that is judged \
        later",
    help: "put `set -o pipefail` before it, or in a workflow give the step `shell: bash`",
    example: Example {
        file: ".github/workflows/ci.yml",
        faulty: "\
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: go test ./... | tee test.log",
        fixed: "\
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: go test ./... | tee test.log
        shell: bash",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let losses =
        facts.losses.iter().filter(|loss| matches!(loss.cause, Cause::Pipe | Cause::PipeForValue));
    losses
        .map(|loss| {
            Finding::lost(
                loss,
                "with no pipefail, a pipeline has the status of its last program",
                "this decides the status",
            )
            .given(if loss.cause == Cause::Pipe {
                Premise::None
            } else {
                Premise::Unmet
            })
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
                "pytest | tee log",
                "pytest | grep -v Warning",
                "jest |& tail -5 | cat",
                r#"if tox | tee log; then echo ok; else exit "${PIPESTATUS[0]}"; fi"#,
                r#"pytest | tee log || exit "${PIPESTATUS[0]}""#,
                "set -o pipefail; set +o pipefail; pytest | tee log",
                "(set -o pipefail); pytest | tee log",
                "sh -c 'pytest | tee log'",
                "pytest | tee log\ncat log",
                "LOG=a.log\npytest | tee $LOG\ngrep -q passed b.log",
            ],
            &[
                "set -o pipefail; pytest | tee log",
                "pytest | tee log\nexit \"${PIPESTATUS[0]}\"",
                "pytest | grep -q passed",
                "must() { [ ${PIPESTATUS[0]} = 0 ] || exit 1; }\npytest | tee log\nmust",
                r#"eslint -f json . | jq -e "length == 0""#,
                "pytest | tee log\ngrep -q passed log",
                "LOG=out/a.log\npytest | tee $LOG\ngrep -q passed out/a.log",
                "LOG=$name-$i.log\npytest | tee $LOG\ngrep -q passed $name-0.log",
                "echo test | tee log",
                ". ./lib.sh; pytest | tee log",
                "go test -v | go-junit-report -set-exit-code",
                "pytest | ./judge.py",
            ],
        );
    }

    #[test]
    fn in_a_workflow() {
        twins(
            &RULE,
            steps,
            &[
                "{run: pytest | tee log, shell: sh}",
                r#"{run: pytest | tee log, shell: "bash -e {0}"}"#,
                "run: pytest | tee log\n{uses: actions/upload-artifact@v4, with: {path: log}}",
            ],
            &[
                r#"{run: pytest | tee log, shell: "bash -eo pipefail {0}"}"#,
                "{run: pytest | tee log, env: {SHELLOPTS: pipefail}}",
                "run: pytest | tee log\nrun: grep -q passed log",
                "{run: pytest | tee log, shell: python}",
            ],
        );
    }

    #[test]
    fn in_a_recipe() {
        twins(
            &RULE,
            file("Makefile"),
            &["RUN = uv run\ntest:\n\t@$(RUN) pytest | tee log", "test: ; pytest | tee log"],
            &[
                "SHELL = bash -o pipefail\ntest:\n\tpytest | tee log",
                "test:\n\tpytest | tee log\n\tgrep -q passed log",
            ],
        );
    }

    #[test]
    fn output_that_is_used_to_edit_files() {
        twins(
            &RULE,
            errexit,
            &["eslint . | while read l; do echo \"$l\"; done"],
            &["eslint . | while read l; do sed -i \"$l\" a; done"],
        );
    }

    #[test]
    fn a_second_run_that_only_shows() {
        twins(
            &RULE,
            errexit,
            &["tox -e a | grep -q ok\ntox -e b | head"],
            &["tox | grep -q ok\ntox | head"],
        );
    }

    #[test]
    fn a_way_out_before_a_final_failure() {
        twins(&RULE, errexit, &["tox | tee log && exit 0\nexit 1"], &["tox | tee log\nexit 1"]);
    }

    #[test]
    fn a_log_that_another_target_judges() {
        twins(
            &RULE,
            |other| ("Makefile", format!("test:\n\tpytest | tee unit.log\nlook:\n\t{other}\n")),
            &["cat unit.log", "grep -q passed other.log"],
            &["grep -q passed unit.log"],
        );
    }

    #[test]
    fn a_log_that_is_only_sent_away() {
        twins(
            &RULE,
            |then| errexit(&format!("pytest | tee log\n{then}")),
            &["aws s3 cp log s3://logs/", "gh pr comment --body-file log"],
            &["./judge log", "./check-results.sh log"],
        );
    }
}
