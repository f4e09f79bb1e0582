//! Gates: the final jobs of a workflow that stand for the others as a required check.

use std::collections::{HashMap, HashSet};

use super::Premise;
use crate::lint::host::ci::{TracedJob, TracedWorkflow};
use crate::syntax::expression::{Expression, Function, Value};
use crate::syntax::name::has_word;

const OTHER_PURPOSES: &str = "deploy deployment release publish automerge notify notification \
    slack discord report summary summarize teardown cleanup comment announce skip skipped info";

/// The final jobs of a pull request workflow that have `needs` and no work of their own.
pub fn gates<'a>(workflow: &'a TracedWorkflow<'_>) -> Vec<&'a TracedJob<'a>> {
    // A job that only a release needs is still the last one of a pull request.
    let (releases, others): (Vec<_>, Vec<_>) =
        workflow.jobs.iter().map(|it| it.job).partition(|job| {
            job.condition.as_ref().is_some_and(|it| is_for_other_events(&it.expression))
        });
    let needed: HashSet<_> = others.iter().flat_map(|job| &job.needs).collect();
    let released: HashSet<_> = releases.iter().flat_map(|job| &job.needs).collect();
    let stand_ins = workflow.jobs.iter().filter(|job| job.is_stand_in()).map(|it| it.job.key());
    let stand_ins: HashSet<_> = stand_ins.collect();
    let is_gate = |job: &&TracedJob<'_>| {
        let stands_for = |need: &String| {
            judges(job, need) || !(stand_ins.contains(need) || job.job.suppliers.contains(need))
        };
        let is_named_so =
            has_word(&job.job.title(), "gate required ok passed success green status ready");
        let only_judges = job.steps.iter().all(|step| !step.does_work)
            || (job.judged.contains("needs") && is_named_so);
        job.job.needs.iter().any(stands_for)
            && !job.steps.is_empty()
            && !needed.contains(&job.job.key())
            && (is_named_so || !released.contains(&job.job.key()))
            && job.job.outputs.is_none()
            && !job.job.deploys
            && only_judges
            && (is_named_so || !checks_the_files(job))
            && !job.job.condition.as_ref().is_some_and(|it| is_for_other_events(&it.expression))
            && (!has_word(&job.job.title(), OTHER_PURPOSES)
                || job.job.needs.iter().any(|need| judges(job, need)))
            && (is_named_so || !has_word(&job.job.title(), "merge"))
    };
    workflow.jobs.iter().filter(|_| workflow.is_for_pull_requests).filter(is_gate).collect()
}

/// Such a job is a check of its own, which only waits for the others.
fn checks_the_files(job: &TracedJob<'_>) -> bool {
    let mut actions = job.steps.iter().filter_map(|it| it.step.action());
    actions.any(|it| it.name == "actions/checkout")
        && job.steps.iter().any(|it| it.can_refuse)
        && !job.judged.iter().any(|it| it.starts_with("needs"))
}

/// Only the settings of a repository say which job is required. One that refuses some result, or
/// is named as a verdict, is taken to be, unless it is named for something else or only tells.
pub fn premise(gate: &TracedJob<'_>) -> Premise {
    const VERDICTS: &str = "ok pass passed passing green";
    let title = gate.job.title();
    let mut lines = gate.steps.iter().flat_map(|it| it.step.lines());
    let tells = lines.any(|it| it.contains("GITHUB_STEP_SUMMARY") || it.contains(".result"));
    let refuses = gate.steps.iter().any(|it| it.can_refuse || it.always_fails);
    let has_other_name = has_word(&title, OTHER_PURPOSES)
        || has_word(&title, "alert alerts alarm notifications reporting failure failed");
    let is_required = match has_word(&title, "required gate") {
        true => refuses || !has_other_name,
        false => !has_other_name && (refuses || (has_word(&title, VERDICTS) && !tells)),
    };
    let is_off = gate.job.condition.as_ref().is_some_and(|it| it.is(false));
    // A variable of the shell means nothing in an expression, so the job does not run as written.
    let is_invalid =
        gate.steps.iter().flat_map(|it| it.step.lines()).any(|it| it.contains("needs.$"));
    if is_required && !is_off && !is_invalid { Premise::None } else { Premise::Unmet }
}

