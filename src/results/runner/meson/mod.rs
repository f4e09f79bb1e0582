//! `meson test`, which is also behind `ninja test`.

use std::mem;

use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, AfterNumber, Starts};
use crate::results::reader::scan::{is_duration, number};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{TestRun, TestRuns};

pub static RUNNER: Runner = Runner::new::<Meson>("meson", CUES);

const CUES: &[Cue] = &[AfterNumber("/"), Starts("Ok: "), Starts(NO_TESTS[0]), Starts(NO_TESTS[1])];

const NO_TESTS: [&str; 2] = ["No tests defined.", "No suitable tests defined."];

#[derive(Default)]
struct Meson {
    /// The number of tests, once a line has given it.
    planned: Option<u64>,
    results: Tracker,
    /// After `Summary of Failures:`, where no result is new.
    is_recapping: bool,
    /// The rows of the summary so far. Later versions leave out those with a zero, but for two.
    stated: Option<Counts>,
    has_both_rows: bool,
}

impl Reader for Meson {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        let row = row(line);
        if let Some(("Ok", _, count)) = row {
            (self.stated, self.has_both_rows) = (Some([(Status::Passed, count)].into()), false);
        } else if let Some(((label, status, count), stated)) = row.zip(self.stated.as_mut()) {
            stated.add(status, count);
            self.has_both_rows |= label == "Fail";
        } else if self.has_summary() {
            self.finish(found);
            return self.read(line, found);
        } else if self.stated.take().is_some() && self.planned.is_none() {
            return Claim::Withdrawn;
        } else if let Some((planned, item)) = result(line) {
            // A test that runs meson has another number of tests.
            if *self.planned.get_or_insert(planned) == planned && !self.is_recapping {
                item.into_iter().for_each(|item| self.results.add(item));
            }
        } else if self.planned.is_some() {
            self.is_recapping |= line == "Summary of Failures:";
        } else if NO_TESTS.contains(&line) {
            found.add(TestRun::new(RUNNER.name));
            return Claim::Line;
        } else {
            return Claim::None;
        }
        if self.planned.is_some() || self.has_both_rows { Claim::Session } else { Claim::Perhaps }
    }

    fn is_idle(&self) -> bool {
        self.planned.is_none() && self.stated.is_none()
    }

    fn withdraw(&mut self) {
        *self = Self::default();
    }

    fn finish(&mut self, found: &mut TestRuns) {
        let has_summary = self.has_summary();
        let Self { planned, results, stated, .. } = mem::take(self);
        if let Some(stated) = stated.filter(|_| has_summary) {
            let may_stop = stated.failures() > 0;
            let mut test_run = results.settle(RUNNER.name, stated);
            if let Some(planned) = planned.filter(|_| !may_stop) {
                test_run.expect_total(planned);
            }
            found.add(test_run);
        } else if planned.is_some() {
            found.add(results.abandon(RUNNER.name, planned));
        }
    }
}

impl Meson {
    fn has_summary(&self) -> bool {
        self.has_both_rows && self.stated.as_ref().is_some_and(|stated| self.results.fit(stated))
    }
}

/// What one of meson's words for a result means. An unexpected pass fails the run.
pub fn status(word: &str) -> Option<Status> {
    match word {
        "OK" => Some(Status::Passed),
        "FAIL" | "ERROR" | "TIMEOUT" | "UNEXPECTEDPASS" | "INTERRUPT" => Some(Status::Failed),
        "SKIP" | "IGNORED" => Some(Status::Skipped),
        "EXPECTEDFAIL" => Some(Status::Xfailed),
        _ => None,
    }
}

/// `2/4 shop:unit / rounds   FAIL   0.03s   exit status 1`, as the number of tests and the result.
/// A test that has only started has none.
fn result(line: &str) -> Option<(u64, Option<Item>)> {
    let (counter, rest) = line.trim_start().split_once(' ')?;
    let (index, planned) = counter.split_once('/')?;
    let planned = number(index).and(number(planned))?;
    if rest.trim_end().ends_with(" RUNNING") {
        return Some((planned, None));
    }
    let mut start = 0;
    for word in rest.split(' ') {
        if let Some(status) = status(word) {
            let (name, after) = (&rest[..start], rest[start + word.len()..].trim_start());
            let (time, detail) = after.split_once(' ').unwrap_or((after, ""));
            if is_duration(time) && time.contains('.') {
                let detail = if status == Status::Passed { "" } else { detail.trim() };
                return Some((planned, Some(Item::new(name.trim(), status).detail(detail))));
            }
        }
        start += word.len() + 1;
    }
    None
}

/// `Expected Fail:      1`
fn row(line: &str) -> Option<(&str, Status, u64)> {
    let (label, count) = line.split_once(":  ")?;
    let status = match label {
        "Ok" => Status::Passed,
        "Fail" | "Timeout" | "Unexpected Pass" => Status::Failed,
        "Skipped" | "Ignored" => Status::Skipped,
        "Expected Fail" => Status::Xfailed,
        _ => return None,
    };
    Some((label, status, number(count.trim())?))
}
