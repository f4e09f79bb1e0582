//! What a format fills in while it reads one file.

use std::fmt::Display;

use crate::input::Source;
use crate::process::Context;
use crate::report::codes::suite::{COUNTS_DISAGREE, NOT_LOADED, RUNNER_FAILED, STOPPED_EARLY};
use crate::report::words::{TEXT_LIMIT, counted, shorten};
use crate::report::{Code, Item, Reason, Status, Subject, Tally, Untrusted};
use crate::results::log::Dialect;
use crate::results::{Remark, TestRun};

/// Adds the tests of a CI log to the tally. Only a gate can judge its steps.
pub type LogReader<'a> = dyn Fn(Dialect, Source, &mut Tally) -> Result<(), Untrusted> + Sync + 'a;

pub struct Contents<'a> {
    pub context: &'a Context,
    /// The file, as messages name it.
    pub file: &'a str,
    pub test_run: TestRun,
    /// Only in truegreen's own reports.
    pub waiver: Option<String>,
    pub subject: Subject,
    pub logs: Option<&'a LogReader<'a>>,
}

/// The numbers that a header states, or that its tests come to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub tests: u64,
    /// Failures and errors together, since writers disagree on which is which.
    pub failures: u64,
}

impl Totals {
    pub fn add(&mut self, other: Self) {
        self.tests = self.tests.saturating_add(other.tests);
        self.failures = self.failures.saturating_add(other.failures);
    }

    pub fn of(status: Status) -> Self {
        Self { tests: 1, failures: status.is_failure().into() }
    }
}

impl From<(Option<u64>, u64)> for Totals {
    fn from((tests, failures): (Option<u64>, u64)) -> Self {
        Self { tests: tests.unwrap_or(0), failures }
    }
}

impl Contents<'_> {
    /// Counts a test, and builds its item only if it will be kept.
    #[inline]
    pub fn count(&mut self, status: Status, item: impl FnOnce() -> Item) {
        self.test_run.tally.add_with(status, item);
    }

    /// Everything that has been counted in this file.
    pub fn totals(&self) -> Totals {
        let counts = self.test_run.tally.counts();
        Totals { tests: counts.total(), failures: counts.failures() }
    }

    /// A reason that names the file, and the line unless that is 0.
    pub fn reason(&self, code: &Code, line: u64, what: impl Display) -> Reason {
        code.because(match line {
            0 => format!("{}: {what}", self.file),
            line => format!("{}:{line}: {what}", self.file),
        })
    }

    pub fn raise(&mut self, code: &Code, line: u64, what: impl Display) {
        self.remark(Remark::Reason(self.reason(code, line, what)));
    }

    pub fn note(&mut self, what: impl Display) {
        self.remark(Remark::Note(format!("{}: {what}", self.file)));
    }

    /// A file may hold any number of faults, and a few of each kind decide the verdict.
    pub fn remark(&mut self, remark: Remark) {
        const ALWAYS_KEPT: usize = 50;
        let is_alike = |other: &Remark| match (other, &remark) {
            (Remark::Reason(a), Remark::Reason(b)) => {
                a.verdict == b.verdict && (a.code == b.code || self.test_run.remarks.len() > 200)
            }
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        if self.test_run.remarks.len() < ALWAYS_KEPT || !self.test_run.remarks.iter().any(is_alike)
        {
            self.test_run.remarks.push(remark);
        }
    }

    /// Holds a header against what is listed under it, and gives whether it stands. Fewer in the
    /// header is harmless. `header` is the subject of a sentence, such as `the summary`.
    pub fn compare(
        &mut self,
        line: u64,
        header: impl Display,
        stated: Totals,
        listed: Totals,
    ) -> bool {
        let what = if stated.tests > listed.tests {
            format!("{header} counts {}, and lists {}", counted(stated.tests, "test"), listed.tests)
        } else if stated.failures > 0 && listed.failures == 0 {
            format!("{header} counts {}, and lists none", counted(stated.failures, "failure"))
        } else {
            return true;
        };
        let help = "look for tests that never ended, or for a step that edits or merges reports";
        self.remark(Remark::Reason(self.reason(&COUNTS_DISAGREE, line, what).help(help)));
        false
    }

    /// As [`Self::compare`], for a header among others. Gives what those above it should be held
    /// against, so that they do not repeat the doubt.
    pub fn compare_nested(
        &mut self,
        line: u64,
        header: impl Display,
        stated: Totals,
        listed: Totals,
    ) -> Totals {
        self.compare(line, header, stated, listed);
        Totals {
            tests: listed.tests.max(stated.tests),
            failures: listed.failures.max(stated.failures),
        }
    }

    pub fn not_loaded(&mut self, line: u64, what: &str, why: &str) {
        self.raise(&NOT_LOADED, line, with_cause(format!("{what} could not be loaded"), why));
    }

    pub fn stopped_early(&mut self, line: u64, why: &str) {
        self.raise(&STOPPED_EARLY, line, with_cause("the run stopped early".to_owned(), why));
    }

    /// A failure of a suite, a fixture or a hook.
    pub fn failed_outside_tests(&mut self, line: u64, what: &str, why: &str) {
        self.raise(
            &RUNNER_FAILED,
            line,
            with_cause(format!("{what} failed outside its tests"), why),
        );
    }
}

fn with_cause(what: String, why: &str) -> String {
    let why = plain(why);
    let says_why = |line: &&str| !matches!(*line, "" | "● Test suite failed to run");
    match why.lines().map(str::trim).find(says_why) {
        Some(first) => format!("{what}: {}", shorten(first, 200)),
        None => what,
    }
}

/// A message without the colours and the line ends of the machine that it was written on.
pub fn plain(message: &str) -> String {
    let message = message[..message.floor_char_boundary(4 * TEXT_LIMIT)].trim();
    if message.contains(['\x1b', '\r']) {
        anstream::adapter::strip_str(message).collect::<String>().replace("\r\n", "\n")
    } else {
        message.to_owned()
    }
}

/// Names the class or suite of an item, within which a baseline looks for renames.
pub fn in_suite(mut item: Item, suite: &str) -> Item {
    item.suite = (!suite.is_empty()).then(|| shorten(suite, TEXT_LIMIT).into());
    item
}
