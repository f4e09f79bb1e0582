//! `gate review`: the decision is the first token of the answer.

mod condition;
mod decision;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::action::Action;
use super::answer::Answer;
use super::flags::{Time, one_path, shell_command};
use crate::process::Context;
use crate::report::codes::gates::{NO_DECISION, REJECTED};
use crate::report::{Item, Ledger, Status, Untrusted};
use decision::Decision;

/// Check that a review starts with APPROVE
///
/// The decision is the first token, in capitals. An approval with a condition is none, and a
/// reviewer that fails or says nothing has not approved.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(group = ArgGroup::new("source").args(["file", "command"]).required(true))]
#[command(override_usage = "truegreen gate review [OPTIONS] (<FILE> | -- <CMD>...)")]
#[command(after_help = "Examples:
  truegreen gate review review.md
  git diff main | truegreen gate review -- ./reviewer")]
pub struct Review {
    /// The file that holds the review, or - for standard input
    #[arg(value_name = "FILE")]
    #[serde(rename = "paths", deserialize_with = "one_path")]
    #[schemars(with = "Vec<PathBuf>", length(max = 1))]
    pub file: Option<PathBuf>,

    /// Stop the command after this long, such as 90s or 10m [default: 30m]
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<Time>,

    /// The reviewer, whose standard output is the review
    #[arg(last = true, value_name = "CMD")]
    #[serde(deserialize_with = "shell_command")]
    #[schemars(with = "Option<String>")]
    pub command: Vec<OsString>,
}

impl Review {
    pub fn weigh(answer: &Answer, ledger: &mut Ledger) {
        let name = &answer.name;
        let objection = answer.blocked().or_else(|| match Decision::of(answer.opening()) {
            Decision::Approve => None,
            Decision::Reject => Some(REJECTED.because(format!("{name} rejects the work"))),
            Decision::None(why) => Some(NO_DECISION.because(format!("{name} {why}"))),
        });
        ledger.record(match objection {
            Some(_) => Item::new("review", Status::Failed).detail(answer.text.trim()),
            None => Item::new("review", Status::Passed).detail("approved"),
        });
        objection.into_iter().for_each(|reason| ledger.raise(reason));
    }
}

impl Gate for Review {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let action = Action::new(&self.command, self.timeout);
        Self::weigh(&Answer::obtain(self.file.as_deref(), action, context, ledger)?, ledger);
        Ok(())
    }
}
