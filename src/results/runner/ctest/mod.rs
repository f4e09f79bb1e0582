//! CMake's `ctest`. Its summary counts skipped tests as passed, so the results are counted instead.

use std::collections::{HashMap, HashSet};

use crate::report::words::shorten;
use crate::report::{Item, KEPT_PER_STATUS, Status};
use crate::results::reader::Cue::{self, AfterNumber, Starts};
use crate::results::reader::nesting::{Nest, Session};
use crate::results::reader::scan::{count_of, number, remainder};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, REMEMBERED, Reader, Runner};
use crate::results::{TestRun, TestRuns};

pub static RUNNER: Runner = Runner::new::<Ctest>("ctest", CUES);

const CUES: &[Cue] =
    &[Starts("Test project /"), Starts("No tests were found"), AfterNumber("% tests passed")];

#[derive(Default)]
struct Ctest {
    runs: Nest<Run>,
    /// After `Test project`, and before the first test starts.
    is_announced: bool,
    /// A summary whose results were cut away. The lists after it say what did not pass.
    bare: Option<(Summary, Run)>,
}

#[derive(Default)]
struct Run {
    results: Tracker,
    /// The tests that have a result. Two folders may each have a test of the same name.
    numbers: HashSet<u64>,
    planned: u64,
    disabled: u64,
    /// Tests whose program is missing.
    unbuilt: Vec<String>,
    /// The next test that does not run depends on one that failed.
    has_failed_dependency: bool,
    /// Under `-V`, the last line of each running test. That of a skipped one says why.
    last_words: HashMap<u64, String>,
}

#[derive(Clone, Copy)]
struct Summary {
    failed: u64,
    total: u64,
}

impl Reader for Ctest {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if line.starts_with("Test project /") {
            self.close_without_results(found);
            self.is_announced = true;
        } else if line == "No tests were found!!!" {
            found.add(TestRun { no_tests_exit: Some(8), ..TestRun::new(RUNNER.name) });
        } else if let Some(summary) = summary(line) {
            self.close(summary, found);
        } else if self.is_announced && line.trim_start().starts_with("Start ") {
            self.is_announced = false;
            self.runs.open(Run::default(), found);
        } else if let Some(run) = self.runs.innermost() {
            run.read_result(line);
        } else if let Some(((_, run), entry)) = self.bare.as_mut().zip(list_entry(line)) {
            run.read_list_entry(entry);
        } else {
            return Claim::None;
        }
        self.runs.claim()
    }

    fn is_idle(&self) -> bool {
        !self.runs.is_open() && !self.is_announced && self.bare.is_none()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        self.close_without_results(found);
        self.runs.finish(found);
    }
}

impl Ctest {
    fn close(&mut self, summary: Summary, found: &mut TestRuns) {
        if self.runs.is_open() {
            // What a failed test printed may hold a summary too.
            let fits =
                |run: &Run| run.counted() == summary.total && run.failures() == summary.failed;
            self.runs.close(fits, |run| run.settle(summary), found);
        } else {
            self.is_announced = false;
            self.close_without_results(found);
            self.bare = Some((summary, Run::default()));
        }
    }

    fn close_without_results(&mut self, found: &mut TestRuns) {
        if let Some((summary, run)) = self.bare.take() {
            found.add(run.settle(summary));
        }
        // That it found no tests is said on the other stream.
        if std::mem::take(&mut self.is_announced) {
            found.add(TestRun::new(RUNNER.name));
        }
    }
}

impl Run {
    /// `1/4 Test #1: name .......***Failed    0.01 sec`. A repeat has no `1/4`.
    fn read_result(&mut self, line: &str) {
        self.has_failed_dependency |= line.starts_with("Failed test dependencies:");
        if let Some((index, text)) =
            line.split_once(": ").and_then(|(it, text)| Some((it.parse().ok()?, text)))
            && (self.last_words.len() < REMEMBERED || self.last_words.contains_key(&index))
        {
            let is_own = !text.starts_with("Test timeout computed");
            self.last_words.insert(index, if is_own { shorten(text, 400) } else { String::new() });
        }
        let halves = line.split_once(" Test ").or_else(|| line.split_once(" MemCheck "));
        let Some((counter, rest)) = halves else { return };
        let planned = counter.split_once('/').and_then(|(_, planned)| number(planned));
        let Some((index, rest)) = rest.trim_start().split_once(": ") else { return };
        let has_counter = planned.is_some() || counter.trim().is_empty();
        let Some(index) = index.strip_prefix('#').and_then(number).filter(|_| has_counter) else {
            return;
        };
        let passed = || rest.rsplit_once("   Passed ").map(|(name, _)| (name, "Passed"));
        let Some((name, outcome)) = rest.split_once("***").or_else(passed) else { return };
        self.planned = planned.unwrap_or(self.planned);
        let outcome = outcome.split("  ").next().unwrap_or(outcome);
        self.record(index, name.trim_end_matches('.').trim_end(), outcome);
    }

