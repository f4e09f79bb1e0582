//! Probes: small programs that a test runner loads through the environment, and that write down
//! every test. The runner does and prints what it would without them.
//!
//! [`Probes`] sets the variables and collects a [`Session`] for each run of a runner. A probe that
//! did not load, or met a fault of its own, leaves no session, so the console is read.
//! The probe of a runner lies beside its reader. What those of one language share lies here.

mod environment;
mod install;
mod pairing;
mod record;
pub mod session;

pub use environment::Probes;
pub use pairing::{Surroundings, replace_console_runs};
pub use session::Session;

/// The runners that have a probe, each with the variable that loads it.
const PROBED: &[(&str, &str)] = &[("pytest", "PYTHONPATH"), ("unittest", "PYTHONPATH")];
