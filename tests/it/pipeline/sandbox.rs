//! What a command can reach.

use super::*;

#[test]
fn nothing_runs_if_the_sandbox_cannot_start() {
    let project = Project::new().file("../bin/bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1");
    let project = ready(project, &step("work", "files", WORK, ""));
    let broken = project.try_sh(&format!("PATH=$PWD/../bin:$PATH truegreen --format json {RUN}"));
    broken.answer().untrusted("no-sandbox").mentions("no namespaces").item("work", "unknown");
    assert_eq!(calls(&project), "");
}

#[test]
fn prove_is_refused_where_the_sandbox_would_blind_it() {
    let project = ready(Project::new(), &step("proof", "prove", "true", ""));
    project.judge(RUN).untrusted("bad-config").mentions("cannot watch");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_scratch_copy_works_under_the_sandbox() {
    let suite = "echo 1..$(ls t | wc -l); for t in t/*; do echo ok - $t; done";
    for (worker, verdict) in [("echo x >t/c", "green"), ("rm t/b; echo x >note", "red")] {
        let config =
            step("work", "files", worker, "") + &step("test", "run", suite, "against = 'main'");
        let project = ready(Project::new().file("t/a", "").file("t/b", ""), &config);
        let answer = project.judge(RUN);
        assert_eq!(answer.report["verdict"], verdict, "{:#}", answer.report);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_crossed_runs_work_under_the_sandbox() {
    let check = "[check.unit]\ncommand = 'echo 1..1; cmp -s price tests/price || printf \"not \"; echo ok - price'\n";
    for (worker, verdict) in [("echo 5 >price", "green"), ("echo 6 >tests/price", "red")] {
        let steps = step("work", "files", worker, "") + &step("test", "check", "", "");
        let project = Project::new().file("price", "6\n").file("tests/price", "5\n");
        let answer = ready(project, &format!("{check}{steps}")).judge(RUN);
        assert_eq!(answer.report["verdict"], verdict, "{:#}", answer.report);
    }
}

#[test]
fn only_a_delivering_command_has_remotes_and_tokens() {
    let tell = "echo $GH_TOKEN$SSH_AUTH_SOCK$TRUEGREEN_WEBHOOK_SECRET $(git remote) >>$OUT/calls";
    let project = Project::new().var("GH_TOKEN", "token").var("SSH_AUTH_SOCK", "+agent");
    let work = step("work", "files", &format!("{tell}; {WORK}"), "");
    let ship = step("ship", "commit", &format!("{tell}; {COMMIT}"), "");
    let project = bare(project.var("TRUEGREEN_WEBHOOK_SECRET", "secret"), &[&work, &ship]);
    project.judge(RUN).green();
    assert_eq!(calls(&project), "work ship token+agent origin");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_command_writes_only_to_its_copy_and_sees_no_state() {
    let escape = "touch $OUT/../escaped $OUT/../project/escaped; git log --oneline >>$OUT/log
        ls $OUT/../state/truegreen/runs/r >>$OUT/state; grep -l sesame /proc/*/environ >>$OUT/calls
        git config core.fsmonitor 'touch $OUT/../escaped'; echo 1..1; echo ok";
    let config = [
        "[pipeline]\nwritable = '@OUT@'\n",
        &format!("[check.a]\ncommand = '''{escape}'''\n"),
        "[check.b]\ngate = 'files'\ncommand = 'echo b >b'\n",
        &step("work", "files", &format!("{escape}; {WORK}"), ""),
        &step("test", "check", "", ""),
    ];
    let project = ready(Project::new().var("GH_TOKEN", "sesame"), &config.concat());
    project.judge(RUN).green();
    assert_eq!(
        (project.sh("find .. -name escaped"), calls(&project)),
        (String::new(), "work".into())
    );
    assert_eq!(project.sh("sort -u $OUT/state; grep -c start $OUT/log"), "copies\n3\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_step_without_network_has_only_its_own_loopback() {
    let is_apart = "test $(readlink /proc/self/ns/net) != $OUTER && test -e fixed";
    let fix = "fix = 'test $(readlink /proc/self/ns/net) = $OUTER && echo x >fixed'";
    let test =
        step("test", "run", is_apart, &format!("silent = 'a probe'\nnetwork = false\n{fix}"));
    let outer = std::fs::read_link("/proc/self/ns/net").unwrap();
    ready(Project::new().var("OUTER", outer.to_str().unwrap()), &test).judge(RUN).green();
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_example_runs_in_the_sandbox() {
    demo("");
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_terminal_shows_each_step_with_its_last_line() {
    let worker =
        "echo half''way; until grep -q 'running.*work.*halfway' $OUT/screen; do sleep 0.1; done";
    let work = step("work", "files", &format!("{worker}; {WORK}"), "timeout = '1m'");
    let project =
        bare(Project::new().var("TERM", "xterm"), &[&work, &step("ship", "commit", COMMIT, "")]);
    project.sh(&format!("script -qefc \"truegreen {RUN}\" /dev/null >$OUT/screen"));
    assert!(project.read("../out/screen").contains("to do"));
}
