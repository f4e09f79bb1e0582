use std::collections::BTreeMap;

use crate::report::codes::suite::{RUNNER_FAILED, STOPPED_EARLY};
use crate::report::words::{listed, shorten};
use crate::report::{Item, Status};
use crate::results::{Emptiness, Remark, TestRun, TestRuns};

pub const SOURCE: &str = "go";

/// `FAIL example.com/shop [build failed]`
pub fn unbuilt_package(line: &str) -> Option<&str> {
    let (name, why) = line.strip_prefix("FAIL\t")?.split_once(" [")?;
    matches!(why.trim_end(), "build failed]" | "setup failed]").then_some(name)
}

/// The tests of one package, until its result is known.
pub struct Package {
    test_run: TestRun,
    running: BTreeMap<String, Test>,
    /// The first line of a panic, which ends the package's process.
    panic: Option<String>,
    is_cached: bool,
}

#[derive(Default)]
struct Test {
    has_subtests: bool,
    has_decided_subtest: bool,
    last_message: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PackageResult {
    Passed,
    Failed,
    NotBuilt,
    /// Its last line never came.
    CutOff,
}

impl Package {
    pub fn new(found: &TestRuns) -> Self {
        let test_run = TestRun { emptiness: Emptiness::Pooled(SOURCE), ..found.open(SOURCE) };
        Self { test_run, running: BTreeMap::new(), panic: None, is_cached: false }
    }

    pub fn start(&mut self, test: &str) {
        // A benchmark starts, and reports no result.
        if !test.starts_with("Benchmark") {
            self.running.insert(test.to_owned(), Test::default());
        }
    }

    pub fn is_running(&self, test: &str) -> bool {
        self.running.contains_key(test)
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    pub fn has_results(&self) -> bool {
        self.test_run.tally.counts().total() > 0
    }

    /// A line that the package, or one test of it, printed.
    pub fn output(&mut self, test: &str, line: &str) {
        if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            self.panic.get_or_insert_with(|| shorten(line.trim_end(), 200));
        } else if line.starts_with("ok  \t") {
            self.is_cached = line.contains("\t(cached)");
        } else if line.starts_with("    ")
            && line.contains(".go:")
            && let Some(test) = self.running.get_mut(test)
        {
            test.last_message = shorten(line.trim(), 400);
        }
    }

    /// Subtests end before their parent.
    pub fn end(&mut self, name: &str, status: Status) {
        let test = self.running.remove(name).unwrap_or_default();
        // A parent passes although all of its subtests were skipped.
        let is_hollow = status == Status::Passed && test.has_subtests && !test.has_decided_subtest;
        for (slash, _) in name.match_indices('/') {
            if let Some(parent) = self.running.get_mut(&name[..slash]) {
                parent.has_subtests = true;
                parent.has_decided_subtest |= status.is_decided() && !is_hollow;
            }
        }
        if !is_hollow {
            let detail = if status == Status::Passed { String::new() } else { test.last_message };
            self.test_run.tally.add_with(status, || Item::new(name, status).detail(detail));
        }
    }

    /// Without `-v`, a package's `ok` is all that there is to count.
    pub fn count_as_one_pass(&mut self, name: &str) {
        self.test_run.tally.add(Item::new(name, Status::Passed));
        self.test_run.remarks.push(Remark::Coarse {
            message: "go test counted packages, not tests, so skips cannot be seen".to_owned(),
            help: "add -v or -json",
        });
    }

    pub fn finish(mut self, name: &str, result: PackageResult) -> TestRun {
        let counts = self.test_run.tally.counts().clone();
        let cause = self.panic.as_ref().map(|panic| format!(" ({panic})")).unwrap_or_default();
        let stopped =
            |place: &str| STOPPED_EARLY.because(format!("go test stopped in {place}{cause}"));
        // A panic fails one test and leaves its parallel neighbours open. That is an ordinary red.
        let is_explained = result == PackageResult::Failed
            && counts.failures() > 0
            && !cause.contains("timed out");
        match result {
            PackageResult::NotBuilt => self.test_run.not_loaded(name),
            _ if is_explained => {}
            _ if !self.running.is_empty() => {
                self.test_run.raise(stopped(&format!("{} of {name}", listed(self.running.keys()))));
                self.running
                    .keys()
                    .for_each(|test| self.test_run.tally.add(Item::new(test, Status::Unfinished)));
            }
            PackageResult::CutOff => self.test_run.raise(stopped(name)),
            PackageResult::Failed if self.panic.is_some() => self.test_run.raise(stopped(name)),
            PackageResult::Failed => {
                self.test_run
                    .raise(RUNNER_FAILED.because(format!("{name} failed outside its tests")));
                self.test_run
                    .tally
                    .add(Item::new(name, Status::Errored).detail("the package failed"));
            }
            PackageResult::Passed => {}
        }
        if self.is_cached && self.has_results() {
            let message = "go test replayed results from its cache".to_owned();
            self.test_run
                .remarks
                .push(Remark::Replayed { message, help: "add -count=1 to run them" });
        }
        self.test_run.tally.revise(|item| item.suite = (item.name != name).then(|| name.into()));
        self.test_run
    }
}
