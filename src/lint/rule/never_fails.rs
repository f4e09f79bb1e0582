use std::collections::HashSet;

use super::{Example, Finding, Lapse, Premise, Rule};
use crate::command::{Invocation, ToolKind};
use crate::lint::check::names::{has_script_suffix, mentions_check};
use crate::lint::flow::{Call, StatusUse};
use crate::lint::host::Facts;
use crate::lint::purpose::is_no_gate;
use crate::syntax::name::has_word;

pub static RULE: Rule = Rule {
    id: "never-fails",
    is_default: true,
    summary: "a check that is told to exit 0, or a formatter that only lists or rewrites",
    explanation: "`--exit-zero` and `--exit-code 0` make a tool succeed whatever it finds. \
        `gofmt -l` exits 0 after listing files, and a formatter that rewrites them in CI changes \
        a copy that is thrown away. So does a linter with `--fix`. Both are reported only in a step or target that is \
        named as a check.",
    leaves_alone: "a second, lenient run of a tool that also runs strictly, output that is \
        judged, a later `git diff` or commit, and targets such as `fmt`",
    help: "drop the flag, or the input of the action that sets it",
    example: Example {
        file: "Makefile",
        faulty: "\
check:
	cargo fmt",
        fixed: "\
check:
	cargo fmt --check",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let calls = facts.routines.iter().flatten();
    if calls.clone().all(|call| {
        call.check.is_some() && call.words.iter().all(|it| !it.starts_with('-'))
            || call.check.is_none() && !mentions_check(&call.label)
    }) {
        return Vec::new();
    }
    let checks =
        calls.filter_map(|call| Some((&*call.check.as_ref()?.name, call.subject()))).collect();
    let premise = if facts.workflow.jobs.is_empty() {
        Premise::CiDropsRewrites
    } else {
        Premise::RewritesAreDropped
    };
    let fixing = facts
        .routines
        .iter()
        .flat_map(|calls| fixing_linters(calls, &checks))
        .map(|it| it.given(premise));
    facts.routines.iter().flat_map(|calls| in_routine(calls, &checks)).chain(fixing).collect()
}

/// Those that stand in for the check: nothing runs the same tool strictly, or looks at the changes.
fn fixing_linters(calls: &[Call], in_file: &HashSet<(&str, Option<&str>)>) -> Vec<Finding> {
    let last_look = calls.iter().rposition(Call::takes_up_changes).map_or(0, |at| at + 1);
    let is_fixing = |it: &Invocation<'_>| it.fixes() && it.kind() == Some(ToolKind::Linter);
    let fixing = calls[last_look..].iter().filter(|call| {
        call.status == StatusUse::Decides
            && is_fixing(&call.invocation())
            && is_meant_to_check(call)
    });
    let findings = fixing.filter_map(|call| {
        let name =
            Some(call.invocation().name()).filter(|name| in_file.iter().all(|it| it.0 != name))?;
        let message =
            format!("`{name}` passes on all that it can fix: it mends a copy that is thrown away");
        Some(
            Finding::new(message, call.span.clone(), "this mends what it should refuse")
                .of_check(&call.span, Lapse::Meant)
                .help("drop the flag, or follow it with `git diff --exit-code`"),
        )
    });
    findings.collect()
}

/// `in_file` are the checks of all routines, and their subjects. Beside its own check, a formatter is there to mend.
fn in_routine(calls: &[Call], in_file: &HashSet<(&str, Option<&str>)>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut strict = HashSet::new();
    for (index, call) in calls
        .iter()
        .enumerate()
        .filter(|(_, call)| !call.is_output_judged && call.status != StatusUse::Moot)
    {
        let command = call.invocation();
        match (&call.check, command.lenient_flag()) {
            (Some(check), None) => drop(strict.insert(check.name.clone())),
            // A script of the project may mean anything by the flag.
            (Some(check), _) if check.may_be_question || is_no_gate(call.label.trim()) => {}
            (Some(check), Some(flag)) => {
                let message = format!(
                    "`{}` cannot fail: `{flag}` makes it exit 0 whatever it finds",
                    check.name
                );
                findings.push((
                    check.name.clone(),
                    None,
                    Finding::new(message, call.span.clone(), "this always passes")
                        .of_check(&call.span, Lapse::ByFlag),
                ));
            }
            (None, _) => {
                // `black $BLACK_ARGS` may be told to check.
                let may_check =
                    |it: &&str| it.starts_with('$') && has_word(it, "args flags opts options");
                let is_lenient =
                    command.is_lenient_formatter() && !command.arguments.iter().any(may_check);
                let Some(name) = is_lenient.then(|| command.name()).filter(|name| {
                    is_meant_to_check(call) && !in_file.contains(&(name, call.subject()))
                }) else {
                    continue;
                };
                let message = format!(
                    "`{name}` checks nothing here: it exits 0 however the files are formatted"
                );
                let help = match &*name {
                    "gofmt" | "gofumpt" | "goimports" | "go fmt" => {
                        "judge its list: `test -z \"$(gofmt -l .)\"`"
                    }
                    _ => {
                        "run it in its check mode, such as `--check`, or follow it with `git diff --exit-code`"
                    }
                };
                findings.push((
                    name,
                    Some(index),
                    Finding::new(message, call.span.clone(), "this always passes")
                        .of_check(&call.span, Lapse::Meant)
                        .help(help)
                        .given(Premise::RewritesAreDropped),
                ));
            }
        }
    }
    if findings.is_empty() {
        return Vec::new();
    }
    let is_for_mending = calls.iter().flat_map(|call| &call.words).any(|word| word == "--fix");
    let last_look = if is_for_mending {
        Some(calls.len())
    } else {
        calls.iter().rposition(Call::takes_up_changes)
    };
    findings.retain(|(name, rewrite, _)| {
        !strict.contains(name) && rewrite.is_none_or(|index| last_look < Some(index))
    });
    findings.into_iter().map(|(.., finding)| finding).collect()
}

fn is_meant_to_check(call: &Call) -> bool {
    let label = &call.label;
    // A `lint.sh` is as often there to mend as to check.
    let is_file = label.split(' ').next().is_some_and(has_script_suffix);
    // Before tests, a formatter is a convenience.
    let is_for_tests = has_word(label, "test tests") && !has_word(label, "format formatting fmt");
    let is_named_so = match is_file {
        true => has_word(label, "check verify"),
        false => mentions_check(label) && !is_for_tests,
    };
    let also_mends = has_word(label, "and") && has_word(label, "format fmt");
    let may_get_check_flag = call
        .words
        .iter()
        .any(|word| word.starts_with('$') && has_word(word, "flags opts options args"));
    is_named_so
        && !may_get_check_flag
        && !also_mends
        && !has_word(label, "fix autofix write apply update generate")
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
            &[
                "run: pylint --exit-zero src",
                "run: trivy fs --exit-code=0 .",
                "run: make -i test",
                "run: mvn verify -Dmaven.test.failure.ignore",
                "run: gosec -no-fail -fmt sarif .",
                "{uses: golangci/golangci-lint-action@v8, with: {args: --issues-exit-code=0}}",
                "{uses: aquasecurity/trivy-action@v1, with: {exit-code: '0'}}",
                "{name: Check formatting, run: black .}",
                "{name: Lint, run: prettier --write .}",
                "{name: Lint, run: ruff check --fix}",
            ],
            &[
                "run: pylint --exit-zero src\nrun: pylint -E src",
                "run: trivy fs --exit-code 1 .",
                "run: mvn verify -Dmaven.test.failure.ignore\nuses: dorny/test-reporter@v2",
                "run: gosec -no-fail -fmt sarif .\nuses: github/codeql-action/upload-sarif@v3",
                "{uses: aquasecurity/trivy-action@v1, with: {exit-code: '0', output: a.sarif}}",
                "run: pylint --exit-zero src > out\nrun: ./score out",
                "{name: Format, run: black .}",
                "{name: Lint, run: ruff check --fix}\nrun: git diff --exit-code",
                "{name: Lint, run: ruff check --fix}\nrun: ruff check",
                "{name: Lint, run: black .}\nrun: git diff --exit-code",
                "{name: Lint, run: black .}\nuses: stefanzweifel/git-auto-commit-action@v5",
                "{name: Lint, run: gofmt -d .}",
                "{name: Lint, run: black $BLACK_FLAGS .}",
                "{name: Lint, run: '! gofmt -l . | grep .'}",
            ],
        );
    }

    #[test]
    fn a_list_that_is_shown_on_the_way_to_failing() {
        twins(
            &RULE,
            file("Makefile"),
            &["lint:\n\tgofmt -l ."],
            &["lint:\n\tif [ -n \"$$(gofmt -l .)\" ]; then gofmt -l .; exit 1; fi"],
        );
    }

    #[test]
    fn a_flag_of_the_projects_own_script() {
        twins(&RULE, errexit, &["checkov --soft-fail"], &["./gate.py --soft-fail"]);
    }

    #[test]
    fn a_target_that_is_there_to_mend() {
        twins(
            &RULE,
            file("Makefile"),
            &["lint:\n\tblack .\n\truff check"],
            &[
                "lint:\n\tblack .\n\truff check --fix",
                "test:\n\tblack .\n\tpytest",
                "lint:\n\tblack .\nci:\n\tblack --check .",
            ],
        );
    }
}
