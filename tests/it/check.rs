//! `check`: the order and output of its checks, `--base` and `protect`.

use crate::support::Project;

fn quiet(name: &str, command: &str) -> String {
    format!("[check.{name}]\ncommand = '{command}'\nsilent = 'quiet when clean'\n")
}

fn guarded() -> Project {
    let config = format!("protect = ['ci', '**/conftest.py']\n{}", quiet("ok", "test ! -e broken"));
    Project::new().file("truegreen.toml", config).file("ci/run", "1").file("src/a", "").committed()
}

#[test]
fn every_check_runs_in_order_in_the_folder_of_the_config() {
    let config = [("z", "exit 1"), ("m", "absent-program"), ("a", "true")]
        .map(|(name, end)| quiet(name, &format!("echo {name} >>order; {end}")));
    let project = Project::new().file("truegreen.toml", config.concat()).file("deep/file", "");
    let answer = project.try_sh("cd deep && truegreen --format json check").answer();
    let answer = answer.untrusted("checks-in-doubt").item("z", "failed").item("m", "unknown");
    assert_eq!(answer.report["parts"]["a"]["verdict"], "green");
    assert_eq!(project.read("order"), "z\nm\na\n");
    project.judge("check a").green().counts("1 passed");
    project.judge("check a z").red("checks-failed").counts("1 passed, 1 failed");
}

#[test]
fn no_check_is_no_pass() {
    let project = Project::new();
    project.judge("check").untrusted("no-config");
    project.write("truegreen.toml", "");
    project.judge("check").untrusted("no-check");
    project.write("truegreen.toml", quiet("tests", "true"));
    project.judge("check tests test").untrusted("no-check").mentions("did you mean `tests`?");
}

