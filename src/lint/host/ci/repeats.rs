//! Lenient runs that only measure or record a check which the same workflow also enforces.

use std::collections::{HashMap, HashSet};

use super::TracedJob;
use crate::lint::flow::{Call, Cause, Loss, Output};
use crate::syntax::name::has_word;

/// The most strict runs of one check that a lenient one is held against.
const MOST_GATES: usize = 16;

/// `routines` has the commands of each job.
pub fn excuse(jobs: &mut [TracedJob<'_>], routines: &[Vec<Call>], losses: &mut Vec<Loss>) {
    let is_on_purpose = |it: &Loss| matches!(it.cause, Cause::Fallback | Cause::PrintingBranch);
    let mut steps = jobs.iter().flat_map(|it| &it.steps);
    if !losses.iter().any(is_on_purpose) && steps.all(|it| it.step.may_fail.is_none()) {
        return;
    }
    let mut gates = HashMap::<_, Vec<_>>::new();
    for (traced, calls) in jobs.iter().zip(routines).filter(|it| it.0.job.may_fail.is_none()) {
        let strict: HashSet<_> = (traced.steps.iter())
            .filter(|it| it.step.may_fail.is_none() || it.is_outcome_judged)
            .filter(|it| it.step.condition.is_none())
            .filter_map(|it| Some(it.failure.as_ref()?.span.start))
            .collect();
        for call in calls.iter().filter(|it| strict.contains(&it.span.start)) {
            gates.entry(subject(traced, call)).or_default().push(traced.job);
        }
    }
    let mut repeats = HashSet::new();
    for (traced @ TracedJob { job, .. }, calls) in jobs.iter().zip(routines) {
        let is_gated = |call: &&Call| {
            gates.get(&subject(traced, call)).into_iter().flatten().take(MOST_GATES).any(|gate| {
                let has_one_leg = job.legs.as_ref().is_some_and(|it| it.len() == 1);
                gate.id == job.id
                    || (has_one_leg
                        && (gate.machine == job.machine || gate.machine.contains("matrix"))
                        && (gate.condition.is_none() || job.needs.contains(&gate.key())))
            })
        };
        let recording = calls.iter().filter(|it| it.check.is_some() && records(it));
        repeats.extend(recording.filter(is_gated).map(|it| it.span.start));
    }
    losses.retain(|loss| !(is_on_purpose(loss) && repeats.contains(&loss.span.start)));
    for step in jobs.iter_mut().flat_map(|it| &mut it.steps) {
        let is_repeat = step.failure.as_ref().is_some_and(|it| repeats.contains(&it.span.start));
        step.is_outcome_judged |= is_repeat;
    }
}

fn records(call: &Call) -> bool {
    call.output == Output::Kept || call.words.iter().any(|it| is_about_output(it))
}

fn is_about_output(word: &str) -> bool {
    const WORDS: &str = "cov cover coverage coverprofile covermode report reporter reporters \
        format output json junit junitxml durations profile";
    word.starts_with('-') && has_word(word.split('=').next().unwrap_or(word), WORDS)
}

/// Its folder, and the words that say what it checks.
fn subject<'c>(job: &TracedJob<'c>, call: &'c Call) -> Vec<&'c str> {
    let after = job.steps.partition_point(|it| it.start <= call.span.start);
    let folder = job.steps[..after].last().map_or("", |it| &*it.step.directory);
    let mut follows_flag = false;
    let words = call.words.iter().map(String::as_str).filter(|word| {
        let takes_next = is_about_output(word) && has_word(word, "format output reporter report");
        let is_value = std::mem::replace(&mut follows_flag, takes_next && !word.contains('='));
        !(is_about_output(word)
            || (is_value && !word.starts_with('-'))
            || matches!(*word, "--" | "-v" | "-q" | "--verbose" | "--quiet" | "--silent"))
    });
    [folder].into_iter().chain(words).collect()
}
