//! Vitest. It counts on standard output, and names its failures on standard error.

use crate::report::codes::suite::{NOT_LOADED, RUNNER_FAILED};
use crate::report::words::counted;
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::nesting::{Nest, Session};
use crate::results::reader::scan::{Fields, count_of, indented, is_duration, number, place};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns, list_file};

pub static RUNNER: Runner = Runner {
    command: &["vitest"],
    also_read_by: &["tap"],
    ..Runner::new::<Vitest>("vitest", CUES)
};

const CUES: &[Cue] = &[
    Starts("RUN  v"),
    Starts("DEV  v"),
    Starts("stdout | "),
    Starts("stderr | "),
    Starts("⎯⎯"),
    Starts("Test Files  "),
    Starts("Tests  "),
    Starts("No test files found"),
];

const UNHANDLED: &str = "vitest caught an unhandled error";

#[derive(Default)]
struct Vitest {
    runs: Nest<Run>,
    log: Log,
    /// Among the details of failures, each of which ends in a rule.
    is_in_details: bool,
    failure: Option<Item>,
}

/// What a test logs follows a heading, and ends in a blank line.
#[derive(Clone, Copy, Default, PartialEq)]
enum Log {
    #[default]
    Outside,
    Announced,
    Inside,
}

#[derive(Default)]
struct Run {
    results: Tracker,
    has_begun: bool,
    has_unloaded_file: bool,
    listed: Vec<String>,
    files: Option<Totals>,
    tests: Option<Totals>,
    errors: u64,
}

#[derive(Default)]
struct Totals {
    counts: Counts,
    stated: u64,
}

impl Reader for Vitest {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if self.is_logged(line) {
            return Claim::Session;
        }
        if is_opening(line) {
            self.close_if_summed_up(found);
            self.runs.open(Run::default(), found);
        } else if line.starts_with("⎯⎯") {
            self.name_failure(found);
            if line.contains(" Unhandled ") {
                let reason = RUNNER_FAILED.because(UNHANDLED);
                found.remark(Remark::Failure(reason));
            }
            if line.contains(" Startup Error ") {
                found.remark(not_loaded("its configuration"));
            }
            self.is_in_details = has_details_after(line);
        } else if let Some(test) = line.strip_prefix(" FAIL  ").filter(|_| self.is_in_details) {
            self.name_failure(found);
            self.failure = failure(test, found);
        } else if line.starts_with("No test files found, exiting with code") {
            let empty = TestRun { no_tests_exit: Some(1), ..TestRun::new(RUNNER.name) };
            self.runs.close(|run| !run.has_begun, |_| empty.clone(), found);
            found.add(empty);
        } else if !self.read_summary(line, found) {
            if self.is_in_details {
                self.describe_failure(line);
            } else if let Some(run) = self.runs.innermost() {
                run.read_result(line, found);
            } else {
                return Claim::None;
            }
        }
        if self.runs.is_open() || self.is_in_details { Claim::Session } else { Claim::Line }
    }

    fn is_idle(&self) -> bool {
        !self.runs.is_open() && self.log == Log::Outside && !self.is_in_details
    }

    fn finish(&mut self, found: &mut TestRuns) {
        self.name_failure(found);
        self.close_if_summed_up(found);
        self.runs.finish(found);
    }
}

impl Vitest {
    #[inline]
    fn is_logged(&mut self, line: &str) -> bool {
        self.log = match self.log {
            Log::Outside if line.starts_with("stdout | ") || line.starts_with("stderr | ") => {
                Log::Announced
            }
            Log::Outside => return false,
            Log::Announced if line.is_empty() => Log::Announced,
            Log::Inside if line.is_empty() => Log::Outside,
            _ => Log::Inside,
        };
        true
    }

    #[inline]
    fn read_summary(&mut self, line: &str, found: &mut TestRuns) -> bool {
        let files = line.strip_prefix(" Test Files  ").and_then(totals);
        let tests = line.strip_prefix("      Tests  ").and_then(totals);
        if files.is_some() || tests.is_some() {
            self.is_in_details = false;
            if let Some(run) = self.runs.or_open(Run::default).innermost() {
                run.has_begun = true;
                run.files = files.or(run.files.take());
                run.tests = tests;
            }
            return true;
        }
        let Some(run) = self.runs.innermost().filter(|run| run.tests.is_some()) else {
            return false;
        };
        if let Some(errors) = line.strip_prefix("     Errors  ") {
            run.errors = count_of(errors, "error").unwrap_or(1);
        } else if !line.starts_with("Type Errors") {
            self.close_if_summed_up(found);
            return false;
        }
        true
    }

    fn close_if_summed_up(&mut self, found: &mut TestRuns) {
        self.runs.close(|run| run.tests.is_some(), Run::settle, found);
    }

    fn describe_failure(&mut self, line: &str) {
        let Some(item) = self.failure.take() else { return };
        let frame = line.strip_prefix(" ❯ ").and_then(|frame| place(frame.rsplit(' ').next()?));
        self.failure = Some(match frame {
            Some((path, line)) if item.line.is_none() && item.path.as_deref() == Some(path) => {
                item.line(line)
            }
            None if item.detail.is_none() => item.detail(line.trim()),
            _ => item,
        });
    }

    fn name_failure(&mut self, found: &mut TestRuns) {
        if let Some(item) = self.failure.take() {
            found.mention(item);
        }
    }
}

