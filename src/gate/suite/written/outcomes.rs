//! What became of each written test, and of each file.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::run::Seen;
use crate::inventory::{Cause, Condition, Inventory, Language, Match, Test, TestFile, TestId};
use crate::report::{Item, Status};
use crate::syntax::path::stem;

/// The most skips of helpers that each reason is held against.
const MOST_HELPER_SKIPS: usize = 1000;
/// A shorter reason may be part of any other.
const SHORTEST_REASON: usize = 6;
/// More files of one name are not compared with each other.
const MOST_COPIES: usize = 64;

pub struct Outcomes<'a> {
    pub inventory: &'a Inventory,
    pub results: &'a [Item],
    /// One for each result. Empty if the inventory is.
    pub matches: Vec<Match>,
    pub files: Vec<FileOutcome<'a>>,
    /// By each reason that was asked about, the cause of the helper's skip that gives it.
    helper_causes: RefCell<HashMap<&'a str, Option<Cause>>>,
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
    /// Some result has another name than the test that gave it.
    pub has_renamed: bool,
    /// The classes that the runner said it passed over.
    pub refused: HashSet<String>,
}

pub struct TestOutcome<'a> {
    pub test: &'a Test,
    /// It has a result other than a skip.
    pub has_run: bool,
    pub skips: Vec<usize>,
    /// A test of the same full name has a result, as when each branch of an `if` defines it,
    /// or is judged in its place, in a compiled copy.
    pub has_twin: bool,
}

impl<'a> TestOutcome<'a> {
    /// Those of its suites, and its own.
    fn names(&self) -> Vec<&'a str> {
        self.test.suites.iter().chain([&self.test.name]).map(|it| it.text.as_str()).collect()
    }

    pub fn has_result(&self) -> bool {
        self.has_run || self.has_twin || !self.skips.is_empty()
    }
}

impl<'a> Outcomes<'a> {
    pub fn new(inventory: &'a Inventory, results: &'a [Item], seen: &Seen) -> Self {
        let mut matches = match inventory.files.is_empty() {
            true => Vec::new(),
            false => inventory.match_results_in(results, seen.languages()),
        };
        for found in matches.iter_mut().filter(|it| it.tests.len() > 1) {
            keep_those_started(&mut found.tests, inventory, &seen.programs);
        }
        let mut files: Vec<_> = inventory.files.iter().map(FileOutcome::new).collect();
        for (index, (found, result)) in matches.iter().zip(results).enumerate() {
            let is_skip = result.status == Status::Skipped;
            let is_in_one_file = found.tests.windows(2).all(|it| it[0].file == it[1].file);
            for id in &found.tests {
                let outcome = &mut files[id.file].tests[id.test];
                outcome.has_run |= !is_skip;
                outcome.skips.extend(is_skip.then_some(index));
                let test = outcome.test;
                files[id.file].has_renamed |= test.may_be_renamed
                    && !result
                        .name
                        .split('[')
                        .next()
                        .is_some_and(|it| it.ends_with(&test.name.text));
                files[id.file].has_run |= !is_skip;
                files[id.file].is_loaded |= is_in_one_file;
            }
            let is_explained = found.tests.iter().any(|id| found.files.contains(&id.file));
            for file in found.files.iter().filter(|_| !is_explained) {
                let outcome = &mut files[*file];
                outcome.strays.push(index);
                outcome.is_loaded |= found.files.len() == 1;
                outcome.has_run |= found.files.len() == 1 && !is_skip;
            }
        }
        let mut mark = |paths: &[String], set: fn(&mut FileOutcome<'_>)| {
            inventory.match_paths(paths).into_iter().for_each(|at| set(&mut files[at]));
        };
        mark(&seen.loaded, |it| it.is_loaded = true);
        mark(&seen.counted, |it| (it.is_loaded, it.has_run, it.is_counted) = (true, true, true));
        mark(&seen.under_only, |it| it.is_under_only = true);
        mark(&seen.in_part, |it| it.is_in_part = true);
        for (path, class) in &seen.refused {
            if let Ok(at) = inventory.files.binary_search_by(|it| it.path.cmp(path)) {
                files[at].refused.insert(class.clone());
            }
        }
        files.iter_mut().for_each(FileOutcome::join_twins);
        join_compiled_copies(&mut files);
        Self { inventory, results, matches, files, helper_causes: RefCell::default() }
    }

