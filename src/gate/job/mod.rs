//! What a CI job checked, by its log: the judgement that `audit` and `reports` share.
//!
//! Each step is judged as `run` would judge its script, with its output and its exit code. What
//! keeps a step from being green is a [`Fault`]. Only three things outside a step lift one: a retry
//! that passes, a real run after a listing, and the other legs of a matrix.

mod fault;
mod legs;
mod retry;
mod script;

use std::collections::BTreeSet;
use std::io::{self, BufRead};
use std::mem;

pub use fault::{Fault, FaultKind};
pub use legs::{are_named_as_legs, excuse_empty_legs};

use super::run::judge_output;
use super::suite::Seen;
use crate::process::Context;
use crate::report::codes::suite::{NO_RESULTS, NOT_LOADED, STOPPED_EARLY};
use crate::report::{Item, KEPT_PER_STATUS, Ledger, Policy, Profile, Status, Tally, Weight};
use crate::results::log::{self, Closing, Dialect, Entry, Exit, JobEnd, Step};
use crate::results::runner::RUNNERS;
use crate::results::{Evidence, Origin, Remark, Source, TestRuns};
use retry::{Covered, Retries};
use script::Script;
pub use script::language_of;

/// One is enough to decide the verdict.
const MOST_OF_A_KIND: usize = 100;

/// How logs are read.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub context: &'a Context,
    /// Whether the working directory may hold the source of the tests.
    pub has_source: bool,
    /// Whether the names of tests that did not fail are wanted.
    pub keeps_names: bool,
    /// The exceptions that apply to tests.
    pub policy: &'a Policy,
}

#[derive(Default)]
pub struct Job {
    pub name: Option<String>,
    pub closing: Closing,
    pub tests: Tally,
    /// The runners that gave a test run, and those of them under which a test passed or failed.
    pub runners: BTreeSet<&'static str>,
    pub busy_runners: BTreeSet<&'static str>,
    pub faults: Vec<Fault>,
    pub reach: Reach,
    /// What is weak about its evidence, and the way to better.
    pub weaknesses: BTreeSet<(String, &'static str)>,
    /// Whether one of its steps was an audit, and failed. That step is not judged.
    pub has_failed_audit: bool,
    retries: Retries,
    covered: Vec<Covered>,
}

/// What a census needs to know besides the named results.
#[derive(Default)]
pub struct Reach {
    /// The files that a console names in place of their tests.
    pub counted: BTreeSet<String>,
    /// The results of plain `go test`, which are no tests.
    pub packages: BTreeSet<String>,
    /// The runners whose console names neither tests nor files.
    pub nameless: BTreeSet<&'static str>,
    /// The runners that did not reach all their tests.
    pub stopped: BTreeSet<&'static str>,
    /// The commands that run tests, and for which no results were read.
    pub uncounted: BTreeSet<String>,
    /// The commands that run only the tests that a change concerns.
    pub selective: BTreeSet<String>,
}

impl Reading<'_> {
    /// Gives each job of the log to `each`, also the one in which an error ends it.
    pub fn read(
        &self,
        dialect: Dialect,
        content: &mut dyn BufRead,
        mut each: impl FnMut(Job),
    ) -> io::Result<()> {
        let mut job = Job::default();
        log::read(self.context, dialect, content, |entry| match entry {
            Entry::Step(step) => job.add(*step, self),
            Entry::End(end) => each(mem::take(&mut job).finished(end)),
        })
    }

    /// A skip in the source of a Go test depends on the step's variables, and not on ours.
    fn seen(&self, step: &Step, evidence: &Evidence) -> Seen {
        if !self.has_source || !evidence.names().contains(&"go") {
            return Seen::in_results(evidence, &step.commands);
        }
        let variables = step.header.variables.iter().map(|(name, it)| (name.into(), it.into()));
        let mut context = Context { env: variables.collect(), ..self.context.clone() };
        context.set_var("CI", "true");
        Seen::of(&context, evidence, &step.commands)
    }
}

impl Job {
    fn add(&mut self, mut step: Step, reading: &Reading<'_>) {
        let console = mem::take(&mut step.console);
        let script = Script::of(&step);
        if console.sources().is_empty() && script.is_only_audit(&step) {
            self.has_failed_audit |= step.exit != Exit::Code(0);
            return;
        }
        let is_of_runner = |it: &Remark| matches!(it, Remark::Reason(_) | Remark::Uncounted(_));
        let has_runner =
            !console.sources().is_empty() || console.remarks().iter().any(is_of_runner);
        let is_check = !script.checks.is_empty() || script.is_check_action;
        let faults = if has_runner || is_check {
            self.judge(&step, &script, console, reading)
        } else {
            Vec::from_iter(Fault::of_exit(&step, &script, FaultKind::FailedChore))
        };
        for fault in faults {
            if self.faults.iter().filter(|it| it.kind == fault.kind).count() < MOST_OF_A_KIND {
                self.faults.push(fault);
            } else if fault.kind == FaultKind::FailedTests {
                // No retry may lift the last of them, which stands for this one too.
                let last = self.faults.iter_mut().rfind(|it| it.kind == fault.kind);
                last.into_iter().for_each(|last| last.failures = u64::MAX);
            }
        }
    }

