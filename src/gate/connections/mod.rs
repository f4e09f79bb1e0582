//! `gate connections`: holds a workload's PostgreSQL connections to limits.

mod findings;

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::time::Duration;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::action::Action;
use super::flags::{Time, shell_command};
use crate::connections::{Address, Limits, watch_workload};
use crate::process::Context;
use crate::report::codes::general::BAD_USAGE;
use crate::report::{Explanation, Ledger, Reason, Untrusted};

const DEFAULT_WAIT: Duration = Duration::from_secs(30);

/// Check that a command leaks no PostgreSQL connections, and does not open too many
///
/// The command gets a tagged URL in $DATABASE_URL. When its work is done, and before it exits, it
/// runs the SQL statement in $TRUEGREEN_SETTLED, which holds it still while what is left is counted.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen gate connections -- python load.py
  truegreen gate connections --units 40 --lock orders --max-peak 45 -- node load.mjs")]
pub struct Connections {
    /// A test database, reached with no pooler in between [default: $DATABASE_URL]
    #[arg(long, value_name = "URL")]
    url: Option<String>,

    /// Hold the work at --lock until this many connections wait there; there must be exactly as many
    #[arg(long, value_name = "N", requires = "lock")]
    units: Option<NonZeroU32>,

    /// A table that each unit uses. Nobody else can use it until the units are counted
    #[arg(long, value_name = "TABLE", num_args = 1.., requires = "units")]
    lock: Vec<String>,

    /// How long to wait for the tables, and then for the units [default: 30s]
    #[arg(long, value_name = "TIME", requires = "units")]
    wait: Option<Time>,

    /// Red if more connections than this are seen at once
    #[arg(long, value_name = "N")]
    max_peak: Option<u32>,

    /// Red if more connections than this are open once the work has settled [default: 0]
    #[arg(long, value_name = "N", conflicts_with = "no_leak_check")]
    max_left: Option<u32>,

    /// For a program that cannot run $TRUEGREEN_SETTLED: do not count what is left, and show this reason
    #[arg(long, value_name = "REASON")]
    no_leak_check: Option<Explanation>,

    /// Stop the command after this long, such as 90s or 10m [default: 30m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,

    /// The workload
    #[arg(last = true, required = true, value_name = "CMD")]
    #[serde(deserialize_with = "shell_command")]
    #[schemars(with = "Option<String>")]
    command: Vec<OsString>,
}

impl Connections {
    fn limits(&self) -> Result<Limits, Reason> {
        if self.units.is_some() == self.lock.is_empty() {
            return Err(BAD_USAGE.because("`units` and `lock` need each other"));
        }
        if self.wait.is_some() && self.units.is_none() {
            return Err(BAD_USAGE.because("`wait` is for the barrier, and needs `units`"));
        }
        if self.max_left.is_some() && self.no_leak_check.is_some() {
            return Err(BAD_USAGE.because("`max-left` and `no-leak-check` exclude each other"));
        }
        Ok(Limits {
            units: self.units.map(|units| units.get() as usize),
            wait: self.wait.map_or(DEFAULT_WAIT, |wait| wait.0),
            peak: self.max_peak.map(|peak| peak as usize),
            left: self.no_leak_check.is_none().then(|| self.max_left.unwrap_or(0) as usize),
        })
    }
}

impl Gate for Connections {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let limits = self.limits()?;
        let action = Action::new(&self.command, self.timeout)
            .ok_or_else(|| BAD_USAGE.because("`command` is missing"))?;
        let url = self.url.as_deref().or(context.var("DATABASE_URL")).ok_or_else(|| {
            BAD_USAGE.because("no database was named").help("set DATABASE_URL, or give --url")
        })?;
        let address = Address::parse(url, context)?;
        let workload = |tagged: &Context| action.run(tagged);
        let (ending, watch, note) =
            watch_workload(context, &address, limits, &self.lock, workload)?;
        findings::record(&watch, self.no_leak_check.as_ref(), &action, &ending, ledger);
        note.into_iter().for_each(|note| ledger.note(note));
        Ok(())
    }
}
