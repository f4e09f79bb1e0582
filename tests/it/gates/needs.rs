use serde_json::{Value, json};

use crate::support::{Answer, Project};

fn needs(jobs: impl ToString, flags: &str) -> Answer {
    Project::new().var("NEEDS", &jobs.to_string()).judge(&format!("gate needs {flags}"))
}

fn skipped_behind(result: &str, outputs: Value) -> Value {
    json!({ "paths": { "result": result, "outputs": outputs }, "unit": { "result": "skipped" } })
}

#[test]
fn a_skip_needs_a_clear_no_from_each_detector() {
    let when = "--when unit=paths.outputs.src --when unit=needs.paths.outputs.lock";
    let no = json!({ "src": "false", "lock": "false" });
    needs(skipped_behind("success", no.clone()), when).green().item("unit", "allowed");
    needs(skipped_behind("success", no.clone()), "").red("jobs-failed").item("unit", "missing");
    needs(skipped_behind("cancelled", no.clone()), when).counts("1 failed, 1 missing");
    needs(skipped_behind("success", no), "--when e2e=paths.outputs.src")
        .untrusted("job-not-needed");
    for lock in [json!("true"), json!("False"), json!(""), Value::Null] {
        let jobs = skipped_behind("success", json!({ "src": "false", "lock": lock }));
        needs(jobs, when).red("jobs-failed").mentions("paths.outputs.lock");
    }
}

#[test]
fn an_exception_covers_a_skip_and_never_a_failure() {
    needs(skipped_behind("success", json!({})), "--allow '*=nightly'").green();
    needs(skipped_behind("failure", json!({})), "--allow '*=nightly'").red("jobs-failed");
    needs(skipped_behind("skipped", json!({})), "--allow '*=nightly'").untrusted("nothing-passed");
}

#[test]
fn what_is_not_a_list_of_results_is_untrusted() {
    needs("", "").untrusted("unreadable").mentions("toJSON(needs)");
    needs("{}", "").untrusted("nothing-seen");
    needs("{}", "--allow-empty 'no jobs yet'").green();
    for text in ["[]", "{\"a\": {", r#"{"a": {"result": "failure"}, "a": {"result": "success"}}"#] {
        needs(text, "").untrusted("malformed");
    }
    for job in [r#"{"result": "neutral"}"#, "{}", r#"{"result": "failure", "result": "success"}"#] {
        needs(format!("{{\"a\": {job}}}"), "").untrusted("in-doubt").item("a", "unknown");
    }
}
