//! `gate connections`: counts a workload's own PostgreSQL connections, and no neighbour's.
//!
//! `server` does what touches the database, `watch` makes sense of its samples, and `findings`
//! turns that into items.

pub mod address;
mod chart;
mod findings;
mod server;
mod session;
mod tls;
mod watch;

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::action::Action;
use super::flags::{Time, shell_command};
use crate::process::{Context, Ending};
use crate::report::codes::general::BAD_USAGE;
use crate::report::{Explanation, Ledger, Reason, Untrusted};
use address::Address;
use server::Server;
use watch::{Phase, Watch};

const DEFAULT_WAIT: Duration = Duration::from_secs(30);
const BETWEEN_SAMPLES: Duration = Duration::from_millis(10);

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

/// What the counts are held to. `None` is an item that was not asked for.
#[derive(Clone, Copy)]
struct Limits {
    units: Option<usize>,
    wait: Duration,
    peak: Option<usize>,
    left: Option<usize>,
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
        let address = Address::parse(url, context, &mut ledger.secrets)?;
        let mut server = Server::prepare(context, &address)?;
        if let Some(units) = limits.units {
            server.raise_barrier(context, units, &self.lock, limits.wait)?;
        }

        let mut tagged = context.clone();
        tagged.set_var("DATABASE_URL", address.with_name(server.tag()));
        tagged.set_var("PGAPPNAME", server.tag());
        tagged.set_var("TRUEGREEN_SETTLED", server.marker());
        let ended = OnceLock::new();
        let (ending, (watch, note)) = std::thread::scope(|scope| {
            // The sampler owns the locks, so that even its panic lets the command go on.
            let sampler = scope.spawn(|| observe(context, server, limits, &ended));
            let run = std::panic::AssertUnwindSafe(|| action.run(&tagged));
            let ending = std::panic::catch_unwind(run);
            // After a panic too, or the sampler would never stop.
            ended.get_or_init(|| ending.as_ref().cloned().unwrap_or(Ending::TimedOut(None)));
            let both = ending.and_then(|ending| Ok((ending, sampler.join()?)));
            both.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });

        findings::record(&watch, self.no_leak_check.as_ref(), &action, &ending, ledger);
        note.into_iter().for_each(|note| ledger.note(note));
        Ok(())
    }
}

/// Samples until the command has ended, and cleans up. Gives a note on what remained.
fn observe(
    context: &Context,
    mut server: Server,
    limits: Limits,
    ended: &OnceLock<Ending>,
) -> (Watch, Option<String>) {
    let mut watch = Watch::new(limits, Instant::now());
    if let Err(fault) = sample_to_the_end(context, &mut server, &mut watch, ended) {
        watch.lost = Some((Instant::now(), fault));
        server.let_go();
        ended.wait();
    }
    let note = server.clean_up(watch.own());
    (watch, note)
}

fn sample_to_the_end(
    context: &Context,
    server: &mut Server,
    watch: &mut Watch,
    ended: &OnceLock<Ending>,
) -> Result<(), Reason> {
    loop {
        let sample = server.sample()?;
        // Asked after the sample: a command that still runs now ran while it was taken.
        let phase = match ended.get().map(|ending| ending.answer("the command")) {
            None if context.proceed().is_ok() => Phase::Running,
            None => Phase::Stopping,
            Some(Ok(_)) => Phase::Ended,
            Some(Err(_)) => Phase::Stopped,
        };
        let orders = watch.see(&sample, Instant::now(), phase);
        if orders.open_barrier {
            server.open_barrier()?;
        }
        if orders.release_markers {
            server.release_markers()?;
        }
        if orders.stop {
            return Ok(());
        }
        std::thread::sleep(BETWEEN_SAMPLES);
    }
}
