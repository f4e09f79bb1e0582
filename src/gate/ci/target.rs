//! Which commit is judged, and which branches say what it needs.

use std::num::NonZeroU64;

use super::required::{Demands, Required, RequiredRun};
use crate::forge::model::{Branch, Pull, Sha};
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
    /// The open and merged pull requests whose head it is.
    pub pulls: Vec<Pull>,
}

/// A branch whose rules the commit is held to.
struct Base {
    branch: Branch,
    /// Whether a pull request brings the commit there.
    has_pull: bool,
}

impl Target {
    pub fn new(
        pr: Option<NonZeroU64>,
        reference: Option<&str>,
        context: &Context,
    ) -> Result<Self, Untrusted> {
        let bad = |why: &str| Err(BAD_USAGE.because(why).into());
        match (pr, reference.map(str::trim)) {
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
                Ok(Head { commit: pull.head.sha.clone(), pulls: vec![pull] })
            }
            Self::Ref(name) => Ok(Head { commit: github.commit(repo, name)?, pulls: Vec::new() }),
        }
    }

    /// Finds the pull requests of a ref.
    pub fn add_pulls(&self, github: &GitHub, repo: &Repo, head: &mut Head) -> Result<(), Failure> {
        if let Self::Ref(_) = self {
            for row in github.pulls_with_head(repo, &head.commit)? {
                // A row does not say whether its test merge is up to date.
                let whole = row.is_open().then(|| github.pull(repo, row.number)).transpose()?;
                head.pulls.push(whole.filter(|pull| pull.head.sha == head.commit).unwrap_or(row));
            }
        }
        Ok(())
    }

    pub fn demands(&self, github: &GitHub, repo: &Repo, head: &Head) -> Result<Demands, Failure> {
        let mut demands = Demands::default();
        for Base { branch, has_pull } in self.bases(github, repo, head)? {
            let wanted = github.requirements(repo, &branch)?;
            let is_base = head.pulls.iter().any(|it| it.is_open() && it.base.branch == branch.name);
            let date = branch.commit.date().filter(|_| is_base);
            demands.bases.extend(date.map(|date| (branch.name.clone(), date)));
            let by = || format!("the branch {}", branch.name);
            let checks = wanted.checks.into_iter();
            demands.checks.extend(checks.map(|check| Required { check, by: by() }));
            // A ruleset starts no workflow on a push.
            let workflows = wanted.workflows.into_iter().filter(|_| has_pull);
            demands.runs.extend(workflows.map(|workflow| RequiredRun { workflow, by: by() }));
        }
        Ok(demands)
    }

    /// The base of each pull request with this head, and the ref itself if it is a branch.
    /// A commit that has neither is held to the default branch.
    fn bases(&self, github: &GitHub, repo: &Repo, head: &Head) -> Result<Vec<Base>, Failure> {
        let base = |name: &str, has_pull| {
            github.branch(repo, name).map(|branch| Base { branch, has_pull })
        };
        let mut bases = Vec::new();
        if let Self::Ref(name) = self
            && !head.commit.as_str().starts_with(&name.to_lowercase())
        {
            let name = name.strip_prefix("refs/").unwrap_or(name);
            match base(name.strip_prefix("heads/").unwrap_or(name), false) {
                Err(failure) if failure.is_not_found() => {}
                own => bases.push(own?),
            }
        }
        for pull in &head.pulls {
            match bases.iter_mut().find(|base| base.branch.name == pull.ruling_branch()) {
                Some(known) => known.has_pull = true,
                None => bases.push(base(pull.ruling_branch(), true)?),
            }
        }
        if bases.is_empty() {
            bases.push(base(&github.repository(repo)?.default_branch, false)?);
        }
        Ok(bases)
    }
}
