//! Joins a commit's three lists, none of which holds the others, into one list of checks.

use std::collections::{HashMap, HashSet};

use crate::forge::model::{CheckRun, CommitStatus, Conclusion, Run};
use crate::report::{Item, Status};

pub struct Check {
    pub name: String,
    pub status: Status,
    /// What became of it, and who says so.
    pub detail: String,
    pub link: Option<String>,
    pub source: Source,
    /// The id of the workflow that it belongs to.
    pub workflow: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    CheckRun {
        id: u64,
        app: Option<u64>,
        suite: Option<u64>,
    },
    /// The app is known only if the status shows its picture.
    Status {
        app: Option<u64>,
    },
    /// A workflow run that its check runs do not account for.
    Run,
}

impl Check {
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

fn name_of(run: &Run) -> String {
    let name = run.name.clone().filter(|name| !name.is_empty());
    name.unwrap_or_else(|| format!("workflow {}", run.workflow_id))
}

/// The runs of a commit, with the newest of each workflow and event marked.
pub struct Runs<'a> {
    all: &'a [Run],
    newest: HashMap<(u64, &'a str), &'a Run>,
}

impl<'a> Runs<'a> {
    pub fn new(all: &'a [Run]) -> Self {
        let mut oldest_first: Vec<_> = all.iter().collect();
        oldest_first.sort_by_key(|run| run.recency());
        Self { all, newest: oldest_first.into_iter().map(|run| (Self::key(run), run)).collect() }
    }

    fn key(run: &'a Run) -> (u64, &'a str) {
        (run.workflow_id, &run.event)
    }

    fn successor(&self, run: &'a Run) -> Option<&'a Run> {
        self.newest.get(&Self::key(run)).copied().filter(|newest| newest.id != run.id)
    }

    /// The workflows whose failure gave way to a run that did nothing.
    pub fn failures_behind_skips(&self) -> Vec<String> {
        let is_skipped = |run: &Run| status_of(run.outcome()) == Status::Skipped;
        let failed = self.all.iter().filter(|run| run.outcome().is_failure());
        failed.filter(|run| self.successor(run).is_some_and(is_skipped)).map(name_of).collect()
    }

    /// The check runs that still count, and each run that says more than its check runs do.
    pub fn checks(&self, check_runs: &[CheckRun]) -> Vec<Check> {
        let by_suite: HashMap<_, _> =
            self.all.iter().filter_map(|run| Some((run.check_suite_id?, run))).collect();
        let mut shown: HashMap<u64, HashSet<Status>> = HashMap::new();
        let mut checks = Vec::new();
        for check_run in check_runs {
            let run = check_run.check_suite.and_then(|suite| by_suite.get(&suite.id).copied());
            if run.is_none_or(|run| self.successor(run).is_none()) {
                let check = of_check_run(check_run, run);
                run.iter()
                    .for_each(|run| _ = shown.entry(run.id).or_default().insert(check.status));
                checks.push(check);
            }
        }
        let current = self.all.iter().filter(|run| self.successor(run).is_none());
        checks.extend(current.filter_map(|run| of_run(run, shown.get(&run.id))));
        checks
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
        source: Source::CheckRun {
            id: check_run.id,
            app: app.map(|app| app.id),
            suite: check_run.check_suite.map(|suite| suite.id),
        },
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
    let (link, workflow) = (run.html_url.clone(), Some(run.workflow_id));
    Some(Check { name: name_of(run), status, detail, link, workflow, source: Source::Run })
}

pub fn of_status(status: CommitStatus) -> Check {
    let app = status
        .avatar_url
        .as_deref()
        .and_then(|picture| picture.split_once("/in/")?.1.split('?').next()?.parse().ok());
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
        source: Source::Status { app },
    }
}
