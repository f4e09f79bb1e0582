//! Follows CI from its files through jobs, steps, actions, scripts, targets and package scripts.
//!
//! It answers two questions, and errs in opposite ways on them. Which lines does CI surely run?
//! Only there is a finding `failed`. And which tests may it run? There, a command that cannot be
//! resolved stands for all that it could cover.

mod commands;
mod containers;
mod foreign;
mod hooks;
mod hosts;
mod jobs;
mod label;
mod packages;
mod record;
mod shell;
mod targets;
mod unknown;
mod walker;

pub use foreign::{language_of, started_by};
pub use label::{is_for_tests, may_be_for_tests, mentions_tests};
pub use record::{Origin, Reach, TestCommand};
pub use walker::Files;

use super::parsed::Content;
use super::scope::Scope;
use crate::process::Context;
use crate::workflow::Host;
use walker::{Unit, Walker};

/// Gives nothing for a project with no CI file that can be read.
pub fn follow<'a>(context: &'a Context, files: &'a Files<'a>) -> Option<Reach<'a>> {
    let mut walker = Walker::new(context, files);
    let mut has_ci = false;
    for (name, parsed) in files.all().filter(|(name, _)| Host::is_entry(name)) {
        let Some((parsed, workflow)) = parsed.and_then(|it| Some((it, it.workflow()?))) else {
            match name.starts_with(".github/") {
                true => walker.invalid_workflow(name),
                false => walker.reach.open_all(name),
            }
            continue;
        };
        // Only another project may call it.
        let is_sure = workflow.events != ["workflow_call"];
        has_ci |= is_sure && !(workflow.jobs.is_empty() && workflow.includes.is_empty());
        if is_sure {
            let origin = walker.reach.start(name, true);
            walker.queue(Unit::Workflow(None), parsed, Scope::at_top(), origin);
        }
    }
    for is_last_round in [false, true] {
        while let Some((unit, parsed, scope, origin)) = walker.next() {
            match (unit, &parsed.content) {
                (Unit::Workflow(inputs), Content::Ci(workflow)) => {
                    walker.workflow(parsed, workflow, inputs.as_deref(), &scope, origin);
                }
                (Unit::Goal(goal, variables), _) => {
                    walker.goal(parsed, &goal, &variables, scope, origin)
                }
                (Unit::Named(name), Content::Package(it)) => {
                    walker.package_script(parsed, it, &name, scope, origin)
                }
                (Unit::Named(name), Content::Tasks(it)) => {
                    walker.task(parsed, it, &name, scope, origin)
                }
                _ => walker.script(parsed, scope, origin),
            }
        }
        if !is_last_round {
            walker.uncalled_workflows();
        }
    }
    if let Some(path) = hosts::unread_ci(context, files) {
        walker.reach.open_all(&format!("{path} is of a CI system that is not read"));
    }
    if walker.is_exhausted() {
        walker.reach.is_cut_short = true;
        walker.reach.open_all("CI runs too many commands to follow");
    }
    walker.reach.settle();
    has_ci.then_some(walker.reach)
}
