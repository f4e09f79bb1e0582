//! The run that is read of each workflow, its jobs, and their logs.

use std::cmp::Reverse;

use crate::forge::model::{self, Run, SUCCESS};
use crate::forge::{Failure, GitHub, Repo};
use crate::gate::job::{Fault, Job, Reading};
use crate::gate::sweep::{Entry, Listing};
use crate::report::codes::forge::LOG_UNREADABLE;
use crate::report::{Reason, Status};
use crate::results::log::{Closing, Dialect};

const PULL_EVENTS: [&str; 3] = ["pull_request", "pull_request_target", "merge_group"];

pub struct Workflow<'a> {
    pub name: &'a str,
    pub path: &'a str,
    pub state: State,
    pub jobs: Vec<Audited>,
    /// Looked for only where a census is taken.
    pub filtered: Vec<Filtered>,
}

pub enum State {
    Read(Box<Run>),
    /// The reason is absent if it is that of the whole repository.
    Unreadable(Option<Reason>),
    /// Its only runs are unfinished.
    Pending,
    NoRuns,
    /// It is switched off, or its file is gone.
    Inactive,
}

/// Work that was skipped under an `if` that asks for the outputs of an earlier job or step.
pub struct Filtered {
    pub job: String,
    /// A command that runs tests. `None` for a workflow that the job calls, which is not read.
    pub command: Option<String>,
}

pub struct Audited {
    pub job: model::Job,
    pub log: Log,
}

#[derive(Default)]
pub struct Log {
    /// What could be read of it.
    pub job: Option<Job>,
    pub doubt: Option<Reason>,
    /// Whether it collected no test, where another leg of its matrix ran some.
    pub is_empty_leg: bool,
}

impl<'a> Workflow<'a> {
    pub fn of(github: &GitHub, listing: &Listing, entry: &Entry<'a>) -> Self {
        let (name, finding) = (entry.name, entry.classify(github, None).finding);
        let path = entry.record.map_or(name, |record| &record.path);
        let without_run =
            |state| Self { name, path, state, jobs: Vec::new(), filtered: Vec::new() };
        let (run, jobs) = match (finding.status, finding.run, entry.record) {
            (Status::Unreadable, ..) => return without_run(State::Unreadable(finding.doubt)),
            (Status::Pending, ..) => return without_run(State::Pending),
            (_, Some(run), _) => (Ok(Some(run)), finding.jobs),
            (Status::NoRuns, _, Some(record)) => (pull_request_run(github, listing, record), None),
            _ => return without_run(State::Inactive),
        };
        let read = run.and_then(|run| {
            let Some(run) = run else { return Ok(without_run(State::NoRuns)) };
            let attempt = Some(run.attempt()).filter(|_| run.outcome() != SUCCESS);
            let jobs = jobs.map_or_else(|| github.jobs(&listing.repo, run.id, attempt), Ok)?;
            let jobs = jobs.into_iter().map(|job| Audited { job, log: Log::default() }).collect();
            Ok(Self { jobs, ..without_run(State::Read(run.into())) })
        });
        read.unwrap_or_else(|failure| without_run(State::Unreadable(Some(failure.reason))))
    }

    pub fn run(&self) -> Option<&Run> {
        if let State::Read(run) = &self.state { Some(run) } else { None }
    }
}

pub fn is_of_pull_request(run: &Run) -> bool {
    PULL_EVENTS.contains(&run.event.as_str())
}

/// The newest success of a workflow that only pull requests start. Their failures are work in progress.
fn pull_request_run(
    github: &GitHub,
    listing: &Listing,
    workflow: &model::Workflow,
) -> Result<Option<Run>, Failure> {
    let file = listing.file(github, &workflow.path)?;
    let branch = listing.branch.as_deref().unwrap_or_default();
    let has_event = |event: &str| file.events.iter().any(|own| own == event);
    let runs_on_branch = file.triggers.iter().any(|it| !it.is_for_pulls && it.takes_branch(branch))
        || (has_event("schedule") && listing.is_default);
    if runs_on_branch || !PULL_EVENTS.into_iter().any(has_event) {
        return Ok(None);
    }
    let mut pages = github.successes(&listing.repo, workflow.id)?;
    let is_wanted = |run: &Run| is_of_pull_request(run) && run.outcome() == SUCCESS;
    // Newest first is only a habit of the API.
    let has_newest = |runs: &[Run]| {
        runs.iter().any(is_wanted) && runs.is_sorted_by_key(|it| Reverse(it.created_at))
    };
    while pages.turn()? && !has_newest(&pages.rows) {}
    Ok(pages.rows.into_iter().filter(is_wanted).max_by_key(Run::recency))
}

impl Log {
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.job.iter().flat_map(|job| &job.faults)
    }

    /// A job that was cancelled or skipped has no result for its log to bear out.
    pub fn read(github: &GitHub, repo: &Repo, job: &model::Job, reading: &Reading<'_>) -> Self {
        if !job.has_log() || !(job.outcome() == SUCCESS || job.outcome().is_failure()) {
            return Self::default();
        }
        let read = github.job_log(repo, job.id, |content| {
            let (mut first, mut count) = (None, 0);
            reading.read(Dialect::GitHub, content, |job| {
                count += 1;
                first.get_or_insert(job);
            })?;
            Ok((first.unwrap_or_default(), count))
        });
        match read {
            Ok((mut read, count)) => {
                let lack = match count {
                    _ if read.closing == Closing::Absent => {
                        Some("lacks its closing line, so it is cut off")
                    }
                    2.. => Some("holds that of another job"),
                    _ => None,
                };
                let doubt = lack.map(|lack| LOG_UNREADABLE.because(format!("its log {lack}")));
                read.name = Some(job.name.clone());
                Self { job: Some(read), doubt, ..Self::default() }
            }
            Err(failure) => Self { doubt: Some(failure.reason), ..Self::default() },
        }
    }
}
