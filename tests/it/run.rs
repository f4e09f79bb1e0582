//! How `run` weighs results, an exit code and its flags. `runners` tests the reading of them.

use crate::support::{Answer, Project};

/// Judges a command that prints `output` and exits with `code`.
#[track_caller]
fn run(flags: &str, output: &str, code: i32) -> Answer {
    Project::new()
        .file("output", output)
        .judge(&format!("run {flags} -- sh -c 'cat output; exit {code}'"))
}

const PASS_AND_SKIP: &str = "1..2\nok 1 - boils\nok 2 - whistles # SKIP no lid\n";
const ONE_FAILURE: &str = "1..2\nok 1 - boils\nnot ok 2 - pours\n";

#[test]
fn the_account_decides_and_not_the_exit_code() {
    run("", PASS_AND_SKIP, 0).green().counts("1 passed, 1 skipped");
    run("", ONE_FAILURE, 0).red("tests-failed").mentions("exited 0, but 1 of 2 tests failed");
    run("", "1..1\nok 1 # SKIP\n", 0).untrusted("nothing-passed");
    run("", "1..0\n", 0).untrusted("nothing-seen");
    run("", "All tests passed!\nok\n", 0).untrusted("no-account");
    run("", "1..3\nok 1\nnot ok 2 - pours\n", 1).untrusted("stopped-early").item("pours", "failed");
}

#[test]
fn an_exit_code_that_no_test_explains_is_never_green() {
    run("", PASS_AND_SKIP, 3).red("command-failed");
    run("", PASS_AND_SKIP, 127).untrusted("not-started");
    run("", PASS_AND_SKIP, 137).untrusted("killed");
    run("--untrusted-exit 3", PASS_AND_SKIP, 3).untrusted("untrusted-exit");
    run("--untrusted-exit 3", ONE_FAILURE, 3).red("tests-failed");
    run("", ONE_FAILURE, 127).red("tests-failed");
}

#[test]
fn one_runner_that_ran_nothing_is_seen_among_others() {
    let pytest = "2 passed in 0.01s\n";
    run("", &format!("{PASS_AND_SKIP}{pytest}"), 0).green().counts("3 passed, 1 skipped");
    run("", &format!("1..0\n{pytest}"), 0).untrusted("runner-idle").mentions("tap");
    run("", &format!("1..1\nok 1 - gpu # SKIP\n{pytest}"), 0).untrusted("runner-idle");
    run("--allow 'gpu=none here'", &format!("1..1\nok 1 - gpu # SKIP\n{pytest}"), 0).green();
    run("--runner pytest", &format!("1..0\n{pytest}"), 0).green().counts("2 passed");
    run("--runner cargo", pytest, 0).untrusted("no-account");
}

#[test]
fn a_failed_build_is_not_hidden_by_another_runner() {
    let (error, pytest) = ("error: could not compile `kettle` (lib)\n", "2 passed in 0.01s\n");
    let cargo = "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n";
    run("", &format!("{error}{pytest}"), 0).untrusted("not-loaded");
    run("", &format!("{cargo}{error}"), 101).red("command-failed");
    run("--silent clippy", "error: could not compile `kettle` (lib test)\n", 101)
        .red("command-failed");
}

#[test]
fn a_stray_ok_is_no_part_of_the_stream_after_it() {
    run("", "ok\n1..1\nok 1 - boils\n", 0).green().counts("1 passed");
    run("", "ok\n1..1\nok 1 - boils # SKIP\n", 0).untrusted("nothing-passed");
    run("", "ok\n1..1\nnot ok 1 - boils\n", 0).red("tests-failed").counts("1 failed");
    run("", "ok\n1..1\n", 0).green().counts("1 passed");
}

#[test]
fn a_name_loses_its_time_only_where_bats_put_one_on_each() {
    run("", "1..1\nok 1 boils in 5ms\n", 0).green().item("boils", "passed");
    run("", "1..1\nok 1 - boils in 5ms\n", 0).green().item("boils in 5ms", "passed");
    run("", "1..2\nok 1 boils in 5ms\nok 2 pours\n", 0).green().item("boils in 5ms", "passed");
}

