//! `gate ci`: whether CI really passed on one commit.
//!
//! A `snapshot` is one reading of the `target`'s `checks`, held against those that are `required`.
//! Under `--wait` it is taken again, and only the last is recorded.

mod checks;
mod own_job;
mod required;
mod snapshot;
mod target;

use std::num::NonZeroU64;
use std::time::{Duration, Instant};

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::flags::Time;
use crate::forge::{GitHub, Repo};
use crate::process::{Context, Progress};
use crate::receipt::Scope;
use crate::report::codes::general::BAD_USAGE;
use crate::report::{Ledger, Untrusted, secrets};
use snapshot::Snapshot;
use target::Target;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How long the next job gets to appear, where the workflow's file cannot say that there is none.
const SETTLING: Duration = Duration::from_secs(5);

/// Check that CI passed on a commit: a check ran, none failed, and each required one is there
///
/// Judges the check runs, commit statuses and workflow runs of the full head SHA, which the report
/// gives as subject.commit. No check at all, only skipped ones, or an unfinished one is untrusted.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(override_usage = "truegreen gate ci [OPTIONS] (--pr <N> | --ref <REF>)")]
#[command(after_help = "Examples:
  truegreen gate ci --pr 7 --wait 30m
  truegreen gate ci --repo acme/app --ref v1.2.0 --require test

It reads GITHUB_API_URL, and a token from GH_TOKEN, GITHUB_TOKEN or `gh auth token`.")]
pub struct Ci {
    /// The repository [default: $GITHUB_REPOSITORY, else the origin remote]
    #[arg(long, value_name = "OWNER/REPO")]
    repo: Option<Repo>,

    /// Judge the head of this pull request
    #[arg(long, value_name = "N", required_unless_present = "reference")]
    pr: Option<NonZeroU64>,

    /// Judge this branch, tag or commit on GitHub. HEAD is the commit that is checked out here
    #[arg(long = "ref", value_name = "REF", conflicts_with = "pr")]
    #[serde(rename = "ref")]
    reference: Option<String>,

    /// A check that must be there and pass, by its exact name, besides those that the base branch requires (repeatable)
    #[arg(long, value_name = "NAME")]
    require: Vec<String>,

    /// Wait up to this long for checks to appear and finish, such as 30m [default: look once]
    #[arg(long, value_name = "TIME")]
    wait: Option<Time>,
}

impl Gate for Ci {
    fn scope(&self) -> Scope<'_> {
        Scope::Commit(None)
    }

    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        if self.require.iter().any(|name| name.trim().is_empty()) {
            return Err(BAD_USAGE.because("`require` names no check").into());
        }
        let target = Target::new(self.pr, self.reference.as_deref(), context)?;
        let repo = self.repo.clone().map_or_else(|| Repo::here(context), Ok)?;
        let github = GitHub::connect(context)?.for_polling();
        let look = || Snapshot::take(context, &github, &repo, &target, &self.require);

        let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
        let progress = Progress::new(context, "checks", 0);
        let mut latest = look();
        let mut stopped = Ok(());
        let mut confirmed = None;
        while let Some(left) = self.wait.and_then(|wait| wait.0.checked_sub(started.elapsed())) {
            let (awaited, rest) =
                match (latest.awaited(ledger.policy()), latest.provisional_count()) {
                    (Some(awaited), _) => (awaited, pause),
                    (None, Some(count)) if confirmed.replace(count) != Some(count) => {
                        ("any further job".to_owned(), SETTLING)
                    }
                    (None, _) => break,
                };
            progress.show(&secrets::mask(&format!("waiting for {awaited}")));
            stopped = context.sleep(rest.min(left));
            if stopped.is_err() {
                break;
            }
            pause = LONGEST_PAUSE.min(pause * 3 / 2);
            latest = look();
        }
        drop(progress);
        latest.record(&repo, self.wait.filter(|wait| started.elapsed() >= wait.0), ledger);
        stopped
    }
}
