//! The flags of `prove`.

use std::ffi::OsString;
use std::num::{NonZeroU8, NonZeroUsize};

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::action::DEFAULT_TIME_LIMIT;
use super::flags::{Time, shell_command};
use crate::process::Context;
use crate::prove::{Parts, Request};
use crate::report::{Explanation, Ledger, Untrusted};

/// Show that a check can fail: plant defects, break what it depends on, and see whether it notices
///
/// The check runs in a scratch copy of the project, twice as it is. Then the assertions of its
/// tests are made to fail, its linters get a defect in every folder, and one program, file, folder,
/// key, variable or service is broken at a time. What leaves it green, although it can no longer do
/// its job, is blind.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(
    after_help = "The check runs dozens of times, with your files out of its reach. What it asks of a server happens each time.
Never prove a check that deploys, pays or talks to production.

Examples:
  truegreen prove -- pytest
  truegreen prove --only assertions -- cargo test
  truegreen prove -- ./check.sh
  truegreen prove --untrusted-exit 2 -- ./monitor.sh
  truegreen prove --plant 'echo debugger >> src/app.js' -- make lint"
)]
pub struct Prove {
    /// Try only these parts of the proof, to save runs [default: all]
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    only: Vec<Part>,

    /// The exit code by which the check says that it could not look. It must give it when an input is gone
    #[arg(long, value_name = "N")]
    untrusted_exit: Option<NonZeroU8>,

    /// A shell command that puts a real defect into the copy. The check must go red on it
    #[arg(long, value_name = "CMD")]
    plant: Option<String>,

    /// Try up to this many inputs at a time, each in its own copy. Only for a check that shares no port or database [default: 1]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Stop a run of the check after this long [default: 30m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,

    /// Let the check write outside its scratch copy, and show this reason. For a machine that cannot confine it
    #[arg(long, value_name = "REASON")]
    unconfined: Option<Explanation>,

    /// The check and its arguments
    #[arg(last = true, required = true, value_name = "CMD")]
    #[serde(deserialize_with = "shell_command")]
    #[schemars(with = "Option<String>")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Part {
    /// Make the assertions of its tests fail
    Assertions,
    /// Make the code under test throw
    Subject,
    /// Give its linters a defect in every folder
    Linters,
    /// Break one input at a time
    Inputs,
}

impl Gate for Prove {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let has = |part| self.only.is_empty() || self.only.contains(&part);
        let request = Request {
            parts: Parts {
                assertions: has(Part::Assertions),
                subject: has(Part::Subject),
                linters: has(Part::Linters),
                inputs: has(Part::Inputs),
            },
            command: &self.command,
            time_limit: self.timeout.map_or(DEFAULT_TIME_LIMIT, |time| time.0),
            untrusted_exit: self.untrusted_exit,
            plant: self.plant.as_deref(),
            jobs: self.jobs,
            unconfined: self.unconfined.as_ref(),
        };
        request.prove(context, ledger)
    }
}
