//! What `reports` makes of each format, and of each writer's habits.

use std::path::Path;

use crate::support::{Answer, Project};

pub fn fixture(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/reports");
    std::fs::read_to_string(folder.join(name)).unwrap()
}

/// The file has no telling name, so only its content can decide.
#[track_caller]
pub fn judge(content: impl AsRef<[u8]>) -> Answer {
    Project::new().file("report", content).judge("reports report")
}

/// Judges a fixture with one text in it replaced.
#[track_caller]
pub fn edited(name: &str, old: &str, new: &str) -> Answer {
    let content = fixture(name);
    assert!(content.contains(old), "no {old:?} in {name}");
    judge(content.replacen(old, new, 1))
}

#[test]
fn honest_runs_are_green_with_their_runners_counts() {
    for (name, counts) in [
        ("automake.trs", "1 passed"),
        ("behave.json", "2 passed, 1 skipped"),
        ("catch2.xml", "1 passed, 1 xfailed"),
        ("ctest.xml", "1 passed, 2 skipped"),
        ("ctrf.json", "2 passed, 2 skipped"),
        ("cucumber.json", "2 passed, 1 skipped"),
        ("doctest.xml", "1 passed"),
        ("go.jsonl", "2 passed, 1 skipped"),
        ("googletest.xml", "2 passed, 2 skipped"),
        ("jest.json", "2 passed, 1 flaky, 1 skipped, 2 xfailed"),
        ("jest.xml", "2 passed, 1 skipped, 1 xfailed"),
        ("launcher.xml", "2 passed, 1 skipped"),
        ("meson.json", "2 passed, 1 skipped, 1 xfailed"),
        ("mocha-grep.xml", "1 passed"),
        ("mocha.json", "2 passed, 2 skipped"),
        ("mocha.xml", "2 passed, 2 skipped"),
        ("nextest.xml", "2 passed, 1 flaky"),
        ("node.tap", "4 passed, 1 skipped, 1 xfailed"),
        ("node.xml", "3 passed, 1 skipped, 1 xfailed"),
        ("phpunit.xml", "3 passed, 1 skipped"),
        ("pytest-reruns.xml", "1 passed, 1 flaky"),
        ("pytest.xml", "3 passed, 1 skipped, 1 xfailed"),
        ("robot.xml", "2 passed, 1 skipped"),
        ("surefire.xml", "2 passed, 1 flaky, 1 skipped"),
        ("vitest.json", "1 passed, 1 flaky, 1 skipped, 1 xfailed"),
        ("vitest.xml", "2 passed, 2 skipped"),
    ] {
        judge(fixture(name)).green().counts(counts);
    }
}

#[test]
fn a_failed_test_is_red_and_named_with_its_cause() {
    for (name, test, status, cause) in [
        ("ctest-not-built.xml", "rounds", "errored", "Unable to find executable"),
        ("ctrf-failed.json", "cart rounds", "failed", "off by a cent"),
        ("cucumber-failed.json", "Cart: rounds", "failed", "off by a cent"),
        ("behave-failed.json", "Cart: rounds", "failed", "off by a cent"),
        ("robot-failed.xml", "Cart.Rounds", "failed", "off by a cent"),
        ("meson-failed.json", "rounds", "failed", "TIMEOUT"),
        ("go-failed.jsonl", "TestRounds", "failed", "off by a cent"),
        ("googletest-failed.xml", "Cart::Rounds", "failed", "Expected equality"),
        ("jest-failed.json", "cart rounds", "failed", "expect(received).toBeUndefined()"),
        ("mocha-failed.json", "cart rounds", "failed", "off by a cent"),
        ("mocha-xunit-failed.xml", "cart::rounds", "failed", "off by a cent"),
        ("nextest-failed.xml", "shop::rounds", "failed", "assertion failed"),
        ("phpunit-failed.xml", "CartTest::testRounds", "errored", "off by a cent"),
        ("pytest-failed.xml", "test_cart::test_rounds", "failed", "0.1 + 0.2 < 0.4"),
        ("surefire-failed.xml", "CartTest::rounds", "failed", "off by a cent"),
        ("vitest-hook.xml", "cart.test.js::cart", "failed", "the pool did not close"),
    ] {
        judge(fixture(name)).red("tests-failed").item(test, status).mentions(cause);
    }
    judge(fixture("vitest-hook.json")).red("runner-failed").mentions("cart.test.js");
}

