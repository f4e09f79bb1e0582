//! Each gate tells its evidence from what only looks like it.

use serde_json::Value;

use crate::stand_in::{GitHub, Pull, Repo, Run};
use crate::support::Project;

#[test]
fn a_commit_must_be_newer_than_the_one_named() {
    let project = Project::new().file("old", "1\n").committed();
    project.sh("echo 2 >new; git add new; git commit -qm new");
    project.judge("gate commit --since HEAD~").green().counts("3 passed");
    project.judge("gate commit --since HEAD").red("not-committed").counts("1 passed, 2 failed");
}

#[test]
fn a_deployed_commit_is_a_real_one_and_a_word_of_its_own() {
    let project = Project::new().committed();
    let head = project.sh("git rev-parse HEAD")[..12].to_owned();
    let live = |commit: &str, answer: &str| {
        project.judge(&format!("gate deployed --commit {commit} --probe 'echo {answer}'"))
    };
    live(&head, &head).green();
    live(&head, &format!("t{head}")).untrusted("no-commit-named");
    for no_commit in ["0123456789ab", &format!("{head}-{}", "x".repeat(27))] {
        live(no_commit, no_commit).untrusted("git-failed");
    }
}

#[test]
fn an_old_file_of_a_submodule_is_no_work_inside_a_git_hook() {
    let project = Project::new().file("old.c", "int a;\n").committed();
    project.sh("git clone -q . vendor; git add vendor; git commit -qm vendor");
    let hook = project.dir().display().to_string();
    let project = project.var("GIT_DIR", &format!("{hook}/.git")).var("GIT_WORK_TREE", &hook);
    project.judge("gate files vendor/old.c --since HEAD").red("no-work");
    project.write("vendor/old.c", "int b;\n");
    project.judge("gate files vendor/old.c --since HEAD --strict").green();
}

#[test]
fn a_receipt_cannot_pass_a_new_file_off_as_its_log() {
    let project = Project::new().file("tests", "1..1\nok 1\n").committed();
    project.truegreen("run --receipt r.json -- cat tests").exits(0);
    let with_log_in = |name: &str| {
        let mut receipt: Value = serde_json::from_str(&project.read("r.json")).unwrap();
        let log = &mut receipt["predicate"]["log"]["path"];
        project.sh(&format!("mv {log} {name}"));
        *log = name.into();
        project.write("r.json", receipt.to_string());
        project.judge("verify r.json")
    };
    with_log_in("saved.log").green();
    with_log_in("setup.sh").red("receipt-outdated");
}

#[test]
fn a_branch_is_held_to_the_base_of_its_pull_request() {
    let judge = |required: &str| {
        let repo = Repo::new("acme/app").protected_by(required, None).branch("topic");
        let repo =
            repo.pull(Pull::open(7, "topic")).workflow("CI", [Run::from("success").at("topic")]);
        GitHub::with([repo]).project().judge("gate ci --repo acme/app --ref topic")
    };
    judge("build").green();
    judge("audit").red("failed").item("audit", "missing");
}
