//! When `prove` itself cannot say anything.

use super::{project, prove};
use crate::support::{Project, TRUEGREEN};

fn ready() -> Project {
    project().file("state.txt", "ready\n")
}

const HONEST: &str = "grep -qx ready state.txt";

#[test]
fn a_check_must_be_green_to_begin_with() {
    let project = ready().var("DEPLOY_TOKEN", "hunter22");
    let answer = prove(&project, "", "echo \"no luck with $DEPLOY_TOKEN\"; exit 3");
    answer
        .untrusted("not-green")
        .counts("")
        .mentions("exits 3")
        .mentions("no luck with $DEPLOY_TOKEN");
    project.judge("prove -- no-such-program").untrusted("not-started");
    prove(&project, "--timeout 100ms", "sleep 60").untrusted("timed-out");
}

#[test]
fn a_check_must_stay_green() {
    let fails_from = |run: u32| {
        let script = format!(
            "echo >>\"$XDG_OUTSIDE\"; [ $(wc -l <\"$XDG_OUTSIDE\") -lt {run} ] && {HONEST}"
        );
        prove(&ready(), "--unconfined counts", &script).untrusted("flaky-check")
    };
    fails_from(2).mentions("on its second run");
    fails_from(4).mentions("on its last run");
}

#[test]
fn a_check_must_be_seen_to_fail() {
    prove(&project(), "", "echo fine").untrusted("never-red").counts("1 tolerated");
    let advice = ready().file("../bin/advice", "#!/bin/sh\ncat ./*.txt\n");
    prove(&advice, "", "advice; true").red("blind").mentions("anything but 0");
    prove(&project(), "--plant 'touch defect'", "[ ! -e defect ]").green().item("plant", "passed");
}

#[test]
fn a_plant_must_change_something() {
    let project = ready();
    for plant in ["true", "cp state.txt a; mv a state.txt", "echo >state.txt; false"] {
        prove(&project, &format!("--plant '{plant}'"), HONEST)
            .untrusted("plant-failed")
            .item("plant", "unknown");
    }
    prove(&project, "--plant 'mkdir -p a/b; echo >a/b/c'", HONEST)
        .red("blind")
        .item("plant", "blind");
}

#[test]
fn a_plant_that_is_not_seen_to_turn_it_red_is_untrusted() {
    let project = ready().file("../bin/scan", "#!/bin/sh\nexit 1\n");
    let on_defect = |flags: &str, step: &str| {
        let script = format!("if [ -e defect ]; then {step}; fi; {HONEST}");
        prove(&project, &format!("--plant 'touch defect' {flags}"), &script)
    };
    on_defect("--timeout 3s", "sleep 60").untrusted("timed-out").item("plant", "unknown");
    on_defect("", "scan || true").untrusted("in-doubt").item("plant", "suspect");
    on_defect("", "scan || exit 1").green().item("plant", "passed");
}

#[test]
fn jobs_that_get_in_each_others_way_become_one() {
    // The second copy is never green, as if it had lost the race for a port.
    let script = format!(
        "[ -e \"$XDG_OUTSIDE\" ] || pwd -P >\"$XDG_OUTSIDE\"; [ \"$(cat \"$XDG_OUTSIDE\")\" = \"$(pwd -P)\" ] && {HONEST}"
    );
    prove(&ready(), "--jobs 2 --unconfined races", &script).green().mentions("so one job was used");
}

#[test]
fn another_name_does_not_make_it_a_stand_in() {
    let project = ready().file("check.sh", HONEST);
    project.sh(&format!("ln -s '{TRUEGREEN}' ../bin/tg"));
    project.try_sh("tg --format json prove -- sh check.sh").answer().green();
    // A check may use truegreen too, by any name.
    let script = format!("tg run --silent quiet -- {HONEST}");
    prove(&project, "", &script).green().item("program:tg", "passed");
}

#[test]
fn a_wrapper_that_looks_itself_up_gets_the_next_program() {
    let project = ready()
        .file("../bin/tool", "#!/usr/bin/env sh\nexec tool \"$@\"\n")
        .file("../later/tool", format!("#!/bin/sh\n{HONEST}\n"));
    let path = project.sh("cd ../later; printf %s \"$PATH:$PWD\"");
    prove(&project.var("PATH", &path), "--timeout 60s", "tool")
        .green()
        .item("program:tool", "passed");
}
