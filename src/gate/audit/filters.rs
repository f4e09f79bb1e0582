//! The tests that a run left out because its change did not concern them, as in a monorepo.

use super::runs::{Filtered, SKIPPED, Workflow};
use crate::command::{CommandLine, Invocation};
use crate::forge::GitHub;
use crate::gate::job::words;
use crate::gate::sweep::Listing;
use crate::input::yaml::Node;

/// Without the workflow's file, nothing is known to be filtered.
pub fn find(github: &GitHub, listing: &Listing, workflow: &Workflow<'_>) -> Vec<Filtered> {
    let jobs = || workflow.jobs.iter().map(|it| &it.job);
    if !jobs().any(|job| job.outcome() == SKIPPED || job.skipped_steps().next().is_some()) {
        return Vec::new();
    }
    let Ok(Some(file)) = listing.file(github, workflow.path) else { return Vec::new() };
    let written_jobs = file.get("jobs").map_or(&[][..], Node::entries);
    let mut found = Vec::new();
    for (id, written) in written_jobs {
        let name = written.get("name").unwrap_or(id).text().unwrap_or_default();
        let is_job_filtered = asks_for_outputs(written);
        for job in jobs().filter(|job| may_give(name, &job.name)) {
            let is_left_out = is_job_filtered && job.outcome() == SKIPPED;
            let steps = written.get("steps").map_or(&[][..], Node::items).iter().filter(|step| {
                let is_own = |skipped: &str| may_give(&step_name(step), skipped);
                is_left_out || (asks_for_outputs(step) && job.skipped_steps().any(is_own))
            });
            let commands = steps.flat_map(test_commands).map(Some);
            let called = (is_left_out && written.get("uses").is_some()).then_some(None);
            let filtered = |command| Filtered { job: job.name.clone(), command };
            found.extend(commands.chain(called).map(filtered));
        }
    }
    found
}

fn asks_for_outputs(work: &Node) -> bool {
    work.get("if").and_then(Node::text).is_some_and(|it| it.contains(".outputs."))
}

fn script(step: &Node) -> &str {
    step.get("run").and_then(Node::text).unwrap_or_default()
}

fn step_name(step: &Node) -> String {
    let unnamed = || format!("Run {}", script(step).trim().lines().next().unwrap_or_default());
    step.get("name").and_then(Node::text).map_or_else(unnamed, String::from)
}

fn test_commands(step: &Node) -> Vec<String> {
    let line = CommandLine::parse(script(step));
    line.invocations().filter(Invocation::is_test_check).map(|it| words(&it)).collect()
}

/// GitHub fills in expressions, and adds the leg of a matrix or the job of a called workflow.
fn may_give(written: &str, name: &str) -> bool {
    match written.split_once("${{") {
        Some((start, _)) => name.starts_with(start),
        None => name.strip_prefix(written).is_some_and(|rest| {
            rest.is_empty() || rest.starts_with(" (") || rest.starts_with(" / ")
        }),
    }
}
