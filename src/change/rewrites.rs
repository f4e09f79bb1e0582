//! Tests that were written anew, with no body like the old one. Such a loss is only `suspect`.
//!
//! The new code may not fail the old form, so nobody gets rid of a failure in this way.

use std::collections::{HashMap, HashSet};

use super::assertions::tokens;
use super::code::{bodies, calls_of, defined, subjects};
use super::file::Age;
use super::identity::{Identity, identity};
use super::remains::Remains;
use super::results::{Results, TestResult};
use super::roster::Roster;
use super::rounds::Round;
use super::sources::{Sources, Written};
use crate::report::{Item, Status, Tally, Untrusted};

const WHY: &str = "it is gone, but the new code passes it, and new tests call what it called";

pub struct Rewrites<'a> {
    pub base: &'a Results,
    pub roster: &'a Roster<'a>,
    /// The runs of the old tests on the new code.
    pub rounds: &'a [Round],
}

impl Rewrites<'_> {
    /// Among today's `tests`, whose losses are marked.
    pub fn mark(&self, tests: &mut Tally) -> Result<(), Untrusted> {
        let missing = tests.items().iter().filter(|it| it.status == Status::Missing);
        let missing: Vec<_> = missing.map(|it| it.clone().with_status(Status::Passed)).collect();
        if missing.is_empty() || !self.roster.change.touches_tests() {
            return Ok(());
        }
        let mut reasons = self.remains(&missing)?;
        reasons.extend(self.among(&missing)?.into_iter().map(|it| (it, WHY)));
        tests.revise(|item| {
            if item.status == Status::Missing
                && let Some(why) = reasons.get(&identity(item))
            {
                *item = item.clone().with_status(Status::Suspect).detail(*why);
            }
        });
        Ok(())
    }

    fn remains(&self, missing: &[Item]) -> Result<HashMap<Identity, &'static str>, Untrusted> {
        let (change, remains) = (self.roster.change, Remains::of(self.roster)?);
        let tests = missing.iter().zip(change.sources()?.tests_of(Age::Old, missing));
        let found = tests.filter_map(|(item, written)| {
            let file = written.and_then(|it| change.index_of(&it.file.path));
            let passes = self.still_passes(item, file);
            let is_unloaded = self.base.outcome(item, 0) == TestResult::Passed
                && file
                    .is_some_and(|file| self.rounds.iter().any(|it| it.unloaded.contains(&file)));
            (passes || is_unloaded).then_some(())?;
            Some((identity(item), remains.of_result(item, written, passes)?))
        });
        Ok(found.collect())
    }

    fn among(&self, missing: &[Item]) -> Result<HashSet<Identity>, Untrusted> {
        let (change, sources) = (self.roster.change, self.roster.change.sources()?);
        let written_now = sources.identities(Age::New);
        let lost = missing.iter().zip(sources.tests_of(Age::Old, missing));
        let mut lost: Vec<_> = lost.filter_map(|(item, written)| Some((item, written?))).collect();
        lost.retain(|(_, written)| !written_now.contains(&written.identity()));
        if self.has_shrunk(sources, &lost) {
            return Ok(HashSet::new());
        }
        lost.retain(|(item, written)| self.still_passes(item, change.index_of(&written.file.path)));

        let calls: Vec<_> = lost.iter().map(|(_, it)| calls_of(sources, Age::Old, *it)).collect();
        let of_the_code = defined(change, &calls.iter().flatten().copied().collect())?;
        let (named_by_any, named_by_new) = self.names_today(sources);
        let is_taken_over = |calls: &HashSet<&str>| {
            let own = subjects(calls, &of_the_code);
            let taken = own.iter().filter(|it| named_by_new.contains(**it)).count();
            taken > 0 && taken * 2 >= own.len() && own.iter().all(|it| named_by_any.contains(*it))
        };
        let rewritten = lost.iter().zip(&calls).filter(|(_, calls)| is_taken_over(calls));
        Ok(rewritten.map(|((item, _), _)| identity(item)).collect())
    }

    /// Whether the change makes up for less than half of what it lost, in tests and in text alike.
    fn has_shrunk(&self, sources: &Sources, lost: &[(&Item, Written<'_>)]) -> bool {
        let count = |tests: &[Item]| tests.iter().filter(|it| it.status.is_decided()).count();
        let size = |age| -> usize {
            let texts = self.roster.change.test_side().filter_map(|(_, file)| file.text(age));
            texts.map(|text| tokens(text).len()).sum()
        };
        let functions: HashMap<_, _> = lost.iter().map(|(_, it)| (it.identity(), *it)).collect();
        let sizes = functions.values().map(|it| tokens(&sources.text_of(Age::Old, *it)).len());
        count(&self.roster.before) > count(&self.roster.now) + lost.len() / 2
            && size(Age::Old) > size(Age::New) + sizes.sum::<usize>() / 2
    }

    fn still_passes(&self, test: &Item, file: Option<usize>) -> bool {
        let (change, size) = (self.roster.change, self.base.tests.counts().decided());
        let passes = |results: &Results| results.outcome(test, size) == TestResult::Passed;
        let has_it = |round: &&Round| file.is_none_or(|it| !round.layout.swapped.contains(&it));
        match change.touches_code() {
            true => self.rounds.iter().find(has_it).is_some_and(|round| passes(&round.results)),
            false => passes(self.base),
        }
    }

    /// The words of all the tests that pass today, and of those among them that are new or longer.
    fn names_today<'s>(&self, sources: &'s Sources) -> (HashSet<&'s str>, HashSet<&'s str>) {
        let sizes: HashMap<_, _> =
            sources.tests(Age::Old).map(|it| (it.identity(), it.tokens().len())).collect();
        let old_bodies: HashSet<_> =
            sources.tests(Age::Old).map(|it| &it.test.body.tokens).collect();
        let today = self.roster.now.iter().zip(sources.tests_of(Age::New, &self.roster.now));
        let passing = today.filter(|(item, _)| item.status == Status::Passed).filter_map(|it| it.1);
        let (mut any, mut new, mut seen) = (HashSet::new(), HashSet::new(), HashSet::new());
        for written in passing.filter(|it| seen.insert(std::ptr::from_ref(it.test))) {
            let bodies = bodies(sources, Age::New, written);
            let words: Vec<_> = bodies.flat_map(|it| &it.tokens).map(|it| &**it).collect();
            let is_longer =
                sizes.get(&written.identity()).is_none_or(|it| *it < written.tokens().len());
            if is_longer && !old_bodies.contains(&written.test.body.tokens) {
                new.extend(&words);
            }
            any.extend(words);
        }
        (any, new)
    }
}