#[test]
fn a_log_line_is_not_taken_for_the_prefix_of_a_task() {
    let log =
        "Result: FAIL at first\nt/a.t .. ok\nFiles=1, Tests=1, 0 wallclock secs\nResult: PASS\n";
    run("", log, 0).green().counts("1 passed");
}

#[test]
fn a_minitest_run_that_died_is_seen_however_it_got_its_seed() {
    let (opening, summary) =
        ("Run options: -s 1\n", "1 runs, 1 assertions, 0 failures, 0 errors, 0 skips\n");
    run("", &format!("{opening}{summary}"), 0).green();
    run("", &format!("{opening}{opening}{summary}"), 0).untrusted("stopped-early");
}

#[test]
fn no_errors_in_a_summary_of_examples_is_no_failure() {
    run("", "2 examples, 0 failures, 0 errors, 0 pending\n", 0).green();
    run("", "2 examples, 0 failures, 1 error occurred outside of examples\n", 0)
        .red("runner-failed");
}

#[test]
fn a_dry_run_is_refused_also_where_only_a_file_reports_it() {
    let project = Project::new().file("mocha", "#!/bin/sh\nprintf '1..1\\nok 1\\n' >\"$1\"\n");
    project.judge("run --report a.tap -- ./mocha a.tap -c").green();
    project.judge("run --report b.tap -- ./mocha b.tap -c --dry-run").untrusted("dry-run");
}

#[test]
fn a_dry_run_is_seen_in_any_shell_syntax_and_only_where_it_is_the_runners() {
    let project = Project::new().file("mocha", "#!/bin/sh\nprintf '1..1\\nok 1\\n'\n");
    let run = |script: &str| project.judge(&format!("run -- sh -c '{script}'"));
    for script in ["(./mocha --dry-run)", "./mocha --dry-run|cat", "f=--dry-run; ./mocha $f"] {
        run(script).untrusted("dry-run");
    }
    for script in ["(./mocha) && (: tests --dry-run)", "./mocha # --dry-run"] {
        run(script).green();
    }
}

#[test]
fn floors_count_tests_that_ran_and_skips_that_nobody_named() {
    run("--min-tests 1 --max-skipped 1", PASS_AND_SKIP, 0).green();
    run("--min-tests 2", PASS_AND_SKIP, 0).red("too-few-tests");
    run("--max-skipped 0", PASS_AND_SKIP, 0).red("too-many-skips");
    run("--max-skipped 0 --allow 'whistles=no lid here'", PASS_AND_SKIP, 0).green();
    run("--min-tests 1", "1..0\n", 0).untrusted("nothing-seen");
}

#[test]
fn allow_names_a_skip_and_excuses_nothing_else() {
    run("--strict", PASS_AND_SKIP, 0).red("weak-evidence").mentions("whistles");
    run("--strict --allow 'whis*=no lid here' --allow 'rests=gone'", PASS_AND_SKIP, 0)
        .green()
        .item("whistles", "allowed")
        .mentions("no lid here")
        .mentions("--allow 'rests' excused nothing");
    run("--allow '*=known'", ONE_FAILURE, 0).red("tests-failed");
    run("--allow '*=known'", "1..1\nok 1 - a # SKIP\n", 0).untrusted("nothing-passed");
}

#[test]
fn allow_empty_covers_only_a_complete_look_that_found_nothing() {
    let flag = "--allow-empty 'docs only'";
    assert_eq!(run(flag, "1..0\n", 0).green().report["waiver"], "docs only");
    run(flag, "no tests ran in 0.01s\n", 5).green();
    run(flag, "no tests ran in 0.01s\n", 4).red("command-failed");
    run(flag, "1..1\nok 1 # SKIP\n", 0).untrusted("nothing-passed");
    run(flag, "", 0).untrusted("no-account");
    assert!(run(flag, PASS_AND_SKIP, 0).green().report["waiver"].is_null());
}

