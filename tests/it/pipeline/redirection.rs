//! Whatever leads to the user's checkout, a check tests its copy.

use super::*;

/// The check is green if `probe` prints the worker's `good`. The checkout has the opposite.
fn holds_only_for_good_work(settings: &str, probe: &str, prepare: impl Fn(Project) -> Project) {
    for (work, own, status) in [("good", "bad", "passed"), ("bad", "good", "failed")] {
        let work = step("work", "files", &format!("echo {work} >lib/value"), "");
        let test = step("test", "run", &format!("{probe} | grep good"), "silent = 'a test'");
        let project = Project::new().file("lib/value", own).file(".gitignore", "env\nbuild\n");
        let project = project.file("bin/show", "#!/bin/sh\ncat \"${0%/*}/../lib/value\"");
        let project = ready(project, &format!("[pipeline]\n{settings}\n{work}{test}"));
        let project = prepare(project);
        project.judge(RUN).item("test", status);
        assert_eq!(project.sh("git status --porcelain"), "");
    }
}

fn on_path(project: Project, folder: &str) -> Project {
    let path = format!("{}:{}", project.path(folder).display(), project.sh("echo $PATH").trim());
    project.var("PATH", &path)
}

fn variables_lead_to_the_copy(settings: &str) {
    holds_only_for_good_work(settings, "show", |project| on_path(project, "bin"));
    holds_only_for_good_work(settings, "cat $LIBRARY/value", |project| {
        let library = project.path("lib");
        project.var("LIBRARY", library.to_str().unwrap())
    });
    let build = "mkdir -p build; cp bin/show build/built; built";
    holds_only_for_good_work(settings, build, |project| {
        let stale = format!("#!/bin/sh\necho {}", project.read("lib/value"));
        on_path(project.file("build/built", stale), "build")
    });
}

#[test]
fn variables_lead_to_the_copy_with_no_sandbox() {
    variables_lead_to_the_copy("sandbox = false");
}

#[test]
#[ignore = "needs bubblewrap"]
fn in_the_sandbox_every_path_to_the_checkout_leads_to_the_copy() {
    let settings = "writable = '@OUT@'";
    variables_lead_to_the_copy(settings);
    holds_only_for_good_work(settings, "cat $OUT/linked/value", |project| {
        project.sh("ln -s \"$PWD/lib\" $OUT/linked");
        project
    });
    // An active environment in the checkout stays, and what it imports is the copy's.
    holds_only_for_good_work(settings, "runner", |project| {
        let runner = format!("#!/bin/sh\ncat '{}'", project.path("lib/value").display());
        on_path(project.file("env/bin/runner", runner), "env/bin")
    });
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_crossed_runs_are_led_to_their_own_code() {
    let steps = step("work", "files", "echo 6 | tee price tests/price", "")
        + &step("test", "check", "", "");
    let project =
        Project::new().file("price", "5\n").file("tests/price", "5\n").file(".gitignore", "env");
    let project = ready(project, &format!("[check.unit]\ncommand = 'runner'\n{steps}"));
    let compare = format!("cmp -s '{}' tests/price", project.path("price").display());
    let runner = format!("#!/bin/sh\necho 1..1; {compare} || printf 'not '; echo ok - price");
    let answer = on_path(project.file("env/bin/runner", runner), "env/bin").judge(RUN).green();
    assert_eq!(answer.report["parts"]["test"]["parts"]["unit"]["counts"]["suspect"], 1);
}
