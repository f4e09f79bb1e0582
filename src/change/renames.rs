//! Finds what a lost test has become. It takes evidence: the same function, a body that is alike,
//! or, where there is no source to read, a name that is alike.

use std::collections::{HashMap, HashSet, VecDeque};

use super::diff::Change;
use super::file::Age;
use super::heirs::{Inputs, Successor, merged_into, overlap, sorted_tokens, split_into};
use super::sources::Written;
use crate::inventory::Language;

/// Past this many pairs, only tests of the same file, name or body are compared.
const MOST_PAIRS: usize = 1_000_000;

/// A result of one of the two runs.
pub struct Candidate<'a> {
    pub home: &'a str,
    /// Without its home.
    pub name: &'a str,
    pub has_failed: bool,
    /// For one of today's: whether the earlier run lacks it.
    pub is_new: bool,
    pub written: Option<Written<'a>>,
}

type Function = (String, String);

impl Candidate<'_> {
    fn function(&self) -> Function {
        let is_go = self.name.starts_with("Test");
        let stem =
            || self.name.split(|c| c == '[' || (c == '/' && is_go)).next().unwrap_or_default();
        self.written.map_or_else(|| (self.home.to_owned(), stem().to_owned()), |it| it.identity())
    }

    /// A case has more in its name than its function has.
    fn is_a_case(&self) -> bool {
        let is_longer = |it: Written<'_>| !self.name.ends_with(&it.test.name.text);
        let is_python = |it: &Written<'_>| it.file.language == Language::Python;
        self.name.ends_with(']') || self.written.filter(is_python).is_some_and(is_longer)
    }

    fn with_body(&self) -> Option<Written<'_>> {
        self.written.filter(|written| !written.tokens().is_empty())
    }

    /// Without its suites.
    fn last_name(&self) -> &str {
        let parts =
            ["::", " › ", " > "].map(|it| self.name.rfind(it).map_or(0, |at| at + it.len()));
        &self.name[parts.into_iter().max().unwrap_or(0)..]
    }
}

/// For each lost test, its index among those that ran `now`.
pub fn successors(
    lost: &[Candidate<'_>],
    now: &[Candidate<'_>],
    change: Option<&Change>,
) -> Vec<Option<usize>> {
    let sources = change.and_then(|it| it.sources().ok());
    let written_now = &sources.map(|it| it.identities(Age::New)).unwrap_or_default();
    let mut search = Search { lost, now, found: vec![None; lost.len()], change, written_now };
    search.within_functions();
    search.by_bodies();
    search.by_names();
    search.found
}

struct Search<'s, 'a> {
    lost: &'s [Candidate<'a>],
    now: &'s [Candidate<'a>],
    found: Vec<Option<usize>>,
    change: Option<&'s Change>,
    /// The functions that are still there, whose cases cannot have gone elsewhere.
    written_now: &'s HashSet<Function>,
}

