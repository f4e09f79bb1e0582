//! The fields of GitHub's answers that are read. States stay text, since new ones may come.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};

/// The full id of a commit or a tree.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Sha(String);

impl TryFrom<String> for Sha {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_full = matches!(text.len(), 40 | 64) && text.bytes().all(|b| b.is_ascii_hexdigit());
        is_full.then(|| Self(text.to_ascii_lowercase())).ok_or("not a full SHA")
    }
}

impl Sha {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..7]
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Id {
    pub id: u64,
}

#[derive(Debug, Deserialize)]
pub struct Commit {
    pub sha: Sha,
}

/// A row of a branch's history.
#[derive(Debug, Deserialize)]
pub struct LoggedCommit {
    pub sha: Sha,
    pub parents: Vec<Commit>,
    commit: Message,
}

#[derive(Debug, Deserialize)]
struct Message {
    message: String,
}

impl LoggedCommit {
    pub fn message(&self) -> &str {
        &self.commit.message
    }
}

#[derive(Debug, Deserialize)]
pub struct Repository {
    pub id: u64,
    #[serde(deserialize_with = "parsed")]
    pub full_name: super::Repo,
    pub default_branch: String,
    #[serde(default)]
    pub archived: bool,
    #[serde(default)]
    pub disabled: bool,
}

#[derive(Debug, Deserialize)]
pub struct Branch {
    pub name: String,
    pub commit: Commit,
    pub(super) protection: Option<Protection>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Protection {
    pub required_status_checks: Option<ProtectedChecks>,
}

#[derive(Debug, Deserialize)]
pub(super) struct ProtectedChecks {
    pub enforcement_level: Option<String>,
    #[serde(default)]
    pub contexts: Vec<String>,
    #[serde(default)]
    pub checks: Vec<Requirement>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Rule {
    #[serde(rename = "type")]
    pub kind: String,
    pub parameters: Option<RuleParameters>,
}

#[derive(Debug, Deserialize)]
pub(super) struct RuleParameters {
    pub required_status_checks: Option<Vec<Requirement>>,
    pub workflows: Option<Vec<RequiredWorkflow>>,
}

/// What a branch's protection and rulesets ask for.
#[derive(Debug, Default)]
pub struct Requirements {
    pub checks: Vec<Requirement>,
    pub workflows: Vec<RequiredWorkflow>,
}

/// A workflow that a ruleset starts on each pull request, often from another repository.
#[derive(Debug, Deserialize)]
pub struct RequiredWorkflow {
    pub path: String,
    repository_id: u64,
}

/// A check that must pass.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Requirement {
    pub context: String,
    /// The app that must report it, if any one must.
    #[serde(default, rename = "app_id", alias = "integration_id", deserialize_with = "one_app")]
    pub app: Option<u64>,
}

/// A file or a folder, from either the contents or the trees API.
#[derive(Debug, Deserialize)]
pub(super) struct Entry {
    pub path: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub sha: Sha,
}

#[derive(Debug, Deserialize)]
pub(super) struct Tree {
    pub tree: Vec<Entry>,
    pub truncated: bool,
}

#[derive(Debug, Deserialize)]
pub struct Workflow {
    pub id: u64,
    pub name: String,
    pub path: String,
    pub state: String,
    #[serde(deserialize_with = "parsed")]
    pub created_at: Timestamp,
    pub html_url: Option<String>,
}

/// One file, from the contents API.
#[derive(Debug, Deserialize)]
pub(super) struct File {
    /// In Base64, with line breaks.
    pub content: String,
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
    path: Option<String>,
    workflow_url: Option<String>,
    pub event: String,
    pub status: Option<String>,
    pub conclusion: Option<String>,
    pub run_attempt: Option<u32>,
    pub check_suite_id: Option<u64>,
    #[serde(deserialize_with = "parsed")]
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
            "push"
            | "pull_request"
            | "pull_request_review"
            | "pull_request_target"
            | "merge_group"
            | "deployment"
            | "deployment_status" => Relevance::Check,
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
}

impl Job {
    pub fn outcome(&self) -> Conclusion<'_> {
        Conclusion::of(Some(&self.status), self.conclusion.as_deref())
    }
}

