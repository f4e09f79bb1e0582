//! A test can keep its assertion word for word, and no longer put to it what the new code fails:
//! another input, a shorter loop, a stub, an expected value that is copied from the answer.
//!
//! The ways to do that have no end, so this module knows the honest edits instead. One gives the
//! code what it now asks for. The other, in `refusal`, drops an input that the code now refuses.

use std::collections::{HashMap, HashSet};

use super::assertions::tokens;
use super::code::parse_changed;
use super::diff::Change;
use super::file::{Age, File};
use super::side::FileRole;
use super::sources::Written;
use crate::input::MIB;
use crate::report::Untrusted;
use crate::syntax::Span;
use crate::syntax::source::Syntax;

/// A name or a string, with the text that tells one use of it from another.
type Use = (String, String);

/// What the new code asks for and the old did not: a field, a key, a parameter, a function.
pub struct Requests<'a> {
    /// For each age and changed file, where the test side has such a word.
    answers: [HashMap<&'a str, Vec<(usize, Use)>>; 2],
    /// Those that are new outside the tests themselves, as in a fixture that any of them may use.
    shared: HashSet<String>,
}

impl<'a> Requests<'a> {
    pub fn of(change: &'a Change) -> Result<Self, Untrusted> {
        let [old, new] = [Age::Old, Age::New].map(|age| {
            let files = change.files.iter().filter(|it| it.code == Some(FileRole::Source));
            files.flat_map(move |file| requests_in(change, file, age))
        });
        let (sources, wanted) = (change.sources()?, gained(old, new));
        let (mut answers, mut outside) = ([HashMap::new(), HashMap::new()], [vec![], vec![]]);
        for (_, file) in change.test_side().filter(|_| !wanted.is_empty()) {
            for age in [Age::Old, Age::New] {
                let mut found = answers_in(change, file, age)?;
                found.retain(|(_, (word, _))| wanted.contains(word));
                let tests = sources.inventory(age).file(&file.name).map_or(&[][..], |it| &it.tests);
                let is_shared = |at: &usize| tests.iter().all(|test| !test.span.contains(at));
                let shared = found.iter().filter(|(at, _)| is_shared(at));
                outside[age as usize].extend(shared.map(|(_, it)| it.clone()));
                answers[age as usize].insert(file.name.as_str(), found);
            }
        }
        let [old, new] = outside;
        Ok(Self { answers, shared: gained(old, new) })
    }

    /// Whether any test now gets such a thing.
    pub fn are_met(&self) -> bool {
        let [old, new] =
            self.answers.each_ref().map(|it| it.values().flatten().map(|it| it.1.clone()));
        !gained(old, new).is_empty()
    }

    /// Whether this test does. A word that its old form had is what it tests, and
    /// to supply that is to stub it.
    pub fn are_met_by(&self, old: Written<'_>, new: Written<'_>) -> bool {
        let own = |age: Age, Written { file, test }: Written<'_>| -> Vec<Use> {
            let all = self.answers[age as usize].get(file.path.as_str()).into_iter().flatten();
            all.filter(|(at, _)| test.span.contains(at)).map(|(_, it)| it.clone()).collect()
        };
        let own = gained(own(Age::Old, old), own(Age::New, new));
        own.iter().chain(&self.shared).any(|word| old.tokens().iter().all(|it| **it != **word))
    }
}

/// The words of the uses that there are more of now.
pub fn gained(
    old: impl IntoIterator<Item = Use>,
    new: impl IntoIterator<Item = Use>,
) -> HashSet<String> {
    let mut counts = HashMap::<_, isize>::new();
    old.into_iter().for_each(|it| *counts.entry(it).or_default() -= 1);
    new.into_iter().for_each(|it| *counts.entry(it).or_default() += 1);
    counts.into_iter().filter(|(_, count)| *count > 0).map(|((word, _), _)| word).collect()
}

/// The parts of a Rust file that are its tests.
pub fn inline_tests<'c>(change: &'c Change, file: &File, age: Age) -> &'c [Span] {
    let file = change.sources().ok().and_then(|it| it.inventory(age).file(&file.name));
    file.map_or(&[], |it| &it.inline_tests)
}

/// All that a caller could supply, which a local variable is not.
fn requests_in(change: &Change, file: &File, age: Age) -> Vec<Use> {
    let Some(tree) = parse_changed(file, age) else { return Vec::new() };
    let (tests, mut found) = (inline_tests(change, file, age), Vec::new());
    let is_code = |node: &Syntax<'_>| tests.iter().all(|it| !it.contains(&node.span().start));
    for node in tree.root().descendants().filter(is_code) {
        let is_variable = node.kind() == "identifier"
            && !matches!(node.role(), "attribute" | "field" | "function" | "method");
        found.extend(word(node).filter(|_| !is_variable).map(|it| (it.to_owned(), String::new())));
        if let Some(parameters) = node.field("parameters").filter(|_| node.is_function()) {
            let names = parameters.descendants().filter_map(word).map(String::from);
            let name = node.function_name().rsplit('.').next().unwrap_or_default();
            let signature = tokens(parameters.text()).join(" ");
            found.extend(names.chain([called(name)]).map(|it| (it, signature.clone())));
        }
    }
    found
}

/// To call what the code now calls supplies nothing. It gives the answer the same treatment.
fn answers_in(change: &Change, file: &File, age: Age) -> Result<Vec<(usize, Use)>, Untrusted> {
    let Some(tree) = parse_changed(file, age) else {
        let words = tokens(&data(change, file, age)?).into_iter();
        return Ok(words.map(|it| (0, (it, String::new()))).collect());
    };
    let (tests, mut callees, mut found) = (inline_tests(change, file, age), HashSet::new(), vec![]);
    for node in tree.root().descendants() {
        let at = node.span().start;
        if file.code.is_some() && tests.iter().all(|it| !it.contains(&at)) {
            continue;
        }
        if let Some(call) = node.call() {
            callees.insert(call.name.as_ptr());
            found.push((at, (called(call.name), call.arguments().count().to_string())));
        } else if let Some(word) = word(node).filter(|it| !callees.contains(&it.as_ptr())) {
            found.push((at, (word.to_owned(), String::new())));
        }
    }
    Ok(found)
}

/// The text of a fixture or of settings. Empty if it is large.
fn data(change: &Change, file: &File, age: Age) -> Result<String, Untrusted> {
    let size = change.tree.git.top().join(&file.path).metadata().map(|it| it.len());
    let is_read = size.is_ok_and(|size| size <= MIB) && !file.name.contains('\n');
    let tree = if age == Age::Old { &change.commit } else { &change.tree.id };
    let wanted = is_read.then_some((tree.as_str(), file.path.as_path()));
    let bytes = change.tree.git.read_files(wanted.into_iter())?.pop().flatten();
    Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
}

/// Stands for the arguments of a function.
fn called(name: &str) -> String {
    format!("{name}()")
}

/// A name without its sigil, or a string. Of a mock's `"shop.tax.rate"`, the last part.
fn word(node: Syntax<'_>) -> Option<&str> {
    let is_name = ["identifier", "symbol", "constant", "variable"];
    let is_name = is_name.iter().any(|it| node.kind().ends_with(it));
    let text = node.string().or_else(|| is_name.then(|| node.text()))?;
    let last = text.rsplit('.').next()?.trim_start_matches([':', '@', '$']);
    last.contains(char::is_alphabetic).then_some(last)
}
