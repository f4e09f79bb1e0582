//! What to do next. It follows from the journal alone, so a resumed run does what the killed one
//! would have done.

use super::{State, Unit};
use crate::gate::Purpose;
use crate::pipeline::record::{Job, Judged, Question, Why};
use crate::report::Verdict;
use crate::report::codes::pipeline::CANNOT_START;

#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// Every step is green.
    Finish,
    /// This step is not green, and nothing can be done about it now.
    Stop(usize),
    Ask(usize, Why),
    Start(usize, Job),
    /// Do this step's tasks, as they become ready.
    Tasks(usize),
}

impl Move {
    pub fn step(&self) -> Option<usize> {
        match self {
            Self::Finish => None,
            Self::Stop(step) | Self::Ask(step, _) | Self::Start(step, _) | Self::Tasks(step) => {
                Some(*step)
            }
        }
    }
}

impl State {
    pub fn next(&self) -> Move {
        let halting = self.open_question().or(self.denial().map(|(question, _)| question));
        if let Some(question) = halting {
            return Move::Stop(self.position(&question.step).unwrap_or_default());
        }
        let first = (0..self.steps.len()).find(|step| !self.is_green(*step));
        // A step may finish its own tasks first, but no other runs on what it changed.
        let has_tasks_left = |step| first == Some(step) && self.step(step).each.is_some();
        if let Some((step, paths)) = self.unapproved.as_ref().filter(|it| !has_tasks_left(it.0)) {
            return Move::Ask(*step, Why::Protected(paths.clone()));
        }
        // A person is asked about the tests that are lost now, so what the fix left is judged first.
        let is_judged = |step| self.finding(step).is_some() || self.suites(step).is_empty();
        if let Some((step, answer)) = self.blocked.as_ref().filter(|it| is_judged(it.0)) {
            return Move::Ask(*step, self.why_stuck(*step, Some(answer.clone())));
        }
        let Some(first) = first else { return Move::Finish };
        let Some(step) = self.untested_start(first) else { return self.next_in(first) };
        match self.failed_start(step) {
            Some(finding) if finding.attempt >= self.fresh_from => Move::Stop(step),
            _ => Move::Start(step, Job::Survey),
        }
    }

    fn next_in(&self, step: usize) -> Move {
        let (config, progress) = (self.step(step), &self.steps[step]);
        let stands = |finding: &&Judged| {
            finding.attempt >= self.fresh_from
                || (config.purpose.red_stands() && finding.report.verdict() == Verdict::Red)
        };
        let standing = self.finding(step).filter(stands);
        if let Some(delivery) = self.delivery(step) {
            return match standing.map(|finding| self.attempt(finding.attempt).job) {
                Some(Job::Look) => Move::Ask(step, Why::Again),
                Some(_) => Move::Stop(step),
                // The run has come back to this tree, and that delivery is of another commit.
                None if self.attempt(delivery).head != self.head().id => {
                    Move::Ask(step, Why::Again)
                }
                None => Move::Start(step, Job::Look),
            };
        }
        if let Some(finding) = standing {
            return self.after_failure(step, finding);
        }
        if config.each.is_some() && self.ready_tasks(step).next().is_none() {
            Move::Stop(step)
        } else if config.approval && !progress.approved_trees.contains(&self.tree) {
            Move::Ask(step, Why::Approval)
        } else if config.each.is_some() {
            Move::Tasks(step)
        } else if self.needs_survey(step) {
            Move::Start(step, Job::Survey)
        } else {
            Move::Start(step, Job::Step)
        }
    }

    fn after_failure(&self, step: usize, finding: &Judged) -> Move {
        let (config, progress) = (self.step(step), &self.steps[step]);
        // A reviewer or a CI that did not answer has said nothing about the work.
        let is_about_the_work = finding.report.verdict() == Verdict::Red
            || !matches!(config.purpose, Purpose::Review | Purpose::Ci);
        if self.gets_another_try(step, &progress.unit) {
            Move::Start(step, Job::Step)
        } else if config.fix.is_none() || !is_about_the_work || finding.report.has(&CANNOT_START) {
            Move::Stop(step)
        } else if progress.fixes - progress.fixes_forgiven < config.tries {
            Move::Start(step, Job::Fix)
        } else {
            Move::Ask(step, self.why_stuck(step, None))
        }
    }

    fn needs_survey(&self, step: usize) -> bool {
        let survey = self.steps[step].survey.as_ref();
        self.tree != self.begun.base.tree
            && survey.is_none_or(|survey| survey.attempt < self.fresh_from)
            && self.has_unsurveyed_check(step)
    }

    /// The tasks that may start now, in the order of the plan.
    pub fn ready_tasks(&self, step: usize) -> impl Iterator<Item = usize> {
        (0..self.tasks(step).len()).filter(move |task| {
            let is_due = |unit: &Unit| {
                unit.latest.is_none_or(|attempt| attempt < self.fresh_from)
                    || self.gets_another_try(step, unit)
            };
            self.task_unit(step, *task).is_none_or(is_due)
                && !self.is_task_green(step, *task)
                && self.tasks(step)[*task].needs.iter().all(|need| self.is_task_green(step, *need))
        })
    }

    /// Whether a `resumed` record would give anything another chance.
    pub fn has_unfinished_work(&self) -> bool {
        self.attempts.len() >= self.fresh_from
            && self.open_question().is_none()
            && self.denial().is_none()
            && self.next() != Move::Finish
    }

    pub fn question(&self, step: usize, why: Why) -> Question {
        Question {
            number: self.questions.len() + 1,
            step: self.step(step).name.clone(),
            tree: self.tree.clone(),
            commit: self.head().id.clone(),
            why,
        }
    }
}
