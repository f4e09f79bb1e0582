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
            lines::read(Script { name, ..Script::default() }, content, contents)
        },
    },
};

const FIELDS: [&str; 4] = [RESULT, OVERALL, ":recheck:", ":copy-in-global-log:"];
const RESULT: &str = ":test-result:";
const OVERALL: &str = ":global-test-result:";

/// A script that speaks TAP has a result for each of its tests, and the file names none of them.
#[derive(Default)]
struct Script {
    name: String,
    has_result: bool,
    has_failure: bool,
    claims_failure: bool,
}

impl Machine for Script {
    fn line(&mut self, line: &str, found: &mut TestRuns) -> Result<(), Reason> {
        let field = |name| {
            let word = line.trim_start().strip_prefix(name)?.split_whitespace().next();
            Some(word.and_then(status).unwrap_or(Status::Unknown))
        };
        self.claims_failure |= field(OVERALL).is_some_and(Status::is_failure);
        if let Some(status) = field(RESULT) {
            self.has_failure |= status.is_failure();
            found.tally.add_with(status, || Item::new(&self.name, status));
            self.has_result = true;
        }
        Ok(())
    }

    fn end(&mut self, found: &mut TestRuns) {
        if !self.has_result {
            found.remark(Remark::Reason(MALFORMED.because("the file has no `:test-result:`")));
        } else if self.claims_failure && !self.has_failure {
            // The TAP driver writes the sum first, so a file that is cut off still shows it.
            let message = "the file says that the script failed, and holds no failed result";
            found.remark(Remark::Reason(MALFORMED.because(message)));
        }
    }
}
