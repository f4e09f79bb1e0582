//! A person at a terminal, played by util-linux's `script`.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use crate::recorded::transcript;
use crate::support::{Project, eventually};

/// Runs a bash script on a new terminal, and types each reply once its prompt has appeared.
/// Returns the screen.
fn at_terminal(project: &Project, script: &str, dialogue: &[(&str, &str)]) -> String {
    project.write("session", script);
    let mut command = project.command("script");
    command
        .args(["-qefc", "exec env --default-signal bash session", "/dev/null"])
        .env("TERM", "xterm");
    let screen = File::create(project.path("screen")).unwrap();
    let mut terminal = command.stdin(Stdio::piped()).stdout(screen).spawn().unwrap();
    for (prompt, reply) in dialogue {
        eventually(prompt, || project.read("screen").contains(prompt));
        terminal.stdin.as_ref().unwrap().write_all(reply.as_bytes()).unwrap();
    }
    eventually("the session ends", || terminal.try_wait().unwrap().is_some());
    terminal.wait().unwrap();
    project.read("screen")
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_prompt_gets_the_terminal_and_the_shell_gets_it_back() {
    let script = "truegreen run --expect 'got sesame' -- sh -c 'echo word?; read w; echo got $w' && echo next? && read w && echo then $w";
    let screen =
        at_terminal(&Project::new(), script, &[("word?", "sesame\n"), ("next?", "more\n")]);
    assert!(screen.contains("then more"), "{screen}");
}

#[test]
#[ignore = "needs util-linux's script"]
fn ctrl_c_ends_the_loop_around_truegreen_also_at_a_prompt() {
    for command in ["echo waiting; exec sleep 600", "read w; echo waiting; read w"] {
        let script = format!(
            "for n in 1 2; do echo begin; truegreen run -- sh -c '{command}'; echo went on; done"
        );
        let screen = at_terminal(&Project::new(), &script, &[("begin", "\n"), ("waiting", "\x03")]);
        assert!(screen.contains("SIGINT") && !screen.contains("went on"), "{screen}");
    }
}

#[test]
#[ignore = "needs util-linux's script"]
fn ctrl_z_gives_the_shell_back_and_fg_resumes_also_at_a_prompt() {
    for wait in
        ["echo waiting; until [ -e go ]; do sleep 0.05; done", "read w; echo waiting; read w"]
    {
        let script = format!(
            "set -m; echo begin\ntruegreen run --expect finished -- sh -c '{wait}; echo fini''shed'\necho back in $?; touch go; fg; echo ended $?"
        );
        let dialogue = [("begin", "\n"), ("waiting", "\x1a"), ("back in 14", "\n")];
        let screen = at_terminal(&Project::new(), &script, &dialogue);
        assert!(screen.contains("ended 0"), "{screen}");
    }
}

#[test]
#[ignore = "needs util-linux's script"]
fn the_report_is_coloured_only_where_that_is_wanted() {
    let is_coloured = |before: &str, after: &str| {
        let script = format!("{before} truegreen run -- printf '1..1\\nok 1\\n' {after}");
        at_terminal(&Project::new(), &script, &[]).contains('\x1b')
    };
    assert!(is_coloured("", ""));
    assert!(!is_coloured("NO_COLOR=1", ""));
    assert!(!is_coloured("TERM=dumb", ""));
    assert!(!is_coloured("", "| cat"));
}

const SEES: &str = "for fd in 1 2; do [ -t $fd ] && echo $fd is a terminal; done; echo ran";

#[test]
#[ignore = "needs util-linux's script"]
fn each_stream_is_a_terminal_only_if_it_leads_to_one() {
    let screen = |project: Project, after: &str| {
        at_terminal(&project, &format!("truegreen run --expect ran -- sh -c '{SEES}' {after}"), &[])
    };
    assert!(
        screen(Project::new(), "").starts_with("1 is a terminal\r\n2 is a terminal\r\nran\r\n")
    );
    assert!(screen(Project::new(), "| cat").starts_with("2 is a terminal\r\nran"));
    // There pnpm would fold the results away.
    assert!(screen(Project::new().file("pnpm-workspace.yaml", ""), "").starts_with("ran"));
}

#[test]
#[ignore = "needs util-linux's script"]
fn in_a_workspace_only_what_may_fold_results_away_gets_pipes() {
    let sees_terminal = |program: &str, arguments: &str| {
        let project = Project::new()
            .file("pnpm-workspace.yaml", "")
            .file("package.json", r#"{"scripts": {"test": "jest", "all": "pnpm -r test"}}"#)
            .file(program, format!("#!/bin/sh\n{SEES}\n"));
        let script = format!("PATH=$PWD:$PATH truegreen run -- {program} {arguments}");
        at_terminal(&project, &script, &[]).contains("1 is a terminal")
    };
    assert!(sees_terminal("pnpm", "test"));
    assert!(sees_terminal("pnpm", "-r --stream test"));
    assert!(sees_terminal("cargo", "nextest run"));
    assert!(!sees_terminal("pnpm", "run all"));
}

#[test]
#[ignore = "needs util-linux's script"]
fn the_command_sees_the_size_of_the_terminal_and_its_changes() {
    let command = "trap 'stty size <&1; exit' WINCH; stty size <&1; touch ready; while :; do sleep 0.05; done";
    let script = "stty rows 30 cols 100
        (until [ -e ready ]; do sleep 0.05; done; stty -F /dev/tty cols 50) &
        truegreen run --expect '30 50' -- sh sizes; echo ended $?";
    let screen = at_terminal(&Project::new().file("sizes", command), script, &[]);
    assert!(screen.starts_with("30 100\r\n30 50\r\n") && screen.contains("ended 0"), "{screen}");
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_pager_gets_its_keys_through_standard_error_also_after_a_prompt() {
    let pager =
        "old=$(stty -g <&2); stty -icanon -echo <&2; echo more?; k=$(head -c1 <&2); stty $old <&2";
    for before in ["", "read w;"] {
        let project = Project::new().file("pager", format!("{before} {pager}; echo got $k"));
        let script = "echo begin; old=$(stty -g); truegreen run --expect 'got q' -- sh pager && [ $old = $(stty -g) ] && echo restored";
        let first = if before.is_empty() { "" } else { "\n" };
        let screen = at_terminal(&project, script, &[("begin", first), ("more?", "q")]);
        assert!(screen.contains("restored"), "{screen}");
    }
}

#[test]
#[ignore = "needs util-linux's script"]
fn totals_that_a_progress_display_erases_do_not_count() {
    let drawn =
        "Tests:       1 passed, 1 total\n\x1b[1A\x1b[2KTests:       1 failed, 1 passed, 2 total\n";
    let project = Project::new().file("log", drawn);
    let screen = at_terminal(&project, "truegreen run -- cat log", &[]);
    assert!(screen.starts_with(&drawn.replace('\n', "\r\n")), "{screen}");
    assert!(screen.contains("1 of 2 tests failed"), "{screen}");
}

#[test]
#[ignore = "needs util-linux's script"]
fn the_reporter_that_bats_picks_at_a_terminal_is_read() {
    let project = Project::new().file("log", transcript("bats/pretty-timed.stdout"));
    let screen = at_terminal(&project, "truegreen run -- cat log", &[]);
    assert!(screen.contains("2 passed, 0 failed, 1 skipped (bats)"), "{screen}");
}
