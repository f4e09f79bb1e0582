//! `[pipeline]`: what holds for every step of a run.

use std::path::{Path, PathBuf};

use derive_more::Display;
use serde::Deserialize;

use super::{GateTable, Step, Table};
use crate::report::{Reason, Untrusted};
use crate::tree::joined_within;

#[derive(Clone)]
pub struct Pipeline {
    /// An OpenSSH allowed-signers file of the base commit.
    pub approvers: Option<InnerPath>,
    /// GitHub logins.
    pub reviewers: Vec<String>,
    /// As written, so one may start with `~`.
    pub writable: Vec<String>,
    pub carry: Vec<InnerPath>,
    pub sandbox: bool,
    pub steps: Vec<Step>,
    table: Table,
}

/// A path from the folder of the config, which may not leave the repository.
#[derive(Clone, Deserialize, Display)]
#[serde(try_from = "String")]
pub struct InnerPath(String);

impl TryFrom<String> for InnerPath {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() || text.starts_with(['/', '~']) {
            return Err("write a path inside the repository, from the folder of this file");
        }
        Ok(Self(text))
    }
}

impl InnerPath {
    /// From the top of the repository, in which `folder` holds the config. `None` if that is
    /// outside, or the top itself.
    pub fn below(&self, folder: &Path) -> Option<PathBuf> {
        joined_within(folder, Path::new(&self.0)).filter(|path| path.file_name().is_some())
    }
}

impl Pipeline {
    pub(super) fn read(
        mut table: Table,
        step_tables: Vec<Table>,
        checks: &[(String, GateTable)],
    ) -> Result<Self, Untrusted> {
        let mut pipeline = Self {
            approvers: table.take("approvers")?,
            reviewers: table.take_list("reviewers")?,
            writable: table.take_list("writable")?,
            carry: table.take_list("carry")?,
            sandbox: table.take("sandbox")?.unwrap_or(true),
            steps: Vec::new(),
            table,
        };
        pipeline.table.refuse_other_keys(&[])?;
        for login in &mut pipeline.reviewers {
            *login = login.trim().trim_start_matches('@').to_owned();
        }
        if pipeline.reviewers.iter().any(|login| login.is_empty() || login.contains([' ', '/'])) {
            let error = pipeline.error("reviewers", "this is not a list of GitHub logins");
            return Err(error.help("name each person, as in reviewers = [\"octocat\"]").into());
        }
        if pipeline.writable.iter().any(|path| path.trim().is_empty()) {
            return Err(pipeline.error("writable", "`writable` has a blank path").into());
        }
        for table in step_tables {
            let step = Step::read(table, &pipeline.steps, pipeline.sandbox, checks)?;
            pipeline.steps.push(step);
        }
        Ok(pipeline)
    }

    /// Whether a decision must prove who made it.
    pub fn names_approvers(&self) -> bool {
        self.approvers.is_some() || !self.reviewers.is_empty()
    }

    pub fn is_reviewer(&self, login: &str) -> bool {
        self.reviewers.iter().any(|reviewer| reviewer.eq_ignore_ascii_case(login))
    }

    /// An error that shows the line of a key.
    pub fn error(&self, key: &str, problem: &str) -> Reason {
        self.table.error(key, problem)
    }
}
