//! The fields of GitHub's answers that are read. States stay text, since new ones may come.

mod actions;
mod checks;
mod pulls;
mod rules;

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};

pub use actions::{Job, Relevance, Run, Workflow};
pub use checks::{CheckRun, CommitStatus};
pub use pulls::{Pull, Review, User};
use rules::Protection;
pub(super) use rules::Rule;
pub use rules::{RequiredWorkflow, Requirement, Requirements};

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

fn parsed<'de, D: Deserializer<'de>, T: std::str::FromStr<Err: fmt::Display>>(
    deserializer: D,
) -> Result<T, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}
