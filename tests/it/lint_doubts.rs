//! A lost status is only suspect where no failure need be lost by it.

use crate::lint_reach::{CI, statuses, workflow};
use crate::support::Project;

pub const OTHER: &str = ".github/workflows/other.yml";

/// For each strict command in another workflow and each lenient one, the status of the finding.
#[track_caller]
pub fn pairs(project: &Project, item: &str, cases: &[(&str, &str, &str)]) {
    for (strict, lenient, wanted) in cases {
        project.write(OTHER, workflow(&[strict]));
        statuses(project, &format!("{CI}:{item}"), &[(lenient, wanted)]);
    }
}

#[test]
fn a_second_run_of_tests_that_ci_enforces() {
    pairs(
        &Project::new().file("web/a.js", ""),
        "6:forced-success",
        &[
            ("pytest", "pytest --cov src --cov-report xml || true", "suspect"),
            ("mypy .", "pytest --cov src --cov-report xml || true", "failed"),
            ("pytest || true", "pytest --cov || true", "failed"),
            ("pytest tests", "pytest tests/api --junitxml=a.xml || true", "suspect"),
            ("pytest tests/unit", "pytest tests/api --junitxml=a.xml || true", "failed"),
            ("pytest", "pytest -m slow --junitxml=a.xml || true", "suspect"),
            ("pytest tests/unit", "pytest tests/api --cov || true", "suspect"),
            ("pytest -q", "pytest || true", "suspect"),
            ("pytest", "pytest tests/api -k pay || true", "suspect"),
            ("pytest", "pytest --runslow || true", "failed"),
            ("pytest -k pay", "pytest || true", "failed"),
            ("pytest tests/unit", "pytest tests/api || true", "failed"),
            ("cargo nextest run", "cargo llvm-cov --lcov || true", "suspect"),
            ("cd web && jest", "cd web && jest --coverage || true", "suspect"),
            ("cd api && jest", "cd web && jest --coverage || true", "failed"),
        ],
    );
}

#[test]
fn a_second_run_is_seen_through_scripts_and_targets() {
    let scripts = r#"{"scripts": {"test": "jest", "test:ci": "jest --coverage", "lint": "eslint .",
        "test:e2e": "playwright test", "all": "npm run lint"}}"#;
    let project = Project::new().file("package.json", scripts);
    pairs(
        &project.file("Makefile", "test:\n\tgo test ./...\n"),
        "6:forced-success",
        &[
            ("npm test", "npm run test:ci || true", "suspect"),
            ("npm test", "npm run test:e2e || true", "failed"),
            ("npm run all", "npx eslint . || true", "suspect"),
            ("npm test", "npx eslint . || true", "failed"),
            ("make test", "go test -coverprofile=a ./... || true", "suspect"),
            ("make test || true", "go test -coverprofile=a ./... || true", "failed"),
            ("ls", "make test || true", "failed"),
        ],
    );
}

#[test]
fn a_scanner_that_is_run_for_its_report() {
    let project = Project::new();
    pairs(
        &project,
        "6:forced-success",
        &[
            ("ls", "bandit -r src -f json -o a.json || true", "suspect"),
            ("ls", "bandit -r src || true", "failed"),
            ("npm audit --audit-level=critical", "npm audit || true", "suspect"),
            ("ls", "bandit -r src > out.txt || true", "suspect"),
            ("ls", "pytest > out.txt || true", "failed"),
            ("ls", "pytest > /dev/null || true", "failed"),
            ("ls", "ruff check --output-format=github . || true", "failed"),
            ("npx audit-ci", "npm audit || true", "suspect"),
            ("ruff check src", "ruff check docs || true", "failed"),
        ],
    );
    let lenient = "flake8 --exit-zero --statistics";
    pairs(&project, "6:never-fails", &[("flake8", lenient, "suspect"), ("ls", lenient, "failed")]);
}

#[test]
fn a_pipe_that_counts_or_captures() {
    statuses(
        &Project::new(),
        &format!("{CI}:6:pipe-status"),
        &[
            ("mypy . | wc -l", "suspect"),
            ("n=$(mypy . | tail -1)", "suspect"),
            ("go test -bench=. | tee log", "suspect"),
            ("mypy . | tee log || true", "suspect"),
            ("mypy . | tail -1", "failed"),
        ],
    );
}

#[test]
fn a_check_that_only_a_release_enforces_excuses_nothing_in_a_pull_request() {
    let project =
        Project::new().file(CI, workflow(&["tox || true"]).replace("push", "pull_request"));
    for (event, wanted) in [("release", "failed"), ("pull_request", "suspect")] {
        project.write(OTHER, workflow(&["tox"]).replace("push", event));
        project.judge("lint").item(&format!("{CI}:6:forced-success"), wanted);
    }
}

#[test]
fn a_report_that_a_later_job_may_judge() {
    for (step, wanted) in [("test -z \"$(grep failure a/*)\"", "suspect"), ("cat a/*", "failed")] {
        let later =
            "  later:\n    needs: main\n    steps:\n    - uses: actions/download-artifact@v4";
        let first = workflow(&["pytest --junitxml=r.xml || true"]);
        let project = Project::new().file(CI, format!("{first}{later}\n    - run: {step}\n"));
        project.judge("lint").item(&format!("{CI}:6:forced-success"), wanted);
    }
}

