//! The Common Test Report Format.

use serde::Deserialize;

use super::contents::{Contents, Totals, plain};
use super::json::{Count, Json, Loose};
use super::{Format, Syntax};
use crate::report::{Item, Status, Untrusted};

pub static FORMAT: Format = Format {
    name: "CTRF",
    syntax: Syntax::Json {
        recognises: |json| json.has(&["reportFormat"]) || json.has_within("results", "tests"),
        read,
    },
};

#[derive(Deserialize)]
struct Report<'a> {
    #[serde(borrow)]
    results: Results<'a>,
}

#[derive(Deserialize)]
struct Results<'a> {
    summary: Summary,
    #[serde(borrow)]
    tests: Vec<Test<'a>>,
}

#[derive(Deserialize)]
struct Summary {
    tests: Count,
    #[serde(default)]
    failed: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test<'a> {
    #[serde(borrow)]
    name: Loose<'a>,
    status: Loose<'a>,
    message: Loose<'a>,
    file_path: Loose<'a>,
    line: Loose<'a>,
    flaky: Loose<'a>,
    retries: Loose<'a>,
}

fn read(json: &Json<'_>, contents: &mut Contents<'_>) -> Result<(), Untrusted> {
    let Results { summary, tests } = json.parse::<Report<'_>>()?.results;
    for test in tests {
        let was_retried = test.flaky.is_true() || test.retries.number().is_some_and(|n| n > 0);
        let status = match &*test.status.text().trim().to_ascii_lowercase() {
            "passed" if was_retried => Status::Flaky,
            "passed" => Status::Passed,
            "failed" => Status::Failed,
            "skipped" | "pending" => Status::Skipped,
            _ => Status::Unknown,
        };
        contents.count(status, || {
            let detail = match plain(&test.message.text()) {
                none if none.is_empty() && status == Status::Unknown => {
                    format!("its status is `{}`", test.status.text())
                }
                message => message,
            };
            let item = Item::new(test.name.text(), status).detail(detail);
            item.path(test.file_path.text()).line(test.line.number())
        });
    }
    let stated = Totals { tests: summary.tests.0, failures: summary.failed.0 };
    contents.compare(json.line_of("summary"), "the summary", stated, contents.totals());
    Ok(())
}
