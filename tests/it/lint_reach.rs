//! `lint` fails where CI runs a line, names the tests that CI leaves out, and has `--base` and `--fix`.

use crate::support::{Answer, Project};

const CI: &str = ".github/workflows/ci.yml";
const LOSSY: &str = "#!/bin/sh\nmypy . || true\n";
const PYTHON: &str = "def test_it():\n    assert 1\n";

fn workflow(commands: &[&str]) -> String {
    let steps: String = commands.iter().map(|it| format!("      - run: {it}\n")).collect();
    format!("on: push\njobs:\n  main:\n    runs-on: ubuntu-latest\n    steps:\n{steps}")
}

/// The names of the items with this status.
fn with_status(answer: &Answer, status: &str) -> Vec<String> {
    let items = answer.report["items"].as_array().unwrap().iter();
    let items = items.filter(|item| item["status"] == status);
    items.map(|item| item["name"].as_str().unwrap().to_owned()).collect()
}

/// For each command of CI, the status that the item then has, or `none`.
#[track_caller]
fn statuses(project: &Project, item: &str, cases: &[(&str, &str)]) {
    for (command, wanted) in cases {
        project.write(CI, workflow(&[command]));
        let report = project.judge("lint").report;
        let found = report["items"].as_array().unwrap().iter().find(|it| it["name"] == item);
        let status = found.map_or("none", |it| it["status"].as_str().unwrap());
        assert_eq!(status, *wanted, "{command}: {report:#}");
    }
}

#[test]
fn a_script_fails_only_where_ci_starts_it() {
    let project = Project::new()
        .file("ci/types.sh", LOSSY)
        .file("ci/all.sh", "cd \"$(dirname \"$0\")\"\ncase $1 in types) ./types.sh;; esac\n")
        .file("Makefile", "all: types\ntypes:\n\tci/types.sh\nother:\n\tls\n")
        .file("justfile", "first:\n  ls\nboth: types\ntypes:\n  ci/types.sh\n")
        .file(
            "package.json",
            r#"{"scripts": {"precheck": "ci/types.sh", "check": "ls", "b": "ls"}}"#,
        );
    statuses(
        &project,
        "ci/types.sh:2:forced-success",
        &[
            ("cd ci && sh types.sh", "failed"),
            ("shellcheck ci/types.sh", "suspect"),
            ("for f in ci/t*.sh; do $f; done", "failed"),
            ("ci/all.sh types", "failed"),
            ("ci/all.sh docs", "suspect"),
            ("make", "failed"),
            ("make other", "suspect"),
            ("just both", "failed"),
            ("just", "suspect"),
            ("npm run check", "failed"),
            ("npm run b", "suspect"),
            ("ssh host ci/types.sh", "suspect"),
        ],
    );
}

#[test]
fn a_finding_shows_the_way_from_its_job() {
    let project = Project::new().file("Makefile", "types:\n\t./a.sh\n").file("a.sh", LOSSY);
    let printed = project.file(CI, workflow(&["ls", "make types"])).truegreen("lint").exits(1);
    printed.says("ci.yml › job main › step 2 › Makefile: types › a.sh");
}

#[test]
fn what_ci_does_not_run_is_red_only_on_request() {
    let project = Project::new().file("a.sh", LOSSY).file("b.sh", "if\n");
    let project = project.file(CI, workflow(&["ls"]));
    project.judge("lint").green().item("b.sh", "suspect");
    project.judge("lint --strict").red("weak-evidence");
    project.judge("lint a.sh").red("lost-failure");
    project.file(CI, workflow(&["./b.sh"])).judge("lint").untrusted("malformed");
}

#[test]
fn scripts_that_call_one_another_come_to_an_end() {
    let script = "f() { f; f; }\nf\n./a.sh $@ x\n. ./a.sh\nmypy . || true\n";
    let project = Project::new().file("a.sh", script).file(CI, workflow(&["./a.sh"]));
    project.judge("lint").item("a.sh:5:forced-success", "failed");
}

#[test]
fn a_linter_that_fixes_is_a_finding_only_where_ci_drops_its_work() {
    let manifest = r#"{"scripts": {"lint": "eslint --fix ."}}"#;
    statuses(
        &Project::new().file("package.json", manifest),
        "package.json:1:never-fails",
        &[
            ("npm run lint", "failed"),
            ("npm run lint && git diff --exit-code", "none"),
            ("ls", "none"),
        ],
    );
}

#[test]
fn a_file_of_tests_fails_only_as_a_gap_in_a_suite_that_runs() {
    let project =
        Project::new().file("tests/unit/test_a.py", PYTHON).file("tests/api/test_b.py", PYTHON);
    statuses(
        &project,
        "tests/api/test_b.py:1:never-run",
        &[
            ("pytest tests/unit", "failed"),
            ("pytest --cov src tests/unit", "failed"),
            ("cd tests/unit && pytest", "failed"),
            ("python -m unittest tests.unit.test_a", "failed"),
            ("pytest --ignore tests/api", "suspect"),
            ("mypy .", "suspect"),
            ("pytest --cov tests/unit", "none"),
            ("pytest tests/*/test_*.py", "none"),
            ("pytest tests/unit $MORE", "none"),
            ("pytest tests/unit; nox", "none"),
        ],
    );
    project.write("tests/api/test_b.py", format!("{PYTHON}# truegreen: allow never-run -- slow\n"));
    statuses(&project, "tests/api/test_b.py:1:never-run", &[("pytest tests/unit", "allowed")]);
}