#[test]
fn a_run_that_is_not_whole_is_untrusted() {
    for (name, code, cause) in [
        ("jest-idle.xml", "nothing-passed", "1 skipped, 1 xfailed"),
        ("jest-unloadable.json", "not-loaded", "Cannot find module './renamed'"),
        ("launcher-unused-engine.xml", "nothing-seen", "no test ran"),
        ("node-parent-failed.xml", "counts-disagree", "counts 1 failure"),
        ("pytest-exit.xml", "stopped-early", "report:1"),
        ("pytest-unloadable.xml", "not-loaded", "No module named 'renamed'"),
    ] {
        judge(fixture(name)).untrusted(code).mentions(cause);
    }
}

#[test]
fn an_item_has_its_place_in_the_project() {
    let project = Project::new();
    let inside = fixture("phpunit.xml").replace("/project", project.dir().to_str().unwrap());
    let project = project.file("a.xml", inside).file("b.xml", fixture("pytest-failed.xml"));
    let printed = project.truegreen("reports a.xml b.xml").exits(1);
    printed.says("(at CartTest.php:6)").says("test_rounds (at test_cart.py:3:");
}

fn suite(header: &str, cases: &str) -> Answer {
    judge(format!("<testsuites>\n<testsuite {header}>{cases}</testsuite></testsuites>"))
}

#[test]
fn a_header_may_count_fewer_but_not_more() {
    let two = "<testcase name='a'/><testcase name='b'/>";
    suite("tests='1'", two).green().counts("2 passed");
    suite("tests='3' name='cart'", two)
        .untrusted("counts-disagree")
        .mentions("report:2: the suite `cart` counts 3 tests, and lists 2")
        .counts("2 passed");
    suite("tests='3' skipped='1'", two).untrusted("counts-disagree");
    suite("tests='99999999999999999999999'", two).untrusted("counts-disagree");
    suite("tests='many'", two).untrusted("malformed").mentions("\"many\"");
    suite("tests='2' errors='1'", two).untrusted("counts-disagree").mentions("1 failure");
    suite("tests='0'", two).untrusted("nothing-passed").counts("2 skipped");
    edited("mocha.xml", " skipped=\"2\"", "").green().mentions("mocha left out 2 tests");
    suite("name='pytest' tests='2'", "").untrusted("counts-disagree");
}

#[test]
fn a_header_may_count_attempts() {
    let flaky = "<testcase name='a'><flakyFailure/><flakyError/></testcase>";
    suite("tests='3' failures='2'", flaky).green().counts("1 flaky");
    suite("tests='4' failures='2'", flaky).untrusted("counts-disagree");
    let failed = "<testcase name='a'><failure/><rerunFailure/></testcase>";
    suite("tests='2' failures='2'", failed).red("tests-failed").counts("1 failed");
}

#[test]
fn a_repeated_name_is_a_retry_only_where_the_header_says_so() {
    edited("pytest-reruns.xml", "tests=\"2\"", "tests=\"4\"").green().counts("4 passed");
    suite("tests='1'", "<testcase name='a'/><testcase name='a'/>").green().counts("2 passed");
}

