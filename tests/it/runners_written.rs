//! Runners, and versions of them, that no package registry in use here offers. These logs are not
//! recordings: they are written after the reporters' source and public logs.

use crate::recorded::{printing, until};
use crate::support::Answer;

#[track_caller]
fn judge(log: &str) -> Answer {
    printing("", log)
}

const FLUTTER: &str = "00:00 +0: loading test/kettle_test.dart
00:01 +0: kettle boils
3 tests failed
00:01 +1: kettle weighs
  Skip: needs a scale
00:01 +1 ~1: kettle pours
";

#[test]
fn flutter_is_read_from_the_counts_before_its_last_line() {
    let ended = |end: &str| judge(&format!("{FLUTTER}{end}\n"));
    ended("00:01 +2 ~1: All tests passed!").green().counts("2 passed, 1 skipped");
    ended("\r00:01 +2 ~1: kettle pours   \r00:01 +2 ~1: All other tests passed!    ").green();
    ended("00:01 +1 ~1 -1: kettle pours [E]\n  Expected: <2>\n00:01 +1 ~1 -1: Some tests failed.")
        .red("tests-failed")
        .item("kettle pours", "failed")
        .mentions("Expected: <2>");
    ended("00:02 +2 ~1 -1: loading test/lid_test.dart [E]\n00:02 +2 ~1 -1: Some tests failed.")
        .untrusted("not-loaded")
        .counts("2 passed, 1 skipped");
    ended("").untrusted("stopped-early");
    ended("00:00 +0: loading test/lid_test.dart\n00:01 +1: All tests passed!")
        .untrusted("stopped-early");
    judge("00:00 +0 ~2: All tests skipped.\n").untrusted("nothing-passed");
    judge("No tests ran.\n").untrusted("nothing-seen");
    judge("+2: All tests passed!\n").green().counts("2 passed");
    judge("10:15 +0100: deployed\n1..1\nok 1\n").green();
}

#[test]
fn flutter_is_read_in_github_actions() {
    let start =
        "\n✅ kettle boils\n::group::❎ kettle weighs (skipped)\nSkip: no scale\n::endgroup::\n";
    judge(&format!("{start}\n🎉 1 test passed, 1 skipped.\n"))
        .green()
        .item("kettle boils", "passed");
    let end = "::group::❌ kettle pours (failed)\n::endgroup::\n\n::error::1 test passed, 1 failed, 1 skipped.\n";
    judge(&format!("{start}{end}")).red("tests-failed").item("kettle pours", "failed");
    judge(start).untrusted("no-account");
}

/// XCTest's output for one class, with the result of its second test.
fn xctest(result: &str, verdict: &str, failures: &str) -> String {
    let at = "at 2026-01-05 09:00:00.000";
    let summary = format!(
        "\t Executed 3 tests, with 1 test skipped and {failures} (0 unexpected) in 0.1 (0.1) seconds"
    );
    format!(
        "Test Suite 'All tests' started {at}
Test Suite 'Kettle' started {at}
Test Case '-[Shop.Kettle testBoils]' passed (0.001 seconds).
{result}
Test Case 'Kettle.testWeighs' skipped (0.001 seconds)
Test Suite 'Kettle' {verdict} {at}
{summary}
Test Suite 'All tests' {verdict} {at}
{summary}
"
    )
}

const NO_SWIFT_TESTING: &str =
    "◇ Test run started.\n✔ Test run with 0 tests in 0 suites passed after 0.001 seconds.\n";

#[test]
fn xctest_counts_each_test_once() {
    let good = xctest("Test Case 'Kettle.testPours' passed (0.0 seconds)", "passed", "0 failures");
    judge(&(good.clone() + NO_SWIFT_TESTING))
        .green()
        .counts("2 passed, 1 skipped")
        .item("Shop.Kettle.testBoils", "passed");
    judge(until(&good, "Test Suite 'All tests' passed")).untrusted("stopped-early");
    let error = "Tests/Kettle.swift:9: error: Kettle.testPours : failed - dry\n";
    let result = format!("{error}{error}Test Case 'Kettle.testPours' failed (0.0 seconds)");
    judge(&xctest(&result, "failed", "2 failures"))
        .red("tests-failed")
        .counts("1 passed, 1 skipped, 1 failed")
        .mentions("failed - dry");
    let parallel =
        "Test case 'Kettle.testBoils()' passed on 'My Mac - xctest (7)' (0.001 seconds)\n";
    judge(&format!("{parallel}** TEST SUCCEEDED **\n")).green().counts("1 passed");
    judge(&format!("** TEST SUCCEEDED **\n{parallel}")).green().counts("1 passed");
    judge(parallel).untrusted("stopped-early");
    judge(&format!("{parallel}** TEST FAILED **\n")).red("runner-failed");
}

#[test]
fn swift_testing_counts_its_skips_apart() {
    let start = "◇ Test run started.
➜ Test weighs() skipped: \"no scale\"
◇ Test case passing 1 argument cups → 1 to pours(cups:) started.
✔ Test pours(cups:) with 2 test cases passed after 0.001 seconds.
";
    let ended = |mark: &str, verb: &str, issues: &str| {
        let after = format!("{verb} after 0.001 seconds{issues}.");
        judge(&format!(
            "{start}{mark} Test \"boils fast\" {after}\n{mark} Suite Kettle {after}\n{mark} Test run with 3 tests in 1 suite {after}\n"
        ))
    };
    ended("✔", "passed", "").green().counts("2 passed, 1 skipped").item("pours(cups:)", "passed");
    ended("✘", "passed", " with 1 known issue").green().counts("1 passed, 1 skipped, 1 xfailed");
    ended("✘", "failed", " with 2 issues").red("tests-failed").item("boils fast", "failed");
    judge(start).untrusted("stopped-early");
    judge(NO_SWIFT_TESTING).untrusted("nothing-seen");
}

#[test]
fn the_summary_of_elixir_1_20_is_read() {
    let result = |text: &str| {
        judge(&format!("Finished in 0.1 seconds (0.1s async, 0.00s sync)\n\nResult: {text}\n"))
    };
    result("4 passed (1 doctest, 3 tests), 1 skipped, 2 excluded")
        .green()
        .counts("4 passed, 1 skipped");
    result("3/4 passed\nFailed: 1 test").red("tests-failed").counts("3 passed, 1 failed");
    result("0 tests, 2 excluded").untrusted("nothing-seen");
}