#[test]
fn what_is_only_named_like_a_check() {
    let scripts =
        r#"{"scripts": {"test": "echo none", "cli-test": "node cli.js", "test:api": "node a.js"}}"#;
    let project = Project::new().file("package.json", scripts);
    let project =
        project.file("check-queue.sh", "./queue size\n").file("check-types.sh", "mypy .\n");
    statuses(
        &project,
        &format!("{CI}:6:forced-success"),
        &[
            ("./check-queue.sh || true", "suspect"),
            ("./check-types.sh || true", "failed"),
            ("npm run cli-test logs || true", "suspect"),
            ("npm run test:api || true", "failed"),
            ("npm test || true", "suspect"),
            ("npm run lint || true", "suspect"),
        ],
    );
}

#[test]
fn a_final_job_that_only_tells() {
    let (shows, judges) = ("echo ${{ needs.a.result }}", "test ${{ needs.a.result }} = success");
    for (id, step, wanted) in [
        ("status", shows, "suspect"),
        ("required", shows, "failed"),
        ("status", judges, "failed"),
        ("alert", judges, "suspect"),
        ("summary", judges, "suspect"),
    ] {
        let last = format!("{id}: {{needs: [a, b], if: always(), steps: [run: '{step}']}}");
        let jobs = format!("  {last}\n  a: {{steps: [run: tox]}}\n  b: {{steps: [run: mypy]}}\n");
        let project = Project::new().file(CI, format!("on: pull_request\njobs:\n{jobs}"));
        project.judge("lint").item(&format!("{CI}:3:gate-ignores-result"), wanted);
    }
}

#[test]
fn a_curl_that_waits() {
    for (code, wanted) in [
        ("until curl host/health; do sleep 1; done", "suspect"),
        ("curl host/health >/dev/null", "suspect"),
        ("curl host/health", "failed"),
    ] {
        let project = Project::new().file("smoke.sh", code).file(CI, workflow(&["./smoke.sh"]));
        project.judge("lint").item("smoke.sh:1:curl-no-fail", wanted);
    }
}

#[test]
fn a_negation_that_loses_nothing() {
    let branch = |last| {
        format!("if ! tox; then c=$?; if [ $c = 2 ]; then bad=1; else {last}; fi; fi\nexit $bad")
    };
    let (sound, lossy) = (branch("bad=1"), branch("bad=$c"));
    for (code, is_lost) in [
        (&*sound, false),
        (&*lossy, true),
        ("! read -d '' a < b\nls", false),
        ("! grep a b\nls", true),
    ] {
        let project = Project::new().file("a.sh", format!("set -e\n{code}\n"));
        project.truegreen("lint").exits(is_lost.into());
    }
}

#[test]
fn a_lenient_line_of_a_script_with_another_job() {
    let work = "git pull\n".repeat(9);
    for (name, code, wanted) in [
        ("migrate.sh", "go vet || true", "suspect"),
        ("lint.sh", "go vet || true", "failed"),
        ("lint.sh", "vet() { go vet; }; vet || true", "suspect"),
    ] {
        let project = Project::new().file(name, format!("{code}\n{work}"));
        statuses(&project, &format!("{name}:1:forced-success"), &[(&format!("./{name}"), wanted)]);
    }
}

#[test]
fn tests_on_one_system_do_not_stand_for_those_on_another() {
    let project = Project::new().file(OTHER, workflow(&["tox"]));
    for (machine, wanted) in [("macos-14", "failed"), ("${{ matrix.os }}", "suspect")] {
        project.write(CI, workflow(&["tox || true"]).replace("ubuntu-latest", machine));
        project.judge("lint").item(&format!("{CI}:6:forced-success"), wanted);
    }
}

#[test]
fn a_program_that_never_refuses() {
    for (body, wanted) in
        [("console.log(await size())", "suspect"), ("throw new Error()", "failed")]
    {
        let code = format!("async function main() {{ {body} }}\nmain().catch(console.error)\n");
        let project = Project::new().file("scripts/check.js", code);
        statuses(
            &project,
            "scripts/check.js:2:swallowed-error",
            &[("node scripts/check.js", wanted)],
        );
    }
}

#[test]
fn a_script_of_tests_is_excused_only_by_a_run_for_a_report() {
    for (code, wanted) in [("pytest || true", "failed"), ("pytest --cov || true", "suspect")] {
        let project = Project::new().file("test.sh", code);
        statuses(&project, "test.sh:1:forced-success", &[("pytest; ./test.sh", wanted)]);
    }
}

#[test]
fn a_focus_that_the_runner_forbids() {
    let tests = "import { test } from '@playwright/test';\ntest.only('pays', () => {});\ntest('ships', () => {});\n";
    let project = Project::new().file("package.json", "{}").file("shop.spec.js", tests);
    let item = "shop.spec.js:2:focused-test";
    let cases =
        [("npx playwright test", "failed"), ("npx playwright test --forbid-only", "suspect")];
    statuses(&project, item, &cases);
    project
        .write("playwright.config.js", "export default {\n  forbidOnly: !!process.env.CI,\n};\n");
    statuses(&project, item, &[("npx playwright test", "suspect")]);
}

#[test]
fn a_formatter_whose_flags_are_not_known() {
    let project = Project::new();
    for (words, wanted) in [("$(SOURCES)", "failed"), ("$$BLACK_ARGS .", "none")] {
        project.write("Makefile", format!("lint:\n\tblack {words}\n"));
        statuses(&project, "Makefile:2:never-fails", &[("make lint", wanted)]);
    }
    for (words, wanted) in [("src", "failed"), ("{env:BLACK_ARGS:} src", "none")] {
        project.write("tox.ini", format!("[testenv:lint]\ncommands = black {words}\n"));
        statuses(&project, "tox.ini:2:never-fails", &[("tox -e lint", wanted)]);
    }
}
