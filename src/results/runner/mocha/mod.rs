//! Mocha's spec, list, dot and min reporters. They open with nothing but two blank lines.

use std::mem;

use crate::command::CommandLine;
use crate::report::codes::suite::{NOT_LOADED, STOPPED_EARLY};
use crate::report::words::clip;
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, AfterNumber, Blank, Starts};
use crate::results::reader::outline::Outline;
use crate::results::reader::scan::{
    counted_label, indented, is_duration, numbered, place_of_frame, without_duration,
};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner {
    command: &["mocha"],
    also_read_by: &["tap"],
    dry_run: |command| command.flag("mocha", &["--dry-run"]),
    ..Runner::new::<Mocha>("mocha", CUES)
};

const CUES: &[Cue] = &[
    Blank,
    AfterNumber(" passing"),
    Starts("Exception during run: "),
    Starts("Error: No test files found"),
];

#[derive(Default)]
struct Mocha {
    /// The command line names it.
    is_expected: bool,
    /// How many blank lines came just before this one.
    blanks: u8,
    has_seen_text: bool,
    /// A wrapper drops the blank lines, so nothing sets a run apart.
    lacks_blanks: bool,
    stage: Stage,
    run: Run,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Idle,
    /// What came could be a run's first titles or output. A first result settles it.
    Perhaps,
    Running,
    Summary,
    Failures,
}

#[derive(Default)]
struct Run {
    results: Tracker,
    outline: Outline,
    /// Failures that the progress showed. Their full names come after the summary.
    marked_failures: u64,
    has_opened_again: bool,
    stated: Counts,
    /// The number of the failure that is being described, and as much of its name as has come.
    described: u64,
    partial_name: Option<String>,
}

impl Reader for Mocha {
    fn prepare(&mut self, invocation: &CommandLine) {
        self.is_expected = invocation.starts("mocha");
    }

    fn may_lack_blank_lines(&mut self) {
        self.lacks_blanks = true;
    }

    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if line.is_empty() {
            self.lacks_blanks = false;
            self.blanks = self.blanks.saturating_add(1);
            return self.read_blank(found);
        }
        let is_between_runs = matches!(self.stage, Stage::Idle | Stage::Perhaps);
        if is_between_runs {
            read_complaint(line, found);
        }
        let claim = self.read_text(line, found);
        // A line that ends a guess is offered again, after the same blank lines.
        if claim != Claim::Withdrawn {
            (self.blanks, self.has_seen_text) = (0, true);
        }
        claim
    }

    fn withdraw(&mut self) {
        (self.stage, self.run) = (Stage::Idle, Run::default());
    }

    fn is_idle(&self) -> bool {
        self.stage == Stage::Idle && self.blanks == 0 && self.has_seen_text && !self.lacks_blanks
    }

    fn finish(&mut self, found: &mut TestRuns) {
        let is_cut = self.run.marked_failures > self.run.stated.failures();
        match self.stage {
            Stage::Idle | Stage::Perhaps => {}
            Stage::Summary if is_cut => self.abandon(found),
            Stage::Running => self.abandon(found),
            Stage::Summary | Stage::Failures => self.close(found),
        }
    }
}

impl Mocha {
    fn read_blank(&mut self, found: &mut TestRuns) -> Claim {
        let is_all_described = self.run.described >= self.run.stated.failures();
        match self.stage {
            Stage::Idle => return Claim::None,
            Stage::Perhaps => return Claim::Perhaps,
            Stage::Summary if !is_all_described => self.stage = Stage::Failures,
            Stage::Summary => self.close(found),
            Stage::Failures if is_all_described && self.blanks >= 2 => self.close(found),
            Stage::Running | Stage::Failures => {}
        }
        if self.stage == Stage::Idle { Claim::Line } else { Claim::Session }
    }

    fn read_text(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        let (depth, text) = indented(line);
        let passing = if depth == 2 { passing(text) } else { None };
        let is_set_apart = self.blanks >= 2 || (self.lacks_blanks && self.stage == Stage::Idle);
        let is_opening = depth == 2 && is_set_apart && passing.is_none();
        // A test outside any suite may print before there is a title. npm adds a blank line.
        let may_be_first_output =
            self.blanks >= 2 + u8::from(self.has_seen_text) && !heads_another_runners_ticks(line);
        match (self.stage, passing) {
            (Stage::Perhaps, _) if is_opening || passing.is_some() => return Claim::Withdrawn,
            (Stage::Idle, Some(passed)) => self.sum_up(passed),
            (Stage::Running, Some(passed)) if self.blanks > 0 || self.lacks_blanks => {
                self.sum_up(passed)
            }

            (Stage::Idle, None) if is_opening || may_be_first_output => {
                let is_result = is_opening && self.run.read_progress(depth, text);
                self.stage = if is_result { Stage::Running } else { Stage::Perhaps };
            }
            (Stage::Idle, None) => {}
            (Stage::Perhaps, _) if heads_another_runners_ticks(line) => return Claim::Withdrawn,
            (Stage::Perhaps, _)
                if depth == 2 && text.starts_with(['✔', '✓']) && !self.is_expected =>
            {
                // Any tool may print this. Only a tick under a title is particular to mocha.
                return Claim::Withdrawn;
            }
            (Stage::Perhaps, _) if self.run.read_progress(depth, text) => {
                self.stage = Stage::Running
            }
            (Stage::Perhaps, _) => {}
            // AVA's results look the same up to here.
            (Stage::Running, _) if line == "  ─" => self.withdraw(),
            (Stage::Running, _) => {
                self.run.has_opened_again |= is_opening;
                self.run.read_progress(depth, text);
            }
            (Stage::Summary, _) if self.lacks_blanks && line.starts_with("  1) ") => {
                self.stage = Stage::Failures;
                self.run.read_failure(depth, text);
            }
            (Stage::Summary, _) => match counted_label(text).filter(|_| depth == 2) {
                Some((count, "pending")) => self.run.stated.add(Status::Skipped, count),
                Some((count, "failing")) => self.run.stated.add(Status::Failed, count),
                _ if self.run.marked_failures > self.run.stated.failures() => self.abandon(found),
                _ => self.close(found),
            },
            (Stage::Failures, _) if self.run.described == 0 && depth != 2 => self.close(found),
            (Stage::Failures, _) => self.run.read_failure(depth, text),
        }
        match self.stage {
            Stage::Idle => Claim::None,
            Stage::Perhaps => Claim::Perhaps,
            _ => Claim::Session,
        }
    }

