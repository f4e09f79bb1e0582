//! One attempt, ready to run: its copy, its surroundings and its log.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use crate::check::{Check, Setup};
use crate::config::{Config, Step};
use crate::gate::{Purpose, judge_with};
use crate::pipeline::log;
use crate::pipeline::record::{Commit, Job, Judged, LogDigest, Product, Record, Task};
use crate::pipeline::run_folder::failed;
use crate::pipeline::state::State;
use crate::pipeline::workspace::{Access, Checkout, Workspace};
use crate::process::{Context, Input, Output};
use crate::receipt::{LogFile, tests_passed};
use crate::render::{self, Colour};
use crate::report::{Allowance, Ledger, Policy, Report, Untrusted, Verdict};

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
    /// What a person has excused, each with the check that it is for, if it is for one.
    excused: Vec<(Option<String>, Allowance)>,
    /// The attempt whose delivery is looked at.
    looks_at: Option<usize>,
}

impl Assignment {
    pub fn new(state: &State, step: usize, job: Job) -> Self {
        let (head, tree) = match job {
            Job::Survey => (&state.begun.base, state.begun.base.tree.as_str()),
            _ => (state.head(), state.files()),
        };
        let excused = state.excused(step).into_iter();
        let excused = excused.filter_map(|(it, by)| Some((it.check.clone(), it.allowance(by)?)));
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
            excused: excused.collect(),
            looks_at: state.delivery(step).filter(|_| job == Job::Look),
        }
    }

    fn allowances(&self, check: Option<&String>) -> impl Iterator<Item = Allowance> {
        let own = self.excused.iter().filter(move |(name, _)| name.as_ref() == check);
        own.map(|(_, allowance)| allowance.clone())
    }
}

pub struct Execution<'a> {
    pub workspace: &'a Workspace,
    pub step: &'a Step,
    pub assignment: Assignment,
    pub copy: Checkout,
    /// In the copy, behind the sandbox, and writing to the log.
    pub context: Context,
    log: Arc<LogFile>,
}

impl<'a> Execution<'a> {
    pub fn prepare(
        workspace: &'a Workspace,
        assignment: Assignment,
        input: Input,
    ) -> Result<Self, Untrusted> {
        let step = &workspace.config.pipeline.steps[assignment.step];
        let access = match step.purpose {
            _ if assignment.job == Job::Fix => Access::Agent,
            Purpose::Plan | Purpose::Work | Purpose::Review => Access::Agent,
            Purpose::Checks | Purpose::Judge => Access::Judge,
            // `ci` runs no command, and may need `origin` to find its repository.
            Purpose::Ci | Purpose::Commit | Purpose::Merge | Purpose::Deploy => Access::Deliverer,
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
        let output = log.beside(&Output::discard());
        Self::in_copy(workspace, assignment, copy, (input, output), Arc::new(log))
    }

    /// One that judges for this attempt in a second copy, which also has these ignored paths.
    pub fn beside(
        &self,
        assignment: Assignment,
        carried: &[PathBuf],
        output: Output,
    ) -> Result<Self, Untrusted> {
        let (workspace, name) = (self.workspace, format!("{}-beside", self.assignment.attempt));
        let mut copy = Checkout::of(workspace, name, Access::Judge);
        copy.also_carried = carried.to_vec();
        let copy = copy.fill(workspace, &assignment.head, &assignment.tree, false)?;
        Self::in_copy(workspace, assignment, copy, (Input::Empty, output), Arc::clone(&self.log))
    }

    fn in_copy(
        workspace: &'a Workspace,
        assignment: Assignment,
        copy: Checkout,
        (input, output): (Input, Output),
        log: Arc<LogFile>,
    ) -> Result<Self, Untrusted> {
        let step = &workspace.config.pipeline.steps[assignment.step];
        let (agent, has_network) = match assignment.job {
            Job::Fix => (step.fix_agent, true),
            _ => (step.agent, step.network),
        };
        let launcher = workspace.launcher(&copy, agent, has_network)?;
        let mut context = Context { input, output, launcher, ..workspace.context_in(&copy)? };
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
        let mut policy = Policy { strict, ..self.step.policy.clone() };
        policy.allow.extend(self.assignment.allowances(None));
        judge_with(self.step.profile(), &self.context, policy, look)
    }

    /// The step's checks in the copy, with no change to judge yet.
    pub fn setup(&self) -> Setup {
        let mut checks = self.step.checks.clone();
        for (name, check) in &mut checks {
            check.policy.allow.extend(self.assignment.allowances(Some(&*name)));
        }
        let has_all_checks = checks.len() == self.workspace.config.checks.len();
        let config = Config { checks, ..self.workspace.config.clone() };
        Setup { has_all_checks, ..Setup::of(config, self.copy.dir.clone()) }
    }

    /// With no `names`, all of them.
    pub fn run_checks(
        &self,
        setup: &Setup,
        names: Vec<String>,
        ledger: &mut Ledger,
    ) -> Result<(), Untrusted> {
        let check = Check { names, jobs: Some(self.step.jobs), ..Check::default() };
        check.run(setup, &self.context, ledger).map(drop)
    }

    /// Runs the step's tests, and holds them against no earlier run.
    pub fn run_tests_alone(&self) -> Report {
        self.weigh(|ledger| match &self.step.gate {
            Some(table) => table.gate()?.judge(&self.context, ledger),
            None => self.run_checks(&self.setup(), self.step.test_checks(), ledger),
        })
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
            // Those of a merge ran a second time.
            tests_passed: if self.step.purpose.delivers() { 0 } else { tests_passed(&report) },
            product: product.filter(|_| is_green),
            report,
        })))
    }

    /// `lines` ends with a line break.
    pub fn write_to_log(&self, lines: &str) -> Result<(), Untrusted> {
        let sent =
            self.log.flush().and_then(|()| self.context.output.stdout.send(lines.as_bytes()));
        sent.map_err(|error| failed(&self.log_path(), &error))
    }

    pub fn end_log(&self, last_words: &str) -> Result<LogDigest, Untrusted> {
        self.write_to_log(&format!("\n{last_words}"))?;
        log::digest(&self.log_path()).map_err(|error| failed(&self.log_path(), &error))
    }

    pub fn log_path(&self) -> PathBuf {
        self.workspace.home.log(self.assignment.attempt)
    }
}
