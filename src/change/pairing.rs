//! Finds each test of a baseline among today's tests, through renames and moves.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::hash::Hash;

use regex::Regex;

use super::diff::Change;
use super::file::Age;
use super::identity::{home, identity, stable};
use super::renames::{self, Candidate};
use super::sources::Written;
use crate::report::{Item, secrets};

#[derive(Default)]
pub struct Pairing<'a> {
    /// Tests that are still there and no longer run: today's index, and the baseline's item.
    pub benched: BTreeMap<usize, &'a Item>,
    pub vanished: Vec<&'a Item>,
    /// The tests that go on under another name or in another place, with today's index.
    pub successors: Vec<(&'a Item, usize)>,
    /// Old and new names.
    pub renamed: Vec<(String, String)>,
    pub moved: Vec<(String, String)>,
    /// The number of tests that ran today and pair with none.
    pub added: u64,
}

struct Test<'a> {
    index: usize,
    item: &'a Item,
    name: Cow<'a, str>,
}

impl Test<'_> {
    fn ran(&self) -> bool {
        self.item.status.is_decided()
    }

    fn home(&self) -> &str {
        home(self.item, &self.name)
    }

    /// The name without its home, which a move leaves as it is.
    fn own_name(&self) -> &str {
        self.name.strip_prefix(self.home()).unwrap_or(&self.name)
    }

    fn title(&self) -> String {
        match self.home() {
            home if self.item.name.starts_with(home) => self.item.name.clone(),
            home => format!("{} in {home}", self.item.name),
        }
    }

    fn candidate<'s>(&'s self, written: Option<Written<'s>>, is_new: bool) -> Candidate<'s> {
        let has_failed = self.item.status.is_failure();
        Candidate { home: self.home(), name: self.own_name(), has_failed, is_new, written }
    }
}

/// With a `change`, the tests' source is evidence of renames. Without, only their names are.
pub fn pair<'a>(before: &'a [Item], now: &[Item], change: Option<&Change>) -> Pairing<'a> {
    let (mut ran_before, mut idle_before) = split(before);
    let (mut ran_now, mut idle_now) = split(now);
    let mut pairing = Pairing::default();

    let identity = |test: &Test<'_>| identity(test.item);
    take_pairs(&mut ran_before, &mut ran_now, identity);
    take_masked(&mut ran_before, &mut ran_now);
    take_unplaced(&mut ran_before, &mut ran_now);
    take_pairs(&mut idle_before, &mut idle_now, identity);
    let mut benched = take_pairs(&mut ran_before, &mut idle_now, identity);
    // A test that was only switched on is not new, and cannot stand in for a lost one.
    let revived = take_pairs(&mut idle_before, &mut ran_now, identity).len();

    if !ran_before.is_empty() {
        let ran = split(now).0;
        drop_what_is_no_test(&mut ran_before, &ran);
        follow(&mut ran_before, &mut ran_now, &ran, change, &mut pairing);
    }
    let own_name = |test: &Test<'_>| test.own_name().to_owned();
    take_pairs(&mut idle_before, &mut idle_now, own_name);
    benched.extend(take_pairs(&mut ran_before, &mut idle_now, own_name));

    pairing.benched = benched.into_iter().map(|(old, new)| (new.index, old.item)).collect();
    pairing.vanished = ran_before.into_iter().map(|test| test.item).collect();
    pairing.added = (ran_now.len() + revived) as u64;
    pairing
}

/// Plain `go test` counts a package, and `-v` its tests. And only when they fail do runners give a
/// result to a file, a hook, a tear-down or a subtest.
fn drop_what_is_no_test(lost: &mut Vec<Test<'_>>, ran: &[Test<'_>]) {
    let homes: HashSet<_> = ran.iter().map(Test::home).collect();
    let names: HashSet<_> = ran.iter().map(|test| (test.home(), &*test.name)).collect();
    lost.retain(|test| {
        let name = &*test.name;
        let is_hook = ["all\" hook", "each\" hook", "setUpClass", "setUpModule", "tearDownClass"]
            .iter()
            .any(|hook| name.contains(hook));
        let ends = [" (", " ["].into_iter().flat_map(|it| name.match_indices(it).map(|(at, _)| at));
        let mut wholes = ends.chain([name.len()]).map(|end| (test.home(), &name[..end]));
        let is_part = is_hook || wholes.any(|whole| names.contains(&whole));
        let is_home = homes.contains(name) && (test.home().is_empty() || test.home() == name);
        !(is_home || (is_part && test.item.status.is_failure()))
    });
}

