//! A finding fails only if CI gets to its line, and nothing else there catches the failure.

use crate::lint_doubts::{OTHER, pairs};
use crate::lint_reach::{CI, statuses, workflow};
use crate::support::Project;

#[test]
fn a_slip_in_a_check_that_another_workflow_enforces() {
    let project = Project::new().file(".pre-commit-config.yaml", "repos: [{hooks: [id: mypy]}]\n");
    pairs(
        &project,
        "6:pipe-status",
        &[
            ("go test ./...", "go test -race ./pkg/... | tee log", "suspect"),
            ("go test ./cmd/...", "go test ./pkg/... | tee log", "failed"),
            ("go test ./...", "go test -tags slow ./... | tee log", "failed"),
            ("go vet ./...", "go test ./... | tee log", "failed"),
            ("cargo test --workspace", "cargo test -p api | tee log", "suspect"),
            ("cargo test -p web", "cargo test -p api | tee log", "failed"),
            ("cargo test -- --test-threads=1", "cargo test --doc | tee log", "suspect"),
            ("cargo test", "cargo test --all-features | tee log", "suspect"),
            ("safety scan", "pip-audit | tee log", "suspect"),
            ("cargo deny check", "cargo audit | tee log", "suspect"),
            ("pre-commit run -a", "mypy . | tee log", "suspect"),
            ("pre-commit run -a", "pylint src | tee log", "failed"),
        ],
    );
    let each = "find . -name '*.sh' -exec shellcheck {} \\;";
    let cases =
        [("shellcheck *.sh", each, "suspect"), ("ls", "find . -exec php -l {} \\;", "suspect")];
    pairs(&project, "6:find-exec", &cases);
    pairs(&project, "6:find-exec", &[("ls", each, "failed")]);
}

