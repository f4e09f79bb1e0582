//! The Test Anything Protocol, in a file.

use super::lines::{self, Machine};
use super::{Format, Syntax};
use crate::report::Reason;
use crate::results::TestRuns;
use crate::results::runner::tap::Tap;

pub static FORMAT: Format = Format {
    name: "TAP",
    syntax: Syntax::Lines {
        recognises: Tap::is_telltale,
        read: |content, contents| lines::read(Tap::of_file(), content, contents),
    },
};

impl Machine for Tap {
    fn line(&mut self, line: &str, found: &mut TestRuns) -> Result<(), Reason> {
        self.read(line, found);
        Ok(())
    }

    fn end(&mut self, found: &mut TestRuns) {
        self.finish(found);
    }
}