#[test]
fn a_todo_among_quick_passes_is_counted_and_not_named() {
    let cases = "<testcase name='a' time='0'/><testcase name='b' time='0'/>";
    let report = |tests| {
        judge(format!(
            "<testsuites name='jest tests'><testsuite tests='{tests}'>{cases}</testsuite></testsuites>"
        ))
    };
    assert_eq!(
        report(1).green().counts("1 passed, 1 xfailed").report["items"],
        serde_json::json!([])
    );
    report(2).green().item("b", "passed");
}

#[test]
fn the_worst_result_of_a_case_counts_wherever_it_stands() {
    let case = |inside: &str| {
        suite("", &format!("<testcase name='ok'/><testcase name='a'{inside}</testcase>"))
    };
    case("><skipped/><failure/><error/>").item("a", "errored");
    case("><failure/><skipped/>").item("a", "failed");
    case("><Failure/>").item("a", "failed");
    case("><failure/><skipped type='todo'/>").green().item("a", "xfailed");
    case(" status='FAILED'>").item("a", "failed");
    case(" status='interrupted'>").untrusted("in-doubt");
    case("><error type='untrusted'/>").untrusted("in-doubt");
    case("><testcase name='b'><failure/></testcase>").item("b", "failed");
    case("><system-out><failure/><![CDATA[<error/>]]></system-out><!-- <error/> -->").green();
    suite("", "<group><testcase name='a'><failure/></testcase></group>").red("tests-failed");
    judge(
        "<j:testsuite xmlns:j='urn:x'><j:testcase name='a'><j:error/></j:testcase></j:testsuite>",
    )
    .red("tests-failed");
}

#[test]
fn an_error_may_hang_from_a_suite() {
    suite("name='Cart' tests='1'", "<error message='no class'/>")
        .untrusted("not-loaded")
        .mentions("Cart");
    suite("tests='1'", "<testcase name='a'/><error message='a leak'/>")
        .red("runner-failed")
        .mentions("a leak");
}

#[test]
fn json_summaries_are_held_against_their_tests() {
    edited("ctrf.json", "\"tests\": 4", "\"tests\": 5")
        .untrusted("counts-disagree")
        .mentions("report:11:");
    edited("ctrf.json", "\"failed\": 0", "\"failed\": 1").untrusted("counts-disagree");
    edited("ctrf.json", "\"status\": \"passed\"", "\"status\": \"other\"").untrusted("in-doubt");
    edited("ctrf.json", "\"flaky\": false", "\"flaky\": true").green().item("cart adds", "flaky");
    edited("ctrf.json", "\"tests\": 4", "\"tests\": 4.0").green();
    edited("ctrf.json", "\"tests\": 4", "\"tests\": -4").untrusted("malformed");
    edited("ctrf.json", "cart adds", "half \\ud83d").green();
    edited("mocha.json", "\"tests\": 4", "\"tests\": 5").untrusted("counts-disagree");
    edited("jest.json", "\"numTotalTests\":6", "\"numTotalTests\":7").untrusted("counts-disagree");
    edited("jest.json", "\"numTotalTestSuites\":2", "\"numTotalTestSuites\":3")
        .untrusted("stopped-early");
    edited("jest.json", "\"wasInterrupted\":false", "\"wasInterrupted\":true")
        .untrusted("stopped-early");
    edited("jest.json", "\"success\":true", "\"success\":false").red("runner-failed");
}

#[test]
fn every_result_in_a_tap_file_counts() {
    judge("> npm test\n\nok 2\nok 1\n1..2\n").green().counts("2 passed");
    judge("1..1\r# \0\rok 1\r").green();
    judge(fixture("node.tap").replace('\n', "  \n")).counts("4 passed, 1 skipped, 1 xfailed");
    judge("ok\nok\n1..2\n").green().counts("2 passed");
    judge("ok 1\n1..1\nok 2\n").untrusted("stopped-early").mentions("report:3");
    judge("    not ok 1 - inner\n    1..1\nok 1 - outer\n1..1\n").red("tests-failed");
    judge("1..2\nok 1\n").untrusted("stopped-early").mentions("report:2");
    judge("TAP version 14\n").untrusted("stopped-early");
}

