//! Finds each probed session among the test runs of the console, so that no test counts twice.
//!
//! The two share no key, and are paired by runner and counts. A session takes the place of its twin,
//! whose doubts still stand. A session with no twin may be a run inside some other runner's test,
//! and counts only where nothing suggests that.

use std::collections::{HashMap, HashSet};
use std::mem;

use super::session::{Output, Session};
use crate::command::CommandLine;
use crate::report::{Counts, Item, Weight};
use crate::results::{Emptiness, Part, Remark, TestRun, TestRuns};

/// What else is known of the command.
pub struct Surroundings<'a> {
    pub invocation: &'a CommandLine,
    /// Its evidence is a report file or a line of output, so it may be a runner that is not read.
    pub has_other_evidence: bool,
}

/// Takes the twins of `sessions` out of `console`. Returns the sessions that count, and their sum.
pub fn replace_console_runs(
    console: &mut TestRuns,
    sessions: Vec<Session>,
    surroundings: &Surroundings<'_>,
) -> (Vec<Session>, TestRuns) {
    let parts = console.parts().to_vec();
    let twins = find_twins(&sessions, &parts);
    let paired: HashSet<_> = twins.iter().flatten().collect();
    let unprobed = parts.iter().enumerate().filter(|(index, _)| !paired.contains(index));
    let unprobed: Vec<_> = unprobed.map(|(_, part)| part).collect();
    let counts_alone = |session: &Session| {
        let counts = counts_without_twin(session, &sessions, &unprobed, surroundings);
        if !counts {
            crate::debug!("passed over a run of {} that the console lacks", session.runner.name);
        }
        counts
    };
    let is_counted: Vec<_> =
        sessions.iter().zip(&twins).map(|(s, twin)| twin.is_some() || counts_alone(s)).collect();

    let (mut counted, mut test_runs, mut replaced) = (Vec::new(), Vec::new(), HashSet::new());
    let sessions = sessions.into_iter().zip(twins).zip(is_counted).filter(|(_, counts)| *counts);
    for ((mut session, twin), _) in sessions {
        let mut test_run = mem::replace(&mut session.test_run, TestRun::new(session.runner.name));
        if let Some(twin) = twin {
            test_run.remarks.retain(|remark| !is_said(remark, console));
            let (shown, own) = (&parts[twin].counts, test_run.tally.counts());
            if !knows_more(shown, own) {
                replaced.insert(twin);
            } else if own.failures() <= shown.failures() {
                test_run.remarks.into_iter().for_each(|remark| console.remark(remark));
                continue;
            }
            if shown.decided() == 0 {
                // The console still says that this run was idle.
                test_run.emptiness = Emptiness::Normal;
            }
        }
        test_runs.push(test_run);
        counted.push(session);
    }
    let mut sum = TestRuns::default();
    test_runs.into_iter().for_each(|test_run| sum.add(test_run));
    if !replaced.is_empty() {
        let taken = console.take_out(&replaced, sum.tally.items());
        explain_failures(&mut sum, taken.into_parts().1);
    }
    (counted, sum)
}

type Likeness<'a> = &'a dyn Fn(&Session, &Part) -> bool;

/// For each session, the place of its twin in `parts`. Close likenesses are paired first.
fn find_twins(sessions: &[Session], parts: &[Part]) -> Vec<Option<usize>> {
    let same = |session: &Session, part: &Part, weights: &[Weight]| {
        let own = session.test_run.tally.counts();
        let speaks = part.source == session.runner.name
            || session.runner.also_read_by.contains(&part.source);
        speaks && weights.iter().all(|w| weighing(own, *w) == weighing(&part.counts, *w))
    };
    let likenesses: [Likeness<'_>; 3] = [
        &|session, part| same(session, part, &[Weight::Evidence, Weight::Problem, Weight::Neutral]),
        &|session, part| same(session, part, &[Weight::Evidence, Weight::Problem]),
        &|session, part| part.source == session.runner.name && session.output != Output::Redirected,
    ];
    let mut twins = vec![None; sessions.len()];
    let mut free: Vec<_> = (0..parts.len()).collect();
    // What went straight to the console must be there, so it has the first choice.
    let mut order: Vec<_> = (0..sessions.len()).collect();
    order.sort_by_key(|index| (sessions[*index].output, sessions[*index].is_dry_run));
    for is_like in likenesses {
        order.retain(|index| {
            let place = free.iter().position(|part| is_like(&sessions[*index], &parts[*part]));
            twins[*index] = place.map(|place| free.remove(place));
            place.is_none()
        });
    }
    twins
}

fn counts_without_twin(
    session: &Session,
    all: &[Session],
    unprobed: &[&Part],
    surroundings: &Surroundings<'_>,
) -> bool {
    let mut peers = all.iter().filter(|other| other.runner.name == session.runner.name);
    if session.is_dry_run && session.output != Output::Shown && peers.clone().any(|s| !s.is_dry_run)
    {
        // A script listed the tests for its own use, as to share them out.
        return false;
    }
    let passes = weighing(session.test_run.tally.counts(), Weight::Evidence);
    let may_be_twin = |part: &&Part| {
        part.source == session.runner.name
            || (passes > 0 && weighing(&part.counts, Weight::Evidence) == passes)
    };
    let words = session.runner.command;
    let is_named =
        !words.is_empty() && words.iter().all(|word| surroundings.invocation.starts(word));
    if is_named && peers.nth(1).is_none() {
        return !unprobed.iter().any(may_be_twin);
    }
    unprobed.is_empty()
        && match session.output {
            Output::Shown => true,
            Output::Redirected => !surroundings.has_other_evidence,
            Output::Captured => false,
        }
}

fn weighing(counts: &Counts, weight: Weight) -> u64 {
    counts.sum(|status| status.weight() == weight)
}

/// Whether the console shows results that the probe lacks, as when a plugin goes around it.
fn knows_more(console: &Counts, probe: &Counts) -> bool {
    let has_more = |weight| weighing(console, weight) > weighing(probe, weight);
    has_more(Weight::Problem) || (has_more(Weight::Evidence) && console.total() > probe.total())
}

fn is_said(remark: &Remark, console: &TestRuns) -> bool {
    let (Remark::Reason(reason) | Remark::Failure(reason)) = remark else { return false };
    console.remarks().iter().any(|said| match said {
        Remark::Reason(said) | Remark::Failure(said) => said.code == reason.code,
        _ => false,
    })
}

/// The console has a failure's message as the runner words it, and the line where it failed.
fn explain_failures(probed: &mut TestRuns, shown: Vec<Item>) {
    let failures = shown.into_iter().filter(|item| item.status.is_failure());
    let mut failures: HashMap<_, _> = failures.map(|i| ((i.name.clone(), i.status), i)).collect();
    probed.tally.revise(|item| {
        if item.status.is_failure()
            && let Some(shown) = failures.remove(&(item.name.clone(), item.status))
        {
            // pytest cuts it to the width of the terminal, and RSpec starts with a line of source.
            let says_less = (shown.detail.as_ref())
                .is_none_or(|it| it.ends_with("...") || it.starts_with("Failure/Error:"));
            if item.detail.is_none() || !says_less {
                item.detail = shown.detail;
            }
            if shown.line.is_some() && shown.path == item.path {
                item.line = shown.line;
            }
        }
    });
}
