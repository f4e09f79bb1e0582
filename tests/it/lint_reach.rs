//! `lint` fails where CI runs a line, and has `--base` and `--fix`.

use crate::support::{Answer, Project};

pub const CI: &str = ".github/workflows/ci.yml";
const LOSSY: &str = "#!/bin/sh\nmypy . || true\n";

pub fn workflow(commands: &[&str]) -> String {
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
pub fn statuses(project: &Project, item: &str, cases: &[(&str, &str)]) {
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
        ("tox.ini", "[testenv]\nCommands: - mypy", "[testenv]\nCommands: mypy"),
        (
            "tox.ini",
            "[testenv]\nignore_outcome = Yes\ncommands = mypy",
            "[testenv]\nignore_outcome = No\ncommands = mypy",
        ),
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

#[test]
fn one_invalid_workflow_leaves_the_others_to_be_followed() {
    let project = Project::new().file("a.sh", LOSSY).file("b.sh", LOSSY);
    let project = project.file(".github/workflows/old.yml", "on: push\non: push\n");
    project.judge("lint").untrusted("malformed").item("b.sh:2:forced-success", "suspect");
    project.write(CI, workflow(&["./a.sh"]));
    let answer = project.judge("lint");
    assert_eq!(with_status(&answer, "failed"), ["a.sh:2:forced-success"]);
    answer.untrusted("malformed").item(".github/workflows/old.yml", "unreadable");
}

/// A second job after `main`, whose one step is on line 11.
fn second_job(first: &str, id: &str, machine: &str, step: &str) -> String {
    let head = format!("  {id}:\n    needs: main\n    runs-on: {machine}\n    steps:\n");
    format!("{}{head}      - {step}\n", workflow(&[first]))
}

#[test]
fn a_run_that_records_what_another_enforces_loses_nothing() {
    let project = Project::new().file("web/a.txt", "");
    for (machine, step, is_lost) in [
        ("ubuntu-latest", "run: pytest tests/speed > times.txt || true", false),
        (
            "ubuntu-latest",
            "{run: pytest tests/speed --durations=9, continue-on-error: true}",
            false,
        ),
        ("ubuntu-latest", "run: pytest tests/other --durations=9 || true", true),
        ("ubuntu-latest", "run: pytest tests/speed --runslow --durations=9 || true", true),
        (
            "ubuntu-latest",
            "{run: pytest tests/speed --durations=9 || true, working-directory: web}",
            true,
        ),
        ("macos-latest", "run: pytest tests/speed --durations=9 || true", true),
    ] {
        project.write(CI, second_job("pytest tests/speed", "times", machine, step));
        assert_eq!(
            with_status(&project.judge("lint"), "failed").len(),
            usize::from(is_lost),
            "{step}"
        );
    }
}

#[test]
fn a_job_for_coverage_fails_only_if_nothing_else_gates_tests() {
    for (first, wanted) in [("make test", "suspect"), ("make", "failed")] {
        let text = second_job(first, "coverage", "ubuntu-latest", "run: pytest --cov || true");
        Project::new()
            .file(CI, text)
            .judge("lint")
            .item(&format!("{CI}:11:forced-success"), wanted);
    }
}

#[test]
fn a_step_that_no_trigger_starts_is_not_reached() {
    for (event, wanted) in [("push", "failed"), ("release", "suspect")] {
        let step = format!("./a.sh\n        if: github.event_name == '{event}'");
        statuses(&Project::new().file("a.sh", LOSSY), "a.sh:2:forced-success", &[(&step, wanted)]);
    }
}

#[test]
fn a_condition_that_always_holds_fails_only_if_it_is_asked_after_a_failure() {
    for (asked, wanted) in [
        ("always() && steps.a.outcome", "failed"),
        ("steps.a.outcome", "suspect"),
        ("always() && github.ref", "suspect"),
    ] {
        let step = format!("./ship\n        if: ${{{{ {asked} }}}} == 'a'");
        statuses(&Project::new(), &format!("{CI}:7:constant-condition"), &[(&step, wanted)]);
    }
}

#[test]
fn a_command_that_is_put_together_is_still_a_check() {
    let project = Project::new();
    for (second, wanted) in [("\"$run -race\"", "failed"), ("ls", "none")] {
        project.write("a.sh", format!("run='go test'\nrun={second}\n$run | tee log\n"));
        statuses(&project, "a.sh:3:pipe-status", &[("./a.sh", wanted)]);
    }
}

#[test]
fn a_log_with_a_computed_name_may_be_the_one_that_is_judged() {
    let project = Project::new();
    for (last, wanted) in [("cat a.log", "failed"), ("grep -q passed a.log", "none")] {
        project.write("a.sh", format!("tox | tee $1.log\n{last}\n"));
        statuses(&project, "a.sh:1:pipe-status", &[("./a.sh a", wanted)]);
    }
}

#[test]
fn a_fix_removes_a_focus_and_makes_a_probe_and_a_condition_count() {
    let steps = |curl: &str, block: &str| {
        let ship = format!("./ship\n        if: {block} # é\n          ${{{{ success() }}}}");
        workflow(&["npx jest", &format!("{curl} -s host/health"), &ship])
    };
    let project = Project::new().file(CI, steps("curl", "|"));
    project.write(
        "a.test.js",
        "it.only.each([1])('a', () => {}); fdescribe('b', () => it('c')); it('d')",
    );
    project.judge("lint --fix").green();
    assert_eq!(project.read(CI), steps("curl --fail", "|-"));
    assert_eq!(
        project.read("a.test.js"),
        "it.each([1])('a', () => {}); describe('b', () => it('c')); it('d')"
    );
}

#[test]
fn files_with_no_finding_are_counted_and_not_listed() {
    let project = Project::new().file("clean.sh", "ls\n").file(CI, workflow(&["tox || true"]));
    let printed = project.truegreen("lint").exits(1);
    assert!(!printed.says("1 passed").stdout.contains("clean.sh"));
}
