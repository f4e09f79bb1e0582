//! A test point that waits for what may follow it: a YAML block, or its subtests.

use super::line::{Directive, Point};
use crate::report::{Counts, Item, Status, Weight};

pub struct Held {
    pub item: Item,
    pub indent: usize,
    pub opens_brace: bool,
    /// What its subtests came to, if it has a plan of them.
    below: Option<Counts>,
    /// Node marks a `describe` so. It is no test.
    is_suite: bool,
    /// Node marks so a file whose process failed.
    pub is_failed_file: bool,
    /// Only Node times a point in its YAML block.
    pub is_from_node: bool,
    awaits_message: bool,
}

/// What a point adds to the results.
pub enum Role {
    Test,
    /// A test that holds others. Its `ok` is no evidence, and only Node counts it.
    Parent,
    Nothing,
}

impl Held {
    pub fn new(point: &Point<'_>, name: String, indent: usize, below: Option<Counts>) -> Self {
        let status = match (point.directive, point.is_ok) {
            (Some((Directive::Skip, _)), _) => Status::Skipped,
            // Vitest prints `ok` for a todo that has no body, in a name of the form `file > test`.
            (Some((Directive::Todo, "")), true) if name.contains(" > ") => Status::Xfailed,
            (Some((Directive::Todo, _)), true) => Status::Xpassed,
            (Some((Directive::Todo, _)), false) => Status::Xfailed,
            (None, true) => Status::Passed,
            (None, false) => Status::Failed,
        };
        Self {
            item: Item::new(name, status).detail(point.directive.map_or("", |(_, why)| why)),
            indent,
            opens_brace: point.opens_brace,
            below,
            is_suite: false,
            is_failed_file: false,
            is_from_node: false,
            awaits_message: false,
        }
    }

    pub fn adopting(self, subtests: Counts) -> Self {
        Self { below: Some(subtests), ..self }
    }

    /// Takes what is useful from a line of its YAML block. `is_key` if it is not indented further.
    pub fn annotate(&mut self, text: &str, is_key: bool) {
        if std::mem::take(&mut self.awaits_message) && !is_key {
            return self.explain(text);
        }
        let Some((key, value)) = text.split_once(": ").filter(|_| is_key) else { return };
        match (key, value.trim_matches(['\'', '"'])) {
            ("type", "suite") => self.is_suite = true,
            ("exitCode", _) => self.is_failed_file = true,
            ("duration_ms", _) => {
                self.is_from_node = true;
                // Node prints `ok` for a todo that has no body, and counts no todo as a pass.
                if self.item.status == Status::Xpassed {
                    self.item.status = Status::Xfailed;
                }
            }
            ("error" | "message", "|-" | "|" | ">-" | ">") => self.awaits_message = true,
            ("error" | "message", message) => self.explain(message),
            _ => {}
        }
    }

    fn explain(&mut self, message: &str) {
        if self.item.status == Status::Failed && self.item.detail.is_none() {
            self.item = self.item.clone().detail(message);
        }
    }

    pub fn role(&mut self) -> Role {
        let has_failed = self.item.status == Status::Failed;
        match &self.below {
            // A failure that no subtest explains is the parent's own.
            below if has_failed && below.as_ref().is_none_or(|below| below.failures() == 0) => {
                Role::Test
            }
            _ if self.is_suite => Role::Nothing,
            None => Role::Test,
            Some(below) if below.total() == 0 => {
                if self.item.status.weight() == Weight::Evidence {
                    self.item =
                        self.item.clone().with_status(Status::Skipped).detail("it has no subtest");
                }
                Role::Test
            }
            Some(below) if below.decided() > 0 => Role::Parent,
            Some(_) => Role::Nothing,
        }
    }
}
