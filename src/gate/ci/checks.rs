//! Joins a commit's three lists, none of which holds the others, into one list of checks.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::forge::model::{CheckRun, CommitStatus, Conclusion, Relevance, Run};
use crate::report::{Item, Status};

/// The id of GitHub Actions on github.com. Its jobs are check runs, never commit statuses.
pub const ACTIONS: u64 = 15368;

pub struct Check {
    pub name: String,
    pub status: Status,
    /// What became of it, and who says so.
    pub detail: String,
    pub link: Option<String>,
    pub source: Source,
    /// The id of the workflow that it belongs to.
    pub workflow: Option<u64>,
    /// The id of that workflow's run.
    pub run: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    CheckRun {
        id: u64,
        app: Option<u64>,
    },
    /// The app is known only if the status shows its picture.
    Status {
        app: Option<u64>,
    },
    /// A workflow run that its check runs do not account for.
    Run,
}

impl Check {
    /// Something that a run shows, and no check run does.
    pub fn for_run(run: &Run, name: String, status: Status, detail: String) -> Self {
        let (link, workflow) = (run.html_url.clone(), Some(run.workflow_id));
        Self { name, status, detail, link, workflow, run: Some(run.id), source: Source::Run }
    }

    pub fn into_item(self) -> Item {
        let link = self.link.filter(|_| !matches!(self.status, Status::Passed | Status::Skipped));
        let detail = link.map_or(self.detail.clone(), |link| format!("{}\n{link}", self.detail));
        Item::new(self.name, self.status).detail(detail)
    }
}

fn status_of(outcome: Conclusion<'_>) -> Status {
    match outcome {
        Conclusion::Unfinished(_) => Status::Pending,
        Conclusion::Concluded("success") => Status::Passed,
        Conclusion::Concluded("skipped" | "neutral") => Status::Skipped,
        Conclusion::Concluded("cancelled" | "action_required" | "stale") => Status::Failed,
        _ if outcome.is_failure() => Status::Failed,
        Conclusion::Concluded(_) => Status::Unknown,
    }
}

pub fn name_of(run: &Run) -> String {
    let name = run.name.clone().filter(|name| !name.is_empty());
    name.unwrap_or_else(|| format!("workflow {}", run.workflow_id))
}

/// The runs that are filed under a commit. Of those that examined it, the newest of each workflow
/// and event counts.
pub struct Runs<'a> {
    all: &'a [Run],
    by_suite: HashMap<u64, &'a Run>,
    newest: HashMap<(u64, &'a str), &'a Run>,
    /// Whether a workflow that examined the commit ran more than once.
    has_repeats: bool,
}

impl<'a> Runs<'a> {
    /// For a pull request, GitHub does not weigh a run that was started by hand.
    pub fn new(all: &'a [Run], is_for_pull: bool) -> Self {
        let examines = |run: &&Run| match run.relevance() {
            Relevance::Check => true,
            Relevance::Requested => !is_for_pull,
            Relevance::Incidental => false,
        };
        let mut oldest_first: Vec<_> = all.iter().filter(examines).collect();
        oldest_first.sort_by_key(|run| run.recency());
        let newest: HashMap<_, _> = oldest_first.iter().map(|run| (Self::key(run), *run)).collect();
        Self {
            all,
            by_suite: all.iter().filter_map(|run| Some((run.check_suite_id?, run))).collect(),
            has_repeats: newest.len() < oldest_first.len()
                || oldest_first.iter().any(|run| run.attempt() > 1),
            newest,
        }
    }

    fn key(run: &'a Run) -> (u64, &'a str) {
        (run.workflow_id, &run.event)
    }

    fn counts(&self, run: &'a Run) -> bool {
        self.newest.get(&Self::key(run)).is_some_and(|newest| newest.id == run.id)
    }