/// Whether a condition asks about the event or the ref, and not for a pull request.
fn is_for_other_events(condition: &Expression) -> bool {
    let compares = |part: &Expression, is_it: fn(&Expression) -> bool| {
        matches!(part, Expression::Equal(_)) && is_it(part)
    };
    let with_pull = |part: &Expression| {
        compares(part, |it| it.texts().any(|it| it.starts_with("pull_request")))
    };
    let with_event =
        |part: &Expression| compares(part, |it| it.contexts().any(|it| it == "github.event_name"));
    let count = |is_it: &dyn Fn(&Expression) -> bool| {
        let is_denied = |part: &&Expression| matches!(part, Expression::Not(it) if is_it(it));
        (
            condition.parts().filter(|it| is_it(it)).count(),
            condition.parts().filter(is_denied).count(),
        )
    };
    let ((pulls, denied_pulls), (events, denied_events)) = (count(&with_pull), count(&with_event));
    let asks =
        events > denied_events || condition.contexts().any(|it| it.starts_with("github.ref"));
    denied_pulls > 0 || (asks && pulls == 0)
}

/// Whether it may run when one of the jobs that it needs has failed.
pub fn runs_after_failure(gate: &TracedJob<'_>) -> bool {
    let Some(condition) = &gate.job.condition else { return false };
    let failure = || Value::String("failure".into());
    gate.job.needs.iter().any(|need| {
        let result = format!("needs.{need}.result");
        let known = |part: &Expression| match part {
            Expression::Call(Function::Success | Function::Cancelled, _) => {
                Some(Value::Boolean(false))
            }
            Expression::Call(Function::Failure, _) => Some(Value::Boolean(true)),
            Expression::Context(path) if *path == result => Some(failure()),
            // What the other jobs did is not known, so only a search for `failure` has an answer.
            Expression::Call(Function::Contains, operands) => {
                let search =
                    [Expression::Context("needs.*.result".into()), Expression::Literal(failure())];
                (*operands == search).then_some(Value::Boolean(true))
            }
            _ => None,
        };
        condition.lets_run(&known) != Some(false)
    })
}

/// Whether one of its steps names one of these results, in its condition, script or variables.
pub fn compares_with(gate: &TracedJob<'_>, results: &[&str]) -> bool {
    gate.steps.iter().map(|it| &it.step).any(|step| {
        let values = step.variables.iter().map(|it| &*it.value);
        let mut code =
            values.chain(step.condition.as_ref().map(|it| &*it.text)).chain(step.lines());
        code.any(|code| results.iter().any(|result| code.contains(result)))
    })
}

/// Whether it is there only to be red when its `if` holds.
pub fn only_fails(job: &TracedJob<'_>) -> bool {
    job.steps.iter().any(|step| step.always_fails && step.step.condition.is_none())
}

pub fn judges(gate: &TracedJob<'_>, need: &str) -> bool {
    let (whole, result) = (format!("needs.{need}"), format!("needs.{need}.result"));
    ["needs", "needs.*", "needs.*.result", &whole, &result]
        .iter()
        .any(|it| gate.judged.contains(*it))
}

/// The jobs that these need, directly or not, and themselves.
pub fn upstream(
    workflow: &TracedWorkflow<'_>,
    keys: impl Iterator<Item = String>,
) -> HashSet<String> {
    let needs: HashMap<_, _> =
        workflow.jobs.iter().map(|it| (it.job.key(), &it.job.needs)).collect();
    let (mut found, mut pending) = (HashSet::new(), keys.collect::<Vec<_>>());
    while let Some(key) = pending.pop() {
        if found.insert(key.clone()) {
            pending.extend(needs.get(&key).into_iter().copied().flatten().cloned());
        }
    }
    found
}
