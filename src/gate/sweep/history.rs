//! Which run speaks for a workflow, and what it says.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::finding::Finding;
use crate::forge::model::{Conclusion, Job, Relevance, Run, SKIPPED, SUCCESS};
use crate::forge::{Failure, GitHub, Repo};
use crate::report::Status;
use crate::report::codes::forge::CAPPED;
use crate::report::words::{counted, listed};

/// From this many successes in a row, it is worth asking whether a workflow can fail.
const NEVER_RED: usize = 50;

const CANCELLED: Conclusion<'_> = Conclusion::Concluded("cancelled");

/// The runs of one workflow on one branch.
pub struct History<'a> {
    pub github: &'a GitHub,
    pub repo: &'a Repo,
    pub workflow: u64,
    pub branch: &'a str,
    /// A success that was created before this is stale.
    pub oldest: Option<Timestamp>,
}

impl History<'_> {
    /// Also whether the workflow has a run that is sure to have run the branch's code.
    ///
    /// One that a comment, an issue or another workflow started may be about any pull request. It
    /// decides only for a workflow that no push or schedule has run.
    pub fn judge(&self) -> Result<(Finding, bool), Failure> {
        let mut met_indirect = false;
        let newest = decide(self, None, &mut met_indirect);
        if !met_indirect {
            let newest = newest?;
            let has_run = newest.status != Status::NoRuns;
            return Ok((newest, has_run));
        }
        // Asked for by event, since a thousand comments may stand before them.
        let mut direct = Vec::new();
        for event in ["push", "schedule"] {
            direct.push(decide(self, Some(event), &mut false)?);
        }
        let has_run = direct.iter().any(|finding| finding.status != Status::NoRuns);
        let says_something =
            |found: &Finding| !matches!(found.status, Status::NoRuns | Status::Skipped);
        if direct.iter().any(says_something) {
            direct.push(decide(self, Some("workflow_dispatch"), &mut false)?);
        }
        let direct = direct.into_iter().filter(says_something);
        let best = direct.max_by_key(|found| (found.status != Status::Pending, found.created()));
        Ok((best.map_or(newest, Ok)?, has_run))
    }
}

/// Judges by the newest run with a result, of one event or of any.
fn decide(
    &History { github, repo, workflow, branch, oldest }: &History<'_>,
    event: Option<&str>,
    met_indirect: &mut bool,
) -> Result<Finding, Failure> {
    let mut pages = github.runs_on_branch(repo, workflow, branch, event)?;
    let (mut unfinished, mut skipped, mut done) = (None, None, 0);
    while pages.turn()? {
        // Newest first is only a habit of the API. Where it lapses, any page may hold the newest.
        if !pages.rows.is_sorted_by_key(|run| Reverse(run.created_at)) {
            while pages.turn()? {}
            (unfinished, skipped, done) = (None, None, 0);
        }
        pages.rows[done..].sort_by_key(|run| Reverse(run.recency()));
        for latest in pages.rows[done..].iter().filter(|run| is_own(run)) {
            *met_indirect |= is_indirect(latest);
            let earlier = earlier_attempt(github, repo, latest)?;
            let run = earlier.as_ref().unwrap_or(latest);
            let deciding = || Run {
                created_at: latest.created_at,
                html_url: latest.html_url.clone(),
                ..run.clone()
            };
            match run.outcome() {
                Conclusion::Unfinished(_) => _ = unfinished.get_or_insert_with(|| run.clone()),
                SKIPPED if earlier.is_some() => _ = unfinished.get_or_insert(latest.clone()),
                SKIPPED => _ = skipped.get_or_insert_with(|| run.clone()),
                CANCELLED if unfinished.is_some() => {}
                SUCCESS => {
                    let jobs = github.jobs(repo, run.id, earlier.as_ref().map(Run::attempt))?;
                    let is_old = oldest.is_some_and(|oldest| latest.created_at < oldest);
                    let finding = of_success(&jobs, is_old).by(deciding());
                    let never_red =
                        streak(&pages.rows).filter(|_| finding.status == Status::Passed);
                    return Ok(Finding { never_red, jobs: Some(jobs), ..finding });
                }
                outcome => {
                    let status =
                        if outcome.is_failure() { Status::Failed } else { Status::Unknown };
                    let again = if earlier.is_some() { ", and is running again" } else { "" };
                    return Ok(Finding::new(status, format!("{outcome}{again}")).by(deciding()));
                }
            }
        }
        done = pages.rows.len();
    }
    if pages.is_capped() {
        let runs = pages.rows.len();
        let message = format!("none of the {runs} runs that GitHub lists on {branch} decides");
        let reason = CAPPED.because(message).within(&format!("{repo}: workflow {workflow}"));
        return Err(reason.into());
    }
    Ok(match (unfinished, skipped) {
        (Some(run), _) => Finding::new(Status::Pending, run.outcome().to_string()).by(run),
        (None, Some(run)) => Finding::new(Status::Skipped, "every run was skipped").by(run),
        (None, None) => Finding::new(Status::NoRuns, format!("no run on {branch}")),
    })
}

/// The search by branch also finds pull requests from a branch of that name, in any fork.
fn is_own(run: &Run) -> bool {
    !run.event.starts_with("pull_request")
        && run.head_repository.is_none_or(|head| head == run.repository)
}

/// Whether it is filed under the branch only for want of a better place.
fn is_indirect(run: &Run) -> bool {
    run.relevance() == Relevance::Incidental
        && !matches!(run.event.as_str(), "schedule" | "repository_dispatch" | "dynamic")
}

/// A re-run that has not finished leaves the result of the attempt before it standing.
fn earlier_attempt(github: &GitHub, repo: &Repo, run: &Run) -> Result<Option<Run>, Failure> {
    match run.outcome() {
        Conclusion::Unfinished(_) if run.attempt() > 1 => {
            github.attempt(repo, run.id, run.attempt() - 1).map(Some)
        }
        _ => Ok(None),
    }
}

/// `continue-on-error` keeps a run green over a job that failed.
fn of_success(jobs: &[Job], is_old: bool) -> Finding {
    let failed = listed(jobs.iter().filter(|job| job.outcome().is_failure()).map(|job| &job.name));
    let passed = jobs.iter().filter(|job| job.outcome() == SUCCESS).count();
    if jobs.iter().any(|job| job.outcome().is_failure()) {
        Finding::new(Status::Failed, format!("success, although {failed} failed"))
    } else if jobs.iter().all(|job| job.outcome() == SKIPPED) {
        Finding::new(Status::Skipped, "success, but no job ran")
    } else if passed == 0 {
        Finding::new(Status::Unknown, "success, but no job passed")
    } else if is_old {
        Finding::new(Status::Stale, "success, older than --max-age")
    } else if passed < jobs.len() {
        Finding::new(Status::Passed, format!("{passed} of {} jobs passed", jobs.len()))
    } else {
        Finding::new(Status::Passed, format!("{} passed", counted(passed as u64, "job")))
    }
}

/// A run that needed a second attempt may well have been red.
fn streak(newest_first: &[Run]) -> Option<usize> {
    let has_result = |run: &&Run| !matches!(run.outcome(), Conclusion::Unfinished(_) | SKIPPED);
    let results = newest_first.iter().filter(|run| is_own(run)).filter(has_result);
    let successes = results.take_while(|run| run.outcome() == SUCCESS && run.attempt() == 1);
    Some(successes.count()).filter(|count| *count >= NEVER_RED)
}
