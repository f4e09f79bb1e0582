//! Swift Testing. Each line starts with a symbol, which differs from system to system.

use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Item, Status};
use crate::results::reader::scan::{number, passed_but};
use crate::results::reader::tracker::Tracker;
use crate::results::{Remark, TestRun};

const NAME: &str = "swift";

/// The results of the run that is open.
#[derive(Default)]
pub struct Testing(Option<Tracker>);

impl Testing {
    pub fn is_open(&self) -> bool {
        self.0.is_some()
    }

    /// Gives the test run that this line ends.
    pub fn read(&mut self, line: &str) -> Option<TestRun> {
        let (symbol, text) = line.split_once(' ')?;
        let text = text.trim_start().strip_prefix("Test ").filter(|_| !symbol.is_ascii())?;
        if text == "run started." {
            let earlier = self.abandon();
            self.0 = Some(Tracker::default());
            return earlier;
        }
        if let Some((total, has_failed)) = summary(text) {
            return Some(settle(self.0.take().unwrap_or_default(), total, has_failed));
        }
        self.0.as_mut()?.add(result(text)?);
        None
    }

    pub fn abandon(&mut self) -> Option<TestRun> {
        self.0.take().map(|results| results.abandon(NAME, None))
    }
}

/// The summary counts skipped tests too, and does not say how many failed.
fn settle(results: Tracker, total: u64, has_failed: bool) -> TestRun {
    let others = [Status::Failed, Status::Skipped, Status::Xfailed];
    let counts = match results.is_empty() && has_failed {
        true => [(Status::Failed, 1)].into(),
        false => passed_but(total, others.map(|status| (status, results.counts()[status]))),
    };
    let mut test_run = results.settle(NAME, counts);
    if has_failed {
        let reason = RUNNER_FAILED.because("Swift Testing reports that the run failed");
        test_run.remarks.push(Remark::Failure(reason));
    }
    test_run
}

/// `run with 3 tests in 1 suite passed after 0.005 seconds.`
fn summary(text: &str) -> Option<(u64, bool)> {
    let (total, rest) = text.strip_prefix("run with ")?.strip_suffix('.')?.split_once(' ')?;
    let has_failed = rest.contains(" failed after ");
    number(total).filter(|_| has_failed || rest.contains(" passed after ")).zip(Some(has_failed))
}

/// `pours(cups:) with 2 test cases passed after 0.001 seconds.` or `"a title" skipped: "why"`
fn result(text: &str) -> Option<Item> {
    let end = match text.strip_prefix('"') {
        Some(title) => title.find("\" ")? + 2,
        None => text.find(") ").filter(|end| !text[..*end].contains(' '))? + 1,
    };
    let (name, rest) = (text[..end].trim_matches('"'), text[end..].trim_start());
    let rest = rest.strip_prefix("(aka ").and_then(|r| r.split_once("') ")).map_or(rest, |r| r.1);
    let cases = rest.strip_prefix("with ").and_then(|rest| rest.split_once(" test case"));
    let event = cases.map_or(rest, |(_, rest)| rest.trim_start_matches(['s', ' ']));
    let why = event.split_once(": ").map_or("", |(_, why)| why.trim_matches('"'));
    Some(match event.split([' ', ':', '.']).next()? {
        "passed" if event.contains(" known issue") => Item::new(name, Status::Xfailed),
        "passed" => Item::new(name, Status::Passed),
        "failed" => Item::new(name, Status::Failed),
        "skipped" | "was" => Item::new(name, Status::Skipped).detail(why),
        _ => return None,
    })
}
