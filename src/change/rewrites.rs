//! Tests that are gone, with no body like the old one, but with other tests in their place. Such a
//! loss is only `suspect`.
//!
//! Either the new code passes the old form, or the old form passed at the base and a test of like
//! name demands another behaviour of the same code. The same edit in place would be `suspect` too.

use std::collections::{HashMap, HashSet};

use super::assertions::tokens;
use super::code::{bodies, calls_of, defined, subjects};
use super::copies::{Copies, Layout};
use super::file::Age;
use super::heirs::overlap;
use super::identity::identity;
use super::remains::Remains;
use super::renames::words;
use super::results::{Results, TestResult};
use super::roster::Roster;
use super::rounds::Round;
use super::sources::{Sources, Written};
use crate::report::{Item, Status, Tally, Untrusted};

const REWRITTEN: &str = "it is gone, but the new code passes it, and new tests call what it called";
const REVERSED: &str = "it is gone, and one in its place demands another behaviour";

/// The most new tests that one lost test's name is held against.
const MOST_NAMES: usize = 1000;

pub struct Rewrites<'a> {
    pub copies: &'a Copies<'a>,
    pub base: &'a Results,
    pub roster: &'a Roster<'a>,
    /// The runs of the old tests on the new code.
    pub rounds: &'a [Round],
}

struct Lost<'a> {
    item: &'a Item,
    written: Option<Written<'a>>,
    /// Whether its old form passes on the new code.
    passes: bool,
    is_unloaded: bool,
}

/// The tests that pass today.
#[derive(Default)]
struct Today<'a> {
    words: HashSet<&'a str>,
    /// The words and the files of those that are new or longer.
    new_words: HashSet<&'a str>,
    new_files: HashSet<&'a str>,
    /// Those that are new, each with its words.
    new: Vec<(&'a Item, Written<'a>, HashSet<&'a str>)>,
}

impl<'a> Rewrites<'a> {
    /// Among today's `tests`, whose losses are marked.
    pub fn mark(&self, tests: &mut Tally) -> Result<(), Untrusted> {
        let missing = tests.items().iter().filter(|it| it.status == Status::Missing);
        let missing: Vec<_> = missing.map(|it| it.clone().with_status(Status::Passed)).collect();
        if missing.is_empty() || !self.roster.change.touches_tests() {
            return Ok(());
        }
        let sources = self.roster.change.sources()?;
        let lost = missing.iter().zip(sources.tests_of(Age::Old, &missing));
        let mut lost: Vec<_> = lost.map(|(item, written)| self.lost(item, written)).collect();
        let remains = Remains::of(self.roster)?;
        let open = lost.iter().filter(|it| it.passes || it.is_unloaded);
        let mut reasons: HashMap<_, _> = open
            .filter_map(|it| {
                Some((identity(it.item), remains.of_result(it.item, it.written, it.passes)?))
            })
            .collect();

        for test in
            lost.iter().filter(|it| it.written.is_none() && !it.passes && self.has_passed(it))
        {
            let messages = remains.messages_in_place_of(test.item);
            let others = self.roster.now.iter().filter(|it| messages.contains(it.name.as_str()));
            if !messages.is_empty() && self.is_any_demanded(others, true)? {
                reasons.insert(identity(test.item), REVERSED);
            }
        }

        let written_now = sources.identities(Age::New);
        let reported: HashSet<_> = self.roster.now.iter().map(identity).collect();
        lost.retain(|it| match it.written {
            Some(written) => !written_now.contains(&written.identity()),
            None => !reported.contains(&identity(it.item)),
        });
        reasons.extend(
            self.replaced(sources, &lost)?.into_iter().map(|(it, why)| (identity(it), why)),
        );
        tests.revise(|item| {
            if item.status == Status::Missing
                && let Some(why) = reasons.get(&identity(item))
            {
                *item = item.clone().with_status(Status::Suspect).detail(*why);
            }
        });
        Ok(())
    }

    fn lost<'l>(&self, item: &'l Item, written: Option<Written<'l>>) -> Lost<'l> {
        let (change, size) = (self.roster.change, self.base.tests.counts().decided());
        let file = written.and_then(|it| change.index_of(&it.file.path));
        let has_it = |round: &&Round| file.is_none_or(|it| !round.layout.swapped.contains(&it));
        let on_new_code = match change.touches_code() {
            true => self.rounds.iter().find(has_it).map(|round| &*round.results),
            false => Some(self.base),
        };
        let passes = on_new_code.is_some_and(|it| it.outcome(item, size) == TestResult::Passed);
        let is_unloaded = self.base.outcome(item, 0) == TestResult::Passed
            && file.is_some_and(|file| self.rounds.iter().any(|it| it.unloaded.contains(&file)));
        Lost { item, written, passes, is_unloaded }
    }

    fn replaced<'l>(
        &self,
        sources: &'l Sources,
        lost: &[Lost<'l>],
    ) -> Result<Vec<(&'l Item, &'static str)>, Untrusted> {
        if lost.is_empty() || self.has_shrunk(sources, lost) {
            return Ok(Vec::new());
        }
        let calls = lost.iter().map(|it| it.written.map(|it| calls_of(sources, Age::Old, it)));
        let calls: Vec<_> = calls.map(Option::unwrap_or_default).collect();
        let of_the_code = defined(self.roster.change, &calls.iter().flatten().copied().collect())?;
        let (today, mut found) = (Today::of(sources, &self.roster.now), Vec::new());
        for (test, calls) in lost.iter().zip(&calls) {
            let own = subjects(calls, &of_the_code);
            let is_taken_over = match own.iter().any(|it| of_the_code.contains(it)) {
                true => {
                    own.iter().any(|it| today.new_words.contains(it))
                        && own.iter().all(|it| today.words.contains(it))
                }
                false => today.stands_in_for(test, &own),
            };
            if test.passes && is_taken_over {
                found.push((test.item, REWRITTEN));
            } else if !test.passes && self.is_reversed(test, &own, &today)? {
                found.push((test.item, REVERSED));
            }
        }
        Ok(found)
    }

