//! Runs the old tests on the new code.
//!
//! One file that does not load, or one failure, can stop a whole runner. That must not hide the
//! other tests, so such files take their new form and the rest run again.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::copies::{Copies, Layout};
use super::diff::Change;
use super::file::Age;
use super::results::Results;
use super::side::FileRole;
use crate::report::{Item, Untrusted};

pub const MOST_ROUNDS: usize = 3;

pub struct Round {
    pub layout: Layout,
    pub results: Rc<Results>,
    /// The changed files, by index, that kept tests from running.
    pub unloaded: BTreeSet<usize>,
}

/// `size` is how many tests a whole run has.
pub fn run_old_tests(copies: &Copies<'_>, size: u64) -> Result<Vec<Round>, Untrusted> {
    let change = copies.change;
    let (mut rounds, mut layout) = (Vec::new(), Layout::new(Age::New, Age::Old));
    loop {
        let results = copies.run(&layout)?;
        let mut unloaded = BTreeSet::new();
        if results.is_cut_short(size)
            && (results.doubt.is_some() || results.failures().next().is_none())
        {
            unloaded = unloaded_files(change, Age::Old, &layout, &results)?;
        }
        let mut obstacles = unloaded.clone();
        if results.is_cut_short(size) && obstacles.is_empty() {
            let failures: Vec<_> = results.failures().cloned().collect();
            obstacles.extend(changed_files_of(change, Age::Old, &failures)?.into_iter().flatten());
        }
        let mut next = layout.clone();
        next.swapped.extend(obstacles);
        let has_old_tests = change.test_side().any(|(index, _)| !next.swapped.contains(&index));
        let is_last = next == layout || !has_old_tests || rounds.len() + 1 == MOST_ROUNDS;
        rounds.push(Round { layout, results, unloaded });
        if is_last {
            return Ok(rounds);
        }
        layout = next;
    }
}

/// The changed files that a run's output names and that gave no result. If it names none and
/// nothing ran, the settings are the likely cause.
pub fn unloaded_files(
    change: &Change,
    tests: Age,
    layout: &Layout,
    results: &Results,
) -> Result<BTreeSet<usize>, Untrusted> {
    let ran = results.tests.items().iter().filter(|item| item.status.is_decided());
    let ran: Vec<_> =
        ran.filter(|item| item.path.as_deref() != Some(&item.name)).cloned().collect();
    let loaded: BTreeSet<_> =
        changed_files_of(change, tests, &ran)?.into_iter().flatten().collect();
    let open = || {
        change.test_side().filter(|(at, _)| !layout.swapped.contains(at) && !loaded.contains(at))
    };
    let mut named: BTreeSet<_> =
        open().filter(|(_, file)| results.mentions.has(&file.name)).map(|(at, _)| at).collect();
    if named.is_empty() && ran.is_empty() {
        named.extend(
            open().filter(|(_, file)| file.tests == Some(FileRole::Settings)).map(|(at, _)| at),
        );
    }
    Ok(named)
}

/// For each result, its file if the change touches the tests there.
pub fn changed_files_of(
    change: &Change,
    age: Age,
    results: &[Item],
) -> Result<Vec<Option<usize>>, Untrusted> {
    let written = change.sources()?.tests_of(age, results).into_iter().zip(results);
    let files = written.map(|(written, result)| {
        let path = written.map(|it| it.file.path.as_str()).or(result.path.as_deref())?;
        change.index_of(path).filter(|index| change.files[*index].tests.is_some())
    });
    Ok(files.collect())
}
