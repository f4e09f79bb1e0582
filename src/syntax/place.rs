//! Places in a file, and scripts that are embedded in one.

use std::ops::Range;

use crate::report::Reason;
use crate::report::codes::general::OVER_LIMIT;

/// Bytes of a text.
pub type Span = Range<usize>;

/// The most levels of brackets or blocks in a source file.
pub const NESTING_LIMIT: usize = 500;

pub fn too_deep(name: &str) -> Reason {
    OVER_LIMIT.because(format!("{name} is nested deeper than the limit of {NESTING_LIMIT} levels"))
}

/// Where the lines of a text start.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Self { text, starts: std::iter::once(0).chain(starts).collect() }
    }

    /// From 1.
    pub fn number(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    /// Without its line break.
    pub fn span(&self, number: usize) -> Span {
        let start = self.starts.get(number.wrapping_sub(1)).copied().unwrap_or(self.text.len());
        let end = self.starts.get(number).copied().unwrap_or(self.text.len()).max(start);
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    pub fn text(&self, number: usize) -> &'a str {
        &self.text[self.span(number)]
    }
}

/// Each line without its indentation and its line break, and whether it is indented.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (Span, bool)> {
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        end += line.len();
        let start = end - line.trim_start().len();
        (start < end).then(|| (start..start + line.trim().len(), line.starts_with([' ', '\t'])))
    })
}

/// A script as its shell gets it, and where each piece of it is in the host file.
#[derive(Default)]
pub struct Excerpt {
    pub text: String,
    pieces: Vec<Piece>,
}

struct Piece {
    start: usize,
    host: Span,
    is_verbatim: bool,
}

impl Excerpt {
    pub fn whole(text: &str) -> Self {
        let mut excerpt = Self::default();
        excerpt.push(text, 0..text.len());
        excerpt
    }

    /// Adds text that stands for these bytes of the host file.
    pub fn push(&mut self, text: &str, host: Span) {
        self.push_piece(text, text.len() == host.len(), host);
    }

    /// Adds text of which every part stands for all these bytes.
    pub fn push_expansion(&mut self, text: &str, host: Span) {
        self.push_piece(text, false, host);
    }

    fn push_piece(&mut self, text: &str, is_verbatim: bool, host: Span) {
        match self.pieces.last_mut() {
            Some(last) if is_verbatim && last.is_verbatim && last.host.end == host.start => {
                last.host.end = host.end;
            }
            _ => self.pieces.push(Piece { start: self.text.len(), host, is_verbatim }),
        }
        self.text.push_str(text);
    }

    /// Adds the value of a YAML or JSON string, finding each character in what was `written`.
    pub fn push_string(&mut self, value: &str, host: &str, written: Span) {
        let has_escapes = host[written.clone()].starts_with('"');
        self.text.reserve(value.len() + 1);
        let mut at = written.start;
        let source = &host[written.clone()];
        if source.starts_with(['|', '>']) {
            at += source.find('\n').unwrap_or(0);
        } else if source.starts_with(['"', '\'']) {
            at += 1;
        }
        let mut index = 0;
        while let Some(c) = value[index..].chars().next() {
            let rest = &host[at..written.end];
            let pairs = value[index..].bytes().zip(rest.bytes());
            let same = pairs.take_while(|(a, b)| a == b && !(has_escapes && *a == b'\\')).count();
            let same = rest.floor_char_boundary(same);
            if same > 0 {
                self.push(&rest[..same], at..at + same);
                (index, at) = (index + same, at + same);
                continue;
            }
            let found = match rest.chars().next() {
                Some('\\') if has_escapes && !rest[1..].starts_with(['\n', '\r']) => {
                    0..escape_length(rest, c)
                }
                _ if c.is_whitespace() => 0..0,
                _ => rest.find(c).map_or(rest.len()..rest.len(), |gap| gap..gap + c.len_utf8()),
            };
            self.push(&value[index..index + c.len_utf8()], at + found.start..at + found.end);
            (index, at) = (index + c.len_utf8(), at + found.end);
        }
    }

    /// Where a span of the script is in the host file.
    pub fn locate(&self, span: &Span) -> Span {
        let place = |offset: usize| {
            let index = self.pieces.partition_point(|piece| piece.start <= offset);
            self.pieces.get(index.wrapping_sub(1)).map_or(0..0, |piece| match piece.is_verbatim {
                true => {
                    let at = (piece.host.start + offset - piece.start).min(piece.host.end);
                    at..(at + 1).min(piece.host.end)
                }
                false => piece.host.clone(),
            })
        };
        let start = place(span.start).start;
        start..place(span.end.saturating_sub(1)).end.max(start)
    }
}

fn escape_length(written: &str, meaning: char) -> usize {
    let length = match written.as_bytes().get(1) {
        Some(b'u') => 6 * meaning.len_utf16(),
        Some(b'U') => 10,
        Some(b'x') => 4,
        _ => 2,
    };
    written.ceil_char_boundary(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn located<'a>(value: &str, host: &'a str, part: &str) -> &'a str {
        let mut excerpt = Excerpt::default();
        excerpt.push_string(value, host, 0..host.len());
        let start = value.find(part).unwrap();
        &host[excerpt.locate(&(start..start + part.len()))]
    }

    #[test]
    fn a_span_is_found_behind_indentation_quotes_and_escapes() {
        assert_eq!(located("cd é\nnpm t\n", "| # npm\r\n  cd é\r\n  npm t\r\n", "npm t"), "npm t");
        assert_eq!(located("a b c", ">-\n  a\n  b\n  c", "b c"), "b\n  c");
        assert_eq!(located("a \"x\"\nn & b", r#""a \"x\"\nn \u0026 b""#, "n & b"), r"n \u0026 b");
        assert_eq!(located("echo 'a'; b", "'echo ''a''; b'", "; b"), "; b");
    }
}
