//! The Test Anything Protocol, in a file.

use super::lines::{self, Machine};
use super::{Format, Syntax};
use crate::account::Accounts;
use crate::account::tap::Tap;
use crate::report::Reason;

pub static FORMAT: Format = Format {
    name: "TAP",
    syntax: Syntax::Lines {
        recognises: Tap::is_telltale,
        read: |content, sheet| lines::read(Tap::of_file(), content, sheet),
    },
};

impl Machine for Tap {
    fn line(&mut self, line: &str, found: &mut Accounts) -> Result<(), Reason> {
        self.read(line, found);
        Ok(())
    }

    fn end(&mut self, found: &mut Accounts) {
        self.finish(found);
    }
}
