//! meson's `testlog.json`: one object for each test, written as the test ends.

use std::io::BufRead;

use serde::Deserialize;

use super::contents::{Contents, plain};
use super::{Format, Syntax};
use crate::report::codes::general::MALFORMED;
use crate::report::{Item, Status, Untrusted};
use crate::results::runner::meson::status;

pub static FORMAT: Format = Format {
    name: "meson testlog.json",
    syntax: Syntax::Lines {
        // A line holds the test's whole output, so only its start may be at hand.
        recognises: |line| line.starts_with("{\"name\": \"") && line.contains("\", \"stdout\": "),
        read,
    },
};

/// The test's output and environment are passed over without being held.
#[derive(Deserialize)]
struct Test {
    name: String,
    result: String,
}

fn read(content: &mut dyn BufRead, contents: &mut Contents<'_>) -> Result<(), Untrusted> {
    for test in serde_json::Deserializer::from_reader(content).into_iter::<Test>() {
        contents.context.proceed()?;
        let Test { name, result } = test.map_err(|error| {
            contents.reason(&MALFORMED, error.line() as u64, "a result is cut off or damaged")
        })?;
        let status = match &*result {
            "INTERRUPT" => Status::Unfinished,
            word => status(word).unwrap_or(Status::Unknown),
        };
        let detail = if status == Status::Passed { "" } else { &result };
        contents.count(status, || Item::new(name, status).detail(plain(detail)));
    }
    Ok(())
}
