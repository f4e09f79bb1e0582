//! The written tests that no job ran.

use serde_json::json;

use crate::ci_log::{JEST_PASSES, Log, pytest, quiet_pytest};
use crate::stand_in::{Fault, GitHub, Repo, Run};
use crate::support::{Answer, Project};

const TEST: &str = "def test_0(): pass\n";

fn checkout() -> Project {
    let project =
        Project::new().file("tests/test_lid.py", TEST).file("tests/test_tap.py", TEST).committed();
    project.sh("git remote add origin git@git.example:Acme/app.git");
    project
}

fn head(project: &Project) -> String {
    project
        .sh("git add -A && git commit -q --allow-empty -m more && git rev-parse HEAD")
        .trim()
        .to_owned()
}

fn runs(file: &str) -> Log {
    Log::of("pytest", &pytest(file, "."))
}

/// Adds a workflow with one job of the same name.
fn with_job(repo: Repo, name: &str, commit: &str, log: Log) -> Repo {
    repo.workflow(name, [Run::from("success").at(commit).jobs([(name, "success")])]).log(name, log)
}

fn app(commit: &str) -> Repo {
    with_job(Repo::new("acme/app"), "unit", commit, runs("tests/test_lid.py"))
}

fn audit(project: &Project, github: &GitHub, arguments: &str) -> Answer {
    let (url, token) = (github.url(), crate::stand_in::TOKEN);
    project
        .try_sh(&format!(
            "GITHUB_API_URL={url} GITHUB_TOKEN={token} truegreen --format json audit {arguments}"
        ))
        .answer()
}

#[test]
fn a_file_that_no_job_ran_is_missing() {
    let project = checkout();
    let commit = head(&project);
    let github = GitHub::with([app(&commit)]);
    audit(&project, &github, "").red("never-ran").item("tests/test_tap.py", "missing");
    audit(&project, &github, "--allow 'tests/test_tap.py=by hand'")
        .green()
        .counts("1 passed, 1 allowed");
    for file in ["test_tap.py", r"tests\test_tap.py", "/home/runner/work/app/app/tests/test_tap.py"]
    {
        github.replace([with_job(app(&commit), "more", &commit, runs(file))]);
        audit(&project, &github, "").green().counts("2 passed");
    }
    assert_eq!(project.sh("git status --porcelain"), "");
}

#[test]
fn only_a_clone_of_that_repository_owes_its_tests() {
    let project = checkout();
    let github = GitHub::with([app(&head(&project))]);
    project.sh("git remote set-url origin https://git.example/me/fork");
    audit(&project, &github, "acme/app").green().mentions("in a checkout of acme/app");
    project.sh("git remote add upstream https://git.example/acme/app");
    audit(&project, &github, "acme/app").red("never-ran");
}

#[test]
fn the_tests_are_those_of_the_runs_commits() {
    let project = checkout();
    let old = head(&project);
    project.write("tests/test_new.py", TEST);
    project.write("web/lid.test.js", "test('closes', () => {});\n");
    let new = head(&project);
    project.write("tests/test_draft.py", TEST);
    project.sh("rm tests/test_tap.py");
    let github = GitHub::with([app(&old)]);
    audit(&project, &github, "").counts("1 passed, 1 missing").item("tests/test_tap.py", "missing");
    // The older run might have run the new Python test, and would not have run the other.
    github.replace([with_job(app(&new), "nightly", &old, runs("tests/test_tap.py"))]);
    audit(&project, &github, "").counts("2 passed, 1 missing").item("web/lid.test.js", "missing");
    github.replace([with_job(app(&new), "release", &old, Log::of("make dist", ""))]);
    audit(&project, &github, "").counts("1 passed, 1 no-runs, 3 missing");
    github.replace([app("not fetched")]);
    audit(&project, &github, "").green().mentions("git fetch origin");
}

