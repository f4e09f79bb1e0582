//! `audit`: what the jobs of a repository's CI really checked, by their logs.
//!
//! `runs` picks the run of each workflow, `gate::job` reads each log, and `verdict` gives each job
//! its status. In a checkout, `census` holds all the logs against the written tests.

mod census;
mod filters;
mod matrix;
mod runs;
mod table;
mod verdict;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::flags::one_path;
use super::job::Reading;
use super::sweep::{Listing, branch_name, each, record_listings};
use crate::forge::{GitHub, Repo, Scope};
use crate::process::Context;
use crate::report::codes::forge::API_REFUSED;
use crate::report::{Ledger, Policy, Reason, Untrusted};
use census::Census;
use runs::{Audited, Log, Workflow};

/// Say what CI really checked, from the logs of the runs that GitHub Actions already has
///
/// Reads the log of each job in each workflow's deciding run, and judges each step as `run` would.
/// It finds the green jobs that hid a failure or ran no test, and in a checkout the tests that ran
/// nowhere. It changes nothing.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen audit
  truegreen audit acme/app --branch next
  truegreen audit --allow 'CI / canary=tries the next Python' --out html=audit.html

It reads GITHUB_API_URL, and a token from GH_TOKEN, GITHUB_TOKEN or `gh auth token`.")]
pub struct Audit {
    /// The repository [default: $GITHUB_REPOSITORY, else the origin remote]
    #[arg(value_name = "OWNER/REPO")]
    #[serde(rename = "paths", deserialize_with = "one_path")]
    #[schemars(with = "Vec<Repo>", length(max = 1))]
    repo: Option<Repo>,

    /// The branch whose runs are read [default: the repository's default branch]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
}

impl Gate for Audit {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let branch = self.branch.as_deref().map(branch_name).transpose()?;
        let asked = self.repo.clone().map_or_else(|| Repo::here(context), Ok)?;
        let github = GitHub::connect(context)?;
        let repository = github.repository(&asked);
        let repository =
            repository.map_err(|it| with_permissions(it.reason.within(&asked.to_string())))?;
        let mut listing = Listing::take(&github, &repository, branch);
        listing.doubt = listing.doubt.take().map(with_permissions);
        let entries: Vec<_> = listing.entries().collect();
        let census = Census::of_checkout(context, [&asked, &listing.repo]);
        let is_checkout = census.is_some();
        let mut workflows = each(context, "workflows", &entries, |entry| {
            let mut workflow = Workflow::of(&github, &listing, entry);
            if is_checkout {
                workflow.filtered = filters::find(&github, &listing, &workflow);
            }
            workflow
        });

        let policy = &Policy::default();
        let reading =
            Reading { context, has_source: is_checkout, keeps_names: is_checkout, policy };
        let jobs: Vec<_> = workflows.iter().flat_map(|it| &it.jobs).collect();
        let logs = each(context, "logs", &jobs, |Audited { job, .. }| {
            let mut log = Log::read(&github, &listing.repo, job, &reading);
            if let (Some(census), Some(read)) = (&census, &mut log.job) {
                census.take_names(&mut read.tests);
            }
            log
        });
        let jobs = workflows.iter_mut().flat_map(|it| &mut it.jobs);
        jobs.zip(logs).for_each(|(audited, log)| audited.log = log);
        for workflow in &mut workflows {
            matrix::excuse_empty(&github, &listing, workflow);
        }

        record_listings(std::slice::from_ref(&listing), &[Scope::One(asked)], ledger);
        let statuses = verdict::record(&workflows, with_permissions, ledger);
        ledger.view.table = table::of(&workflows, statuses);
        ledger.view.sources.push(listing.title());
        ledger.measure("requests", github.requests());
        match census {
            Some(census) => census.take(context, &workflows, ledger),
            None if workflows.is_empty() => {}
            None => ledger.note(format!(
                "in a checkout of {}, it also finds the tests that no job ran",
                listing.repo
            )),
        }
        Ok(())
    }
}

/// GitHub's refusals do not all say what the token lacks.
fn with_permissions(reason: Reason) -> Reason {
    if !reason.is(&API_REFUSED) {
        return reason;
    }
    let help = format!(
        "{}. An audit needs a token with the permissions `actions: read` and `contents: read`, or \
         a classic one with `repo`, also for a public repository's logs",
        reason.help
    );
    reason.help(help)
}