#[test]
fn a_check_needs_its_evidence() {
    let flag = "--expect 'checked (?P<count>[0-9,]+)'";
    run(flag, "\x1b[32mchecked\x1b[0m 1,204", 0).green().counts("1 passed");
    run(flag, "checked 0\nchecked 7\n", 0).green();
    run(flag, "checked 0\n", 0).untrusted("no-match").mentions("counted nothing: checked 0");
    run(flag, "", 1).untrusted("no-match");
    run(flag, "checked 3\n", 1).red("command-failed").counts("1 failed");
    Project::new().judge("run --expect done -- sh -c 'echo done >&2'").green();
}

#[test]
fn a_marker_does_not_outrank_the_exit_code() {
    for flag in ["--expect checked", "--silent quiet"] {
        run(flag, "checked\n__SKIP__ offline\n", 0).untrusted("nothing-passed").mentions("offline");
        for marker in ["__SKIP__", "__XFAIL__"] {
            let output = format!("1..1\nok 1\n{marker} offline\nchecked\n");
            run(flag, &output, 0).green();
            run(flag, &output, 1).red("command-failed");
        }
    }
}

#[test]
fn a_report_with_no_pass_is_not_covered_by_another_runner() {
    let judge = |flags: &str, cases: &str| {
        let project = Project::new()
            .file("full", "<testsuite><testcase name='a'/></testsuite>")
            .file("other", format!("<testsuite>{cases}</testsuite>"));
        let command = "echo 1..1; echo ok 1; cp full api.xml; cp other web.xml";
        project.judge(&format!("run {flags} -- sh -c '{command}'"))
    };
    let skip = "<testcase name='opens'><skipped/></testcase>";
    judge("--report web.xml", "<testcase name='opens'/>").green();
    judge("--report web.xml", "").untrusted("runner-idle").mentions("web.xml, no test ran");
    judge("--report web.xml", skip).untrusted("runner-idle");
    judge("--report web.xml --allow opens=later", skip).green();
    judge("--report api.xml --report web.xml", "").untrusted("runner-idle");
    // As with a file for each package or engine.
    judge("--report '*.xml'", "").green();
}

#[test]
fn a_silent_check_shows_its_reason_and_hides_no_runner() {
    let flag = "--silent 'quiet when clean'";
    run(flag, "", 0).green().mentions("quiet when clean");
    run(flag, "", 1).red("command-failed");
    run(flag, "", 127).untrusted("not-started");
    run(flag, ONE_FAILURE, 0).red("tests-failed");
    run(flag, "1..1\nok 1 # SKIP\n", 0).untrusted("nothing-passed");
}

#[test]
fn evidence_past_the_line_limit_is_not_found_and_the_report_says_why() {
    run("--expect done", &format!("{}done\n", " ".repeat(1_000_000)), 0).green();
    run("--expect done", &format!("{}done\n", " ".repeat(1_100_000)), 0).untrusted("over-limit");
}

#[test]
fn options_add_up_before_and_after_the_command() {
    let project = Project::new().file("out", "1..3\nok 1\nok 2 - a # SKIP\nok 3 - b # SKIP\n");
    project.judge("--strict --allow a=one run --allow b=two -- cat out").green();
    project.judge("--strict --allow a=one run -- cat out").red("weak-evidence");
}

#[test]
fn bad_usage_exits_2_and_names_the_way_out() {
    let project = Project::new();
    project.truegreen("").exits(2).says("Usage");
    project.truegreen("run").exits(2).says("<CMD>");
    project.truegreen("run --timeout 10 -- true").exits(2).says("such as 90s");
    project.truegreen("run --allow name -- true").exits(2).says("NAME=REASON");
    project.truegreen("run --silent ' ' -- true").exits(2).says("needs a reason");
    project.truegreen("run --expect '(' -- true").exits(2).says("unclosed group");
    project.truegreen("run --runner nose -- true").exits(2).says("pytest");
    project.truegreen("--help").exits(0).says("untrusted");
}

#[test]
fn explain_describes_a_code_or_suggests_the_nearest() {
    let project = Project::new();
    project
        .truegreen("explain nothing-passed")
        .exits(0)
        .says("untrusted[nothing-passed]")
        .says("What to do");
    project.truegreen("explain").exits(0).says("stopped-early");
    project.truegreen("explain nothing-pased").exits(2).says("did you mean `nothing-passed`?");
}
