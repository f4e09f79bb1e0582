//! Jest's default reporter. Its first `PASS` or `FAIL` stands in for an opening line.

use std::collections::HashSet;
use std::mem;

use crate::report::codes::suite::STOPPED_EARLY;
use crate::report::{Item, KEPT_PER_STATUS, Status};
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::outline::Outline;
use crate::results::reader::scan::{
    Fields, indented, number, place_of_frame, remainder, without_duration,
};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, REMEMBERED, Reader, Runner};
use crate::results::{TestRun, TestRuns, list_file};

pub static RUNNER: Runner = Runner { command: &["jest"], ..Runner::new::<Jest>("jest", CUES) };

const CUES: &[Cue] = &[
    Starts("PASS "),
    Starts("FAIL "),
    Starts("Test Suites: "),
    Starts("Tests: "),
    Starts("console."),
    Starts("LOGGING RETRY ERRORS "),
    Starts("●  process.exit "),
    Starts("No tests found"),
];

const SEPARATOR: &str = " › ";
const EXTENSIONS: &[&str] = &["js", "jsx", "ts", "tsx", "mjs", "cjs", "mts", "cts", "coffee"];

#[derive(Default)]
struct Jest {
    is_open: bool,
    /// Inside what a test logged, which goes to the other stream when tests are named.
    is_in_log: bool,
    results: Tracker,
    outline: Outline,
    file: String,
    files: Vec<String>,
    has_file_failed: bool,
    files_seen: u64,
    /// Past the file's list of tests, among the details of its failures.
    is_in_details: bool,
    /// Past `Summary of all failing tests`, where nothing is new.
    is_recapping: bool,
    /// Tests that `logErrorsBeforeRetry` showed to fail at first, with spaces between their titles.
    retried: HashSet<String>,
    unloaded: Vec<String>,
    /// Files that failed with no test named, as under a custom `runner`.
    failed_files: Vec<String>,
    suites: Option<Suites>,
}

#[derive(Default)]
struct Suites {
    failed: u64,
    finished: u64,
    total: u64,
}

impl Reader for Jest {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if self.is_in_log && (line.is_empty() || line.starts_with("    ")) {
            return Claim::Session;
        }
        self.is_in_log = line.strip_prefix("  console.").is_some_and(|level| !level.contains(' '));
        if let Some((file, has_failed)) = file_heading(line) {
            self.begin_file(file, has_failed);
        } else if let Some(suites) = line.strip_prefix("Test Suites: ").and_then(suites) {
            (self.suites, self.is_open) = (Some(suites), true);
        } else if let Some(tests) = line.strip_prefix("Tests:       ").and_then(totals) {
            found.add(mem::take(self).settle(&tests));
            return Claim::Line;
        } else if let Some(name) = line.strip_prefix(" LOGGING RETRY ERRORS ") {
            if (self.retried.len() as u64) < KEPT_PER_STATUS {
                self.retried.insert(name.trim().to_owned());
            }
        } else if let Some(code) = line.strip_prefix("  ●  process.exit called with ") {
            let message = format!("jest stopped when a test called process.exit with {code}");
            let mut test_run = mem::take(self).results.into_test_run(RUNNER.name);
            test_run.raise(STOPPED_EARLY.because(message));
            found.add(test_run);
            return Claim::Line;
        } else if self.is_open {
            self.read_body(line);
        } else if line.starts_with("No tests found, exiting with code")
            || line.starts_with("No tests found related to files changed")
        {
            found.add(TestRun { no_tests_exit: Some(1), ..TestRun::new(RUNNER.name) });
            return Claim::Line;
        }
        if self.is_open || self.is_in_log { Claim::Session } else { Claim::None }
    }

    fn is_idle(&self) -> bool {
        !self.is_open && !self.is_in_log
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if self.is_open {
            found.add(mem::take(&mut self.results).abandon(RUNNER.name, None));
        }
    }
}

impl Jest {
    fn begin_file(&mut self, file: &str, has_failed: bool) {
        self.files_seen += u64::from(!self.is_recapping);
        self.file = file.trim_start_matches("./").to_owned();
        list_file(&mut self.files, &self.file);
        if has_failed && !self.is_recapping && self.failed_files.len() < REMEMBERED {
            self.failed_files.push(self.file.clone());
        }
        (self.is_open, self.has_file_failed, self.is_in_details) = (true, has_failed, false);
        self.outline.leave(0);
        self.results.move_on();
    }

