//! `gate merged`: the target branch or GitHub, and not the merge command, says whether a commit landed.

mod branch;
mod landing;
mod messages;
mod patch;
mod pull;
mod revert;

use std::ffi::OsString;
use std::num::NonZeroU64;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::action::Action;
use super::flags::{Time, shell_command};
use crate::forge::Repo;
use crate::process::Context;
use crate::receipt::Scope;
use crate::report::codes::general::BAD_USAGE;
use crate::report::{Ledger, Untrusted};
use crate::tree::Git;
use branch::Branch;
use pull::PullRequest;

/// Check that a commit is merged
///
/// The branch must hold the commit, or a squash or rebase of it. With --pr, GitHub must say that
/// the pull request is merged with the commit as its head.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(
    override_usage = "truegreen gate merged [OPTIONS] (--into <REF> | --pr <N>) [-- <CMD>...]"
)]
#[command(after_help = "Examples:
  truegreen gate merged --into origin/main
  truegreen gate merged --into origin/main -- gh pr merge --squash
  truegreen gate merged --repo acme/app --pr 7 -- gh pr merge 7 --squash")]
pub struct Merged {
    /// The branch that must hold the commit. A remote's, such as origin/main, is fetched
    #[arg(long, value_name = "REF", required_unless_present = "pr", conflicts_with_all = ["repo", "pr"])]
    into: Option<String>,

    /// The repository of the pull request [default: $GITHUB_REPOSITORY, else the origin remote]
    #[arg(long, value_name = "OWNER/REPO")]
    repo: Option<Repo>,

    /// The pull request that must be merged, with the commit as its head
    #[arg(long, value_name = "N")]
    pr: Option<NonZeroU64>,

    /// The commit that must have landed [default: HEAD, as it is before the command]
    #[arg(long, value_name = "REF")]
    commit: Option<String>,

    /// Stop the command after this long, such as 90s or 10m [default: 30m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,

    /// The command that should merge
    #[arg(last = true, value_name = "CMD")]
    #[serde(deserialize_with = "shell_command")]
    #[schemars(with = "Option<String>")]
    command: Vec<OsString>,
}

impl Merged {
    fn commit(&self) -> &str {
        self.commit.as_deref().unwrap_or("HEAD")
    }
}

impl Gate for Merged {
    fn scope(&self) -> Scope<'_> {
        Scope::Commit(Some(self.commit()))
    }

    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let commit = self.commit();
        let action = Action::new(&self.command, self.timeout);
        let act = |ledger: &mut Ledger| action.map(|it| it.perform(context, ledger)).transpose();
        // Names are resolved before the command, which may switch or delete a branch.
        match (&self.into, self.repo.is_some() || self.pr.is_some()) {
            (Some(into), false) => {
                let git = Git::open(context)?;
                let (commit, branch) = (git.commit(commit)?, Branch::named(&git, into)?);
                act(ledger)?;
                branch.judge(&git, &commit, ledger)
            }
            (None, true) => {
                let pull = PullRequest::new(context, self.repo.as_ref(), self.pr, commit)?;
                act(ledger)?;
                pull.judge(context, ledger)
            }
            (Some(_), true) => Err(BAD_USAGE.because("`into` excludes `repo` and `pr`").into()),
            (None, false) => Err(BAD_USAGE.because("`into` or `pr` is missing").into()),
        }
    }
}
