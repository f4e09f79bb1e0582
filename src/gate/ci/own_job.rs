//! The gate as a job of a workflow that it waits for.
//!
//! Its own job keeps that run unfinished, so the run's status does not say whether other jobs are
//! still to come. A job has no check run until those that it `needs` have ended. The workflow's
//! file says which there are.

use std::collections::HashSet;

use crate::forge::model::{CheckRun, Conclusion, Run, Sha};
use crate::forge::{Failure, GitHub, Repo};
use crate::process::Context;
use crate::workflow::{Job, Workflow};

/// The id of the job that runs this gate, if that job is a check of the commit.
pub fn find(
    context: &Context,
    github: &GitHub,
    repo: &Repo,
    runs: &[Run],
    check_runs: &[CheckRun],
) -> Result<Option<u64>, Failure> {
    let own_run = context.var("GITHUB_RUN_ID").and_then(|id| id.parse::<u64>().ok());
    let (Some(own_run), Some(runner)) = (own_run, context.var("RUNNER_NAME")) else {
        return Ok(None);
    };
    // The search for runs may lag behind the check runs.
    let in_link = format!("/actions/runs/{own_run}/");
    let mut links = check_runs.iter().filter_map(|check_run| check_run.html_url.as_ref());
    if !runs.iter().any(|run| run.id == own_run) && !links.any(|link| link.contains(&in_link)) {
        return Ok(None);
    }
    let mut jobs = github.jobs(repo, own_run, None)?;
    jobs.retain(|job| {
        job.outcome() == Conclusion::Unfinished("in_progress")
            && job.runner_name.as_deref() == Some(runner)
    });
    // Two runners may share a name, and leaving out the wrong job could hide its failure.
    Ok(jobs.pop().filter(|_| jobs.is_empty()).map(|job| job.id))
}

/// The file of the gate's own run, unless it lies elsewhere, as that of a ruleset's workflow may.
pub fn workflow_file(
    context: &Context,
    github: &GitHub,
    repo: &Repo,
    head: &Sha,
    run: Option<&Run>,
) -> Result<Option<Workflow>, Failure> {
    let Some(path) = run.and_then(Run::file) else { return Ok(None) };
    // A pull request runs the file of its test merge.
    let ran = context.var("GITHUB_WORKFLOW_SHA").and_then(|sha| sha.to_owned().try_into().ok());
    match github.file(repo, ran.as_ref().unwrap_or(head), path) {
        Err(failure) if failure.is_not_found() => Ok(None),
        text => Ok(Some(Workflow::of_github(path, &text?)?)),
    }
}

/// The jobs that a workflow's file declares.
pub struct Declared {
    jobs: Vec<Job>,
    /// The position of the one that runs this gate.
    own: usize,
}

impl Declared {
    /// `None` if the file does not have the gate's job, which shows as `own_name`.
    pub fn of(jobs: Vec<Job>, own_id: Option<&str>, own_name: &str) -> Option<Self> {
        let fitting = owners(&jobs, own_name);
        let by_id = fitting.iter().find(|at| Some(jobs[**at].id.as_str()) == own_id);
        let own = *by_id.or(fitting.first().filter(|_| fitting.len() == 1))?;
        Some(Self { jobs, own })
    }

    /// The jobs that have no check run among `shown` yet, and do not wait for the gate.
    pub fn to_come(&self, shown: &[&str]) -> Vec<String> {
        let mut settled = HashSet::from([self.own]);
        let mut unvisited = vec![self.own];
        while let Some(needed) = unvisited.pop() {
            let key = self.jobs[needed].key();
            let waiting = (0..self.jobs.len()).filter(|at| self.jobs[*at].needs.contains(&key));
            unvisited.extend(waiting.filter(|at| settled.insert(*at)));
        }
        settled.extend(shown.iter().flat_map(|name| owners(&self.jobs, name)));
        let absent = self.jobs.iter().enumerate().filter(|(at, _)| !settled.contains(at));
        absent.filter(|(_, job)| !job.needs.is_empty()).map(|(_, job)| job.id.clone()).collect()
    }

    /// Whether each check run can be foreseen: no job calls a workflow or computes its name.
    pub fn is_exact(&self) -> bool {
        !self.jobs.iter().any(|job| job.calls.is_some() || job.shown_name().is_computed())
    }
}

/// The positions of the jobs that a check run of this name may belong to.
fn owners(jobs: &[Job], shown: &str) -> Vec<usize> {
    let exact: Vec<_> = (0..jobs.len()).filter(|at| jobs[*at].shown_name().is(shown)).collect();
    if !exact.is_empty() {
        return exact;
    }
    (0..jobs.len()).filter(|at| jobs[*at].shown_name().may_show_as(shown)).collect()
}
