//! xcodebuild with parallel testing. It prints a line for each test and no summary, and its verdict
//! may come before those lines or after.

use std::mem;

use crate::report::Item;
use crate::report::codes::suite::RUNNER_FAILED;
use crate::results::reader::tracker::Tracker;
use crate::results::{Remark, TestRun};

use super::xctest::{quoted, status};

#[derive(Default)]
pub struct Parallel {
    results: Tracker,
    /// Whether a verdict was `FAILED`, once one has come.
    has_failed: Option<bool>,
}

impl Parallel {
    /// Says whether the line is a result.
    pub fn read(&mut self, line: &str) -> bool {
        if line.starts_with("** TEST ") && !line.contains("BUILD") {
            *self.has_failed.get_or_insert(false) |= !line.contains("SUCCEEDED");
        }
        let result = quoted(line, "Test case '").filter(|(_, event)| event.contains(" on '"));
        let item = result.and_then(|(name, event)| Some(Item::new(name, status(event)?)));
        item.map(|item| self.results.add(item)).is_some()
    }

    pub fn finish(&mut self) -> Option<TestRun> {
        let Self { results, has_failed } = mem::take(self);
        if results.is_empty() {
            return None;
        }
        // The verdict of a failed run goes to the other stream.
        if has_failed.is_none() && results.counts().failures() == 0 {
            return Some(results.abandon("swift", None));
        }
        let mut test_run = results.into_test_run("swift");
        if has_failed == Some(true) {
            let reason = RUNNER_FAILED.because("xcodebuild reports that the tests failed");
            test_run.remarks.push(Remark::Failure(reason));
        }
        Some(test_run)
    }
}
