//! The fields of GitHub's answers that are read. States stay text, since new ones may come.

mod actions;
mod checks;
mod pulls;
mod rules;

use derive_more::Display;
use jiff::Timestamp;
use serde::Deserialize;

use crate::tree::is_object_id;
pub use actions::{Job, Relevance, Run, Workflow};
pub use checks::{CheckRun, CommitStatus};
pub use pulls::{Pull, Review, User};
use rules::Protection;
pub(super) use rules::Rule;
pub use rules::{RequiredWorkflow, Requirement, Requirements};

/// The full id of a commit or a tree.
#[derive(Clone, Debug, Display, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Sha(String);

impl TryFrom<String> for Sha {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        is_object_id(&text).then(|| Self(text.to_ascii_lowercase())).ok_or("not a full SHA")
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

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Id {
    pub id: u64,
}

#[derive(Debug, Deserialize)]
pub struct Commit {
    pub sha: Sha,
    commit: Option<Record>,
}

#[derive(Debug, Deserialize)]
struct Record {
    committer: Option<Signature>,
}

#[derive(Debug, Deserialize)]
struct Signature {
    date: Option<String>,
}

impl Commit {
    /// When it was committed, where the answer says so. It reached its branch then or later.
    pub fn date(&self) -> Option<Timestamp> {
        self.commit.as_ref()?.committer.as_ref()?.date.as_ref()?.parse().ok()
    }
}

/// A row of a branch's history.
#[derive(Debug, Deserialize)]
pub struct LoggedCommit {
    pub sha: Sha,
    pub parents: Vec<Commit>,
    pub commit: Message,
}

#[derive(Debug, Deserialize)]
pub struct Message {
    pub message: String,
}

#[derive(Debug, Deserialize)]
pub struct Repository {
    pub id: u64,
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

/// One file, from the contents API.
#[derive(Debug, Deserialize)]
pub(super) struct File {
    /// In Base64, with line breaks.
    pub content: String,
}

pub const SUCCESS: Conclusion<'_> = Conclusion::Concluded("success");
pub const SKIPPED: Conclusion<'_> = Conclusion::Concluded("skipped");

/// How far a run, a job or a check run has come.
#[derive(Clone, Copy, Debug, Display, PartialEq)]
#[display("{}", _0.replace('_', " "))]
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
