//! Decides which reader gets each line of one stream.

use super::cues::{self, Readers};
use super::summary;
use crate::command::CommandLine;
use crate::process::LineReader;
use crate::report::codes::suite::{NO_RESULTS, UNREAD_FAILURES};
use crate::report::words::shorten;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::runner::{RUNNERS, unread};
use crate::results::{Remark, TestRuns};

/// The most lines, and bytes, that are held back for a reader that is not sure of them.
const HELD_LINES: usize = 200;
const HELD_BYTES: usize = 1 << 16;

pub struct Console {
    /// One for each of [`RUNNERS`].
    readers: Vec<Box<dyn Reader>>,
    wanted: Readers,
    /// Those that are offered a line even if it is no cue of theirs.
    awake: Readers,
    in_session: Option<usize>,
    /// Each ends in a newline.
    held: String,
    held_lines: usize,
    /// Whether a reader was sure of the last line.
    is_taken: bool,
    has_taken_any: bool,
    /// No runner was singled out, so what the readers leave may be another runner's.
    reads_all: bool,
    found: TestRuns,
}

impl Console {
    /// Reads every runner's results, or `only` one's.
    pub fn new(only: Option<&Runner>) -> Self {
        let is_wanted = |index: &usize| only.is_none_or(|only| only.is_read_by(RUNNERS[*index]));
        let wanted = (0..RUNNERS.len()).filter(is_wanted).map(|index| 1 << index).sum();
        Self {
            readers: RUNNERS.iter().map(|runner| (runner.reader)()).collect(),
            wanted,
            awake: wanted,
            in_session: None,
            held: String::new(),
            held_lines: 0,
            is_taken: false,
            has_taken_any: false,
            reads_all: only.is_none(),
            found: TestRuns::default(),
        }
    }

    pub(super) fn knowing(only: Option<&Runner>, invocation: &CommandLine) -> Self {
        let mut console = Self::new(only);
        console.readers.iter_mut().for_each(|reader| reader.prepare(invocation));
        console
    }

    pub fn finish(mut self) -> TestRuns {
        self.release();
        self.readers.iter_mut().for_each(|reader| reader.finish(&mut self.found));
        self.found
    }

    pub(super) fn is_in_session(&self) -> bool {
        self.in_session.is_some() && self.held_lines == 0
    }

    pub(super) fn may_lack_blank_lines(&mut self) {
        self.readers.iter_mut().for_each(|reader| reader.may_lack_blank_lines());
    }

    pub(super) fn has_seen_a_runner(&self) -> bool {
        self.has_taken_any || !self.found.sources().is_empty() || !self.found.remarks().is_empty()
    }

    pub(super) fn remark(&mut self, remark: Remark) {
        self.found.remark(remark);
    }

    /// Reads the line, and says whether it is certainly a runner's.
    #[inline]
    pub(super) fn takes(&mut self, line: &str) -> bool {
        self.route(line, 0);
        self.is_taken || self.is_in_session()
    }

    /// Has every reader offered the next line, whatever its cues.
    #[cfg(test)]
    pub(super) fn wake_all(&mut self) {
        self.awake = self.wanted;
    }

    /// Gives the line to the reader whose session is open, and else to any that is not `barred`.
    #[inline]
    fn route(&mut self, line: &str, barred: Readers) {
        let Some(index) = self.in_session else { return self.offer(line, barred) };
        match self.readers[index].read(line, &mut self.found) {
            Claim::Session if self.held_lines == 0 => {}
            Claim::None => self.offer(line, barred | 1 << index),
            Claim::Withdrawn => {
                self.release();
                self.route(line, barred);
            }
            claim => self.follow(index, claim, line),
        }
    }

    fn offer(&mut self, line: &str, barred: Readers) {
        (self.in_session, self.is_taken) = (None, false);
        let mut left = (self.awake | cues::cued_by(line)) & self.wanted & !barred;
        while left != 0 {
            let index = left.trailing_zeros() as usize;
            let (reader, bit) = (&mut self.readers[index], 1 << index);
            self.awake |= bit;
            match reader.read(line, &mut self.found) {
                Claim::None if reader.is_idle() => self.awake &= !bit,
                Claim::None => {}
                claim => return self.follow(index, claim, line),
            }
            left &= !bit;
        }
        crate::debug!("no reader took the line: {line}");
        if self.reads_all {
            self.read_unknown(line);
        }
    }

    /// A line outside every runner's session.
    fn read_unknown(&mut self, line: &str) {
        if summary::has_failures(line) {
            let text = shorten(line.trim(), 120);
            let message = format!("no runner that is read printed this summary: {text}");
            self.found.remark(Remark::Failure(UNREAD_FAILURES.because(message)));
        } else if let Some(script) = line.strip_prefix("> ").or_else(|| line.strip_prefix("$ ")) {
            // npm and its like echo the script that they run.
            let starts = |program: &str| script.split(' ').take(20).any(|word| word == program);
            if let Some(advice) = unread::advice(starts) {
                let message = format!("the output of `{}` is not read", shorten(script, 80));
                self.found.remark(Remark::Clue(NO_RESULTS.because(message).help(advice)));
            }
        }
    }

    fn follow(&mut self, index: usize, claim: Claim, line: &str) {
        self.in_session = matches!(claim, Claim::Session | Claim::Perhaps).then_some(index);
        self.is_taken = claim != Claim::Perhaps;
        if self.is_taken {
            self.has_taken_any = true;
            self.held.clear();
            self.held_lines = 0;
            return;
        }
        self.held.extend([line, "\n"]);
        self.held_lines += 1;
        if self.held_lines > HELD_LINES || self.held.len() > HELD_BYTES {
            self.release();
        }
    }

    /// Lets the other readers have the lines that were held.
    fn release(&mut self) {
        let Some(holder) = self.in_session.take_if(|_| self.held_lines > 0) else { return };
        self.readers[holder].withdraw();
        self.held_lines = 0;
        for line in std::mem::take(&mut self.held).split_terminator('\n') {
            self.route(line, 1 << holder);
        }
    }
}

impl LineReader for Console {
    fn skim(&mut self, lines: &[u8]) -> usize {
        self.in_session
            .filter(|_| self.held_lines == 0)
            .map_or(0, |index| self.readers[index].skim(lines))
    }

    #[inline]
    fn line(&mut self, line: &str) {
        self.route(line, 0);
    }
}