    pub fn of(&self, check_run: &CheckRun) -> Option<&'a Run> {
        self.by_suite.get(&check_run.check_suite?.id).copied()
    }

    /// The runs that say nothing of the commit.
    pub fn left_out(&self) -> impl Iterator<Item = &'a Run> {
        self.all.iter().filter(|run| !self.newest.contains_key(&Self::key(run)))
    }

    /// The workflows whose failure gave way to a run that did nothing.
    pub fn failures_behind_skips(&self) -> Vec<String> {
        let is_skipped = |run: &&Run| status_of(run.outcome()) == Status::Skipped;
        let failed = self.all.iter().filter(|run| run.outcome().is_failure());
        let hidden = failed.filter(|run| self.newest.get(&Self::key(run)).is_some_and(is_skipped));
        hidden.map(name_of).collect()
    }

    /// The check runs that still count.
    pub fn check_runs(&self, check_runs: &[CheckRun]) -> Vec<Check> {
        // A step's check run, such as a test reporter's, lands in any suite of Actions. So its
        // suite says nothing, and only a later one of its name from a repeated run replaces it.
        let is_from_step = |check_run: &&CheckRun| {
            let is_actions = check_run.app.as_ref().is_some_and(|app| app.id == ACTIONS);
            !check_run.is_job() && (is_actions || self.of(check_run).is_some())
        };
        let (mut from_steps, others): (Vec<_>, Vec<_>) = check_runs.iter().partition(is_from_step);
        if self.has_repeats {
            from_steps.sort_by_key(|check_run| (&check_run.name, Reverse(check_run.recency())));
            from_steps.dedup_by_key(|check_run| &check_run.name);
        }
        let others = others.into_iter().map(|check_run| (check_run, self.of(check_run)));
        let current = others.filter(|(_, run)| run.is_none_or(|run| self.counts(run)));
        let all = current.chain(from_steps.into_iter().map(|check_run| (check_run, None)));
        all.map(|(check_run, run)| of_check_run(check_run, run)).collect()
    }

    /// Each run that says more than its jobs among `checks` do.
    pub fn unexplained(&self, checks: &[Check]) -> Vec<Check> {
        let mut shown: HashMap<Option<u64>, HashSet<Status>> = HashMap::new();
        for check in checks {
            shown.entry(check.run).or_default().insert(check.status);
        }
        let current = self.all.iter().filter(|run| self.counts(run));
        current.filter_map(|run| of_run(run, shown.get(&Some(run.id)))).collect()
    }
}

fn of_check_run(check_run: &CheckRun, run: Option<&Run>) -> Check {
    let (outcome, app) = (check_run.outcome(), check_run.app.as_ref());
    let place = match (run, app.and_then(|app| app.name.as_ref())) {
        (Some(run), _) => format!(", in {} on {}", name_of(run), run.event),
        (None, Some(app)) => format!(", from {app}"),
        (None, None) => String::new(),
    };
    Check {
        name: check_run.name.clone(),
        status: status_of(outcome),
        detail: format!("{outcome}{place}"),
        link: check_run.html_url.clone(),
        workflow: run.map(|run| run.workflow_id),
        run: run.map(|run| run.id),
        source: Source::CheckRun { id: check_run.id, app: app.map(|app| app.id) },
    }
}

/// `shown` holds the statuses of the run's check runs. A job has none until the jobs that it needs
/// have ended, and none at all if it could not be started.
fn of_run(run: &Run, shown: Option<&HashSet<Status>>) -> Option<Check> {
    let (outcome, status) = (run.outcome(), status_of(run.outcome()));
    let (status, detail) = match (status, shown) {
        (Status::Passed, None) => (Status::Skipped, format!("{outcome}, but it ran no job")),
        (_, None) if outcome == Conclusion::Concluded("action_required") => {
            (status, "the workflow waits for a maintainer's approval".to_owned())
        }
        (_, None) => (status, format!("{outcome}, with no job")),
        (Status::Passed | Status::Skipped, Some(_)) => return None,
        (_, Some(shown)) if shown.contains(&status) || shown.contains(&Status::Pending) => {
            return None;
        }
        (Status::Pending, Some(_)) => (status, format!("{outcome}; more jobs may follow")),
        (_, Some(_)) => (status, format!("{outcome}, although none of its jobs says so")),
    };
    Some(Check::for_run(run, name_of(run), status, detail))
}

pub fn of_status(status: CommitStatus) -> Check {
    let app_of = |picture: String| picture.split_once("/in/")?.1.split('?').next()?.parse().ok();
    let description = status.description.filter(|text| !text.trim().is_empty());
    Check {
        name: status.context,
        status: match status.state.as_str() {
            "success" => Status::Passed,
            "pending" => Status::Pending,
            "failure" | "error" => Status::Failed,
            _ => Status::Unknown,
        },
        detail: description
            .map_or(status.state.clone(), |text| format!("{}: {text}", status.state)),
        link: status.target_url,
        workflow: None,
        run: None,
        source: Source::Status { app: status.avatar_url.and_then(app_of) },
    }
}
