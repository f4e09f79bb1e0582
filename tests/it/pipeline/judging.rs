//! Checks, reviews and the fix loop.

use super::*;

fn tested(worker: &str, fix: &str, more: &str) -> Project {
    let fix = format!("fix = '''echo fix$TRUEGREEN_TRY >>$OUT/calls; {fix}'''\ntries = 2");
    let (work, test) = (step("work", "files", worker, ""), step("test", "check", "", &fix));
    let project = Project::new().file("suite", SUITE).file("t/old", "ok");
    bare(project, &["[check.unit]\ncommand = './suite'", &work, &test, more])
}

const BREAKS: &str = "echo not ok >t/new";

#[test]
fn a_fix_reads_the_failure_and_its_work_is_judged_again() {
    let project = tested(BREAKS, "cat >$OUT/input; echo ok >t/new", "");
    let answer = project.judge(RUN).green();
    assert_eq!(receipt(&project, &answer)["predicate"]["tests_passed"], 2);
    let input = project.read("../out/input");
    assert!(input.contains("Add a note") && input.contains("not ok 1 - t/new"), "{input}");
    assert_eq!(calls(&project), "work fix1");
}

#[test]
fn no_test_of_the_base_or_of_an_earlier_try_may_be_lost() {
    for (worker, lost) in [(BREAKS, "t/new"), ("rm t/old; echo 'ok # SKIP' >t/other", "t/old")] {
        let project = tested(worker, "rm -f t/new; date >>tried", "");
        let answer = project.judge(RUN).untrusted("waiting").item("test", "waiting");
        let items = answer.report["parts"]["test"]["parts"]["unit"]["items"].as_array().unwrap();
        assert!(
            items.iter().any(|it| it["name"] == lost && it["status"] == "missing"),
            "{items:?}"
        );
    }
}

#[test]
fn every_gate_that_judges_tests_is_held_to_its_earlier_tries() {
    let worker = r"echo not ok >t/new; echo 'exit 1' >scripts/new; chmod +x scripts/new
        printf '1..2\nok 1 - old\nnot ok 2 - new\n' >report.tap";
    let honest = r"echo ok >t/new; echo true >scripts/new; printf '1..2\nok 1 - old\nok 2 - new\n' >report.tap";
    let cheat = r"rm -f t/new scripts/new; printf '1..1\nok 1 - old\n' >report.tap";
    let gates = [
        ("replay", "paths = 'scripts'"),
        ("reports", "paths = 'report.tap'"),
        ("run", "command = './suite'\nagainst = 'HEAD'"),
        ("run", "command = './suite'\nsilent = 'quiet when clean'"),
    ];
    for (gate, keys) in gates {
        for (fix, status) in [(honest, "passed"), (cheat, "waiting")] {
            let test = step("test", gate, "", &format!("{keys}\ntries = 1\nfix = '''{fix}'''"));
            let project = Project::new().file("suite", SUITE).file("t/old", "ok");
            let project = project.file("scripts/old", "#!/bin/sh\n");
            bare(project, &[&step("work", "files", worker, ""), &test])
                .judge(RUN)
                .item("test", status);
        }
    }
}

#[test]
fn a_replay_check_is_held_to_the_base() {
    let steps =
        [step("work", "files", "rm scripts/b; echo x >note", ""), step("test", "check", "", "")];
    let project = Project::new().file("scripts/a", "#!/bin/sh\n").file("scripts/b", "#!/bin/sh\n");
    let project =
        bare(project, &["[check.all]\ngate = 'replay'\npaths = 'scripts'", &steps.concat()]);
    project.judge(RUN).red("suite-shrank");
}

#[test]
fn a_later_try_can_bring_back_what_an_earlier_one_deleted() {
    let fix = r"tree=$(sed -n 's/^- before try 1: //p')
        if [ -z $tree ]; then rm t/new; else git show $tree:t/new | sed 's/not //' >t/new; fi";
    let project = tested(BREAKS, fix, "");
    project.judge(RUN).green();
    assert_eq!(calls(&project), "work fix1 fix2");
}

