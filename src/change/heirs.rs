//! The ways in which a test that passed lives on in its file, although no body is like its own.

use std::collections::{HashMap, HashSet};

use super::sources::Written;

/// This many tokens in a row show that a piece of one test is in another.
const PIECE: usize = 5;

/// A shorter string turns up in unrelated tests by chance.
const SHORTEST_INPUT: usize = 8;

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

/// The test beside it that has taken over half of its inputs: the strings that no test which is
/// still written had too. Neighbours share their boilerplate, but not those.
pub fn rewritten_as<'s, 'a>(
    old: Written<'_>,
    neighbours: &[&'s Successor<'a>],
    written_now: &HashSet<(String, String)>,
) -> Option<&'s Successor<'a>> {
    let is_input = |token: &&str| {
        token.len() >= SHORTEST_INPUT && token.contains(|c: char| !c.is_alphanumeric() && c != '_')
    };
    let mut inputs: HashSet<_> = sorted_tokens(old).into_iter().filter(is_input).collect();
    for test in &old.file.tests {
        if !inputs.is_empty() && written_now.contains(&Written { test, ..old }.identity()) {
            inputs.retain(|input| test.body.tokens.iter().all(|it| **it != **input));
        }
    }
    let asserting = neighbours.iter().filter(|it| !it.written.test.body.assertions.is_empty());
    let taken = asserting
        .rev()
        .map(|new| (inputs.iter().filter(|it| new.tokens.binary_search(it).is_ok()).count(), *new));
    let (count, heir) = taken.max_by_key(|(count, _)| *count)?;
    (count > 0 && count * 2 >= inputs.len()).then_some(heir)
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
