//! `deno test`. Steps belong to their test, as in Deno's own totals.

use std::mem;

use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Item, Status};
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::scan::{Fields, between, count_of, indented, place, remainder};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, REMEMBERED, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner {
    command: &["deno", "test"],
    also_read_by: &["tap"],
    ..Runner::new::<Deno>("deno", CUES)
};

const CUES: &[Cue] = &[
    Starts("running "),
    Starts("./"),
    Starts("ok | "),
    Starts("FAILED | "),
    Starts("Uncaught error from "),
    Starts("error: "),
];

#[derive(Default)]
struct Deno {
    is_open: bool,
    /// Between the lines that frame what a test prints.
    is_in_output: bool,
    /// Past ` ERRORS `, where no result is new.
    is_recapping: bool,
    file: String,
    results: Tracker,
    /// Whether the current test has a step that ran, if it has steps.
    has_run_a_step: Option<bool>,
    /// Tests that Deno passes although all their steps were ignored.
    hollow: u64,
    /// Files that threw outside a test. Each counts as a failed test.
    uncaught: Vec<String>,
}

impl Reader for Deno {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if self.is_in_output {
            self.is_in_output = !line.ends_with(" output end -----");
        } else if let Some(totals) = summary(line) {
            found.add(mem::take(self).settle(&totals));
            return Claim::Line;
        } else if let Some(file) = heading(line) {
            (self.is_open, self.file) = (true, file.to_owned());
        } else if let Some(file) = between(line, "Uncaught error from ", " FAILED") {
            self.is_open = true;
            if self.uncaught.len() < REMEMBERED {
                self.uncaught.push(file.to_owned());
            }
        } else if let Some((file, text)) = in_parallel(line).filter(|_| !self.is_recapping) {
            (self.is_open, self.file) = (true, file.to_owned());
            self.read_result(text);
        } else if self.is_open {
            self.read_body(line);
        } else if line == "error: No test modules found" {
            found.add(TestRun { no_tests_exit: Some(1), ..TestRun::new(RUNNER.name) });
        } else if let Some(cause) = line.strip_prefix("error: Test failed because ") {
            let message = format!("deno failed the run because {cause}");
            found.remark(Remark::Failure(RUNNER_FAILED.because(message)));
        } else {
            return Claim::None;
        }
        if self.is_open { Claim::Session } else { Claim::Line }
    }

    fn is_idle(&self) -> bool {
        !self.is_open
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if self.is_open {
            found.add(mem::take(self).results.abandon(RUNNER.name, None));
        }
    }
}

impl Deno {
    fn read_body(&mut self, line: &str) {
        self.is_in_output = between(line, "------- ", "output -------").is_some();
        self.is_recapping |= line == " ERRORS ";
        if !self.is_recapping {
            return self.read_result(line);
        }
        let failure = line.rsplit_once(" => ").and_then(|(title, at)| Some((title, place(at)?)));
        if let Some((title, at)) = failure {
            // A step is listed as `test ... step`.
            let title = title.split(" ... ").next().unwrap_or(title);
            let name = format!("{} > {title}", at.0.trim_start_matches("./"));
            self.results.move_on();
            if self.results.status_of(&name) == Some(Status::Failed) {
                self.results.revisit(&name);
                self.results.locate(at);
            }
        } else if let Some(error) = line.strip_prefix("error: ") {
            self.results.explain(error);
        }
    }

    fn read_result(&mut self, line: &str) {
        let (depth, text) = indented(line);
        let Some((title, mut status)) = outcome(text) else { return };
        // In a parallel run a step follows the name of its test.
        if depth > 0 || title.contains(" ... ") {
            *self.has_run_a_step.get_or_insert(false) |= status != Status::Skipped;
            return;
        }
        if self.has_run_a_step.take() == Some(false) && status == Status::Passed {
            self.hollow += 1;
            status = Status::Skipped;
        }
        self.results.add(Item::new(format!("{} > {title}", self.file), status).path(&self.file));
    }

    fn settle(self, totals: &Fields) -> TestRun {
        let (passed, uncaught) = (totals.sum(&["passed"]), self.uncaught.len() as u64);
        let hollow = self.hollow.min(passed);
        let has_spare_results = self.results.counts()[Status::Passed] > passed
            || self.results.counts().failures() > totals.sum(&["failed"]);
        let counts = [
            (Status::Passed, passed - hollow),
            (Status::Failed, remainder(totals.sum(&["failed"]), &[uncaught])),
            (Status::Skipped, totals.sum(&["ignored"]).saturating_add(hollow)),
        ];
        let mut test_run = self.results.settle(RUNNER.name, counts.into());
        self.uncaught.iter().for_each(|file| test_run.not_loaded(file));
        if has_spare_results {
            test_run.stopped_early(None);
        }
        test_run
    }
}

/// `running 3 tests from ./cart_test.ts`
fn heading(line: &str) -> Option<&str> {
    let (count, file) = line.strip_prefix("running ")?.split_once(" from ")?;
    let is_module = file.starts_with('.') || file.contains("://");
    count_of(count, "test").filter(|_| is_module).map(|_| file.trim_start_matches("./"))
}

/// `./cart_test.ts => adds ... ok (1ms)`
fn in_parallel(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix("./")?.split_once(" => ").filter(|(_, text)| outcome(text).is_some())
}

/// `adds ... ok (1ms)`
fn outcome(text: &str) -> Option<(&str, Status)> {
    let (title, result) = text.strip_suffix(')')?.rsplit_once(" ... ")?;
    match result.split_once(" (")?.0 {
        "ok" => Some((title, Status::Passed)),
        "FAILED" | "cancelled" => Some((title, Status::Failed)),
        "ignored" => Some((title, Status::Skipped)),
        _ => None,
    }
}

/// `ok | 1 passed (2 steps) | 0 failed | 1 ignored (15ms)`
fn summary(line: &str) -> Option<Fields<'_>> {
    let parts = line.strip_prefix("ok | ").or_else(|| line.strip_prefix("FAILED | "))?;
    let parts = parts.strip_suffix("s)")?.split(" | ");
    let totals = Fields::of_parts(parts.map(|part| part.split(" (").next().unwrap_or(part)))?;
    totals.get("passed").and(totals.get("failed")).map(|_| totals)
}
