//! The base's checks are tried in a copy before any agent works.

use super::*;

/// `deps` and a few other paths are ignored, and in the checkout.
fn with_check(check: &str) -> Project {
    let project = Project::new().file(".gitignore", "deps\ndata\n*.tmp\n");
    let steps = step("work", "files", WORK, "")
        + &step("test", "check", "", "fix = 'echo fix >>$OUT/calls'");
    let project = bare(project, &["carry = []", &format!("[check.unit]\n{check}"), &steps]);
    let project =
        project.file("deps/suite", "#!/bin/sh\necho 1..1; echo ok 1 - a").file("data/rows", "1");
    project.file("a.tmp", "").file("z.tmp", "")
}

fn carry(project: &Project, paths: &str) {
    project.write("truegreen.toml", project.read("truegreen.toml").replace("carry = []", paths));
    project.sh("git commit -qam carry && truegreen pipeline remove r");
}

#[test]
fn it_names_just_what_a_check_needs_and_that_is_enough() {
    let checks = [
        ("command = 'deps/suite'", r#"carry = ["deps"]"#),
        ("command = 'test -e data/rows && deps/suite'", r#"carry = ["data", "deps"]"#),
        (
            "command = 'echo 1..1; test -e data/rows || printf \"not \"; echo ok 1'",
            r#"carry = ["data"]"#,
        ),
        ("command = 'cat data/rows'\nsilent = 'a linter'", r#"carry = ["data"]"#),
    ];
    for (check, advice) in checks {
        let project = with_check(check);
        let answer = project.judge(RUN).untrusted("cannot-start").mentions(advice);
        answer.item("test", "unknown").item("work", "stalled");
        assert_eq!(calls(&project), "");
        carry(&project, advice);
        project.judge(RUN).green();
    }
}

#[test]
fn a_check_that_fails_with_or_without_ignored_files_is_the_task() {
    let fails = "command = 'echo 1..1; test -e note || printf \"not \"; echo ok 1'";
    let flaky = "command = 'echo 1..1; mkdir $OUT/once 2>&- && printf \"not \"; echo ok 1'";
    for check in [fails, flaky, "command = 'test -e note'\nsilent = 'a linter'"] {
        with_check(check).judge(RUN).green();
    }
}

#[test]
fn a_program_that_is_nowhere_stops_the_run_until_it_is_installed() {
    for check in ["command = '$OUT/tool'", "command = '$OUT/tool'\nsilent = 'a linter'"] {
        let project = with_check(check);
        project.judge(RUN).untrusted("cannot-start").mentions("exited 127");
        project.judge(STATUS).untrusted("cannot-start");
        assert_eq!(calls(&project), "");
        project.sh("cp deps/suite $OUT/tool");
        project.judge(RESUME).green();
    }
}

#[test]
fn a_fix_is_not_called_for_a_first_step_that_cannot_start() {
    let test = step("test", "check", "", "fix = 'echo fix >>$OUT/calls'");
    let project = bare(Project::new(), &["[check.unit]\ncommand = 'no-such-runner'", &test]);
    project.judge(RUN).untrusted("cannot-start");
    assert_eq!(calls(&project), "");
}

#[test]
fn the_base_runs_once_and_first_unless_it_needs_approval() {
    let check = "[check.unit]\ncommand = 'echo suite >>$OUT/calls; echo 1..1; echo ok 1'";
    for (more, wanted) in [("", "suite work suite"), ("approval = true", "work")] {
        let steps = step("work", "files", WORK, "") + &step("test", "check", "", more);
        let project = bare(Project::new(), &[check, &steps]);
        project.judge(RUN);
        assert_eq!(calls(&project), wanted);
    }
}

#[test]
#[ignore = "needs pytest"]
fn tests_that_load_only_with_an_ignored_file_are_told_from_tests_written_first() {
    let project = |module: &str| {
        let project = Project::new().file(".gitignore", "version.py\n__pycache__\n.pytest_cache\n");
        let test = format!("import {module}\n\ndef test_it():\n    assert {module}.x == 1\n");
        let steps =
            step("work", "files", "echo x = 1 >asked.py", "") + &step("test", "check", "", "");
        let project =
            bare(project.file("test_it.py", test), &["[check.unit]\ncommand = 'pytest'", &steps]);
        project.file("version.py", "x = 1")
    };
    project("version").judge(RUN).untrusted("cannot-start").mentions(r#"carry = ["version.py"]"#);
    project("asked").judge(RUN).green();
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_refused_write_points_to_writable() {
    let check = "[check.unit]\ncommand = 'touch /truegreen-test-cache && echo 1..1 && echo ok 1'\n";
    let steps = step("work", "files", WORK, "") + &step("test", "check", "", "");
    let project = ready(Project::new().var("LC_ALL", "C"), &format!("{check}{steps}"));
    project.judge(RUN).untrusted("cannot-start").mentions("`writable`");
}
