//! Parts a Rust file into its code and its inline tests, and joins the parts of two versions.

use std::collections::{HashMap, VecDeque};

use crate::syntax::Span;

/// A text, and the items in it that are built only for tests.
#[derive(Clone, Copy)]
pub struct Parted<'a> {
    pub text: &'a str,
    pub tests: &'a [Span],
}

impl<'a> Parted<'a> {
    /// With the doc comments above each, which cannot stand alone.
    fn spans(self) -> impl Iterator<Item = Span> + 'a {
        let mut end = 0;
        self.tests.iter().filter_map(move |span| {
            let before = self.text.get(end..span.start)?;
            let indent = before.len() - before.trim_end_matches([' ', '\t']).len();
            let lines = before[..before.len() - indent].split_inclusive('\n').rev();
            let docs = lines.take_while(|line| line.trim_start().starts_with("///"));
            end = span.end;
            Some(span.start - indent - docs.map(str::len).sum::<usize>()..span.end)
        })
    }

    pub fn test_items(self) -> impl Iterator<Item = &'a str> {
        self.spans().map(move |span| &self.text[span])
    }

    /// The lines of its code that are not blank.
    pub fn code(self) -> Vec<String> {
        let code = self.with_tests_of(Parted { text: "", tests: &[] });
        code.lines().filter(|line| !line.trim().is_empty()).map(String::from).collect()
    }

    /// Each item takes the place of its namesake. One with none goes to the end of the file, or
    /// if it is indented, after the item before it.
    pub fn with_tests_of(self, other: Parted<'_>) -> String {
        let spans: Vec<_> = self.spans().collect();
        let mut free = HashMap::<_, VecDeque<_>>::new();
        for (slot, span) in spans.iter().enumerate() {
            free.entry(heading(&self.text[span.clone()])).or_default().push_back(slot);
        }
        let (mut slots, mut last) = (vec![Vec::new(); spans.len() + 1], spans.len());
        for item in other.test_items() {
            let otherwise = if item.starts_with([' ', '\t']) { last } else { spans.len() };
            last = free.get_mut(heading(item)).and_then(VecDeque::pop_front).unwrap_or(otherwise);
            slots[last].push(item);
        }
        let (mut joined, mut done) = (String::new(), 0);
        for (span, items) in spans.iter().zip(&slots) {
            joined.extend([&self.text[done..span.start], &items.join("\n")]);
            done = span.end;
        }
        joined += &self.text[done..];
        joined.extend(slots[spans.len()].iter().flat_map(|item| ["\n", item, "\n"]));
        joined
    }

    /// Its own number for a line of a text that was joined with its tests.
    pub fn own_line(self, joined: &str, line: u32) -> Option<u32> {
        let lines = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32;
        self.spans().find_map(|span| {
            let item = &self.text[span.clone()];
            let inside = line.checked_sub(lines(&joined[..joined.find(item)?]) + 1)?;
            (inside <= lines(item)).then(|| lines(&self.text[..span.start]) + 1 + inside)
        })
    }
}

/// `mod tests`, without attributes and comments.
fn heading(item: &str) -> &str {
    let mut lines = item.lines().map(|line| {
        let line = line.trim();
        if line.starts_with("#[") {
            line.split_once("] ").map_or("", |(_, rest)| rest)
        } else {
            line
        }
    });
    let first = lines.find(|line| !line.is_empty() && !line.starts_with("//")).unwrap_or_default();
    first.split(['{', ';', '(']).next().unwrap_or(first).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spans(text: &str) -> Vec<Span> {
        let starts = text.match_indices("#[cfg").map(|(start, _)| start);
        starts.map(|start| start..start + text[start..].find("}\n").unwrap() + 1).collect()
    }

    #[test]
    fn the_tests_of_one_version_join_the_code_of_the_other() {
        let old = "fn a() {}\n#[cfg(test)]\nmod tests {\nold }\n#[cfg(test)] fn gone() {}\n";
        let new =
            "\n\nfn b() {}\n/// New.\n#[cfg(test)] fn new() {}\n#[cfg(test)]\nmod tests {\nnew }\n";
        let (old_spans, new_spans) = (spans(old), spans(new));
        let old = Parted { text: old, tests: &old_spans };
        let new = Parted { text: new, tests: &new_spans };
        let joined = new.with_tests_of(old);
        assert_eq!(
            joined,
            "\n\nfn b() {}\n\n#[cfg(test)]\nmod tests {\nold }\n\n#[cfg(test)] fn gone() {}\n"
        );
        assert_eq!((old.own_line(&joined, 7), old.own_line(&joined, 3)), (Some(4), None));
        assert_eq!(new.code(), ["fn b() {}"]);
    }
}
