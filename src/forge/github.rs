//! The routes of GitHub's API that truegreen reads. It writes to none.

use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::model::{
    Branch, CheckRun, Commit, CommitStatus, Entry, File, Job, LoggedCommit, Pull, Repository,
    Requirement, Requirements, Review, Rule, Run, Sha, Tree, Workflow,
};
use super::pages::{PAGE_SIZE, uncounted};
use super::{Failure, GitHub, Pages, Repo};
use crate::input::{MIB, Source};
use crate::report::codes::forge::{API_FAILED, CAPPED};

/// Where the contents API ends a folder, without saying so.
const CONTENTS_CAP: usize = 1000;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

fn escaped(text: &str) -> impl Display {
    utf8_percent_encode(text, RESERVED)
}

impl GitHub {
    pub fn repository(&self, repo: &Repo) -> Result<Repository, Failure> {
        self.get(&format!("/repos/{repo}"))
    }

    pub fn repositories(&self, organisation: &str) -> Result<Vec<Repository>, Failure> {
        // Oldest first, so that a repository made meanwhile moves no other between pages.
        let path = format!("/orgs/{organisation}/repos?sort=created&direction=asc");
        let mut repositories: Vec<Repository> = uncounted(self, &path)?;
        // One that is deleted meanwhile moves another onto a page that was already read.
        if repositories.len() as u64 >= PAGE_SIZE {
            repositories.extend(uncounted(self, &path)?);
        }
        let mut seen = std::collections::HashSet::new();
        repositories.retain(|repository| seen.insert(repository.id));
        Ok(repositories)
    }

    /// A renamed branch answers under its new name.
    pub fn branch(&self, repo: &Repo, name: &str) -> Result<Branch, Failure> {
        self.get(&format!("/repos/{repo}/branches/{}", escaped(name)))
    }

    /// The commit behind a branch, a tag or a SHA of any length.
    pub fn commit(&self, repo: &Repo, name: &str) -> Result<Sha, Failure> {
        // One changed file to the page, since none is needed.
        let path = format!("/repos/{repo}/commits/{}?per_page=1", escaped(name));
        self.get(&path).map(|commit: Commit| commit.sha)
    }

    /// The commits of a branch that were made at that time or later, newest first.
    pub fn commits_since(
        &self,
        repo: &Repo,
        branch: &str,
        time: &str,
    ) -> Result<Vec<LoggedCommit>, Failure> {
        let query = format!("sha={}&since={}", escaped(branch), escaped(time));
        uncounted(self, &format!("/repos/{repo}/commits?{query}"))
    }

    /// What classic protection and rulesets ask for.
    pub fn requirements(&self, repo: &Repo, branch: &Branch) -> Result<Requirements, Failure> {
        let mut required = Requirements::default();
        let classic = branch.protection.as_ref().and_then(|p| p.required_status_checks.as_ref());
        if let Some(classic) = classic.filter(|c| c.enforcement_level.as_deref() != Some("off")) {
            required.checks.clone_from(&classic.checks);
            let is_listed = |name: &String| classic.checks.iter().any(|c| c.context == *name);
            let older = classic.contexts.iter().filter(|name| !is_listed(name));
            let older = older.map(|name| Requirement { context: name.clone(), app: None });
            required.checks.extend(older);
        }
        let path = format!("/repos/{repo}/rules/branches/{}", escaped(&branch.name));
        let rules: Vec<Rule> = match uncounted(self, &path) {
            // A plan without rulesets has none to read.
            Err(failure) if failure.is_refusal(403, "Upgrade to GitHub") => Vec::new(),
            rules => rules?,
        };
        for Rule { kind, parameters } in rules {
            let unnamed = || {
                let name = &branch.name;
                API_FAILED.because(format!("the rule `{kind}` of {name} names nothing (HTTP 200)"))
            };
            let (checks, workflows) =
                parameters.map(|it| (it.required_status_checks, it.workflows)).unwrap_or_default();
            match kind.as_str() {
                "required_status_checks" => required.checks.extend(checks.ok_or_else(unnamed)?),
                "workflows" => required.workflows.extend(workflows.ok_or_else(unnamed)?),
                _ => {}
            }
        }
        Ok(required)
    }