impl Run {
    /// ` ✓ file > suite > test 3ms (retry x1)` from the verbose reporter, or a line about a file.
    fn read_result(&mut self, line: &str, found: &mut TestRuns) {
        let (depth, text) = indented(line);
        self.has_begun |= !text.is_empty() && !text.starts_with("Coverage enabled");
        let Some((mark, rest)) = text.split_once(' ').filter(|_| depth == 1) else { return };
        if let Some((file, _)) = rest.split_once(" (").filter(|(file, _)| !file.contains(" > ")) {
            // A project's name may come before the file.
            list_file(&mut self.listed, file.rsplit(' ').next().unwrap_or(file));
        }
        if mark == "❯" {
            if let Some(file) = rest.strip_suffix(" (0 test)") {
                self.has_unloaded_file = true;
                found.remark(not_loaded(file));
            }
            return;
        }
        let (rest, note) = match rest.strip_suffix(']').filter(|_| mark == "↓") {
            Some(noted) => noted.rsplit_once(" [").unwrap_or((rest, "")),
            None => (rest, ""),
        };
        let (rest, is_retried) =
            rest.rsplit_once(" (retry x").map_or((rest, false), |r| (r.0, true));
        let name =
            rest.rsplit_once(' ').filter(|(_, time)| is_duration(time)).map_or(rest, |r| r.0);
        let (status, detail) = match mark {
            "✓" if is_retried => (Status::Flaky, ""),
            "✓" => (Status::Passed, ""),
            "↓" => (Status::Skipped, note),
            "□" => (Status::Skipped, "todo"),
            _ => return,
        };
        if name.contains(" > ") {
            self.results.add(item(name, status).detail(detail));
        }
    }

    fn settle(self) -> TestRun {
        let (files, mut tests) = (self.files.unwrap_or_default(), self.tests.unwrap_or_default());
        let flaky = self.results.counts()[Status::Flaky].min(tests.counts[Status::Passed]);
        tests.counts.subtract(Status::Passed, flaky);
        tests.counts.add(Status::Flaky, flaky);
        let mut test_run = self.results.settle(RUNNER.name, tests.counts.clone());
        if self.listed.len() as u64 >= files.stated {
            test_run.counted_in(self.listed);
        }
        // `--bail` leaves tests out on purpose, and a worker that dies is an error.
        if tests.counts.failures() == 0 || self.errors > 0 {
            test_run.expect_total(tests.stated);
            if files.counts.total() < files.stated && tests.counts.total() == tests.stated {
                test_run.left_tests_out();
            }
        }
        let failure = if self.errors > 0 {
            UNHANDLED.to_owned()
        } else if files.counts.failures() > 0 && !self.has_unloaded_file {
            format!("vitest reports {}", counted(files.counts.failures(), "failed file"))
        } else {
            return test_run;
        };
        test_run.remarks.push(Remark::Failure(RUNNER_FAILED.because(failure)));
        test_run
    }
}

impl Session for Run {
    fn abandon(self) -> TestRun {
        // When it finds no file and fails for that, it says so on the other stream.
        if self.has_begun {
            self.results.abandon(RUNNER.name, None)
        } else {
            TestRun::new(RUNNER.name)
        }
    }
}

/// ` RUN  v4.1.12 /project`
#[inline]
fn is_opening(line: &str) -> bool {
    let version = line.strip_prefix(" RUN  v").or_else(|| line.strip_prefix(" DEV  v"));
    version.is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
}

/// `⎯⎯ Failed Tests 2 ⎯⎯` and `⎯⎯[1/2]⎯` have, but not `⎯⎯[2/2]⎯` or a bare rule.
fn has_details_after(rule: &str) -> bool {
    let counter = rule.trim_matches(['⎯', '[', ']']).split_once('/');
    counter.is_some_and(|(index, last)| index != last)
        || rule.contains(" Failed ")
        || rule.contains(" Unhandled ")
}

/// `1 failed | 2 passed (3)`
fn totals(text: &str) -> Option<Totals> {
    if text == "no tests" {
        return Some(Totals::default());
    }
    let (parts, stated) = text.strip_suffix(')')?.rsplit_once('(')?;
    let stated = number(stated)?;
    if parts.trim().is_empty() {
        return Some(Totals { stated, ..Totals::default() });
    }
    let fields = Fields::counted(parts, " | ")?;
    let counts = [
        (Status::Passed, fields.sum(&["passed"])),
        (Status::Failed, fields.sum(&["failed"])),
        (Status::Xfailed, fields.sum(&["expected fail"])),
        (Status::Skipped, fields.sum(&["skipped", "todo"])),
    ];
    Some(Totals { counts: counts.into(), stated })
}

/// `file > test`, or `file [ file ]` for one that failed as a whole.
fn failure(text: &str, found: &mut TestRuns) -> Option<Item> {
    match text.strip_suffix(" ]").and_then(|text| text.rsplit_once(" [ ")) {
        Some((_, file)) if !text.contains(" > ") => {
            found.remark(not_loaded(file));
            None
        }
        _ => Some(item(text.trim(), Status::Failed)),
    }
}

fn not_loaded(file: &str) -> Remark {
    Remark::Reason(NOT_LOADED.because(format!("vitest could not load {}", file.trim())))
}

/// A project's name may come before the file.
fn item(name: &str, status: Status) -> Item {
    let file = name.split(" > ").next().and_then(|file| file.rsplit(' ').next());
    Item::new(name, status).path(file.unwrap_or_default())
}
