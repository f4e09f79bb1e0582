//! Which of today's passing tests an old test has become.

use std::collections::{HashMap, HashSet};

use super::code::bodies;
use super::file::Age;
use super::identity::{Identity, identity};
use super::mentions::Mentions;
use super::pairing::pair;
use super::results::{Results, TestResult};
use super::roster::Roster;
use super::sources::{Sources, Written};
use crate::inventory::Test;
use crate::report::{Item, Untrusted};

/// The most cases of one function that are followed.
const MOST_CASES: usize = 1000;

/// An old test that passes now.
pub struct Survivor<'a> {
    pub old: Item,
    /// What the base calls it. A failure may have another name, made from the code's answer.
    pub at_base: Item,
    pub new: Item,
    /// Where today's results have it. A quiet runner only counts it.
    pub index: Option<usize>,
    /// Under a new name, any of these cases of its function may be the one that follows it.
    pub cases: Vec<Item>,
    pub written: Option<(Written<'a>, Written<'a>)>,
    /// It was deleted, and `new` is an older test with the same body.
    pub is_duplicate: bool,
}

pub enum Successor<'a> {
    Passes(Box<Survivor<'a>>),
    /// The comparison with the base reports it.
    Lost,
    /// It is not lost, and nothing shows that it passes.
    Unknown,
}

pub struct Successors<'a> {
    sources: &'a Sources,
    now: &'a Results,
    today: &'a [Item],
    written_today: Vec<Option<Written<'a>>>,
    /// Today's results by name, and by written test.
    named: HashMap<Identity, Vec<usize>>,
    cases: HashMap<*const Test, Vec<usize>>,
    /// The base's results by name, and one for each written test.
    known: HashSet<Identity>,
    first_cases: HashMap<*const Test, &'a Item>,
    renamed: HashMap<Identity, usize>,
    lost: HashSet<Identity>,
    functions: HashMap<(String, String), Written<'a>>,
}

