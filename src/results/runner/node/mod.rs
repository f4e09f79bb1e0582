//! The spec reporter of `node --test`. Its TAP reporter is read as any TAP is.

use std::collections::HashMap;
use std::mem;

use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Counts, Item, KEPT_PER_STATUS, Status};
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::outline::Outline;
use crate::results::reader::scan::{indented, number, place, remainder};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, REMEMBERED, Reader, Runner};
use crate::results::{Remark, TestRuns};

pub static RUNNER: Runner = Runner {
    command: &["node", "--test"],
    also_read_by: &["tap"],
    ..Runner::new::<Node>("node", CUES)
};

const CUES: &[Cue] = &[
    Starts("✔"),
    Starts("✖"),
    Starts("﹣"),
    Starts("⚠"),
    Starts("▶"),
    Starts("ℹ"),
    Starts("Node.js v"),
    Starts("AssertionError"),
];

const EXTENSIONS: &[&str] = &[".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"];

#[derive(Default)]
struct Node {
    stage: Stage,
    results: Tracker,
    outline: Outline,
    /// The full names of failures by their titles, which are all that the closing list gives.
    failures: HashMap<String, String>,
    /// A suite or test that failed although nothing in it did, as when a hook throws.
    failed_parent: Option<String>,
    /// Since the last result: whether a file's process crashed, and whether in an assertion.
    has_crashed: bool,
    has_asserted: bool,
    unloaded: Vec<String>,
    tests: u64,
    suites: u64,
    todo: u64,
    stated: Counts,
    has_list: bool,
    next_place: Option<String>,
    was_blank: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Idle,
    Running,
    Totals,
    /// After the totals, where failures are listed again.
    Recap,
}

/// `✔ title (1.02ms) # directive`
struct ResultLine<'a> {
    mark: char,
    title: &'a str,
    directive: Option<&'a str>,
}

impl Reader for Node {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if self.stage == Stage::Recap {
            // Two blank lines are the start of another runner.
            let was_blank = mem::replace(&mut self.was_blank, line.is_empty());
            if line.is_empty() && !was_blank {
                return Claim::None;
            }
            // Inside the details of a failure, even an empty line is indented.
            if !(was_blank && line.starts_with(' ')) && self.read_recap(line) {
                return Claim::Session;
            }
            self.finish(found);
        }
        let (depth, text) = indented(line);
        if text.starts_with(|c: char| c.is_ascii()) {
            self.has_crashed |= line.starts_with("Node.js v");
            self.has_asserted |= line.starts_with("AssertionError");
        } else if let Some(total) = line.strip_prefix("ℹ ") {
            self.read_total(total);
        } else if let Some(outcome) = outcome(text) {
            self.stage = Stage::Running;
            self.record(depth, &outcome);
        } else if let Some(title) = text.strip_prefix("▶ ") {
            self.outline.heading(depth, title);
        }
        if self.stage == Stage::Idle { Claim::None } else { Claim::Session }
    }

    fn is_idle(&self) -> bool {
        self.stage == Stage::Idle
    }

    fn finish(&mut self, found: &mut TestRuns) {
        let mut run = mem::take(self);
        match run.stage {
            Stage::Idle => return,
            Stage::Running | Stage::Totals => {
                return found.add(run.results.abandon(RUNNER.name, None));
            }
            Stage::Recap => {}
        }
        let named = run.results.counts().clone();
        let unloaded = run.unloaded.len() as u64;
        run.stated.subtract(Status::Failed, unloaded);
        // A todo that passes may have no body at all, so it is no evidence.
        let xfailed = named[Status::Xfailed].min(run.todo);
        run.stated
            .add_all(&[(Status::Xfailed, xfailed), (Status::Skipped, run.todo - xfailed)].into());
        if named[Status::Skipped] > 0 && named.decided() == 0 {
            // A test passes when all its subtests are skipped.
            let parents = run.stated[Status::Passed];
            run.stated.subtract(Status::Passed, parents);
            run.stated.add(Status::Skipped, parents);
        }
        let has_spare_results = named.decided() > run.stated.decided().saturating_add(run.suites);
        let mut test_run = run.results.settle(RUNNER.name, run.stated);
        test_run.expect_total(remainder(run.tests, &[unloaded]));
        if has_spare_results {
            test_run.stopped_early(None);
        }
        run.unloaded.iter().for_each(|file| test_run.not_loaded(file));
        if let Some(name) = run.failed_parent.or_else(|| run.failures.into_values().min()) {
            let message = format!("node reports that `{name}` failed");
            test_run.remarks.push(Remark::Failure(RUNNER_FAILED.because(message)));
        }
        found.add(test_run);
    }
}

