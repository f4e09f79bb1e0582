//! A file that has been read, and the reasons for refusing it.

use super::place::{Lines, too_deep};
use super::shell::SyntaxError;
use crate::report::Reason;
use crate::report::codes::general::MALFORMED;

#[derive(Clone, Copy)]
pub struct Text<'n, 'a> {
    pub name: &'n str,
    pub text: &'a str,
}

impl Text<'_, '_> {
    /// The help for any file that does not parse.
    pub const IF_INVALID: &'static str =
        "correct it; if it is a template or a sample, leave it out with --exclude GLOB";

    pub fn invalid(&self, what: &str, at: usize, cause: &str) -> Reason {
        let (name, line) = (self.name, Lines::new(self.text).number(at));
        MALFORMED
            .because(format!("{name} is not valid {what} at line {line}: {cause}"))
            .help(Self::IF_INVALID)
    }

    /// Where it is not `certain` that a POSIX shell gets this very text, an error proves nothing.
    pub fn parsed<T>(
        &self,
        result: Result<T, SyntaxError>,
        certain: bool,
    ) -> Result<Option<T>, Reason> {
        match result {
            Ok(parsed) => Ok(Some(parsed)),
            Err(SyntaxError::TooDeep) => Err(too_deep(self.name)),
            Err(SyntaxError::Invalid { at, cause }) if certain => {
                Err(self.invalid("shell", at, &cause))
            }
            Err(SyntaxError::Invalid { .. }) => Ok(None),
        }
    }
}
