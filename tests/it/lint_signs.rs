//! What stands around a lost status says whether a check's failure is lost with it.

use crate::lint_reach::{CI, statuses, workflow};
use crate::support::Project;

/// For the steps of one job, a line each, the status of the one finding of a rule in the first.
#[track_caller]
fn first_step(project: &Project, rule: &str, cases: &[(&str, &str)]) {
    for (steps, wanted) in cases {
        let steps: String = steps.lines().map(|it| format!("      - {it}\n")).collect();
        project.write(CI, workflow(&[]) + &steps);
        project.judge("lint").item(&format!("{CI}:6:{rule}"), wanted);
    }
}

/// With enough files of source that what it lacks counts.
fn whole() -> Project {
    (0..20).fold(Project::new(), |it, at| it.file(&format!("src/{at}.js"), ""))
}

#[test]
fn to_call_a_check_advisory_excuses_nothing() {
    let project = Project::new();
    first_step(
        &project,
        "forced-success",
        &[
            ("{name: Types (advisory), run: mypy . || true}", "failed"),
            ("run: tox || echo '::warning::it failed, non-blocking'", "failed"),
            ("run: tox || true # truegreen: allow forced-success -- advisory", "allowed"),
        ],
    );
    let step = "{name: Optional types, run: mypy ., continue-on-error: true} # informational";
    first_step(&project, "continue-on-error", &[(step, "failed")]);
    project.write(CI, workflow(&[step]).replace("- run:", "-").replace("Optional", "Nightly"));
    project.judge("lint").item(CI, "passed");
}

#[test]
fn a_slip_in_a_step_that_may_fail_anyway() {
    let judged = "{id: a, run: mypy . | tee log, continue-on-error: true}\n\
        {if: steps.a.outcome == 'failure', run: exit 1}";
    first_step(
        &Project::new(),
        "pipe-status",
        &[("{run: mypy . | tee log, continue-on-error: true}", "suspect"), (judged, "failed")],
    );
}

#[test]
fn a_run_whose_result_goes_into_a_report() {
    let project = Project::new();
    first_step(
        &project,
        "forced-success",
        &[
            ("run: echo Audit >> notes.md; npm audit || true", "failed"),
            ("run: npm audit || true\nrun: npm audit --json > a.json || true", "failed"),
            ("run: npm audit --json > a.json || true", "suspect"),
            ("run: mypy . --html-report out || true", "suspect"),
            ("run: ruff check . || true\nrun: git commit -am tidy", "suspect"),
            ("run: pytest > out.txt || true\nrun: cat out.txt >> $GITHUB_STEP_SUMMARY", "failed"),
            ("run: pytest > out.txt || true; echo log=out.txt >> $GITHUB_OUTPUT", "suspect"),
            ("run: pytest --junitxml=a.xml || true\nrun: python -c 'judge()'", "suspect"),
            ("run: pytest || true\nrun: python -c 'import app'", "failed"),
            ("run: pytest || true\n{if: steps.count.outputs.bad, run: exit 1}", "suspect"),
            ("run: pytest || true\n{if: steps.count.outputs.bad, run: echo}", "failed"),
        ],
    );
}

#[test]
fn a_check_that_a_later_step_or_a_hook_enforces() {
    first_step(
        &Project::new().file(".pre-commit-config.yaml", "repos: [{hooks: [id: mypy]}]\n"),
        "forced-success",
        &[
            ("run: npm audit || true\nrun: npm audit --omit dev", "suspect"),
            ("run: npm audit || true\nrun: cd api && npm test", "failed"),
            ("run: pytest --junitxml=a.xml || true\nrun: test -f a.whl || exit 1", "failed"),
            ("run: pytest --junitxml=a.xml || true\nrun: ./count", "failed"),
            ("run: pytest --cov || true\nrun: test $(./count) = 0", "failed"),
            ("run: mypy . || true\nrun: pre-commit run -a", "suspect"),
            ("run: pylint src || true\nrun: pre-commit run -a", "failed"),
        ],
    );
}

#[test]
fn a_command_that_has_no_failure_to_lose() {
    let project = whole().file("tests/unit/test_a.py", "def test_a():\n    assert f()\n");
    first_step(
        &project,
        "forced-success",
        &[
            ("run: semgrep scan . || true", "suspect"),
            ("run: semgrep scan --error . || true", "failed"),
            ("run: pylint --exit-zero src || true", "suspect"),
            ("run: pytest tests/load || true", "suspect"),
            ("run: pytest tests/unit || true", "failed"),
            ("run: if tox >/dev/null; then echo yes; else echo no; fi", "suspect"),
            ("run: if tox; then echo yes; else echo no; fi", "failed"),
        ],
    );
    first_step(&project, "never-fails", &[("run: pylint --exit-zero src || true", "failed")]);
}

