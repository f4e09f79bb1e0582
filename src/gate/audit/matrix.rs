//! Which jobs of a run are legs of one matrix. The API does not say.

use super::runs::Workflow;
use crate::forge::GitHub;
use crate::gate::job::{FaultKind, Job, are_named_as_legs, excuse_empty_legs};
use crate::gate::sweep::Listing;
use crate::input::yaml::Node;

/// By GitHub's own way to name legs, or else by the `name` that the workflow's file gives them.
pub fn excuse_empty(github: &GitHub, listing: &Listing, workflow: &mut Workflow<'_>) {
    let logs = workflow.jobs.iter_mut().map(|it| &mut it.log);
    let (mut jobs, mut marks): (Vec<_>, Vec<_>) =
        logs.filter_map(|log| Some((log.job.as_mut()?, &mut log.is_empty_leg))).unzip();
    let mut excused = excuse_empty_legs(&mut jobs, are_named_as_legs);
    let is_empty =
        |job: &&mut Job| job.faults.iter().any(|it| matches!(it.kind, FaultKind::Empty(_)));
    // Without the file, such a job stays blind.
    if jobs.len() > 1
        && jobs.iter().any(is_empty)
        && let Ok(Some(file)) = listing.file(github, workflow.path)
    {
        let written = file.get("jobs").map_or(&[][..], Node::entries);
        let names: Vec<_> =
            written.iter().filter_map(|(id, job)| job.get("name").unwrap_or(id).text()).collect();
        let of_matrices = written.iter().filter(|(_, job)| job.get("strategy").is_some());
        let templates: Vec<_> =
            of_matrices.filter_map(|(_, job)| job.get("name")?.text()).collect();
        excused.extend(excuse_empty_legs(&mut jobs, |one, other| {
            let is_leg = |template: &str, name| fits(template, name) && !names.contains(&name);
            templates.iter().any(|it| is_leg(it, one) && is_leg(it, other))
        }));
    }
    excused.into_iter().for_each(|place| *marks[place] = true);
}

/// Whether `Test on ${{ matrix.os }}` can give this name.
fn fits(template: &str, name: &str) -> bool {
    let mut parts = template.split("${{");
    let Some(mut rest) = parts.next().and_then(|start| name.strip_prefix(start)) else {
        return false;
    };
    let mut texts: Vec<_> =
        parts.map(|part| part.split_once("}}").map_or("", |(_, text)| text)).collect();
    let Some(end) = texts.pop() else { return false };
    for text in texts {
        let Some((_, after)) = rest.split_once(text) else { return false };
        rest = after;
    }
    rest.ends_with(end)
}
