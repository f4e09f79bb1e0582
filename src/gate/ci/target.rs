//! Which commit is judged, and which branches say what it needs.

use super::Ci;
use super::required::Required;
use crate::forge::model::{Branch, Sha};
use crate::forge::{Failure, GitHub, Repo};
use crate::process::Context;
use crate::report::Untrusted;
use crate::report::codes::general::BAD_USAGE;
use crate::tree::Git;

pub enum Target {
    Pull(u64),
    Ref(String),
}

/// What a target points at, at one moment.
pub struct Head {
    pub commit: Sha,
    pub has_conflicts: bool,
    base: Option<String>,
}

impl Target {
    pub fn new(gate: &Ci, context: &Context) -> Result<Self, Untrusted> {
        let bad = |why: &str| Err(BAD_USAGE.because(why).into());
        if gate.require.iter().any(|name| name.trim().is_empty()) {
            return bad("`require` names no check");
        }
        match (gate.pr, gate.reference.as_deref().map(str::trim)) {
            (Some(number), None) => Ok(Self::Pull(number.get())),
            (Some(_), Some(_)) => bad("`pr` and `ref` exclude each other"),
            (None, None) => bad("neither `pr` nor `ref` says which commit to judge"),
            (None, Some("" | "." | "..")) => bad("`ref` names no commit"),
            // On GitHub, HEAD is the default branch, whose green says nothing of the work here.
            (None, Some(name)) if name.split(['~', '^']).next() == Some("HEAD") => {
                Ok(Self::Ref(Git::open(context)?.commit(name)?))
            }
            (None, Some(name)) => Ok(Self::Ref(name.to_owned())),
        }
    }

    pub fn head(&self, github: &GitHub, repo: &Repo) -> Result<Head, Failure> {
        match self {
            Self::Pull(number) => {
                let pull = github.pull(repo, *number)?;
                let has_conflicts = pull.is_open() && pull.mergeable == Some(false);
                Ok(Head { commit: pull.head.sha, has_conflicts, base: Some(pull.base.branch) })
            }
            Self::Ref(name) => {
                Ok(Head { commit: github.commit(repo, name)?, has_conflicts: false, base: None })
            }
        }
    }

    pub fn required(
        &self,
        github: &GitHub,
        repo: &Repo,
        head: &Head,
    ) -> Result<Vec<Required>, Failure> {
        let mut required = Vec::new();
        for branch in self.bases(github, repo, head)? {
            let wanted = github.required_checks(repo, &branch)?.into_iter();
            let by = format!("the branch {}", branch.name);
            required.extend(wanted.map(|check| Required { check, by: by.clone() }));
        }
        Ok(required)
    }

    /// The base of each pull request with this head, and the ref itself if it is a branch.
    /// A commit that has neither is held to the default branch.
    fn bases(&self, github: &GitHub, repo: &Repo, head: &Head) -> Result<Vec<Branch>, Failure> {
        if let Some(base) = &head.base {
            return Ok(vec![github.branch(repo, base)?]);
        }
        let mut bases = Vec::new();
        if let Self::Ref(name) = self
            && !head.commit.as_str().starts_with(&name.to_lowercase())
        {
            let name = name.strip_prefix("refs/").unwrap_or(name);
            match github.branch(repo, name.strip_prefix("heads/").unwrap_or(name)) {
                Err(failure) if failure.is_not_found() => {}
                branch => bases.push(branch?),
            }
        }
        for pull in github.pulls_with_head(repo, &head.commit)? {
            if !bases.iter().any(|base| base.name == pull.base.branch) {
                bases.push(github.branch(repo, &pull.base.branch)?);
            }
        }
        if bases.is_empty() {
            bases.push(github.branch(repo, &github.repository(repo)?.default_branch)?);
        }
        Ok(bases)
    }
}
