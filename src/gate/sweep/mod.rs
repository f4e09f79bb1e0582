//! `sweep`: the state of every workflow of one repository or many.
//!
//! `listing` counts the workflows before any is judged, and `history` picks the run that speaks for
//! each. `audit` shares both.

mod finding;
mod history;
mod listing;
mod table;

use std::collections::HashSet;
use std::num::NonZeroUsize;

use clap::Args;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::flags::Time;
use crate::forge::model::Repository;
use crate::forge::{GitHub, Repo, Scope};
use crate::http::CONNECTIONS;
use crate::process::{Context, Progress, in_parallel};
use crate::report::codes::forge::NO_WORKFLOWS;
use crate::report::codes::general::{BAD_USAGE, NOTHING_PASSED, NOTHING_SEEN};
use crate::report::words::{counted, listed};
use crate::report::{Item, Ledger, Status, Untrusted, Weight};
use finding::Row;
pub use listing::{Entry, Listing};

const NAMES_IN_A_NOTE: usize = 20;

/// Find the GitHub Actions workflows that are failing, stale, disabled or orphaned
///
/// Lists all workflows first, then judges each by its state, its file on the branch, and its newest
/// run there that came to a result. A read that fails is untrusted, never an empty list.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen sweep
  truegreen sweep acme/app acme/web --max-age 7d
  truegreen sweep 'acme/*' --allow 'Old deploy=replaced by Release'

It reads GITHUB_API_URL, and a token from GH_TOKEN, GITHUB_TOKEN or `gh auth token`.")]
pub struct Sweep {
    /// The repositories; 'OWNER/*' is all of an organisation's, unless archived [default: $GITHUB_REPOSITORY, else the origin remote]
    #[arg(value_name = "OWNER/REPO")]
    paths: Vec<Scope>,

    /// The branch whose files and runs count [default: each repository's default branch]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,

    /// A success older than this is stale, such as 7d [default: no limit]
    #[arg(long, value_name = "TIME")]
    max_age: Option<Time>,
}

impl Gate for Sweep {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let branch = self.branch.as_deref().map(branch_name).transpose()?;
        let scopes = match self.paths.as_slice() {
            [] => vec![Scope::One(Repo::here(context)?)],
            named => named.to_vec(),
        };
        let github = GitHub::connect(context)?;
        let repositories = resolve(context, &github, &scopes, ledger);
        let listings = each(context, "repositories", &repositories, |repository| {
            Listing::take(&github, repository, branch)
        });
        let entries: Vec<_> = listings.iter().flat_map(Listing::entries).collect();
        let now = Timestamp::now();
        let oldest = self.max_age.and_then(|age| now.checked_sub(age.0).ok());
        let rows = each(context, "workflows", &entries, |entry| entry.classify(&github, oldest));

        record_listings(&listings, &scopes, ledger);
        record_rows(rows, now, ledger);
        ledger.view.sources.extend(match listings.as_slice() {
            [] => None,
            [only] => Some(only.title()),
            many => Some(format!("{} repositories", many.len())),
        });
        ledger.measure("requests", github.requests());
        Ok(())
    }
}

pub fn branch_name(given: &str) -> Result<&str, Untrusted> {
    match given.trim_start_matches("refs/heads/") {
        name if matches!(name.trim(), "" | "." | "..") => {
            Err(BAD_USAGE.because("`branch` names no branch").into())
        }
        name => Ok(name),
    }
}

/// Does the reads of one stage, with a bounded number of requests at once.
pub fn each<T: Sync, R: Send>(
    context: &Context,
    label: &'static str,
    tasks: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let progress = Progress::new(context, label, tasks.len());
    in_parallel(tasks, NonZeroUsize::MIN.saturating_add(CONNECTIONS - 1), |task| {
        let result = work(task);
        progress.advance();
        result
    })
}

