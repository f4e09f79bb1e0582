//! `dotnet test`, through VSTest or Microsoft.Testing.Platform, in English.

use std::mem;

use crate::report::codes::suite::{NOT_LOADED, RUNNER_FAILED, STOPPED_EARLY};
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::scan::{Fields, is_duration, number};
use crate::results::reader::tracker::{Tracker, listed_only};
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Emptiness, Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner {
    hint: Some((
        &["dotnet"],
        "for dotnet test, add --logger trx to it and --report '**/TestResults/*.trx'",
    )),
    ..Runner::new::<Dotnet>("dotnet", CUES)
};

const CUES: &[Cue] = &[
    Starts("Test run "),
    Starts("Test summary: "),
    Starts("Passed! "),
    Starts("Failed! "),
    Starts("Skipped! "),
    Starts("No test "),
    Starts("The following Tests "),
    Ends("Test Run Aborted."),
    Ends("proj]"),
];

const ABORTED: &str = "dotnet test could not finish the run of a project";

/// The projects of a solution run side by side, so one session lasts until all have ended.
#[derive(Default)]
struct Dotnet {
    results: Tracker,
    running_projects: u64,
    stated: Counts,
    total: u64,
    /// Inside a summary that has a line for each count.
    is_in_summary: bool,
    is_expecting_message: bool,
    /// What the last summary counted. MSBuild's terminal logger may give the same again.
    last: Option<Counts>,
    has_build_error: bool,
}

impl Reader for Dotnet {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if self.is_in_summary {
            if line.starts_with("  error: ") {
                found.remark(Remark::Reason(STOPPED_EARLY.because(ABORTED)));
            }
            if line.is_empty() || self.read_count(line) {
                return Claim::Session;
            }
            self.end_project(found);
        }
        if line.starts_with("Test run for ") && line.ends_with(')') {
            self.running_projects += 1;
        } else if let Some(fields) = one_line_summary(line) {
            let (total, counts) = counts(&fields);
            let is_repeat = line.starts_with("Test summary") && self.last.as_ref() == Some(&counts);
            if !is_repeat {
                self.total = self.total.saturating_add(total);
                self.stated.add_all(&counts);
                self.end_project(found);
            }
        } else if line.starts_with("Total tests: ") && self.running_projects > 0 {
            self.is_in_summary = true;
            self.read_count(line);
        } else if let Some(verdict) = line.strip_prefix("Test run summary: ") {
            self.is_in_summary = true;
            if verdict.starts_with("Failed!") || verdict.starts_with("Aborted") {
                found.remark(Remark::Failure(
                    RUNNER_FAILED.because("dotnet test reports a failed run"),
                ));
            }
        } else if line.starts_with("No test is available in ")
            || line.starts_with("No test matches the given testcase filter")
        {
            self.end_project(found);
        } else if line == "The following Tests are available:" {
            found.add(listed_only(RUNNER.name));
            self.end_project(found);
        } else if is_abort(line) {
            // The summary on the other stream still says `Passed!`.
            found.remark(Remark::Reason(STOPPED_EARLY.because(ABORTED)));
        } else {
            self.has_build_error |= line.ends_with("proj]") && line.contains(": error ");
            if self.running_projects == 0 {
                return Claim::None;
            }
            self.read_result(line);
        }
        if self.running_projects > 0 || self.is_in_summary { Claim::Session } else { Claim::Line }
    }

    fn is_idle(&self) -> bool {
        self.running_projects == 0 && !self.is_in_summary
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if self.is_in_summary {
            self.end_project(found);
        }
        if self.running_projects > 0 {
            found.add(mem::take(&mut self.results).abandon(RUNNER.name, None));
        }
        if self.has_build_error {
            let reason = NOT_LOADED.because("dotnet could not build a project");
            found.remark(if self.last.is_some() {
                Remark::Reason(reason)
            } else {
                Remark::Clue(reason)
            });
        }
    }
}

impl Dotnet {
    /// `  Failed Name [3 ms]`, and two lines down its message.
    fn read_result(&mut self, line: &str) {
        if mem::replace(&mut self.is_expecting_message, line == "  Error Message:") {
            return self.results.explain(line);
        }
        let Some((word, rest)) = line.strip_prefix("  ").and_then(|l| l.split_once(' ')) else {
            return;
        };
        let timed = rest.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["));
        let is_time = |time: &str| is_duration(time) || time.ends_with(" s");
        let name = timed.filter(|(_, time)| is_time(time)).map_or(rest, |(name, _)| name);
        if let Some(status) = status_of(word) {
            self.results.add(Item::new(name, status));
        }
    }

    /// Says whether the line is one like `     Passed: 2`.
    fn read_count(&mut self, line: &str) -> bool {
        // With several projects, each has a line between the heading and the counts.
        let Some((label, count)) = line.trim().split_once(": ") else {
            return line.starts_with("  ");
        };
        match (status_of(label), number(count)) {
            (Some(status), Some(count)) => self.stated.add(status, count),
            (None, Some(count)) if matches!(label, "Total tests" | "total") => {
                self.total = self.total.saturating_add(count);
            }
            _ => return matches!(label, "error" | "retried"),
        }
        true
    }

    fn end_project(&mut self, found: &mut TestRuns) {
        self.is_in_summary = false;
        self.running_projects = self.running_projects.saturating_sub(1);
        if self.running_projects > 0 {
            return;
        }
        let stated = mem::take(&mut self.stated);
        self.last = Some(stated.clone());
        // A filter leaves most projects of a solution with no tests.
        let mut test_run = TestRun {
            emptiness: Emptiness::Pooled("dotnet"),
            no_tests_exit: Some(8),
            ..mem::take(&mut self.results).settle(RUNNER.name, stated)
        };
        test_run.expect_total(mem::take(&mut self.total));
        found.add(test_run);
    }
}

fn status_of(word: &str) -> Option<Status> {
    match word {
        "Passed" | "succeeded" => Some(Status::Passed),
        "Failed" | "failed" => Some(Status::Failed),
        "Skipped" | "skipped" => Some(Status::Skipped),
        _ => None,
    }
}

/// `Passed!  - Failed: 0, Passed: 2, Skipped: 1, Total: 3, ...`, or `Test summary: total: 3, ...`
#[inline]
fn one_line_summary(line: &str) -> Option<Fields<'_>> {
    let heads = ["Passed!  - ", "Failed!  - ", "Skipped! - ", "Test summary: "];
    let fields = Fields::new(heads.iter().find_map(|head| line.strip_prefix(head))?, ':');
    let is_whole = fields.get("Total").is_some() || fields.get("skipped").is_some();
    is_whole.then_some(fields)
}

fn counts(fields: &Fields) -> (u64, Counts) {
    let counts = [
        (Status::Passed, fields.sum(&["Passed", "succeeded"])),
        (Status::Failed, fields.sum(&["Failed", "failed"])),
        (Status::Skipped, fields.sum(&["Skipped", "skipped"])),
    ];
    (fields.sum(&["Total", "total"]), counts.into())
}

#[inline]
fn is_abort(line: &str) -> bool {
    line.starts_with("Test Run Aborted")
        || line == "Test Run Canceled."
        || line.ends_with("Test Run Aborted.")
}
