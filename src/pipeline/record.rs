//! What the journal holds. Every later release must read these.

use std::path::PathBuf;

use arcstr::ArcStr;
use derive_more::Display;
use serde::{Deserialize, Deserializer, Serialize};

pub use crate::plan::Task;
pub use crate::receipt::LogDigest;
use crate::report::{Allowance, Item, Report, Status, StoredReport, Verdict};

/// The version of the journal's format.
pub const SCHEMA: u32 = 1;

/// One line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    /// Its own number, from 1, so that a lost or repeated line shows.
    pub line: u64,
    /// Milliseconds since 1970.
    pub at: i64,
    #[serde(flatten)]
    pub record: Record,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "kebab-case")]
pub enum Record {
    Begun(Begun),
    /// What was not green before this may be tried again.
    Resumed,
    Started(Started),
    Judged(Box<Judged>),
    Fixed(Fixed),
    Asked(Question),
    Decided(Decided),
}

/// A key and a value of git's config.
pub type Setting = (String, String);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Begun {
    pub schema: u32,
    /// Random, so that a signed decision fits no other run.
    pub nonce: String,
    pub request: String,
    /// The top of the user's checkout.
    pub repository: PathBuf,
    /// The folder of the config, from there.
    pub folder: PathBuf,
    pub base: Commit,
    pub remotes: Vec<Setting>,
    pub identity: Vec<Setting>,
    pub strict: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub tree: String,
}

/// Written before the command starts, so a kill spends the try or the approval.
#[derive(Clone, Serialize, Deserialize)]
pub struct Started {
    /// Counts from 1, and names the copy and the log.
    pub attempt: usize,
    pub step: String,
    pub job: Job,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    /// The step's command and gate.
    Step,
    /// The same for the task at this position of the plan.
    Task(usize),
    Fix,
    /// The gate alone, to see what became of a delivery.
    Look,
    /// The step's checks at the base commit.
    Survey,
}

impl Job {
    pub fn task(self) -> Option<usize> {
        if let Self::Task(task) = self { Some(task) } else { None }
    }
}

/// The verdict of one attempt.
#[derive(Clone, Serialize, Deserialize)]
pub struct Judged {
    pub attempt: usize,
    #[serde(deserialize_with = "closed_again")]
    pub report: Report,
    pub tests_passed: u64,
    pub log: LogDigest,
    /// What a green gate adds to the run.
    #[serde(rename = "gain", default, skip_serializing_if = "Option::is_none")]
    pub product: Option<Product>,
}

impl Judged {
    pub fn is_green(&self) -> bool {
        self.report.verdict() == Verdict::Green
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Product {
    Plan(Vec<Task>),
    Work(Change),
    Committed(Commit),
    Landed(Commit),
}

/// The run's tree from here on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Change {
    pub tree: String,
    /// The protected paths in which it differs from the last tree that a person has seen.
    pub protected: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Fixed {
    pub attempt: usize,
    /// How the command ended, for people.
    pub outcome: String,
    pub log: LogDigest,
    /// Only after exit code 0.
    pub change: Option<Change>,
    /// Its answer, if that starts with `BLOCKED:`.
    pub blocked: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// Counts from 1.
    pub number: usize,
    pub step: String,
    pub tree: String,
    pub commit: String,
    pub why: Why,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Why {
    Approval,
    Protected(Vec<String>),
    /// With the answer of a `fix` that is blocked.
    Tries(Option<String>),
    /// The same, while these tests are missing or weakened.
    Lost {
        tests: Vec<LostTest>,
        blocked: Option<String>,
    },
    Again,
}

impl Question {
    /// The tests that this answer excuses.
    pub fn excused_by(&self, answer: Decision) -> impl Iterator<Item = &LostTest> {
        match (&self.why, answer) {
            (Why::Lost { tests, .. }, Decision::Approve) => tests.iter(),
            _ => [].iter(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostTest {
    /// The check that lost it, in a step that has several.
    pub check: Option<String>,
    pub name: String,
    pub status: Status,
    pub path: Option<ArcStr>,
    pub suite: Option<ArcStr>,
}

impl LostTest {
    pub fn of(check: Option<String>, item: &Item) -> Self {
        let Item { name, status, path, suite, .. } = item.clone();
        Self { check, name, status, path, suite }
    }

    /// Excuses this test alone, and only for this fault.
    pub fn allowance(&self, by: &str) -> Option<Allowance> {
        let mut item = Item::new(&self.name, self.status);
        (item.path, item.suite) = (self.path.clone(), self.suite.clone());
        let reason = format!("approved in this run ({by})").parse().ok()?;
        Some(Allowance { pattern: self.name.clone(), reason, only: Some(item) })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Decided {
    pub question: usize,
    pub answer: Decision,
    /// A principal of the approvers file, a GitHub login, or `unsigned`.
    pub by: String,
    pub proof: Proof,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[display(rename_all = "lowercase")]
pub enum Decision {
    Approve,
    Deny,
}

impl Decision {
    pub fn participle(self) -> &'static str {
        match self {
            Self::Approve => "approved",
            Self::Deny => "denied",
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    Unsigned,
    /// An armoured SSHSIG.
    Signature(String),
    /// The id of a review on GitHub.
    Review(u64),
}

fn closed_again<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Report, D::Error> {
    StoredReport::deserialize(deserializer)?.close().map_err(serde::de::Error::custom)
}