#[derive(Debug, Deserialize)]
pub struct CheckRun {
    pub id: u64,
    pub name: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub check_suite: Option<Id>,
    pub app: Option<App>,
    pub html_url: Option<String>,
    external_id: Option<String>,
    started_at: Option<String>,
}

impl CheckRun {
    /// Whether it has the UUID that Actions gives a job. One that a step made has its maker's id.
    pub fn is_job(&self) -> bool {
        let groups = self.external_id.as_deref().unwrap_or_default().split('-');
        groups.map(str::len).eq([8, 4, 4, 4, 12])
    }

    /// Greater is newer.
    pub fn recency(&self) -> (Option<Timestamp>, u64) {
        (self.started_at.as_deref().and_then(|time| time.parse().ok()), self.id)
    }

    pub fn outcome(&self) -> Conclusion<'_> {
        Conclusion::of(Some(&self.status), self.conclusion.as_deref())
    }
}

#[derive(Debug, Deserialize)]
pub struct App {
    pub id: u64,
    pub name: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct CommitStatus {
    pub context: String,
    pub state: String,
    pub description: Option<String>,
    pub target_url: Option<String>,
    pub avatar_url: Option<String>,
}

/// How far a run, a job or a check run has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conclusion<'a> {
    Unfinished(&'a str),
    Concluded(&'a str),
}

impl<'a> Conclusion<'a> {
    fn of(status: Option<&'a str>, conclusion: Option<&'a str>) -> Self {
        match (status, conclusion) {
            (Some("completed") | None, _) => Self::Concluded(conclusion.unwrap_or("no conclusion")),
            (Some(status), _) => Self::Unfinished(status),
        }
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Concluded("failure" | "timed_out" | "startup_failure"))
    }
}

impl fmt::Display for Conclusion<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Unfinished(word) | Self::Concluded(word)) = self;
        f.pad(&word.replace('_', " "))
    }
}

#[derive(Debug, Deserialize)]
pub struct Pull {
    pub number: u64,
    pub state: String,
    pub head: Side,
    pub base: Side,
    stack: Option<Stack>,
    /// False when it has conflicts, and absent while GitHub finds out. Rows of a list lack it.
    pub mergeable: Option<bool>,
    merged: Option<bool>,
    pub merged_at: Option<String>,
    /// [`Pull::test_merge`] until the merge, and then [`Pull::landed`].
    merge_commit_sha: Option<String>,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn is_merged(&self) -> bool {
        self.merged.unwrap_or(self.merged_at.is_some())
    }

    /// The branch whose rules it must meet. Each layer of a stack meets those of the stack's base.
    pub fn ruling_branch(&self) -> &str {
        self.stack.as_ref().map_or(&self.base.branch, |stack| &stack.base.branch)
    }

    pub fn has_conflicts(&self) -> bool {
        self.is_open() && self.mergeable == Some(false)
    }

    /// The head merged into the base, on which some CI services report.
    pub fn test_merge(&self) -> Option<Sha> {
        let exists = self.is_open() && !self.has_conflicts();
        self.merge_commit_sha.clone().filter(|_| exists)?.try_into().ok()
    }

    /// The merge commit, the squash, or the last rebased commit.
    pub fn landed(&self) -> Option<Sha> {
        self.merge_commit_sha.clone().filter(|_| self.is_merged())?.try_into().ok()
    }
}

#[derive(Debug, Deserialize)]
struct Stack {
    base: StackBase,
}

#[derive(Debug, Deserialize)]
struct StackBase {
    #[serde(rename = "ref")]
    branch: String,
}

#[derive(Debug, Deserialize)]
pub struct Side {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: Sha,
}

#[derive(Debug, Deserialize)]
pub struct Review {
    /// `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED`, `PENDING` or `DISMISSED`.
    pub state: String,
    pub user: Option<User>,
    /// GitHub may move it to a newer head than the one that was reviewed.
    pub commit_id: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct User {
    pub login: String,
}

fn parsed<'de, D: Deserializer<'de>, T: std::str::FromStr<Err: fmt::Display>>(
    deserializer: D,
) -> Result<T, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

/// Both null and -1 stand for any app.
fn one_app<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    Ok(Option::<i64>::deserialize(deserializer)?.and_then(|id| id.try_into().ok()))
}
