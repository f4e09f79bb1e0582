//! The `.trs` file that Automake writes for each test script.

use super::lines::{self, Machine};
use super::{Format, Syntax};
use crate::report::codes::general::MALFORMED;
use crate::report::{Item, Reason, Status};
use crate::results::runner::automake::status;
use crate::results::{Remark, TestRuns};

pub static FORMAT: Format = Format {
    name: "Automake .trs",
    syntax: Syntax::Lines {
        recognises: |line| FIELDS.iter().any(|field| line.starts_with(field)),
        read: |content, contents| {
            let name = contents.file.strip_suffix(".trs").unwrap_or(contents.file).to_owned();
            lines::read(Script { name, has_result: false }, content, contents)
        },
    },
};

const FIELDS: [&str; 4] = [RESULT, ":global-test-result:", ":recheck:", ":copy-in-global-log:"];
const RESULT: &str = ":test-result:";

/// A script that speaks TAP has a result for each of its tests, and the file names none of them.
struct Script {
    name: String,
    has_result: bool,
}

impl Machine for Script {
    fn line(&mut self, line: &str, found: &mut TestRuns) -> Result<(), Reason> {
        if let Some(rest) = line.trim_start().strip_prefix(RESULT) {
            let status = rest.split_whitespace().next().and_then(status).unwrap_or(Status::Unknown);
            found.tally.add_with(status, || Item::new(&self.name, status));
            self.has_result = true;
        }
        Ok(())
    }

    fn end(&mut self, found: &mut TestRuns) {
        if !self.has_result {
            found.remark(Remark::Reason(MALFORMED.because("the file has no `:test-result:`")));
        }
    }
}
