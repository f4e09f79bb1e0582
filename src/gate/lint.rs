//! The flags of `lint`.

use std::path::PathBuf;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use crate::lint::Request;
use crate::process::Context;
use crate::report::{Ledger, Untrusted};

/// Find the places in CI and scripts where a failure is lost, without running anything
///
/// Follows CI through its jobs, actions, scripts, make targets and package scripts. A finding fails
/// where CI runs the line, and is only suspect elsewhere. Also names the tests that no job runs.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen lint
  truegreen lint --base origin/main
  truegreen lint --fix
  truegreen lint --exclude 'examples/**' --out sarif=lint.sarif
  truegreen lint --enable gate-omits-job .github/workflows
  truegreen explain pipe-status")]
pub struct Lint {
    /// Also apply a rule that is off by default. `truegreen explain` lists the rules (repeatable)
    #[arg(long, value_name = "RULE")]
    enable: Vec<String>,

    /// Leave out the files and folders that match. A glob with no slash matches at any depth (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Fail only on the findings that the change since this branch or commit brings
    #[arg(long, value_name = "REF")]
    base: Option<String>,

    /// Apply the fixes that are certain, and then report what is left
    #[arg(long)]
    #[serde(skip)]
    fix: bool,

    /// Files and folders to read, as though CI ran them [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Gate for Lint {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let Self { paths, exclude, enable, base, fix } = self;
        ledger.view.rules = crate::lint::manual::descriptions();
        Request { paths, exclude, enable, base: base.as_deref(), fix: *fix }.lint(context, ledger)
    }
}