/// Takes out the lost tests that have a successor among all that `ran` today, and the new tests
/// that are one.
fn follow<'a>(
    lost: &mut Vec<Test<'a>>,
    new: &mut Vec<Test<'_>>,
    ran: &[Test<'_>],
    change: Option<&Change>,
    pairing: &mut Pairing<'a>,
) {
    let sources = change.filter(|_| !lost.is_empty()).and_then(|change| change.sources().ok());
    let written = |age, tests: &[Test<'_>]| match sources {
        Some(sources) => {
            sources.tests_of(age, &tests.iter().map(|it| it.item.clone()).collect::<Vec<_>>())
        }
        None => vec![None; tests.len()],
    };
    let are_new: HashSet<_> = new.iter().map(|test| test.index).collect();
    let old =
        lost.iter().zip(written(Age::Old, lost)).map(|(it, written)| it.candidate(written, false));
    let now = ran.iter().zip(written(Age::New, ran));
    let now = now.map(|(it, written)| it.candidate(written, are_new.contains(&it.index)));
    let found = renames::successors(&old.collect::<Vec<_>>(), &now.collect::<Vec<_>>(), change);

    let mut found = found.into_iter();
    lost.retain(|old| {
        let Some(new) = found.next().flatten().map(|at| &ran[at]) else { return true };
        pairing.successors.push((old.item, new.index));
        // A probe gives the file of a test for which the console gives none.
        if old.own_name() != new.own_name() {
            pairing.renamed.push((old.title(), new.title()));
        } else if !old.home().is_empty() && !new.home().is_empty() {
            pairing.moved.push((old.title(), new.title()));
        }
        false
    });
    let taken: HashSet<_> = pairing.successors.iter().map(|(_, index)| *index).collect();
    new.retain(|test| !taken.contains(&test.index));
}

/// The tests that passed or failed, and the others.
fn split(items: &[Item]) -> (Vec<Test<'_>>, Vec<Test<'_>>) {
    let tests = items.iter().enumerate();
    tests.map(|(index, item)| Test { index, item, name: stable(&item.name) }).partition(Test::ran)
}

/// Takes out the tests whose runner gives no file, and which had one as a finding of the old run.
fn take_unplaced(old: &mut Vec<Test<'_>>, new: &mut Vec<Test<'_>>) {
    let mut unplaced: Vec<_> = new.extract_if(.., |test| test.item.path.is_none()).collect();
    take_pairs(old, &mut unplaced, |test| (test.item.suite.clone(), test.name.to_string()));
    new.extend(unplaced);
    new.sort_unstable_by_key(|test| test.index);
}

/// Takes out the tests whose old name hides a value that is no secret here, as in a fork's CI.
fn take_masked(old: &mut Vec<Test<'_>>, new: &mut Vec<Test<'_>>) {
    // Each is held against every new test.
    const MOST: usize = 1000;
    let mut tried = 0;
    old.retain(|test| {
        tried += usize::from(test.name.contains(secrets::MASK));
        if !test.name.contains(secrets::MASK) || tried > MOST {
            return true;
        }
        let pieces: Vec<_> = test.name.split(secrets::MASK).map(regex::escape).collect();
        let pattern = Regex::new(&format!("^{}$", pieces.join(".+")));
        let found = pattern.ok().and_then(|it| new.iter().position(|now| it.is_match(&now.name)));
        found.map(|index| new.remove(index)).is_none()
    });
}

/// Takes out of both lists the tests that pair one for one, in order, by `key`.
fn take_pairs<'a, 'b, K: Hash + Eq>(
    old: &mut Vec<Test<'a>>,
    new: &mut Vec<Test<'b>>,
    key: impl Fn(&Test<'_>) -> K,
) -> Vec<(Test<'a>, Test<'b>)> {
    let mut waiting: HashMap<K, VecDeque<Test<'b>>> = HashMap::new();
    for test in new.drain(..) {
        waiting.entry(key(&test)).or_default().push_back(test);
    }
    let mut pairs = Vec::new();
    for test in std::mem::take(old) {
        match waiting.get_mut(&key(&test)).and_then(VecDeque::pop_front) {
            Some(partner) => pairs.push((test, partner)),
            None => old.push(test),
        }
    }
    new.extend(waiting.into_values().flatten());
    new.sort_unstable_by_key(|test| test.index);
    pairs
}