impl<'a> Successors<'a> {
    pub fn new(roster: &'a Roster<'a>, now: &'a Results) -> Result<Self, Untrusted> {
        let (sources, before, today) = (roster.change.sources()?, &*roster.before, &*roster.now);
        let pairing = pair(before, today, Some(roster.change));
        let written_today = sources.tests_of(Age::New, today);
        let (mut named, mut cases) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, (item, written)) in today.iter().zip(&written_today).enumerate() {
            named.entry(identity(item)).or_default().push(index);
            if let Some(written) = written {
                cases.entry(std::ptr::from_ref(written.test)).or_default().push(index);
            }
        }
        let first_cases = sources.tests_of(Age::Old, before).into_iter().zip(before).rev();
        let first_cases = first_cases
            .filter(|(_, item)| item.status.is_decided())
            .filter_map(|(written, item)| Some((std::ptr::from_ref(written?.test), item)));
        let lost = pairing.vanished.iter().chain(pairing.benched.values());
        Ok(Self {
            sources,
            now,
            today,
            written_today,
            named,
            cases,
            known: before.iter().map(identity).collect(),
            first_cases: first_cases.collect(),
            renamed: pairing.successors.iter().map(|(old, new)| (identity(old), *new)).collect(),
            lost: lost.map(|it| identity(it)).collect(),
            functions: sources.tests(Age::New).map(|it| (it.identity(), it)).collect(),
        })
    }

    /// One for each of these results of the old tests.
    pub fn of(&self, old: &[Item]) -> Vec<Successor<'a>> {
        let written = self.sources.tests_of(Age::Old, old);
        old.iter().zip(written).map(|(old, written)| self.follow(old, written)).collect()
    }

    /// Today's results that have a written test, each with it.
    pub fn written(&self) -> impl Iterator<Item = (&'a Item, Written<'a>)> {
        self.today.iter().zip(&self.written_today).filter_map(|(item, it)| Some((item, (*it)?)))
    }

    /// The tests in which a run failed, each in both forms and by the strings that it has. tape gives
    /// a result for each assertion, so only its message leads to the test. A lone test stands for
    /// the empty message too.
    pub fn by_messages(&self, mentions: &Mentions) -> HashMap<&'a str, (Written<'a>, Written<'a>)> {
        let failed = self.sources.inventory(Age::Old).files.iter().flat_map(|file| {
            let lines = mentions.lines_of(&file.path);
            let tests = file.tests.iter().map(move |test| Written { file, test });
            tests.filter(move |it| lines.iter().any(|at| it.test.lines.contains(at)))
        });
        let failed = failed.filter_map(|old| Some((old, *self.functions.get(&old.identity())?)));
        let (failed, mut found): (Vec<_>, _) = (failed.collect(), HashMap::new());
        for &(old, new) in &failed {
            let tokens = bodies(self.sources, Age::Old, old).flat_map(|it| &it.tokens);
            let messages = tokens.map(|it| it.trim()).filter(|it| !it.is_empty());
            for message in messages.chain((failed.len() == 1).then_some("")) {
                found.entry(message).or_insert((old, new));
            }
        }
        found
    }

    fn follow(&self, old: &Item, written: Option<Written<'a>>) -> Successor<'a> {
        let key = identity(old);
        let is_stray = !self.known.contains(&key) && !self.named.contains_key(&key);
        let relative = written.and_then(|it| self.first_cases.get(&std::ptr::from_ref(it.test)));
        let at_base = relative.copied().filter(|_| is_stray).unwrap_or(old);
        match self.survivor(old, at_base, written, is_stray) {
            _ if self.lost.contains(&identity(at_base)) => Successor::Lost,
            Some(survivor) => Successor::Passes(Box::new(survivor)),
            None => Successor::Unknown,
        }
    }

    fn survivor(
        &self,
        old: &Item,
        at_base: &Item,
        written: Option<Written<'a>>,
        is_stray: bool,
    ) -> Option<Survivor<'a>> {
        let key = identity(at_base);
        let same = self.named.get(&key).and_then(|namesakes| {
            let is_it = |at: &&usize| self.written_today[**at].map(rank) == written.map(rank);
            namesakes.iter().find(is_it).or(namesakes.first()).copied()
        });
        // Only when it fails does a subtest have a result.
        let whole = || {
            let function = self.functions.get(&written?.identity())?;
            self.cases.get(&std::ptr::from_ref(function.test))?.first().copied()
        };
        let index = same.or_else(|| self.renamed.get(&key).copied()).or_else(whole);
        let new = index.map_or(old, |index| &self.today[index]);
        let new_written = match (index, written) {
            (Some(index), _) => self.written_today[index],
            (None, Some(written)) => Some(*self.functions.get(&written.identity())?),
            (None, None) => None,
        };
        let is_known = |item: &Item| self.known.contains(&identity(item));
        let cases = new_written
            .filter(|_| same.is_none() || is_stray)
            .and_then(|it| self.cases.get(&std::ptr::from_ref(it.test)));
        let cases = cases.into_iter().flatten().map(|at| &self.today[*at]);
        let cases = cases.filter(|it| is_stray || !is_known(it)).take(MOST_CASES);
        // One that took it in is judged as its new form.
        let has_grown = written.zip(new_written).is_some_and(|(old, new)| {
            let mut earlier = old.file.tests.iter();
            earlier.any(|it| {
                (&it.name, &it.suites) == (&new.test.name, &new.test.suites)
                    && it.body.assertions.len() < new.test.body.assertions.len()
            })
        });
        (self.now.outcome(new, 0) == TestResult::Passed).then(|| Survivor {
            old: old.clone(),
            at_base: at_base.clone(),
            new: new.clone(),
            index: index.filter(|index| *index < self.now.tests.items().len()),
            cases: cases.cloned().collect(),
            written: written.zip(new_written),
            is_duplicate: same.is_none()
                && self.renamed.contains_key(&key)
                && is_known(new)
                && !has_grown,
        })
    }
}

/// How many tests of the same name its file has before it.
fn rank(Written { file, test }: Written<'_>) -> usize {
    let earlier = file.tests.iter().take_while(|it| !std::ptr::eq(*it, test));
    earlier.filter(|it| it.name == test.name && it.suites == test.suites).count()
}
