//! The options that every judging command takes.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};

use crate::gate::{Inputs, Outputs};
use crate::render::Format;
use crate::report::{Allowance, Explanation, Policy};

#[derive(Args, Default)]
#[command(next_help_heading = "Options of every command that judges")]
pub struct Options {
    /// The form of the report [default: human, or github inside GitHub Actions]
    #[arg(long, value_name = "FORMAT", ignore_case = true, overrides_with = "format")]
    pub format: Option<Format>,

    /// Also write the report to a file, such as junit=report.xml (repeatable)
    #[arg(long, value_name = "FORMAT=FILE", value_parser = OsStringValueParser::new().try_map(|text| Outputs::report_file(&text)))]
    pub out: Vec<(Format, PathBuf)>,

    /// Record the verdict and the git tree for `truegreen verify`, and the output in FILE.log
    #[arg(long, value_name = "FILE")]
    pub receipt: Option<PathBuf>,

    /// Sign the receipt with this SSH key
    #[arg(long, value_name = "KEY")]
    pub sign: Option<PathBuf>,

    /// Excuse an item that is skipped, suspect, missing, stale, weakened or blind, or a lint finding. NAME may hold * and ? (repeatable)
    #[arg(long, value_name = "NAME=REASON")]
    allow: Vec<Allowance>,

    /// Green if there is nothing to judge, such as no test at all
    #[arg(long, value_name = "REASON")]
    allow_empty: Option<Explanation>,

    /// Red on weak evidence: flaky tests, cached results, and skips and suspects that no --allow names
    #[arg(long)]
    strict: bool,

    #[arg(skip)]
    pub inputs: Inputs,
}

impl Options {
    /// Adds the options that stood after the command's name.
    pub fn followed_by(mut self, later: Self) -> Self {
        self.out.extend(later.out);
        self.allow.extend(later.allow);
        Self {
            format: later.format.or(self.format),
            receipt: later.receipt.or(self.receipt),
            sign: later.sign.or(self.sign),
            allow_empty: later.allow_empty.or(self.allow_empty),
            strict: self.strict || later.strict,
            ..self
        }
    }

    pub fn outputs(&self) -> Outputs {
        Outputs {
            reports: self.out.clone(),
            receipt: self.receipt.clone(),
            key: self.sign.clone(),
            inputs: self.inputs.clone(),
        }
    }

    pub fn policy(&self) -> Policy {
        Policy {
            allow: self.allow.clone(),
            allow_empty: self.allow_empty.clone(),
            strict: self.strict,
        }
    }
}
