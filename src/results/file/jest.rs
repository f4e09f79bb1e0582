//! `jest --json`, which `vitest --reporter=json` also writes.

use serde::Deserialize;

use super::contents::{Contents, Totals, plain};
use super::json::{Count, Json, Loose};
use super::{Format, Syntax};
use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Item, Status, Untrusted};
use crate::results::Remark;

pub static FORMAT: Format = Format {
    name: "Jest JSON",
    syntax: Syntax::Json { recognises: |json| json.has(&["testResults"]), read },
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    success: bool,
    /// Vitest leaves it out.
    was_interrupted: Option<bool>,
    #[serde(default)]
    num_total_tests: Count,
    #[serde(default)]
    num_failed_tests: Count,
    #[serde(default)]
    num_total_test_suites: Count,
    #[serde(default)]
    num_runtime_error_test_suites: Count,
    #[serde(borrow)]
    test_results: Vec<File<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File<'a> {
    #[serde(borrow)]
    name: Loose<'a>,
    status: Loose<'a>,
    message: Loose<'a>,
    assertion_results: Vec<Test<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test<'a> {
    #[serde(borrow)]
    full_name: Loose<'a>,
    title: Loose<'a>,
    status: Loose<'a>,
    failing: Loose<'a>,
    invocations: Loose<'a>,
    failure_messages: Option<Vec<Loose<'a>>>,
    location: Option<Location<'a>>,
}

#[derive(Deserialize)]
struct Location<'a> {
    #[serde(borrow)]
    line: Loose<'a>,
}

fn read(json: &Json<'_>, contents: &mut Contents<'_>) -> Result<(), Untrusted> {
    let report: Report<'_> = json.parse()?;
    report.test_results.iter().for_each(|file| read_file(file, contents));

    let stated = Totals { tests: report.num_total_tests.0, failures: report.num_failed_tests.0 };
    let (listed, files) = (contents.totals(), report.test_results.len() as u64);
    contents.compare(json.line_of("numTotalTests"), "the summary", stated, listed);
    // Vitest counts each `describe` as a suite. A failure explains a stop under `--bail`.
    let planned = report.was_interrupted.map(|_| report.num_total_test_suites.0);
    if report.was_interrupted == Some(true) {
        contents.stopped_early(json.line_of("wasInterrupted"), "it was interrupted");
    } else if let Some(planned) = planned.filter(|all| *all > files && listed.failures == 0) {
        let why = format!("{files} of {planned} test files have results");
        contents.stopped_early(json.line_of("numTotalTestSuites"), &why);
    }
    if !report.success || report.num_runtime_error_test_suites.0 > 0 {
        let what = "the run did not succeed, although no test failed";
        let help = "look in its output for an obsolete snapshot or a coverage threshold";
        let reason = contents.reason(&RUNNER_FAILED, json.line_of("success"), what).help(help);
        if contents.test_run.remarks.is_empty() && listed.tests > 0 {
            contents.remark(Remark::Failure(reason));
        }
    }
    Ok(())
}

fn read_file(file: &File<'_>, contents: &mut Contents<'_>) {
    let (path, before) = (file.name.text(), contents.totals());
    for test in &file.assertion_results {
        let message = test.failure_messages.iter().flatten().next().copied().unwrap_or_default();
        // Vitest keeps the messages of the failed attempts.
        let was_retried = test.invocations.number() > Some(1) || !message.text().is_empty();
        let status = match &*test.status.text().trim().to_ascii_lowercase() {
            "passed" if test.failing.is_true() => Status::Xfailed,
            "passed" if was_retried => Status::Flaky,
            "passed" => Status::Passed,
            "failed" => Status::Failed,
            "pending" | "skipped" | "disabled" => Status::Skipped,
            "todo" => Status::Xfailed,
            _ => Status::Unknown,
        };
        contents.count(status, || {
            let name = Some(test.full_name.text()).filter(|name| !name.is_empty());
            let item = Item::new(name.unwrap_or_else(|| test.title.text()).trim(), status);
            let line = test.location.as_ref().and_then(|location| location.line.number());
            let message = plain(&message.text());
            let first_line = message.lines().next().filter(|_| status == Status::Flaky);
            item.detail(first_line.unwrap_or(&message)).path(&*path).line(line)
        });
    }
    if file.status.text() == "failed" && contents.totals().failures == before.failures {
        let (path, cause) = (contents.context.display(&*path), &file.message.text());
        if file.assertion_results.is_empty() {
            contents.not_loaded(0, &path, cause);
        } else {
            contents.failed_outside_tests(0, &path, cause);
        }
    }
}
