//! GoogleTest.

use crate::report::codes::suite::{RUNNER_FAILED, STOPPED_EARLY};
use crate::report::{Item, Status};
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::nesting::{Nest, Session};
use crate::results::reader::scan::{count_of, counted_label, place, remainder, without_duration};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner::new::<GoogleTest>("googletest", CUES);

const CUES: &[Cue] = &[Starts("[==========] "), Starts("[  PASSED  ] "), Starts("[  FAILED  ] ")];

const TAG_WIDTH: usize = "[==========] ".len();

#[derive(Default)]
struct GoogleTest {
    runs: Nest<Run>,
}

#[derive(Default)]
struct Run {
    results: Tracker,
    /// `--gtest_brief` and `| tail` leave no opening line.
    planned: Option<u64>,
    running: Option<Item>,
    disabled: u64,
    summary: Option<Summary>,
}

#[derive(Default)]
struct Summary {
    ran: Option<u64>,
    passed: Option<u64>,
    skipped: u64,
    failed: Option<u64>,
    lists_a_failure: bool,
}

impl Reader for GoogleTest {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some(run) = self.runs.innermost().filter(|run| run.summary.is_some()) {
            if run.read_summary(line) {
                // Two blank lines may be the start of another runner.
                return if line.is_empty() { Claim::None } else { Claim::Session };
            }
            self.runs.close(|_| true, Run::settle, found);
        }
        let is_open = self.runs.is_open();
        // What a test prints may lack a newline.
        let tagged = if is_open { tagged_anywhere(line) } else { tagged(line) };
        match tagged {
            Some(("==========", text)) if text.starts_with("Running ") => {
                if let Some(planned) = tests_in(&text["Running ".len()..]) {
                    self.runs.open(Run { planned: Some(planned), ..Run::default() }, found);
                }
            }
            Some((tag, text)) => {
                if !is_open && can_be_first(tag, text) {
                    self.runs.open(Run::default(), found);
                }
                if let Some(run) = self.runs.innermost() {
                    run.read_tagged(tag, text);
                }
            }
            None => {
                if let Some(run) = self.runs.innermost() {
                    run.read_output(line);
                }
            }
        }
        if self.runs.is_open() { Claim::Session } else { Claim::None }
    }

    fn is_idle(&self) -> bool {
        !self.runs.is_open()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        self.runs.close(|run| run.summary.is_some(), Run::settle, found);
        self.runs.finish(found);
    }
}

impl Run {
    fn read_tagged(&mut self, tag: &str, text: &str) {
        let status = match tag {
            "RUN" => return self.running = Some(Item::new(text, Status::Unfinished)),
            "==========" => {
                let ran = tests_in(text).filter(|ran| self.planned.is_none_or(|n| n == *ran));
                self.summary = ran.map(|ran| Summary { ran: Some(ran), ..Summary::default() });
                return;
            }
            "PASSED" if self.planned.is_none() => {
                self.summary = Some(Summary { passed: stated(text), ..Summary::default() });
                return;
            }
            "DISABLED" => {
                self.disabled += 1;
                return self.results.add(Item::new(text, Status::Skipped).detail("disabled"));
            }
            "OK" => Status::Passed,
            "FAILED" => Status::Failed,
            "SKIPPED" => Status::Skipped,
            _ => return,
        };
        let name = name_in(text);
        let started =
            self.running.take().filter(|item| item.name == name && status != Status::Passed);
        self.results.add(started.unwrap_or_else(|| Item::new(name, status)).with_status(status));
    }

    /// `a.cc:9: Failure` or `a.cc:6: Skipped`, and on the next line the reason.
    fn read_output(&mut self, line: &str) {
        let Some(item) = self.running.take() else { return };
        let at = line.strip_suffix(": Failure").or_else(|| line.strip_suffix(": Skipped"));
        self.running = Some(match (item.line, at.and_then(place)) {
            (None, Some((path, line))) => item.path(path).line(line),
            (Some(_), None) if item.detail.is_none() => item.detail(line),
            _ => item,
        });
    }

