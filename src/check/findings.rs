//! Sorts a report of `check` by who can act on it: the agent, or only a person.

use crate::report::codes::config::{CHECKS_FAILED, PROTECTED_CHANGED};
use crate::report::codes::suite::{NEVER_RAN, SUITE_SHRANK, TESTS_WEAKENED};
use crate::report::{Item, Report, Status};

/// The report itself, and then that of each check.
pub fn with_parts(report: &Report) -> impl Iterator<Item = &Report> {
    [report].into_iter().chain(report.parts().values())
}

/// The lost tests, weakened tests and protected paths. The change may well mean them, and only a
/// person can say so.
pub fn for_a_person(report: &Report) -> impl Iterator<Item = &Item> {
    let is_lost = |item: &&Item| matches!(item.status, Status::Missing | Status::Weakened);
    // Of its own items, only a protected path fails at a place.
    let is_protected = |item: &&Item| item.status == Status::Failed && item.path.is_some();
    let suites = report.parts().values().filter(|part| part.view().tests);
    let own = report.items().iter().filter(move |item| is_lost(item) || is_protected(item));
    own.chain(suites.flat_map(Report::items).filter(is_lost))
}

/// Whether those are all that keeps it from being green.
pub fn is_only_for_a_person(report: &Report) -> bool {
    let codes = [&CHECKS_FAILED, &PROTECTED_CHANGED, &NEVER_RAN, &SUITE_SHRANK, &TESTS_WEAKENED];
    let mut reasons = with_parts(report).flat_map(Report::reasons);
    reasons.all(|reason| codes.iter().any(|code| reason.is(code)))
        && report.parts().values().all(|part| part.counts().failures() == 0)
        && for_a_person(report).next().is_some()
}