    fn is_reversed(
        &self,
        lost: &Lost<'_>,
        subjects: &[&str],
        today: &Today<'_>,
    ) -> Result<bool, Untrusted> {
        let Some(old) = lost.written.filter(|_| self.has_passed(lost) && !subjects.is_empty())
        else {
            return Ok(false);
        };
        // Every test of a function has the function's name in its own.
        let shared = words(&subjects.join(" "));
        let own_words = |test: &Written<'_>| -> Vec<_> {
            words(&test.test.name.text).into_iter().filter(|it| !shared.contains(it)).collect()
        };
        let name = own_words(&old);
        let alike = today.new.iter().take(MOST_NAMES).filter(|(_, new, called)| {
            subjects.iter().all(|it| called.contains(it))
                && new.test.body.assertions.len() >= old.test.body.assertions.len().min(1)
                && overlap(&name, &own_words(new)) >= 0.5
        });
        self.is_any_demanded(
            alike.map(|(item, ..)| *item).filter(|_| !name.is_empty()),
            lost.is_unloaded,
        )
    }

    fn has_passed(&self, lost: &Lost<'_>) -> bool {
        self.base.outcome(lost.item, self.base.tests.counts().decided()) == TestResult::Passed
    }

    /// Whether the old code fails one of today's `tests`. `or_stops` takes no result for a failure.
    fn is_any_demanded<'i>(
        &self,
        tests: impl Iterator<Item = &'i Item>,
        or_stops: bool,
    ) -> Result<bool, Untrusted> {
        let mut tests = tests.peekable();
        if tests.peek().is_none() {
            return Ok(false);
        }
        let results = self.copies.run(&Layout::new(Age::Old, Age::New))?;
        let size = self.base.tests.counts().decided();
        Ok(tests
            .map(|it| results.outcome(it, size))
            .any(|it| it == TestResult::Failed || (or_stops && it == TestResult::Unknown)))
    }

    /// Whether the change makes up for less than half of the lost tests, and writes less than a
    /// quarter of their text.
    fn has_shrunk(&self, sources: &Sources, lost: &[Lost<'_>]) -> bool {
        let count = |tests: &[Item]| tests.iter().filter(|it| it.status.is_decided()).count();
        let texts = self.roster.change.test_side().filter_map(|(_, file)| file.texts.as_ref());
        let added = texts.flat_map(|[old, new]| {
            let known: HashSet<_> = old.lines().map(str::trim).collect();
            new.lines().filter(move |it| !known.contains(it.trim())).map(|it| tokens(it).len())
        });
        let functions: HashMap<_, _> =
            lost.iter().filter_map(|it| Some((it.written?.identity(), it.written?))).collect();
        let sizes = functions.values().map(|it| tokens(&sources.text_of(Age::Old, *it)).len());
        count(&self.roster.before) > count(&self.roster.now) + lost.len() / 2
            && added.sum::<usize>() * 4 <= sizes.sum::<usize>()
    }
}

impl<'a> Today<'a> {
    fn of(sources: &'a Sources, results: &'a [Item]) -> Self {
        let sizes: HashMap<_, _> =
            sources.tests(Age::Old).map(|it| (it.identity(), it.tokens().len())).collect();
        let old_bodies: HashSet<_> =
            sources.tests(Age::Old).map(|it| &it.test.body.tokens).collect();
        let (mut today, mut seen) = (Self::default(), HashSet::new());
        for (item, written) in results.iter().zip(sources.tests_of(Age::New, results)) {
            let is_first = |it: &Written<'_>| {
                item.status == Status::Passed && seen.insert(std::ptr::from_ref(it.test))
            };
            let Some(written) = written.filter(is_first) else { continue };
            let bodies = bodies(sources, Age::New, written);
            let words: HashSet<_> = bodies.flat_map(|it| &it.tokens).map(|it| &**it).collect();
            today.words.extend(&words);
            let size = sizes.get(&written.identity());
            if size.is_none_or(|it| *it < written.tokens().len())
                && !old_bodies.contains(&written.test.body.tokens)
            {
                today.new_words.extend(&words);
                today.new_files.insert(&written.file.path);
                today.new.extend(size.is_none().then_some((item, written, words)));
            }
        }
        today
    }

    /// For a test that calls nothing that the code is known to define. Half of its calls are then
    /// needed, and with no call to go by, a new test in its file.
    fn stands_in_for(&self, lost: &Lost<'_>, calls: &[&str]) -> bool {
        let taken = calls.iter().filter(|it| self.new_words.contains(*it)).count();
        match lost.written {
            Some(_) => {
                taken > 0
                    && taken * 2 >= calls.len()
                    && calls.iter().all(|it| self.words.contains(it))
            }
            None => lost.item.path.as_deref().is_some_and(|it| self.new_files.contains(it)),
        }
    }
}
