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
    pub html_url: Option<String>,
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

    /// A repository's own file at the same path is another workflow.
    pub fn is_of(&self, required: &RequiredWorkflow) -> bool {
        let is_imposed =
            self.workflow_url.as_ref().is_some_and(|url| url.contains("/required_workflows/"));
        // The path may come as `OWNER/REPO/PATH@REF`.
        let path = self.path.as_deref().and_then(|path| path.split('@').next());
        path.is_some_and(|path| path.ends_with(&required.path))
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
}

impl CheckRun {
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
    /// False when it has conflicts. Rows of a list lack it.
    pub mergeable: Option<bool>,
    merged: Option<bool>,
    merged_at: Option<String>,
    /// Until the merge it is a trial merge, so it is reached only through [`Pull::landed`].
    merge_commit_sha: Option<String>,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn is_merged(&self) -> bool {
        self.merged.unwrap_or(self.merged_at.is_some())
    }

    /// The merge commit, the squash, or the last rebased commit.
    pub fn landed(&self) -> Option<Sha> {
        self.merge_commit_sha.clone().filter(|_| self.is_merged())?.try_into().ok()
    }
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
