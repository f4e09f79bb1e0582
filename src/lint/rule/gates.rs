//! Gates: the final jobs of a workflow that stand for the others as a required check.

use std::collections::{HashMap, HashSet};

use crate::lint::check::names::has_word;
use crate::lint::host::github::{Job, Workflow};

/// The final jobs of a pull request workflow that have `needs` and no work of their own.
pub fn gates(workflow: &Workflow) -> Vec<&Job> {
    const OTHER_PURPOSES: &str = "deploy deployment release publish automerge notify notification \
        slack discord report summary summarize teardown cleanup comment announce skip skipped info";
    let needed: HashSet<_> = workflow.jobs.iter().flat_map(|job| &job.needs).collect();
    let stand_ins = workflow.jobs.iter().filter(|job| job.is_stand_in()).map(|job| &job.id);
    let stand_ins: HashSet<_> = stand_ins.collect();
    let is_gate = |job: &&Job| {
        let stands_for = |need: &String| {
            judges(job, need) || !(stand_ins.contains(need) || job.suppliers.contains(need))
        };
        let is_named_so =
            has_word(&job.title, "gate required ok passed success green status ready");
        let only_judges = job.steps.iter().all(|step| !step.does_work)
            || (job.judged.contains("needs") && is_named_so);
        let is_for_other_events = job.condition.as_ref().map(|it| it.bare()).is_some_and(|it| {
            (it.contains("github.event_name==") || it.contains("github.ref"))
                && !it.contains("=='pull_request")
                || it.contains("!='pull_request")
        });
        job.needs.iter().any(stands_for)
            && !job.steps.is_empty()
            && !needed.contains(&job.id)
            && job.is_only_steps
            && only_judges
            && !is_for_other_events
            && (!has_word(&job.title, OTHER_PURPOSES)
                || job.needs.iter().any(|need| judges(job, need)))
            && (is_named_so || !has_word(&job.title, "merge"))
    };
    workflow.jobs.iter().filter(|_| workflow.is_for_pull_requests).filter(is_gate).collect()
}

pub fn runs_after_failure(job: &Job) -> bool {
    let functions = ["always()", "cancelled()", "failure()", "!success()"];
    let condition = job.condition.as_ref().map(|it| it.bare()).unwrap_or_default();
    let rules_out = ["!failure()", "!contains(needs.*.result,'failure')"];
    let needs_no_failure =
        rules_out.iter().any(|it| condition.contains(it)) && !condition.contains("||");
    !needs_no_failure && functions.iter().any(|name| condition.contains(name))
}

/// Whether it is there only to be red when its `if` holds.
pub fn only_fails(job: &Job) -> bool {
    job.steps.iter().any(|step| step.always_fails && step.condition.is_none())
}

pub fn judges(gate: &Job, need: &str) -> bool {
    let (whole, result) = (format!("needs.{need}"), format!("needs.{need}.result"));
    ["needs", "needs.*", "needs.*.result", &whole, &result]
        .iter()
        .any(|it| gate.judged.contains(*it))
}

/// The jobs that these need, directly or not, and themselves.
pub fn upstream<'w>(
    workflow: &'w Workflow,
    ids: impl Iterator<Item = &'w String>,
) -> HashSet<&'w String> {
    let needs: HashMap<_, _> = workflow.jobs.iter().map(|job| (&job.id, &job.needs)).collect();
    let (mut found, mut pending) = (HashSet::new(), ids.collect::<Vec<_>>());
    while let Some(id) = pending.pop() {
        if found.insert(id) {
            pending.extend(needs.get(id).into_iter().copied().flatten());
        }
    }
    found
}
