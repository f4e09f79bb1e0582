//! Report files whose rarer parts say that less passed than it seems.

use crate::recorded::{edited, report};
use crate::support::{Answer, Project};

#[track_caller]
fn judge(content: &str) -> Answer {
    Project::new().file("report", content).judge("reports report")
}

#[test]
fn a_listed_skip_does_not_explain_a_test_that_the_header_claims() {
    let cases = "<testcase name='boils'/><testcase name='weighs'><skipped/></testcase>";
    let claiming =
        |tests| judge(&format!("<testsuite tests='{tests}' skipped='1'>{cases}</testsuite>"));
    claiming(2).green().counts("1 passed, 1 skipped");
    claiming(3).untrusted("counts-disagree");
}

#[test]
fn an_attribute_can_say_that_a_case_did_not_run() {
    for name in ["ignored", "skipped"] {
        let marked =
            |value| judge(&format!("<testsuite><testcase name='a' {name}='{value}'/></testsuite>"));
        marked("false").green();
        marked("true").untrusted("nothing-passed").counts("1 skipped");
    }
}

#[test]
fn a_case_inside_captured_output_is_no_test() {
    let inside =
        |tag| judge(&format!("<testsuite><{tag}><testcase name='a'/></{tag}></testsuite>"));
    inside("group").green().counts("1 passed");
    for tag in ["system-out", "system-err", "properties"] {
        inside(tag).untrusted("nothing-seen");
    }
}

#[test]
fn a_jest_file_that_crashed_outweighs_the_word_success() {
    let whole = report("jest.json");
    judge(&whole).green();
    judge(&edited(&whole, "RuntimeErrorTestSuites\":0", "RuntimeErrorTestSuites\":1"))
        .red("runner-failed");
}

#[test]
fn an_error_of_the_run_outweighs_the_word_completed() {
    let whole = report("written/mstest.trx");
    let saying = |outcome: &str| {
        let info = format!("<RunInfo outcome='{outcome}'><Text>no adapter</Text></RunInfo>");
        judge(&edited(&whole, "<RunInfos>", &format!("<RunInfos>{info}")))
    };
    saying("Warning").green();
    saying("Error").untrusted("stopped-early");
}

#[test]
fn a_pass_that_took_a_retry_is_flaky() {
    for (name, key) in [("ctrf.json", "retries"), ("mocha.json", "currentRetry")] {
        let whole = report(name);
        let [first_try, retry] = [0, 1].map(|number| format!("\"{key}\": {number}"));
        assert!(judge(&whole).green().report["counts"]["flaky"].is_null(), "{name}");
        let counts = &judge(&edited(&whole, &first_try, &retry)).green().report["counts"];
        assert!(counts["passed"].is_null() && counts["flaky"].is_u64(), "{name}: {counts}");
    }
}
