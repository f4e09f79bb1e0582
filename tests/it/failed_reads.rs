//! What could not be read is not taken for absent, so no exception excuses it.

use crate::stand_in::{Fault, GitHub, Repo, Run};
use crate::support::Project;

#[test]
fn a_path_that_cannot_be_followed_is_not_a_missing_file() {
    let project = Project::new();
    project.sh("ln -s loop loop");
    let beside_work = |path: &str| {
        project.judge(&format!(
            "gate files work {path} --allow '*/notes=optional' -- sh -c 'echo more >>work'"
        ))
    };
    beside_work("absent/notes").green().item("absent/notes", "allowed");
    beside_work("loop/notes").untrusted("in-doubt").item("loop/notes", "unreadable");
}

#[test]
fn a_log_that_cannot_be_read_is_not_a_missing_log() {
    let project = Project::new().file("tests", "1..1\nok 1\n").committed();
    project.truegreen("run --receipt ../r.json -- cat tests").exits(0);
    let verify = || project.judge("verify ../r.json --allow 'log=not kept'");
    project.sh("rm ../r.json.log");
    verify().green().item("log", "allowed");
    project.sh("ln -s r.json.log ../r.json.log");
    verify().untrusted("unreadable");
}

#[test]
fn a_branch_that_cannot_be_read_is_not_a_tag() {
    let judge = |status| {
        let repo = Repo::new("acme/app").branch("topic");
        GitHub::with([repo.workflow("CI", [Run::from("success").at("topic")])])
            .failing("/branches/topic", Fault::Status(status))
            .project()
            .judge("gate ci --repo acme/app --ref topic")
    };
    judge(404).green();
    judge(422).untrusted("api-refused");
}

#[test]
fn a_branch_that_cannot_be_read_is_not_an_empty_repository() {
    let judge = |status| {
        GitHub::with([Repo::new("acme/app")])
            .failing("/branches/main", Fault::Status(status))
            .project()
            .judge("sweep acme/app --allow-empty 'no CI yet'")
    };
    judge(404).green();
    judge(422).untrusted("api-refused");
}
