//! The wrapper is invisible: streams, endings and signals.

use std::fs::File;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, TRUEGREEN, eventually};

/// Starts `truegreen run FLAGS -- sh -c SCRIPT`, and waits until the script has made `ready`.
fn start(project: &Project, flags: &[&str], script: &str) -> Child {
    let mut command = project.command(TRUEGREEN);
    command.args(["run", "--out", "json=report.json"]).args(flags).args(["--", "sh", "-c", script]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the script starts", || project.path("ready").exists());
    child
}

fn send(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// A process that holds the FIFO `alive` open. Reading it ends when they have all gone, zombie or not.
fn lifeline(project: &Project) -> std::thread::JoinHandle<()> {
    project.sh("mkfifo alive");
    let path = project.path("alive");
    std::thread::spawn(move || drop(File::open(path).unwrap().read_to_end(&mut Vec::new())))
}

#[test]
fn bytes_pass_through_unchanged_and_the_report_starts_a_line() {
    let bytes = b"a\0b\r\n\x1b[31m\xff\xfe\rdone";
    let project = Project::new().file("sent", bytes);
    project.sh("truegreen run --expect done -- sh -c 'cat; cat sent >&2' <sent >out 2>err");
    let out = std::fs::read(project.path("out")).unwrap();
    assert_eq!(out[..bytes.len() + 1], [&bytes[..], b"\n"].concat());
    assert_eq!(std::fs::read(project.path("err")).unwrap(), bytes);
}

#[test]
fn output_does_not_wait_for_a_newline() {
    let project = Project::new();
    let mut child = start(
        &project,
        &["--expect", "done"],
        "printf ...; touch ready; until [ -e go ]; do sleep 0.05; done; echo done",
    );
    let mut dots = [0; 3];
    child.stdout.as_mut().unwrap().read_exact(&mut dots).unwrap();
    project.write("go", "");
    assert_eq!((&dots, child.wait_with_output().unwrap().status.code()), (b"...", Some(0)));
}

#[test]
fn arguments_variables_and_descriptors_are_unchanged() {
    let project = Project::new().file(
        "look",
        "#!/bin/sh\nprintf '<%s>' \"$0\" \"$@\" >&7; env | grep -v ^_= | sort >&7; echo done\n",
    );
    let arguments = "./look '' 'a b' '*' -- --format \"$(printf '\\351')\"";
    let wrapped = |flag| format!("truegreen run {flag} --expect done -- {arguments} 7>wrapped");
    project.sh(&format!("{arguments} 7>alone; {}; cmp alone wrapped", wrapped("--no-probe")));
    // A runner's probe takes these out again before its tests start.
    let others = "grep -aEv '(^|>)(TRUEGREEN_[A-Z_]*|PYTHONPATH|NODE_OPTIONS|RUBYOPT)='";
    project
        .sh(&format!("{}; {others} alone >before; {others} wrapped | cmp before -", wrapped("")));
}

#[test]
fn a_slow_reader_loses_nothing() {
    let project = Project::new().file("log", "a line of the log\n".repeat(20_000) + "1..1\nok 1\n");
    let shown = project.sh("truegreen run -- cat log | { sleep 3; cat; }");
    assert_eq!(
        shown,
        project.read("log") + "\ntruegreen: green. 1 passed, 0 failed, 0 skipped (tap)\n"
    );
}

#[test]
fn a_command_that_cannot_start_says_why() {
    let project = Project::new()
        .file("crlf", "#!/bin/sh\r\n")
        .file("plain", "echo 1..1; echo ok 1")
        .file("folder/file", "");
    project
        .judge("run -- absent-runner")
        .untrusted("not-started")
        .mentions("`absent-runner` is not on PATH");
    project.judge("run -- 'npm test'").untrusted("not-started").mentions("sh -c 'npm test'");
    project.judge("run -- ./crlf").untrusted("not-started").mentions("CRLF");
    project.judge("run -- ./folder").untrusted("not-started").mentions("folder");
    project.judge("run -- ./plain").untrusted("not-started").mentions("chmod +x");
    project.sh("chmod +x plain");
    project.judge("run -- ./plain").green();
}

#[test]
fn a_command_that_is_killed_is_untrusted_whatever_it_printed() {
    Project::new()
        .judge("run -- sh -c 'echo 1..1; echo ok 1; kill -KILL $$'")
        .untrusted("killed")
        .counts("1 passed");
}

#[test]
fn the_time_limit_ends_the_whole_group_and_is_not_talked_round() {
    let project = Project::new().file(
        "test",
        "#!/bin/sh\ntrap 'echo 1..1; exit 0' TERM\nexec 9>alive\necho ok 1\nsleep 600 & wait\n",
    );
    let group = lifeline(&project);
    project.judge("run --timeout 2s -- ./test").untrusted("timed-out").counts("1 passed");
    eventually("the group ends", || group.is_finished());
    project.judge("run --timeout 10m -- printf '1..1\\nok 1\\n'").green();
}

#[test]
fn the_time_limit_holds_against_a_stalled_reader_and_an_ignored_signal() {
    let project = Project::new();
    let group = lifeline(&project);
    let child =
        start(&project, &["--timeout", "2s"], "trap '' TERM; exec 9>alive; touch ready; exec yes");
    eventually("the command is killed", || group.is_finished());
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(2));
}

#[test]
fn a_process_that_holds_the_output_is_stopped_with_a_note() {
    let project = Project::new();
    let group = lifeline(&project);
    project
        .judge("run -- sh -c 'exec 9>alive; sleep 600 & echo 1..1; echo ok 1'")
        .green()
        .mentions("still held the output");
    eventually("the server is stopped", || group.is_finished());
}

#[test]
fn a_daemon_that_let_go_of_the_output_is_left_alone() {
    let project = Project::new();
    let daemon = "(for n in $(seq 1200); do [ -e go ] && break; sleep 0.05; done; touch survived) >log 2>&1 &";
    let answer = project.judge(&format!("run --expect done -- sh -c '{daemon} echo done'")).green();
    assert!(answer.report["notes"].is_null());
    project.write("go", "");
    eventually("the daemon goes on", || project.path("survived").exists());
}

#[test]
fn a_signal_is_passed_on_and_then_ends_truegreen_after_its_report() {
    let project = Project::new();
    let mut child = start(
        &project,
        &[],
        "trap 'touch heard; echo 1..1; echo ok 1; exit 0' TERM; sleep 600 & touch ready; wait",
    );
    send(&child, Signal::TERM);
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert!(project.path("heard").exists());
    assert!(project.read("report.json").contains("\"code\": \"interrupted\""));
}

#[test]
fn a_later_signal_kills_at_once() {
    let project = Project::new();
    let mut child = start(
        &project,
        &[],
        "trap 'touch heard; sleep 9; touch tidied' TERM; sleep 600 & touch ready; wait",
    );
    send(&child, Signal::TERM);
    eventually("the first signal arrives", || project.path("heard").exists());
    std::thread::sleep(std::time::Duration::from_millis(1100));
    send(&child, Signal::TERM);
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert!(!project.path("tidied").exists());
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let project = Project::new();
    project.sh("trap '' HUP; truegreen run --expect done -- sh -c 'kill -HUP $PPID $$; sleep 0.2; echo done'");
}

#[test]
fn output_that_cannot_be_written_stops_the_command_and_exits_2() {
    let project = Project::new();
    project.sh("{ truegreen run --expect y -- yes 2>err || echo $? >code; } | head -n 1");
    assert_eq!(project.read("code"), "2\n");
    assert!(project.read("err").contains("could not be written"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_exits_2_even_for_a_red_report() {
    let red = "--format json run -- printf '1..1\\nnot ok 1\\n'";
    Project::new().truegreen(red).exits(1);
    Project::new().truegreen(&format!("{red} >/dev/full")).exits(2).says("could not be written");
}
