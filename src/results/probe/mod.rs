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

pub use environment::{Probes, would_break};
pub use pairing::{Surroundings, replace_console_runs};
pub use session::Session;

struct Probed {
    runner: &'static str,
    /// The variable that loads its probe.
    variable: &'static str,
    no_tests_exit: Option<i32>,
}

const PROBED: &[Probed] = &[
    Probed { runner: "pytest", variable: "PYTHONPATH", no_tests_exit: Some(5) },
    Probed { runner: "unittest", variable: "PYTHONPATH", no_tests_exit: Some(5) },
    Probed { runner: "jest", variable: "NODE_OPTIONS", no_tests_exit: None },
    Probed { runner: "mocha", variable: "NODE_OPTIONS", no_tests_exit: None },
    Probed { runner: "node", variable: "NODE_OPTIONS", no_tests_exit: None },
    Probed { runner: "vitest", variable: "NODE_OPTIONS", no_tests_exit: Some(1) },
    Probed { runner: "rspec", variable: "RUBYOPT", no_tests_exit: None },
    Probed { runner: "minitest", variable: "RUBYOPT", no_tests_exit: None },
];

impl Probed {
    fn named(runner: &str) -> Option<&'static Self> {
        PROBED.iter().find(|probed| probed.runner == runner)
    }
}
