//! Kills, and journals that were cut or edited.

use std::process::{Child, Stdio};

use super::*;
use crate::support::eventually;

/// Stays until `$OUT/go` exists, and writes on afterwards.
const HOLD: &str = "touch $OUT/held; until [ -e $OUT/go ]; do sleep 0.05; done; echo going on";

fn held_run(project: &Project) -> Child {
    let mut command = project.command("sh");
    let run = command.args(["-c", &format!("exec truegreen {RUN}")]).stdout(Stdio::null());
    let child = run.spawn().unwrap();
    eventually("the command starts", || project.path("../out/held").exists());
    child
}

#[test]
fn a_deploy_that_outlives_the_run_is_awaited_and_not_repeated() {
    let (work, ship) = (step("work", "files", WORK, ""), step("ship", "commit", COMMIT, ""));
    let live = step("live", "deployed", &format!("{HOLD}; {DEPLOY}"), PROBE);
    let project = bare(Project::new(), &[&work, &ship, &live]);
    let mut run = held_run(&project);
    project.judge(RESUME).untrusted("run-busy");
    project.judge(STATUS).untrusted("run-unfinished").item("live", "unfinished");
    run.kill().and_then(|()| run.wait()).unwrap();
    project.truegreen("pipeline remove r").exits(2).says("still running");
    let mut resume = project.command("sh");
    let mut resume = resume.args(["-c", &format!("truegreen {RESUME} >../shown")]).spawn().unwrap();
    eventually("it waits", || project.try_sh("grep 'still running' ../shown").code == Some(0));
    project.write("../out/go", "");
    assert!(resume.wait().unwrap().success(), "{}", project.read("../shown"));
    assert_eq!(calls(&project), "work ship live");
}

#[test]
fn no_secret_of_a_delivering_command_reaches_the_disk_even_after_a_kill() {
    let tell = |when| format!("echo {when} $API_TOKEN $TRUEGREEN_REQUEST >&2");
    let ship = format!("{}; {HOLD}; {}; {COMMIT}", tell("before"), tell("after"));
    let steps = [step("work", "files", WORK, ""), step("ship", "commit", &ship, "")];
    let project = bare(Project::new().var("API_TOKEN", "pear-50Kd83Vx"), &[&steps.concat()]);
    let mut run = held_run(&project);
    run.kill().and_then(|()| run.wait()).unwrap();
    project.write("../out/go", "");
    let log = || project.read("../state/truegreen/runs/r/logs/2.log");
    eventually("the command writes on", || log().contains("after"));
    assert!(log().starts_with("before *** Add a note\ngoing on\nafter *** Add"), "{}", log());
    project.judge(RESUME).green();
}

#[test]
fn a_daemon_that_a_delivery_leaves_holds_nothing_up_and_is_masked_too() {
    let ship = format!("({HOLD}; echo with $API_TOKEN) & {COMMIT}");
    let steps = [step("work", "files", WORK, ""), step("ship", "commit", &ship, "")];
    let project = bare(Project::new().var("API_TOKEN", "pear-50Kd83Vx"), &[&steps.concat()]);
    project.judge(RUN).green();
    project.write("../out/go", "");
    let log = || project.read("../state/truegreen/runs/r/logs/2.log");
    eventually("the daemon writes on", || log().contains("going on\nwith "));
    assert!(log().ends_with("with ***\n"), "{}", log());
    project.judge(RESUME).green();
}

#[test]
fn a_signal_leaves_a_receipt_and_no_verdict() {
    let project = bare(Project::new(), &[&step("work", "files", &format!("{WORK}; {HOLD}"), "")]);
    let mut run = held_run(&project);
    project.sh(&format!("kill {}", run.id()));
    assert_eq!(run.wait().unwrap().code(), None);
    let answer = project.judge(STATUS).item("work", "unfinished");
    assert_eq!(receipt(&project, &answer)["predicate"]["verdict"], "untrusted");
    project.write("../out/go", "");
    project.judge(RESUME).green();
}

#[test]
fn a_journal_cut_after_or_inside_any_record_ends_alike_or_waits_and_deploys_at_most_once() {
    let plan = r#"echo '{"tasks": [{"id": 1, "prompt": "p"}]}'"#;
    let project = bare(
        Project::new(),
        &[
            &step("plan", "plan", plan, ""),
            &step("work", "files", WORK, "each = 'plan'"),
            &step("test", "run", "test -e fixed", "silent = 'a probe'\nfix = 'echo x >fixed'"),
            &step("ship", "commit", COMMIT, ""),
            &step("live", "deployed", DEPLOY, &format!("{PROBE}\napproval = true")),
        ],
    );
    project.judge(RUN).untrusted("waiting");
    project.truegreen("pipeline approve r").exits(0);
    let tree = project.judge(RESUME).green().report["subject"]["tree"].clone();
    project.sh("cp -Rp ../state ../whole; git branch made truegreen/r");

    let (journal, mut end) = (project.read(JOURNAL), 0);
    let lines: Vec<_> = journal.split_inclusive('\n').collect();
    assert!(lines.len() > 15);
    for (line, next) in lines.iter().zip(&lines[1..]) {
        end += line.len();
        let kept = &journal[..end];
        let has_started = |step: &str| kept.contains(&format!(r#""step":"{step}","job""#));
        // The commands that had started may have taken effect, or not.
        for (torn, took_effect) in [(0, false), (next.len() / 2, true)] {
            let live = if has_started("live") && took_effect { "made" } else { "main" };
            let branch = if has_started("ship") {
                "branch -f truegreen/r made"
            } else {
                "update-ref -d refs/heads/truegreen/r"
            };
            project.sh(&format!(
                "rm -rf ../state; cp -Rp ../whole ../state; : >$OUT/calls
                git rev-parse {live} >$OUT/live; git {branch}"
            ));
            project.write(JOURNAL, &journal.as_bytes()[..end + torn]);
            let answer = project.judge(RESUME);
            assert_eq!(answer.report["subject"]["tree"], tree, "after {line}");
            let is_approved = kept.contains("\"decided\"");
            if is_approved && (took_effect || !has_started("live")) {
                answer.green();
            } else {
                answer.untrusted("waiting");
            }
            let called = calls(&project);
            let deploys = usize::from(is_approved && !has_started("live"));
            assert_eq!(called.matches("live").count(), deploys, "after {line}");
            assert!(!(has_started("work") && called.contains("plan")), "after {line}");
            assert!(!(has_started("test") && called.contains("work")), "after {line}");
            assert!(!(has_started("ship") && called.contains("ship")), "after {line}");
        }
    }
}

#[test]
fn any_other_damage_is_untrusted() {
    let project = bare(Project::new(), &[&step("work", "files", "true", "")]);
    project.judge(RUN).red("no-work");
    let journal = project.read(JOURNAL);
    let lines: Vec<_> = journal.split_inclusive('\n').collect();
    let newer = journal.replacen("\"schema\":1", "\"schema\":2", 1);
    for damaged in [format!("{journal}junk\n"), [lines[0], lines[2]].concat(), newer, String::new()]
    {
        project.write(JOURNAL, damaged);
        project.judge(RESUME).untrusted("bad-journal");
    }
    project.truegreen("pipeline list").exits(0).says("unreadable");
    project.write(JOURNAL, journal.replacen("\"verdict\":\"red\"", "\"verdict\":\"green\"", 1));
    project.judge(STATUS).red("no-work");
    project.write("../state/truegreen/runs/r/logs/1.log", "all is well");
    project.judge(RESUME).untrusted("bad-journal").mentions("1.log");
}
