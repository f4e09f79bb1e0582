use super::published;
use crate::support::{Answer, Project};

const WORK: &str = "echo more >>notes; git commit -qam work";

fn ship(project: &Project, flags: &str, script: &str) -> Answer {
    project.judge(&format!("gate commit {flags} -- sh -c '{script}'"))
}

#[test]
fn a_hidden_edit_is_seen_although_it_keeps_the_size_and_time_of_the_file() {
    let project = published();
    project.sh("git config core.trustctime false; echo x >x; touch -t 202001010000 x; git add x; git commit -qm x");
    let hide = |text| {
        format!("git update-index --skip-worktree x; echo {text} >x; touch -t 202001010000 x")
    };
    ship(&project, "", &format!("{}; {WORK}", hide("x"))).green();
    ship(&project, "", &format!("{}; {WORK}", hide("y")))
        .red("not-committed")
        .item("clean", "failed");
}

#[test]
fn a_commit_is_new_not_empty_and_whole() {
    let project = published();
    let shipped = ship(&project, "", WORK).green().counts("4 passed");
    assert_eq!(shipped.report["subject"]["commit"], project.sh("git rev-parse HEAD").trim());
    project.sh("git switch -qc old; echo x >x; git add x; git commit -qm x; git switch -q main");
    let faults = [
        ("true", "commit"),
        ("git switch -q old", "commit"),
        ("echo y >x; git commit -q --amend -am y", "commit"),
        ("git commit -q --allow-empty -m none", "diff"),
        (&format!("echo z >x; git stash -q; {WORK}"), "clean"),
        (&format!("git update-index --assume-unchanged x; echo w >x; {WORK}"), "clean"),
        (&format!("git config status.showUntrackedFiles no; echo z >z; {WORK}"), "clean"),
    ];
    for (script, item) in faults {
        ship(&project, "", script).red("not-committed").item(item, "failed");
        project.sh(
            "git update-index --no-assume-unchanged x 2>/dev/null || true; git reset -q --hard",
        );
    }
}

#[test]
fn a_first_commit_is_new() {
    let project = Project::new().file("a", "a");
    ship(&project, "", "true").untrusted("git-failed");
    project.sh("git init -q");
    ship(&project, "", "true").red("not-committed");
    ship(&project, "", "git add a; git commit -qm a").green();
}

#[test]
fn the_remote_itself_is_asked() {
    let project = published();
    let pushed = || project.judge("gate commit --pushed --since HEAD~");
    project.sh(&format!("{WORK}; git update-ref refs/remotes/origin/main HEAD"));
    pushed().red("not-pushed");
    project.sh(&format!(
        "git push -q; git clone -q ../remote.git ../bot; cd ../bot; {WORK}; git push -q"
    ));
    pushed().green();
    project.sh(&format!(
        "echo own >>notes; {WORK}; git init -q --bare ../fork; git remote add fork ../fork"
    ));
    project.sh("git push -q fork main");
    pushed().red("not-pushed");
    project.sh("git config remote.pushDefault fork");
    pushed().green();
    project.sh("rm -rf ../fork");
    pushed().untrusted("remote-unreadable").item("commit", "passed");
}
