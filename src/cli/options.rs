//! The options that every judging command takes.

use clap::Args;

use crate::gate::Outputs;
use crate::render::Format;
use crate::report::{Allowance, Explanation, Policy};

#[derive(Args, Default)]
#[command(next_help_heading = "Options of every command that judges")]
pub struct Options {
    /// The form of the report [default: human, or github inside GitHub Actions]
    #[arg(long, value_name = "FORMAT", ignore_case = true, overrides_with = "format")]
    pub format: Option<Format>,

    #[command(flatten)]
    pub outputs: Outputs,

    /// Excuse an item that is skipped, suspect, missing, stale, weakened or blind, or a lint finding. NAME may hold * and ? (repeatable)
    #[arg(long, value_name = "NAME=REASON")]
    allow: Vec<Allowance>,

    /// Green if there is nothing to judge, such as no test at all
    #[arg(long, value_name = "REASON")]
    allow_empty: Option<Explanation>,

    /// Red on weak evidence: flaky tests, cached results, and skips and suspects that no --allow names
    #[arg(long)]
    strict: bool,
}

impl Options {
    /// Adds the options that stood after the command's name.
    pub fn followed_by(mut self, later: Self) -> Self {
        self.format = later.format.or(self.format);
        self.outputs.out.extend(later.outputs.out);
        self.outputs.receipt = later.outputs.receipt.or(self.outputs.receipt);
        self.outputs.sign = later.outputs.sign.or(self.outputs.sign);
        self.allow.extend(later.allow);
        self.allow_empty = later.allow_empty.or(self.allow_empty);
        self.strict |= later.strict;
        self
    }

    pub fn policy(&self) -> Policy {
        Policy {
            allow: self.allow.clone(),
            allow_empty: self.allow_empty.clone(),
            strict: self.strict,
        }
    }
}
