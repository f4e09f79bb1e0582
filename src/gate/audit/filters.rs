//! The tests that a run left out because its change did not concern them, as in a monorepo.

use super::runs::{Filtered, Workflow};
use crate::command::{CommandLine, Invocation};
use crate::forge::GitHub;
use crate::forge::model::SKIPPED;
use crate::gate::sweep::Listing;
use crate::workflow::{Condition, Step};

/// Without the workflow's file, nothing is known to be filtered.
pub fn find(github: &GitHub, listing: &Listing, workflow: &Workflow<'_>) -> Vec<Filtered> {
    let jobs = || workflow.jobs.iter().map(|it| &it.job);
    if !jobs().any(|job| job.outcome() == SKIPPED || job.skipped_steps().next().is_some()) {
        return Vec::new();
    }
    let Ok(file) = listing.file(github, workflow.path) else { return Vec::new() };
    let is_filter = |it: &Option<Condition>| it.as_ref().is_some_and(Condition::reads_outputs);
    let mut found = Vec::new();
    for written in &file.jobs {
        for job in jobs().filter(|job| written.shown_name().may_show_as(&job.name)) {
            let is_left_out = is_filter(&written.condition) && job.outcome() == SKIPPED;
            let steps = written.steps.iter().filter(|step| {
                let is_own = |skipped: &str| step.shown_name().may_show_as(skipped);
                is_left_out || (is_filter(&step.condition) && job.skipped_steps().any(is_own))
            });
            let commands = steps.flat_map(Step::lines).flat_map(test_commands).map(Some);
            let called = (is_left_out && written.calls.is_some()).then_some(None);
            let filtered = |command| Filtered { job: job.name.clone(), command };
            found.extend(commands.chain(called).map(filtered));
        }
    }
    found
}

fn test_commands(script: &str) -> Vec<String> {
    let line = CommandLine::parse(script);
    line.invocations().filter(Invocation::is_test_check).map(|it| it.text()).collect()
}
