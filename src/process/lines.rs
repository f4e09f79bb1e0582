//! Turns a stream of bytes into plain lines of text, the same however it is chunked.

use memchr::{memchr, memchr_iter, memchr2, memrchr};

use super::Watcher;
use super::screen::Screen;

/// The most bytes of one line that are read. The rest is passed on unread.
pub const LINE_LIMIT: usize = 1 << 20;

const ESCAPE: u8 = 0x1b;
const LONGEST_STRIDE: usize = 4 << 10;

/// Takes lines without their ending, escape codes or a byte order mark.
pub trait LineReader: Send {
    fn line(&mut self, line: &str);

    /// A short cut for the one kind of line that a long log is made of. Takes some of those that
    /// `lines` starts with, just as `line` would, and returns their length with the newlines.
    /// The bytes are raw, so it may take only lines of printable ASCII.
    fn skim(&mut self, _lines: &[u8]) -> usize {
        0
    }
}

pub struct Lines<R> {
    reader: R,
    unfinished: Vec<u8>,
    has_started: bool,
    has_cut_a_line: bool,
    /// Only at a terminal is a line ever taken back. In a pipe, a test may print such codes.
    screen: Option<Screen>,
}

impl<R: LineReader> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            unfinished: Vec::new(),
            has_started: false,
            has_cut_a_line: false,
            screen: None,
        }
    }

    /// Whether a line was longer than [`LINE_LIMIT`].
    pub fn has_cut_a_line(&self) -> bool {
        self.has_cut_a_line
    }

    /// Hands over a last line that has no newline, and returns the reader.
    pub fn finish(mut self) -> R {
        if !self.unfinished.is_empty() {
            self.end_line();
        }
        if let Some(screen) = &mut self.screen {
            screen.flush(&mut |line| self.reader.line(line));
        }
        self.reader
    }

    fn extend_line(&mut self, bytes: &[u8]) {
        // A progress display may redraw for hours with no newline.
        if let Some(screen) = &mut self.screen
            && self.unfinished.len() + bytes.len() > LINE_LIMIT
            && let Some(end @ 1..) = memrchr(b'\r', &self.unfinished)
        {
            let drawn = String::from_utf8_lossy(&self.unfinished[..end]);
            screen.draw_part(&drawn, &mut |line| self.reader.line(line));
            self.unfinished.drain(..end);
        }
        let room = LINE_LIMIT - self.unfinished.len();
        self.has_cut_a_line |= bytes.len() > room;
        self.unfinished.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    fn end_line(&mut self) {
        let text = String::from_utf8_lossy(&self.unfinished);
        let is_first = !std::mem::replace(&mut self.has_started, true);
        let line = text.strip_prefix('\u{feff}').filter(|_| is_first).unwrap_or(&text);
        match &mut self.screen {
            Some(screen) => screen.draw(line, &mut |line| self.reader.line(line)),
            None => clean_and_read(&mut self.reader, line),
        }
        self.unfinished.clear();
    }

    /// `block` ends in a newline, and is no longer than the limit of one line.
    fn whole_lines(&mut self, mut block: &[u8]) {
        let mut stride = 0;
        while !block.is_empty() {
            let skimmed = if self.screen.is_none() { self.reader.skim(block) } else { 0 };
            block = &block[skimmed..];
            // Where skimming finds nothing, ever more lines are decoded at once.
            stride = if skimmed > 0 { 0 } else { (2 * stride + 1).min(LONGEST_STRIDE) };
            let newline = block.get(stride..).and_then(|rest| memchr(b'\n', rest));
            let (lines, rest) = block.split_at(newline.map_or(block.len(), |at| stride + at + 1));
            self.read_each(lines);
            block = rest;
        }
    }

    fn read_each(&mut self, lines: &[u8]) {
        // Several times faster than the standard library's check.
        let (text, _) = encoding_rs::UTF_8.decode_without_bom_handling(lines);
        let is_plain = memchr2(ESCAPE, b'\r', lines).is_none();
        let mut start = 0;
        for end in memchr_iter(b'\n', text.as_bytes()) {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            match &mut self.screen {
                Some(screen) => screen.draw(line, &mut |line| self.reader.line(line)),
                None if is_plain => self.reader.line(line),
                None => clean_and_read(&mut self.reader, line),
            }
        }
    }
}

/// A carriage return redraws the line on a terminal, so each drawing is a line of its own.
fn clean_and_read(reader: &mut impl LineReader, line: &str) {
    for drawing in line.trim_end_matches('\r').split('\r') {
        if memchr(ESCAPE, drawing.as_bytes()).is_some() {
            reader.line(&anstream::adapter::strip_str(drawing).collect::<String>());
        } else {
            reader.line(drawing);
        }
    }
}

impl<R: LineReader> Watcher for Lines<R> {
    fn at_terminal(&mut self, columns: u16) {
        self.screen.get_or_insert_default().columns = columns.into();
    }

    fn watch(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(LINE_LIMIT) {
            let (Some(first), Some(last)) = (memchr(b'\n', chunk), memrchr(b'\n', chunk)) else {
                self.extend_line(chunk);
                continue;
            };
            self.extend_line(&chunk[..first]);
            self.end_line();
            self.whole_lines(&chunk[first + 1..=last]);
            self.extend_line(&chunk[last + 1..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    impl LineReader for Vec<String> {
        fn line(&mut self, line: &str) {
            self.push(line.to_owned());
        }
    }

    fn split(bytes: &[u8], chunk: usize) -> Vec<String> {
        let mut lines = Lines::new(Vec::new());
        bytes.chunks(chunk).for_each(|chunk| lines.watch(chunk));
        lines.finish()
    }

    #[test]
    fn lines_are_plain_text() {
        let bytes = b"\xef\xbb\xbfa\r\n\x1b[32mok\x1b(B\x1b[m\n1/2\r2/2\n\ncaf\xe9";
        assert_eq!(split(bytes, 100), ["a", "ok", "1/2", "2/2", "", "caf\u{fffd}"]);
    }

    #[test]
    fn a_long_line_is_cut_and_the_next_is_whole() {
        let bytes = format!("a\n{}\nb\n", "x".repeat(3 * LINE_LIMIT));
        let lengths: Vec<_> = split(bytes.as_bytes(), usize::MAX).iter().map(String::len).collect();
        assert_eq!(lengths, [1, LINE_LIMIT, 1]);
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn chunking_changes_nothing(
            bytes in prop::collection::vec(prop::sample::select(&b"a\n\r\x1b[1m\xc3\xa9\x07"[..]), 0..60),
            chunk in 1_usize..9,
        ) {
            prop_assert_eq!(split(&bytes, chunk), split(&bytes, usize::MAX));
        }
    }
}
