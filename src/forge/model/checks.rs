//! The check runs and statuses of a commit.

use jiff::Timestamp;
use serde::Deserialize;

use super::{Conclusion, Id};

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