#[test]
fn approval_buys_tries_and_never_a_pass() {
    let project = tested(BREAKS, "echo ok >t/new; exit 1", "");
    project.judge(RUN).untrusted("waiting");
    project.truegreen("pipeline approve r").exits(0).says("grants 2 more");
    project.judge(RESUME).untrusted("waiting");
    project.truegreen("pipeline deny r").exits(0);
    project.judge(RESUME).red("denied").item("test", "failed");
    assert_eq!(calls(&project), "work fix1 fix2 fix3 fix4");
}

#[test]
fn a_blocked_fix_reaches_a_person_at_once() {
    let project = tested(BREAKS, "echo 'BLOCKED: no such API'", "");
    project.judge(RUN).untrusted("waiting").mentions("no such API");
    assert_eq!(calls(&project), "work fix1");
}

#[test]
fn a_fix_that_rewrites_the_judge_waits_for_a_person() {
    let project = tested(BREAKS, "echo ok >t/new; echo '# faster' >>suite", "");
    project.judge(RUN).untrusted("waiting").mentions("protected: suite");
    project.truegreen("pipeline approve r").exits(0);
    project.judge(RESUME).green();
}

#[test]
fn a_rejection_stands_and_silence_is_asked_again() {
    let review = step("review", "review", "grep -q '^+hello' && cat $OUT/answer", "");
    let project = tested(WORK, "true", &review).file("../out/answer", "");
    project.judge(RUN).untrusted("no-reply").item("review", "unknown");
    project.write("../out/answer", "REJECT\nToo short.");
    project.truegreen(RESUME).exits(1).says("| Too short.");
    project.write("../out/answer", "APPROVE");
    project.judge(RESUME).red("rejected");
    assert_eq!(calls(&project), "work review review review review");
}

#[test]
fn the_fix_of_a_review_voids_the_tests() {
    let fix = "fix = 'echo not ok >t/old; touch done'";
    let review = step("review", "review", "test -e done && echo APPROVE || echo REJECT", fix);
    let project = tested(WORK, "echo ok >t/old", &review);
    project.judge(RUN).green();
    assert_eq!(calls(&project), "work review fix1 review");
}

#[test]
fn the_time_limit_of_a_step_reaches_its_checks() {
    let test = step("test", "check", "", "timeout = '200ms'");
    let project = bare(Project::new(), &["[check.slow]\ncommand = 'sleep 600'", &test]);
    project.judge(RUN).untrusted("timed-out").item("test", "unknown");
}

#[test]
#[ignore = "needs python3"]
fn an_editable_install_leads_to_the_copy() {
    for (value, verdict) in [("True", "passed"), ("False", "failed")] {
        let work = step("work", "files", &format!("echo ok = {value} or 0 >src/app.py"), "");
        let test =
            step("test", "run", "python3 -c \"import app; exit(not app.ok)\"", "silent = 'x'");
        let project = Project::new().file("src/app.py", "ok = True").file(".gitignore", "*.pyc");
        let project = bare(project, &[&work, &test]);
        let script = format!(
            "python3 -m venv --without-pip ../venv; . ../venv/bin/activate
            echo \"$PWD/src\" >\"$(echo ../venv/lib/*/site-packages)/app.pth\"
            truegreen --format json {RUN}"
        );
        project.try_sh(&script).answer().item("test", verdict);
    }
}

#[test]
fn a_copy_does_not_build_into_the_users_target_folder() {
    let build = "mkdir -p $CARGO_TARGET_DIR && echo 1 >$CARGO_TARGET_DIR/app";
    let project = bare(Project::new(), &[&step("work", "files", build, "")]);
    let shared = project.path("../target");
    let project = project.var("CARGO_TARGET_DIR", shared.to_str().unwrap());
    project.judge(RUN).item("work", "failed");
    assert!(!shared.exists());
}
