use super::published;
use crate::support::{Answer, Project};

/// HEAD is `topic`, of two commits. The clone `../forge` has moved `main` on since.
fn proposed() -> Project {
    let project = published();
    project.sh("git switch -qc topic; echo h >>notes; git commit -qam h
        echo i >'i [1]'; git add -A; git commit -qm i; git push -q origin topic
        git clone -q ../remote.git ../forge; cd ../forge
        echo j >j; git add j; git commit -qm j; git push -q");
    project
}

fn then(project: &Project, script: &str) -> Answer {
    project.sh(&format!("cd ../forge; {script}; git push -q"));
    project.judge("gate merged --into origin/main")
}

fn after(project: &Project, merge: &str) -> Answer {
    project.sh(&format!(
        "cd ../forge; {merge}; git tag -f landed
        git rm -q notes* j; git commit -qm later; git push -q"
    ));
    project.judge("gate merged --into origin/main")
}

#[test]
fn the_subject_is_the_commit_with_which_it_landed() {
    let merges = [
        "git merge -q origin/topic -m merge",
        "git merge -q --squash origin/topic; git commit -qm squash",
        "git cherry-pick main..origin/topic",
        "git mv notes notes2; git commit -qm move; git merge -q --squash origin/topic; git commit -qm s",
    ];
    for merge in merges {
        let project = proposed();
        let landed = after(&project, merge).green().report["subject"]["commit"].clone();
        assert_eq!(landed, project.sh("git -C ../forge rev-parse landed").trim(), "{merge}");
    }
}

#[test]
fn part_of_a_change_has_not_landed() {
    after(&proposed(), "git cherry-pick origin/topic").red("not-landed");
}

#[test]
fn a_commit_with_no_change_is_not_everywhere() {
    let project = proposed();
    project.sh("git switch -q main; git commit -q --allow-empty -m release");
    project.judge("gate merged --into origin/main").red("not-landed");
    project.judge("gate merged --into origin/main -- git push -qf").green();
}

#[test]
fn the_commit_is_chosen_before_the_command_and_the_branch_read_after() {
    let project = proposed();
    project.judge("gate merged --into main -- git switch -q main").red("not-landed");
    let merge = "-- sh -c 'git merge -q topic; git branch -qD topic'";
    project.judge(&format!("gate merged --into main --commit topic {merge}")).green();
    for remote in ["origin/main", "@{upstream}", "origin/HEAD"] {
        project.judge(&format!("gate merged --into {remote}")).red("not-landed");
    }
}

#[test]
fn a_branch_that_cannot_be_read_is_untrusted() {
    let project = proposed();
    project.judge("gate merged --into origin/mian").untrusted("remote-unreadable");
    project.judge("gate merged --into mian").untrusted("git-failed");
    let shallow = "git clone -q --depth 1 -b topic \"file://$PWD/../remote.git\" ../ci; cd ../ci
        truegreen --format json gate merged --into origin/main";
    project.try_sh(shallow).answer().untrusted("shallow-history");
    project.judge("gate merged --into origin/topic").green();
    project
        .judge("gate merged --into origin/topic -- rm -rf ../remote.git")
        .untrusted("remote-unreadable");
}

const SQUASH: &str = "git merge -q --squash origin/topic; git commit -qm squash";

#[test]
fn a_reverted_change_is_not_merged_until_it_is_restored() {
    let landings = [
        ("git merge -q origin/topic -m merge", "-m 1 HEAD"),
        (SQUASH, "HEAD"),
        ("git cherry-pick main..origin/topic", "HEAD HEAD~"),
    ];
    for (merge, target) in landings {
        let project = proposed();
        then(&project, &format!("{merge}; git revert -n {target}; git commit -qm 'Back out'"))
            .red("not-landed")
            .mentions("reverted by");
        then(&project, "echo k >>notes; git commit -qam k").red("not-landed");
        then(&project, "git checkout origin/topic .; git commit -qm again").green();
        then(&project, "echo better >'i [1]'; git commit -qam edit").green();
    }
}

#[test]
fn a_merge_that_drops_the_change_has_not_landed_it() {
    then(&proposed(), "git merge -q -s ours origin/topic -m merge").red("not-landed");
}

#[test]
fn a_change_that_was_moved_or_rewritten_is_still_merged() {
    let edits = [
        "git mv notes moved; git mv i* also-moved",
        "git checkout HEAD~ notes; echo other >>notes; echo other >'i [1]'",
    ];
    for edit in edits {
        then(&proposed(), &format!("{SQUASH}; {edit}; git commit -qam edit")).green();
    }
}

#[test]
fn a_revert_is_found_by_its_message_after_a_rename() {
    let project = proposed();
    let moved = "git mv notes moved; git commit -qm move";
    then(&project, &format!("{SQUASH}; {moved}; git revert --no-edit HEAD~")).red("not-landed");
    then(&project, "git revert --no-edit HEAD").green();
}

#[test]
fn a_squash_must_have_the_commit_that_undid_a_part_of_the_branch() {
    let project = proposed();
    project.sh("git rm -q i*; git commit -qm undo");
    then(&project, SQUASH).red("not-landed").mentions("earlier state");
    then(&project, "git rm -q i*; git commit -qm follow-up").green();

    let project = proposed();
    project.sh("git rm -q i*; git commit -qm undo; git push -q origin topic");
    then(&project, &format!("git fetch -q; {SQUASH}")).green();
}