#[test]
fn nothing_is_missing_where_the_logs_cannot_show_it() {
    let project = checkout();
    project.write("web/lid.test.js", "test('closes', () => {});\n");
    let commit = head(&project);
    let beside = |log| GitHub::with([with_job(app(&commit), "more", &commit, log)]);
    audit(&project, &beside(Log::of("pytest -q", &quiet_pytest("", "."))), "")
        .counts("2 passed, 1 missing")
        .item("web/lid.test.js", "missing")
        .mentions("no census was taken of the Python tests");
    audit(&project, &beside(Log::of("npx uvu", "  Total: 1")), "")
        .counts("1 passed, 1 no-runs, 1 missing")
        .item("tests/test_tap.py", "missing");
    audit(&project, &beside(Log::of("tox -e lint", "")), "")
        .counts("1 passed, 1 no-runs, 2 missing");
    audit(
        &project,
        &beside(Log::of("jest", JEST_PASSES)).failing("/store/more", Fault::Status(403)),
        "",
    )
    .counts("1 passed, 1 unreadable")
    .mentions("no census was taken");
    audit(&project, &GitHub::with([app(&commit).workflow("new", ["queued"])]), "")
        .counts("1 passed");
}

#[test]
fn tests_that_the_change_did_not_concern_are_not_missing() {
    let project = checkout();
    let commit = head(&project);
    let with = |result: &'static str, job: &str| {
        let run = Run::from("success").at(&commit).jobs([("tap", result)]);
        let steps = json!([{ "name": "Run pytest tap", "conclusion": "skipped" }]);
        let repo = app(&commit).workflow("more", [run]).log("tap", Log::of("echo", ""));
        let repo = repo.written(&format!("on: push\njobs:\n  tap: {job}\n"));
        audit(&project, &GitHub::with([repo.job_field("tap", json!({ "steps": steps }))]), "")
    };
    let (filter, steps) = ("if: needs.changes.outputs.tap == 'true'", "steps: [run: pytest tap]");
    with("skipped", &format!("{{{filter}, {steps}}}")).green().mentions("more / tap left work out");
    with("success", "{steps: [{if: steps.changes.outputs.tap, run: pytest tap}]}").green();
    with("skipped", &format!("{{if: false, {steps}}}")).red("never-ran");
    with("skipped", &format!("{{{filter}, steps: [run: ./deploy]}}")).red("never-ran");
    with("skipped", &format!("{{{filter}, steps: [run: go test]}}")).red("never-ran");
    with("success", "{steps: [{if: false, run: pytest tap}]}").red("never-ran");

    let by = |command| {
        let log = Log::of(command, &pytest("tests/test_lid.py", "."));
        audit(&project, &GitHub::with([with_job(Repo::new("acme/app"), "unit", &commit, log)]), "")
    };
    by("pytest --testmon").green().mentions("only the tests that a change concerns");
    by("make test-changed").green();
    by("pytest tests/test_lid.py tests/changed").red("never-ran");
}

#[test]
fn a_job_that_failed_before_its_last_step_may_have_left_any_test_out() {
    let project = checkout();
    let commit = head(&project);
    let with = |last: &str| {
        let run = Run::from("failure").at(&commit).jobs([("more", "failure")]);
        let steps =
            json!([{ "name": "a", "conclusion": "failure" }, { "name": "b", "conclusion": last }]);
        let repo = app(&commit).workflow("more", [run]).log("more", Log::of("make", "").exit(2));
        audit(&project, &GitHub::with([repo.job_field("more", json!({ "steps": steps }))]), "")
    };
    with("skipped").counts("1 passed, 1 failed");
    with("success").counts("1 passed, 1 failed, 1 missing");
}

#[test]
fn in_a_checkout_plain_go_test_needs_a_test_that_cannot_skip() {
    let project = checkout();
    let test =
        "func TestBoils(t *testing.T) {\n\tif os.Getenv(\"DB\") == \"\" {\n\t\tt.Skip()\n\t}\n}\n";
    project.sh("rm -r tests");
    project.write("go.mod", "module example.com/kettle\n");
    project
        .write("kettle_test.go", format!("package kettle\nimport (\"os\"; \"testing\")\n{test}"));
    let commit = head(&project);
    let with = |variable| {
        let log = Log::new().run_with("go test ./...", variable, "ok  \texample.com/kettle\t0.1s");
        audit(&project, &GitHub::with([with_job(Repo::new("acme/app"), "go", &commit, log)]), "")
    };
    with("DB: local").green().mentions("no census was taken of the Go tests");
    with("OTHER: local").red("job-blind").mentions("add -v");
}
