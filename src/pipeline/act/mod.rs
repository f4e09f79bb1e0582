//! The driver: makes the move that the journal calls for, records it, and asks again.

mod answer;
mod deliver;
mod execution;
mod fix;
mod judge;
mod prompt;
mod start;
mod tasks;
mod work;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use execution::{Assignment, Execution};

use super::record::{Job, Record, Started};
use super::run::Run;
use super::show::Live;
use super::state::Move;
use super::workspace::{Access, Checkout, Liveness, Workspace};
use crate::gate::Purpose;
use crate::process::Context;
use crate::report::codes::pipeline::RUN_BUSY;
use crate::report::{Untrusted, bail};
use crate::tree::scratch::remove;

pub struct Driver<'a> {
    pub workspace: &'a Workspace,
    pub run: &'a mut Run,
    pub live: &'a Live,
}

impl Driver<'_> {
    /// Goes on until the run is green or can go no further. An error is about the machine or a
    /// signal, never about the work, so it is in no record and spends nothing.
    pub fn drive(&mut self) -> Result<(), Untrusted> {
        if self.run.state.has_unfinished_work() {
            self.record(Record::Resumed)?;
        }
        loop {
            self.sweep();
            self.workspace.context.proceed()?;
            match self.run.state.next() {
                Move::Finish | Move::Stop(_) => return Ok(()),
                Move::Ask(step, why) => {
                    self.record(Record::Asked(self.run.state.question(step, why)))?;
                }
                Move::Start(step, job) => self.attempt(step, job)?,
                Move::Tasks(step) => self.tasks(step)?,
            }
        }
    }

    fn record(&mut self, record: Record) -> Result<(), Untrusted> {
        let line = self.live.line(&self.run.state, &record);
        self.run.record(record)?;
        self.live.show(self.run, line);
        Ok(())
    }

    fn start(&mut self, assignment: &Assignment) -> Result<(), Untrusted> {
        let Assignment { attempt, step, job, .. } = *assignment;
        let step = self.run.state.step(step).name.clone();
        self.record(Record::Started(Started { attempt, step, job }))
    }

    fn attempt(&mut self, step: usize, job: Job) -> Result<(), Untrusted> {
        let (workspace, state) = (self.workspace, &self.run.state);
        let assignment = Assignment::new(state, step, job);
        // All that may fail on this machine comes before the record that spends a try.
        let input = prompt::input(workspace, state, &assignment)?;
        let execution = Execution::prepare(workspace, assignment.clone(), input)?;
        self.start(&assignment)?;
        let state = &self.run.state;
        let record = match (job, execution.step.purpose) {
            (Job::Fix, _) => fix::call(&execution, state)?,
            (_, Purpose::Work) => work::keep(&execution, state, work::perform(&execution))?,
            (_, purpose) if purpose.delivers() => deliver::deliver(&execution, state)?,
            _ => judge::judge(&execution, state)?,
        };
        self.record(record)
    }

    /// Removes every copy but those that show why something is not green.
    fn sweep(&self) {
        let state = &self.run.state;
        let mut kept = HashSet::new();
        for step in (0..state.pipeline.steps.len()).filter(|step| !state.is_green(*step)) {
            let tasks = (0..state.tasks(step).len()).filter_map(|task| state.task_unit(step, task));
            let findings =
                tasks.filter_map(|task| task.finding.as_ref()).chain(state.finding(step));
            let attempts = findings.filter(|finding| !finding.is_green()).map(|it| it.attempt);
            let copy = |attempt| Checkout::of(self.workspace, attempt, Access::Agent).root;
            kept.extend(attempts.chain(state.delivery(step)).map(copy));
        }
        let copies =
            std::fs::read_dir(self.workspace.home.copies()).into_iter().flatten().flatten();
        for path in copies.map(|entry| entry.path()).filter(|path| !kept.contains(path)) {
            // One that cannot go costs only room.
            let _ = remove(&path);
        }
    }
}

/// Waits for a command that outlived an earlier process, so that no second one runs beside it.
pub fn await_earlier_command(context: &Context, run: &Run, live: &Live) -> Result<(), Untrusted> {
    let (liveness, start) = (Liveness::of(&run.home), Instant::now());
    let Some(last) = run.state.attempts.last().filter(|_| liveness.is_held()) else {
        return Ok(());
    };
    let step = run.state.step(last.step);
    let (name, limit) = (&step.name, step.time_limit().0);
    let shown = humantime::format_duration(limit);
    live.say(&format!("{name}: its command is still running; waiting up to {shown} for it"));
    while liveness.is_held() {
        if start.elapsed() > limit {
            let message = format!("the command of `{name}` outlived its run, and is still running");
            let log = run.home.log(last.number);
            let help = format!("wait for it or end it, then resume; its log is {}", log.display());
            bail!(RUN_BUSY.because(message).help(help));
        }
        context.sleep(Duration::from_millis(50))?;
    }
    Ok(())
}