    /// Says whether the line is part of the summary.
    fn read_summary(&mut self, line: &str) -> bool {
        let Some(summary) = &mut self.summary else { return false };
        match tagged(line).map(|(tag, text)| (tag, text, stated(text))) {
            Some(("PASSED", _, count)) => summary.passed = count,
            Some(("SKIPPED", _, Some(count))) => summary.skipped = count,
            Some(("FAILED", _, Some(count))) => summary.failed = Some(count),
            Some((tag @ ("FAILED" | "SKIPPED"), text, None)) => {
                let status = if tag == "FAILED" { Status::Failed } else { Status::Skipped };
                summary.lists_a_failure |= status.is_failure();
                if self.results.status_of(name_in(text)).is_none() {
                    self.results.add(Item::new(name_in(text), status));
                }
            }
            Some(_) => return false,
            None => match line.strip_prefix("  YOU HAVE ").and_then(counted_label) {
                Some((count, _)) => self.disabled = count,
                None => return line.is_empty() || line.contains(" FAILED TEST"),
            },
        }
        true
    }

    fn settle(mut self) -> TestRun {
        let summary = self.summary.take().unwrap_or_default();
        let Some(passed) = summary.passed else { return self.abandon() };
        // `--gtest_brief` does not count its failures.
        let others = summary.ran.map(|ran| remainder(ran, &[passed, summary.skipped]));
        let named = self.results.counts().failures();
        let failed = summary.failed.unwrap_or(named.min(others.unwrap_or(named)));
        let counts = [
            (Status::Passed, passed),
            (Status::Failed, failed),
            (Status::Skipped, summary.skipped),
            (Status::Skipped, self.disabled),
        ];
        let has_failed = summary.failed.is_some() || summary.lists_a_failure;
        let mut test_run = self.results.settle(RUNNER.name, counts.into());
        if others.is_some_and(|others| others > failed) {
            test_run.stopped_early(None);
        }
        if has_failed {
            let message =
                "googletest reports a failure in the set-up or tear-down around its tests";
            test_run.remarks.push(Remark::Failure(RUNNER_FAILED.because(message)));
        }
        test_run
    }
}

impl Session for Run {
    fn abandon(mut self) -> TestRun {
        let Some(test) = self.running.take() else {
            return self.results.abandon(RUNNER.name, self.planned);
        };
        let reason = STOPPED_EARLY.because(format!("googletest stopped in `{}`", test.name));
        self.results.add(test);
        let mut test_run = self.results.into_test_run(RUNNER.name);
        test_run.raise(reason);
        test_run
    }
}

/// `[       OK ] text` as `("OK", "text")`.
#[inline]
fn tagged(line: &str) -> Option<(&str, &str)> {
    let (tag, text) = line.split_at_checked(TAG_WIDTH)?;
    Some((tag.strip_prefix('[')?.strip_suffix("] ")?.trim(), text))
}

fn tagged_anywhere(line: &str) -> Option<(&str, &str)> {
    let tags = ["==========", "RUN", "OK", "FAILED", "SKIPPED", "PASSED", "DISABLED"];
    memchr::memchr_iter(b'[', line.as_bytes())
        .find_map(|at| tagged(&line[at..]).filter(|(tag, _)| tags.contains(tag)))
}

/// Without an opening, only lines that no other framework with these tags prints.
fn can_be_first(tag: &str, text: &str) -> bool {
    match tag {
        "==========" => tests_in(text).is_some(),
        "PASSED" => stated(text).is_some(),
        "FAILED" => text.ends_with(" ms)"),
        _ => false,
    }
}

/// `3 tests from 1 test suite`
fn tests_in(text: &str) -> Option<u64> {
    count_of(text.split_once(" from ")?.0, "test")
}

/// `2 tests.` or `1 test, listed below:`
fn stated(text: &str) -> Option<u64> {
    count_of(text.strip_suffix('.').or_else(|| text.strip_suffix(", listed below:"))?, "test")
}

fn name_in(text: &str) -> &str {
    let text = without_duration(text);
    text.split(", where ").next().unwrap_or(text)
}
