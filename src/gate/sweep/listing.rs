//! All the workflows of one repository, counted before any is judged.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use super::finding::{Finding, Row};
use super::history::History;
use crate::forge::model::{Repository, Sha, Workflow};
use crate::forge::{Failure, GitHub, Repo};
use crate::report::{Reason, Status};
use crate::workflow;

const FOLDER: &str = ".github/workflows";

pub struct Listing {
    pub repo: Repo,
    /// Whether the list was read, and is empty.
    pub lists_no_workflow: bool,
    pub doubt: Option<Reason>,
    pub note: Option<String>,
    workflows: Vec<Workflow>,
    /// Absent if it did not resolve.
    pub branch: Option<String>,
    tip: Option<Sha>,
    /// Only the default branch has schedules.
    pub is_default: bool,
    /// The files in the folder, if they could be listed.
    files: Option<BTreeSet<String>>,
}

/// One thing to classify.
pub struct Entry<'a> {
    listing: &'a Listing,
    pub name: &'a str,
    /// `None` for a file that GitHub has no workflow for.
    pub record: Option<&'a Workflow>,
}

impl Listing {
    pub fn take(github: &GitHub, repository: &Repository, branch: Option<&str>) -> Self {
        let mut listing = Self {
            repo: repository.full_name.clone(),
            lists_no_workflow: false,
            doubt: None,
            note: None,
            workflows: Vec::new(),
            branch: None,
            tip: None,
            is_default: false,
            files: None,
        };
        let listed = listing.list(github, repository, branch);
        listing.doubt = listed.err().map(|doubt| doubt.within(&listing.repo.to_string()));
        listing
    }

    fn list(
        &mut self,
        github: &GitHub,
        repository: &Repository,
        asked: Option<&str>,
    ) -> Result<(), Reason> {
        self.workflows = github.workflows(&self.repo).map_err(|failure| failure.reason)?;
        self.lists_no_workflow = self.workflows.is_empty();
        // A missing folder and a missing branch are both 404, so the branch is asked for first.
        let default = &repository.default_branch;
        let name = asked.unwrap_or(default);
        let branch = match github.branch(&self.repo, name) {
            // A repository with no commit has no branch either.
            Err(failure) if failure.is_not_found() && asked.is_none() && self.lists_no_workflow => {
                return Ok(());
            }
            Err(failure) if failure.is_not_found() => {
                let reason =
                    failure.reason.within(&format!("the branch `{name}` does not resolve"));
                return Err(reason.help(format!("check its name; the default branch is {default}")));
            }
            branch => branch.map_err(|failure| failure.reason)?,
        };
        if branch.name != name {
            self.note = Some(format!("{}: `{name}` is now called `{}`", self.repo, branch.name));
        }
        (self.tip, self.is_default) = (Some(branch.commit.sha.clone()), branch.name == *default);
        self.branch = Some(branch.name);
        let files = github.files(&self.repo, &branch.commit.sha, FOLDER);
        self.files = Some(files.map_err(|failure| failure.reason)?.into_iter().collect());
        Ok(())
    }

    pub fn title(&self) -> String {
        let repo = &self.repo;
        self.branch.as_ref().map_or(repo.to_string(), |branch| format!("{repo} on {branch}"))
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let recorded: HashSet<_> = self.workflows.iter().map(|workflow| &workflow.path).collect();
        let is_workflow = |path: &&String| path.ends_with(".yml") || path.ends_with(".yaml");
        let files = self.files.iter().flatten().filter(is_workflow);
        let unrecorded = files.filter(move |path| !recorded.contains(path));
        let of_records = self.workflows.iter().map(|it| {
            let name = if it.name.is_empty() { &it.path } else { &it.name };
            Entry { listing: self, name, record: Some(it) }
        });
        of_records.chain(unrecorded.map(|name| Entry { listing: self, name, record: None }))
    }

    /// By state, then by file, then by runs.
    fn classify(&self, github: &GitHub, workflow: &Workflow, oldest: Option<Timestamp>) -> Finding {
        let disabled = |why| Finding::new(Status::Disabled, why);
        match workflow.state.as_str() {
            "active" => {}
            "deleted" => return Finding::new(Status::Deleted, "it was deleted"),
            "disabled_manually" => return disabled("switched off by hand"),
            "disabled_inactivity" => return disabled("switched off after 60 idle days"),
            "disabled_fork" => return disabled("switched off, as in any new fork"),
            state if state.starts_with("disabled") => return disabled(state),
            state => return Finding::new(Status::Unknown, format!("its state is `{state}`")),
        }
        let Some(branch) = &self.branch else {
            return Finding::new(Status::Unreadable, "the branch could not be read");
        };
        // GitHub's own workflows, such as Dependabot's, have a path elsewhere and no file.
        let path = &workflow.path;
        let needs_file = path.strip_prefix(FOLDER).is_some_and(|rest| rest.starts_with('/'));
        if needs_file && self.files.as_ref().is_some_and(|files| !files.contains(path)) {
            return Finding::new(Status::Orphaned, format!("{path} is not on {branch}"));
        }
        let history = History { github, repo: &self.repo, workflow: workflow.id, branch, oldest };
        let judged = history.judge().and_then(|(finding, has_run)| {
            let is_overdue = oldest.is_some_and(|oldest| workflow.created_at < oldest)
                && !has_run
                && needs_file
                && matches!(finding.status, Status::NoRuns | Status::Skipped | Status::Passed);
            // GitHub removes old runs, so a schedule that stopped firing ends up with none.
            Ok(if is_overdue && self.is_default && self.file(github, path)?.is_scheduled {
                Finding::new(Status::Stale, "it has a schedule, and no run of it is left")
            } else {
                finding
            })
        });
        let finding = judged.unwrap_or_else(Finding::unreadable);
        let may_be_orphaned = needs_file && self.files.is_none();
        if may_be_orphaned && !matches!(finding.status, Status::Failed | Status::Unreadable) {
            return Finding::new(Status::Unreadable, "the branch's files could not be read");
        }
        finding
    }

    /// A workflow's file at the tip of the branch. That of GitHub's own workflows is empty.
    pub fn file(&self, github: &GitHub, path: &str) -> Result<workflow::Workflow, Failure> {
        let is_there = self.files.as_ref().is_some_and(|files| files.contains(path));
        let text =
            self.tip.as_ref().filter(|_| is_there).map(|tip| github.file(&self.repo, tip, path));
        Ok(workflow::Workflow::of_github(path, &text.transpose()?.unwrap_or_default())?)
    }
}

impl<'a> Entry<'a> {
    pub fn classify(&self, github: &GitHub, oldest: Option<Timestamp>) -> Row<'a> {
        let finding = match self.record {
            Some(workflow) => self.listing.classify(github, workflow, oldest),
            None => Finding::new(Status::Missing, "GitHub has no workflow for this file"),
        };
        let of_run = finding.run.as_ref().and_then(|run| run.html_url.clone());
        let link = of_run.or_else(|| page_of(self.record?));
        Row { repo: &self.listing.repo, name: self.name, link, finding }
    }
}

/// The workflow's page under Actions. Its own link leads to its file, which may be gone.
fn page_of(workflow: &Workflow) -> Option<String> {
    let link = workflow.html_url.as_deref().filter(|link| !link.is_empty())?;
    let name = workflow.path.strip_prefix(FOLDER).or(workflow.path.strip_prefix("dynamic"));
    Some(match (link.split_once("/blob/"), name) {
        (Some((repository, _)), Some(name)) => format!("{repository}/actions/workflows{name}"),
        _ => link.to_owned(),
    })
}