    fn read_body(&mut self, line: &str) {
        self.is_recapping |= line == "Summary of all failing tests";
        let (depth, text) = indented(line);
        if self.is_recapping || depth == 0 {
            return;
        }
        if let Some(title) = line.strip_prefix("  ● ") {
            self.is_in_details = true;
            self.failed_files.pop_if(|file| *file == self.file && title != "Console");
            self.results.move_on();
            if title == "Test suite failed to run" && self.unloaded.len() < REMEMBERED {
                self.unloaded.push(self.file.clone());
            } else if self.has_file_failed && title != "Console" {
                self.results.restate(self.item(title, Status::Failed));
            }
        } else if !self.is_in_details {
            self.read_listing(depth, text);
        } else if let Some(frame) = text.strip_prefix("at ") {
            let at = place_of_frame(frame);
            if let Some(at) = at.filter(|(path, _)| *path == self.file) {
                self.results.locate(at);
            }
        } else {
            self.results.explain(text);
        }
    }

    fn read_listing(&mut self, depth: usize, text: &str) {
        let marks = [
            ("✓ ", Status::Passed, ""),
            ("✕ ", Status::Failed, ""),
            ("○ skipped ", Status::Skipped, ""),
            ("✎ todo ", Status::Skipped, "todo"),
        ];
        let result = marks.iter().find_map(|mark| Some((text.strip_prefix(mark.0)?, mark)));
        let Some((title, &(_, status, detail))) = result else {
            return self.outline.heading(depth, text);
        };
        let name = self.outline.name(depth, without_duration(title), SEPARATOR);
        let is_flaky = status == Status::Passed
            && !self.retried.is_empty()
            && self.retried.contains(&name.replace(SEPARATOR, " "));
        let status = if is_flaky { Status::Flaky } else { status };
        self.results.add(self.item(&name, status).detail(detail));
    }

    fn item(&self, title: &str, status: Status) -> Item {
        Item::new(format!("{}{SEPARATOR}{title}", self.file), status).path(&self.file)
    }

    fn settle(self, tests: &Fields) -> TestRun {
        let (passed, failed) = (tests.sum(&["passed"]), tests.sum(&["failed"]));
        let flaky = remainder(self.retried.len() as u64, &[failed])
            .max(self.results.counts()[Status::Flaky])
            .min(passed);
        let counts = [
            (Status::Passed, passed - flaky),
            (Status::Flaky, flaky),
            (Status::Failed, failed),
            (Status::Skipped, tests.sum(&["skipped", "todo"])),
        ];
        let mut test_run = self.results.settle(RUNNER.name, counts.into());
        for file in &self.failed_files {
            test_run.tally.name(Item::new(file, Status::Failed).path(file));
        }
        test_run.expect_total(tests.sum(&["total"]));
        // With no line for some of its files, as under `--silent`, the list is not whole.
        if self.suites.as_ref().is_some_and(|suites| self.files_seen >= suites.finished) {
            test_run.counted_in(self.files);
        }
        self.unloaded.iter().for_each(|file| test_run.not_loaded(file));
        if let Some(suites) = self.suites {
            if suites.failed > failed && self.unloaded.is_empty() {
                test_run.not_loaded("a file of tests");
            }
            // `--bail` leaves files out on purpose. Files to spare are from a run that died.
            if suites.finished < suites.total && suites.failed == 0 {
                test_run.left_tests_out();
            } else if self.files_seen > suites.total {
                test_run.stopped_early(None);
            }
        }
        test_run
    }
}

/// Whether only Jest prints such a line.
pub fn is_telltale(line: &str) -> bool {
    file_heading(line).is_some() || line.starts_with("Test Suites: ")
}

/// `PASS project src/a.test.js (5.1 s)`, where colour puts a space on each side of the word.
#[inline]
fn file_heading(line: &str) -> Option<(&str, bool)> {
    let text = line.strip_prefix(' ').unwrap_or(line);
    let rest = text.strip_prefix("PASS ").or_else(|| text.strip_prefix("FAIL "))?;
    let rest = rest.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).map_or(rest, |r| r.0);
    let file = rest.rsplit(' ').next()?;
    let is_source = EXTENSIONS.contains(&file.rsplit_once('.')?.1) && !rest.contains(" > ");
    is_source.then_some((file, text.starts_with('F')))
}

/// `1 failed, 1 skipped, 1 of 3 total`
fn suites(text: &str) -> Option<Suites> {
    let total = number(text.strip_suffix(" total")?.rsplit(' ').next()?)?;
    let fields = Fields::counted(text, ", ")?;
    let finished = fields.sum(&["failed", "passed", "skipped"]);
    Some(Suites { failed: fields.sum(&["failed"]), finished, total })
}

fn totals(text: &str) -> Option<Fields<'_>> {
    Fields::counted(text, ", ").filter(|fields| fields.get("total").is_some())
}
