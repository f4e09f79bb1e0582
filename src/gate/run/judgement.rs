//! From what a run showed to what the ledger holds.

use super::Run;
use super::expect::Match;
use super::witness::Observation;
use crate::command::CommandLine;
use crate::gate::suite::{self, Demands};
use crate::process::{Ending, LINE_LIMIT, display_command};
use crate::report::codes::command::{COMMAND_FAILED, UNTRUSTED_EXIT};
use crate::report::codes::general::OVER_LIMIT;
use crate::report::codes::suite::{DRY_RUN, NO_MATCH, NO_RESULTS, RUNNER_IDLE, STOPPED_EARLY};
use crate::report::{Counts, Item, Ledger, Reason, Status, Untrusted};
use crate::results::reader::Runner;
use crate::results::runner::RUNNERS;
use crate::results::{Evidence, Origin, Remark, TestRuns};

pub struct Judgement<'a> {
    run: &'a Run,
    invocation: &'a CommandLine,
    seen: Observation,
    /// The command, as messages name it.
    name: String,
}

/// Judges the output of a command that has already run, as `run` with no flag would have.
pub fn judge_output(
    command: &str,
    invocation: &CommandLine,
    evidence: Evidence,
    exit: i32,
    has_cut_a_line: bool,
    ledger: &mut Ledger,
) {
    let (expected, marker, admitted) = Default::default();
    let outcome = Ending::Exited(exit).into();
    let seen = Observation { outcome, evidence, expected, marker, admitted, has_cut_a_line };
    let judgement =
        Judgement { run: &Run::default(), invocation, seen, name: format!("`{command}`") };
    judgement.record(&Demands::default(), ledger);
}

impl<'a> Judgement<'a> {
    pub fn new(run: &'a Run, invocation: &'a CommandLine, seen: Observation) -> Self {
        Self { run, invocation, seen, name: format!("`{}`", display_command(&run.command)) }
    }

    pub fn record(mut self, demands: &Demands, ledger: &mut Ledger) {
        let mut tests = suite::take_tests(&mut self.seen.evidence);
        let counts = tests.counts().clone();
        let exit = self.exit_code(&counts);
        if let Err(doubt) = &exit {
            ledger.raise(doubt.clone());
        }
        // A check that exits non-zero is a failed item too.
        let has_failed_check = self.run.is_check() && matches!(exit, Ok(1..));
        for test_runs in self.evidence().test_runs() {
            suite::record_remarks(
                test_runs,
                counts.failures() + u64::from(has_failed_check),
                ledger,
            );
        }
        ledger.view.sources.extend(self.evidence().names().into_iter().map(String::from));
        if exit.is_err() {
            // The ending is the cause, and the advice for an early stop would mislead.
            ledger.withdraw(&STOPPED_EARLY);
        }
        self.refuse_dry_runs(ledger);
        if self.has_test_run() || !self.run.is_check() {
            let builds = self.evidence().test_runs().flat_map(TestRuns::failed_builds);
            builds.for_each(|reason| ledger.raise(reason.clone()));
        }

        let exit = exit.ok();
        let check = self.check_item(exit, ledger);
        if self.has_test_run() {
            demands.record_beside(check, tests, ledger);
            self.judge_tests(&counts, exit, ledger);
        } else if let Some(check) = check {
            if check.status == Status::Passed {
                self.weigh_admission(ledger);
            }
            tests.add(check);
            demands.record(tests, ledger);
            ledger.view.tests = false;
        } else if let Some(code) = exit.filter(|_| !ledger.is_in_doubt()) {
            ledger.raise(self.no_results(code));
        }
        self.mention_side_effects(ledger);
    }

    fn evidence(&self) -> &Evidence {
        &self.seen.evidence
    }

    fn has_test_run(&self) -> bool {
        !self.evidence().names().is_empty()
    }

    /// The exit code, unless it says that the command could not look. A failed test explains any
    /// code, since mocha exits with the number of failures.
    fn exit_code(&self, counts: &Counts) -> Result<i32, Untrusted> {
        let ending = &self.seen.outcome.ending;
        let code = ending.exit_code(&self.name)?;
        if counts.failures() > 0 {
            return Ok(code);
        }
        if self.run.untrusted_exit.is_some_and(|doubtful| i32::from(doubtful.get()) == code) {
            let message =
                format!("{} exited {code}, which means that it could not look", self.name);
            return Err(UNTRUSTED_EXIT.because(message).into());
        }
        ending.answer(&self.name)
    }

    fn refuse_dry_runs(&self, ledger: &mut Ledger) {
        if ledger.has(&DRY_RUN) {
            return;
        }
        // With a reporter that writes only a file, the console does not show which runner it was.
        let names = self.evidence().names();
        let has_reported = |runner: &&&Runner| {
            names.contains(&runner.name)
                || (self.evidence().has(Origin::Files) && self.invocation.starts(runner.name))
        };
        for runner in RUNNERS.iter().filter(has_reported) {
            if let Some(flag) = runner.dry_run_flag(self.invocation) {
                ledger.raise(DRY_RUN.because(format!("with {flag}, {} runs no test", runner.name)));
            }
        }
    }

