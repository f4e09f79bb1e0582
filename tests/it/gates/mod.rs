//! The gates that hold a claim against outside evidence, and the command that they run first.

mod answers;
mod budget;
mod commit;
mod deployed;
mod files;
mod merged;
mod needs;

use crate::support::Project;

/// A repository whose `main` is pushed to `../remote.git`.
fn published() -> Project {
    let project = Project::new().file("notes", "a\nb\nc\nd\ne\nf\ng\n").committed();
    project.sh("git init -q --bare -b main ../remote.git
        git remote add origin ../remote.git
        git push -qu origin main");
    project
}

#[test]
fn a_command_can_spoil_a_verdict_and_never_earn_one() {
    let project = Project::new();
    let after_work =
        |rest: &str| project.judge(&format!("gate files out -- sh -c 'echo more >>out; {rest}'"));
    after_work("exit 0").green().item("command", "passed");
    after_work("exit 3").red("command-failed").item("command", "failed").item("out", "passed");
    after_work("exit 127").untrusted("not-started").counts("1 unfinished");
    after_work("kill -KILL $$").untrusted("killed");
    project.judge("gate files out --timeout 100ms -- sleep 60").untrusted("timed-out");
    project.judge("gate files out --allow 'out=optional' -- true").untrusted("nothing-passed");
}

#[test]
fn the_config_is_held_to_the_same_usage() {
    let project = published().file("review.md", "APPROVE");
    let check = |table: &str| {
        project.write("truegreen.toml", format!("[check.it]\n{table}"));
        project.truegreen("check")
    };
    check("gate = 'review'\npaths = ['review.md']").exits(0);
    check("gate = 'files'\npaths = ['review.md']\nsince = 'HEAD'").exits(0);
    let unusable = [
        "gate = 'review'",
        "gate = 'review'\npaths = ['review.md', 'review.md']",
        "gate = 'plan'\npaths = ['review.md']\ncommand = 'touch ran'",
        "gate = 'files'",
        "gate = 'budget'\nlimits = 'review.md'",
        "gate = 'commit'\nsince = 'HEAD'\ncommand = 'touch ran'",
        "gate = 'merged'\ncommand = 'touch ran'",
        "gate = 'deployed'\ncommand = 'touch ran'",
    ];
    for table in unusable {
        check(table).exits(2);
    }
    assert!(!project.path("ran").exists());
}
