//! When a planner, a worker or a reviewer runs again, and when the checks are tried before any does.

use super::{State, Unit};
use crate::gate::Purpose;
use crate::pipeline::record::{Job, Judged};
use crate::report::Verdict;
use crate::report::codes::command::TIMED_OUT;
use crate::report::codes::pipeline::{CANNOT_START, FILTER_UNUSABLE, TASK_CONFLICT};

impl State {
    /// Whether a step or a task that was not green runs again, with no `resume`.
    pub fn gets_another_try(&self, step: usize, unit: &Unit) -> bool {
        let (config, Some(Judged { report, .. })) = (self.step(step), &unit.finding) else {
            return false;
        };
        let may_go_otherwise = match config.purpose {
            Purpose::Plan | Purpose::Work => report.verdict() != Verdict::Green,
            // A rejection is a decision.
            Purpose::Review => report.verdict() == Verdict::Untrusted,
            _ => false,
        };
        may_go_otherwise
            && config.command().is_some()
            && unit.tries < config.tries
            && ![&TIMED_OUT, &TASK_CONFLICT, &FILTER_UNUSABLE].iter().any(|code| report.has(code))
    }

    /// The report that this start of a step or a task is another try after.
    pub fn last_try(&self, step: usize, job: Job) -> Option<&Judged> {
        let unit = self.unit_of(step, job).filter(|unit| self.gets_another_try(step, unit));
        unit?.finding.as_ref()
    }

    fn unit_of(&self, step: usize, job: Job) -> Option<&Unit> {
        job.task().map_or(Some(self.unit(step)), |task| self.task_unit(step, task))
    }

    /// The number of its next try. A kill spends one, and a run that stopped for good starts anew.
    pub(super) fn next_try(&self, step: usize, job: Job) -> u32 {
        let Some(unit) = self.unit_of(step, job) else { return 1 };
        let latest = unit.latest.map(|number| self.attempt(number));
        let was_cut_off = latest.is_some_and(|it| it.ended.is_none() && it.job != Job::Fix);
        if was_cut_off || self.gets_another_try(step, unit) { unit.tries + 1 } else { 1 }
    }

    /// Whether this step's checks, if they ran now, would show that a run can begin. Those that wait
    /// for a person or for a delivery may not run ahead.
    pub fn tests_the_start(&self, step: usize) -> bool {
        let (config, earlier) = (self.step(step), &self.pipeline.steps[..step]);
        let is_agent = |job, step| job == Job::Fix || self.step(step).purpose.is_for_an_agent();
        !config.approval
            && !config.test_checks().is_empty()
            && !earlier.iter().any(|step| matches!(step.purpose, Purpose::Merge | Purpose::Deploy))
            && !self.attempts.iter().any(|attempt| is_agent(attempt.job, attempt.step))
    }

    /// The step whose checks must be seen to start before an agent of the step `first` is called.
    pub(super) fn untested_start(&self, first: usize) -> Option<usize> {
        let config = self.step(first);
        let calls_agent = config.purpose.is_for_an_agent() || config.fix.is_some();
        (first + 1..self.steps.len()).filter(|_| calls_agent).find(|step| {
            let is_known = self.steps[*step].survey.is_some() && self.failed_start(*step).is_none();
            !is_known && self.tests_the_start(*step)
        })
    }

    pub(super) fn failed_start(&self, step: usize) -> Option<&Judged> {
        self.steps[step].survey.as_ref().filter(|survey| survey.report.has(&CANNOT_START))
    }
}