    pub fn reason(&self, index: usize) -> &'a str {
        self.results[index].detail.as_deref().unwrap_or_default()
    }

    /// The written tests of a skipped result. What skips a whole file or suite is a condition of
    /// its first test too.
    pub fn skipped_tests(&self, index: usize) -> impl Iterator<Item = &'a Test> {
        let found = self.matches.get(index).into_iter();
        let own = found
            .clone()
            .flat_map(|it| &it.tests)
            .map(|id| self.files[id.file].tests[id.test].test);
        let files = found.filter(|it| it.tests.is_empty()).flat_map(|it| it.files.iter());
        let first = files.filter_map(|at| self.inventory.files[*at].tests.first());
        own.chain(
            first.filter(move |it| {
                it.conditions.iter().any(|it| it.is_quoted_in(self.reason(index)))
            }),
        )
    }

    /// Why a result was skipped: by the source of its test or of a helper, or else by its reason.
    pub fn cause(&self, index: usize) -> Cause {
        let causes =
            self.skipped_tests(index).map(|test| self.cause_under(&test.conditions, index));
        causes.min().unwrap_or_else(|| self.cause_under(&[], index))
    }

    /// The same, for a test with these conditions.
    pub fn cause_under(&self, conditions: &[Condition], index: usize) -> Cause {
        let reason = self.reason(index);
        let find = || {
            let skips =
                self.inventory.files.iter().flat_map(|it| &it.skips).take(MOST_HELPER_SKIPS);
            let quoted =
                skips.filter(|it| it.reason.len() >= SHORTEST_REASON && it.is_quoted_in(reason));
            quoted.min_by_key(|it| (usize::MAX - it.reason.len(), it.cause)).map(|it| it.cause)
        };
        let is_own = reason.is_empty() || conditions.iter().any(|it| it.is_quoted_in(reason));
        let helper =
            (!is_own).then(|| *self.helper_causes.borrow_mut().entry(reason).or_insert_with(find));
        helper.flatten().unwrap_or_else(|| Cause::of_skip(conditions, reason))
    }
}

/// A project may commit the JavaScript of its TypeScript, and run only one of the two. A copy has
/// its source's name, and most of its tests.
fn join_compiled_copies(files: &mut [FileOutcome<'_>]) {
    let mut namesakes = HashMap::<_, Vec<_>>::new();
    for (at, file) in files.iter().map(|it| it.file).enumerate() {
        if file.language == Language::JavaScript {
            namesakes.entry((&file.path[..file.project], stem(&file.path))).or_default().push(at);
        }
    }
    let is_typed = |it: &FileOutcome<'_>| it.file.path.trim_end_matches('x').ends_with("ts");
    for group in namesakes.values().filter(|it| (2..=MOST_COPIES).contains(&it.len())) {
        let (loaded, idle): (Vec<usize>, Vec<usize>) =
            group.iter().partition(|at| files[**at].is_loaded);
        for (&from, &to) in loaded.iter().flat_map(|from| idle.iter().map(move |to| (from, to))) {
            let (source, copy) = (&files[from], &files[to]);
            let written: HashSet<_> = source.tests.iter().map(TestOutcome::names).collect();
            let are_copied: Vec<_> =
                copy.tests.iter().map(|it| written.contains(&it.names())).collect();
            let copied = are_copied.iter().filter(|it| **it).count();
            if is_typed(source) != is_typed(copy) && 2 * copied > written.len() {
                files[to].has_run = true;
                let tests = files[to].tests.iter_mut().zip(are_copied);
                tests.for_each(|(test, is_copied)| test.has_twin |= is_copied);
            }
        }
    }
}

/// Of Rust tests that have one name, those of a program that cargo did not start gave no result.
fn keep_those_started(tests: &mut Vec<TestId>, inventory: &Inventory, started: &HashSet<String>) {
    let was_started =
        |id: &TestId| Some(started.contains(inventory.files[id.file].program.as_ref()?));
    if tests.iter().any(|it| was_started(it) == Some(true)) {
        tests.retain(|it| was_started(it) != Some(false));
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
            has_renamed: false,
            refused: HashSet::new(),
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
