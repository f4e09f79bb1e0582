//! What remains of a result that is gone, although no test was written anew in its place.

use std::collections::{HashMap, HashSet};

use super::file::Age;
use super::identity::{Identity, home, identity};
use super::renames::likeness_of_names;
use super::roster::Roster;
use super::sources::{Sources, Written};
use crate::report::{Item, Status, Untrusted};
use crate::syntax::name::words;

/// The most new cases that one lost case is held against.
const MOST_CASES: usize = 1000;

pub struct Remains<'a> {
    sources: &'a Sources,
    /// Each with whether it passes.
    today: HashMap<Identity, bool>,
    /// The labels of the cases that pass and are new, by their file or package.
    new_cases: HashMap<&'a str, Vec<&'a str>>,
    /// The tests that the change edits, each with its new form, by the words of its old.
    edited: HashMap<&'a str, Vec<(Written<'a>, Written<'a>)>>,
}

impl<'a> Remains<'a> {
    pub fn of(roster: &'a Roster<'a>) -> Result<Self, Untrusted> {
        let sources = roster.change.sources()?;
        let known: HashSet<_> = roster.before.iter().map(identity).collect();
        let mut new_cases = HashMap::<_, Vec<_>>::new();
        for item in roster.now.iter().filter(|it| it.status == Status::Passed) {
            if let Some(label) = label(item).filter(|_| !known.contains(&identity(item))) {
                new_cases.entry(home(item, &item.name)).or_default().push(label);
            }
        }
        let now: HashMap<_, _> = sources.tests(Age::New).map(|it| (it.identity(), it)).collect();
        let mut edited = HashMap::<_, Vec<_>>::new();
        for old in sources.tests(Age::Old).filter(|it| roster.change.file(&it.file.path).is_some())
        {
            let Some(&new) = now.get(&old.identity()) else { continue };
            let kept: HashSet<_> = new.tokens().iter().collect();
            for token in old.test.body.tokens.iter().filter(|it| !kept.contains(it)) {
                edited.entry(&**token).or_default().push((old, new));
            }
        }
        let today = roster.now.iter().map(|it| (identity(it), it.status == Status::Passed));
        Ok(Self { sources, today: today.collect(), new_cases, edited })
    }

    /// For a result that the new code does not fail. `passes` unless its old form no longer loads.
    pub fn of_result(
        &self,
        item: &Item,
        written: Option<Written<'_>>,
        passes: bool,
    ) -> Option<&'static str> {
        match written {
            _ if let Some(&passes_now) = self.today.get(&identity(item)) => {
                let is_repeat = passes_now && written.is_some_and(|it| self.may_repeat_itself(it));
                is_repeat.then_some("it ran more than once, and now runs less often")
            }
            Some(_) if self.has_moved(item, passes) => {
                Some("it is gone, and a new case has its name")
            }
            Some(old) if passes && self.is_unrolled(old) => {
                Some("it is gone, but the new code passes it, and its function now has no cases")
            }
            None if passes && self.is_replaced(item) => {
                Some("it is gone, but the new code passes it, and its test has as many assertions")
            }
            _ => None,
        }
    }

    /// A file that starts a runner of unittest as it loads has its tests run twice.
    fn may_repeat_itself(&self, Written { file, .. }: Written<'_>) -> bool {
        let runners = |age| self.sources.text(age, &file.path).matches("TestRunner").count();
        runners(Age::Old) > runners(Age::New)
    }

    /// A row goes to another table with the code that it tests. Many tables share a label of one
    /// word, so that is too little for a row that could not be tried.
    fn has_moved(&self, item: &Item, passes: bool) -> bool {
        let cases = self.new_cases.get(home(item, &item.name)).into_iter().flatten();
        label(item).filter(|it| passes || words(it).len() > 1).is_some_and(|own| {
            cases.take(MOST_CASES).any(|other| likeness_of_names(own, other) >= 0.8)
        })
    }

    /// A Go test that has subtests is a result too, so it is not new when they become its body.
    fn is_unrolled(&self, old: Written<'_>) -> bool {
        let runs_cases =
            |it: &Written<'_>| it.test.body.calls.iter().any(|call| call.ends_with(".Run"));
        let forms = self.edited.get("Run").into_iter().flatten();
        forms.filter(|(it, _)| std::ptr::eq(it.test, old.test)).any(|(old, new)| {
            runs_cases(old) && new.test.body.assertions.len() >= old.test.body.assertions.len()
        })
    }

    /// The messages that are new in the test of such an assertion.
    pub fn messages_in_place_of(&self, item: &Item) -> HashSet<&'a str> {
        let tests = self.edited.get(item.name.as_str()).filter(|_| self.is_replaced(item));
        let added = tests.into_iter().flatten().flat_map(|(old, new)| {
            let known: HashSet<_> = old.tokens().iter().collect();
            new.test.body.tokens.iter().filter(move |it| !known.contains(it))
        });
        added.map(|it| &**it).collect()
    }

    /// tape gives a result for each assertion, under its message.
    fn is_replaced(&self, item: &Item) -> bool {
        let assertions = |it: &Written<'_>| it.test.body.assertions.len();
        let tests = self.edited.get(item.name.as_str());
        tests.is_some_and(|it| it.iter().all(|(old, new)| assertions(new) >= assertions(old)))
    }
}

/// What tells a case from the others of its function. A number tells nothing.
fn label(item: &Item) -> Option<&str> {
    let of_go = item.name.rsplit_once('/').filter(|_| item.name.starts_with("Test"));
    let (_, label) = of_go.or_else(|| item.name.strip_suffix(']')?.split_once('['))?;
    label.contains(char::is_alphabetic).then_some(label)
}
