//! One attempt, ready to run: its copy, its surroundings and its log.

use std::fs::File;

use crate::config::{Role, Step};
use crate::gate::judge_with;
use crate::pipeline::log;
use crate::pipeline::record::{Commit, Job, Judged, LogDigest, Product, Record, Task};
use crate::pipeline::run_folder::failed;
use crate::pipeline::state::State;
use crate::pipeline::workspace::{Access, Checkout, Workspace};
use crate::process::{Context, Input, Output};
use crate::receipt::{LogFile, tests_passed};
use crate::render::{self, Colour};
use crate::report::{Ledger, Policy, Report, Untrusted, Verdict};

/// What is to be done, and the run as it stands at that moment.
#[derive(Clone)]
pub struct Assignment {
    pub attempt: usize,
    pub step: usize,
    pub job: Job,
    /// The name of the step or the task.
    pub name: String,
    pub head: Commit,
    pub tree: String,
    pub task: Option<Task>,
    /// Which call of `fix` this is, from 1.
    pub call: Option<u32>,
    /// Whether its copy was made ahead, of an earlier tree.
    pub is_laid_out: bool,
    /// The attempt whose delivery is looked at.
    looks_at: Option<usize>,
}

impl Assignment {
    pub fn new(state: &State, step: usize, job: Job) -> Self {
        let (head, tree) = match job {
            Job::Survey => (&state.begun.base, state.begun.base.tree.as_str()),
            _ => (state.head(), state.files()),
        };
        Self {
            attempt: state.attempts.len() + 1,
            step,
            job,
            name: state.name(step, job),
            head: head.clone(),
            tree: tree.to_owned(),
            task: job.task().map(|task| state.tasks(step)[task].clone()),
            call: (job == Job::Fix).then(|| state.fixes(step) + 1),
            is_laid_out: false,
            looks_at: state.delivery(step).filter(|_| job == Job::Look),
        }
    }
}

pub struct Execution<'a> {
    pub workspace: &'a Workspace,
    pub step: &'a Step,
    pub assignment: Assignment,
    pub copy: Checkout,
    /// In the copy, behind the sandbox, and writing to the log.
    pub context: Context,
    log: LogFile,
}

impl<'a> Execution<'a> {
    pub fn prepare(
        workspace: &'a Workspace,
        assignment: Assignment,
        input: Input,
    ) -> Result<Self, Untrusted> {
        let step = &workspace.config.pipeline.steps[assignment.step];
        let access = match (assignment.job, &step.role) {
            (Job::Fix, _) | (_, Role::Plan(_) | Role::Work(_) | Role::Review(_)) => Access::Agent,
            (_, Role::Checks(_) | Role::Judge(_)) => Access::Judge,
            // `ci` runs no command, and may need `origin` to find its repository.
            (_, Role::Ci(_) | Role::Commit(_) | Role::Merge(_) | Role::Deploy(_)) => {
                Access::Deliverer
            }
        };
        let earlier = assignment.looks_at.map(|attempt| Checkout::of(workspace, attempt, access));
        let copy = match earlier.filter(|copy| copy.dir.is_dir()) {
            Some(copy) => copy,
            None => {
                let copy = Checkout::of(workspace, assignment.attempt, access);
                copy.fill(workspace, &assignment.head, &assignment.tree, assignment.is_laid_out)?
            }
        };

        let path = workspace.home.log(assignment.attempt);
        let log = File::options().append(true).create(true).open(&path);
        let log = log.and_then(|log| log.set_len(0).map(|()| log));
        let log = LogFile::over(log.map_err(|error| failed(&path, &error))?);
        let mut context = Context {
            input,
            output: log.beside(&Output::discard()),
            launcher: workspace.launcher(&copy, step.network || assignment.job == Job::Fix)?,
            ..workspace.context_in(&copy)?
        };
        let variables = [
            ("RUN", workspace.home.id.clone()),
            ("STEP", step.name.clone()),
            ("TASK", assignment.task.as_ref().map(|task| task.id.clone()).unwrap_or_default()),
            ("TRY", assignment.call.map(|call| call.to_string()).unwrap_or_default()),
            ("REQUEST", workspace.begun.request.clone()),
            ("BRANCH", workspace.home.branch()),
            ("COMMIT", assignment.head.id.clone()),
        ];
        for (name, value) in variables {
            context.set_var(format!("TRUEGREEN_{name}"), value);
        }
        Ok(Self { workspace, step, assignment, copy, context, log })
    }

    /// Closes a ledger of the step's gate, under the step's policy.
    pub fn weigh(&self, look: impl FnOnce(&mut Ledger) -> Result<(), Untrusted>) -> Report {
        let strict = self.step.policy.strict || self.workspace.begun.strict;
        let policy = Policy { strict, ..self.step.policy.clone() };
        judge_with(self.step.role.gate_name(), &self.context, policy, look)
    }

    /// The record of a verdict. Only a green one keeps its product.
    pub fn judged(&self, report: Report, product: Option<Product>) -> Result<Record, Untrusted> {
        let is_green = report.verdict() == Verdict::Green;
        if !is_green {
            // What a signal cut short was not judged.
            self.context.proceed()?;
        }
        Ok(Record::Judged(Box::new(Judged {
            attempt: self.assignment.attempt,
            log: self.end_log(&render::titled(&self.assignment.name, &report, Colour::Off))?,
            tests_passed: tests_passed(&report),
            product: product.filter(|_| is_green),
            report,
        })))
    }

    pub fn end_log(&self, last_words: &str) -> Result<LogDigest, Untrusted> {
        let path = self.workspace.home.log(self.assignment.attempt);
        let send = |()| self.context.output.stdout.send(format!("\n{last_words}").as_bytes());
        self.log
            .flush()
            .and_then(send)
            .and_then(|()| log::digest(&path))
            .map_err(|error| failed(&path, &error))
    }
}