#[test]
fn each_runner_selects_in_its_own_way() {
    let go = "package a\nimport \"testing\"\nfunc TestIt(t *testing.T) {}\n";
    let project =
        Project::new().file("go.mod", "module a\n").file("a_test.go", go).file("b/b_test.go", go);
    statuses(
        &project,
        "b/b_test.go:3:never-run",
        &[("go test", "failed"), ("go test ./...", "none")],
    );

    let test = "it('works', () => {})\n";
    let project = Project::new()
        .file("package.json", "{}")
        .file("test/a.js", test)
        .file("test/deep/b.test.js", test);
    statuses(
        &project,
        "test/deep/b.test.js:1:never-run",
        &[("npx mocha", "failed"), ("npx mocha --recursive", "none"), ("npx jest deep", "none")],
    );

    let test = "#[test] fn works() {}\n";
    let project =
        Project::new().file("Cargo.toml", "[package]\nname = 'a'\n[workspace]\nmembers = ['b']\n");
    let project = project
        .file("src/lib.rs", test)
        .file("b/Cargo.toml", "[package]\nname = 'b'\n")
        .file("b/src/lib.rs", test);
    statuses(
        &project,
        "b/src/lib.rs:1:never-run",
        &[
            ("cargo test", "failed"),
            ("cargo test --workspace", "none"),
            ("cargo test -p b", "none"),
        ],
    );
}

#[test]
fn each_host_has_its_own_shell() {
    for (name, lossy, sound) in [
        ("azure-pipelines.yml", "steps: [bash: mypy; ls]", "steps: [bash: set -e; mypy; ls]"),
        (".travis.yml", "script: mypy; ls", "script: [mypy, ls]"),
        (".travis.yml", "script: [ls, mypy; ls]", "script: [set -e, mypy; ls]"),
        (
            ".circleci/config.yml",
            "jobs: {build: {shell: sh, steps: [run: mypy << parameters.a >>; ls]}}",
            "jobs: {build: {steps: [run: mypy; ls]}}",
        ),
        ("tox.ini", "[testenv]\ncommands = - mypy", "[testenv]\ncommands = - rm a\n  mypy"),
        ("justfile", "a:\n  mypy; ls", "set shell := ['bash', '-ec']\na:\n  mypy; ls"),
    ] {
        Project::new().file(name, lossy).judge("lint").red("lost-failure");
        Project::new().file(name, sound).judge("lint").green();
    }
}

#[test]
fn a_check_in_a_container_or_a_child_pipeline_needs_its_status_collected() {
    let project = Project::new().file("compose.yml", "services: {db: {}, suite: {command: [tox]}}");
    let cases = [
        ("docker compose up", "failed"),
        ("docker compose up db", "none"),
        ("docker compose up --exit-code-from suite", "none"),
    ];
    statuses(&project, &format!("{CI}:6:lost-job"), &cases);

    let project = Project::new().file("child.yml", "a: {script: tox}");
    project.write(".gitlab-ci.yml", "a: {trigger: {include: child.yml}}");
    project.judge("lint").item(".gitlab-ci.yml:1:lost-job", "failed");
    project.write(".gitlab-ci.yml", "a: {trigger: {include: child.yml, strategy: depend}}");
    project.judge("lint").green();
}

#[test]
fn a_base_excuses_only_what_it_had() {
    let project = Project::new().file("a.sh", LOSSY).file("b.sh", "tox || true\n");
    let project = project.file(CI, workflow(&["./a.sh"])).committed();
    project.sh("git mv a.sh c.sh");
    project.write(CI, workflow(&["./c.sh"]));
    project.judge("lint --base HEAD --strict").green().item("c.sh:2:forced-success", "tolerated");
    project.write("c.sh", format!("{LOSSY}mypy . || true\n"));
    project.write(CI, workflow(&["./c.sh", "./b.sh"]));
    let failed = with_status(&project.judge("lint --base HEAD"), "failed");
    assert_eq!(failed, ["b.sh:1:forced-success", "c.sh:3:forced-success"]);
    project.judge("lint --base gone").untrusted("git-failed");
}

#[test]
fn a_fix_adds_one_line_and_only_where_it_is_certain() {
    let saved = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let piped = workflow(&["|\n          tox | tee log # é", "./a.sh"]);
    let project = Project::new().file(CI, saved(piped.clone()));
    project.write("a.sh", "#!/bin/bash\n# Tests.\n\ntox | tail\n");
    project.judge("lint --fix").green();
    assert_eq!(project.read(CI), saved(piped.replace("é\n", "é\n        shell: bash\n")));
    assert_eq!(project.read("a.sh"), "#!/bin/bash\n# Tests.\nset -o pipefail\n\ntox | tail\n");

    for script in [
        "#!/bin/sh\ntox | tail\n",
        "#!/bin/bash\ntox | head\n",
        "#!/bin/bash\na=$(ls b | wc)\ntox | tail\n",
    ] {
        project.write("a.sh", script);
        project.judge("lint --fix").red("lost-failure");
        assert_eq!(project.read("a.sh"), script);
    }
    project.write("a.sh", "#!/bin/bash\ntox | tail\n");
    project.judge("lint --fix --allow 'a.sh*=meant'").green();
    assert_eq!(project.read("a.sh"), "#!/bin/bash\ntox | tail\n");
}
