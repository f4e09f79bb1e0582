//! PHPUnit 9 and later, with its default output or `--testdox`.

use std::collections::VecDeque;

use crate::command::CommandLine;
use crate::report::codes::suite::{NOT_LOADED, RUNNER_FAILED};
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::nesting::{Nest, Session};
use crate::results::reader::scan::{
    Fields, between, count_of, is_made_of, number, numbered, place, remainder,
};
use crate::results::reader::tracker::{Tracker, listed_only};
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns};

pub static RUNNER: Runner =
    Runner { command: &["phpunit"], ..Runner::new::<Phpunit>("phpunit", CUES) };

const CUES: &[Cue] = &[
    Starts("PHPUnit "),
    Starts("OK ("),
    Starts("Tests: "),
    Starts("No tests executed!"),
    Starts("WARNINGS!"),
    Starts("An error occurred inside "),
    Ends("phpunit --version"),
];

const MARKS: &[u8] = b".FEWRSIDN";

#[derive(Default)]
struct Phpunit {
    runs: Nest<Run>,
    /// From version 10 on, a run's banner has `Runtime:` after it, and that of `--version` has not.
    awaits_runtime: bool,
    /// Before that, `--version` prints what a run does that dies at once. Says of each call that
    /// is known to come whether it only asks for the version.
    asks_version: VecDeque<bool>,
    /// The line above the totals, which is all that shows the version after `| tail`.
    has_old_headline: bool,
}

#[derive(Default)]
struct Run {
    results: Tracker,
    /// Up to version 9, a test with a warning did not pass.
    is_old: bool,
    /// The marks of progress by what they mean, and whether they reached the end.
    marks: Counts,
    is_complete: bool,
    is_past_progress: bool,
    /// The status of the tests in the list that is being printed.
    section: Option<Status>,
    testdox_class: String,
    has_failed: bool,
}

impl Reader for Phpunit {
    fn prepare(&mut self, invocation: &CommandLine) {
        let shown = invocation.commands.iter().filter(|command| !command.place.is_captured);
        let calls = shown.filter_map(|command| command.arguments_of("phpunit"));
        self.asks_version = calls.map(|arguments| arguments == ["--version"]).collect();
    }

    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some(major) = banner(line, self.runs.is_open()) {
            self.awaits_runtime = major >= 10;
            let is_run = self.asks_version.pop_front() != Some(true);
            if is_run && !self.awaits_runtime {
                self.runs.open(Run { is_old: true, ..Run::default() }, found);
            }
        } else if self.awaits_runtime && !line.is_empty() {
            self.awaits_runtime = false;
            if !line.starts_with("Runtime: ") {
                return if self.runs.is_open() { Claim::Session } else { Claim::None };
            }
            self.runs.open(Run::default(), found);
        } else if let Some(fields) = summary(line) {
            self.close(&fields, found);
        } else if line == "An error occurred inside PHPUnit." {
            found.remark(Remark::Reason(NOT_LOADED.because("phpunit could not load its tests")));
        } else if line.starts_with("Available test") && self.runs.is_open() {
            self.runs.close(|_| true, |_| listed_only(RUNNER.name), found);
        } else if let Some(run) = self.runs.innermost() {
            run.read(line);
        } else {
            // make and npm echo what they run.
            if line.ends_with("phpunit --version") && self.asks_version.front() != Some(&true) {
                self.asks_version.push_front(true);
            }
            self.has_old_headline = line == "WARNINGS!";
            return Claim::None;
        }
        self.runs.claim()
    }

    fn is_idle(&self) -> bool {
        !self.runs.is_open() && !self.awaits_runtime && !self.has_old_headline
    }

    fn finish(&mut self, found: &mut TestRuns) {
        self.runs.finish(found);
    }
}

impl Phpunit {
    fn close(&mut self, totals: &Totals, found: &mut TestRuns) {
        self.runs.or_open(|| Run { is_old: self.has_old_headline, ..Run::default() });
        // The message of a failure may hold a summary too.
        let has_failures = totals.fields.sum(&["Failures", "Errors"]) > 0;
        let fits = |run: &Run| has_failures || run.results.counts().failures() == 0;
        self.runs.close(fits, |run| run.settle(totals), found);
    }
}

impl Run {
    fn read(&mut self, line: &str) {
        self.is_past_progress |= line.starts_with("Time: ");
        if !self.is_past_progress {
            self.is_complete |= line.contains(" (100%)");
            let marks = line.split(' ').next().filter(|marks| is_made_of(marks, MARKS));
            if let Some(marks) =
                marks.filter(|marks| marks.len() == line.len() || line.ends_with("%)"))
            {
                return marks.bytes().for_each(|mark| self.marks.add(status_of(mark), 1));
            }
        }
        if let Some(heading) = line.strip_suffix(':').filter(|_| is_section(line)) {
            self.results.move_on();
            self.section = section_status(heading);
        } else if matches!(line, "FAILURES!" | "ERRORS!") {
            self.has_failed = true;
        } else if let Some((status, (_, name))) = self.section.zip(numbered(line)) {
            self.results.add(Item::new(name, status));
        } else if let Some((status, title)) = testdox_result(line) {
            self.results.restate(Item::new(format!("{}: {title}", self.testdox_class), status));
        } else if self.section.is_some() || line.starts_with("   │") {
            let text = line.trim_start_matches([' ', '│']);
            match place(text).filter(|(path, _)| path.ends_with(".php")) {
                Some(at) => self.results.locate(at),
                None if text == "--" || text.starts_with("OK, but") => self.results.move_on(),
                None => self.results.explain(text),
            }
        } else if line.starts_with(|c: char| c.is_alphabetic()) {
            line.clone_into(&mut self.testdox_class);
        }
    }

