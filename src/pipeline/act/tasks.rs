//! The tasks of one step. Each runs on a thread of its own, and only the driver's thread merges
//! and writes the journal.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use super::execution::{Assignment, Execution};
use super::work::{self, Work};
use super::{Driver, prompt};
use crate::pipeline::record::Job;
use crate::pipeline::workspace::{Access, Checkout};
use crate::report::Untrusted;
use crate::report::codes::general::INTERNAL;

type Done<'a> = Result<(Work, Execution<'a>), Untrusted>;

impl Driver<'_> {
    pub(super) fn tasks(&mut self, step: usize) -> Result<(), Untrusted> {
        let (workspace, state) = (self.workspace, &self.run.state);
        let jobs = state.step(step).jobs.get();
        let left = (0..state.tasks(step).len()).filter(|task| !state.is_task_green(step, *task));
        let last_attempt = state.attempts.len() + left.count();
        // While a task works, the copy of the one that will take its place is laid out.
        let mut laid_out: HashMap<usize, Receiver<bool>> = HashMap::new();
        let (sender, finished) = mpsc::channel::<Done<'_>>();
        thread::scope(|scope| {
            let (mut running, mut outcome) = (0, Ok(()));
            loop {
                while outcome.is_ok() && running < jobs {
                    let Some(task) = self.run.state.ready_tasks(step).next() else { break };
                    let mut assignment = Assignment::new(&self.run.state, step, Job::Task(task));
                    let input = prompt::input(workspace, &self.run.state, &assignment);
                    outcome = workspace.context.proceed().and_then(|()| self.start(&assignment));
                    if outcome.is_err() {
                        break;
                    }
                    let (own, (tell, told)) =
                        (laid_out.remove(&assignment.attempt), mpsc::channel());
                    let successor = assignment.attempt.saturating_add(jobs);
                    laid_out.insert(successor, told);
                    let work = move || {
                        assignment.is_laid_out = own.is_some_and(|own| own.recv() == Ok(true));
                        let execution = Execution::prepare(workspace, assignment, input?)?;
                        if successor <= last_attempt {
                            let copy = Checkout::of(workspace, successor, Access::Agent);
                            let tree = execution.assignment.tree.clone();
                            scope.spawn(move || tell.send(copy.lay_out(workspace, &tree).is_ok()));
                        }
                        Ok((work::perform(&execution), execution))
                    };
                    let sender = sender.clone();
                    scope.spawn(move || {
                        let crashed = |_| Err(INTERNAL.because("a task crashed").into());
                        let _ = sender
                            .send(catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(crashed));
                    });
                    running += 1;
                }
                let Some(Ok(done)) = (running > 0).then(|| finished.recv()) else { return outcome };
                running -= 1;
                outcome = outcome.and(self.record_task(done).map(|spent| {
                    if let Some(copy) = spent {
                        scope.spawn(move || copy.discard());
                    }
                }));
            }
        })
    }

    /// Records a task. Gives its copy if that has served its purpose.
    fn record_task(&mut self, done: Done<'_>) -> Result<Option<Checkout>, Untrusted> {
        let (work, execution) = done?;
        self.record(work::keep(&execution, &self.run.state, work)?)?;
        let Assignment { step, job, .. } = execution.assignment;
        let is_green = job.task().is_some_and(|task| self.run.state.is_task_green(step, task));
        Ok(is_green.then_some(execution.copy))
    }
}