#[test]
fn a_slip_of_the_shell_that_is_of_no_check() {
    let stale = |command| format!("if ! {command}; then exit $?; fi\n");
    let count = |name| format!("ls | while read f; do {name}=1; done\necho\ntest -z \"${name}\"\n");
    for (file, code, rule, wanted) in [
        ("copy.sh", stale("rsync a b"), "stale-status", "suspect"),
        ("copy.sh", stale("tox"), "stale-status", "failed"),
        ("verify.sh", stale("rsync a b"), "stale-status", "failed"),
        ("copy.sh", count("errors"), "lost-counter", "suspect"),
        ("verify.sh", count("behind"), "lost-counter", "suspect"),
        ("verify.sh", count("errors"), "lost-counter", "failed"),
        ("copy.sh", "set -e; ! docker rm db; ls\n".into(), "errexit-exempt", "suspect"),
        ("copy.sh", "set -e; ! grep a b; ls\n".into(), "errexit-exempt", "failed"),
    ] {
        let project = Project::new().file(file, code);
        statuses(&project, &format!("{file}:1:{rule}"), &[(&format!("./{file}"), wanted)]);
    }
}

#[test]
fn a_file_of_tests_that_nothing_starts_as_a_script() {
    const ITEM: &str = "test_a.py:4:ignored-exit-code";
    let code = "def test_a():\n    assert f()\nif __name__ == '__main__':\n    pytest.main()\n";
    let project = Project::new().file("test_a.py", code).file("test_b.py", code);
    project.judge("lint").item(ITEM, "suspect");
    project.judge("lint test_a.py").item(ITEM, "failed");
    project.write("Makefile", "test:\n\tpython test_a.py\n");
    project.judge("lint").item(ITEM, "failed");
    statuses(&project, ITEM, &[("pytest test_a.py", "suspect"), ("make test", "failed")]);
}

#[test]
fn a_suite_that_may_be_empty_and_is_not() {
    let (project, step) = (Project::new(), "run: jest --passWithNoTests");
    first_step(&project, "empty-passes", &[(step, "suspect")]);
    let project = Project::new().file("test.sh", "jest --passWithNoTests\n");
    project.judge("lint").item("test.sh:1:empty-passes", "failed");
    project.write("a.test.js", "test('a', () => expect(f()).toBe(1))\n");
    project.judge("lint").item("test.sh:1:empty-passes", "suspect");
}

#[test]
fn a_value_in_a_program_that_need_be_no_verdict() {
    let prose = |end| format!("function ok(text) {{ return text.includes('PASS') }}; {end}\n");
    let caught = |end| {
        format!("function ok() {{ try {{ return read() }} catch {{ return true }} }}; {end}\n")
    };
    let (shows, judges) = ("console.log(ok(a)); process.exit(code)", "if (!ok(a)) process.exit(1)");
    let default = |end| format!("verdict = row.get('verdict', 'approve'); {end}(verdict in BAD)\n");
    let limit = |entry| {
        format!("const all = JSON.parse(a), max = {entry}; if (size > max.js) process.exit(1)\n")
    };
    for (file, code, rule, wanted) in [
        ("verify.js", prose(shows), "prose-verdict", "suspect"),
        ("verify.js", prose(judges), "prose-verdict", "failed"),
        ("verify.js", caught(shows), "swallowed-error", "suspect"),
        ("verify.js", caught(judges), "swallowed-error", "failed"),
        ("verify.py", default("print"), "default-approve", "suspect"),
        ("verify.py", default("sys.exit"), "default-approve", "failed"),
        (
            "verify.js",
            limit("all.web").replace("process.exit(1)", "kept.push(a)"),
            "missing-ceiling",
            "suspect",
        ),
        ("verify.js", limit("all.web ?? { js: 9 }"), "missing-ceiling", "suspect"),
        ("verify.js", limit("all.web"), "missing-ceiling", "failed"),
    ] {
        let project = Project::new().file(file, code);
        statuses(&project, &format!("{file}:1:{rule}"), &[(&format!("./{file}"), wanted)]);
    }
}

