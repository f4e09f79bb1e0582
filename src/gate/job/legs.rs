//! The legs of a matrix, of which one may be dealt no test.

use super::Job;
use super::fault::FaultKind;

/// Lifts the faults of each job that collected no test, where another leg ran some with that
/// runner. Gives the places of those jobs.
pub fn excuse_empty_legs(
    jobs: &mut [&mut Job],
    are_legs: impl Fn(&str, &str) -> bool,
) -> Vec<usize> {
    let is_covered = |job: &Job, runner: &'static str| {
        let is_full = |other: &Job| {
            other.busy_runners.contains(runner)
                && other.faults.iter().all(|fault| fault.kind != FaultKind::Empty(runner))
        };
        let names = jobs.iter().filter(|other| is_full(other)).filter_map(|it| it.name.as_deref());
        job.name.as_deref().is_some_and(|own| names.into_iter().any(|other| are_legs(own, other)))
    };
    let mut excused = Vec::new();
    for (place, job) in jobs.iter().enumerate() {
        for fault in &job.faults {
            if let FaultKind::Empty(runner) = fault.kind
                && is_covered(job, runner)
            {
                excused.push((place, fault.kind));
            }
        }
    }
    for (place, kind) in &excused {
        jobs[*place].faults.retain(|fault| fault.kind != *kind);
    }
    excused.into_iter().map(|(place, _)| place).collect()
}

/// Whether two names differ only in brackets, as GitHub names legs, or in their numbers.
pub fn are_named_as_legs(one: &str, other: &str) -> bool {
    one != other && stem(one) == stem(other)
}

/// `web (1, ubuntu) / shard 12` is `web () / shard #`. GitHub cuts a long name inside its brackets.
fn stem(name: &str) -> String {
    let (mut stem, mut depth) = (String::new(), 0_usize);
    for c in name.chars() {
        match c {
            '(' => {
                stem.push_str(if depth == 0 { "()" } else { "" });
                depth += 1;
            }
            ')' if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            '0'..='9' => stem.push_str(if stem.ends_with('#') { "" } else { "#" }),
            _ => stem.push(c),
        }
    }
    stem
}
