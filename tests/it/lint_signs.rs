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

#[test]
fn a_step_that_is_openly_advisory() {
    let project = Project::new();
    first_step(
        &project,
        "forced-success",
        &[
            ("{name: Types (advisory), run: mypy . || true}", "suspect"),
            ("{name: Types, run: mypy . || true}", "failed"),
            ("run: tox || echo '::warning::it failed'", "suspect"),
            ("run: tox || echo 'it failed, non-blocking'", "suspect"),
            ("run: tox || echo 'it failed'", "failed"),
        ],
    );
    first_step(
        &project,
        "continue-on-error",
        &[
            ("{run: mypy ., continue-on-error: true} # informational", "suspect"),
            ("{run: mypy ., continue-on-error: true} # for now", "failed"),
            ("{run: mypy ., continue-on-error: true} # needs the optional stubs", "failed"),
        ],
    );
    first_step(&project, "pipe-status", &[("{name: Nightly, run: tox | tee log}", "failed")]);
}

#[test]
fn a_setting_that_allows_failure_is_no_remark() {
    for (comment, wanted) in [("", "failed"), (" # advisory", "suspect")] {
        let job = format!("unit:\n  script: [tox]\n  allow_failure: true{comment}\n");
        let project = Project::new().file(".gitlab-ci.yml", job);
        project.judge("lint").item(".gitlab-ci.yml:3:continue-on-error", wanted);
    }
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
            ("run: echo Audit >> notes.md; npm audit || true", "suspect"),
            ("run: echo a=1 >> $GITHUB_ENV; npm audit || true", "failed"),
            ("run: npm audit || true\nrun: npm audit --json > a.json || true", "suspect"),
            ("run: npm audit || true\nrun: bandit . > a.json || true", "failed"),
            ("run: mypy . --html-report out || true", "suspect"),
            ("run: ruff check . || true\nrun: git commit -am tidy", "suspect"),
            ("run: pytest > out.txt || true\nrun: cat out.txt >> $GITHUB_STEP_SUMMARY", "failed"),
            ("run: pytest > out.txt || true\nrun: cat out.txt\nrun: jest", "suspect"),
            ("run: pytest || true; echo Done >> $GITHUB_STEP_SUMMARY", "failed"),
            ("run: pytest > out.txt || true\nrun: cat other.txt\nrun: jest", "failed"),
        ],
    );
    let lenient = "{id: a, run: mypy ., continue-on-error: true}";
    first_step(
        &project,
        "continue-on-error",
        &[
            (&format!("{lenient}\nrun: echo ${{{{ steps.a.outcome }}}}"), "suspect"),
            (&format!("{lenient}\nrun: echo done"), "failed"),
        ],
    );
}

#[test]
fn a_check_that_a_later_step_or_a_hook_enforces() {
    first_step(
        &Project::new().file(".pre-commit-config.yaml", "repos: [{hooks: [id: mypy]}]\n"),
        "forced-success",
        &[
            ("run: npm audit || true\nrun: cd api && npm audit api", "suspect"),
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
    let project = Project::new().file("tests/unit/test_a.py", "def test_a():\n    assert f()\n");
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
    first_step(&project, "empty-passes", &[(step, "failed")]);
    project.write("a.test.js", "test('a', () => expect(f()).toBe(1))\n");
    first_step(&project, "empty-passes", &[(step, "suspect")]);
}

#[test]
fn a_value_in_a_program_that_need_be_no_verdict() {
    let prose = "function kind(text) { if (text.includes('PASS')) return 'pass' }\n";
    let default = |value| format!("sys.exit(row.get('verdict', {value}) in BAD)\n");
    let limit = |entry| {
        format!("const all = JSON.parse(a), max = {entry}; if (size > max.js) process.exit(1)\n")
    };
    for (file, code, rule, wanted) in [
        ("paint.js", prose.into(), "prose-verdict", "suspect"),
        ("verify.js", prose.into(), "prose-verdict", "failed"),
        ("verify.py", default("True"), "default-approve", "suspect"),
        ("verify.py", default("'approve'"), "default-approve", "failed"),
        ("verify.js", limit("all.web ?? { js: 9 }"), "missing-ceiling", "suspect"),
        ("verify.js", limit("all.web"), "missing-ceiling", "failed"),
    ] {
        let project = Project::new().file(file, code);
        statuses(&project, &format!("{file}:1:{rule}"), &[(&format!("./{file}"), wanted)]);
    }
}