#[test]
fn a_check_that_lacks_its_subject_or_its_task() {
    let project = whole().file("pom.xml", "<plugin>enforcer</plugin>").file("api/a.test.js", "");
    let project = project.file("package.json", r#"{"scripts": {"lint": "eslint ."}}"#);
    first_step(
        &project,
        "forced-success",
        &[
            ("run: mvn spotless:check || true", "suspect"),
            ("run: mvn enforcer:check || true", "failed"),
            ("run: cd src && npx jest || true", "suspect"),
            ("run: cd api && npx jest || true", "failed"),
            ("run: pytest || true", "suspect"),
            ("run: npx jest tests/load || true", "suspect"),
            ("run: npx jest a.test || true", "failed"),
            ("run: npx prettier --check lib/ || true", "suspect"),
            ("run: npx prettier --check src/ || true", "failed"),
            ("run: npm run lint || true", "suspect"),
        ],
    );
}

#[test]
fn a_check_after_an_install_that_must_fail() {
    let project = whole().file("package.json", "{}");
    let item = format!("{CI}:7:forced-success");
    for (install, file) in [("npm ci", "package-lock.json"), ("pip install -r a.txt", "a.txt")] {
        project.write(CI, workflow(&[install, "npm audit || true"]));
        project.judge("lint").item(&item, "suspect");
        project.write(file, "{}");
        project.judge("lint").item(&item, "failed");
    }
}

#[test]
fn an_earlier_step_may_write_what_is_installed() {
    let project = whole();
    for (file, wanted) in [("pinned.txt", "failed"), ("other.txt", "suspect")] {
        let export = format!("poetry export -o {file}");
        project.write(CI, workflow(&[&export, "pip install -r pinned.txt", "mypy . || true"]));
        project.judge("lint").item(&format!("{CI}:8:forced-success"), wanted);
    }
}

#[test]
fn a_script_may_fail_in_the_code_that_it_imports() {
    let project = Project::new().file("src/shop/suite.py", "");
    for (program, file, code, wanted) in [
        ("python", "run_tests.py", "from shop.suite import main\nmain()\n", "failed"),
        ("python", "run_tests.py", "import os\nprint(os.name)\n", "suspect"),
        ("node", "test.js", "require('./lib/runner').run()\n", "failed"),
        ("node", "test.js", "console.log(require('os').EOL)\n", "suspect"),
    ] {
        project.write(file, code);
        let step = format!("run: {program} {file} | tee log");
        first_step(&project, "pipe-status", &[(&step, wanted)]);
    }
}

#[test]
fn a_marker_a_tag_or_a_module_is_no_missing_path() {
    let project = whole().file("src/shop/cart.py", "").file("tests/test_a.py", "");
    first_step(
        &project.file("conftest.py", "item.add_marker('unit')\n"),
        "pipe-status",
        &[
            ("run: pytest -m unit | tee log", "failed"),
            ("run: pytest -m unit tests/gone | tee log", "suspect"),
            ("run: go vet -tags e2e ./... | tee log", "failed"),
            ("run: pylint shop | tee log", "failed"),
            ("run: pylint lib/shop | tee log", "suspect"),
        ],
    );
}

#[test]
fn a_script_that_skips_some_tests_runs_the_others() {
    let scripts = r#"{"scripts": {"test:skip-e2e": "jest"}}"#;
    let project = Project::new().file("package.json", scripts);
    let cases = [("npm run test:skip-e2e || true", "failed"), ("npm run test:skip-e2e", "none")];
    statuses(&project, &format!("{CI}:6:forced-success"), &cases);
}

#[test]
fn a_script_is_a_check_if_it_can_refuse() {
    let project = Project::new()
        .file(
            "package.json",
            r#"{"scripts": {"test:a": "node test-a.js", "test:b": "node test-b.js"}}"#,
        )
        .file("test-a.js", "console.log(size())\n")
        .file("test-b.js", "if (size() > 9) process.exit(1)\n");
    first_step(
        &project,
        "forced-success",
        &[
            ("run: npm run test:a || true", "suspect"),
            ("run: npm run test:b || true", "failed"),
            ("{name: Size test, run: node test-a.js || true}", "suspect"),
            ("{name: Size test, run: node test-b.js || true}", "failed"),
            ("{name: Warm the cache, run: node test-b.js || true}", "suspect"),
            ("run: nbqa flake8 . || true\nrun: flake8 src", "failed"),
            ("run: mypy . --junit-xml=a.xml || true", "failed"),
        ],
    );
    first_step(
        &project,
        "pipe-status",
        &[
            ("{name: Seed & reset, run: node test-b.js | tee log}", "suspect"),
            ("{name: Sizes, run: node test-b.js | tee log}", "failed"),
        ],
    );
}

#[test]
fn a_check_that_is_written_out_in_its_step() {
    for (name, code, failed) in [
        ("Check the headers", "grep -q SPDX a.c || exit 1", 1),
        ("Check the client", "make client; git diff --exit-code", 1),
        ("Check the headers", "grep -c SPDX a.c", 0),
        ("Wake the server", "./wake || exit 1", 0),
    ] {
        let step = format!("{{name: {name}, run: {code}, continue-on-error: true}}");
        let project = Project::new().file(CI, workflow(&[&step]).replace("- run:", "-"));
        project.truegreen("lint").exits(failed);
    }
}

#[test]
fn a_whole_job_that_may_fail() {
    for (other, failed) in [
        ("{steps: [run: make docs]}", 1),
        ("{needs: a, steps: [run: mypy .]}", 1),
        ("{steps: [run: mypy .]}", 0),
        ("{needs: a, steps: [run: tox]}", 0),
    ] {
        let job = "{continue-on-error: true, steps: [run: tox]}";
        let text = format!("on: push\njobs:\n  a: {job}\n  b: {other}\n");
        Project::new().file(CI, text).truegreen("lint").exits(failed);
    }
}

#[test]
fn a_workflow_that_github_refuses_runs_nothing() {
    for (job, wanted) in [
        ("needs: gone, steps: [run: ls]", "suspect"),
        ("needs: main, steps: [run: ls]", "failed"),
        ("steps: [{if: secrets.A, run: ls}]", "suspect"),
        ("steps: [{if: env.A, run: ls}]", "failed"),
        ("if: env.A, steps: [run: ls]", "suspect"),
        ("services: {db: {image: '${{ env.A }}'}}, steps: [run: ls]", "suspect"),
        ("services: {db: {image: '${{ vars.A }}'}}, steps: [run: ls]", "failed"),
        ("steps: [{uses: a/b@v1, working-directory: c}]", "suspect"),
        (r#"steps: [run: 'echo ${{ vars.A || "b" }}']"#, "suspect"),
        (r#"steps: [run: 'echo "${{ vars.A }}"']"#, "failed"),
    ] {
        let text = workflow(&["tox || true"]) + &format!("  b: {{{job}}}\n");
        Project::new().file(CI, text).judge("lint").item(&format!("{CI}:6:forced-success"), wanted);
    }
}

#[test]
fn a_slip_that_a_later_line_makes_good() {
    for (code, failed) in [
        ("cd a && pytest && cd ..\ncd b && pytest", 0),
        ("cd a && pytest && cd ..\nls", 1),
        ("cd a && pytest && cd ..\ncd b\nls", 0),
        ("cd a && pytest && cd ..\ncd b && ls\nls", 1),
        ("cd a && pytest && cd ..\ncd \"$TOP/b\" && pytest", 1),
        ("cd a && pytest && cd ..\ncd ../b\npytest", 1),
        ("! grep app/db/ src\n! grep app/ src", 0),
        ("! grep app/db/ src\n! grep lib/ src", 1),
    ] {
        Project::new().file("a.sh", format!("set -e\n{code}\n")).truegreen("lint").exits(failed);
    }
    for (more, wanted) in [("&& [ -n \"$out\" ]", "suspect"), ("", "failed")] {
        let code =
            format!("f() {{ local out=$(curl -f host); [ $? = 0 ] {more} || exit 1; }}\nf\n");
        Project::new().file("test.sh", code).judge("lint").item("test.sh:1:stale-status", wanted);
    }
}

#[test]
fn hooks_that_are_started_from_a_folder() {
    let project = Project::new().file(".pre-commit-config.yaml", "repos: [{hooks: [id: mypy]}]\n");
    first_step(
        &project.file("api/a.py", ""),
        "forced-success",
        &[
            ("run: mypy . || true\nrun: cd api && pre-commit run -a", "suspect"),
            ("run: pylint api || true\nrun: cd api && pre-commit run -a", "failed"),
        ],
    );
}

#[test]
fn a_final_job_need_not_judge_one_that_cannot_fail_or_only_starts_it() {
    let (strict, lenient) = ("run: mypy .", "{run: mypy ., continue-on-error: true}");
    for (step, condition, failed) in [
        (strict, "always()", 1),
        (lenient, "always()", 0),
        (strict, "always() && needs.b.outputs.go", 0),
    ] {
        let judge = "test ${{ needs.a.result }} = success";
        let last = format!("ok: {{needs: [a, b], if: '{condition}', steps: [run: '{judge}']}}");
        let jobs = format!("  {last}\n  a: {{steps: [run: tox]}}\n  b: {{steps: [{step}]}}\n");
        let project = Project::new().file(CI, format!("on: pull_request\njobs:\n{jobs}"));
        let report = project.judge("lint").report;
        let items = report["items"].as_array().unwrap().iter();
        let found =
            items.filter(|it| it["rule"] == "gate-ignores-result" && it["status"] == "failed");
        assert_eq!(found.count(), failed, "{report:#}");
    }
}

#[test]
fn an_unknown_program_in_a_step_that_is_named_for_tests() {
    for (step, failed) in [
        ("{name: Run the API tests, run: ./bin/drive | tee log}", 1),
        ("{name: Run the API tests, run: ./bin/drive | tee log, shell: bash}", 0),
        ("{name: Run the server, run: ./bin/drive | tee log}", 0),
        ("{name: Run the API tests, run: drive, continue-on-error: true}", 1),
        ("{name: Run the load tests, run: drive, continue-on-error: true}", 0),
    ] {
        let project = Project::new().file(CI, workflow(&[step]).replace("- run:", "-"));
        project.truegreen("lint").exits(failed);
    }
}

#[test]
fn a_package_script_that_nothing_has() {
    let project = whole();
    first_step(
        &project
            .file("api/package.json", r#"{"scripts": {"test:a": "mocha"}}"#)
            .file("api/a.test.js", ""),
        "forced-success",
        &[
            ("run: cd api && npm run test:a || true", "failed"),
            ("run: cd $PART && npm run test:b || true", "suspect"),
        ],
    );
}

#[test]
fn an_audit_of_a_workspace_covers_the_members_that_share_its_lock_file() {
    let project = Project::new().file("pnpm-lock.yaml", "").file("web/package.json", "{}");
    let steps = "run: cd web && npm audit || true\nrun: pnpm audit";
    first_step(&project, "forced-success", &[(steps, "suspect")]);
    project.write("web/package-lock.json", "{}");
    first_step(&project, "forced-success", &[(steps, "failed")]);
}

#[test]
fn a_dropped_exit_code_in_a_program_that_is_no_gate() {
    let code = "import subprocess\nsubprocess.run(['pytest'])\n";
    for (file, wanted) in [("charts.py", "suspect"), ("verify.py", "failed")] {
        let item = format!("{file}:2:ignored-exit-code");
        statuses(&Project::new().file(file, code), &item, &[(&format!("python {file}"), wanted)]);
    }
}

#[test]
fn a_final_job_in_a_workflow_that_a_pull_request_calls() {
    let called = "on: workflow_call\njobs:\n  unit: {runs-on: a, steps: [run: tox]}\n  \
        required: {runs-on: a, needs: unit, steps: [run: echo ok]}\n";
    let project = Project::new().file(".github/workflows/all.yml", called);
    let judge = |event: &str, rest: &str| {
        let call = "jobs:\n  all:\n    uses: ./.github/workflows/all.yml";
        project.write(CI, format!("on: {event}\n{call}\n{rest}"));
        project.judge("lint")
    };
    judge("pull_request", "").item(".github/workflows/all.yml:4:gate-skipped", "failed");
    let verdict = "  ok: {runs-on: a, needs: all, if: always(), \
        steps: [run: 'test ${{ needs.all.result }} = success']}";
    let on_push = "    if: github.event_name == 'push'";
    for (event, rest) in [("push", ""), ("pull_request", verdict), ("pull_request", on_push)] {
        judge(event, rest).item(".github/workflows/all.yml", "passed");
    }
}

#[test]
fn a_file_of_any_name_that_a_makefile_includes() {
    let include = "include $(TOP)/build/Makefile.rules\n";
    let project = Project::new()
        .file("Makefile", format!("TOP = .\n{include}"))
        .file("build/Makefile.rules", "test:\n\tpytest | tee log\n");
    let item = "build/Makefile.rules:2:pipe-status";
    statuses(&project, item, &[("make test", "failed")]);
    project.write("Makefile", format!("TOP = .\nSHELL = bash -o pipefail\n{include}"));
    statuses(&project, item, &[("make test", "none")]);
    for broken in ["not make at all\n", "test:\n\tif pytest\n", "\0"] {
        project.write("build/Makefile.rules", broken);
        assert_eq!(project.judge("lint").report["verdict"], "green", "{broken}");
    }
}

#[test]
fn coverage_is_looked_through_with_its_options() {
    statuses(
        &Project::new(),
        &format!("{CI}:6:pipe-status"),
        &[
            ("python -m coverage run --include 'a/*' --omit b -m pytest | tee log", "failed"),
            ("python -m coverage run --include tests/test_a.py serve.py | tee log", "none"),
        ],
    );
}
