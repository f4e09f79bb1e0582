//! Tests that are both in a report file and on the console, or in a probe's records, count once.
//!
//! The two name a test differently, and the console often not at all, so they cannot be paired.
//! For each kind of outcome the side that saw more is believed, which never hides a failure.

use std::cmp::Ordering;
use std::mem;

use crate::report::{Counts, Status, Tally, Weight};
use crate::results::reader::REMEMBERED;
use crate::results::{Evidence, Origin};

/// Takes the results out of every source, and adds them up.
pub fn take_tests(evidence: &mut Evidence) -> Tally {
    let (mut told, mut filed) = (Tally::default(), Tally::default());
    for index in 0..evidence.sources.len() {
        let Origin::FilesOf(runner) = evidence.sources[index].origin else { continue };
        let mut shown = Tally::default();
        for source in evidence.sources.iter_mut().filter(|it| it.origin == Origin::Console) {
            let parts = source.test_runs.parts().iter().enumerate();
            let own = parts.filter(|(_, part)| part.source == runner).map(|(place, _)| place);
            let own = own.collect();
            shown.merge(source.test_runs.take_out(&own, &[]));
        }
        let files = mem::take(&mut evidence.sources[index].test_runs.tally);
        // Nobody asked for these files, so they rename no test that the console names.
        told.merge(count_once(shown, files, Ordering::is_ge));
    }
    for source in &mut evidence.sources {
        let sum = if source.origin == Origin::Files { &mut filed } else { &mut told };
        sum.merge(mem::take(&mut source.test_runs.tally));
    }
    if filed.counts()[Status::Flaky] == 0 && passes(&told) == passes(&filed) {
        mark_retries(evidence, &mut filed);
    }
    count_once(told, filed, Ordering::is_gt)
}

fn passes(tally: &Tally) -> u64 {
    tally.counts().sum(|status| status.weight() == Weight::Evidence)
}

/// Shows in the files' own results the retries that only a probe saw. Else one retry would make
/// the probe the side that is believed, and so rename every test of a baseline.
fn mark_retries(evidence: &Evidence, files: &mut Tally) {
    let results = evidence.sessions().flat_map(|session| &session.results);
    let retried = results.filter(|(_, status)| *status == Status::Flaky);
    let mut names: Vec<_> = retried.map(|(test, _)| &test.name).take(REMEMBERED).collect();
    files.revise(|item| {
        let place = names.iter().position(|name| item.name.ends_with(*name));
        if let Some(place) = place.filter(|_| item.status == Status::Passed) {
            names.swap_remove(place);
            item.status = Status::Flaky;
        }
    });
}

/// `console_wins` takes how the knowledge of the console compares with that of the files.
fn count_once(console: Tally, mut files: Tally, console_wins: fn(Ordering) -> bool) -> Tally {
    if files.counts().total() == 0 {
        return console;
    }
    // Of equal counts, the one that knows of more retries and expected failures says more.
    let knowledge = |tally: &Tally, weight: Weight| {
        let counts = tally.counts();
        let is_subtle = |s: Status| matches!(s, Status::Flaky | Status::Xpassed | Status::Xfailed);
        let named = tally.items().iter().filter(|item| item.status.weight() == weight).count();
        (
            counts.sum(|s| s.weight() == weight),
            counts.sum(|s| s.weight() == weight && is_subtle(s)),
            named,
        )
    };
    let weights = [Weight::Evidence, Weight::Neutral, Weight::Problem, Weight::Doubt];
    let from_console: Vec<_> = weights
        .into_iter()
        .filter(|weight| {
            let (shown, filed) = (knowledge(&console, *weight), knowledge(&files, *weight));
            // A file may list each failed try of a flaky test as a plain pass.
            console_wins(shown.cmp(&filed))
                || (*weight == Weight::Evidence
                    && shown.1 > filed.1
                    && shown.0 + shown.1 >= filed.0)
        })
        .collect();

    if !from_console.contains(&Weight::Evidence) {
        keep_weak_passes(console.counts(), &mut files);
    }
    let mut both = Tally::default();
    for (mut tally, is_console) in [(files, false), (console, true)] {
        let is_believed = |status: Status| from_console.contains(&status.weight()) == is_console;
        tally.settle(tally.counts().iter().filter(|(status, _)| is_believed(*status)).collect());
        both.merge(tally);
    }
    both
}

/// In most files a flaky test, or one that was marked to fail, looks like any pass.
fn keep_weak_passes(shown: &Counts, files: &mut Tally) {
    let mut counts = files.counts().clone();
    for status in [Status::Flaky, Status::Xpassed] {
        let hidden = shown[status].saturating_sub(counts[status]).min(counts[Status::Passed]);
        counts.subtract(Status::Passed, hidden);
        counts.add(status, hidden);
    }
    files.settle(counts);
}
