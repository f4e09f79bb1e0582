//! The ways in which a test that passed lives on in its file, although no body is like its own.

use std::collections::{HashMap, HashSet};

use super::code::{calls_of, defined, subjects};
use super::diff::Change;
use super::file::Age;
use super::sources::{Sources, Written};
use crate::inventory::{Test, TestFile};
use crate::syntax::Span;
use crate::syntax::source::{Syntax, Tree};

/// This many tokens in a row show that a piece of one test is in another.
const PIECE: usize = 5;

/// A shorter string turns up in unrelated tests by chance.
const SHORTEST_INPUT: usize = 4;

/// A function that ran now, ready to be compared.
pub struct Successor<'a> {
    pub written: Written<'a>,
    pub tokens: Vec<&'a str>,
    /// Those that are new, or else any one.
    pub results: Vec<usize>,
    pub is_new: bool,
}

/// The test beside it that now holds its whole body, or has grown by one like it.
pub fn merged_into<'s, 'a>(
    old: Written<'_>,
    neighbours: &[&'s Successor<'a>],
) -> Option<&'s Successor<'a>> {
    let body = Some(old.tokens()).filter(|it| it.len() >= PIECE)?;
    let holds_it = |new: Written<'_>| new.tokens().windows(body.len()).any(|it| it == body);
    let mut neighbours = neighbours.iter().copied();
    neighbours.find(|it| {
        it.written.test.suites == old.test.suites && (holds_it(it.written) || has_grown_by(old, it))
    })
}

fn has_grown_by(lost: Written<'_>, now: &Successor<'_>) -> bool {
    let new = now.written.test;
    let mut earlier = lost.file.tests.iter();
    earlier.find(|it| it.name == new.name && it.suites == new.suites).is_some_and(|test| {
        let mut gained = now.tokens.clone();
        for token in &test.body.tokens {
            if let Ok(at) = gained.binary_search(&&**token) {
                gained.remove(at);
            }
        }
        new.body.assertions.len() >= test.body.assertions.len() + lost.test.body.assertions.len()
            && overlap(&gained, &sorted_tokens(lost)) >= 0.8
    })
}

/// The most alike of the new tests, if together they hold all of its body and as many assertions.
pub fn split_into<'s, 'a>(
    old: Written<'_>,
    neighbours: &[&'s Successor<'a>],
) -> Option<&'s Successor<'a>> {
    let mut places = HashMap::<_, Vec<_>>::new();
    for (at, piece) in old.tokens().windows(PIECE).enumerate() {
        places.entry(piece).or_default().push(at);
    }
    let (mut is_held, mut parts) = (vec![false; old.tokens().len()], Vec::new());
    for new in neighbours.iter().filter(|it| it.is_new) {
        let pieces = new.written.tokens().windows(PIECE).filter_map(|it| places.get(it));
        let held = pieces.flatten().map(|at| is_held[*at..at + PIECE].fill(true)).count();
        parts.extend((held > 0).then_some((held, *new)));
    }
    let assertions = |it: Written<'_>| it.test.body.assertions.len();
    let kept: usize = parts.iter().map(|(_, it)| assertions(it.written)).sum();
    let is_whole = assertions(old) > 1 && kept >= assertions(old) && !is_held.contains(&false);
    parts.into_iter().filter(|_| is_whole).max_by_key(|(held, _)| *held).map(|(_, it)| it)
}

/// The strings of a file of tests, before and after the change.
pub struct Inputs<'c> {
    sources: &'c Sources,
    /// What the lost tests call of the code.
    defined: HashSet<&'c str>,
    /// Those of the tests that are lost, and of nothing else in the old file. Each has its offset.
    lost: Vec<(usize, String)>,
    /// Where the new file has each string.
    now: HashMap<String, Vec<usize>>,
    /// The variables of the new file, each with the place of its value.
    tables: Vec<(String, Span)>,
}