    /// The one item that `--expect` or `--silent` gives.
    fn check_item(&self, exit: Option<i32>, ledger: &mut Ledger) -> Option<Item> {
        let name = display_command(&self.run.command);
        let item = |status| Item::new(&name, status);
        let evidence = match (&self.run.expect, &self.run.silent, &self.seen.expected) {
            (None, None, _) => return None,
            _ if exit.is_none() => return Some(item(Status::Unfinished)),
            (None, Some(reason), _) => {
                ledger.note(format!("exit code 0 is accepted as evidence: {reason}"));
                Ok(reason.to_string())
            }
            (Some(_), _, Match::Evidence(line)) => Ok(line.clone()),
            (Some(_), _, Match::CountedNothing(line)) => Err(format!("counted nothing: {line}")),
            (Some(pattern), _, Match::None) => {
                Err(format!("printed no line that matches `{pattern}`"))
            }
        };
        let marked = self.seen.marker.item(&name);
        Some(match (evidence, exit?) {
            (Err(lack), code) => {
                ledger.raise(NO_MATCH.because(format!("{} exited {code}, and {lack}", self.name)));
                marked.unwrap_or_else(|| item(Status::Unknown))
            }
            (Ok(evidence), 0) => marked.unwrap_or_else(|| item(Status::Passed).detail(evidence)),
            (Ok(_), code) => {
                ledger.raise(COMMAND_FAILED.because(format!("{} exited {code}", self.name)));
                item(Status::Failed).detail(format!("exit code {code}"))
            }
        })
    }

    /// A harness that tests its own errors prints such lines too, so they cannot decide.
    fn weigh_admission(&self, ledger: &mut Ledger) {
        if let Some((kind, line)) = &self.seen.admitted {
            let message = format!("{} exited 0, but printed `{line}`", self.name);
            ledger.weak_evidence(message, kind.help());
        }
    }

    fn judge_tests(&self, counts: &Counts, exit: Option<i32>, ledger: &mut Ledger) {
        let lead = match exit {
            Some(0) => format!("{} exited 0, but ", self.name),
            Some(code) if counts.failures() == 0 => format!("{} exited {code}, and ", self.name),
            _ => String::new(),
        };
        // A check's own evidence does not cover for a runner inside it that ran nothing.
        suite::conclude(counts, &lead, ledger);
        if counts.decided() > 0 {
            self.refuse_idle_runners(ledger);
        }
        self.weigh_what_no_file_shows(ledger);

        let Some(code) = exit.filter(|code| *code != 0) else { return };
        let mut runners = self.evidence().test_runs().flat_map(TestRuns::sources);
        let means_no_tests =
            counts.total() == 0 && runners.any(|runs| runs.no_tests_exit == Some(code));
        let is_explained = counts.failures() > 0 || ledger.is_in_doubt() || self.run.is_check();
        if !is_explained && !means_no_tests && (counts.decided() > 0 || ledger.may_be_empty()) {
            ledger.raise(
                COMMAND_FAILED.because(format!("no test failed, but {} exited {code}", self.name)),
            );
        }
    }

    fn refuse_idle_runners(&self, ledger: &mut Ledger) {
        // Skips that --allow names were seen and meant.
        let is_excused = ledger.counts()[Status::Skipped] + ledger.counts()[Status::Xfailed] == 0;
        let was_in_doubt = ledger.is_in_doubt();
        for (place, counts) in self.evidence().sources.iter().flat_map(|source| &source.idle) {
            if !was_in_doubt && (!is_excused || counts.total() == 0) {
                let message = format!("in {place}, {}", suite::describe_idle(counts));
                ledger.raise(RUNNER_IDLE.because(message));
            }
        }
    }

    /// What the console could not show, where no report file shows it either.
    fn weigh_what_no_file_shows(&self, ledger: &mut Ledger) {
        let origins = || self.evidence().sources.iter().map(|source| source.origin);
        let stands = |remark: &&Remark| !origins().any(|origin| origin.makes_up_for(remark));
        for remark in self.evidence().remarks().filter(stands) {
            match remark {
                Remark::Uncounted(reason) if !self.run.is_check() => ledger.raise(reason.clone()),
                Remark::Coarse { message, help } => ledger.weak_evidence(message.clone(), help),
                _ => {}
            }
        }
    }

    fn no_results(&self, code: i32) -> Reason {
        let clue = self.evidence().remarks().find_map(|remark| match remark {
            Remark::Uncounted(reason) | Remark::Clue(reason) => Some(reason.clone()),
            _ => None,
        });
        let runner = self.run.runner.map_or("test runner", |runner| runner.0.name);
        let message =
            format!("{} exited {code}, and its output has no {runner} summary", self.name);
        clue.unwrap_or_else(|| match Runner::hint_for(self.invocation) {
            Some(hint) => NO_RESULTS.because(message).help(hint),
            None => NO_RESULTS.because(message),
        })
    }

    fn mention_side_effects(&self, ledger: &mut Ledger) {
        if self.seen.has_cut_a_line
            && [&NO_RESULTS, &NO_MATCH, &STOPPED_EARLY].iter().any(|code| ledger.has(code))
        {
            let message = format!(
                "{} printed a line of over {} MiB, whose end was not read",
                self.name,
                LINE_LIMIT >> 20
            );
            ledger
                .raise(OVER_LIMIT.because(message).help("print the evidence on a line of its own"));
        }
        if self.seen.outcome.left_output_open {
            ledger.note("a process still held the output after the command had exited, so its group was stopped");
        }
    }
}
