//! CI files of any host: what becomes of the checks in their jobs.

mod actions;
mod steps;

use std::collections::HashMap;

use super::Facts;
use crate::command::CommandLine;
use crate::lint::check::Basis;
use crate::lint::flow::{Cause, Judged, Loss};
use crate::lint::project::Project;
use crate::lint::purpose::is_experimental;
use crate::report::Untrusted;
use crate::syntax::Text;
use crate::workflow::{Job, Step, Workflow};
use actions::Readers;
pub use actions::{is_check_action, merge_gate};
pub use steps::TracedStep;

#[derive(Default)]
pub struct TracedWorkflow<'a> {
    pub is_for_pull_requests: bool,
    pub events: &'a [String],
    pub jobs: Vec<TracedJob<'a>>,
}

pub struct TracedJob<'a> {
    pub job: &'a Job,
    pub steps: Vec<TracedStep<'a>>,
    /// What decides whether its steps succeed.
    pub judged: Judged,
}

impl<'a> TracedJob<'a> {
    /// The step that has this byte of the file, and those after it.
    pub fn steps_from(&self, at: usize) -> &[TracedStep<'a>] {
        let index = self.steps.partition_point(|it| it.start <= at).checked_sub(1);
        index.map_or(&[], |it| &self.steps[it..])
    }

    /// Whether it only prints, and so has no failure to lose.
    pub fn is_stand_in(&self) -> bool {
        !self.steps.is_empty() && self.steps.iter().all(|step| !step.does_work && !step.can_refuse)
    }

    pub fn runs_check(&self) -> bool {
        self.steps.iter().any(|step| step.failure.is_some())
    }
}

pub fn read<'a>(
    file: Text<'_, '_>,
    workflow: &'a Workflow,
    project: &Project<'_>,
) -> Result<Facts<'a>, Untrusted> {
    let mut facts = Facts::default();
    facts.workflow.is_for_pull_requests =
        workflow.is_for_pull_requests() || project.called_for_pulls.contains(file.name);
    facts.workflow.events = &workflow.events;
    let readers = readers_by_need(&workflow.jobs);
    for job in &workflow.jobs {
        facts.losses.extend(detached_check(job, project));
        let readers = readers.get(&job.key()).copied().unwrap_or_default();
        let (steps, judged) = steps::trace(file, project, job, readers, &mut facts)?;
        facts.workflow.jobs.push(TracedJob { job, steps, judged });
    }
    Ok(facts)
}

/// A check in a child pipeline that the job does not wait for.
fn detached_check(job: &Job, project: &Project<'_>) -> Option<Loss> {
    let (span, paths) =
        job.detached.as_ref().filter(|_| !job.is_manual && !is_experimental(&job.id))?;
    let jobs =
        paths.iter().filter_map(|path| project.workflows.get(&**path)).flat_map(|it| &it.jobs);
    let mut lines = jobs.flat_map(|job| &job.steps).flat_map(Step::lines);
    let check =
        lines.find_map(|line| CommandLine::parse(line).invocations().find_map(|it| it.check()))?;
    let loss = Loss::new(&check.name, span.clone(), Cause::ChildPipeline, span.clone());
    Some(Loss { is_of_check: check.basis == Basis::Plain, ..loss })
}

/// For each job, the readers of reports in the jobs that need it.
fn readers_by_need(jobs: &[Job]) -> HashMap<String, Readers> {
    let mut by_need = HashMap::<_, Readers>::new();
    for job in jobs.iter().filter(|job| !job.needs.is_empty()) {
        let own = job.steps.iter().map(Readers::of).fold(Readers::default(), Readers::or);
        for need in &job.needs {
            by_need
                .entry(need.clone())
                .and_modify(|others| *others = others.or(own))
                .or_insert(own);
        }
    }
    by_need
}