impl<'a> Search<'_, 'a> {
    /// Tests whose names are computed alike share a function, so their bodies come first.
    fn within_functions(&mut self) {
        for needs_body in [true, false] {
            let key = |test: &Candidate<'a>| {
                let body = test.written.filter(|_| needs_body).map(|it| &it.test.body.tokens);
                (test.function(), body)
            };
            let taken: HashSet<_> = self.found.iter().flatten().copied().collect();
            let mut cases = HashMap::<_, VecDeque<_>>::new();
            for (index, test) in self.now.iter().enumerate() {
                if test.is_new && !taken.contains(&index) {
                    cases.entry(key(test)).or_default().push_back(index);
                }
            }
            for (test, found) in self.lost.iter().zip(&mut self.found).filter(|it| it.1.is_none()) {
                let Some(cases) = cases.get_mut(&key(test)) else { continue };
                *found = take_case(test, cases, self.now);
            }
        }
    }

    fn by_bodies(&mut self) {
        let mut functions = HashMap::<_, Vec<_>>::new();
        for (index, test) in self.lost.iter().enumerate().filter(|(at, _)| self.is_open(*at)) {
            if let Some(written) = test.with_body() {
                functions
                    .entry((test.function(), written.test.span.start))
                    .or_default()
                    .push(index);
            }
        }
        if functions.is_empty() {
            return;
        }
        let successors = self.functions_now();
        let (mut by_body, mut near) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        let mut by_file = HashMap::<_, Vec<_>>::new();
        for successor in &successors {
            by_file.entry(&successor.written.file.path).or_default().push(successor);
            by_body.entry(successor.written.tokens()).or_default().push(successor);
        }
        let new: Vec<_> = successors.iter().filter(|it| it.is_new).collect();
        for successor in &new {
            for key in [&successor.written.file.path, &successor.written.test.name.text] {
                near.entry(key.as_str()).or_default().push(*successor);
            }
        }
        let is_small = functions.len().saturating_mul(new.len()) <= MOST_PAIRS;
        let mut inputs = HashMap::new();
        for cases in functions.into_values() {
            let Some(old) = self.lost[cases[0]].written else { continue };
            let has_failed = cases.iter().any(|at| self.lost[*at].has_failed);
            let twins = by_body.get(old.tokens()).map_or(&[][..], Vec::as_slice);
            let mut choices: Vec<_> = twins.iter().copied().filter(|it| it.is_new).collect();
            if choices.is_empty() && !has_failed {
                let keys = [&old.file.path, &old.test.name.text];
                let near = keys.into_iter().filter_map(|key| near.get(key.as_str())).flatten();
                choices = if is_small { new.clone() } else { near.copied().collect() };
            }
            let is_duplicate = !has_failed && !old.test.body.assertions.is_empty();
            let twin = twins.first().copied().filter(|_| is_duplicate);
            let neighbours = by_file.get(&old.file.path).filter(|_| !has_failed && is_small);
            let heir = || {
                let (beside, change) = (neighbours?, self.change?);
                let whole = || merged_into(old, beside).or_else(|| split_into(old, beside));
                is_duplicate.then(whole).flatten().or_else(|| {
                    let read = || Inputs::of(change, old.file, self.written_now);
                    inputs.entry(&old.file.path).or_insert_with(read).as_ref()?.heir_of(old, beside)
                })
            };
            if let Some(successor) = most_alike(old, &choices).or(twin).or_else(heir) {
                let mut results: VecDeque<_> = successor.results.iter().copied().collect();
                let is_merged = !successor.is_new || successor.written.tokens() != old.tokens();
                for at in cases {
                    let any = successor.results.first().copied().filter(|_| is_merged);
                    self.found[at] = take_case(&self.lost[at], &mut results, self.now).or(any);
                }
            }
        }
    }

    fn functions_now(&self) -> Vec<Successor<'a>> {
        let (mut successors, mut places) = (Vec::new(), HashMap::new());
        for (index, test) in self.now.iter().enumerate() {
            let Some(written) = test.written.filter(|it| !it.tokens().is_empty()) else { continue };
            let place = *places.entry(std::ptr::from_ref(written.test)).or_insert_with(|| {
                let (tokens, results) = (sorted_tokens(written), vec![index]);
                successors.push(Successor { written, tokens, results, is_new: false });
                successors.len() - 1
            });
            let successor = &mut successors[place];
            if test.is_new {
                if !std::mem::replace(&mut successor.is_new, true) {
                    successor.results.clear();
                }
                successor.results.push(index);
            }
        }
        successors
    }

    /// One for one, and only where a body is lacking. A test that failed must keep its name.
    fn by_names(&mut self) {
        let mut taken: HashSet<_> = self.found.iter().flatten().copied().collect();
        let (mut by_name, mut by_home) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, test) in self.now.iter().enumerate().filter(|(_, it)| it.is_new) {
            by_name.entry(test.last_name().replace(' ', "")).or_default().push(index);
            by_home.entry(test.home).or_default().push(index);
        }
        let mut budget = MOST_PAIRS;
        for is_exact in [true, false] {
            for (at, test) in self.lost.iter().enumerate() {
                if !self.is_open(at) || (test.has_failed && !is_exact) {
                    continue;
                }
                let choices = match is_exact {
                    true => by_name.get(&test.last_name().replace(' ', "")),
                    false => by_home.get(test.home),
                };
                let choices = choices.into_iter().flatten().copied().take(budget);
                let choices = choices.inspect(|_| budget = budget.saturating_sub(1)).filter(|it| {
                    !taken.contains(it) && test.with_body().and(self.now[*it].with_body()).is_none()
                });
                let scored = choices.map(|it| match &self.now[it] {
                    other if is_exact => (1.0 + f64::from(u8::from(other.name == test.name)), it),
                    other => (likeness_of_names(test.last_name(), other.last_name()), it),
                });
                let best = scored.reduce(|best, other| if other.0 > best.0 { other } else { best });
                self.found[at] = best.filter(|(likeness, _)| *likeness >= 0.6).map(|(_, it)| it);
                taken.extend(self.found[at]);
            }
        }
    }

    fn is_open(&self, at: usize) -> bool {
        let is_still_written = |it: Written<'_>| self.written_now.contains(&it.identity());
        self.found[at].is_none() && !self.lost[at].with_body().is_some_and(is_still_written)
    }
}

