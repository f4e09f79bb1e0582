//! What a test run says about itself, on the console, to a probe, in report files or in a CI log.

pub mod console;
mod evidence;
pub mod file;
pub mod log;
pub mod probe;
pub mod reader;
pub mod runner;
mod test_runs;
mod usual_reports;

pub use evidence::{Evidence, Origin, Source};
pub use test_runs::{Part, REMARKS_PER_KIND, TestRuns, relative_path};
pub use usual_reports::UsualReports;

use crate::report::codes::suite::{COUNTS_DISAGREE, NOT_LOADED, STOPPED_EARLY};
use crate::report::words::counted;
use crate::report::{KEPT_PER_STATUS, Reason, Tally};

/// One session of a runner, or one report file.
#[derive(Clone, Debug)]
pub struct TestRun {
    /// The runner or the format, as messages name it.
    pub source: &'static str,
    pub tally: Tally,
    pub remarks: Vec<Remark>,
    pub emptiness: Emptiness,
    /// The code that this runner exits with when it finds no tests.
    pub no_tests_exit: Option<i32>,
}

/// What it means if a test run, among others, has no test that passed or failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Emptiness {
    /// A runner ran nothing.
    Doubtful,
    /// Nothing, if another test run of this pool has tests, as with cargo's targets.
    Pooled(&'static str),
    Normal,
}

/// What a test run says besides its counts.
#[derive(Clone, Debug, PartialEq)]
pub enum Remark {
    /// Stands in any case.
    Reason(Reason),
    /// The runner says that it failed. Stands unless a failed test or a doubt explains that.
    Failure(Reason),
    /// Tests ran and were not counted. Stands unless report files or `--expect` give evidence.
    Uncounted(Reason),
    /// A build left its tests unrun. Stands unless the command is no test run, or `unless_pool`
    /// has a test run after all.
    Unbuilt {
        reason: Reason,
        unless_pool: Option<&'static str>,
    },
    /// Why there may be no test run. Stands only if there is none.
    Clue(Reason),
    /// The results were replayed from a cache: weak evidence.
    Replayed {
        message: String,
        help: &'static str,
    },
    /// The console shows too little to be sure: weak evidence, unless report files show more.
    Coarse {
        message: String,
        help: &'static str,
    },
    /// The files that it loaded, where it does not name every test.
    Files {
        runner: &'static str,
        files: Vec<String>,
    },
    /// Its filter left out tests, which it does not name.
    Deselected(&'static str),
    /// Cargo started the tests of this program. It says so on the other stream.
    Program(String),
    Note(String),
}

/// Adds to a list for [`TestRun::counted_in`].
pub fn list_file(files: &mut Vec<String>, file: &str) {
    if (files.len() as u64) < KEPT_PER_STATUS && files.last().is_none_or(|last| last != file) {
        files.push(file.to_owned());
    }
}

impl TestRun {
    pub fn new(source: &'static str) -> Self {
        Self {
            source,
            tally: Tally::default(),
            remarks: Vec::new(),
            emptiness: Emptiness::Doubtful,
            no_tests_exit: None,
        }
    }

    pub fn raise(&mut self, reason: impl Into<Reason>) {
        self.remarks.push(Remark::Reason(reason.into()));
    }

    /// The session has no end. `planned` is the number of tests that it announced.
    pub fn stopped_early(&mut self, planned: Option<u64>) {
        let (source, seen) = (self.source, self.tally.counts().total());
        self.raise(STOPPED_EARLY.because(match planned {
            Some(planned) if seen < planned => {
                format!("{source} stopped after {seen} of {}", counted(planned, "test"))
            }
            _ => format!("{source} stopped before its summary"),
        }));
    }

    /// The session has its summary, and that shows tests to be left out.
    pub fn left_tests_out(&mut self) {
        let message = format!("{} ended before all its tests had run", self.source);
        self.raise(STOPPED_EARLY.because(message));
    }

    /// Raises a doubt unless the results add up to the total that the runner stated.
    pub fn expect_total(&mut self, stated: u64) {
        let (source, seen) = (self.source, self.tally.counts().total());
        if seen < stated {
            self.stopped_early(Some(stated));
        } else if seen > stated {
            let stated = counted(stated, "test");
            self.raise(
                COUNTS_DISAGREE
                    .because(format!("{source} announced {stated}, and reported {seen}")),
            );
        }
    }

    /// Says which files its results are from, if some have no name and these are all the files.
    pub fn counted_in(&mut self, files: Vec<String>) {
        if self.tally.unnamed().decided() > 0
            && (1..KEPT_PER_STATUS).contains(&(files.len() as u64))
        {
            self.remarks.push(Remark::Files { runner: self.source, files });
        }
    }

    /// A file or package of tests that never ran.
    pub fn not_loaded(&mut self, what: &str) {
        self.raise(NOT_LOADED.because(format!("{} could not load {what}", self.source)));
    }
}