    /// The paths of the files straight inside `folder`, which lies below the top. A folder that
    /// the commit lacks has none.
    pub fn files(&self, repo: &Repo, commit: &Sha, folder: &str) -> Result<Vec<String>, Failure> {
        let contents = |path| self.get(&format!("/repos/{repo}/contents/{path}?ref={commit}"));
        let mut entries: Vec<Entry> = match contents(folder) {
            Err(failure) if failure.is_not_found() && !failure.is_refusal(404, "No commit") => {
                Vec::new()
            }
            entries => entries?,
        };
        if entries.len() >= CONTENTS_CAP {
            let capped = || -> Failure {
                let message = format!("{folder} has more files than GitHub lists");
                CAPPED.because(message).help("move other files out of that folder").into()
            };
            let siblings = contents(folder.rsplit_once('/').unwrap_or_default().0)?;
            let own = siblings.iter().find(|entry| entry.path == folder).ok_or_else(capped)?;
            let tree: Tree = self.get(&format!("/repos/{repo}/git/trees/{}", own.sha))?;
            if tree.truncated {
                return Err(capped());
            }
            entries = tree.tree;
            entries.iter_mut().for_each(|entry| entry.path = format!("{folder}/{}", entry.path));
        }
        let is_file = |entry: &Entry| matches!(entry.kind.as_str(), "file" | "symlink" | "blob");
        Ok(entries.into_iter().filter(is_file).map(|entry| entry.path).collect())
    }

    /// The text of a file as a commit has it.
    pub fn file(&self, repo: &Repo, commit: &Sha, path: &str) -> Result<String, Failure> {
        let parts: Vec<_> = path.split('/').map(|part| escaped(part).to_string()).collect();
        let File { content } =
            self.get(&format!("/repos/{repo}/contents/{}?ref={commit}", parts.join("/")))?;
        let bytes = BASE64_STANDARD.decode(content.replace('\n', ""));
        let bytes =
            bytes.map_err(|_| API_FAILED.because(format!("{path} is not in Base64 (HTTP 200)")))?;
        Ok(Source::of_bytes(path, bytes)?.into_text(MIB)?)
    }

    pub fn workflows(&self, repo: &Repo) -> Result<Vec<Workflow>, Failure> {
        Pages::all(self, &format!("/repos/{repo}/actions/workflows"))
    }

    /// It includes pull requests from any fork's branch of that name.
    pub fn runs_on_branch(
        &self,
        repo: &Repo,
        workflow: u64,
        branch: &str,
        event: Option<&str>,
    ) -> Result<Pages<'_, Run>, Failure> {
        let event = event.map(|event| format!("&event={event}")).unwrap_or_default();
        let query = format!("branch={}{event}&exclude_pull_requests=true", escaped(branch));
        Pages::new(self, &format!("/repos/{repo}/actions/workflows/{workflow}/runs?{query}"))
    }

    /// Those of every branch and pull request.
    pub fn successes(&self, repo: &Repo, workflow: u64) -> Result<Pages<'_, Run>, Failure> {
        let query = "status=success&exclude_pull_requests=true";
        Pages::new(self, &format!("/repos/{repo}/actions/workflows/{workflow}/runs?{query}"))
    }

    pub fn runs_on_commit(&self, repo: &Repo, commit: &Sha) -> Result<Vec<Run>, Failure> {
        Pages::all(self, &format!("/repos/{repo}/actions/runs?head_sha={commit}"))
    }

    pub fn attempt(&self, repo: &Repo, run: u64, attempt: u32) -> Result<Run, Failure> {
        self.get(&format!("/repos/{repo}/actions/runs/{run}/attempts/{attempt}"))
    }

    /// The jobs of one attempt, or else of the latest.
    pub fn jobs(&self, repo: &Repo, run: u64, attempt: Option<u32>) -> Result<Vec<Job>, Failure> {
        let attempt = attempt.map(|number| format!("/attempts/{number}")).unwrap_or_default();
        Pages::all(self, &format!("/repos/{repo}/actions/runs/{run}{attempt}/jobs"))
    }

    /// The latest attempt in each suite. A workflow's second run is a suite of its own.
    pub fn check_runs(&self, repo: &Repo, commit: &Sha) -> Result<Vec<CheckRun>, Failure> {
        Pages::all(self, &format!("/repos/{repo}/commits/{commit}/check-runs"))
    }

    /// The newest status of each context.
    pub fn statuses(&self, repo: &Repo, commit: &Sha) -> Result<Vec<CommitStatus>, Failure> {
        Pages::all(self, &format!("/repos/{repo}/commits/{commit}/status"))
    }

    pub fn pull(&self, repo: &Repo, number: u64) -> Result<Pull, Failure> {
        self.get(&format!("/repos/{repo}/pulls/{number}"))
    }

    /// The open and merged pull requests whose head is this commit.
    pub fn pulls_with_head(&self, repo: &Repo, commit: &Sha) -> Result<Vec<Pull>, Failure> {
        let mut pulls: Vec<Pull> =
            uncounted(self, &format!("/repos/{repo}/commits/{commit}/pulls"))?;
        pulls.retain(|pull| pull.head.sha == *commit && (pull.is_open() || pull.is_merged()));
        Ok(pulls)
    }

    pub fn review(&self, repo: &Repo, pull: u64, review: u64) -> Result<Review, Failure> {
        self.get(&format!("/repos/{repo}/pulls/{pull}/reviews/{review}"))
    }
}
