//! The .NET formats. Their fixtures are written, not recorded.

use crate::reports::{edited, fixture, judge};

const TRX: &str = "written/mstest.trx";
const NUNIT: &str = "written/nunit3.xml";
const XUNIT: &str = "written/xunit.xml";

#[test]
fn trx_counts_rows_and_skips() {
    let answer = judge(fixture(TRX)).green().counts("3 passed, 1 skipped");
    answer.item("Shop.CartTests.Adds", "passed").mentions("no database");
    edited(TRX, "(2)\" outcome=\"Passed", "(2)\" outcome=\"Failed").red("tests-failed");
    edited(TRX, "Rounds\" outcome=\"Passed", "Rounds\" outcome=\"Timeout")
        .item("Rounds", "errored");
    edited(TRX, "Adds\" outcome=\"Passed", "Adds\" outcome=\"Aborted").untrusted("in-doubt");
    edited(TRX, "total=\"5\"", "total=\"6\"").untrusted("counts-disagree");
}

#[test]
fn trx_of_a_crashed_host_is_untrusted() {
    let info = |outcome: &str| {
        let text = "The active test run was aborted. Reason: Test host process crashed";
        format!("<RunInfos><RunInfo outcome='{outcome}'><Text>{text}</Text></RunInfo>")
    };
    edited(TRX, "<RunInfos>", &info("Error"))
        .untrusted("stopped-early")
        .mentions("host process crashed");
    edited(TRX, "<RunInfos>", &info("Warning")).green();
    edited(TRX, "Completed", "Failed").untrusted("stopped-early");
    edited(TRX, "Completed", "Aborted").untrusted("stopped-early");
    judge(fixture(TRX).replace("ResultSummary", "Other")).untrusted("malformed");
}

#[test]
fn nunit_suites_can_fail_alone() {
    judge(fixture(NUNIT)).green().counts("1 passed, 2 skipped").mentions("no database");
    let suite = "runstate=\"Runnable\" result=\"Passed\">";
    let failure = "<failure><message>the pool did not close</message></failure>";
    edited(NUNIT, suite, &format!("result='Failed' site='TearDown'>{failure}"))
        .red("runner-failed")
        .mentions("`Shop.Cart` failed outside its tests: the pool did not close");
    edited(NUNIT, suite, "runstate='NotRunnable' result='Failed'>").untrusted("not-loaded");
    edited(NUNIT, suite, "result='Failed' label='Cancelled'>").untrusted("stopped-early");
    edited(NUNIT, "\"Inconclusive\"", "'Failed' label='Error'").red("tests-failed");
    edited(NUNIT, "total=\"3\"", "total='4'").untrusted("counts-disagree");
}

#[test]
fn nunit_2_is_read() {
    let name = "written/nunit2.xml";
    judge(fixture(name)).green().counts("1 passed, 1 skipped");
    edited(name, "executed=\"False\"", "executed='True' success='False'").red("tests-failed");
    edited(name, "executed=\"False\"", "executed='True'").untrusted("in-doubt");
}

#[test]
fn xunit_errors_lie_outside_its_tests() {
    judge(fixture(XUNIT)).green().counts("1 passed, 1 skipped").mentions("no database");
    let error = |kind: &str| {
        format!(
            "<errors><error type='{kind}'><failure><message>boom</message></failure></error></errors>"
        )
    };
    edited(XUNIT, "<errors />", &error("test-class-cleanup")).red("runner-failed").mentions("boom");
    edited(XUNIT, "<errors />", &error("fatal")).untrusted("stopped-early");
    edited(XUNIT, "errors=\"0\"", "errors='1'").untrusted("counts-disagree");
    edited(XUNIT, "\"Skip\"", "'Fail'").red("tests-failed");
}