    fn judge(
        &mut self,
        step: &Step,
        script: &Script<'_>,
        console: TestRuns,
        reading: &Reading<'_>,
    ) -> Vec<Fault> {
        let runners = console.names();
        let is_dry = |name: &&str| {
            RUNNERS.iter().any(|it| it.name == *name && it.dry_run_flag(&step.commands).is_some())
        };
        let is_dry_run = !runners.is_empty() && runners.iter().all(is_dry);
        if !is_dry_run {
            self.covered.extend(self.retries.read(step, script, &console));
            self.note_runs(script, &console);
        }
        let mut evidence = Evidence { sources: vec![Source::new(Origin::Console, console)] };
        let seen = reading.seen(step, &evidence);
        let tests = evidence.sources.first_mut().map(|it| take_names(&mut it.test_runs.tally));
        let tests = tests.unwrap_or_default();

        let mut ledger =
            Ledger::new(Profile::RUN, Policy { strict: false, ..reading.policy.clone() });
        let code = if let Exit::Code(code) = step.exit { code } else { 0 };
        judge_output(
            &script.label,
            &step.commands,
            evidence,
            code,
            step.has_cut_a_line,
            &mut ledger,
        );
        seen.go_doubt.into_iter().for_each(|doubt| ledger.raise(doubt));
        let report = ledger.close();

        if report.has(&STOPPED_EARLY) || report.has(&NOT_LOADED) {
            self.reach.stopped.extend(&runners);
        }
        if report.has(&NO_RESULTS) && !runners.is_empty() {
            self.reach.note_uncounted(script.label.clone());
        }
        self.reach.nameless.extend(seen.nameless);
        let room = (KEPT_PER_STATUS as usize).saturating_sub(self.reach.counted.len());
        self.reach.counted.extend(seen.counted.into_iter().take(room));
        let faults = Fault::of_step(step, script, &runners, &tests, &report);
        if !is_dry_run {
            self.tests.merge(if reading.keeps_names { tests } else { only_failures_named(tests) });
        }
        faults
    }

    fn note_runs(&mut self, script: &Script<'_>, console: &TestRuns) {
        self.runners.extend(console.names());
        let busy = console.parts().iter().filter(|part| part.counts.decided() > 0);
        self.busy_runners.extend(busy.map(|part| part.source));
        for (runner, item) in console.results() {
            let is_package = runner == "go" && item.suite.is_none();
            if is_package && (self.reach.packages.len() as u64) < KEPT_PER_STATUS {
                self.reach.packages.insert(item.name.clone());
                self.reach.nameless.extend((item.status == Status::Passed).then_some(runner));
            }
        }
        for remark in console.remarks() {
            match remark {
                Remark::Replayed { message, help } | Remark::Coarse { message, help }
                    if self.weaknesses.len() < MOST_OF_A_KIND =>
                {
                    self.weaknesses.insert((message.clone(), *help));
                }
                Remark::Uncounted(_) => self.reach.note_uncounted(script.label.clone()),
                _ => {}
            }
        }
        script.uncounted(console).for_each(|command| self.reach.note_uncounted(command));
        let room = MOST_OF_A_KIND.saturating_sub(self.reach.selective.len());
        self.reach.selective.extend(script.selective.iter().take(room).cloned());
    }

    fn finished(mut self, end: JobEnd) -> Self {
        (self.name, self.closing) = (end.name, end.closing);
        let has_tests = self.tests.counts().decided() > 0;
        for Covered { step, failed, counts } in mem::take(&mut self.covered) {
            let is_own = |it: &&mut Fault| it.line == step && it.kind == FaultKind::FailedTests;
            let Some(fault) = self.faults.iter_mut().find(is_own) else { continue };
            fault.failures = fault.failures.saturating_sub(counts.failures());
            if fault.failures == 0 {
                fault.kind = FaultKind::Retried;
            }
            retry::mark_flaky(&mut self.tests, failed, &counts);
        }
        self.faults.retain(|fault| fault.kind != FaultKind::Listing || !has_tests);
        let is_explained = self.faults.iter().any(|fault| fault.has_failed_step);
        if let Closing::Failed(exit) = &self.closing
            && !is_explained
        {
            self.faults.push(Fault::of_job(exit));
        }
        self.retries = Retries::default();
        self
    }
}

impl Reach {
    fn note_uncounted(&mut self, command: String) {
        if self.uncounted.len() < MOST_OF_A_KIND {
            self.uncounted.insert(command);
        }
    }
}

/// Leaves the counts, and the skips that `--allow` may name: all that the judgement looks at.
fn take_names(tests: &mut Tally) -> Tally {
    let is_neutral = |item: &&Item| item.status.weight() == Weight::Neutral;
    let mut left: Tally = tests.items().iter().filter(is_neutral).cloned().collect();
    left.settle(tests.counts().clone());
    mem::replace(tests, left)
}

fn only_failures_named(tests: Tally) -> Tally {
    let (counts, items) = tests.into_parts();
    let failed = items.into_iter().filter(|item| item.status.is_failure());
    let mut tests: Tally = failed.take(MOST_OF_A_KIND).collect();
    tests.settle(counts);
    tests
}
