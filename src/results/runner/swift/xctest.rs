//! XCTest. Suites nest, and each ends in a summary, so only the outermost one counts.

use std::mem;

use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Item, Status};
use crate::results::reader::scan::{count_of, passed_but, place};
use crate::results::reader::tracker::Tracker;
use crate::results::{Remark, TestRun};

const NAME: &str = "swift";

#[derive(Default)]
pub struct XcTest {
    outermost: Option<String>,
    /// The outermost suite has ended, and whether it failed. Its summary comes next.
    ending: Option<bool>,
    results: Tracker,
    /// The place and the message of the current test's first failure.
    error: Option<(String, String)>,
}

impl XcTest {
    pub fn is_open(&self) -> bool {
        self.outermost.is_some() || self.ending.is_some()
    }

    /// Gives the test run that this line ends.
    pub fn read(&mut self, line: &str) -> Option<TestRun> {
        if let Some((suite, event)) = quoted(line, "Test Suite '") {
            let is_whole = matches!(suite, "All tests" | "Selected tests");
            if event.starts_with("started at ") {
                // After a crash, xcodebuild starts again with the tests that are left.
                let crashed = if is_whole { self.abandon() } else { None };
                self.outermost.get_or_insert_with(|| suite.to_owned());
                return crashed;
            } else if is_whole || self.outermost.as_deref() == Some(suite) {
                self.ending = Some(event.starts_with("failed"));
            }
        } else if !self.is_open() {
            return None;
        } else if let Some((name, event)) =
            line.find("Test Case '").and_then(|at| quoted(&line[at..], "Test Case '"))
        {
            self.record(name, event);
        } else if let Some((has_failed, totals)) = self.ending.zip(summary(line)) {
            return Some(mem::take(self).settle(totals, has_failed));
        } else if let Some((at, rest)) = line.split_once(": error: ") {
            let message = rest.split_once(" : ").map_or(rest, |(_, message)| message);
            self.error.get_or_insert_with(|| (at.to_owned(), message.to_owned()));
        }
        None
    }

    pub fn abandon(&mut self) -> Option<TestRun> {
        let run = mem::take(self);
        run.is_open().then(|| run.results.abandon(NAME, None))
    }

    fn record(&mut self, name: &str, event: &str) {
        let Some(status) = status(event) else { return };
        // Apple's systems write `-[Module.Class method]`.
        let method = name.strip_prefix("-[").and_then(|name| name.strip_suffix(']'));
        self.results.add(Item::new(method.unwrap_or(name).replace(' ', "."), status));
        if let Some((at, message)) = self.error.take().filter(|_| status == Status::Failed) {
            self.results.explain(&message);
            place(&at).into_iter().for_each(|at| self.results.locate(at));
        }
    }

    /// The summary counts failed assertions, of which one test may have several.
    fn settle(self, [total, skipped, failures]: [u64; 3], has_failed: bool) -> TestRun {
        let failed = match self.results.counts().failures() {
            0 => failures.min(total),
            named => named,
        };
        let counts = passed_but(total, [(Status::Failed, failed), (Status::Skipped, skipped)]);
        let mut test_run = self.results.settle(NAME, counts);
        if has_failed {
            let reason = RUNNER_FAILED.because("XCTest reports that the run failed");
            test_run.remarks.push(Remark::Failure(reason));
        }
        test_run
    }
}

pub fn status(event: &str) -> Option<Status> {
    match event.split(' ').next()? {
        "passed" => Some(Status::Passed),
        "failed" => Some(Status::Failed),
        "skipped" => Some(Status::Skipped),
        _ => None,
    }
}

/// The name in `Test Case 'name' passed`, and what follows it.
pub fn quoted<'a>(line: &'a str, start: &str) -> Option<(&'a str, &'a str)> {
    line.strip_prefix(start)?.split_once("' ")
}

/// `Executed 5 tests, with 2 tests skipped and 0 failures (0 unexpected) in 0.1 (0.1) seconds`
fn summary(line: &str) -> Option<[u64; 3]> {
    let (total, rest) = line.trim_start().strip_prefix("Executed ")?.split_once(", with ")?;
    let (skipped, rest) = rest.split_once(" skipped and ").unwrap_or(("0 tests", rest));
    let failures = count_of(rest.split_once(" (")?.0, "failure")?;
    Some([count_of(total, "test")?, count_of(skipped, "test")?, failures])
}
