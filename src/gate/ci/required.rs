//! Required checks must be there and pass. GitHub itself lets a skipped one through.

use super::checks::{ACTIONS, Check, Source};
use crate::forge::model::{RequiredWorkflow, Requirement, Run};
use crate::report::{Item, Status};

#[derive(Default)]
pub struct Demands {
    pub checks: Vec<Required>,
    pub runs: Vec<RequiredRun>,
    /// The base of each open pull request, with the date of its last commit.
    pub bases: Vec<(String, jiff::Timestamp)>,
}

pub struct Required {
    pub check: Requirement,
    /// Who asks for it.
    pub by: String,
}

impl Required {
    pub fn by_flag(name: &str) -> Self {
        Self { check: Requirement { context: name.to_owned(), app: None }, by: "--require".into() }
    }

    pub fn is_met_by(&self, check: &Check) -> bool {
        let has_name = match check.source {
            // To GitHub, a status's context is the same in either case.
            Source::Status { .. } => check.name.to_lowercase() == self.check.context.to_lowercase(),
            _ => check.name == self.check.context,
        };
        has_name
            && match (self.check.app, check.source) {
                (None, _) => true,
                (Some(wanted), Source::Status { app: None }) => wanted != ACTIONS,
                (wanted, Source::CheckRun { app, .. } | Source::Status { app }) => wanted == app,
                (Some(_), Source::Run) => false,
            }
    }

    /// Whether it is tied to an app, and met only by a status that does not show who set it.
    pub fn is_taken_on_trust(&self, checks: &[Check]) -> bool {
        let mut meeting = checks.iter().filter(|check| self.is_met_by(check)).peekable();
        self.check.app.is_some()
            && meeting.peek().is_some()
            && meeting.all(|check| check.source == Source::Status { app: None })
    }

    /// Fails each skipped check that it names, unless the same job ran for another event.
    pub fn refuse_skips(&self, checks: &mut [Check]) {
        let workflow_of = |check: &Check| match check.source {
            Source::CheckRun { .. } => check.workflow.zip(check.run),
            _ => None,
        };
        let has_run = |check: &&Check| matches!(check.status, Status::Passed | Status::Pending);
        let meeting = checks.iter().filter(|check| self.is_met_by(check));
        let ran_in: Vec<_> = meeting.filter(has_run).filter_map(workflow_of).collect();
        for check in checks.iter_mut().filter(|check| check.status == Status::Skipped) {
            let ran_elsewhere = workflow_of(check).is_some_and(|(workflow, run)| {
                ran_in.iter().any(|other| other.0 == workflow && other.1 != run)
            });
            if self.is_met_by(check) && !ran_elsewhere {
                check.status = Status::Failed;
                check.detail = format!("required by {}, but {}", self.by, check.detail);
            }
        }
    }

    pub fn missing(&self, checks: &[Check]) -> Item {
        let name = &self.check.context;
        let item = Item::new(name, Status::Missing);
        let (by, mut names) = (&self.by, checks.iter().map(|check| &check.name));
        if let Some(app) = self.check.app.filter(|_| names.clone().any(|other| other == name)) {
            return item.detail(format!("required by {by} from app {app}, and came from another"));
        }
        // A matrix adds its values to a job's name, and a reusable workflow adds its caller.
        let is_variant = |other: &&String| {
            other.eq_ignore_ascii_case(name)
                || other.strip_prefix(name).is_some_and(|rest| rest.starts_with(" ("))
                || other.split(" / ").any(|part| part == name)
        };
        let help =
            names.find(is_variant).map(|other| format!("names are exact; there is `{other}`"));
        item.detail(format!("required by {by}, and not reported")).help(help.unwrap_or_default())
    }
}

/// A whole workflow that must have run. Its jobs are judged like any others.
pub struct RequiredRun {
    pub workflow: RequiredWorkflow,
    pub by: String,
}

impl RequiredRun {
    pub fn missing<'a>(
        &self,
        runs: &[Run],
        mut checks: impl Iterator<Item = &'a Check>,
    ) -> Option<Item> {
        let own = runs.iter().filter(|run| run.is_of(&self.workflow));
        let ids: Vec<_> = own.map(|run| Some(run.workflow_id)).collect();
        if checks.any(|check| ids.contains(&check.workflow) && check.status != Status::Skipped) {
            return None;
        }
        let what = if ids.is_empty() { "and it has no run" } else { "but none of its jobs ran" };
        let detail = format!("a workflow required by {}, {what}", self.by);
        Some(Item::new(&self.workflow.path, Status::Missing).detail(detail))
    }
}
