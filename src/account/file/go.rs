//! `go test -json`, in a file.

use serde::de::IgnoredAny;

use super::lines::{self, Machine};
use super::{Format, Syntax};
use crate::account::Accounts;
use crate::account::go::Events;

pub static FORMAT: Format = Format {
    name: "go test -json",
    syntax: Syntax::Lines {
        recognises: |line| {
            (line.contains("\"Action\"") || line.starts_with("FAIL\t"))
                && Events::default().read(line, &mut Accounts::default())
        },
        read: |content, sheet| lines::read(Events::default(), content, sheet),
    },
};

impl Machine for Events {
    fn line(&mut self, line: &str, found: &mut Accounts) -> Result<(), &'static str> {
        if self.read(line, found) || line.is_empty() {
            return Ok(());
        }
        // Other output is passed over, but half an event may have been a failure.
        let starts = ["{\"Time\"", "{\"Action\"", "{\"ImportPath\""];
        let is_event = starts.iter().any(|start| line.contains(start) || start.starts_with(line));
        if is_event && serde_json::from_str::<IgnoredAny>(line).is_err() {
            return Err("an event is cut off, or mixed with other output");
        }
        Ok(())
    }

    fn end(&mut self, found: &mut Accounts) {
        self.finish(found);
    }
}
