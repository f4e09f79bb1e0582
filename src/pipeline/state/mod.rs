//! Where a run stands: a pure fold of its journal. No I/O.

mod fold;
mod lost;
mod next;
mod suite;
#[cfg(test)]
mod tests;
mod tries;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use next::Move;
use suite::Suite;

use super::record::{Begun, Commit, Decided, Job, Judged, LogDigest, Question, Task};
use crate::config::{Pipeline, Step};

pub struct State {
    pub pipeline: Pipeline,
    pub begun: Begun,
    /// When, in milliseconds since 1970.
    pub began: i64,
    /// The work so far. Verdicts are about this.
    pub tree: String,
    /// The last tree whose protected paths a person has seen.
    pub approved_tree: String,
    /// What the last green `commit` step made.
    pub committed: Option<Commit>,
    /// What the last green `merged` step found on the target.
    pub landed: Option<Commit>,
    pub attempts: Vec<Attempt>,
    /// Only the last can be open, or denied.
    pub questions: Vec<(Question, Option<Decided>)>,
    steps: Vec<Progress>,
    /// The first attempt since the last `resume` or `fix`. What failed before is tried again.
    fresh_from: usize,
    /// The step that changed protected paths, and those paths, until a person approves.
    unapproved: Option<(usize, Vec<String>)>,
    /// The step whose `fix` gave up, and its answer.
    blocked: Option<(usize, String)>,
}

/// One start of a command or a gate.
pub struct Attempt {
    pub number: usize,
    pub step: usize,
    pub job: Job,
    pub tree: String,
    pub head: String,
    pub started: i64,
    pub ended: Option<(i64, LogDigest)>,
}

/// A step or a task.
#[derive(Default)]
pub struct Unit {
    /// Its last attempt of any kind.
    pub latest: Option<usize>,
    /// Forgotten when its command or gate starts again.
    pub finding: Option<Judged>,
    /// How often in a row its command has started.
    pub tries: u32,
}

#[derive(Default)]
struct Progress {
    unit: Unit,
    /// Of a `plan` step.
    plan: Vec<Task>,
    /// Of a step with `each`, by position in its plan.
    tasks: HashMap<usize, Unit>,
    /// By tree.
    reds: HashMap<String, Judged>,
    approved_trees: HashSet<String>,
    /// The attempt that started a delivering command on each tree, unless approved since.
    deliveries: HashMap<String, usize>,
    survey: Option<Judged>,
    suites: BTreeMap<String, Suite>,
    fixes: u32,
    /// How many calls of `fix` had been made when tries were last granted.
    fixes_forgiven: u32,
}

impl State {
    pub fn step(&self, step: usize) -> &Step {
        &self.pipeline.steps[step]
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.pipeline.steps.iter().position(|step| step.name == name)
    }

    pub fn attempt(&self, number: usize) -> &Attempt {
        &self.attempts[number - 1]
    }

    /// What a copy has as HEAD.
    pub fn head(&self) -> &Commit {
        self.landed.as_ref().or(self.committed.as_ref()).unwrap_or(&self.begun.base)
    }

    /// What a copy has as its files.
    pub fn files(&self) -> &str {
        self.landed.as_ref().map_or(&self.tree, |landed| &landed.tree)
    }

    pub fn open_question(&self) -> Option<&Question> {
        self.questions.last().filter(|(_, decided)| decided.is_none()).map(|(asked, _)| asked)
    }

    /// Each question that has its answer.
    pub fn decisions(&self) -> impl Iterator<Item = (&Question, &Decided)> {
        self.questions.iter().filter_map(|(asked, decided)| Some((asked, decided.as_ref()?)))
    }

    pub fn denial(&self) -> Option<(&Question, &Decided)> {
        let (asked, decided) = self.questions.last()?;
        decided.as_ref().filter(|d| d.answer == super::Decision::Deny).map(|denial| (asked, denial))
    }

    /// The tasks of a step with `each`, once its plan is green.
    pub fn tasks(&self, step: usize) -> &[Task] {
        self.step(step).each.map_or(&[], |plan| &self.steps[plan].plan)
    }

    pub fn unit(&self, step: usize) -> &Unit {
        &self.steps[step].unit
    }

    pub fn task_unit(&self, step: usize, task: usize) -> Option<&Unit> {
        self.steps[step].tasks.get(&task)
    }

    /// The step's verdict, if that still holds for the run's tree.
    pub fn finding(&self, step: usize) -> Option<&Judged> {
        let (progress, purpose) = (&self.steps[step], self.step(step).purpose);
        let holds = |finding: &&Judged| {
            !purpose.is_about_one_tree() || self.attempt(finding.attempt).tree == self.tree
        };
        let own = progress.unit.finding.as_ref().filter(holds);
        progress.reds.get(&self.tree).or(own).or(self.failed_start(step))
    }

    pub fn is_task_green(&self, step: usize, task: usize) -> bool {
        let finding = self.task_unit(step, task).and_then(|unit| unit.finding.as_ref());
        finding.is_some_and(Judged::is_green)
    }

    pub fn is_green(&self, step: usize) -> bool {
        match (self.step(step).each, self.tasks(step).len()) {
            (None, _) => self.finding(step).is_some_and(Judged::is_green),
            (Some(_), 0) => false,
            (Some(_), count) => (0..count).all(|task| self.is_task_green(step, task)),
        }
    }

    /// How often the step's `fix` has been called.
    pub fn fixes(&self, step: usize) -> u32 {
        self.steps[step].fixes
    }

    /// The attempt whose command delivered, or may have, on this tree.
    pub fn delivery(&self, step: usize) -> Option<usize> {
        self.steps[step].deliveries.get(&self.tree).copied()
    }

    /// The name of a step or a task, as reports give it.
    pub fn name(&self, step: usize, job: Job) -> String {
        let name = &self.step(step).name;
        match job {
            Job::Task(task) => format!("{name}/{}", self.tasks(step)[task].id),
            _ => name.clone(),
        }
    }
}
