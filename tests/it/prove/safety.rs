//! What a proof must leave alone, and must not leave behind.

use std::process::Stdio;

use super::{project, prove, sandboxed};
use crate::support::{Project, eventually};

const HONEST: &str = "grep -qx ready state.txt";

fn leaves_the_project_alone(project: Project) {
    let script = format!(
        "set -e; {HONEST}; mkdir node_modules/.cache locked; chmod 500 locked; echo ran >>latest/log
        echo ran >\"${{XDG_TOP:?}}/summary\"; git tag once; rm -r state.txt node_modules/tool"
    );
    let top = project.dir().display().to_string();
    let project = project
        .var("XDG_TOP", &top)
        .file("state.txt", "ready\n")
        .file("logs/log", "")
        .file(".gitignore", "node_modules\n")
        .file("node_modules/tool/index.js", "")
        .file("check.sh", &script)
        .committed();
    project.sh("ln -s \"$PWD/logs\" latest; cp -R . ../before");
    project.judge("prove -- sh check.sh").green().item("file:state.txt", "passed");
    assert_eq!(project.sh("diff -r ../before .; ls -A ../tmp"), ".keep\n");
}

#[test]
fn the_project_is_left_alone() {
    leaves_the_project_alone(project());
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_project_is_left_alone_in_the_sandbox() {
    leaves_the_project_alone(sandboxed());
}

fn with_a_fixed_path(project: Project) -> Project {
    let place = project.path("history").display().to_string();
    project.file("state.txt", "ready\n").file("place", place)
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_write_by_a_fixed_path_stays_in_the_sandbox() {
    let project = with_a_fixed_path(sandboxed());
    prove(&project, "", &format!("echo >\"$(cat place)\"; {HONEST}")).green();
    assert!(!project.path("history").exists());
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_check_may_remove_a_dependency_folder() {
    let project = sandboxed().file("state.txt", "ready\n").file("node_modules/a.js", "");
    prove(&project, "", &format!("rm -r node_modules && {HONEST}")).green();
    assert!(project.path("node_modules/a.js").exists());
}

#[test]
fn a_fault_starts_nothing_new() {
    let records = "#!/bin/sh\n[ \"$1\" = version ] || touch \"$XDG_OUTSIDE\"\n";
    let project = project()
        .file("../bin/tool", "#!/bin/sh\n")
        .file("../bin/fetcher", records)
        .file("../bin/manager", records);
    let script = "manager version; command -v tool || fetcher tool || manager install tool; tool";
    prove(&project, "--unconfined records", script).green().item("program:tool", "passed");
    assert!(!project.path("../outside").exists());
}

#[test]
fn a_green_run_after_a_refusal_is_only_suspect() {
    let project = project()
        .file("src/a.c", "int a;\n")
        .file("../bin/linter", "#!/bin/sh\n! grep -r XXX src\n")
        .file("../bin/spare", "#!/bin/sh\n");
    let script = "if command -v linter; then linter; else spare XXX || true; fi";
    prove(&project, "", script)
        .green()
        .item("program:linter", "suspect")
        .mentions("`spare`, which was refused");
}

/// The check holds a pipe open for as long as any of its processes lives.
fn leaves_nothing_behind(project: Project, signal: &str) {
    project.write("check.sh", "sleep 600 & echo started >&3; wait");
    project.sh("mkfifo ../outside");
    let start = ["-c", "exec truegreen prove -- sh check.sh 3>../outside"];
    let mut proof = project.command("sh").args(start).stdout(Stdio::null()).spawn().unwrap();
    let script = format!("exec <../outside; read -r _; kill -s {signal} {}; cat", proof.id());
    project.sh(&script);
    assert!(!proof.wait().unwrap().success());
    eventually("the copy is removed", || project.sh("ls -A ../tmp") == ".keep\n");
}

#[test]
fn a_signal_or_a_kill_leaves_no_copy_and_no_process() {
    leaves_nothing_behind(project(), "TERM");
    leaves_nothing_behind(project(), "KILL");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_kill_leaves_nothing_in_the_sandbox() {
    leaves_nothing_behind(sandboxed(), "KILL");
}