/// Cases pair one for one, unless they have become one test.
fn take_case(
    lost: &Candidate<'_>,
    cases: &mut VecDeque<usize>,
    now: &[Candidate<'_>],
) -> Option<usize> {
    let first = *cases.front()?;
    if lost.is_a_case() && !now[first].is_a_case() { Some(first) } else { cases.pop_front() }
}

fn most_alike<'s, 'a>(
    old: Written<'_>,
    choices: &[&'s Successor<'a>],
) -> Option<&'s Successor<'a>> {
    let (tokens, name) = (sorted_tokens(old), words(&old.test.name.text));
    let scored = choices.iter().filter_map(|choice| {
        let new = choice.written;
        let extracted = with_new_helpers(new, old).map_or(0.0, |it| overlap(&tokens, &it));
        let body = overlap(&tokens, &choice.tokens).max(extracted);
        let is_named = has_outgrown(old, &tokens, choice) || is_respelt(old, new);
        (is_named || (body >= 0.5 && new.file.language == old.file.language)).then_some(())?;
        let name = overlap(&name, &words(&new.test.name.text));
        let [suites, file] =
            [new.test.suites == old.test.suites, new.file.path == old.file.path].map(f64::from);
        // Tests are copied from their neighbours, so one in its very place comes first.
        let place = suites * file + (suites + file) / 100.0;
        (is_named || body >= 0.8 || name >= 0.4).then_some((body + name / 2.0 + place, *choice))
    });
    scored.reduce(|best, other| if other.0 > best.0 { other } else { best }).map(|(_, it)| it)
}

/// A test that has grown shares little of its new body with the old, so its name must say more.
fn has_outgrown(old: Written<'_>, tokens: &[&str], new: &Successor<'_>) -> bool {
    let kept = || tokens.iter().filter(|it| new.tokens.binary_search(it).is_ok()).count();
    new.tokens.len() > tokens.len()
        && new.written.file.path == old.file.path
        && kept() * 2 >= tokens.len()
        && differ_only_in_endings(&old.test.name.text, &new.written.test.name.text)
}

/// `test_to_cups` is `testToCups`.
fn is_respelt(old: Written<'_>, new: Written<'_>) -> bool {
    let letters = |it: Written<'_>| it.file.title(it.test).to_lowercase().replace(['_', ' '], "");
    new.file.path == old.file.path && !old.test.name.is_computed && letters(old) == letters(new)
}

fn differ_only_in_endings(one: &str, other: &str) -> bool {
    let (one, other) = (words(one), words(other));
    let mut pairs = one.iter().zip(&other);
    one.len() == other.len() && pairs.all(|(a, b)| a.starts_with(b) || b.starts_with(a))
}

/// A test's sorted tokens with those of the helpers that it calls and `old` did not, if there are
/// any. Part of its body may have moved there.
fn with_new_helpers<'a>(new: Written<'a>, old: Written<'_>) -> Option<Vec<&'a str>> {
    (new.file.path == old.file.path).then_some(())?;
    let calls = |test: Written<'_>, name: &str| {
        test.test.body.calls.iter().any(|call| call.rsplit(['.', ':']).next() == Some(name))
    };
    let helpers =
        new.file.helpers.iter().filter(|it| calls(new, &it.name) && !calls(old, &it.name));
    let mut tokens: Vec<_> = helpers.flat_map(|it| &it.body.tokens).map(|it| &**it).collect();
    tokens.first()?;
    tokens.extend(sorted_tokens(new));
    tokens.sort_unstable();
    Some(tokens)
}

/// A slip of a letter or two counts as alike, however few the words.
pub fn likeness_of_names(one: &str, other: &str) -> f64 {
    let (one, other) = (words(one), words(other));
    let [a, b] = [&one, &other].map(|words| words.concat());
    let letters =
        if a.len() + b.len() < 200 { strsim::normalized_levenshtein(&a, &b) } else { 0.0 };
    overlap(&one, &other).max(if letters >= 0.8 { letters } else { 0.0 })
}

/// In lower case and sorted, without the words that any test may have.
pub fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut was_lower) = (String::new(), false);
    for c in name.chars() {
        spaced.extend((c.is_uppercase() && was_lower).then_some(' '));
        spaced.extend(if c.is_alphanumeric() { c } else { ' ' }.to_lowercase());
        was_lower = c.is_lowercase() || c.is_numeric();
    }
    let words = spaced.split_whitespace().filter(|word| !matches!(*word, "test" | "should"));
    let mut words: Vec<_> = words.map(String::from).collect();
    words.sort_unstable();
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_compared_by_their_words() {
        assert_eq!(words("TestRefund_shouldGiveBack2"), ["back2", "give", "refund"]);
        assert!(likeness_of_names("refundsWholeOrder", "refundsWholeOrders") > 0.9);
        assert!(likeness_of_names("test_refund", "test_refunds") > 0.8);
        assert!(likeness_of_names("test_adds_prices", "test_adds_label") < 0.6);
        assert_eq!(overlap(&[1, 1, 2, 3], &[1, 2, 2, 4]), 0.5);
    }
}