#[test]
fn a_check_is_seen_through_a_workspace() {
    let member = |name| {
        let scripts =
            r#""unit": "ls", "test:a": "vitest run", "test:b": "vitest", "lint": "next lint""#;
        format!(r#"{{"name": "@x/{name}", "scripts": {{{scripts}}}}}"#)
    };
    let project = Project::new()
        .file("package.json", r#"{"workspaces": ["web", "api"]}"#)
        .file("web/package.json", member("web"))
        .file("api/package.json", member("api"));
    pairs(
        &project,
        "6:forced-success",
        &[
            ("npm run test:b --workspace=@x/web", "npm run test:a -w web || true", "suspect"),
            ("npm run test:b --workspace=@x/api", "npm run test:a -w web || true", "failed"),
            ("npm run lint --workspaces", "npx eslint web/a.js || true", "suspect"),
            ("npm run lint -w api", "npx eslint web/a.js || true", "failed"),
            ("ls", "pnpm --filter ./web test || true", "suspect"),
        ],
    );
}

#[test]
fn a_check_that_an_action_or_a_shared_workflow_may_enforce() {
    let project = Project::new().file(CI, workflow(&["shellcheck a.sh || true"]));
    let item = format!("{CI}:6:forced-success");
    for (action, wanted) in [("ludeeus/action-shellcheck", "suspect"), ("psf/black", "failed")] {
        project.write(OTHER, workflow(&[action]).replace("- run:", "- uses:"));
        project.judge("lint").item(&item, wanted);
    }
    for (name, wanted) in [("lint", "suspect"), ("stale", "failed")] {
        let shared = format!("  shared:\n    uses: a/b/.github/workflows/{name}.yml@v1\n");
        project.write(CI, workflow(&["shellcheck a.sh || true"]) + &shared);
        project.judge("lint").item(&item, wanted);
    }
}

#[test]
fn a_step_that_loses_a_status_only_on_windows() {
    let lint = |systems: &str, code: &str| {
        let machine =
            format!("${{{{ matrix.os }}}}\n    strategy: {{matrix: {{os: [{systems}]}}}}");
        let step = format!("|\n          {}", code.replace('\n', "\n          "));
        Project::new().file(CI, workflow(&[&step]).replace("ubuntu-latest", &machine)).judge("lint")
    };
    let (item, both) = (format!("{CI}:8:windows-last-command"), "ubuntu-latest, windows-latest");
    lint(both, "mypy .\npip list").item(&item, "suspect");
    lint("windows-latest", "mypy .\npip list").item(&item, "failed");
    lint(both, "pytest\npip list").item(&item, "failed");
    lint(both, "pytest\npytest\npip list").item(&item, "failed");
    lint(both, "pytest\npip list\npytest").item(&item, "suspect");
    lint(both, "pytest\nif [ -f a ]; then\npip list\nfi").item(CI, "passed");
    lint(both, "export A=1\npytest\npip list").item(CI, "passed");
    lint(both, "python -c \"\npytest\nprint(1)\n\"").item(CI, "passed");
}

#[test]
fn a_target_of_tests_is_enforced_only_on_its_own_system() {
    let project = Project::new()
        .file("Makefile", "test:\n\tninja check\n")
        .file(OTHER, workflow(&["make test"]));
    for (machine, wanted) in [("macos-14", "failed"), ("ubuntu-22.04", "suspect")] {
        project.write(CI, workflow(&["make test || true"]).replace("ubuntu-latest", machine));
        project.judge("lint").item(&format!("{CI}:6:forced-success"), wanted);
    }
}

#[test]
fn a_line_that_a_missing_file_keeps_from_running() {
    statuses(
        &Project::new().file("api/package.json", r#"{"scripts": {"test": "jest"}}"#),
        &format!("{CI}:6:forced-success"),
        &[
            ("cd web && mypy . || true", "suspect"),
            ("cd api && mypy . || true", "failed"),
            ("npm test || true", "suspect"),
            ("cd api && npm test || true", "failed"),
            ("cd build && ctest || true", "failed"),
            ("if [ -d web ]; then mypy . || true; fi", "suspect"),
            ("if [ -d api ]; then mypy . || true; fi", "failed"),
            ("if [ -d api ]; then ls; else mypy . || true; fi", "suspect"),
            ("if ls a | head -1; then ls; else mypy . || true; fi", "suspect"),
            ("if ls a; then ls; else mypy . || true; fi", "failed"),
        ],
    );
}

#[test]
fn an_archive_that_ignores_its_own_workflows() {
    let project = Project::new()
        .file(".gitignore", ".github/workflows/\n")
        .file("types.sh", "mypy . || true");
    statuses(&project, "types.sh:1:forced-success", &[("ls", "suspect"), ("./types.sh", "failed")]);
}

#[test]
fn a_final_job_that_is_not_shown_to_be_a_gate() {
    let by_variable = "for j in a; do test ${{ needs.$j.result }} = success; done";
    for (id, condition, step, rule, wanted) in [
        ("complete", "success()", "echo a", "gate-skipped", "suspect"),
        ("ci-ok", "success()", "echo a", "gate-skipped", "failed"),
        ("required", "always()", by_variable, "gate-ignores-result", "suspect"),
    ] {
        let last = format!("{id}: {{needs: [a], if: '{condition}', steps: [run: '{step}']}}");
        let text = format!("on: pull_request\njobs:\n  {last}\n  a: {{steps: [run: tox]}}\n");
        Project::new().file(CI, text).judge("lint").item(&format!("{CI}:3:{rule}"), wanted);
    }
}

#[test]
fn a_curl_that_only_times_an_answer() {
    let cases =
        [("curl -w '%{time_total}' host/health", "suspect"), ("curl host/health", "failed")];
    statuses(&Project::new(), &format!("{CI}:6:curl-no-fail"), &cases);
}

#[test]
fn a_child_pipeline_that_is_a_check_by_one_word() {
    for (command, wanted) in [("./e2e_sizes.py", "suspect"), ("pytest", "failed")] {
        let project = Project::new()
            .file(".gitlab-ci.yml", "child:\n  trigger: {include: [local: .gitlab/ci/a.yml]}\n")
            .file(".gitlab/ci/a.yml", format!("a: {{script: [{command}]}}\n"));
        project.judge("lint").item(".gitlab-ci.yml:2:lost-job", wanted);
    }
}

#[test]
fn a_unit_test_is_no_gap_among_those_of_playwright() {
    let (import, test) = ("import { test } from '@playwright/test'\n", "test('a', () => f())\n");
    let project =
        Project::new().file("package.json", "{}").file("e2e/a.spec.js", format!("{import}{test}"));
    for (first, wanted) in [("\n", "suspect"), (import, "failed")] {
        project.write("src/b.test.js", format!("{first}{test}"));
        statuses(&project, "src/b.test.js:2:never-run", &[("npx playwright test e2e", wanted)]);
    }
}

#[test]
fn an_action_is_named_for_what_it_scans() {
    let step = "{uses: aquasecurity/trivy-action@v1, with: {scan-type: fs, exit-code: '1'}, \
        continue-on-error: true}";
    let project = Project::new().file(CI, workflow(&[step]).replace("- run:", "-"));
    let report = project.judge("lint").report.to_string();
    assert!(report.contains("a failure of `trivy fs` is lost"), "{report}");
}

#[test]
fn a_check_that_another_command_runs_along_the_way() {
    let scripts = r#"{"scripts": {"build": "tsc -b && vite build", "pack": "vite build"}}"#;
    pairs(
        &Project::new().file("package.json", scripts),
        "6:forced-success",
        &[
            ("npm run build", "npx tsc --noEmit || true", "suspect"),
            ("npm run build || true", "npx tsc --noEmit || true", "failed"),
            ("npm run pack", "npx tsc --noEmit || true", "failed"),
            (
                "dotnet format App.sln --check",
                "dotnet format api/a.csproj --check || true",
                "suspect",
            ),
            ("npx next build", "npx eslint . || true", "suspect"),
            ("golangci-lint run", "go vet ./... || true", "suspect"),
            ("./gradlew detekt test", "gradle :app:testDebugUnitTest || true", "suspect"),
            ("./gradlew :app:test", "./gradlew :lib:test || true", "failed"),
            ("gradle testFreeUnitTest", "gradle testPaidUnitTest || true", "failed"),
            ("npx tsc -p server", "npx tsc -p client --noEmit || true", "failed"),
            ("./gradlew build", "./gradlew lintDebug || true", "suspect"),
            ("./gradlew build -x test", "./gradlew test || true", "failed"),
            ("./gradlew build", "./gradlew connectedAndroidTest || true", "failed"),
            ("mvn pmd:check spotbugs:check", "./mvnw spotbugs:check || true", "suspect"),
            ("mvn pmd:check", "./mvnw spotbugs:check || true", "failed"),
            ("mvn install", "mvn test || true", "suspect"),
            ("mvn install -DskipTests", "mvn test || true", "failed"),
        ],
    );
}

#[test]
fn a_marker_that_is_left_out_spares_the_other_tests() {
    let strict = "pytest -m 'not slow and not gpu'";
    pairs(
        &Project::new(),
        "6:forced-success",
        &[
            (strict, "pytest tests/api || true", "suspect"),
            (strict, "pytest || true", "failed"),
            (strict, "pytest -m gpu || true", "failed"),
            (strict, "pytest tests/slow || true", "failed"),
        ],
    );
}

#[test]
fn a_linter_that_a_file_which_is_not_followed_may_enforce() {
    let project = Project::new()
        .file("noxfile.py", "def types(session):\n    # no pylint yet\n    session.run('mypy')\n")
        .file("scripts/check.py", "import os\nraise SystemExit(os.system('cargo audit') != 0)\n");
    pairs(
        &project,
        "6:forced-success",
        &[
            ("nox -s types", "mypy . || true", "suspect"),
            ("nox -s types || true", "mypy . || true", "failed"),
            ("nox -s tests", "mypy . || true", "failed"),
            ("nox -s types", "pylint src || true", "failed"),
            ("python scripts/check.py", "cargo audit || true", "suspect"),
            ("python scripts/check.py", "cargo clippy || true", "failed"),
        ],
    );
}

#[test]
fn an_action_enforces_the_linter_that_it_is_named_for() {
    let project = Project::new().file(CI, workflow(&["gosec ./... || true"]));
    for (action, wanted) in [("securego/gosec@v2", "suspect"), ("a/setup-gosec@v1", "failed")] {
        project.write(OTHER, workflow(&[action]).replace("- run:", "- uses:"));
        project.judge("lint").item(&format!("{CI}:6:forced-success"), wanted);
    }
}

#[test]
fn a_release_enforces_nothing_for_a_pull_request() {
    let lenient = workflow(&["mypy --show-error-codes --output json . || true"]);
    let project = Project::new().file(CI, lenient.replace("push", "pull_request"));
    for (event, wanted) in [("release", "failed"), ("pull_request", "suspect")] {
        project.write(OTHER, workflow(&["mypy ."]).replace("push", event));
        project.judge("lint").item(&format!("{CI}:6:forced-success"), wanted);
    }
}

#[test]
fn a_tool_whose_settings_a_whole_project_lacks() {
    let project = (0..20).fold(Project::new(), |it, at| it.file(&format!("src/{at}.js"), ""));
    let item = format!("{CI}:6:forced-success");
    statuses(&project, &item, &[("npx eslint . || true", "suspect")]);
    project.write("package.json", r#"{"eslintConfig": {}}"#);
    statuses(&project, &item, &[("npx eslint . || true", "failed"), ("nox || true", "suspect")]);
    project.write("noxfile.py", "");
    statuses(&project, &item, &[("nox || true", "failed")]);
}

#[test]
fn a_job_that_asks_about_one_that_it_does_not_need_never_runs() {
    for (needs, wanted) in [("[first, main]", "failed"), ("main", "suspect")] {
        let jobs = format!(
            "  first: {{runs-on: a, steps: [run: ls]}}\n  last:\n    needs: {needs}\n    runs-on: a\n    \
             if: needs.first.outputs.go == 'yes'\n    steps: [run: mypy . || true]\n"
        );
        let project = Project::new().file(CI, workflow(&["ls"]) + &jobs);
        project.judge("lint").item(&format!("{CI}:12:forced-success"), wanted);
    }
}

#[test]
fn a_last_job_that_checks_the_files_is_no_gate() {
    let checkout = "uses: actions/checkout@v4";
    for (name, first, wanted) in
        [("tidy", checkout, 0), ("tidy", "run: echo", 1), ("green", checkout, 1)]
    {
        let last = format!(
            "  {name}:\n    needs: main\n    if: always()\n    runs-on: a\n    \
             steps: [{first}, run: test ! -f junk]\n"
        );
        let text = workflow(&["pytest"]).replace("push", "pull_request") + &last;
        let report = Project::new().file(CI, text).judge("lint").report.to_string();
        assert_eq!(report.matches(":gate-ignores-result").count(), wanted, "{report}");
    }
}

#[test]
fn compose_that_passes_on_the_status_of_the_tests_is_a_check() {
    let up = "docker compose up --exit-code-from tests";
    let (piped, kept) = (format!("{up} | tee log"), format!("{up} > log"));
    statuses(
        &Project::new(),
        &format!("{CI}:6:pipe-status"),
        &[(&piped, "failed"), (&kept, "none")],
    );
}

#[test]
fn an_action_of_the_project_is_a_check_by_its_name() {
    let action = "name: a\nruns:\n  using: composite\n  steps: [{run: pytest, shell: bash}]\n";
    for (name, wanted) in [("unit-tests", 1), ("setup-tests", 0)] {
        let step = format!("{{uses: ./.github/actions/{name}, continue-on-error: true}}");
        let project = Project::new()
            .file(&format!(".github/actions/{name}/action.yml"), action)
            .file(CI, workflow(&[&step]).replace("- run:", "-"));
        let report = project.judge("lint").report;
        assert_eq!(report["counts"]["failed"].as_u64().unwrap_or(0), wanted, "{report:#}");
    }
}

#[test]
fn an_action_of_the_project_enforces_only_the_suite_that_it_is_given() {
    for (suite, wanted) in [("smoke", "failed"), ("pixels", "suspect")] {
        let step = |suite, more| format!("{{uses: ./ui-tests, with: {{suite: {suite}}}{more}}}");
        let steps = [step("pixels", ", continue-on-error: true"), step(suite, "")];
        let project =
            Project::new().file(CI, workflow(&[&steps[0], &steps[1]]).replace("- run:", "-"));
        project.judge("lint").item(&format!("{CI}:6:continue-on-error"), wanted);
    }
}

#[test]
fn a_check_that_is_only_dispatched_enforces_nothing_for_a_push() {
    let project = Project::new().file(CI, workflow(&["mypy . || true"]));
    for (event, wanted) in [("workflow_dispatch", "failed"), ("pull_request", "suspect")] {
        project.write(OTHER, workflow(&["mypy ."]).replace("push", event));
        project.judge("lint").item(&format!("{CI}:6:forced-success"), wanted);
    }
}

#[test]
fn an_error_of_a_clean_up_is_not_that_of_the_check() {
    let attempt =
        "        try:\n            ask()\n        except OSError:\n            sys.exit(0)\n";
    for (clause, wanted) in [("finally", "none"), ("except ValueError", "failed")] {
        let script = format!(
            "import sys\ndef main():\n    try:\n        assert verify()\n    {clause}:\n{attempt}main()\n"
        );
        let project = Project::new().file("scripts/check.py", script);
        statuses(
            &project,
            "scripts/check.py:9:swallowed-error",
            &[("python scripts/check.py", wanted)],
        );
    }
}