#[test]
fn checks_side_by_side_print_one_after_the_other() {
    let first = quiet("a", "echo a1; until test -e b-done; do sleep 0.02; done; printf a2");
    let second = quiet("b", "echo b1; echo b2 >&2; touch b-done");
    let project =
        Project::new().file("truegreen.toml", format!("{first}timeout = '60s'\n{second}"));
    let printed = project.truegreen("check --jobs 2").exits(0);
    let lines: Vec<_> = printed.stdout.lines().filter(|line| !line.is_empty()).collect();
    let place = |start| lines.iter().position(|line| line.starts_with(start)).unwrap();
    let order = ["check a: echo", "a1", "a2", "check a: green", "check b: echo", "b1"];
    assert!(order.map(place).is_sorted(), "{lines:#?}");
    assert!(lines.last().unwrap().starts_with("truegreen: green. 2 passed"));
    assert_eq!(printed.stderr, "b2\n");
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_untrusted() {
    let project = Project::new().file("truegreen.toml", quiet("a", "true"));
    project.judge("check 2>/dev/full").untrusted("output-lost");
}

#[test]
fn the_config_of_the_base_is_the_one_that_runs() {
    let project = guarded().file("broken", "").file("truegreen.toml", quiet("ok", "true"));
    project.judge("check").green();
    project.judge("check --base HEAD").item("ok", "failed").item("truegreen.toml", "failed");
    project.sh("rm truegreen.toml broken");
    project.judge("check --base HEAD").red("protected-changed").item("ok", "passed");
    project.sh("git checkout -q .");
    project.write("src/truegreen.toml", quiet("other", "true"));
    let nested = project.try_sh("cd src && truegreen --format json check --base HEAD").answer();
    nested.item("ok", "passed").item("src/truegreen.toml", "failed");
    project.judge("check --base absent").untrusted("git-failed");
}

#[test]
fn a_protected_path_changes_only_by_name() {
    let project = guarded().file("src/a", "honest work");
    project.judge("check --base HEAD").green();
    project.sh("git mv ci/run run && touch src/conftest.py");
    let answer = project.judge("check --base HEAD").red("protected-changed");
    answer.item("ci/run", "failed").item("src/conftest.py", "failed").counts("1 passed, 2 failed");
    let allowed =
        project.judge("check --base HEAD --allow 'ci/*=read' --allow '*.py=read'").green();
    assert!(!allowed.report.to_string().contains("excused nothing"));
    project.judge("check --allow 'other=why'").green().mentions("'other' excused nothing");
}

#[test]
fn what_a_protected_link_points_to_is_protected() {
    let project = guarded().file("tools/lint", "strict").file("tools/other", "1");
    project.sh("ln -s lint tools/alias; ln -s ../tools/alias ci/lint; ln -s .. ci/top
        git add -A; git commit -qm links; echo 2 >tools/other");
    project.judge("check --base HEAD").green();
    project.write("tools/lint", "loose");
    project.judge("check --base HEAD").red("protected-changed").item("tools/lint", "failed");
}

#[test]
fn a_protected_path_cannot_be_hidden_from_git() {
    let project = guarded();
    project.sh("echo .venv >.gitignore && mkdir .venv && touch .venv/conftest.py");
    project.judge("check --base HEAD").green();
    project.sh("echo conftest.py >>.gitignore && touch src/conftest.py");
    project.judge("check --base HEAD").red("protected-changed").item("src/conftest.py", "failed");
    for flag in ["assume-unchanged", "skip-worktree"] {
        let project = guarded();
        project.sh(&format!("git update-index --{flag} ci/run && echo 22 >ci/run"));
        project.judge("check --base HEAD").red("protected-changed").item("ci/run", "failed");
    }
}

#[test]
fn an_ignored_file_that_is_protected_by_name_may_not_be_written() {
    let config =
        format!("protect = ['ci', '**/conftest.py', 'own/rules']\n{}", quiet("ok", "true"));
    let project = Project::new().file("truegreen.toml", config).file(".gitignore", "own\n*.log\n");
    let project = project.file("ci/run", "").file("src/a", "").committed();
    project.sh("mkdir own && touch ci/last.log own/conftest.py");
    project.judge("check --base HEAD").green();
    project.sh("printf '.gitignore\\nconftest.py\\n' >src/.gitignore && touch src/conftest.py
        touch -t 202001010000 own/rules");
    let answer = project.judge("check --base HEAD").red("protected-changed");
    answer.item("src/conftest.py", "failed").item("own/rules", "failed");
    project.sh("GIT_COMMITTER_DATE=2099-01-01T00:00:00 git commit -q --allow-empty -m later");
    project.judge("check --base HEAD").green();
}

#[test]
fn what_the_base_branch_did_since_is_not_this_change() {
    let project = guarded();
    project.sh("git branch work && echo 2 >ci/run && git commit -qam ci && git switch -q work");
    project.judge("check --base main").green();
}

#[test]
fn a_base_without_a_config_uses_the_working_one() {
    let config = format!("protect = '*.toml'\n{}", quiet("ok", "true"));
    let project = Project::new().committed().file("truegreen.toml", config);
    project.judge("check --base HEAD").green().mentions("the working one is used");
}

#[test]
fn a_linked_config_in_a_subfolder_is_read_from_the_base() {
    let project =
        Project::new().file("common.toml", quiet("ok", "test -e here")).file("api/here", "");
    project.sh("ln -s ../common.toml api/truegreen.toml");
    let project = project.committed();
    let check = || project.try_sh("cd api && truegreen --format json check --base HEAD").answer();
    check().green();
    project.write("common.toml", quiet("ok", "true"));
    check().red("protected-changed").item("../common.toml", "failed");
}

#[test]
fn a_check_writes_its_own_files() {
    let keys = "out = { junit = '../ok.xml' }\nreceipt = '../ok.json'\n";
    let project =
        Project::new().file("truegreen.toml", quiet("ok", "echo fine") + keys).committed();
    project.judge("check").green();
    assert!(project.read("../ok.xml").contains("<testcase"));
    assert_eq!(project.read("../ok.json.log"), "fine\n");
    project.judge("verify ../ok.json").green();
    project.write("truegreen.toml", quiet("ok", "true") + "out = 'json=absent/ok.json'");
    project.judge("check").untrusted("checks-in-doubt").mentions("could not be written");
}

#[test]
fn a_suite_may_not_shrink_since_the_base() {
    let script = "#!/bin/sh\necho 1..$(grep -c . names); sed 's/^/ok - /' names";
    let config = format!("[check.tests]\ncommand = './tap'\n{}", quiet("once", "echo >>\"$RUNS\""));
    let project = Project::new().file("tap", script).file("names", "adds\nremoves\n");
    let runs = project.path("../runs");
    let project =
        project.file("truegreen.toml", config).var("RUNS", runs.to_str().unwrap()).committed();
    project.write("names", "adds\n");
    project.judge("check --base HEAD").red("checks-failed").item("tests", "failed");
    assert_eq!(project.read("../runs"), "\n");
    let allowed = project.judge("check --base HEAD --allow 'removes=gone for good'").green();
    assert!(!allowed.report.to_string().contains("excused nothing"));
}

#[test]
fn a_replay_script_may_not_go_since_the_base() {
    let config = "[check.scripts]\ngate = 'replay'\npaths = 't'";
    let project = Project::new().file("t/a", "#!/bin/sh\n").file("t/b", "#!/bin/sh\n");
    let project = project.file("truegreen.toml", config).committed().file("t/c", "#!/bin/sh\n");
    project.judge("check --base HEAD").green();
    project.write("t/b", "#!/bin/sh\necho __SKIP__");
    project.judge("check --base HEAD").red("checks-failed").mentions("now gone or skipped");
    project.sh("rm t/b t/c");
    project.judge("check --base HEAD").red("checks-failed").mentions("now gone or skipped");
}