#[test]
fn half_a_go_event_is_untrusted_and_other_output_is_not() {
    let whole = fixture("go.jsonl");
    judge(format!("go: downloading example.com/x\n{whole}{{\"level\":1}}\n")).green();
    judge(format!("{whole}{{\"Time\":\"20")).untrusted("malformed").counts("2 passed, 1 skipped");
}

#[test]
fn a_stored_report_is_judged_again() {
    let project = Project::new().file("r.xml", fixture("pytest-failed.xml"));
    let stored = project.truegreen("reports --format json r.xml").exits(1).stdout;
    judge(&stored).red("tests-failed").item("test_cart::test_rounds", "failed");
    judge(stored.replacen("\"red\"", "\"green\"", 1)).verdict("red", "tests-failed");
    let mut report: serde_json::Value = serde_json::from_str(&stored).unwrap();
    report["counts"]["total"] = 9.into();
    judge(report.to_string()).untrusted("malformed").mentions("report: its counts do not add up");
    judge(stored.replace("\"red\"", "\"green\"")).untrusted("malformed").mentions("says green");
}

#[test]
fn a_waiver_speaks_only_for_its_own_file() {
    let project = Project::new().file("none.xml", "<testsuites/>");
    project.truegreen("reports none.xml --allow-empty 'only docs' --out junit=waived.xml").exits(0);
    assert_eq!(project.judge("reports waived.xml").green().report["waiver"], "only docs");
    project.judge("reports waived.xml none.xml").untrusted("nothing-seen");
}

#[test]
fn floors_and_exceptions_hold_for_all_files_together() {
    let project = Project::new().file("a.xml", fixture("ctest.xml")).file("b.tap", "1..1\nok 1\n");
    project.judge("reports --min-tests 2 --max-skipped 2 .").green();
    project.judge("reports --min-tests 3 .").red("too-few-tests");
    project.judge("reports --max-skipped 1 .").red("too-many-skips");
    project.judge("reports --max-skipped 1 --allow 'saves=no database' .").green();
}

#[test]
fn a_dry_run_of_keywords_or_steps_passes_nothing() {
    judge(fixture("robot-dry.xml")).untrusted("nothing-passed").counts("3 skipped");
    judge(fixture("cucumber-dry.json")).untrusted("nothing-passed").counts("3 skipped");
}

#[test]
fn a_failure_outside_the_keywords_or_steps_of_a_test_is_red() {
    judge(fixture("robot-teardown.xml")).red("runner-failed");
    // The first result in the file is that of a hook.
    edited("cucumber.json", "\"passed\"", "\"failed\"")
        .red("tests-failed")
        .item("Cart: adds", "failed");
    edited("cucumber.json", "\"skipped\"", "\"undefined\"").red("tests-failed");
}

#[test]
fn a_file_that_meson_or_automake_did_not_finish_is_untrusted() {
    let log = fixture("meson.json");
    judge(&log[..log.len() - 20]).untrusted("malformed");
    judge(":recheck: no\n").untrusted("malformed");
    edited("automake.trs", "PASS", "PA").untrusted("in-doubt");
    edited("automake.trs", "global-test-result: PASS", "global-test-result: FAIL")
        .untrusted("malformed");
}

#[test]
fn a_folder_of_meson_or_automake_counts_each_test_once() {
    let project = Project::new()
        .file("meson-logs/testlog.json", fixture("meson-failed.json"))
        .file("meson-logs/testlog.junit.xml", fixture("meson-failed.xml"))
        .file("tests/rounds.trs", fixture("automake-failed.trs"))
        .file("tests/rounds.log", "FAIL rounds (exit status: 1)\n");
    project.judge("reports meson-logs").counts("1 passed, 1 skipped, 1 xfailed, 1 failed");
    project.judge("reports tests").red("tests-failed").item("tests/rounds", "failed");
}
