//! A test that failed in an earlier run of the same piece of work may not go, although no base has it.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::identity::identity;
use super::pairing::pair;
use crate::inventory::{Detail, Inventory, Match, Test, TestFile};
use crate::process::Context;
use crate::receipt::hex;
use crate::report::codes::suite::{NOT_LOADED, SUITE_SHRANK};
use crate::report::words::{counted, listed};
use crate::report::{Item, Ledger, Report, Status, Untrusted, Verdict};

/// The most failures that are remembered of one suite.
const MOST: usize = 10_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EarlierFailures(Vec<Failure>);

#[derive(Clone, Serialize, Deserialize)]
struct Failure {
    test: Item,
    /// `None` where the source does not tell.
    source: Option<Source>,
}

/// The written test, as it was when it failed.
#[derive(Clone, Serialize, Deserialize)]
struct Source {
    file: String,
    title: String,
    /// A digest of its tokens.
    body: String,
    /// Whether it called nothing, as `assert False` does, and so was yet to be written.
    is_placeholder: bool,
    /// How many results it gave. None, if its file did not load.
    cases: usize,
}

enum Fate {
    Kept,
    /// It passes, with another body.
    Rewritten,
    Renamed(String),
    /// It is skipped or expected to fail, as the result with this index.
    Benched(usize),
    Gone,
}

impl EarlierFailures {
    /// Adds the failures of one more run.
    pub fn learn(&mut self, context: &Context, report: &Report) -> Result<(), Untrusted> {
        let not_loaded = report.reasons().iter().filter(|reason| reason.is(&NOT_LOADED));
        let words: Vec<_> =
            not_loaded.flat_map(|reason| reason.message.split([' ', ',', ':', '\n'])).collect();
        if report.counts().failures() == 0 && words.is_empty() {
            return Ok(());
        }
        let inventory = Inventory::of_tree(context, Detail::Bodies)?;
        let run = Run::new(&inventory, report.items());
        let mut unloaded: Vec<_> = words.into_iter().filter_map(|it| inventory.file(it)).collect();
        let mut failures = Vec::new();
        let results = report.items().iter().zip(&run.matches);
        for (item, found) in results.filter(|(item, _)| item.status.is_failure()) {
            let test = item.clone().with_status(Status::Failed).detail("").help("").rule("");
            let whole_file = inventory.file(&item.name).filter(|file| !file.tests.is_empty());
            match (found.tests.first(), whole_file) {
                (_, Some(file)) => unloaded.push(file),
                (Some(id), None) => {
                    let file = &inventory.files[id.file];
                    let written = &file.tests[id.test];
                    let cases = run.results_of(&file.path, &file.title(written)).len();
                    failures.push(Failure { test, source: Some(Source::of(file, written, cases)) });
                }
                // What fails in a run that broke off may be a build, and no test.
                (None, None) if report.verdict() == Verdict::Untrusted => {}
                (None, None) => failures.push(Failure { test, source: None }),
            }
        }
        let mut known = HashSet::new();
        failures.append(&mut self.0);
        for file in unloaded {
            failures.extend(file.tests.iter().map(|written| {
                let test = Item::new(file.title(written), Status::Failed);
                let test = test.path(&file.path).line(written.line);
                Failure { test, source: Some(Source::of(file, written, 0)) }
            }));
        }
        failures.retain(|failure| known.insert(identity(&failure.test)));
        failures.truncate(MOST);
        self.0 = failures;
        Ok(())
    }

