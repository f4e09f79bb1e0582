use super::{Example, Finding, Rule};
use crate::lint::flow::{Cause, Loss};
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "forced-success",
    is_default: true,
    summary: "a check whose failure is turned into success, as by `|| true`",
    explanation: "After `||`, the status is that of the fallback. The same happens when the \
        branch of an `if` only prints, when a line for make, just or tox starts with `-`, when an EXIT trap \
        ends in `exit 0`, and in GitLab's `after_script`, whose status is ignored.",
    leaves_alone: "`|| true` after anything but a check, a fallback that exits non-zero, records \
        the failure or runs a check, saved output or a report that is judged, a run of only the flaky tests, \
        a run that records what another step of the workflow enforces, \
        and hooks whose changes are then committed",
    help: "remove the fallback, or end it with `exit 1`",
    example: Example {
        file: "ci/test.sh",
        faulty: "npm test || echo \"some tests failed\"",
        fixed: "npm test || { echo \"some tests failed\"; exit 1; }",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    facts.losses.iter().filter_map(finding).collect()
}

fn finding(loss: &Loss) -> Option<Finding> {
    Some(match loss.cause {
        Cause::Fallback => {
            Finding::lost(loss, "the fallback after `||` succeeds", "this succeeds in its place")
        }
        Cause::FallbackSavesInVain => Finding::lost(
            loss,
            "it is noted in a variable that never decides the exit code",
            "this succeeds in its place",
        )
        .help("exit with that variable at the end, or remove the fallback"),
        Cause::PrintingBranch => {
            Finding::lost(loss, "the `if` around it only prints", "this does not fail")
                .help("end the branch that handles the failure with `exit 1`")
        }
        Cause::NoFailingBranch => Finding::lost(
            loss,
            "what comes after its `if` only prints",
            "if this fails, the script goes on",
        )
        .help("put `exit 1` after the `if`"),
        Cause::ExitTrap => Finding::lost(
            loss,
            "the EXIT trap replaces every exit code with 0",
            "this ends in `exit 0`",
        )
        .help("remove `exit 0` from the trap, which then keeps the exit code"),
        Cause::MakePrefix => {
            Finding::lost(loss, "the status of this line is ignored", "this says so")
                .help("remove the `-`, or tox's `ignore_outcome`")
        }
        Cause::AfterScript => Finding::lost(
            loss,
            "GitLab ignores the status of `after_script`",
            "this cannot fail the job",
        )
        .help("move the check to `script`"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn after_a_fallback() {
        twins(
            &RULE,
            errexit,
            &[
                "pytest || :",
                "pytest || exit 0",
                "for d in a b; do pytest $d || break; done",
                "pytest & id=$!\nwait $id || true",
                "pytest && echo ok || echo bad",
                "(cd web && npm test) || true",
                "pytest || failed=1\necho \"$failed\"",
                "warn() { echo \"$1\"; }\npytest || warn bad",
                "unit() { pytest; }\nunit || true",
                "out=$(pytest || true)\necho \"$out\"",
            ],
            &[
                "rm -r test || true",
                "pytest || failed=1\nexit \"$failed\"",
                "pytest || die",
                "pytest || bad=1 :\nexit $bad",
                "for try in 1 2; do pytest || break; done",
                "pytest & id=$!\nkill $id\nwait $id || true",
                "pytest || $ON_FAILURE",
                "pytest || pytest --lf",
                "pytest || true\npytest --lf",
                "pytest || [ $? -eq 5 ]",
                "stop() { echo no; exit 1; }\npytest || stop",
                "pytest || touch bad\ntest ! -e bad",
                "out=$(mypy . || true)\ntest -z \"$out\"",
                "black --check . || black .",
                "pytest && ok=1 || true\ntest -n \"$ok\"",
                "source lib.sh\npytest || record unit",
                "pytest --junitxml=r.xml || true\n./judge r.xml",
                "pytest || { pytest -v || true; exit 1; }",
                "if ! pytest; then pytest -v || true; die; fi",
                "skip() { echo none; rm a.img; }\n./cipher-check aes || skip",
            ],
        );
    }

    #[test]
    fn in_a_branch_or_a_trap() {
        twins(
            &RULE,
            errexit,
            &[
                "if ! pytest; then echo bad; fi",
                "if pytest; then exit 0; fi\necho bad",
                "if pytest; then echo ok; else echo bad; exit 0; fi",
                "trap 'rm -f x; exit 0' EXIT\npytest",
                "tidy() { rm -f x; exit 0; }\ntrap tidy EXIT\npytest",
            ],
            &[
                "if ! pytest; then echo bad; exit 1; fi",
                "if pytest; then ./deploy; fi",
                "if pytest; then exit 0; fi\necho bad\nexit 1",
                "if make check; then exit 0; fi\nmake all",
                "if ! ./check-changed.sh; then echo same; exit 0; fi",
                "trap 'rm -f x' EXIT\npytest",
                "trap 'exit 0' INT\npytest",
            ],
        );
    }

    #[test]
    fn in_a_recipe() {
        twins(
            &RULE,
            file("Makefile"),
            &[
                "test:\n\t@-$(MAKE) -C lib check",
                "update-check:\n\t-pytest",
                "test:\n\t-mypy .\n\tpytest --lf",
                "test:\n\t$(foreach d,$(DIRS),pytest $(d) || true;)",
                ".RECIPEPREFIX = >\ntest:\n>-pytest",
            ],
            &[
                "-include x.mk\ntest:\n\t-rm test.log\n\tpytest",
                "lint:\n\t-mypy . > out\n\ttest ! -s out",
                "test:\n\t-pytest\n\tpytest --lf",
                "update-snapshots:\n\t-pytest",
            ],
        );
    }

    #[test]
    fn in_gitlab() {
        twins(
            &RULE,
            file(".gitlab-ci.yml"),
            &[
                "default: {after_script: [pytest]}\na: {script: [make]}\nb: {script: [make]}",
                ".t: {script: [pytest || true]}\na: {script: [!reference [.t, script]]}",
            ],
            &[r#"a: {script: ["pytest || bad=1", exit $bad]}"#],
        );
    }

    #[test]
    fn a_failure_that_is_hoped_for_or_judged_by_another_run() {
        twins(
            &RULE,
            errexit,
            &["mypy src\nmypy tests || true", "pytest tests\npytest -m slow tests || true"],
            &[
                "mypy src\nmypy --strict src || true",
                "make test && echo \"failed to show the bug\" || echo \"shown\"",
            ],
        );
    }

    #[test]
    fn a_run_that_is_there_to_show_or_to_mend() {
        twins(
            &RULE,
            steps,
            &[
                "{name: Run tests with a report, run: pytest || true}",
                "{if: always(), run: pytest || true}",
                "run: pre-commit run -a || true",
                "run: pytest -m 'not flaky' || true",
                "run: npm audit --json > a.json || true",
            ],
            &[
                "{name: Diagnose the tests, run: pytest || true}",
                "{if: failure(), run: pytest -v || true}",
                "run: pre-commit run -a || true\nuses: peter-evans/create-pull-request@v7",
                "run: pytest -m flaky || true",
                "run: npm audit --json > a.json || true\nrun: npm audit",
                "run: mypy . || true; while read l; do exit 1; done < <(mypy .)",
            ],
        );
        twins(&RULE, file("Makefile"), &["test:\n\t-pytest"], &["test-report:\n\t-pytest"]);
    }

    #[test]
    fn a_report_that_is_named_in_a_variable() {
        twins(
            &RULE,
            errexit,
            &["a=(--output r.json)\npip-audit \"${a[@]}\" || true\ncat r.json"],
            &["a=(--output r.json)\npip-audit \"${a[@]}\" || true\n./judge r.json"],
        );
    }

    #[test]
    fn a_report_that_an_action_judges() {
        let lenient = "run: ./gradlew test || true";
        twins(
            &RULE,
            |rest| steps(&format!("{lenient}\n{rest}")),
            &[
                "uses: actions/upload-artifact@v4",
                "{uses: dorny/test-reporter@v2, if: failure()}",
                "{uses: dorny/test-reporter@v2, with: {fail-on-error: false}}",
            ],
            &["{uses: dorny/test-reporter@v2, with: {path: '**/*.xml'}}"],
        );
        twins(
            &RULE,
            |need| {
                jobs(&format!(
                    "a: {{steps: [{lenient}]}}\nreport: {{needs: {need}, steps: [uses: dorny/test-reporter@v2]}}"
                ))
            },
            &["unit"],
            &["a"],
        );
        twins(
            &RULE,
            steps,
            &["run: ./check-manifest.sh || true\nuses: dorny/test-reporter@v2"],
            &[],
        );
    }

    #[test]
    fn a_run_on_the_way_to_a_recorded_failure() {
        twins(
            &RULE,
            |last| {
                errexit(&format!("if [ -s new ]; then eslint . || true; {last}; fi\nexit $status"))
            },
            &["status=0"],
            &["status=1"],
        );
    }

    #[test]
    fn a_program_that_is_run_for_a_while() {
        twins(
            &RULE,
            errexit,
            &["timeout 900 ./rpc_test.py || true", "timeout 10 pytest || true"],
            &["timeout 10 ./rpc_test.py || true"],
        );
    }

    #[test]
    fn on_windows() {
        twins(
            &RULE,
            steps,
            &["{shell: pwsh, run: pytest || exit 0}", "{shell: cmd, run: pytest || true}"],
            &[
                "{shell: pwsh, run: pytest || echo failed}",
                "{shell: cmd, run: pytest || exit /b 1}",
            ],
        );
    }
}
