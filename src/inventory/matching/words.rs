//! Names as runners print them, reduced to what all of them keep.

use crate::inventory::written::Name;

/// The most bytes of a result's name that are read.
pub const LONGEST: usize = 1024;

/// The letters and digits of a text in lower case, each run of them after one space. Runners part
/// suites by `::`, `>`, `›`, `.` or a space, and some write `_` for a space.
pub fn words(text: &str) -> String {
    let mut words = String::with_capacity(text.len() + 1);
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()) {
        words.push(' ');
        words.extend(word.chars().flat_map(char::to_lowercase));
    }
    words
}

/// Where `part` last stands in `whole` as whole words. Both are from [`words`].
pub fn find_last(whole: &str, part: &str) -> Option<usize> {
    let mut starts = whole.rmatch_indices(part).map(|(at, _)| at);
    starts.find(|at| whole[at + part.len()..].chars().next().is_none_or(|c| c == ' '))
}

/// The words of each written part of a name. A hole may begin or end inside a word.
pub fn parts(name: &Name) -> impl DoubleEndedIterator<Item = String> {
    name.text
        .split(Name::HOLE)
        .map(|part| words(part).trim_start().to_owned())
        .filter(|it| !it.is_empty())
}

/// Takes a name off the end of `rest`, with whatever follows it, and gives how many bytes it has.
pub fn take(rest: &mut &str, name: &Name) -> Option<usize> {
    let (mut left, mut length) = (*rest, 0);
    if name.is_computed {
        for part in parts(name).rev() {
            (left, length) = (&left[..left.rfind(&part)?], length + part.len());
        }
    } else {
        let mut forms = [name.text.as_str()].into_iter().chain(name.shown.as_deref()).map(words);
        let (at, found) = forms.find_map(|form| Some((find_last(left, &form)?, form.len())))?;
        (left, length) = (&left[..at], found);
    }
    *rest = left;
    Some(length)
}

/// The identifier at the end of a name, with Ruby's `?` or `!`.
pub fn last_identifier(name: &str) -> &str {
    let start = name
        .trim_end_matches(['?', '!'])
        .trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
    &name[start.len()..]
}

/// A name, and then less and less of it: without parameters, cases, subtests or tags.
pub fn stems(name: &str) -> impl Iterator<Item = &str> {
    let is_cut = |at: &usize| {
        ["[", "(", "::", " › ", " > ", " @"].iter().any(|it| name[*at..].starts_with(it))
    };
    let cuts = name.char_indices().rev().map(|(at, _)| at).filter(is_cut).take(12);
    [name].into_iter().chain(cuts.map(|at| name[..at].trim_end())).filter(|it| !it.is_empty())
}

/// The function in a name that pytest, unittest or Go gave, where anything may follow it.
pub fn before_cases(name: &str) -> &str {
    name.split(['[', '(', ' ', '/']).next().unwrap_or(name)
}