    /// Makes each one `missing` that the run in the ledger has lost, unless the base has done so.
    pub fn demand(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        if self.0.is_empty() || ledger.is_in_doubt() {
            return Ok(());
        }
        let inventory = Inventory::of_tree(context, Detail::Bodies)?;
        let run = Run::new(&inventory, ledger.items());
        // A failure may have stopped the runner, and a result with no name may be any test's.
        let counts = ledger.counts();
        let is_whole = counts.failures() == 0 && counts.total() <= ledger.items().len() as u64;
        let lost = if is_whole { self.lost_by_name(ledger.items()) } else { HashSet::new() };

        let (mut gone, mut benched) = (Vec::new(), HashSet::new());
        let (mut renamed, mut rewritten, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for failure in &self.0 {
            let name = &failure.test.name;
            // The entry of a file that did not load gives way to a later result of the same test.
            let is_repeat = failure.source.as_ref().is_some_and(|source| {
                !seen.insert((&source.file, &source.title)) && source.cases == 0
            });
            match run.fate(failure, is_whole, &lost) {
                _ if is_repeat => {}
                Fate::Kept => {}
                Fate::Rewritten => rewritten.push(name.clone()),
                Fate::Renamed(new) => renamed.push(format!("{name} to {new}")),
                Fate::Benched(index) => benched.extend([index]),
                Fate::Gone => gone.push(failure.test.clone().with_status(Status::Missing)),
            }
        }
        let mut indexes = 0..;
        ledger.revise(|item| {
            if indexes.next().is_some_and(|index| benched.contains(&index)) {
                let detail = format!("failed earlier, now {}", item.status);
                *item = item.clone().with_status(Status::Missing).detail(detail);
            }
        });
        let gone = gone.into_iter().map(|test| test.detail("failed earlier, now gone"));
        let missing = (ledger.record_each(gone).len() + benched.len()) as u64;
        if missing > 0 {
            let verb = if missing == 1 { "is" } else { "are" };
            let tests = counted(missing, "test");
            let message = format!("{tests} that failed earlier {verb} now gone or skipped");
            ledger.raise(SUITE_SHRANK.because(message));
        }
        for (tests, what) in [(renamed, "then renamed"), (rewritten, "then changed to pass")] {
            if !tests.is_empty() {
                ledger.notice(format!("failed earlier, and {what}: {}", listed(tests)));
            }
        }
        Ok(())
    }

    /// Of those with no source, the ones that no result continues.
    fn lost_by_name(&self, results: &[Item]) -> HashSet<String> {
        let unwritten = self.0.iter().filter(|failure| failure.source.is_none());
        let tests: Vec<_> = unwritten.map(|failure| failure.test.clone()).collect();
        pair(&tests, results, None).vanished.into_iter().map(|test| test.name.clone()).collect()
    }
}

impl Source {
    fn of(file: &TestFile, test: &Test, cases: usize) -> Self {
        let (body, is_placeholder) = (digest(test), test.body.calls.is_empty());
        Self { file: file.path.clone(), title: file.title(test), body, is_placeholder, cases }
    }
}

fn digest(test: &Test) -> String {
    hex(&Sha256::digest(test.body.tokens.join("\0"))[..16])
}

/// The results of one run, beside the tests that are written.
struct Run<'a> {
    inventory: &'a Inventory,
    results: &'a [Item],
    matches: Vec<Match>,
    by_identity: HashMap<(String, String), usize>,
    /// By file and title: each written test, and the indexes of its results.
    written: HashMap<(String, String), (&'a Test, Vec<usize>)>,
    by_body: HashMap<String, String>,
}

impl<'a> Run<'a> {
    fn new(inventory: &'a Inventory, results: &'a [Item]) -> Self {
        let key = |file: &TestFile, test| (file.path.clone(), file.title(test));
        let mut written: HashMap<_, _> =
            inventory.tests().map(|(file, test)| (key(file, test), (test, Vec::new()))).collect();
        let (matches, mut by_body) = (inventory.match_results(results), HashMap::new());
        for (index, found) in matches.iter().enumerate() {
            let Some(id) = found.tests.first() else { continue };
            let file = &inventory.files[id.file];
            let test = &file.tests[id.test];
            written.entry(key(file, test)).and_modify(|(_, results)| results.push(index));
            if results[index].status.is_decided() || results[index].passes_now() {
                by_body.insert(digest(test), results[index].name.clone());
            }
        }
        // A quiet runner names no test that passes.
        for ((_, title), (test, _)) in written.iter().filter(|(_, (_, it))| it.is_empty()) {
            by_body.entry(digest(test)).or_insert_with(|| title.clone());
        }
        let by_identity = results.iter().enumerate().map(|(at, it)| (identity(it), at)).collect();
        Self { inventory, results, matches, by_identity, written, by_body }
    }

    fn results_of(&self, file: &str, title: &str) -> &[usize] {
        self.written.get(&(file.to_owned(), title.to_owned())).map_or(&[], |(_, results)| results)
    }

    fn fate(&self, failure: &Failure, is_whole: bool, lost: &HashSet<String>) -> Fate {
        let index = self.by_identity.get(&identity(&failure.test)).copied();
        let has_run = failure.source.as_ref().is_none_or(|source| source.cases > 0);
        match index.map(|index| (index, self.results[index].status)) {
            Some((index, Status::Skipped | Status::Xfailed)) if has_run => {
                return Fate::Benched(index);
            }
            Some((_, Status::Passed)) | None => {}
            Some(_) => return Fate::Kept,
        }
        let Some(source) = &failure.source else {
            return if lost.contains(&failure.test.name) { Fate::Gone } else { Fate::Kept };
        };
        let Some((test, cases)) = self.written.get(&(source.file.clone(), source.title.clone()))
        else {
            return if index.is_some() { Fate::Kept } else { self.fate_of_unwritten(source) };
        };
        // If it gave no result at all, the rule for new tests says whether it should have.
        if index.is_none() && is_whole && (1..source.cases).contains(&cases.len()) {
            return Fate::Gone;
        }
        let passes = cases.iter().all(|at| self.results[*at].status == Status::Passed);
        let is_rewritten = !source.is_placeholder && digest(test) != source.body;
        match has_run && is_rewritten && passes && (is_whole || !cases.is_empty()) {
            true => Fate::Rewritten,
            false => Fate::Kept,
        }
    }

    fn fate_of_unwritten(&self, source: &Source) -> Fate {
        let is_unreadable = self.inventory.unreadable.iter().any(|it| it.path == source.file);
        // Of a file that did not load, only the loss of the whole is told. The base may have done so.
        let is_accounted_for = || {
            self.inventory.file(&source.file).is_some_and(|file| !file.tests.is_empty())
                || self.results.iter().any(|item| item.path.as_deref() == Some(&source.file))
        };
        match self.by_body.get(&source.body) {
            Some(name) => Fate::Renamed(name.clone()),
            None if is_unreadable => Fate::Kept,
            None if source.cases == 0 && is_accounted_for() => Fate::Kept,
            None => Fate::Gone,
        }
    }
}
