//! Which readers a line could concern. Most of a log concerns none, and asking each of them would
//! take twenty times as long as passing the line on.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::results::reader::Cue;
use crate::results::reader::scan::{indented, is_made_of};
use crate::results::runner::RUNNERS;

/// A bit for each place in [`RUNNERS`].
pub type Readers = u64;

/// Texts, filed under the byte by which a line is looked up.
type Table<T> = [Vec<(T, Readers)>; 256];

struct Index {
    starts: Table<&'static str>,
    after_number: Table<&'static str>,
    ends: Table<&'static str>,
    marks: Table<&'static [u8]>,
    contains: Vec<(Finder<'static>, Readers)>,
    blank: Readers,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index {
        starts: [const { Vec::new() }; 256],
        after_number: [const { Vec::new() }; 256],
        ends: [const { Vec::new() }; 256],
        marks: [const { Vec::new() }; 256],
        contains: Vec::new(),
        blank: 0,
    };
    for (place, runner) in RUNNERS.iter().enumerate() {
        runner.cues.iter().for_each(|cue| index.add(*cue, 1 << place));
    }
    index
});

/// The readers that have a cue for this line.
#[inline]
pub fn cued_by(line: &str) -> Readers {
    INDEX.look_up(line)
}

impl Index {
    fn add(&mut self, cue: Cue, reader: Readers) {
        match cue {
            Cue::Starts(text) => self.starts[slot(text.bytes().next())].push((text, reader)),
            Cue::AfterNumber(text) => {
                self.after_number[slot(text.bytes().next())].push((text, reader))
            }
            Cue::Ends(text) => self.ends[slot(text.bytes().next_back())].push((text, reader)),
            Cue::Contains(text) => self.contains.push((Finder::new(text), reader)),
            Cue::MadeOf(marks) => {
                marks.iter().for_each(|mark| self.marks[slot(Some(*mark))].push((marks, reader)));
            }
            Cue::Blank => self.blank |= reader,
        }
    }

    #[inline]
    fn look_up(&self, line: &str) -> Readers {
        let (_, text) = indented(line);
        let bytes = text.as_bytes();
        if bytes.is_empty() {
            return self.blank;
        }
        let (first, last) = (slot(bytes.first().copied()), slot(bytes.last().copied()));
        let mut cued = fitting(&self.starts[first], |cue| starts_with(bytes, cue))
            | fitting(&self.ends[last], |cue| ends_with(bytes, cue))
            | fitting(&self.marks[first], |marks| is_made_of(text, marks))
            | fitting(&self.contains, |cue| cue.find(bytes).is_some());
        let digits = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if digits > 0 {
            let rest = &bytes[digits..];
            cued |=
                fitting(&self.after_number[slot(rest.first().copied())], |c| starts_with(rest, c));
        }
        cued
    }
}

#[inline]
fn slot(byte: Option<u8>) -> usize {
    byte.unwrap_or(0).to_ascii_lowercase().into()
}

#[inline]
fn fitting<T>(cues: &[(T, Readers)], fits: impl Fn(&T) -> bool) -> Readers {
    cues.iter().filter(|(cue, _)| fits(cue)).fold(0, |cued, (_, reader)| cued | reader)
}

#[inline]
fn starts_with(text: &[u8], cue: &str) -> bool {
    text.get(..cue.len()).is_some_and(|start| start.eq_ignore_ascii_case(cue.as_bytes()))
}

#[inline]
fn ends_with(text: &[u8], cue: &str) -> bool {
    text[text.len().saturating_sub(cue.len())..].eq_ignore_ascii_case(cue.as_bytes())
}
