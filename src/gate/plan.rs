//! `gate plan`: every task of a plan can run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::action::Action;
use super::answer::Answer;
use super::flags::{Time, one_path, shell_command};
use crate::plan::{Plan, Readiness};
use crate::process::Context;
use crate::report::codes::gates::BROKEN_PLAN;
use crate::report::words::{counted, listed, shorten};
use crate::report::{Item, Ledger, Status, Untrusted};

/// Check that every task of an agent's JSON plan can run
///
/// A plan is {"tasks": [{"id", "prompt", "needs", "files"}]}, bare or in a code fence. It is data:
/// other keys are ignored, and nothing in it is run.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(group = ArgGroup::new("source").args(["file", "command"]).required(true))]
#[command(override_usage = "truegreen gate plan [OPTIONS] (<FILE> | -- <CMD>...)")]
#[command(after_help = "Examples:
  truegreen gate plan plan.json
  truegreen gate plan -- ./planner SPEC.md")]
pub struct PlanGate {
    /// The file that holds the plan, or - for standard input
    #[arg(value_name = "FILE")]
    #[serde(rename = "paths", deserialize_with = "one_path")]
    #[schemars(with = "Vec<PathBuf>", length(max = 1))]
    pub file: Option<PathBuf>,

    /// Stop the command after this long, such as 90s or 10m [default: 30m]
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<Time>,

    /// The planner, whose standard output is the plan
    #[arg(last = true, value_name = "CMD")]
    #[serde(deserialize_with = "shell_command")]
    #[schemars(with = "Option<String>")]
    pub command: Vec<OsString>,
}

impl PlanGate {
    /// Records an item per task. Gives the plan only if all of it can run.
    pub fn weigh(answer: &Answer, project: &Path, ledger: &mut Ledger) -> Option<Plan> {
        let read = || Plan::read(&answer.name, &answer.text, project);
        let plan = answer.blocked().map_or_else(read, Err).map_err(|why| ledger.raise(why)).ok()?;
        for task in &plan.tasks {
            let item = |status| Item::new(&task.id, status);
            ledger.record(match &task.readiness {
                Readiness::Runs => item(Status::Passed).detail(summary(&task.prompt)),
                Readiness::Failed(why) => item(Status::Failed).detail(why),
                Readiness::Stalled(why) => item(Status::Stalled).detail(why),
            });
        }
        for key in &plan.keys_like_needs {
            ledger.note(format!("the key `{key}` is ignored; only `needs` orders tasks"));
        }
        let stuck = || plan.tasks.iter().filter(|task| task.readiness != Readiness::Runs);
        if stuck().next().is_none() {
            return Some(plan);
        }
        let tasks = counted(plan.tasks.len() as u64, "task");
        let names = listed(stuck().map(|task| &task.id));
        let message = format!("{} of {tasks} can never run: {names}", stuck().count());
        ledger.raise(BROKEN_PLAN.because(message));
        None
    }
}

impl Gate for PlanGate {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let action = Action::new(&self.command, self.timeout);
        let answer = Answer::obtain(self.file.as_deref(), action, context, ledger)?;
        Self::weigh(&answer, &context.dir, ledger);
        Ok(())
    }
}

fn summary(prompt: &str) -> String {
    shorten(prompt.trim().lines().next().unwrap_or_default(), 80)
}
