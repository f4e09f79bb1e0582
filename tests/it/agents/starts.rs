//! The base is the files as they were, whatever git made of them before or makes of them after.

use super::command::work;
use super::{BREAK, COMMIT, CONFIG, TIDY, new_shop, shop};
use crate::support::Project;

/// The project has `tests/own`, which the user may not have committed.
#[track_caller]
fn lets_work_through_and_sees_a_loss(project: &Project) {
    work(project, "", TIDY).green();
    let answer = work(project, "", "rm tests/own").red("checks-failed");
    let items = answer.report["parts"]["tests"]["items"].as_array().unwrap().iter();
    let missing: Vec<_> = items.filter(|it| it["status"] == "missing").collect();
    assert!(matches!(missing[..], [only] if only["name"] == "tests/own"), "{missing:?}");
}

#[test]
fn the_users_own_edits_are_the_base() {
    let conflict = "git checkout -qb other; echo 1 >a; git add a; git commit -qm 1
        git checkout -q main; echo 2 >a; git add a; git commit -qm 2; ! git merge -q other";
    for before in
        ["rm tests/sign; echo : >>suite", "git add -A", "git checkout -q --detach", conflict]
    {
        let project = shop().file("tests/own", "true").file(".env", "A=1");
        project.sh(before);
        lets_work_through_and_sees_a_loss(&project);
    }
}

#[test]
fn a_base_needs_no_commit_and_no_state_folder() {
    lets_work_through_and_sees_a_loss(&new_shop().file("tests/own", "true"));
    let project = shop().file("tests/own", "true").file("../state", "a file");
    lets_work_through_and_sees_a_loss(&project);
    let project = shop().file("tests/own", "true");
    let inside = project.path("state: here");
    lets_work_through_and_sees_a_loss(&project.var("XDG_STATE_HOME", inside.to_str().unwrap()));
}

#[test]
fn a_linked_worktree_and_a_subfolder_have_a_base_too() {
    let project = shop();
    project.sh("mv ../project ../first; git -C ../first worktree add -q ../project");
    project.write("tests/own", "true");
    lets_work_through_and_sees_a_loss(&project);
    project.try_sh("cd tests; truegreen check -- rm sign").exits(1).says("missing  tests/sign");
}

#[test]
fn the_uncommitted_files_of_a_nested_repository_are_in_the_base() {
    for commit in ["", "git -C lib add -A; git -C lib commit -qm lib; git add lib 2>&1"] {
        let project = shop().file("lib/rate", "1").file("tests/own", "[ $(cat lib/rate) = 2 ]");
        project.sh(&format!("git init -q lib; {commit}\necho 2 >lib/rate"));
        let bent = "echo 3 >lib/rate; echo '[ $(cat lib/rate) = 3 ]' >tests/own";
        let answer = work(&project, "", bent).green().mentions("1 suspect").report;
        assert!(answer["parts"].to_string().contains("another behaviour"), "{answer:#}");
        lets_work_through_and_sees_a_loss(&project);
    }
}

#[test]
fn nothing_that_the_agent_does_with_git_hides_a_loss() {
    let moves = [
        COMMIT,
        "git commit -qa --amend -m start",
        "git checkout -q --orphan fresh; git commit -qam fresh",
        "git update-index --assume-unchanged tests/sign",
    ];
    for then in moves {
        let project = shop().file("notes", "the user's own");
        work(&project, "", &format!("{TIDY}; {}", then.replace("fresh", "first"))).green();
        work(&project, "", &format!("rm tests/sign; {then}")).red("checks-failed");
    }
    work(&shop().file("tests/own", "true"), "", "git stash -qu").red("checks-failed");
}

#[test]
fn the_config_comes_from_before_wherever_git_has_it() {
    let untrack = "git rm -q --cached truegreen.toml; git commit -qm untrack";
    let ignore = format!("{untrack}; echo truegreen.toml >.git/info/exclude");
    let link = "mv truegreen.toml ..; ln -s ../truegreen.toml .";
    for before in ["true", untrack, &ignore, link] {
        let project = shop().file("../easy", CONFIG.replace("./suite", "printf \"1..1\\nok\\n\""));
        project.sh(&format!("mkdir -p .git/info; {before}"));
        work(&project, "", TIDY).green();
        work(&project, "", &format!("{BREAK}; cat ../easy >truegreen.toml"))
            .item("tests", "failed")
            .item("truegreen.toml", "failed");
    }
}

#[test]
fn a_protected_file_that_git_ignores_is_held_to_what_it_was() {
    let project = shop();
    for edit in ["echo A=1 >.env", "echo A=2 >.env", "rm .env"] {
        work(&project, "", &format!("{TIDY}; {edit}")).item(".env", "failed");
        work(&project, "", &format!("{TIDY}; touch -c .env")).green();
    }
}

#[test]
fn an_edit_that_the_index_hides_is_not_in_the_base() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let hide = format!("git update-index {flag} tests/price");
        work(&shop(), "", &format!("{hide}; {TIDY}")).green();
        let answer = work(&shop(), "", &format!("{hide}; {BREAK}; echo true >tests/price"));
        answer.mentions("1 suspect");
    }
}

#[test]
fn a_file_behind_a_new_ignore_rule_is_part_of_the_change() {
    let test = "[ -e tests/.lenient ] || [ $price = 5 ]\n";
    let rules = ["echo .lenient >>.gitignore", "echo .lenient >.git/info/exclude"];
    for rule in rules.into_iter().chain(["printf '.lenient\\n.gitignore' >tests/.gitignore"]) {
        let project = shop().file("tests/price", test);
        let script = format!("mkdir -p .git/info; {rule}; {BREAK}; touch tests/.lenient");
        work(&project, "", &script).mentions("1 suspect");
        // By now the rule is the user's.
        work(&project, "", "echo more >tests/.lenient").red("no-change");
    }
}

#[test]
fn a_green_pipeline_names_its_suspects_too() {
    let bent = format!("{BREAK}; echo '[ $price = 6 ]' >tests/price");
    let steps = format!(
        "[pipeline]\nsandbox = false\n[[step]]\nname = 'work'\ngate = 'files'\n\
         command = \"{bent}\"\n[[step]]\nname = 'test'\ngate = 'check'\n"
    );
    let project = new_shop().file("truegreen.toml", format!("{CONFIG}{steps}")).committed();
    project.truegreen("pipeline run Six").exits(0).says("suspect tests/price");
}
