//! `gate deployed`: the live system, and not the deploy command, says which commit it runs.

mod probe;
mod sighting;

use std::ffi::OsString;
use std::time::{Duration, Instant};

use clap::{ArgGroup, Args};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::action::{Action, DEFAULT_TIME_LIMIT};
use super::flags::{Time, shell_command};
use crate::forge::model::Sha;
use crate::process::{Context, Progress};
use crate::receipt::Scope;
use crate::report::codes::gates::{COMMIT_UNCLEAR, NO_COMMIT_NAMED, NOT_LIVE};
use crate::report::{Item, Ledger, Status, Untrusted};
use crate::tree::{Git, abbreviated};
use probe::Probe;
use sighting::Sighting;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// What a probe gets when little or nothing is left of `--wait`.
const LEAST_PROBE_TIME: Duration = Duration::from_secs(15);

/// Check that a commit is live, by asking the running system
///
/// Its answer must hold the commit, whole or as a word of 7 or more of its first digits, and no
/// other commit. What the deploy command prints is no evidence.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(
    override_usage = "truegreen gate deployed [OPTIONS] (--probe <CMD> | --url <URL>) [-- <CMD>...]"
)]
#[command(group = ArgGroup::new("asked").required(true), after_help = "Examples:
  truegreen gate deployed --url https://shop.example/version --wait 5m -- ./deploy.sh
  truegreen gate deployed --probe 'ssh web1 cat /srv/shop/REVISION'")]
pub struct Deployed {
    /// A shell command that asks the live system, and prints its answer on standard output
    #[arg(long, value_name = "CMD", group = "asked")]
    probe: Option<String>,

    /// A page of the live system that names its commit, such as https://shop.example/version
    #[arg(long, value_name = "URL", group = "asked")]
    url: Option<String>,

    /// The commit that must be live [default: HEAD, as it is before the command]
    #[arg(long, value_name = "REF")]
    commit: Option<String>,

    /// Keep asking for this long, until the commit is live [default: ask once]
    #[arg(long, value_name = "TIME")]
    wait: Option<Time>,

    /// Stop the command, or one probe, after this long, such as 90s or 10m [default: 30m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,

    /// The command that should deploy
    #[arg(last = true, value_name = "CMD")]
    #[serde(deserialize_with = "shell_command")]
    #[schemars(with = "Option<String>")]
    command: Vec<OsString>,
}

impl Gate for Deployed {
    fn scope(&self) -> Scope<'_> {
        Scope::Commit(None)
    }

    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let probe = Probe::new(self.probe.as_deref(), self.url.as_deref())?;
        let git = Git::open(context);
        let name = self.commit.as_deref().unwrap_or("HEAD");
        let commit = match Sha::try_from(name.to_owned()) {
            // A deploy job often has the id and no checkout.
            Ok(id) => {
                let known = git.as_ref().ok().map(|git| git.find_commit(name)).transpose()?;
                known.flatten().unwrap_or_else(|| id.to_string())
            }
            Err(_) => git.clone()?.commit(name)?,
        };
        ledger.subject.commit = Some(commit.clone());
        let mut wait = self.wait.map(|time| time.0);
        if let Some(action) = Action::new(&self.command, self.timeout)
            && !action.perform(context, ledger)?
        {
            // Nothing is on its way.
            wait = None;
        }
        let look = |limit| Sighting::of(&commit, &probe.ask(context, limit)?, git.as_ref().ok());
        let (last, tries) = self.watch(context, wait, look);
        let asked = if tries == 1 { String::new() } else { format!(", asked {tries} times,") };
        record(last, &format!("{probe}{asked}"), abbreviated(&commit), ledger);
        Ok(())
    }
}

impl Deployed {
    /// The last sighting, and how many there were.
    fn watch(
        &self,
        context: &Context,
        wait: Option<Duration>,
        look: impl Fn(Duration) -> Result<Sighting, Untrusted>,
    ) -> (Result<Sighting, Untrusted>, u64) {
        let (start, mut pause, mut tries) = (Instant::now(), FIRST_PAUSE, 0);
        let left = || wait.map(|wait| wait.saturating_sub(start.elapsed()));
        let longest = self.timeout.map_or(DEFAULT_TIME_LIMIT, |time| time.0);
        let mut progress = None;
        loop {
            let whole_seconds = left().map(|left| Duration::from_secs(left.as_secs()));
            let seen =
                look(whole_seconds.map_or(longest, |t| t.max(LEAST_PROBE_TIME).min(longest)));
            tries += 1;
            let left = left().unwrap_or_default();
            if left.is_zero() || matches!(seen, Ok(Sighting::Live)) {
                return (seen, tries);
            }
            progress.get_or_insert_with(|| Progress::new(context, "waiting for the commit", 0));
            if let Err(doubt) = context.sleep(pause.min(left)) {
                return (Err(doubt), tries);
            }
            pause = (2 * pause).min(LONGEST_PAUSE);
        }
    }
}

fn record(seen: Result<Sighting, Untrusted>, source: &str, commit: &str, ledger: &mut Ledger) {
    let item = |status| Item::new("deployed", status);
    let (item, reason) = match seen {
        Ok(Sighting::Live) => {
            return ledger.record(item(Status::Passed).detail(format!("{source} names {commit}")));
        }
        Ok(Sighting::Unclear(how)) => {
            let reason = COMMIT_UNCLEAR.because(format!("{source} names {commit} {how}"));
            (item(Status::Unknown), reason)
        }
        Ok(Sighting::Other(other)) => {
            let other = abbreviated(&other);
            let reason = NOT_LIVE.because(format!("{source} names {other}, not {commit}"));
            (item(Status::Failed).detail(format!("{other} is live")), reason)
        }
        Ok(Sighting::Nothing(quote)) => {
            let message = format!("{source} names neither {commit} nor any other commit");
            (item(Status::Unknown).detail(quote), NO_COMMIT_NAMED.because(message))
        }
        Err(doubt) => (item(Status::Unreadable), doubt.into_reason()),
    };
    ledger.record(item);
    ledger.raise(reason);
}
