//! Commit, CI, merge and deploy.

use super::*;
use crate::stand_in::{GitHub, Pull, Repo, Run};

#[test]
fn the_commit_must_be_the_tree_that_was_judged() {
    let ship = step("ship", "commit", &format!("echo late >>note; {COMMIT}"), "");
    let project = bare(Project::new(), &[&step("work", "files", WORK, ""), &ship]);
    project.judge(RUN).red("other-tree").mentions("note");
    assert_eq!(project.sh("git branch --list 'truegreen/*'"), "");
}

#[test]
fn the_checkout_is_neither_used_nor_touched() {
    let (work, ship) = (step("work", "files", WORK, ""), step("ship", "commit", COMMIT, ""));
    let project = bare(Project::new(), &[&work, &ship]).file("truegreen.toml", "broken");
    let project = project.file("note", "mine").file(".git/hooks/pre-commit", "#!/bin/sh\nexit 1");
    let look = || project.sh("git status --porcelain --branch; git diff; cat note .git/config");
    let before = look();
    let from_a_hook = "GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index truegreen";
    project.try_sh(&format!("{from_a_hook} {RUN}")).exits(0).says("uncommitted changes");
    assert_eq!((look(), project.sh("git show truegreen/r:note")), (before, "hello\n".into()));
    project.truegreen("pipeline remove r").exits(0);
    project.judge(RUN).untrusted("run-taken").mentions("branch");
}

#[test]
fn a_deploy_that_did_nothing_runs_again_only_when_asked() {
    let (work, ship) = (step("work", "files", WORK, ""), step("ship", "commit", COMMIT, ""));
    let live = step("live", "deployed", &format!("mkdir $OUT/once || {DEPLOY}"), PROBE);
    let project = bare(Project::new(), &[&work, &ship, &live]);
    project.judge(RUN).red("not-live");
    project.judge(RESUME).untrusted("waiting");
    assert_eq!(calls(&project), "work ship live");
    project.truegreen("pipeline approve r").exits(0);
    project.judge(RESUME).green();
}

#[test]
fn steps_after_a_squash_are_about_what_landed() {
    let github = GitHub::with([Repo::new("acme/app")]);
    let squash =
        "git push -q origin $(git commit-tree HEAD^{tree} -p HEAD^ -m squash):refs/heads/main";
    let project = bare(
        github.project(),
        &[
            &step("work", "files", WORK, ""),
            &step(
                "ship",
                "commit",
                &format!("{COMMIT} && git push -q origin HEAD"),
                "pushed = true",
            ),
            &step("ci", "ci", "", "repo = 'acme/app'\nfix = 'echo fix >>$OUT/calls'"),
            &step("merge", "merged", squash, "repo = 'acme/app'"),
            &step("live", "deployed", DEPLOY, PROBE),
        ],
    );
    project.judge(RUN).item("ship", "passed").item("ci", "unknown");
    let tip =
        |branch| project.sh(&format!("git -C ../remote.git rev-parse {branch}")).trim().to_owned();
    let head = tip("truegreen/r");
    let repo = Repo::new("acme/app").workflow("ci", [Run::from("success").at(&head)]);
    github.replace([repo.clone().pull(Pull::open(7, &head))]);
    project.judge(RESUME).red("not-landed").item("ci", "passed");
    github.replace([repo.pull(Pull::open(7, &head).merged_as(&tip("main")))]);
    let answer = project.judge(RESUME).green();
    assert_eq!(project.read("../out/live").trim(), tip("main"));
    assert_eq!(receipt(&project, &answer)["subject"][0]["digest"]["gitCommit"], tip("main"));
    assert_eq!(calls(&project), "work ship merge live");
}

#[test]
fn a_merge_into_a_target_that_moved_is_tested_before_it_is_deployed() {
    for (theirs, status) in [("other", "passed"), ("clash", "failed")] {
        let merge = "git pull -q --rebase origin main && git push -q origin HEAD:main";
        let project = bare(
            Project::new(),
            &[
                "[check.fits]\ncommand = 'test ! -e clash -o ! -e note'\nsilent = 'quiet'",
                &step("work", "files", WORK, ""),
                &step("test", "check", "", ""),
                &step("ship", "commit", COMMIT, ""),
                &step("merge", "merged", merge, "into = 'origin/main'"),
                &step("live", "deployed", DEPLOY, PROBE),
            ],
        );
        project.sh(&format!(
            "echo x >{theirs}; {COMMIT}; git push -q origin main; git reset -q --hard HEAD^"
        ));
        project.judge(RUN).item("merge", status).mentions("only `test` ran on it");
        assert_eq!(calls(&project).ends_with("live"), status == "passed");
    }
}

#[test]
fn a_report_that_cannot_be_written_leaves_no_green_receipt() {
    let project = bare(Project::new(), &[&step("work", "files", WORK, "")]);
    let failed = format!("{RUN} --out json=absent/r.json --receipt ../copy.json");
    let answer = project.judge(&failed).untrusted("undelivered");
    assert_eq!(receipt(&project, &answer)["predicate"]["verdict"], "untrusted");
    assert_eq!(receipt(&project, &project.judge(STATUS))["predicate"]["verdict"], "untrusted");
    let answer = project.judge(&format!("{RESUME} --out json=../r.json")).green();
    assert_eq!(receipt(&project, &answer)["predicate"]["verdict"], "green");
}

#[test]
fn credentials_are_stored_nowhere_and_read_again_on_resume() {
    let look = "git remote get-url origin >$OUT/url; git remote get-url --push origin >>$OUT/url
        git config --get-urlmatch http.extraheader https://git.invalid/a >>$OUT/url
        git config --get-urlmatch http.extraheader https://other.invalid/a >>$OUT/url";
    let ship = step("ship", "commit", look, "approval = true");
    let project = bare(Project::new(), &[&step("work", "files", WORK, ""), &ship]);
    project.sh("git remote set-url origin https://ci:hush-1@git.invalid/a
        git config remote.origin.pushurl https://hush-2@git.invalid/a
        git config http.extraheader 'Authorization: hush-3'");
    project.judge(RUN).untrusted("waiting");
    project.sh("git remote set-url origin https://ci:hush-4@git.invalid/a");
    project.truegreen("pipeline approve r").exits(0);
    project.judge(RESUME).red("not-committed");
    assert_eq!(
        project.read("../out/url"),
        "https://ci:hush-4@git.invalid/a\nhttps://hush-2@git.invalid/a\nAuthorization: hush-3\n"
    );
    project.sh("grep -rq git.invalid ../state/truegreen/runs/r/copies");
    project.try_sh("grep -rl hush- ../state").exits(1);
}

#[test]
fn a_checkout_that_safe_directory_lists_can_be_used() {
    let (work, ship) = (step("work", "files", WORK, ""), step("ship", "commit", COMMIT, ""));
    let project = bare(Project::new(), &[&work, &ship]);
    let global = project.path("../gitconfig");
    let project = project.var("GIT_CONFIG_GLOBAL", global.to_str().unwrap());
    let project = project.var("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    project.judge(RUN).untrusted("git-failed");
    project.sh("git config --global safe.directory \"$PWD\"
        for copy in 1 2; do
            git config --global --add safe.directory \"${PWD%/*}/state/truegreen/runs/r/copies/$copy/tree/project\"
        done");
    project.judge(RUN).green();
}