    /// `  3 - name (Skipped)`, perhaps with labels after it.
    fn read_list_entry(&mut self, entry: &str) {
        let Some((index, rest)) = entry.trim_start().split_once(" - ") else { return };
        if let Some((index, (name, outcome))) = number(index).zip(rest.rsplit_once(" (")) {
            self.record(index, name, outcome.split(')').next().unwrap_or(outcome));
        }
    }

    fn record(&mut self, index: u64, name: &str, outcome: &str) {
        let is_new = self.numbers.len() as u64 >= KEPT_PER_STATUS || self.numbers.insert(index);
        let has_failed_dependency = std::mem::take(&mut self.has_failed_dependency);
        let last_words = self.last_words.remove(&index).unwrap_or_default();
        let (status, detail) = match outcome {
            "Passed" => (Status::Passed, ""),
            "Failed" => (Status::Failed, ""),
            _ if outcome.starts_with("Skipped") => (Status::Skipped, last_words.as_str()),
            _ if outcome.contains("Disabled") => {
                self.disabled += u64::from(is_new);
                (Status::Skipped, "disabled")
            }
            _ if has_failed_dependency => (Status::Errored, "a test that it depends on failed"),
            _ if outcome.starts_with("Not Run") && self.unbuilt.len() < REMEMBERED => {
                return self.unbuilt.extend(is_new.then(|| name.to_owned()));
            }
            _ => (Status::Failed, outcome),
        };
        let item = Item::new(name, status).detail(detail);
        if is_new { self.results.add(item) } else { self.results.attempt(item) }
    }

    /// The number of tests, as the summary counts them.
    fn counted(&self) -> u64 {
        remainder(self.results.counts().total() + self.unbuilt.len() as u64, &[self.disabled])
    }

    fn failures(&self) -> u64 {
        self.results.counts().failures() + self.unbuilt.len() as u64
    }

    fn settle(self, summary: Summary) -> TestRun {
        let mut counts = self.results.counts().clone();
        let unlisted = remainder(summary.failed, &[self.failures()]);
        counts.add(Status::Failed, unlisted);
        counts.add(Status::Passed, remainder(summary.total, &[self.counted(), unlisted]));
        let is_cut_short = summary.failed == 0 && counts.total() < self.planned;
        let mut test_run = self.results.settle(RUNNER.name, counts);
        self.unbuilt
            .iter()
            .for_each(|name| test_run.not_loaded(&format!("the program of `{name}`")));
        if is_cut_short {
            test_run.stopped_early(Some(self.planned));
        }
        test_run
    }
}

impl Session for Run {
    fn abandon(self) -> TestRun {
        // With only disabled tests there is no summary.
        if self.disabled > 0 && self.disabled == self.planned {
            return self.results.into_test_run(RUNNER.name);
        }
        self.results.abandon(RUNNER.name, Some(self.planned))
    }
}

/// Under `--debug`, a place in CMake's source comes before it.
fn list_entry(line: &str) -> Option<&str> {
    let (before, entry) = line.split_once('\t')?;
    (before.is_empty() || before.contains(".cxx:")).then_some(entry)
}

/// `67% tests passed, 1 tests failed out of 3`, or since CMake 4 `100% tests passed out of 3`.
#[inline]
fn summary(line: &str) -> Option<Summary> {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let (failed, total) = rest.strip_prefix("% tests passed")?.split_once(" out of ")?;
    let failed = match failed {
        "" => 0,
        _ => count_of(failed.strip_prefix(", ")?.strip_suffix(" failed")?, "test")?,
    };
    Some(Summary { failed, total: number(total)? })
}
