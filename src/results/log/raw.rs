//! The lines of a log, without the time and the names that its dialect puts before each.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;

use crate::process::{Context, LINE_LIMIT};

/// A little more than the console reads, so that it knows of the cut.
pub const LONGEST_LINE: usize = LINE_LIMIT + 1024;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// The ticks and crosses by which runners are read are garbled too.
const GARBLED: &str = "a console's code page has garbled it; in PowerShell, set \
    [Console]::OutputEncoding = [Text.Encoding]::UTF8, and save it again";
const LINES_BETWEEN_GLANCES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    GitHub,
    /// `gh run view --log`
    Gh,
    GitLab,
}

impl Dialect {
    /// Tells a log by its start. A time alone does not make one, since programs log so too.
    pub fn of(head: &str) -> Option<Self> {
        let first = head.lines().find(|line| !line.trim().is_empty())?;
        let is_timed = |line: &str| split_time(without_mark(line)).is_some();
        let is_of_actions =
            || head.contains("Z ##[") || head.contains("Z Current runner version: ");
        if head.lines().take(3).any(|line| line.contains("Running with gitlab-")) {
            Some(Self::GitLab)
        } else if is_timed(first) {
            is_of_actions().then_some(Self::GitHub)
        } else {
            (first.splitn(3, '\t').nth(2).is_some_and(is_timed) && is_of_actions())
                .then_some(Self::Gh)
        }
    }
}

/// `2026-01-31T23:59:59`, in UTC.
#[derive(Clone, Copy)]
pub struct Time([u8; 19]);

impl Time {
    pub fn parse(self) -> Option<Timestamp> {
        format!("{}Z", String::from_utf8_lossy(&self.0)).parse().ok()
    }
}

#[derive(Default)]
pub struct Line {
    /// From 1.
    pub number: u64,
    /// GitHub gives none to the later lines of one message.
    pub time: Option<Time>,
    /// With its escape codes.
    pub text: String,
    pub has_byte_order_mark: bool,
    /// The job that gh names, if it is not that of the line before.
    pub new_job: Option<String>,
    /// GitLab's name for the stream, such as `01O`.
    pub stream: [u8; 3],
    /// Whether GitLab says that it is the rest of that stream's last line.
    pub continues: bool,
}

pub struct RawLines<'a> {
    context: &'a Context,
    dialect: Dialect,
    content: &'a mut dyn BufRead,
    buffer: Vec<u8>,
    ahead: VecDeque<Line>,
    count: u64,
    job: String,
    error: Option<io::Error>,
}

impl<'a> RawLines<'a> {
    pub fn new(context: &'a Context, dialect: Dialect, content: &'a mut dyn BufRead) -> Self {
        let (buffer, ahead, job) = Default::default();
        Self { context, dialect, content, buffer, ahead, count: 0, job, error: None }
    }

    /// The line that comes after `skipped` others.
    pub fn peek(&mut self, skipped: usize) -> Option<&Line> {
        while self.ahead.len() <= skipped {
            let line = self.read()?;
            self.ahead.push_back(line);
        }
        self.ahead.get(skipped)
    }

    pub fn next_if(&mut self, is_wanted: impl FnOnce(&Line) -> bool) -> Option<Line> {
        self.peek(0).is_some_and(is_wanted).then(|| self.ahead.pop_front())?
    }

    /// The error that ended the lines, if one did.
    pub fn finish(self) -> io::Result<()> {
        self.error.map_or(Ok(()), Err)
    }

    fn read(&mut self) -> Option<Line> {
        if self.error.is_none() {
            self.error = self.fill_buffer().err();
        }
        if self.error.is_some() || self.buffer.is_empty() {
            return None;
        }
        self.count += 1;
        let mut line = Line { number: self.count, ..Line::default() };
        let (whole, _) = encoding_rs::UTF_8.decode_without_bom_handling(&self.buffer);
        let mut text = whole.trim_end_matches(['\n', '\r']);
        let mut job = None;
        if self.dialect == Dialect::Gh
            && let Some((name, rest)) = text.split_once('\t')
            && let Some((_step, rest)) = rest.split_once('\t')
        {
            (job, text) = (Some(name.trim_start_matches(BYTE_ORDER_MARK)), rest);
        }
        line.has_byte_order_mark = text.starts_with(BYTE_ORDER_MARK);
        text = text.trim_start_matches(BYTE_ORDER_MARK);
        if self.count == 1 && without_mark(text) != text && split_time(without_mark(text)).is_some()
        {
            self.error = Some(io::Error::other(GARBLED));
            return None;
        }
        match (split_time(text), self.dialect) {
            (Some((time, rest)), Dialect::GitLab) => {
                if let [a, b, c @ (b'O' | b'E'), mark @ ..] = rest.as_bytes()
                    && [a, b].iter().all(|digit| digit.is_ascii_hexdigit())
                    && matches!(mark.first(), None | Some(b' ' | b'+'))
                {
                    (line.time, line.stream) = (Some(time), [*a, *b, *c]);
                    line.continues = mark.first() == Some(&b'+');
                    text = rest.get(4..).unwrap_or_default();
                }
            }
            (Some((time, rest)), _) => (line.time, text) = (Some(time), rest),
            (None, _) => {}
        }
        if let Some(job) = job.filter(|job| line.time.is_some() && *job != self.job) {
            job.clone_into(&mut self.job);
            line.new_job = Some(job.to_owned());
        }
        line.text = with_escapes(text);
        Some(line)
    }

    fn fill_buffer(&mut self) -> io::Result<()> {
        if self.count.is_multiple_of(LINES_BETWEEN_GLANCES) {
            self.context
                .proceed()
                .map_err(|doubt| io::Error::other(doubt.into_reason().message))?;
        }
        self.buffer.clear();
        let length =
            (&mut *self.content).take(LONGEST_LINE as u64).read_until(b'\n', &mut self.buffer)?;
        if length == LONGEST_LINE && !self.buffer.ends_with(b"\n") {
            self.content.skip_until(b'\n')?;
        }
        Ok(())
    }
}

impl Iterator for RawLines<'_> {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        self.ahead.pop_front().or_else(|| self.read())
    }
}

/// Without the byte order mark, or what a code page has made of it, such as `∩╗┐`.
fn without_mark(line: &str) -> &str {
    line.trim_start_matches(|c: char| !c.is_ascii())
}

/// Splits off `2026-01-31T23:59:59.1234567Z` and the space after it.
fn split_time(line: &str) -> Option<(Time, &str)> {
    const SHAPE: &[u8; 19] = b"0000-00-00T00:00:00";
    let (seconds, rest) = line.split_at_checked(SHAPE.len())?;
    let fits =
        |(byte, shape): (u8, &u8)| byte == *shape || (*shape == b'0' && byte.is_ascii_digit());
    let rest = rest.strip_prefix('.')?.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = rest.strip_prefix('Z').filter(|_| seconds.bytes().zip(SHAPE).all(fits))?;
    let text = rest.strip_prefix(' ').or(rest.is_empty().then_some(rest))?;
    Some((Time(seconds.as_bytes().try_into().ok()?), text))
}

/// gh writes the escape character as `^[`, also in the raw log that it fetches.
fn with_escapes(text: &str) -> String {
    static SPELT_OUT: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\^\[(\[[0-9;?]*[A-Za-z]|\(B)").ok());
    match memchr::memchr(b'^', text.as_bytes()).and_then(|_| SPELT_OUT.as_ref()) {
        Some(codes) => codes.replace_all(text, "\x1b$1").into_owned(),
        None => text.to_owned(),
    }
}

/// The text without its escape codes.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).collect()
}