impl<'c> Inputs<'c> {
    pub fn of(
        change: &'c Change,
        file: &'c TestFile,
        written_now: &HashSet<(String, String)>,
    ) -> Option<Self> {
        let sources = change.sources().ok()?;
        let texts = [Age::Old, Age::New].map(|age| sources.text(age, &file.path));
        let [old, new] = texts.each_ref().map(|text| Tree::of_file(&file.path, text));
        let is_gone = |test: &&Test| !written_now.contains(&Written { file, test }.identity());
        let gone: Vec<_> = file.tests.iter().filter(is_gone).collect();
        let is_lost = |(at, _): &(usize, String)| gone.iter().any(|it| it.body.span.contains(at));
        let messages =
            gone.iter().flat_map(|it| &it.body.assertions).filter(|it| it.is_bare_failure);
        let messages: Vec<_> = messages.map(|it| &it.span).collect();
        let (mut lost, others): (Vec<_>, Vec<_>) = old.iter().flat_map(strings).partition(is_lost);
        let others: HashSet<_> = others.into_iter().map(|(_, it)| it).collect();
        lost.retain(|(at, it)| !others.contains(it) && !messages.iter().any(|it| it.contains(at)));
        let mut now = HashMap::<_, Vec<_>>::new();
        new.iter().flat_map(strings).for_each(|(at, it)| now.entry(it).or_default().push(at));
        let nodes = new.iter().flat_map(|it| it.root().descendants());
        let tables = nodes.filter_map(variable).collect();
        let calls =
            gone.into_iter().flat_map(|test| calls_of(sources, Age::Old, Written { file, test }));
        Some(Self { sources, defined: defined(change, &calls.collect()).ok()?, lost, now, tables })
    }

    /// The test beside it that calls the same code, and has taken over half of its strings: in its
    /// body, its decorators or a table outside the tests. Neighbours do not share their inputs.
    pub fn heir_of<'s, 'a>(
        &self,
        old: Written<'_>,
        neighbours: &[&'s Successor<'a>],
    ) -> Option<&'s Successor<'a>> {
        let own = self.lost.iter().filter(|(at, _)| old.test.body.span.contains(at));
        let own: HashSet<_> = own.map(|(_, it)| it).collect();
        let tokens = sorted_tokens(old);
        let called = subjects(&calls_of(self.sources, Age::Old, old), &self.defined);
        let calls_them = |new| {
            let calls = calls_of(self.sources, Age::New, new);
            !called.is_empty() && called.iter().all(|it| calls.contains(it))
        };
        let heirs = neighbours.iter().filter_map(|new| {
            let Written { file, test } = new.written;
            let is_shared = |at: &usize| file.tests.iter().all(|it| !it.span.contains(at));
            let is_read = |at: &usize| {
                let mut tables = self.tables.iter().filter(|(_, span)| span.contains(at));
                new.is_new || tables.any(|(name, _)| new.tokens.binary_search(&&**name).is_ok())
            };
            let is_its = |at: &usize| test.span.contains(at) || (is_shared(at) && is_read(at));
            let places = own.iter().filter_map(|it| self.now.get(*it));
            let taken = places.filter(|it| it.iter().any(is_its)).count();
            let asserts = !test.body.assertions.is_empty() || old.test.body.assertions.is_empty();
            (asserts && taken > 0 && taken * 2 >= own.len() && calls_them(new.written))
                .then(|| (taken as f64 + overlap(&tokens, &new.tokens), *new))
        });
        heirs.rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, it)| it)
    }
}

/// Those that may be inputs, each with its offset.
fn strings(tree: &Tree<'_>) -> Vec<(usize, String)> {
    let is_docstring =
        |it: &Syntax<'_>| it.parent().is_some_and(|it| it.kind() == "expression_statement");
    let values = tree.root().descendants().filter(|it| it.role() != "key" && !is_docstring(it));
    let strings = values.filter_map(|it| Some((it.span().start, it.string()?.to_owned())));
    strings.filter(|(_, it)| it.len() >= SHORTEST_INPUT).collect()
}

fn variable(node: Syntax<'_>) -> Option<(String, Span)> {
    let name = node.field("name").or_else(|| node.field("left"))?;
    let value = node.field("value").or_else(|| node.field("right"))?;
    Some((name.text().to_owned(), value.span()))
}

pub fn sorted_tokens<'a>(written: Written<'a>) -> Vec<&'a str> {
    let mut tokens: Vec<_> = written.test.body.tokens.iter().map(|token| &**token).collect();
    tokens.sort_unstable();
    tokens
}

/// Dice's measure of two sorted multisets: twice what they share, over all that they have.
pub fn overlap<T: Ord>(one: &[T], other: &[T]) -> f64 {
    let (mut a, mut b, mut shared) = (0, 0, 0);
    while let Some(order) = one.get(a).zip(other.get(b)).map(|(x, y)| x.cmp(y)) {
        (a, b) = (a + usize::from(order.is_le()), b + usize::from(order.is_ge()));
        shared += usize::from(order.is_eq());
    }
    match one.len() + other.len() {
        0 => 1.0,
        total => 2.0 * shared as f64 / total as f64,
    }
}
