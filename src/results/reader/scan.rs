//! The few shapes that runners' lines are made of. No regex, since every line pays for these.

use wide::{i8x16, u8x16};

use crate::report::{Counts, Status};

/// A whole text of digits. One too large for a count is still a number, and matches no total.
pub fn number(text: &str) -> Option<u64> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    is_digits.then(|| text.parse().unwrap_or(u64::MAX))
}

/// `12 passed` as `(12, "passed")`.
pub fn counted_label(text: &str) -> Option<(u64, &str)> {
    let (count, label) = text.trim().split_once(' ')?;
    Some((number(count)?, label.trim_start()))
}

/// `2 passed, 1 failed` as its counted labels, if every part is one.
pub fn counted_labels<'a>(text: &'a str, separator: &str) -> Option<Vec<(u64, &'a str)>> {
    text.split(separator).map(counted_label).collect()
}

/// The number in `1 test` or `2 tests`.
pub fn count_of(text: &str, noun: &str) -> Option<u64> {
    let (count, label) = counted_label(text)?;
    matches!(label.strip_prefix(noun)?, "" | "s").then_some(count)
}

/// The text between a prefix and a suffix.
pub fn between<'a>(text: &'a str, prefix: &str, suffix: &str) -> Option<&'a str> {
    text.strip_prefix(prefix)?.strip_suffix(suffix)
}

/// As `split_once`, without the cost of setting up a search for each short line.
#[inline]
pub fn split_at<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    let mut starts = memchr::memchr_iter(*mark.as_bytes().first()?, text.as_bytes());
    starts.find_map(|at| Some((text.get(..at)?, text.get(at..)?.strip_prefix(mark)?)))
}

/// The number of spaces that a line starts with, and the rest of it.
#[inline]
pub fn indented(line: &str) -> (usize, &str) {
    let depth = line.bytes().take_while(|byte| *byte == b' ').count();
    (depth, &line[depth..])
}

/// Whether the text is one or more of these marks of progress, and nothing else.
#[inline]
pub fn is_made_of(text: &str, marks: &[u8]) -> bool {
    !text.is_empty() && text.bytes().all(|byte| marks.contains(&byte))
}

/// `12ms`, `1.5 s` or `< 1 ms`.
pub fn is_duration(text: &str) -> bool {
    let text = text.trim_start_matches("< ");
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    unit.len() < text.len() && matches!(unit.trim_start(), "ms" | "s" | "m" | "h")
}

/// A name without the ` (12ms)` after it.
pub fn without_duration(text: &str) -> &str {
    match text.strip_suffix(')').and_then(|text| text.rsplit_once(" (")) {
        Some((name, time)) if is_duration(time) => name,
        _ => text,
    }
}

/// The text of `1) text`, as failures are listed.
pub fn numbered(text: &str) -> Option<(u64, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    Some((number(&text[..digits])?, text[digits..].strip_prefix(") ")?))
}

/// `path:line`, with or without `:column`.
pub fn place(text: &str) -> Option<(&str, u32)> {
    let (rest, last) = text.rsplit_once(':')?;
    let last = last.parse().ok()?;
    let with_column = || rest.rsplit_once(':').and_then(|(p, line)| Some((p, line.parse().ok()?)));
    Some(with_column().unwrap_or((rest, last)))
}

/// The place in a JavaScript stack frame, `name (path:3:9)` or just `path:3:9`.
pub fn place_of_frame(frame: &str) -> Option<(&str, u32)> {
    place(frame.trim_end_matches(')').rsplit('(').next()?)
}

/// The counts of `Failures: 1, Skipped: 2` by their labels.
pub struct Fields<'a>(Vec<(&'a str, u64)>);

impl<'a> Fields<'a> {
    /// Reads parts like `label<joint>count`, up to the first that is not one.
    pub fn new(text: &'a str, joint: char) -> Self {
        let field = |part: &'a str| {
            let (label, count) = part.split_once(joint)?;
            Some((label.trim(), number(count.trim())?))
        };
        Self(text.split(", ").map_while(field).collect())
    }

    /// Reads `2 passed, 1 failed`, if every part is a counted label.
    pub fn counted(text: &'a str, separator: &str) -> Option<Self> {
        Self::of_parts(text.split(separator))
    }

    pub fn of_parts(parts: impl Iterator<Item = &'a str>) -> Option<Self> {
        let field = |part| counted_label(part).map(|(count, label)| (label, count));
        parts.map(field).collect::<Option<_>>().map(Self)
    }

    pub fn get(&self, label: &str) -> Option<u64> {
        self.0.iter().find(|field| field.0 == label).map(|field| field.1)
    }

    /// The sum under these labels. Runners leave out a zero.
    pub fn sum(&self, labels: &[&str]) -> u64 {
        labels.iter().filter_map(|label| self.get(label)).fold(0, u64::saturating_add)
    }
}

/// What is left of a total once these parts of it are taken out.
pub fn remainder(total: u64, parts: &[u64]) -> u64 {
    parts.iter().fold(total, |left, part| left.saturating_sub(*part))
}

/// The counts of a summary that gives a total, and what in it did not pass.
pub fn passed_but<const N: usize>(total: u64, others: [(Status, u64); N]) -> Counts {
    let mut counts = Counts::from(others);
    counts.add(Status::Passed, total.saturating_sub(counts.total()));
    counts
}

/// Lines of printable ASCII, each with its newline.
pub struct PlainLines<'a> {
    pub bytes: &'a [u8],
    pub count: u64,
}

impl<'a> PlainLines<'a> {
    /// Those at the start of `lines` that all `fit`. It may stop short of the last few.
    #[inline]
    pub fn leading(lines: &'a [u8], fits: impl Fn(&[u8]) -> bool) -> Self {
        let (mut length, mut count) = (0, 0);
        // On short lines, `memchr` spends most of its time on starting each search.
        'blocks: for (index, block) in lines.as_chunks().0.iter().enumerate() {
            let mut stops = unprintable_in(block);
            while stops != 0 {
                let stop = index * block.len() + stops.trailing_zeros() as usize;
                if !lines[length..=stop].strip_suffix(b"\n").is_some_and(&fits) {
                    break 'blocks;
                }
                (length, count) = (stop + 1, count + 1);
                stops &= stops - 1;
            }
        }
        Self { bytes: &lines[..length], count }
    }

    /// Costs nothing until the first is asked for.
    pub fn iter(&self) -> impl Iterator<Item = &'a str> {
        [self.bytes].into_iter().flat_map(str::from_utf8).flat_map(str::lines)
    }
}

/// A bit for each control code and each byte that is not ASCII, with the first byte's lowest.
#[inline]
fn unprintable_in(block: &[u8; 64]) -> u64 {
    let space = i8x16::splat(b' '.cast_signed());
    let bits = |part: &[u8; 16]| u8x16::from(*part).cast_signed().simd_lt(space).to_bitmask();
    block.as_chunks().0.iter().rev().fold(0, |found, part| found << 16 | u64::from(bits(part)))
}
