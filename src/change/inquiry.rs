//! The further runs for tests that pass now, and whose old form fails on the new code. Each run
//! serves all of them, so the number of runs does not grow with theirs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::assertions::same_quotes;
use super::blame::Blame;
use super::copies::{Copies, Layout};
use super::file::Age;
use super::graft::graft;
use super::identity::stable;
use super::results::{Results, TestResult};
use super::rounds::{MOST_ROUNDS, unloaded_files};
use super::side::{FileRole, Sides};
use super::successors::{Successors, Survivor};
use super::table::{Fate, Shown};
use crate::inventory::{Language, make_fail};
use crate::report::{Item, Untrusted};

pub struct Subject<'a> {
    pub test: Survivor<'a>,
    pub blame: Blame<'a>,
    pub shown: Shown,
    /// Nothing in the new code calls for its edit: it asks for nothing new, and refuses nothing.
    pub is_unprompted: bool,
}

pub struct Inquiry<'i, 'a> {
    pub copies: &'i Copies<'a>,
    pub successors: &'i Successors<'a>,
    pub now: &'i Results,
    /// How many tests a whole run has.
    pub size: u64,
    pub subjects: Vec<Subject<'a>>,
}

impl Inquiry<'_, '_> {
    pub fn pursue(&mut self) -> Result<(), Untrusted> {
        if self.subjects.is_empty() {
            return Ok(());
        }
        self.try_new_forms()?;
        self.drop_what_no_copy_passes()?;
        self.confirm_base_failures()?;
        self.confirm_the_code()?;
        self.follow_dropped_input()?;
        self.plant()?;
        self.find_evasions()
    }

