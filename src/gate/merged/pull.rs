//! `--repo` and `--pr`: the pull request that should be merged with the commit as its head.

use std::num::NonZeroU64;

use super::landing::ITEM;
use super::{messages, revert};
use crate::forge::model::{Pull, Sha};
use crate::forge::{Failure, GitHub, Repo};
use crate::process::Context;
use crate::report::codes::forge::API_FAILED;
use crate::report::codes::gates::NOT_LANDED;
use crate::report::codes::general::GIT_FAILED;
use crate::report::{Item, Ledger, Status, Untrusted};
use crate::tree::Git;

pub struct PullRequest {
    github: GitHub,
    repo: Repo,
    /// Without one, it is the pull request that has the commit as its head.
    number: Option<NonZeroU64>,
    commit: Sha,
}

impl PullRequest {
    /// A full SHA needs no checkout.
    pub fn new(
        context: &Context,
        repo: Option<&Repo>,
        number: Option<NonZeroU64>,
        commit: &str,
    ) -> Result<Self, Untrusted> {
        let commit = match Sha::try_from(commit.to_owned()) {
            Ok(full) => full,
            Err(_) => Sha::try_from(Git::open(context)?.commit(commit)?)
                .map_err(|why| GIT_FAILED.because(format!("git's id of {commit} is {why}")))?,
        };
        let repo = repo.cloned().map_or_else(|| Repo::here(context), Ok)?;
        Ok(Self { github: GitHub::connect(context)?, repo, number, commit })
    }

    pub fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let unreadable = || Item::new(ITEM, Status::Unreadable);
        let (repo, short) = (&self.repo, self.commit.short());
        let Some(pull) = self.read().inspect_err(|_| ledger.record(unreadable()))? else {
            let why = format!("{repo} has no open or merged pull request whose head is {short}");
            refuse(why, "open one for this commit, and merge it", ledger);
            return Ok(());
        };
        let (name, base) = (format!("{repo}#{}", pull.number), &pull.base.branch);
        if pull.is_open() && !pull.is_merged() {
            let help =
                "a merge queue or auto-merge may still hold it; judge again once it is merged";
            refuse(format!("{name} is still open"), help, ledger);
        } else if !pull.is_merged() {
            refuse(format!("{name} was closed without a merge"), "reopen it, and merge it", ledger);
        } else if pull.head.sha != self.commit {
            let why =
                format!("{name} was merged with the head {}, not {short}", pull.head.sha.short());
            refuse(why, "judge the commit that was merged, and name it with --commit", ledger);
        } else if let Some(landed) = pull.landed() {
            if let Some(revert) = self.revert(context, &pull, &landed.to_string())? {
                revert::record(base, &self.commit.to_string(), &revert, ledger);
                return Ok(());
            }
            let detail = format!("{name} merged {short} into {base} as {}", landed.short());
            ledger.record(Item::new(ITEM, Status::Passed).detail(detail));
            ledger.subject.commit = Some(landed.to_string());
        } else {
            ledger.record(unreadable());
            let message = format!("{name} is merged, but GitHub does not say as what (HTTP 200)");
            ledger.raise(API_FAILED.because(message));
        }
        Ok(())
    }

    /// GitHub calls a pull request merged for ever. The checkout shows a revert by its content,
    /// and for the commits that it lacks there are GitHub's messages.
    fn revert(
        &self,
        context: &Context,
        pull: &Pull,
        landed: &str,
    ) -> Result<Option<String>, Untrusted> {
        let (base, head) = (&pull.base.branch, self.commit.to_string());
        let mut fetched = String::new();
        if let Ok(git) = Git::open(context)
            && git.find_commit(landed)?.is_some()
        {
            let commit = git.find_commit(&head)?;
            let pattern = format!("refs/remotes/*/{base}");
            let tips = ["for-each-ref", "--format=%(objectname)", "--contains", landed, &pattern];
            fetched = git.text(tips)?;
            for tip in fetched.lines() {
                let found = revert::find(&git, commit.as_deref().unwrap_or(landed), landed, tip)?;
                if found.is_some() {
                    return Ok(found);
                }
            }
        }
        let Some(time) = &pull.merged_at else { return Ok(None) };
        let history = match self.github.commits_since(&self.repo, base, time) {
            // The branch is gone, as that of a stack's lower layer is.
            Err(failure) if failure.is_not_found() => return Ok(None),
            history => history?,
        };
        let new = history.iter().take_while(|it| !fetched.contains(&it.sha.to_string())).count();
        let reverts = messages::standing_reverts(&self.repo, &history[..new]);
        let names = [landed.to_owned(), head, format!("#{}", pull.number)];
        Ok(names.iter().find_map(|name| reverts.get(name)).map(ToString::to_string))
    }

    fn read(&self) -> Result<Option<Pull>, Failure> {
        if let Some(number) = self.number {
            return self.github.pull(&self.repo, number.get()).map(Some);
        }
        let pulls = self.github.pulls_with_head(&self.repo, &self.commit)?;
        Ok(pulls.into_iter().max_by_key(|pull| (pull.is_merged(), pull.number)))
    }
}

fn refuse(why: String, help: &'static str, ledger: &mut Ledger) {
    ledger.record(Item::new(ITEM, Status::Failed));
    ledger.raise(NOT_LANDED.because(why).help(help));
}
