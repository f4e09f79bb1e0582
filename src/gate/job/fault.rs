//! What keeps a step from being green.

use jiff::Timestamp;

use super::script::Script;
use crate::report::codes::command::{COMMAND_FAILED, KILLED, NOT_STARTED};
use crate::report::codes::forge::{JOB_STOPPED, LOG_UNREADABLE};
use crate::report::codes::general::{NOTHING_PASSED, NOTHING_SEEN};
use crate::report::codes::suite::{
    DRY_RUN, NO_RESULTS, RUNNER_IDLE, TESTS_FAILED, UNREAD_FAILURES,
};
use crate::report::words::listed_names;
use crate::report::{Reason, Report, Status, Tally, Verdict};
use crate::results::log::{Exit, Quote, Step};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    FailedTests,
    /// Tests failed, and a later run of them passed.
    Retried,
    /// A known check or a test runner failed, and no failed test explains that.
    FailedCheck,
    /// Any other step failed.
    FailedChore,
    /// A runner started, and nothing passed or failed, or it stopped early.
    Blind,
    /// The same, where this runner collected no test.
    Empty(&'static str),
    /// The same, where the script asks only for a list of tests.
    Listing,
    /// The mask of a secret hides a count.
    Masked,
}

pub struct Fault {
    pub kind: FaultKind,
    /// Names the step by its command.
    pub reason: Reason,
    /// The lines of the log that show it.
    pub quotes: Vec<Quote>,
    /// The line at which the step starts.
    pub line: u64,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    /// Whether the step exited with a code other than 0, or was stopped.
    pub has_failed_step: bool,
    /// The failed tests that no later run has covered.
    pub(super) failures: u64,
}

impl Fault {
    fn new(step: &Step, kind: FaultKind, reason: Reason, quotes: Vec<Quote>) -> Self {
        let (line, started, ended) = (step.header.line, step.header.started, step.ended);
        let has_failed_step = step.exit != Exit::Code(0);
        Self { kind, reason, quotes, line, started, ended, has_failed_step, failures: 0 }
    }

    pub(super) fn of_exit(step: &Step, script: &Script<'_>, kind: FaultKind) -> Option<Self> {
        let reason = describe(&format!("`{}`", script.label), &step.exit)?;
        Some(Self::new(step, kind, reason, step.quotes.last()))
    }

    /// For a job that says that it failed, where no step did.
    pub(super) fn of_job(exit: &Exit) -> Self {
        Self {
            kind: FaultKind::FailedChore,
            reason: describe("the job", exit).unwrap_or(COMMAND_FAILED.because("the job failed")),
            quotes: Vec::new(),
            line: 1,
            started: None,
            ended: None,
            has_failed_step: true,
            failures: 0,
        }
    }

    /// `report` is what `run` makes of a step that has a check in its script, or a runner in its output.
    pub(super) fn of_step(
        step: &Step,
        script: &Script<'_>,
        runners: &[&'static str],
        tests: &Tally,
        report: &Report,
    ) -> Vec<Self> {
        let failures = tests.counts().failures();
        let masked =
            step.quotes.masked_count.clone().filter(|_| !runners.is_empty() && failures == 0);
        let mut faults = Vec::from_iter(masked.map(|quote| {
            let message = format!("`{}`: the mask of a secret hides a count", script.label);
            let help = "make a variable of the secret whose value is a number";
            let reason = LOG_UNREADABLE.because(message).help(help);
            Self::new(step, FaultKind::Masked, reason, vec![quote])
        }));
        if faults.is_empty() {
            let fault = |reason| Self::of_reason(step, script, runners, tests, report, reason);
            faults.extend(report.reasons().iter().filter_map(fault));
        }
        if failures == 0 || matches!(step.exit, Exit::Stopped(_)) {
            faults.extend(Self::of_exit(step, script, FaultKind::FailedCheck));
        }
        faults
    }

    fn of_reason(
        step: &Step,
        script: &Script<'_>,
        runners: &[&'static str],
        tests: &Tally,
        report: &Report,
        reason: &Reason,
    ) -> Option<Self> {
        let name = format!("`{}`", script.label);
        let mut reason = reason.clone();
        if !reason.message.contains(&name) {
            reason = reason.within(&name);
        }
        if reason.is(&TESTS_FAILED) {
            return Some(Self::of_failed_tests(step, tests, reason));
        }
        let is_of_exit = [&COMMAND_FAILED, &NOT_STARTED, &KILLED].iter().any(|it| reason.is(it));
        let are_skips_allowed = reason.is(&NOTHING_PASSED)
            && report.counts()[Status::Allowed] == report.counts().total();
        // `cargo test --no-run` builds, and `cargo clippy` may fail to: neither starts a runner.
        let is_a_build = runners.is_empty()
            && reason.message.contains("cargo ")
            && (reason.is(&DRY_RUN) || script.test_commands().next().is_none());
        let is_empty = reason.is(&NOTHING_SEEN)
            || (reason.is(&RUNNER_IDLE) && reason.message.ends_with("no test ran"));
        let kind = match runners {
            _ if is_of_exit || are_skips_allowed || is_a_build || reason.is(&NO_RESULTS) => {
                return None;
            }
            _ if reason.is(&DRY_RUN) && script.benchmarks => return None,
            _ if reason.is(&DRY_RUN) && script.lists => FaultKind::Listing,
            _ if reason.verdict == Verdict::Red || reason.is(&UNREAD_FAILURES) => {
                FaultKind::FailedCheck
            }
            [runner] if is_empty => FaultKind::Empty(runner),
            _ => FaultKind::Blind,
        };
        let quotes = match kind {
            FaultKind::FailedCheck => step.quotes.with(["fail", "Fail", "FAIL"]),
            _ if is_empty || reason.is(&NOTHING_PASSED) || reason.is(&RUNNER_IDLE) => {
                step.quotes.with(["skipped", "o test"])
            }
            _ => step.quotes.last(),
        };
        Some(Self::new(step, kind, reason, quotes))
    }

    fn of_failed_tests(step: &Step, tests: &Tally, mut reason: Reason) -> Self {
        let failed = || tests.items().iter().filter(|item| item.status.is_failure());
        let names = listed_names(failed().map(|item| &item.name));
        if !names.is_empty() {
            reason.message = format!("{}: {names}", reason.message);
        }
        // A runner's line about a test may give only the end of its name.
        let ends = failed().take(2).filter_map(|item| item.name.rsplit([':', '›', '>']).next());
        let ends = ends.map(str::trim).filter(|end| !end.is_empty());
        let summary = format!("{} fail", tests.counts()[Status::Failed]);
        let quotes = step.quotes.with(ends.chain([summary.as_str()]));
        let failures = tests.counts().failures();
        Self { failures, ..Self::new(step, FaultKind::FailedTests, reason, quotes) }
    }
}

fn describe(name: &str, exit: &Exit) -> Option<Reason> {
    Some(match exit {
        Exit::Code(0) => return None,
        Exit::Code(code) => COMMAND_FAILED.because(format!("{name} exited {code}")),
        Exit::Error(error) => COMMAND_FAILED.because(format!("{name} failed: {error}")),
        Exit::Stopped(why) => JOB_STOPPED.because(format!("{name} was stopped: {why}")),
    })
}
