//! `mocha --reporter json`.

use serde::Deserialize;

use super::contents::{Contents, Totals, plain};
use super::json::{Count, Json, Loose};
use super::{Format, Syntax};
use crate::report::{Item, Status, Untrusted};

pub static FORMAT: Format = Format {
    name: "Mocha JSON",
    syntax: Syntax::Json { recognises: |json| json.has(&["stats", "passes", "failures"]), read },
};

/// Its list `tests` gives no status, and leaves out a hook that failed.
#[derive(Deserialize)]
struct Report<'a> {
    stats: Stats,
    #[serde(borrow)]
    passes: Vec<Test<'a>>,
    failures: Vec<Test<'a>>,
    #[serde(default)]
    pending: Vec<Test<'a>>,
}

#[derive(Deserialize)]
struct Stats {
    tests: Count,
    failures: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test<'a> {
    #[serde(borrow)]
    full_title: Loose<'a>,
    file: Loose<'a>,
    current_retry: Loose<'a>,
    err: Option<Error<'a>>,
}

#[derive(Deserialize)]
struct Error<'a> {
    #[serde(borrow)]
    message: Loose<'a>,
}

fn read(json: &Json<'_>, contents: &mut Contents<'_>) -> Result<(), Untrusted> {
    let Report { stats, passes, failures, pending } = json.parse()?;
    let lists = [(passes, Status::Passed), (pending, Status::Skipped), (failures, Status::Failed)];
    for (tests, status) in lists {
        for test in tests {
            let is_flaky = status == Status::Passed && test.current_retry.number() > Some(0);
            contents.count(if is_flaky { Status::Flaky } else { status }, || {
                let message = test.err.map(|error| error.message).unwrap_or_default();
                let item = Item::new(test.full_title.text(), status).detail(plain(&message.text()));
                item.path(test.file.text())
            });
        }
    }
    let stated = Totals { tests: stats.tests.0, failures: stats.failures.0 };
    contents.compare(json.line_of("stats"), "the summary", stated, contents.totals());
    Ok(())
}