impl Node {
    fn record(&mut self, depth: usize, outcome: &ResultLine) {
        let is_crash = mem::take(&mut self.has_crashed) & !mem::take(&mut self.has_asserted);
        let is_parent = self.outline.close(depth, outcome.title) || outcome.mark == '▶';
        let name = self.outline.name(depth, outcome.title, " > ");
        let status = match (outcome.mark, outcome.directive) {
            ('﹣', _) | ('✔', Some(_)) => Status::Skipped,
            ('✖' | '⚠', Some(_)) => Status::Xfailed,
            ('✖', None) => Status::Failed,
            _ => Status::Passed,
        };
        if is_parent {
            if status == Status::Failed {
                self.failed_parent.get_or_insert(name);
            }
            return;
        }
        if status == Status::Failed {
            // A file that crashes is shown as one failed test with its name.
            let is_file = depth == 0 && EXTENSIONS.iter().any(|end| name.ends_with(end));
            if is_crash && is_file && self.unloaded.len() < REMEMBERED {
                return self.unloaded.push(name);
            }
            if (self.failures.len() as u64) < KEPT_PER_STATUS {
                self.failures.insert(outcome.title.to_owned(), name.clone());
            }
        }
        let why = outcome.directive.filter(|why| *why != "SKIP").unwrap_or_default();
        self.results.add(Item::new(name, status).detail(why));
    }

    fn read_total(&mut self, text: &str) {
        let Some((label, value)) = text.split_once(' ') else { return };
        match (label, number(value), self.stage) {
            ("tests", Some(count), _) => {
                (self.tests, self.stated, self.stage) = (count, Counts::default(), Stage::Totals);
            }
            ("suites", Some(count), Stage::Totals) => self.suites = count,
            ("todo", Some(count), Stage::Totals) => self.todo = count,
            ("pass", Some(count), Stage::Totals) => self.stated.add(Status::Passed, count),
            ("skipped", Some(count), Stage::Totals) => self.stated.add(Status::Skipped, count),
            ("fail" | "cancelled", Some(count), Stage::Totals) => {
                self.stated.add(Status::Failed, count);
            }
            ("duration_ms", _, Stage::Totals) => self.stage = Stage::Recap,
            _ => {}
        }
    }

    /// Says whether the line belongs to the list of failures, or to a table of coverage before it.
    fn read_recap(&mut self, line: &str) -> bool {
        if line == "✖ failing tests:" {
            self.has_list = true;
        } else if !self.has_list {
            return line.starts_with("ℹ ") && !line.starts_with("ℹ tests ");
        } else if let Some(at) = line.strip_prefix("test at ") {
            self.next_place = Some(at.to_owned());
        } else if let Some(at) = self.next_place.take() {
            self.results.move_on();
            if let Some(name) = outcome(line).and_then(|failed| self.failures.get(failed.title)) {
                self.results.restate(Item::new(name, Status::Failed));
                if let Some(at) = place(&at) {
                    self.results.locate(at);
                }
            }
        } else if line.starts_with("  ") {
            self.results.explain(line);
        } else {
            return false;
        }
        true
    }
}

/// Other tools print ticks and times too, but not in fractions of a millisecond.
fn outcome(text: &str) -> Option<ResultLine<'_>> {
    let mark = text.chars().next().filter(|mark| "✔✖﹣⚠▶".contains(*mark))?;
    let rest = text[mark.len_utf8()..].strip_prefix(' ')?;
    let (timed, directive) = match rest.rsplit_once("ms) # ") {
        Some((timed, directive)) => (timed, Some(directive)),
        None => (rest.strip_suffix("ms)")?, None),
    };
    let (title, time) = timed.rsplit_once(" (")?;
    let (whole, fraction) = time.split_once('.')?;
    number(whole).and(number(fraction)).map(|_| ResultLine { mark, title, directive })
}