/// Each repository once, however many of its names were given.
fn resolve(
    context: &Context,
    github: &GitHub,
    scopes: &[Scope],
    ledger: &mut Ledger,
) -> Vec<Repository> {
    let reads = each(context, "names", scopes, |scope| match scope {
        Scope::One(repo) => github.repository(repo).map(|repository| vec![repository]),
        Scope::Organisation(owner) => github.repositories(owner),
    });
    let (mut repositories, mut seen) = (Vec::new(), HashSet::new());
    for (scope, read) in scopes.iter().zip(reads) {
        match (scope, read) {
            (Scope::One(_), Ok(found)) => repositories.extend(found),
            (Scope::Organisation(_), Ok(found)) => {
                let (live, retired): (Vec<_>, Vec<_>) =
                    found.into_iter().partition(|found| !found.archived && !found.disabled);
                if !retired.is_empty() {
                    let names = listed(retired.iter().map(|retired| &retired.full_name));
                    ledger.note(format!("left out as archived or disabled: {names}"));
                }
                if live.is_empty() {
                    let message = format!("{scope}: the token sees no live repository");
                    ledger.raise(NOTHING_SEEN.because(message).help("check what it may read"));
                }
                repositories.extend(live);
            }
            (Scope::Organisation(_), Err(failure)) if failure.is_not_found() => {
                let help =
                    "OWNER/* is for an organisation; name a person's repositories one by one";
                ledger.raise(failure.reason.within(&scope.to_string()).help(help));
            }
            (_, Err(failure)) => ledger.raise(failure.reason.within(&scope.to_string())),
        }
    }
    repositories.retain(|repository| seen.insert(repository.id));
    repositories
}

pub fn record_listings(listings: &[Listing], scopes: &[Scope], ledger: &mut Ledger) {
    let waiver = ledger.policy().allow_empty.clone();
    let has_items = listings.iter().any(|listing| listing.entries().next().is_some());
    for listing in listings {
        let repo = &listing.repo;
        listing.doubt.iter().for_each(|doubt| ledger.raise(doubt.clone()));
        listing.note.iter().for_each(|note| ledger.note(note));
        if !listing.lists_no_workflow {
            continue;
        }
        let reason = NO_WORKFLOWS.because(format!("GitHub lists no workflow for {repo}"));
        // Nobody chose what `OWNER/*` finds, but a repository that was named can be left out.
        let was_named = !scopes.iter().any(|scope| scope.is_owner_of(repo));
        match &waiver {
            _ if listing.entries().next().is_some() => {
                ledger.raise(reason.help("it has workflow files, so check that Actions is on"));
            }
            _ if has_items && was_named => {
                ledger.raise(reason.help("leave it out, or check that Actions is on"));
            }
            Some(why) if has_items => ledger.note(format!("{repo} may have no workflow: {why}")),
            Some(_) => {}
            None => ledger.raise(reason),
        }
    }
}

fn record_rows(mut rows: Vec<Row<'_>>, now: Timestamp, ledger: &mut Ledger) {
    for Row { repo, name, link, finding } in &mut rows {
        let place = format!("{repo}: {}", finding.why);
        let detail = link.as_ref().map_or(place.clone(), |link| format!("{place} ({link})"));
        let mut item = Item::new(*name, finding.status).detail(detail);
        ledger.excuse(&mut item);
        if item.status == Status::Allowed {
            finding.status = Status::Allowed;
            finding.why = item.detail.as_deref().unwrap_or_default().to_owned();
        }
        ledger.record(item);
        finding.doubt.take().into_iter().for_each(|doubt| ledger.raise(doubt));
    }
    let is_neutral = |row: &Row<'_>| table::weight(row.finding.status) == Weight::Neutral;
    if !rows.is_empty() && rows.iter().all(is_neutral) {
        let (workflows, counts) = (counted(rows.len() as u64, "workflow"), ledger.counts());
        let reason = NOTHING_PASSED.because(format!("of {workflows}, none has passed: {counts}"));
        ledger.lacks_evidence(reason.help("run one on this branch, or name another with --branch"));
    }
    let never_red = rows.iter().filter_map(|row| {
        Some(format!("{} in {} ({} runs)", row.name, row.repo, row.finding.never_red?))
    });
    for names in never_red.collect::<Vec<_>>().chunks(NAMES_IN_A_NOTE) {
        ledger.note(format!(
            "never-red: every recent run succeeded for {}; `truegreen prove` shows whether a \
             check can fail at all",
            names.join(", ")
        ));
    }
    ledger.view.table = table::of(rows, now);
}
