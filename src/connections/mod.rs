//! Counts a workload's own PostgreSQL connections, and no neighbour's.
//!
//! The workload's connections are known by a tag in their `application_name`. Locks hold it still, at
//! its peak and at its end, so that both counts are exact. Nothing here judges: `gate connections` does.
//!
//! `server` does what touches the database, and `watch` makes sense of its samples.

mod address;
mod chart;
mod server;
mod session;
mod tls;
mod watch;

use std::sync::OnceLock;
use std::time::Instant;

use crate::process::{Context, Ending};
use crate::report::{Reason, Untrusted};
pub use address::Address;
use chart::BETWEEN_SAMPLES;
use server::Server;
use watch::Phase;
pub use watch::{AtBarrier, GivenUp, Limits, Watch};

/// Runs the workload with a tagged address, and samples the server meanwhile. `tables` are where the
/// units are held. Gives how it ended, what was seen, and a note on what had to be cleaned up.
pub fn watch_workload(
    context: &Context,
    address: &Address,
    limits: Limits,
    tables: &[String],
    workload: impl FnOnce(&Context) -> Ending,
) -> Result<(Ending, Watch, Option<String>), Untrusted> {
    let mut server = Server::prepare(context, address)?;
    if let Some(units) = limits.units {
        server.raise_barrier(context, units, tables, limits.wait)?;
    }

    let mut tagged = context.clone();
    tagged.set_var("DATABASE_URL", address.with_name(&server.tag));
    tagged.set_var("PGAPPNAME", &server.tag);
    tagged.set_var("TRUEGREEN_SETTLED", server.marker());
    let ended = OnceLock::new();
    let (ending, (watch, note)) = std::thread::scope(|scope| {
        // The sampler owns the locks, so that even its panic lets the command go on.
        let sampler = scope.spawn(|| observe(context, server, limits, &ended));
        let run = std::panic::AssertUnwindSafe(|| workload(&tagged));
        let ending = std::panic::catch_unwind(run);
        // After a panic too, or the sampler would never stop.
        ended.get_or_init(|| ending.as_ref().cloned().unwrap_or(Ending::TimedOut(None)));
        let both = ending.and_then(|ending| Ok((ending, sampler.join()?)));
        both.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    Ok((ending, watch, note))
}

/// Samples until the command has ended, and cleans up. Gives a note on what remained.
fn observe(
    context: &Context,
    mut server: Server,
    limits: Limits,
    ended: &OnceLock<Ending>,
) -> (Watch, Option<String>) {
    let (mut watch, start) = (Watch::new(limits), Instant::now());
    if let Err(fault) = sample_to_the_end(context, &mut server, &mut watch, start, ended) {
        watch.lost = Some((start.elapsed(), fault));
        server.let_go();
        ended.wait();
    }
    let note = server.clean_up(watch.own.clone());
    (watch, note)
}

fn sample_to_the_end(
    context: &Context,
    server: &mut Server,
    watch: &mut Watch,
    start: Instant,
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
        let actions = watch.see(&sample, start.elapsed(), phase);
        if actions.open_barrier {
            server.open_barrier()?;
        }
        if actions.release_markers {
            server.release_markers()?;
        }
        if actions.stop {
            return Ok(());
        }
        std::thread::sleep(BETWEEN_SAMPLES);
    }
}
