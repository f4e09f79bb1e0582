//! Evidence that shows too little, or that is about something else, does not make a run green.

use crate::recorded::{edited, printing, transcript};
use crate::support::Project;

#[test]
fn strict_refuses_a_count_of_packages() {
    printing("", &transcript("go/plain.stdout")).green();
    printing("--strict", &transcript("go/plain.stdout")).red("weak-evidence");
}

#[test]
fn a_report_that_this_run_wrote_is_not_weak() {
    let project = Project::new().file("filed", "<testsuite><testcase name='boils'/></testsuite>");
    let run =
        |copy: &str| project.judge(&format!("run --strict --report r.xml -- {copy} filed r.xml"));
    run("cp").green();
    project.sh("rm r.xml; touch -t 200101010000 filed");
    run("cp -p").red("weak-evidence");
}

#[test]
fn a_check_does_not_cover_for_tests_that_were_never_built() {
    let passes = transcript("pytest/quiet.stdout");
    printing("--silent quiet", &passes).green();
    printing("--silent quiet", &(transcript("cargo/does-not-build.stderr") + &passes))
        .untrusted("not-loaded");
}

#[test]
fn a_check_that_gives_no_answer_is_counted() {
    let exiting =
        |code| Project::new().judge(&format!("run --silent quiet -- sh -c 'exit {code}'"));
    exiting(0).green().counts("1 passed");
    exiting(127).untrusted("not-started").counts("1 unfinished");
}

#[test]
fn a_marker_stands_whatever_is_printed_after_it() {
    printing("--silent quiet", "left tmp_dir\n").green();
    printing("--silent quiet", "__SKIP__ offline\nleft tmp_dir\n")
        .untrusted("nothing-passed")
        .counts("1 skipped");
}

#[test]
fn a_marker_is_seen_among_a_runners_passes() {
    let passes = transcript("pytest/verbose.stdout");
    printing("--silent quiet", &passes).counts("3 passed, 1 skipped");
    printing("--silent quiet", &edited(&passes, "test_pours", "test_pours[__SKIP__]"))
        .counts("2 passed, 2 skipped");
}

#[test]
fn a_stored_verdict_stands_even_without_a_reason() {
    let saying = |verdict: &str| {
        let counts = serde_json::json!({ "total": 1, "passed": 1 });
        let report = serde_json::json!({
            "schema": 1, "command": "run", "verdict": verdict, "counts": counts,
        });
        Project::new().file("r.json", report.to_string()).judge("reports r.json")
    };
    saying("green").green();
    saying("red").red("stated-verdict");
    saying("untrusted").untrusted("stated-verdict");
}

#[test]
fn a_baseline_is_a_report_of_tests() {
    let project = Project::new().file("tests", "1..1\nok 1\n").file("none", "1..0\n");
    project.truegreen("run --allow-empty new --out json=run.json -- cat none").exits(0);
    project.judge("run --baseline run.json -- cat tests").green();
    project.sh("NEEDS={} truegreen gate needs --allow-empty new --out json=needs.json");
    project.judge("run --baseline needs.json -- cat tests").untrusted("bad-baseline");
}

#[test]
fn tests_without_names_do_not_cover_for_more_than_their_growth() {
    let unnamed =
        |passed| edited(&transcript("pytest/pass-behind-tail.stdout"), "2 passed", passed);
    let project =
        Project::new().file("before", format!("1..2\nok 1 - a\nok 2 - b\n{}", unnamed("2 passed")));
    project.truegreen("run --out json=base.json -- cat before").exits(0);
    let now = |passed| {
        project.write("now", unnamed(passed));
        project.judge("run --baseline base.json -- cat now")
    };
    now("4 passed").green();
    now("3 passed").red("suite-shrank");
}

#[test]
fn a_new_test_of_another_go_package_is_no_rename() {
    let before = transcript("go/verbose.stdout");
    let renamed = edited(&before, "TestPours", "TestPoursWater");
    let project = Project::new().file("before", before);
    project.truegreen("run --out json=base.json -- cat before").exits(0);
    let now = |output: &str| {
        project.write("now", output);
        project.judge("run --baseline base.json -- cat now")
    };
    now(&renamed).green();
    now(&edited(&renamed, "kettle/good", "kettle/other")).red("suite-shrank");
}

#[test]
fn a_check_that_lists_a_failure_and_exits_0_is_weak() {
    let strictly = |line: &str| printing("--strict --silent quiet", &format!("{line}\n"));
    for line in ["FAILED  /shop/refund", "[FAIL] refund", "refund ... FAILED", "  ✗ refund"] {
        strictly(line).red("weak-evidence").mentions(line.trim());
    }
    strictly("FAIL sum: expected 3, got 4").red("weak-evidence");
    printing("--silent quiet", "FAIL refund\n").green();
    for line in [
        "PASS refund",
        "❌ Failed: 0",
        "3 PASSED, 0 FAILED",
        "FAIL (expected) refund",
        "ok: a FAIL line is printed",
        "failed to reach the mirror",
    ] {
        strictly(line).green();
    }
}

#[test]
fn a_check_that_admits_an_error_or_no_work_is_weak() {
    let strictly = |line: &str| printing("--strict --silent quiet", &format!("{line}\n"));
    for (admitted, honest) in [
        ("Scanned 0 markdown files under docs/", "Scanned 10 markdown files under docs/"),
        ("0 files checked", "0 files with problems"),
        (
            "Success: no issues found in 0 source files",
            "Success: no issues found in 3 source files",
        ),
        ("No test files found", "No problems found"),
        ("ok   refunds (0 assertions)", "ok   says no files found (2 assertions)"),
        ("shellcheck is not installed, skipping", "skipping the slow part"),
        ("check.sh: line 4: rg: command not found", "✓ prints command not found"),
        ("check.sh: line 9: [: : integer expression expected", "error: as expected"),
        ("TypeError: x is not a function", "errors: 0"),
        ("shop ran 2 tests with 1 passed and 1 failed.", "shop ran 2 tests with 0 failed."),
        ("Warning: some tests failed", "Tests failed: 0"),
        ("level=error msg=lost", "level=info msg=error"),
        ("refund...FAILED", "refund...PASSED"),
    ] {
        strictly(admitted).red("weak-evidence").mentions(admitted);
        strictly(honest).green();
    }
    printing("--silent quiet", "0 files checked\n").green();
}

#[test]
fn a_summary_of_ant_is_heard_beside_another_runner() {
    let beside = |failures, errors| {
        let counts = format!("Tests run: 5, Failures: {failures}, Errors: {errors}, Skipped: 0");
        printing("", &format!("[junit] {counts}, Time elapsed: 4.4 sec\n1..1\nok 1\n"))
    };
    beside(0, 0).green();
    beside(1, 0).untrusted("unread-failures");
    beside(0, 1).untrusted("unread-failures");
}
