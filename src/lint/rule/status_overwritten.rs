use super::{Example, Finding, Rule};
use crate::lint::flow::{Cause, Loss};
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "status-overwritten",
    is_default: true,
    summary: "a later command replaces a check's status",
    explanation: "Without `set -e`, a shell goes on after a failure, and ends with the status of \
        its last command. A loop has the status of its last turn. Package scripts, single lines \
        of a recipe and custom `shell:` templates all start without `set -e`.",
    leaves_alone: "a check that is last, and a status that is saved and then decides an exit \
        code, also in a later step",
    help: "use `set -e`, join the commands with `&&`, or add `|| exit 1` to the check",
    example: Example {
        file: "package.json",
        faulty: "{ \"scripts\": { \"test\": \"tsc --noEmit; vitest run\" } }",
        fixed: "{ \"scripts\": { \"test\": \"tsc --noEmit && vitest run\" } }",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    facts.losses.iter().filter_map(finding).collect()
}

fn finding(loss: &Loss) -> Option<Finding> {
    Some(match loss.cause {
        Cause::LaterCommand => Finding::lost(
            loss,
            "nothing stops here, and the next command replaces its status",
            "this runs anyway",
        ),
        Cause::NextTurn => Finding::lost(
            loss,
            "a loop has only the status of its last turn",
            "this goes on after a failure",
        )
        .help("add `|| exit 1` to the check, or use `set -e`"),
        Cause::SavedInVain => Finding::lost(
            loss,
            "its status is saved, and never decides the exit code",
            "nothing fails on this",
        )
        .help("exit with the saved status at the end"),
        Cause::SavedOver => Finding::lost(
            loss,
            "its status is saved, and replaced before anything reads it",
            "this replaces it",
        )
        .help("write `command || code=$?` for each, so that a success changes nothing"),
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
                "pytest\necho done",
                "pytest\nexit 0",
                "trap 'docker compose logs' ERR\npytest\necho done",
                "pytest & id=$!\nwait $id\necho done",
                "trap 'bad=1' ERR\ntrap - ERR\npytest\nexit $bad",
                "mypy .\ncode=$?\npytest\ncode=$?\nexit $code",
                "set -e\nset +e\npytest\nset -e",
                "pytest\ncode=$?\necho \"$code\"",
                r#"for d in a b; do pytest "$d"; done"#,
                "unit() { pytest; }\nunit\necho done",
                "if [ -d a ]; then pytest; fi\necho done",
                "for d in a b; do tox || (echo no; exit 1); done",
                "for d in a b; do tox || (echo no && false); done",
                "pytest\nif [ $? -ne 0 ]; then echo bad; fi",
            ],
            &[
                "echo start\npytest",
                "pytest\nexit",
                "pytest & id=$!\nwait $id || bad=1\nexit $bad",
                "./server & up=$!\npytest & id=$!\nwait $up\nwait $id",
                "mypy .\ncode=$?\nall=$code\npytest\ncode=$?\nexit $((all + code))",
                "pytest\ncode=$?\nrm x\nexit \"$code\"",
                "pytest\n[ $? -eq 0 ] || exit 1\necho done",
                "pytest\ncase $? in 0|5) ;; *) exit 1;; esac\necho",
                "pytest || exit\necho done",
                "trap 'exit 1' ERR\npytest\necho done",
                "set -e\ntrap 'bad=1' ERR\nset +e\npytest\nexit $bad",
                "unit() { pytest; echo done; }",
                "must() { [ $? -eq 0 ] || exit 1; }\npytest\nmust\necho",
                "pytest\n((bad += $?))\nexit $bad",
                "exec pytest\necho unreachable",
                "black --check .\nif [ $? -ne 0 ]; then black .; fi\ngit add .",
                "pytest\necho $? > exit-code\nsync",
                "cleanup() { go test ./teardown; }\ncleanup\necho done",
            ],
        );
    }

    #[test]
    fn across_steps() {
        twins(
            &RULE,
            steps,
            &[
                "{id: a, run: 'set +e; pytest; echo \"code=$?\" >> $GITHUB_OUTPUT'}\nrun: echo ${{ steps.a.outputs.code }}",
            ],
            &[
                "run: set +e; pytest; echo \"CODE=$?\" >> $GITHUB_ENV\nrun: exit $CODE",
                "{id: a, run: 'set +e; pytest; echo \"code=$?\" >> $GITHUB_OUTPUT'}\nrun: exit ${{ steps.a.outputs.code }}",
            ],
        );
    }

    #[test]
    fn in_a_login_shell() {
        let step = "{shell: 'bash -l {0}', run: 'pytest; echo done'}";
        twins(&RULE, steps, &[step], &[&format!("uses: ./.github/actions/conda\n{step}")]);
    }

    #[test]
    fn in_a_recipe() {
        twins(
            &RULE,
            file("Makefile"),
            &[".ONESHELL:\ntest:\n\tpytest\n\techo done"],
            &[
                "test:\n\tpytest\n\techo done",
                ".ONESHELL:\n.SHELLFLAGS = -ec\ntest:\n\tpytest\n\techo done",
            ],
        );
    }

    #[test]
    fn a_script_that_answers_in_a_file() {
        twins(
            &RULE,
            script,
            &["./verify.sh\ncat verify.log"],
            &["./verify.sh\necho\nresult=$(grep passed verify.log)\n[ -n \"$result\" ]"],
        );
    }

    #[test]
    fn a_status_that_each_turn_saves_again() {
        twins(
            &RULE,
            script,
            &["for d in a b; do pytest $d; code=$?; done\nexit $code"],
            &[
                "for d in a b; do all=$((all + code)); pytest $d; code=$?; done\nexit $((all + code))",
                "while [ \"$code\" != 0 ]; do pytest; code=$?; done\nexit $code",
                "while [ $? -eq 0 ]; do pytest; done",
            ],
        );
    }

    #[test]
    fn a_loop_that_make_fills_in() {
        twins(
            &RULE,
            file("Makefile"),
            &[
                "all test:\n\tfor d in a b; do $(MAKE) -C $$d $@; done",
                "test:\n\t$(foreach d,$(subst a,b,c),$(MAKE) -C $(d) test;)",
            ],
            &[
                "all clean:\n\tfor d in a b; do $(MAKE) -C $$d $@; done",
                "test:\n\t$(foreach d,a b,$(MAKE) -C $(d) test &&) true",
                "DIRS = a\ntest:\n\t$(foreach d,$(DIRS),pytest $(d);)",
                "test:\n\t$(foreach d,a b,$(MAKE) -C $(d) test || exit 1;)",
            ],
        );
    }

    #[test]
    fn a_check_in_a_variable_or_behind_a_function() {
        twins(
            &RULE,
            script,
            &[
                "command=(pytest -q)\n\"${command[@]}\"\necho done",
                "for t in tests/*.sh; do bash \"$t\"; done",
                "run() { echo \"+ $*\"; \"$@\"; }\nrun pytest\necho done",
            ],
            &[
                "command=pytest\ncommand=ls\n$command\necho done",
                "for t in hooks/*.sh; do bash \"$t\"; done",
                "run() { \"$@\" || exit 1; }\nrun pytest\necho done",
            ],
        );
    }

    #[test]
    fn a_function_that_runs_the_suite_that_it_is_given() {
        twins(
            &RULE,
            |name| {
                script(&format!(
                    "{name}() {{ docker compose run \"$1\"; }}\n{name} unit\n{name} web"
                ))
            },
            &["run_tests"],
            &["start"],
        );
    }

    #[test]
    fn a_hook_that_husky_starts() {
        twins(&RULE, file("hooks/push.sh"), &["npm test\nls"], &[]);
        twins(&RULE, file(".husky/push.sh"), &[], &["npm test\nls"]);
    }
}
