//! `go test -json`, in a file.

use serde::de::IgnoredAny;

use super::lines::{self, Machine};
use super::{Format, Syntax};
use crate::input::{NESTING_LIMIT, json};
use crate::report::Reason;
use crate::report::codes::general::MALFORMED;
use crate::results::TestRuns;
use crate::results::runner::go::Events;

pub static FORMAT: Format = Format {
    name: "go test -json",
    syntax: Syntax::Lines {
        recognises: |line| Events::default().read(line, &mut TestRuns::default()),
        read: |content, contents| lines::read(Events::default(), content, contents),
    },
};

impl Machine for Events {
    fn line(&mut self, line: &str, found: &mut TestRuns) -> Result<(), Reason> {
        let mut brackets = memchr::memchr2_iter(b'[', b'{', line.as_bytes());
        if line.starts_with('{') && brackets.nth(NESTING_LIMIT).is_some() {
            json::check_nesting("the event", line)?;
        }
        if self.read(line, found) || line.is_empty() {
            return Ok(());
        }
        // Other output is passed over, but half an event may have been a failure.
        let starts = ["{\"Time\"", "{\"Action\"", "{\"ImportPath\""];
        let is_event = starts.iter().any(|start| line.contains(start) || start.starts_with(line));
        if is_event && serde_json::from_str::<IgnoredAny>(line).is_err() {
            return Err(MALFORMED.because("an event is cut off, or mixed with other output"));
        }
        Ok(())
    }

    fn end(&mut self, found: &mut TestRuns) {
        self.finish(found);
    }
}