    fn settle(self, totals: &Totals) -> TestRun {
        let (tests, fields) = (totals.tests, &totals.fields);
        let (failed, errored) = (fields.sum(&["Failures"]), fields.sum(&["Errors"]));
        let warned = if self.is_old { fields.sum(&["Warnings"]) } else { 0 };
        let skipped = fields.sum(&["Skipped", "Incomplete"]).saturating_add(warned);
        // Versions 10 and 11 count a skipped class among the skips, but not among the tests.
        let seen = if self.is_old { 0 } else { self.marks[Status::Passed].min(tests) };
        let passed = remainder(tests, &[failed, errored, skipped]).max(seen);
        let counts = Counts::from([
            (Status::Passed, passed),
            (Status::Failed, failed),
            (Status::Errored, errored),
            (Status::Skipped, skipped),
        ]);
        // The progress never reaches 100% after such a class, or after a stop at a failure.
        let is_cut_short = !self.is_complete
            && self.marks.total() == tests
            && tests > 0
            && counts.failures() == 0
            && skipped <= self.marks[Status::Skipped];
        let mut test_run =
            TestRun { no_tests_exit: Some(1), ..self.results.settle(RUNNER.name, counts) };
        if is_cut_short {
            test_run.left_tests_out();
        }
        if self.has_failed {
            let reason = RUNNER_FAILED.because("phpunit reports that the run failed");
            test_run.remarks.push(Remark::Failure(reason));
        }
        test_run
    }
}

impl Session for Run {
    fn abandon(self) -> TestRun {
        self.results.abandon(RUNNER.name, None)
    }
}

/// The major version in `PHPUnit 9.6.7 by Sebastian Bergmann`, which may follow a dead run's output.
#[inline]
fn banner(line: &str, may_start_late: bool) -> Option<u64> {
    let start = if may_start_late { line.find("PHPUnit ")? } else { 0 };
    let (version, rest) = line[start..].strip_prefix("PHPUnit ")?.split_once(' ')?;
    number(version.split('.').next()?)
        .filter(|_| rest.starts_with("by Sebastian") || rest.starts_with('#'))
}

struct Totals<'a> {
    tests: u64,
    fields: Fields<'a>,
}

/// `OK (1 test, 1 assertion)`, `Tests: 4, Assertions: 2, Skipped: 1.` or `No tests executed!`
#[inline]
fn summary(line: &str) -> Option<Totals<'_>> {
    let plain = |tests| Totals { tests, fields: Fields::new("", ':') };
    if line.starts_with("Tests: ") {
        let fields = Fields::new(line.trim_end().strip_suffix('.')?, ':');
        return fields
            .get("Assertions")
            .and(fields.get("Tests"))
            .map(|tests| Totals { tests, fields });
    }
    if line == "No tests executed!" {
        return Some(plain(0));
    }
    let (tests, assertions) = between(line, "OK (", ")")?.split_once(", ")?;
    count_of(assertions, "assertion").and(count_of(tests, "test")).map(plain)
}

fn status_of(mark: u8) -> Status {
    match mark {
        b'F' | b'E' => Status::Failed,
        b'S' | b'I' => Status::Skipped,
        _ => Status::Passed,
    }
}

/// `There were 2 failures:`, or `1 test triggered 1 warning:`
fn is_section(line: &str) -> bool {
    line.starts_with("There was ")
        || line.starts_with("There were ")
        || line.contains(" triggered ")
}

fn section_status(heading: &str) -> Option<Status> {
    let (_, noun) = heading.strip_prefix("There ")?.split_once(|c: char| c.is_ascii_digit())?;
    match noun.trim_start_matches(|c: char| c.is_ascii_digit()).trim().trim_end_matches('s') {
        "failure" => Some(Status::Failed),
        "error" => Some(Status::Errored),
        "skipped test" | "incomplete test" => Some(Status::Skipped),
        _ => None,
    }
}

fn testdox_result(line: &str) -> Option<(Status, &str)> {
    let (mark, title) = line.strip_prefix(' ')?.split_once(' ')?;
    match mark {
        "✔" | "☢" => Some((Status::Passed, title)),
        "✘" => Some((Status::Failed, title)),
        "↩" | "∅" => Some((Status::Skipped, title)),
        _ => None,
    }
}
