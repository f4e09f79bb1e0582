//! Which jobs of a run are legs of one matrix. The API does not say.

use super::runs::Workflow;
use crate::forge::GitHub;
use crate::gate::job::{FaultKind, Job, are_named_as_legs, excuse_empty_legs};
use crate::gate::sweep::Listing;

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
        && let Ok(file) = listing.file(github, workflow.path)
    {
        let is_fixed = |name: &str| file.jobs.iter().any(|job| job.shown_name().is(name));
        let matrices = file.jobs.iter().filter(|it| it.legs.as_ref().is_none_or(|it| it.len() > 1));
        let names: Vec<_> = matrices.map(|job| job.shown_name()).collect();
        excused.extend(excuse_empty_legs(&mut jobs, |one, other| {
            let gives_both = names.iter().any(|it| it.can_become(one) && it.can_become(other));
            gives_both && !is_fixed(one) && !is_fixed(other)
        }));
    }
    excused.into_iter().for_each(|place| *marks[place] = true);
}
