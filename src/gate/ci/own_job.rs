//! The gate as a job of a workflow that it waits for.
//!
//! Its own job keeps that run unfinished, so the run's status does not say whether other jobs are
//! still to come. A job has no check run until those that it `needs` have ended. The workflow's
//! file says which there are.

use std::collections::HashSet;

use crate::forge::model::{CheckRun, Conclusion, Run, Sha};
use crate::forge::{Failure, GitHub, Repo};
use crate::input::yaml::Node;
use crate::process::Context;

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
) -> Result<Option<Node>, Failure> {
    let Some(path) = run.and_then(Run::file) else { return Ok(None) };
    // A pull request runs the file of its test merge.
    let ran = context.var("GITHUB_WORKFLOW_SHA").and_then(|sha| sha.to_owned().try_into().ok());
    match github.workflow_file(repo, ran.as_ref().unwrap_or(head), path) {
        Err(failure) if failure.is_not_found() => Ok(None),
        file => file,
    }
}

/// The jobs that a workflow's file declares.
pub struct Declared {
    jobs: Vec<Job>,
    /// The position of the one that runs this gate.
    own: usize,
}

struct Job {
    id: String,
    /// As written, with any `${{ }}`.
    name: String,
    needs: Vec<String>,
    calls_workflow: bool,
}

impl Declared {
    /// `None` if the file does not have the gate's job, which shows as `own_name`.
    pub fn read(file: &Node, own_id: Option<&str>, own_name: &str) -> Option<Self> {
        let jobs: Vec<_> = file.get("jobs")?.entries().iter().filter_map(Job::read).collect();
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
            let is_needed = |id: &String| id.eq_ignore_ascii_case(&self.jobs[needed].id);
            let waiting =
                (0..self.jobs.len()).filter(|at| self.jobs[*at].needs.iter().any(is_needed));
            unvisited.extend(waiting.filter(|at| settled.insert(*at)));
        }
        settled.extend(shown.iter().flat_map(|name| owners(&self.jobs, name)));
        let absent = self.jobs.iter().enumerate().filter(|(at, _)| !settled.contains(at));
        absent.filter(|(_, job)| !job.needs.is_empty()).map(|(_, job)| job.id.clone()).collect()
    }

    /// Whether each check run can be foreseen: no job calls a workflow or computes its name.
    pub fn is_exact(&self) -> bool {
        !self.jobs.iter().any(|job| job.calls_workflow || job.name.contains("${{"))
    }
}

/// The positions of the jobs that a check run of this name may belong to.
fn owners(jobs: &[Job], shown: &str) -> Vec<usize> {
    let exact: Vec<_> = (0..jobs.len()).filter(|at| jobs[*at].name == shown).collect();
    if !exact.is_empty() {
        return exact;
    }
    (0..jobs.len()).filter(|at| jobs[*at].may_show_as(shown)).collect()
}

impl Job {
    fn read((id, job): &(Node, Node)) -> Option<Self> {
        let id = id.text()?;
        let needs = job.get("needs").into_iter().flat_map(|one| one.items().iter().chain([one]));
        Some(Self {
            id: id.to_owned(),
            name: job.get("name").and_then(Node::text).unwrap_or(id).trim().to_owned(),
            needs: needs.filter_map(Node::text).map(str::to_owned).collect(),
            calls_workflow: job.get("uses").is_some(),
        })
    }

    /// A matrix adds its values to the name, and a called workflow its jobs. A long name is cut.
    fn may_show_as(&self, shown: &str) -> bool {
        let mut texts =
            self.name.split("${{").map(|part| part.split_once("}}").map_or(part, |p| p.1));
        let start = texts.next().unwrap_or_default();
        let Some(rest) = shown.strip_prefix(start) else {
            return shown.strip_suffix("...").is_some_and(|cut| start.starts_with(cut));
        };
        if start == self.name {
            return rest.starts_with(" (") || rest.starts_with(" / ");
        }
        let after = |rest, text: &str| Some(str::split_once(rest, text.trim())?.1);
        rest.ends_with("...") || texts.try_fold(rest, after).is_some()
    }
}
