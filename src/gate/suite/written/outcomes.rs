//! What became of each written test, and of each file.

use std::collections::HashSet;

use super::run::Seen;
use crate::inventory::{Cause, Inventory, Match, Test, TestFile};
use crate::report::{Item, Status};

pub struct Outcomes<'a> {
    pub inventory: &'a Inventory,
    pub results: &'a [Item],
    /// One for each result. Empty if the inventory is.
    pub matches: Vec<Match>,
    pub files: Vec<FileOutcome<'a>>,
}

pub struct FileOutcome<'a> {
    pub file: &'a TestFile,
    pub tests: Vec<TestOutcome<'a>>,
    /// The results that name this file, and that none of its tests explains.
    pub strays: Vec<usize>,
    /// A result is from this file, or the runner says that it loaded it.
    pub is_loaded: bool,
    /// Something in it ran.
    pub has_run: bool,
    /// The console counts its results, and does not name them.
    pub is_counted: bool,
    pub is_under_only: bool,
    pub is_in_part: bool,
}

pub struct TestOutcome<'a> {
    pub test: &'a Test,
    /// It has a result other than a skip.
    pub has_run: bool,
    pub skips: Vec<usize>,
    /// A test of the same full name has a result, as when each branch of an `if` defines it.
    pub has_twin: bool,
}

impl TestOutcome<'_> {
    pub fn has_result(&self) -> bool {
        self.has_run || self.has_twin || !self.skips.is_empty()
    }
}

impl<'a> Outcomes<'a> {
    pub fn new(inventory: &'a Inventory, results: &'a [Item], seen: &Seen) -> Self {
        let matches =
            if inventory.files.is_empty() { Vec::new() } else { inventory.match_results(results) };
        let mut files: Vec<_> = inventory.files.iter().map(FileOutcome::new).collect();
        for (index, (found, result)) in matches.iter().zip(results).enumerate() {
            let is_skip = result.status == Status::Skipped;
            for id in &found.tests {
                let outcome = &mut files[id.file].tests[id.test];
                outcome.has_run |= !is_skip;
                outcome.skips.extend(is_skip.then_some(index));
                files[id.file].has_run |= !is_skip;
                files[id.file].is_loaded |= found.tests.len() == 1;
            }
            let is_explained = found.tests.iter().any(|id| found.files.contains(&id.file));
            for file in found.files.iter().filter(|_| !is_explained) {
                let outcome = &mut files[*file];
                outcome.strays.push(index);
                outcome.is_loaded |= found.files.len() == 1;
                outcome.has_run |= found.files.len() == 1 && !is_skip;
            }
            if found.tests.is_empty() {
                crate::debug!("no written test is found for the result {}", result.name);
            }
        }
        let mut mark = |paths: &[String], set: fn(&mut FileOutcome<'_>)| {
            inventory.match_paths(paths).into_iter().for_each(|at| set(&mut files[at]));
        };
        mark(&seen.loaded, |it| it.is_loaded = true);
        mark(&seen.counted, |it| (it.is_loaded, it.has_run, it.is_counted) = (true, true, true));
        mark(&seen.under_only, |it| it.is_under_only = true);
        mark(&seen.in_part, |it| it.is_in_part = true);
        files.iter_mut().for_each(FileOutcome::join_twins);
        Self { inventory, results, matches, files }
    }

    /// Why a result was skipped: by the source of its test, or else by its reason.
    pub fn cause(&self, index: usize) -> Cause {
        let reason = self.results[index].detail.as_deref().unwrap_or_default();
        let Some(found) = self.matches.get(index) else { return Cause::of_reason(reason) };
        let tests = found.tests.iter().map(|id| self.files[id.file].tests[id.test].test);
        // What skips a whole file or suite is a condition of its first test too.
        let whole = found
            .files
            .iter()
            .filter_map(|at| self.files[*at].file.tests.first())
            .filter(|_| found.tests.is_empty());
        let is_quoted = |test: &&Test| {
            test.conditions.iter().any(|it| !it.reason.is_empty() && reason.contains(&it.reason))
        };
        let causes = tests
            .chain(whole.filter(is_quoted))
            .map(|test| Cause::of_skip(&test.conditions, reason));
        causes.min().unwrap_or_else(|| Cause::of_reason(reason))
    }
}

impl<'a> FileOutcome<'a> {
    fn new(file: &'a TestFile) -> Self {
        let outcome =
            |test| TestOutcome { test, has_run: false, skips: Vec::new(), has_twin: false };
        Self {
            file,
            tests: file.tests.iter().map(outcome).collect(),
            strays: Vec::new(),
            is_loaded: false,
            has_run: false,
            is_counted: false,
            is_under_only: false,
            is_in_part: false,
        }
    }

    fn join_twins(&mut self) {
        if self.tests.iter().all(TestOutcome::has_result) {
            return;
        }
        let reported = self.tests.iter().filter(|it| it.has_result() && !it.test.name.is_computed);
        let titles: HashSet<_> = reported.map(|it| self.file.title(it.test)).collect();
        for outcome in self.tests.iter_mut().filter(|it| !it.has_result()) {
            outcome.has_twin = titles.contains(&self.file.title(outcome.test));
        }
    }
}
