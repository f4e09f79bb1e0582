//! What a sweep found each workflow to be.

use jiff::Timestamp;

use crate::forge::model::{Job, Run};
use crate::forge::{Failure, Repo};
use crate::report::{Reason, Status};

pub struct Finding {
    pub status: Status,
    pub why: String,
    /// The run that decided, in the attempt that did.
    pub run: Option<Run>,
    /// Its jobs, if they were read.
    pub jobs: Option<Vec<Job>>,
    /// How many of its latest runs all succeeded, if they are enough to remark on.
    pub never_red: Option<usize>,
    pub doubt: Option<Reason>,
}

impl Finding {
    pub fn new(status: Status, why: impl Into<String>) -> Self {
        Self { status, why: why.into(), run: None, jobs: None, never_red: None, doubt: None }
    }

    pub fn by(self, run: Run) -> Self {
        Self { run: Some(run), ..self }
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.run.as_ref().map(|run| run.created_at)
    }

    pub fn unreadable(failure: Failure) -> Self {
        let finding = Self::new(Status::Unreadable, "its runs or its file could not be read");
        Self { doubt: Some(failure.reason), ..finding }
    }
}

pub struct Row<'a> {
    pub repo: &'a Repo,
    pub name: &'a str,
    pub link: Option<String>,
    pub finding: Finding,
}