    fn sum_up(&mut self, passed: u64) {
        self.stage = Stage::Summary;
        self.run.stated.add(Status::Passed, passed);
    }

    fn close(&mut self, found: &mut TestRuns) {
        let run = mem::take(&mut self.run);
        let has_spare_passes = run.results.counts()[Status::Passed] > run.stated[Status::Passed];
        let has_spare_failures = run.marked_failures > run.stated.failures();
        let mut test_run = run.results.settle(RUNNER.name, run.stated);
        if run.has_opened_again && (has_spare_passes || has_spare_failures) {
            test_run.stopped_early(None);
        }
        found.add(test_run);
        self.stage = Stage::Idle;
    }

    fn abandon(&mut self, found: &mut TestRuns) {
        let mut test_run = mem::take(&mut self.run).results.into_test_run(RUNNER.name);
        test_run.raise(STOPPED_EARLY.because("mocha stopped before its summary"));
        found.add(test_run);
        self.stage = Stage::Idle;
    }
}

impl Run {
    /// Says whether the line is a result that only mocha prints.
    fn read_progress(&mut self, depth: usize, text: &str) -> bool {
        if depth == 0 || depth % 2 == 1 || depth > self.outline.depth() + 2 {
            return false;
        }
        let ticked = text.strip_prefix("✔ ").or_else(|| text.strip_prefix("✓ "));
        // Cypress closes with `✔  All specs passed!`, which starts no run.
        let has_started = self.results.counts()[Status::Passed] > 0;
        let ticked = ticked.filter(|title| has_started || !title.starts_with(' '));
        let (status, title) = if let Some(title) = ticked {
            let timed = title.rsplit_once(": ").filter(|(_, time)| is_duration(time));
            (Status::Passed, timed.map_or(without_duration(title), |(title, _)| title))
        } else if let Some(title) = text.strip_prefix("- ") {
            (Status::Skipped, title)
        } else if numbered(text).is_some_and(|(index, _)| index == self.marked_failures + 1) {
            self.marked_failures += 1;
            return false;
        } else if text.chars().all(|mark| matches!(mark, '.' | '․' | ',' | '!')) {
            self.marked_failures += text.matches('!').count() as u64;
            return text.contains('!');
        } else {
            self.outline.heading(depth, text);
            return false;
        };
        self.results.add(Item::new(self.outline.name(depth, title, " "), status));
        // A dash is also any list's bullet, so only a tick proves that this is mocha.
        status == Status::Passed
    }

    /// `  1) suite`, a line for each further title, and a colon after the last.
    fn read_failure(&mut self, depth: usize, text: &str) {
        let next = numbered(text).filter(|(index, _)| depth == 2 && *index == self.described + 1);
        let name = if let Some((index, title)) = next {
            self.described = index;
            title.to_owned()
        } else if let Some(start) = self.partial_name.take() {
            clip(format!("{start} {text}"))
        } else {
            let Some(frame) = text.strip_prefix("at ") else { return self.results.explain(text) };
            let at = place_of_frame(frame);
            let is_own =
                |(path, _): &(&str, u32)| !path.contains("node_modules") && !path.contains(':');
            if let Some(at) = at.filter(is_own) {
                self.results.locate(at);
            }
            return;
        };
        match name.strip_suffix(':') {
            Some(name) => self.results.add(Item::new(name, Status::Failed)),
            None => self.partial_name = Some(name),
        }
    }
}

/// `2 passing (8ms)`
fn passing(text: &str) -> Option<u64> {
    let counted = without_duration(text);
    let (count, label) = counted_label(counted)?;
    (label == "passing" && counted.len() < text.len()).then_some(count)
}

fn heads_another_runners_ticks(line: &str) -> bool {
    ["PASS ", "FAIL ", "▶ "].iter().any(|word| line.trim_start().starts_with(word))
        || line.contains("]: Karma v")
}

/// What it says on standard error when it never gets to a test.
fn read_complaint(line: &str, found: &mut TestRuns) {
    if let Some(error) = line.strip_prefix(" Exception during run: ") {
        let message = format!("mocha could not load a file of tests: {}", clip(error.to_owned()));
        found.remark(Remark::Reason(NOT_LOADED.because(message)));
    } else if line.starts_with("Error: No test files found") {
        found.add(TestRun { no_tests_exit: Some(1), ..TestRun::new(RUNNER.name) });
    }
}
