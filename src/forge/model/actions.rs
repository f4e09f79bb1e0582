//! Workflows, their runs, and the jobs of those.

use jiff::Timestamp;
use serde::Deserialize;

use super::{Conclusion, Id, RequiredWorkflow, Sha};

#[derive(Debug, Deserialize)]
pub struct Workflow {
    pub id: u64,
    pub name: String,
    pub path: String,
    pub state: String,
    pub created_at: Timestamp,
    pub html_url: Option<String>,
}

/// What a run has to do with the commit that GitHub files it under.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relevance {
    /// The commit started it, and GitHub weighs it for a pull request.
    Check,
    /// It was started on that commit in another way, such as by hand or by a release.
    Requested,
    /// It is filed under the tip of a branch whatever it works on: a schedule, a comment, a bot.
    Incidental,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Run {
    pub id: u64,
    pub name: Option<String>,
    pub workflow_id: u64,
    pub path: Option<String>,
    pub workflow_url: Option<String>,
    pub event: String,
    pub head_sha: Sha,
    pub status: Option<String>,
    pub conclusion: Option<String>,
    pub run_attempt: Option<u32>,
    pub check_suite_id: Option<u64>,
    pub created_at: Timestamp,
    pub repository: Id,
    pub head_repository: Option<Id>,
    pub html_url: Option<String>,
}

impl Run {
    pub fn outcome(&self) -> Conclusion<'_> {
        Conclusion::of(self.status.as_deref(), self.conclusion.as_deref())
    }

    pub fn attempt(&self) -> u32 {
        self.run_attempt.unwrap_or(1)
    }

    pub fn relevance(&self) -> Relevance {
        match self.event.as_str() {
            "push" | "merge_group" | "deployment" | "deployment_status" => Relevance::Check,
            "pull_request" | "pull_request_review" | "pull_request_target" => Relevance::Check,
            "workflow_dispatch" | "release" | "create" => Relevance::Requested,
            // All of GitHub's own workflows have this event, Dependabot's and Copilot's too.
            "dynamic" => match self.file().and_then(|path| path.split('/').nth(1)) {
                Some("github-code-scanning" | "github-code-quality") => Relevance::Check,
                Some("pages") => Relevance::Requested,
                _ => Relevance::Incidental,
            },
            _ => Relevance::Incidental,
        }
    }

    /// The workflow's path. That of another repository's starts with `OWNER/REPO/`.
    pub fn file(&self) -> Option<&str> {
        self.path.as_deref()?.split('@').next()
    }

    /// A repository's own file at the same path is another workflow.
    pub fn is_of(&self, required: &RequiredWorkflow) -> bool {
        let is_imposed =
            self.workflow_url.as_ref().is_some_and(|url| url.contains("/required_workflows/"));
        self.file().is_some_and(|path| path.ends_with(&required.path))
            && (is_imposed || self.repository.id == required.repository_id)
    }

    /// Greater is newer. The API promises no order of its own.
    pub fn recency(&self) -> (Timestamp, u64) {
        (self.created_at, self.id)
    }
}

/// A job has the id of its check run.
#[derive(Debug, Deserialize)]
pub struct Job {
    pub id: u64,
    pub name: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub runner_name: Option<String>,
    pub html_url: Option<String>,
    #[serde(default)]
    pub steps: Vec<JobStep>,
}

/// One that failed under `continue-on-error` is a success here.
#[derive(Debug, Deserialize)]
pub struct JobStep {
    pub name: String,
    conclusion: Option<String>,
    started_at: Option<String>,
    completed_at: Option<String>,
}

impl JobStep {
    pub fn is(&self, conclusion: &str) -> bool {
        self.conclusion.as_deref() == Some(conclusion)
    }
}

impl Job {
    /// Whether a runner took it. A check that a step reports is listed as a job, and has none.
    pub fn has_log(&self) -> bool {
        !self.steps.is_empty() || self.runner_name.as_deref().is_some_and(|name| !name.is_empty())
    }

    /// The step that was running at both of these times, if only one was.
    pub fn step_during(&self, start: Timestamp, end: Timestamp) -> Option<&JobStep> {
        let time = |text: &Option<String>| text.as_deref()?.parse::<Timestamp>().ok();
        let ran = self.steps.iter().filter(|step| !step.is("skipped"));
        let spans = ran.filter_map(|it| Some((time(&it.started_at)?, time(&it.completed_at)?, it)));
        let spans: Vec<_> = spans.filter(|(from, to, _)| *from <= start && end <= *to).collect();
        // Times are whole seconds, so the step before it may have ended in the same one.
        let latest = spans.iter().map(|(from, ..)| *from).max()?;
        let mut steps = spans.iter().filter(|(from, ..)| *from == latest).map(|(.., step)| *step);
        steps.next().filter(|_| steps.next().is_none())
    }

    pub fn skipped_steps(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter(|step| step.is("skipped")).map(|step| &*step.name)
    }

    /// Whether a step was left out after one had failed.
    pub fn skipped_after_failure(&self) -> bool {
        let mut later = self.steps.iter().skip_while(|step| !step.is("failure"));
        later.any(|step| step.is("skipped") && !step.name.starts_with("Post "))
    }

    pub fn outcome(&self) -> Conclusion<'_> {
        Conclusion::of(Some(&self.status), self.conclusion.as_deref())
    }
}
