//! The lost failures that the rest of their job, recipe or script makes harmless.

use std::collections::{HashMap, HashSet};

use crate::lint::check::Basis;
use crate::lint::check::names::runs_tests;
use crate::lint::flow::{Call, Cause, Loss};

pub fn drop_harmless(losses: &mut Vec<Loss>, calls: &[Call]) {
    if losses.is_empty() {
        return;
    }
    let lost: HashSet<_> = losses.iter().map(|loss| loss.span.start).collect();
    let (lenient, strict): (Vec<_>, Vec<_>) =
        calls.iter().partition(|call| lost.contains(&call.span.start));
    let lenient: HashMap<_, _> = lenient.into_iter().map(|call| (call.span.start, call)).collect();
    let judged = strict.iter().filter(|call| call.is_output_judged);
    let judged: HashSet<_> = judged.map(|call| &call.words).collect();
    let linted: HashSet<_> = strict.into_iter().filter_map(linter_and_subject).collect();
    let last = |is_wanted: fn(&Call) -> bool| {
        calls.iter().rfind(|call| is_wanted(call)).map(|call| call.span.start)
    };
    let (last_rerun, last_look) = (last(Call::reruns_failures), last(Call::takes_up_changes));
    losses.retain(|loss| {
        let is_of_tests = runs_tests(&loss.what) || !lenient.contains_key(&loss.span.start);
        let is_retried = is_of_tests && last_rerun > Some(loss.span.start);
        let is_on_purpose =
            matches!(loss.cause, Cause::Fallback | Cause::FallbackSavesInVain | Cause::MakePrefix);
        let Some(call) = lenient.get(&loss.span.start) else {
            return !(is_on_purpose && is_retried);
        };
        let shows_a_judged_run = judged.contains(&call.words);
        let mends = call.runs_hooks() && last_look > Some(loss.span.start);
        let may_fail = is_retried
            || linter_and_subject(call).is_some_and(|run| linted.contains(&run))
            || call.invocation().picks_flaky_tests()
            || (loss.basis != Basis::Plain && is_stopped_soon(call));
        !(shows_a_judged_run || mends || (is_on_purpose && may_fail))
    });
}

/// `timeout 10 ./load_test.py || true` runs something for a while, and expects to stop it.
fn is_stopped_soon(call: &Call) -> bool {
    let seconds = |limit: &str| limit.trim_end_matches('s').parse::<u32>().ok();
    matches!(call.word_list()[..], ["timeout", limit, ..] if seconds(limit).is_some_and(|it| it <= 30))
}

/// Test runners select tests in too many ways.
fn linter_and_subject(call: &Call) -> Option<(&str, Option<&str>)> {
    let name = &call.check.as_ref()?.name;
    let subject = call.subject().filter(|it| !name.ends_with(it));
    (!runs_tests(name)).then_some((name, subject))
}