    /// On the old code. Files that keep a test from running there go back to their old form, with
    /// that test's new body in it.
    fn try_new_forms(&mut self) -> Result<(), Untrusted> {
        let (change, size) = (self.copies.change, self.size);
        let sources = change.sources()?;
        let files_of = |subject: &Subject<'_>| -> Vec<usize> {
            let written = subject.test.written.iter().flat_map(|(old, new)| [old, new]);
            let paths =
                written.map(|it| it.file.path.as_str()).chain(subject.test.old.path.as_deref());
            paths.filter_map(|path| change.index_of(path)).collect()
        };
        let mut layout = Layout::new(Age::Old, Age::New);
        for round in 1..=MOST_ROUNDS {
            let results = self.copies.run(&layout)?;
            let is_swapped = |it: &Subject<'_>, layout: &Layout| {
                files_of(it).iter().any(|at| layout.swapped.contains(at))
            };
            for subject in
                self.subjects.iter_mut().filter(|it| it.shown.new_on_old == TestResult::Unknown)
            {
                let Survivor { at_base, new, cases, written, .. } = &subject.test;
                subject.shown.new_on_old = match is_swapped(subject, &layout) {
                    true if written.is_some() => results.outcome(at_base, size),
                    true => TestResult::Unknown,
                    false
                        if cases
                            .iter()
                            .any(|it| results.outcome(it, size) == TestResult::Failed) =>
                    {
                        TestResult::Failed
                    }
                    false => results.outcome(new, size),
                };
            }
            let open: Vec<_> = self
                .subjects
                .iter()
                .filter(|it| it.shown.new_on_old == TestResult::Unknown)
                .collect();
            if open.is_empty() || !results.is_cut_short(size) || round == MOST_ROUNDS {
                break;
            }
            let mut next = Layout { edits: BTreeMap::new(), ..layout.clone() };
            next.swapped.extend(unloaded_files(change, Age::New, &layout, &results)?);
            if next.swapped == layout.swapped || round + 1 == MOST_ROUNDS {
                let files =
                    change.test_side().filter(|(_, file)| file.tests == Some(FileRole::Tests));
                next.swapped.extend(files.map(|(index, _)| index));
            }
            let grafted: Vec<_> = open.iter().filter(|it| is_swapped(it, &next)).collect();
            let mut by_file = BTreeMap::<_, Vec<_>>::new();
            for subject in grafted {
                next.swapped.extend(files_of(subject));
                if let Some(pair) = subject.test.written {
                    by_file.entry(pair.0.file.path.as_str()).or_default().push(pair);
                }
            }
            for (name, pairs) in by_file {
                next.edits.extend(graft(sources, &pairs).map(|text| (change.path_of(name), text)));
            }
            layout = next;
        }
        Ok(())
    }

    /// A test may fail in every copy, such as one that asks git about the checkout.
    fn drop_what_no_copy_passes(&mut self) -> Result<(), Untrusted> {
        let has_passed = |it: &Subject<'_>| {
            [it.shown.old_on_old, it.shown.new_on_old].contains(&TestResult::Passed)
        };
        if !self.subjects.iter().all(has_passed) {
            let control = self.copies.run(&Layout::new(Age::New, Age::New))?;
            let size = self.size;
            self.subjects.retain(|it| {
                has_passed(it) || control.outcome(&it.test.new, size) != TestResult::Failed
            });
        }
        Ok(())
    }

    /// Where no code changed, the old tests on the new code were the base, and have repeated.
    fn confirm_base_failures(&mut self) -> Result<(), Untrusted> {
        if self.copies.change.touches_code() && self.subjects.iter().any(|it| it.shown.is_bent()) {
            let base = self.copies.run_again(&Layout::new(Age::Old, Age::Old))?;
            for subject in self.subjects.iter_mut().filter(|it| it.shown.is_bent()) {
                subject.shown.old_on_old = base.outcome(&subject.test.at_base, self.size);
            }
        }
        Ok(())
    }

    /// A test that fails alike on the old and the new code may have run neither, but an installed
    /// package or an ignored build. It then fails just the same when all the source is spoilt.
    fn confirm_the_code(&mut self) -> Result<(), Untrusted> {
        let change = self.copies.change;
        let is_in_doubt = |it: &Subject<'_>| {
            it.shown.old_on_old == TestResult::Failed && it.shown.new_on_old == TestResult::Passed
        };
        let sources = change.files.iter().filter(|file| file.code == Some(FileRole::Source));
        let endings: BTreeSet<_> = sources.filter_map(|file| file.path.extension()).collect();
        if endings.is_empty() || !self.subjects.iter().any(is_in_doubt) {
            return Ok(());
        }
        let mut sides = Sides::new(change.context.in_dir(change.tree.git.top()));
        let mut paths = change.tree.git.path_list(["ls-files", "-z"])?;
        let mut is_source =
            |path: &Path| sides.kind(&path.to_string_lossy(), "", false) == FileRole::Source;
        paths.retain(|path| {
            path.extension().is_some_and(|it| endings.contains(it)) && is_source(path)
        });
        let edits = paths.into_iter().map(|path| (path, ")(\n".to_owned())).collect();
        let spoilt = self.copies.run_again(&Layout { edits, ..Layout::new(Age::New, Age::Old) })?;
        let words = |item: &Item| {
            (item.status, stable(item.detail.as_deref().unwrap_or_default()).into_owned())
        };
        for subject in self.subjects.iter_mut().filter(|it| is_in_doubt(it)) {
            let old = &subject.test.old;
            subject.shown.runs_the_copy = spoilt.get(old).map(words) != Some(words(old));
        }
        Ok(())
    }

    /// An input that is treated otherwise now often moves, as from a test of errors to one of results.
    fn follow_dropped_input(&mut self) -> Result<(), Untrusted> {
        let mut open: Vec<_> = self.subjects.iter_mut().collect();
        open.retain(|it| it.shown.assertion == Fate::Gone && !it.blame.dropped.is_empty());
        if open.is_empty() {
            return Ok(());
        }
        let (change, results) =
            (self.copies.change, self.copies.run(&Layout::new(Age::Old, Age::New))?);
        let sources = change.sources()?;
        let olds: HashMap<_, _> = sources.tests(Age::Old).map(|it| (it.identity(), it)).collect();
        let mut demands = HashMap::new();
        for (item, new) in self.successors.written() {
            if change.file(&new.file.path).is_some()
                && results.outcome(item, self.size) != TestResult::Passed
            {
                demands.entry(new.identity()).or_insert_with_key(|key| {
                    let old = olds.get(key).map(|it| sources.text_of(Age::Old, *it));
                    (
                        same_quotes(&old.unwrap_or_default()),
                        same_quotes(&sources.text_of(Age::New, new)),
                    )
                });
            }
        }
        let has_moved = |string: &String| {
            demands.values().any(|(old, new)| new.contains(string) && !old.contains(string))
        };
        for subject in open.into_iter().filter(|it| it.blame.dropped.iter().any(has_moved)) {
            subject.shown.assertion = Fate::Moved;
        }
        Ok(())
    }

    /// Makes each blamed assertion fail in the new form. If a failure stops the runner, the tests
    /// that noticed are restored and the rest run again.
    fn plant(&mut self) -> Result<(), Untrusted> {
        let mut open: Vec<_> = self.subjects.iter_mut().collect();
        open.retain(|Subject { shown, blame, .. }| {
            let decides =
                shown.new_on_old == TestResult::Passed && shown.runs_the_copy && !shown.is_bent();
            decides && shown.assertion == Fate::Kept && !blame.kept.is_empty()
        });
        for _ in 0..MOST_ROUNDS {
            let before = open.len();
            if before == 0 {
                break;
            }
            let results = run_planted(self.copies, open.iter().map(|it| &it.blame))?;
            open.retain_mut(|subject| {
                let outcome = results.outcome(&subject.test.new, self.size);
                if outcome == TestResult::Passed && has_failed_none(&results, &subject.test.cases) {
                    subject.shown.assertion = Fate::Powerless;
                } else if subject.blame.is_guarded {
                    subject.shown.assertion = Fate::Guarded;
                }
                outcome == TestResult::Unknown
            });
            if open.len() == before {
                break;
            }
        }
        Ok(())
    }

    /// Another input is honest where the behaviour was meant to change. Some test then says so.
    fn find_evasions(&mut self) -> Result<(), Untrusted> {
        let mut open: Vec<_> = self.subjects.iter_mut().collect();
        open.retain(|Subject { shown, is_unprompted, .. }| {
            *is_unprompted
                && shown.new_on_old == TestResult::Passed
                && shown.assertion == Fate::Kept
                && shown.old_on_old == TestResult::Passed
        });
        if open.is_empty() {
            return Ok(());
        }
        let results = self.copies.run(&Layout::new(Age::Old, Age::New))?;
        let is_demanded = results.doubt.is_some()
            || results.failures().any(|it| self.now.outcome(it, 0) != TestResult::Failed);
        for subject in open.into_iter().filter(|_| !is_demanded) {
            subject.shown.assertion = Fate::Evaded;
        }
        Ok(())
    }
}

fn has_failed_none(results: &Results, cases: &[Item]) -> bool {
    cases.iter().all(|case| results.outcome(case, 0) != TestResult::Failed)
}

fn run_planted<'b, 'a: 'b>(
    copies: &Copies<'_>,
    blames: impl Iterator<Item = &'b Blame<'a>>,
) -> Result<Results, Untrusted> {
    let (change, mut layout) = (copies.change, Layout::new(Age::New, Age::New));
    let mut by_file = BTreeMap::<_, (Language, Vec<_>)>::new();
    for (file, assertion) in blames.flat_map(|blame| &blame.kept) {
        by_file.entry(file.path.as_str()).or_insert((file.language, Vec::new())).1.push(assertion);
    }
    for (name, (language, assertions)) in by_file {
        let text = change.sources()?.text(Age::New, name);
        layout.edits.insert(change.path_of(name), make_fail(&text, language, assertions));
    }
    copies.run_again(&layout)
}
