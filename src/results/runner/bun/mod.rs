//! `bun test`. It reports on standard error, where a file's name stands in for an opening line.

use std::mem;

use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Item, Status};
use crate::results::reader::Cue::{self, AfterNumber, Ends, Starts};
use crate::results::reader::scan::{count_of, counted_label, is_duration, remainder};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner { command: &["bun", "test"], ..Runner::new::<Bun>("bun", CUES) };

const CUES: &[Cue] = &[
    Ends("s:"),
    Ends("x:"),
    Starts("("),
    AfterNumber(" pass"),
    Starts(NO_FILES[0]),
    Starts(NO_FILES[1]),
    Starts(NO_FILES[2]),
];

const NO_FILES: [&str; 3] = [
    "The following filters did not match any test files",
    "No tests found!",
    "error: 0 test files matching",
];

/// Each result's word, and the mark that stands for it where there is colour.
const RESULTS: [(&str, &str, Status); 4] = [
    ("(pass) ", "✓ ", Status::Passed),
    ("(fail) ", "✗ ", Status::Failed),
    ("(skip) ", "» ", Status::Skipped),
    ("(todo) ", "✎ ", Status::Skipped),
];

#[derive(Default)]
struct Bun {
    /// A result has come, so this is no listing of files.
    is_certain: bool,
    file: Option<String>,
    results: Tracker,
    /// After `2 tests failed:`, where results are listed again.
    is_recapping: bool,
    totals: Option<Totals>,
    /// The first file with an error outside its tests.
    faulty_file: Option<String>,
}

#[derive(Default)]
struct Totals {
    passed: u64,
    failed: u64,
    skipped: u64,
    errors: u64,
}

impl Reader for Bun {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        let no_tests = || TestRun { no_tests_exit: Some(1), ..TestRun::new(RUNNER.name) };
        if let Some(total) = closing(line).filter(|_| !self.is_idle()) {
            found.add(mem::take(self).settle(total));
            return Claim::Line;
        }
        let matches_nothing =
            line.starts_with("error: regex ") && line.contains(" matched 0 tests");
        let lacks_files = NO_FILES.iter().any(|start| line.starts_with(start));
        if !self.is_certain && (lacks_files || (matches_nothing && self.file.is_some())) {
            self.withdraw();
            found.add(no_tests());
            return Claim::Line;
        }
        if let Some(file) = heading(line) {
            self.file = Some(file.to_owned());
        } else if let Some(item) = self.result(line) {
            (self.is_certain, self.totals) = (true, None);
            if !self.is_recapping {
                self.results.add(item);
            }
        } else if line == "# Unhandled error between tests" && self.file.is_some() {
            self.is_certain = true;
            self.faulty_file = self.faulty_file.take().or(self.file.clone());
        } else if let Some((count, label)) = counted_label(line) {
            self.read_total(count, label);
        }
        match self.is_certain {
            true => Claim::Session,
            false if self.is_idle() => Claim::None,
            false => Claim::Perhaps,
        }
    }

    fn is_idle(&self) -> bool {
        !self.is_certain && self.file.is_none() && self.totals.is_none()
    }

    fn withdraw(&mut self) {
        *self = Self::default();
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if self.is_certain {
            found.add(mem::take(self).results.abandon(RUNNER.name, None));
        }
    }
}

impl Bun {
    /// `(pass) suite > title (attempt 2) [0.13ms]`
    fn result(&self, line: &str) -> Option<Item> {
        let (text, status) = RESULTS.iter().find_map(|(word, mark, status)| {
            let marked = || line.strip_prefix(mark).filter(|_| self.file.is_some());
            Some((line.strip_prefix(word).or_else(marked)?, *status))
        })?;
        let timed = text.strip_suffix(']').and_then(|text| text.rsplit_once(" ["));
        let title = timed.filter(|(_, time)| is_duration(time)).map(|(title, _)| title);
        // Without a time, any tool may have printed a tick.
        let is_own = self.is_certain || (self.file.is_some() && !line.starts_with(['✓', '✗', '»']));
        let title = title.or(is_own.then_some(text))?;
        let (title, status) = match title.rsplit_once(" (attempt ") {
            Some((title, _)) if status == Status::Passed => (title, Status::Flaky),
            retried => (retried.map_or(title, |(title, _)| title), status),
        };
        Some(match &self.file {
            Some(file) => Item::new(format!("{file} > {title}"), status).path(file),
            None => Item::new(title, status),
        })
    }

    fn read_total(&mut self, count: u64, label: &str) {
        match (label, &mut self.totals) {
            ("pass", totals) => *totals = Some(Totals { passed: count, ..Totals::default() }),
            ("fail", Some(totals)) => totals.failed = count,
            ("skip" | "todo", Some(totals)) => {
                totals.skipped = totals.skipped.saturating_add(count)
            }
            ("error" | "errors", Some(totals)) => totals.errors = count,
            ("tests skipped:" | "tests todo:" | "tests failed:", _) => {
                self.is_recapping = self.is_certain;
            }
            _ => {}
        }
    }

    fn settle(self, total: u64) -> TestRun {
        let named = self.results.counts().clone();
        // `--bail` prints no totals.
        let Some(totals) = self.totals else {
            return match named.failures() {
                0 => self.results.abandon(RUNNER.name, None),
                _ => self.results.into_test_run(RUNNER.name),
            };
        };
        // A file that cannot be loaded counts as an error, and as a failed test with no name.
        let unloaded = totals.errors.min(remainder(totals.failed, &[named.failures()]));
        let flaky = named[Status::Flaky].min(totals.passed);
        let counts = [
            (Status::Passed, totals.passed - flaky),
            (Status::Flaky, flaky),
            (Status::Failed, totals.failed - unloaded),
            (Status::Skipped, totals.skipped),
        ];
        let mut test_run = self.results.settle(RUNNER.name, counts.into());
        test_run.expect_total(remainder(total, &[unloaded]));
        if named.decided() > total {
            test_run.stopped_early(None);
        }
        let file = self.faulty_file.as_deref().unwrap_or("a file of tests");
        if unloaded > 0 {
            test_run.not_loaded(file);
        } else if totals.errors > 0 {
            let message = format!("bun reports an error between the tests of {file}");
            test_run.remarks.push(Remark::Failure(RUNNER_FAILED.because(message)));
        }
        test_run
    }
}

/// `src/cart.test.ts:`, which GitHub Actions gets as a group.
fn heading(line: &str) -> Option<&str> {
    let file = line.strip_suffix(':')?;
    let file = file.strip_prefix("::group::").unwrap_or(file);
    let (_, extension) = file.rsplit_once('.')?;
    let is_source = ["js", "jsx", "ts", "tsx", "mjs", "cjs", "mts", "cts"].contains(&extension);
    (is_source && !file.contains([' ', ':'])).then_some(file)
}

/// `Ran 4 tests across 1 file. [71.00ms]`
fn closing(line: &str) -> Option<u64> {
    count_of(line.strip_prefix("Ran ")?.split_once(" across ")?.0, "test")
}
