//! What a probe saw of one run of a runner.

use std::fmt;

use serde::Deserialize;

use crate::report::Status;
use crate::results::TestRun;
use crate::results::reader::Runner;

pub struct Session {
    pub runner: &'static Runner,
    /// Every test that has a result, in the runner's order.
    pub results: Vec<(Test, Status)>,
    /// The files of tests that the runner loaded, also those that gave no result.
    pub loaded: Vec<String>,
    /// Tests that the runner knew of and was told not to run. Some runners also give each a skip.
    pub left_out: Vec<LeftOut>,
    /// The classes that the runner would not collect, each as a `name` in its file.
    pub refused: Vec<Test>,
    /// The kinds of selection in force. Under one, `left_out` need not hold all that did not run.
    pub selections: Vec<Selection>,
    /// It ran to its end, and the lists above are whole. Only then does a missing result say anything.
    pub is_complete: bool,
    pub(super) is_dry_run: bool,
    pub(super) output: Output,
    /// The same results, as the ledger takes them.
    pub(super) test_run: TestRun,
}

/// A test as its source has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Test {
    /// The file that the runner found it in, relative to the working directory if it is inside.
    pub file: Option<String>,
    /// The classes or `describe` blocks around it, outermost first.
    pub suites: Vec<String>,
    /// Its function, with any parameters in brackets, or its title. It is empty for a result that
    /// stands for all of `suites`, or of `file`, as when a module skips itself.
    pub name: String,
    /// Where it starts in `file`: in Python, at its first decorator. An inherited test has none.
    pub line: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LeftOut {
    pub test: Test,
    pub by: Selection,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Selection {
    /// The command or the runner's settings chose tests by name, tag or place.
    Filter,
    /// The source did, with `.only` or `focus`.
    Only,
}

/// Where a runner's own report went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Output {
    /// Straight to truegreen.
    Shown,
    /// To some other program, which may pass it on or keep it.
    Captured,
    /// To a file or a device.
    Redirected,
}

impl Session {
    /// Says under `--debug` all that is known.
    pub fn log(&self) {
        let extent = if self.is_complete { "a whole" } else { "a partial" };
        let selections: Vec<_> = self.selections.iter().map(ToString::to_string).collect();
        let selections =
            if selections.is_empty() { "no selection" } else { &selections.join(" and ") };
        crate::debug!("a probe saw {extent} run of {}, with {selections}", self.runner.name);
        for file in &self.loaded {
            crate::debug!("  loaded {file}");
        }
        for (test, status) in &self.results {
            crate::debug!("  {status}: {test}");
        }
        for class in &self.refused {
            crate::debug!("  refused: {class}");
        }
        for LeftOut { test, by } in &self.left_out {
            crate::debug!("  left out by {by}: {test}");
        }
    }
}

/// `file:line suite > name`
impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.file.as_deref().unwrap_or("(no file)"))?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))?;
        f.write_str(" ")?;
        self.suites.iter().try_for_each(|suite| write!(f, "{suite} > "))?;
        f.write_str(&self.name)
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Filter => "a filter",
            Self::Only => "`.only`",
        })
    }
}
