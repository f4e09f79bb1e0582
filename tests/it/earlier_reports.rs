//! What is left of another run, or of a failed download, is no evidence.

use crate::support::Project;

const KILLED: &str = "sh -c 'kill -KILL $PPID'";
const ROLL: &str = "run --baseline base.json --out json=base.json";

fn project() -> Project {
    Project::new()
        .file("two", "1..2\nok 1 - adds\nok 2 - divides\n")
        .file("one", "1..1\nok 1 - adds\n")
}

#[test]
fn a_killed_run_leaves_no_earlier_report() {
    let config = "[check.a]\ncommand = 'kill -KILL $PPID'\n[check.b]\ncommand = 'cat one'\nout = 'json=r.json'";
    let project = project().file("truegreen.toml", config);
    for killed in [&format!("run --out json=r.json -- {KILLED}"), "check"] {
        project.truegreen("run --out json=r.json -- cat two").exits(0);
        project.sh(&format!("truegreen {killed} || :"));
        assert!(!project.path("r.json").exists(), "{killed}");
    }
}

#[test]
fn a_check_takes_away_its_earlier_receipt_and_not_the_file_behind_a_stream() {
    let with = |receipt: &str| {
        let config = format!(
            "[check.a]\ncommand = 'kill -KILL $PPID'\n[check.b]\ncommand = 'cat one'\nreceipt = '{receipt}'"
        );
        let project = project().file("truegreen.toml", config).file("log", "earlier\n");
        project.sh("truegreen check >>log || :");
        project
    };
    assert!(with("/dev/stdout").read("log").starts_with("earlier"));
    assert!(!with("log").path("log").exists());
}

#[test]
fn a_report_that_is_an_input_is_read_first_and_a_private_one_stays_private() {
    let project = project();
    project.sh("truegreen run --out json=r.json -- cat two; chmod 600 r.json");
    project.judge("reports --out json=r.json r.json").green().counts("2 passed");
    project.judge("run --out json=r.json -- cat one").green();
    assert!(project.sh("ls -l r.json").starts_with("-rw-------"));
}

#[test]
fn a_loss_does_not_roll_into_its_own_baseline() {
    let project = project();
    project.truegreen("run --out json=base.json -- cat two").exits(0);
    project.judge(&format!("{ROLL} -- cat two")).green();
    for _ in 0..2 {
        project.judge(&format!("{ROLL} -- cat one")).red("suite-shrank").item("divides", "missing");
    }
    project.judge(&format!("{ROLL} --allow divides=dropped -- cat one")).green();
    project.judge(&format!("{ROLL} -- cat one")).green();
}

#[test]
fn a_rolling_baseline_outlives_a_run_that_could_not_look() {
    let project = project();
    project.truegreen("run --out json=base.json -- cat two").exits(0);
    for command in [KILLED, "true"] {
        project.sh(&format!("truegreen {ROLL} -- {command} || :"));
        project.judge("reports base.json").untrusted("superseded");
        project.judge("run --baseline base.json -- cat one").red("suite-shrank");
        project.judge(&format!("{ROLL} -- cat two")).green();
        project.judge("reports base.json").green();
    }
}

#[test]
fn a_servers_answer_is_no_report_and_coverage_is_passed_over() {
    let project = || Project::new().file("r/a.xml", "<testsuite><testcase name='t'/></testsuite>");
    for (name, text) in [
        ("b.xml", "<!DOCTYPE html>\n<html><body><p>Sign in</p></body></html>"),
        ("b.xml", "<?xml version='1.0'?><Error><Code>AccessDenied</Code></Error>"),
        ("b.json", r#"{"message": "Bad credentials", "status": "401"}"#),
        ("junit.xml", "<response/>"),
    ] {
        project().file(&format!("r/{name}"), text).judge("reports r").untrusted("malformed");
    }
    let beside = project().file("r/index.html", "<html/>").file("r/c.xml", "<coverage/>");
    beside.file("r/lint.json", r#"{"errors": []}"#).judge("reports r").green();
}

#[test]
fn past_the_limit_on_names_nothing_is_guessed() {
    let project = project();
    project.sh(
        r#"tap() { awk -v tail="$1" '{ print "ok " NR " - t" $1 tail } END { print "1.." NR }'; }
        seq 100001 | tap >many; seq 100002 -1 2 | tap >others; seq 100001 | tap ' # SKIP' >skips"#,
    );
    project.truegreen("reports --out json=base.json many").exits(0);
    project.truegreen("reports --baseline base.json others").exits(2).says("over-limit");
    project.truegreen("reports --strict --allow 't*=slow' one skips").exits(2).says("over-limit");
    project.truegreen("reports --strict --allow 't1*=slow' one skips").exits(1);
}
