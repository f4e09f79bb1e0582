//! `cargo nextest run`.

use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::nesting::{Nest, Session};
use crate::results::reader::scan::{Fields, count_of, number, remainder};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Emptiness, TestRun, TestRuns};

pub static RUNNER: Runner =
    Runner { command: &["cargo", "nextest"], ..Runner::new::<Nextest>("nextest", CUES) };

const CUES: &[Cue] = &[Starts("Starting "), Starts("Summary [")];

/// Each status is right-aligned in this many columns. What a test printed is indented further.
const STATUS_WIDTH: usize = 12;
const RULE: &str = "────────────";

#[derive(Default)]
struct Nextest {
    runs: Nest<Run>,
    has_closed: bool,
}

#[derive(Default)]
struct Run {
    results: Tracker,
    planned: u64,
    /// Under `--no-capture` each try also prints libtest's own summary, on standard output.
    is_uncaptured: bool,
    has_seen_libtest: bool,
    tries: Counts,
}

struct Summary {
    planned: u64,
    finished: u64,
    counts: Counts,
}

impl Reader for Nextest {
    fn read(&mut self, mut line: &str, found: &mut TestRuns) -> Claim {
        while let Some((first, rest)) = split_joined(line) {
            self.read_line(first, found);
            line = rest;
        }
        self.read_line(line, found)
    }

    fn is_idle(&self) -> bool {
        !self.runs.is_open() && !self.has_closed
    }

    fn finish(&mut self, found: &mut TestRuns) {
        self.runs.finish(found);
    }
}

impl Nextest {
    fn read_line(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some(planned) = opening(line) {
            self.runs.open(Run { planned, ..Run::default() }, found);
        } else if let Some((word, rest)) = status_line(line) {
            match (word, self.runs.innermost()) {
                ("Summary", _) => match summary(rest) {
                    Some(summary) => self.close(&summary, found),
                    None if self.runs.is_open() => {}
                    None => return Claim::None,
                },
                (_, Some(run)) => run.read_status(word, rest),
                // Failed and flaky tests are listed again, and may not have been named before.
                (_, None) if self.has_closed => {
                    if let Some(status) = status_of(word) {
                        found.mention(item(rest, status));
                    }
                }
                (_, None) => return Claim::None,
            }
        } else if let Some(run) = self.runs.innermost() {
            run.has_seen_libtest |= line == "running 1 test";
        } else {
            return Claim::None;
        }
        self.runs.claim()
    }

    fn close(&mut self, summary: &Summary, found: &mut TestRuns) {
        self.runs.or_open(|| Run { planned: summary.planned, ..Run::default() });
        let mut echoed = Counts::default();
        let settle = |run: Run| {
            if run.is_uncaptured && !run.has_seen_libtest {
                echoed.clone_from(&run.tries);
            }
            run.settle(summary)
        };
        self.has_closed |= self.runs.close(|run| run.planned == summary.planned, settle, found);
        if echoed.total() > 0 {
            found.expect_echo("cargo", &echoed);
        }
    }
}

impl Run {
    fn read_status(&mut self, word: &str, rest: &str) {
        self.is_uncaptured |= word.ends_with("START");
        let Some(status) = status_of(word) else { return };
        match status {
            Status::Failed if word.ends_with("FAIL") => self.tries.add(status, 1),
            Status::Passed | Status::Flaky => self.tries.add(Status::Passed, 1),
            _ => {}
        }
        self.results.restate(item(rest, status));
    }

    fn settle(self, summary: &Summary) -> TestRun {
        let mut test_run = self.results.settle(RUNNER.name, summary.counts.clone());
        test_run.no_tests_exit = Some(4);
        if summary.counts.decided() > 0 {
            // It runs no doctests, so `cargo test --doc` usually follows, and may find none.
            test_run.emptiness = Emptiness::Pooled("cargo");
        }
        let is_cut_short = summary.finished < summary.planned && summary.counts.failures() == 0;
        if is_cut_short || summary.counts.decided() != summary.finished {
            test_run.left_tests_out();
        }
        test_run
    }
}

impl Session for Run {
    fn abandon(self) -> TestRun {
        self.results.abandon(RUNNER.name, Some(self.planned))
    }
}

/// `    Starting 2 tests across 1 binary`
fn opening(line: &str) -> Option<u64> {
    let (tests, binaries) = line.strip_prefix("    Starting ")?.split_once(" across ")?;
    count_of(tests, "test").filter(|_| binaries.contains(" binar"))
}

/// `        PASS [   0.007s] (1/2) crate name` as its word and what follows the time.
#[inline]
fn status_line(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = line.split_at_checked(STATUS_WIDTH)?;
    Some((word.trim_start(), rest.strip_prefix(" [")?.split_once("] ")?.1))
}

/// At a terminal a line ends by filling its row, so one that just fits runs into the next.
fn split_joined(line: &str) -> Option<(&str, &str)> {
    let start = line.len() - status_line(line)?.1.len();
    let status = line[start..].find('[').and_then(|at| (start + at).checked_sub(STATUS_WIDTH + 1));
    let status = status.filter(|at| *at > start && line.get(*at..).and_then(status_line).is_some());
    let rule = || line.strip_suffix(RULE).map(str::len).filter(|at| *at > start);
    line.split_at_checked(status.or_else(rule)?)
}

fn status_of(word: &str) -> Option<Status> {
    let (is_retry, word) = match word.strip_prefix("TRY ").and_then(|rest| rest.split_once(' ')) {
        Some((attempt, word)) => (attempt != "1", word),
        None => (false, word),
    };
    match word {
        "PASS" | "LEAK" => Some(if is_retry { Status::Flaky } else { Status::Passed }),
        "SKIP" => Some(Status::Skipped),
        "ABORT" | "TIMEOUT" | "TMT" | "ABRT" | "SEGV" => Some(Status::Failed),
        _ if word.starts_with("FLAKY ") => Some(Status::Flaky),
        _ if word.starts_with("SETUP") => None,
        _ if word.contains("FAIL") || word.starts_with("SIG") => Some(Status::Failed),
        _ => None,
    }
}

fn item(text: &str, status: Status) -> Item {
    let after_counter = text.strip_prefix('(').and_then(|rest| rest.split_once(") "));
    Item::new(after_counter.map_or(text, |(_, name)| name).trim(), status)
}

/// `2/3 tests run: 1 passed (1 slow, 1 flaky), 1 timed out, 1 skipped`
fn summary(text: &str) -> Option<Summary> {
    let (tests, outcomes) = text.split_once(" run: ")?;
    let tests = tests.split(' ').next()?;
    let (finished, planned) = tests.split_once('/').unwrap_or((tests, tests));
    let outcomes = outcomes.replace(" (", ", ").replace(')', "");
    let fields = Fields::counted(&outcomes, ", ")?;
    let (finished, flaky) = (number(finished)?, fields.sum(&["flaky"]));
    let passed = fields.get("passed")?;
    let counts = [
        (Status::Passed, remainder(passed, &[flaky])),
        (Status::Flaky, flaky),
        // Whatever the runner calls it, a test that finished and did not pass has failed.
        (Status::Failed, remainder(finished, &[passed])),
        (Status::Skipped, fields.get("skipped")?),
    ];
    Some(Summary { planned: number(planned)?, finished, counts: counts.into() })
}
