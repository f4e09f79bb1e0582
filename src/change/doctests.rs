//! Doctests lie in the code and in documents, and are on the test side all the same.

use std::collections::HashMap;

use crate::inventory::Language;
use crate::syntax::Span;
use crate::syntax::source::{Syntax, Tree};

/// What a docstring or a doc comment describes, and how many of that name come before it.
type Owner = (String, usize);

/// A text in which Python's `doctest` may look for examples.
pub fn is_document(name: &str) -> bool {
    [".rst", ".txt", ".md"].iter().any(|ending| name.ends_with(ending))
}

/// Whether a line of a document's examples is gone.
pub fn has_lost_an_example(old: &str, new: &str) -> bool {
    let mut kept = prompted(new);
    !prompted(old).all(|line| kept.any(|it| it == line))
}

/// `code` with the doctests that `tests` has for the same things.
pub fn with_doctests_of(name: &str, code: &str, tests: &str) -> String {
    let (mut joined, mut done) = (String::new(), 0);
    for (span, other) in differences(name, code, tests).unwrap_or_default() {
        joined.extend([&code[done..span.start], other]);
        done = span.end;
    }
    joined + &code[done..]
}

/// Whether a doctest that was there is not what it was.
pub fn are_edited(name: &str, old: &str, new: &str) -> bool {
    let has_example = |text: &str| text.contains(if name.ends_with(".rs") { "```" } else { ">>>" });
    has_example(old)
        && differences(name, old, new)
            .iter()
            .flatten()
            .any(|(span, _)| has_example(&old[span.clone()]))
}

/// The docs of `one` whose examples are different in `other`, each with its text there.
fn differences<'o>(name: &str, one: &str, other: &'o str) -> Option<Vec<(Span, &'o str)>> {
    let language = Language::of(name)?;
    let theirs: HashMap<_, _> = docs(name, other)?.into_iter().collect();
    let pairs = docs(name, one)?
        .into_iter()
        .filter_map(|(owner, span)| Some((span, &other[theirs.get(&owner)?.clone()])));
    Some(
        pairs
            .filter(|(span, it)| examples(language, &one[span.clone()]) != examples(language, it))
            .collect(),
    )
}

/// In the order of the text.
fn docs(name: &str, text: &str) -> Option<Vec<(Owner, Span)>> {
    let found = match Language::of(name)? {
        Language::Python => docstrings(&Tree::of_file(name, text)?),
        Language::Rust => doc_comments(text),
        _ => return None,
    };
    let mut seen = HashMap::<String, usize>::new();
    let numbered = found.into_iter().map(|(owner, span)| {
        let count = seen.entry(owner.clone()).and_modify(|it| *it += 1).or_default();
        ((owner, *count), span)
    });
    Some(numbered.collect())
}

fn docstrings(tree: &Tree<'_>) -> Vec<(String, Span)> {
    let owners = tree.root().descendants().filter(|it| it.is_definition() || it.parent().is_none());
    let docstrings = owners.filter_map(|owner| {
        let first = owner.field("body").unwrap_or(owner).children().next()?;
        first.children().next().filter(|_| first.kind() == "expression_statement")?.string()?;
        let path = [owner].into_iter().chain(owner.ancestors()).filter(|it| it.is_definition());
        Some((path.map(Syntax::function_name).collect::<Vec<_>>().join(" in "), first.span()))
    });
    docstrings.collect()
}

/// The tree has no comments. Each run of them goes by the start of the item below it.
fn doc_comments(text: &str) -> Vec<(String, Span)> {
    let (mut found, mut open, mut at) = (Vec::new(), None::<Span>, 0);
    for line in text.split_inclusive('\n') {
        let (words, end) = (line.trim(), at + line.len());
        let is_inner = |span: &mut Span| text[span.clone()].trim_start().starts_with("//!");
        if !words.starts_with("//!") {
            found.extend(open.take_if(is_inner).map(|span| (String::new(), span)));
        }
        if words.starts_with("///") || words.starts_with("//!") {
            open.get_or_insert(at..end).end = end;
        } else if !words.starts_with("#[") {
            let item = words.split(['(', '<', '{', ':', '=', ';']).next().unwrap_or(words);
            found.extend(open.take().map(|span| (item.trim().to_owned(), span)));
        }
        at = end;
    }
    found
}

/// The lines that can decide the doctests of a docstring or a doc comment.
fn examples(language: Language, text: &str) -> Vec<&str> {
    if language == Language::Python {
        return prompted(text).collect();
    }
    let mut is_in_block = false;
    let lines = text.lines().map(|it| it.trim().trim_start_matches(['/', '!']).trim_start());
    let lines = lines.filter(|line| {
        is_in_block ^= line.starts_with("```");
        is_in_block
    });
    lines.collect()
}

/// From each prompt to the next blank line.
fn prompted(text: &str) -> impl Iterator<Item = &str> {
    let mut is_in_example = false;
    text.lines().map(str::trim).filter(move |line| {
        let ends = line.is_empty() || ["\"\"\"", "'''", "```"].contains(line);
        is_in_example = line.starts_with(">>>") || (is_in_example && !ends);
        is_in_example
    })
}
