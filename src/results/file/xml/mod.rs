//! Walks an XML document from element to element, in bounded memory.
//!
//! A format calls [`Xml::child`] until it gives `false`, and reads each child to its end. A file
//! that is cut off, or holds a second document, never gets past [`Xml::end`].

mod attributes;
mod feed;
mod text;

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufRead};

use quick_xml::errors::SyntaxError;
use quick_xml::events::Event;
use quick_xml::{Error, Reader};

use crate::input::{MIB, NESTING_LIMIT, over_nested, unreadable};
use crate::process::Context;
use crate::report::Untrusted;
use crate::report::codes::general::{MALFORMED, OVER_LIMIT};
use crate::report::words::shorten;
use feed::{Feed, Stop, TEXT_LIMIT};
use text::Text;
pub use text::{unescape, unescape_into};

pub struct Xml<'a> {
    file: &'a str,
    reader: Reader<Feed<'a>>,
    buffer: Vec<u8>,
    /// The last start tag, and where its name lies without a namespace prefix.
    tag: String,
    name: (usize, usize),
    /// Whether that tag closed itself, and its end has not been given yet.
    is_empty: bool,
    depth: usize,
    /// The last few short comments right under the root.
    comments: Vec<String>,
}

enum Step {
    Start,
    End,
    EndOfFile,
}

impl<'a> Xml<'a> {
    /// Reads up to the start tag of the root.
    pub fn open(
        context: &'a Context,
        file: &'a str,
        content: Box<dyn BufRead + Send>,
    ) -> Result<Self, Untrusted> {
        let mut xml = Self {
            file,
            reader: Reader::from_reader(Feed::new(context, content)),
            buffer: Vec::with_capacity(256),
            tag: String::with_capacity(256),
            name: (0, 0),
            is_empty: false,
            depth: 0,
            comments: Vec::new(),
        };
        match xml.step(|_, _| {})? {
            Step::Start => Ok(xml),
            _ => Err(xml.cut_off()),
        }
    }

    /// Moves into the next child of the open element. At its end, moves out and gives `false`.
    #[inline]
    pub fn child(&mut self) -> Result<bool, Untrusted> {
        self.child_after(|_, _| {})
    }

    /// Passes over the rest of the open element.
    pub fn skip(&mut self) -> Result<(), Untrusted> {
        while self.child()? {
            self.skip()?;
        }
        Ok(())
    }

    /// The start of the open element's own text. Reads the element to its end.
    pub fn text(&mut self) -> Result<String, Untrusted> {
        let mut text = Text::default();
        while self.child_after(|piece, is_cdata| text.push(piece, is_cdata))? {
            self.skip()?;
        }
        Ok(text.finish())
    }

    /// The first text that lies at one of these paths, such as `["failure", "message"]`, below the
    /// open element. Reads the element to its end.
    pub fn text_at(&mut self, paths: &[&[&str]]) -> Result<String, Untrusted> {
        if paths.iter().any(|path| path.is_empty()) {
            return self.text();
        }
        let mut found = String::new();
        while self.child()? {
            let below = paths.iter().filter_map(|path| path.split_first());
            let below = below.filter(|(first, _)| **first == self.name()).map(|(_, rest)| rest);
            let below: Vec<_> = below.collect();
            if found.is_empty() && !below.is_empty() {
                found = self.text_at(&below)?;
            } else {
                self.skip()?;
            }
        }
        Ok(found)
    }

    /// After the root has been read to its end: nothing but comments may follow.
    pub fn end(&mut self) -> Result<(), Untrusted> {
        let mut has_text = false;
        // Old Windows tools end a file with Ctrl-Z.
        let is_text = |byte: &u8| !byte.is_ascii_whitespace() && *byte != 0x1a;
        let line = self.line();
        let what = match self.step(|piece, _| has_text |= piece.iter().any(is_text))? {
            Step::EndOfFile if !has_text => return Ok(()),
            Step::Start => "a second document",
            _ => "more text",
        };
        let message = format!("{}:{line}: {what} follows the end of the report", self.file);
        Err(MALFORMED.because(message).help("give each report a file of its own").into())
    }

    /// The name in the last start tag.
    #[inline]
    pub fn name(&self) -> &str {
        &self.tag[self.name.0..self.name.1]
    }

    pub fn comments_under_root(&self) -> &[String] {
        &self.comments
    }

    pub fn line(&mut self) -> u64 {
        self.reader.get_mut().line()
    }

    /// Gives each attribute of the last start tag, with its value still escaped.
    #[inline]
    pub fn each_attribute(&mut self, take: impl FnMut(&str, &str)) -> Result<(), Untrusted> {
        attributes::each(&self.tag[self.name.1..], take).ok_or_else(|| {
            let what = format!("the attributes of <{}> are broken", shorten(self.name(), 60));
            self.malformed(what)
        })
    }

    /// The values of these attributes of the last start tag. An absent one is empty.
    pub fn attributes<const N: usize>(
        &mut self,
        keys: [&str; N],
    ) -> Result<[String; N], Untrusted> {
        let mut values = [const { String::new() }; N];
        self.each_attribute(|key, value| {
            if let Some(index) = keys.iter().position(|wanted| wanted.eq_ignore_ascii_case(key)) {
                values[index] = Cow::into_owned(unescape(value));
            }
        })?;
        Ok(values)
    }

    /// What the last start tag counts: its attribute `tests`, and the sum of those for `failures`.
    /// An absent or empty value states nothing.
    pub fn header(
        &mut self,
        tests: &str,
        failures: &[&str],
    ) -> Result<(Option<u64>, u64), Untrusted> {
        let (mut header, mut fault) = ((None, 0_u64), None);
        self.each_attribute(|key, value| {
            let is_tests = tests.eq_ignore_ascii_case(key);
            if !is_tests && !failures.iter().any(|name| name.eq_ignore_ascii_case(key)) {
                return;
            }
            let digits = value.trim().trim_end_matches(".0");
            let count = (!digits.is_empty()).then(|| digits.parse().unwrap_or(u64::MAX));
            if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
                fault = Some(format!("{key}=\"{}\" is not a count", shorten(value, 60)));
            } else if is_tests {
                header.0 = count;
            } else {
                header.1 = header.1.saturating_add(count.unwrap_or(0));
            }
        })?;
        fault.map_or(Ok(header), |fault| Err(self.malformed(fault)))
    }

    pub fn malformed(&mut self, what: impl Display) -> Untrusted {
        let line = self.line();
        MALFORMED.because(format!("{}:{line}: {what}", self.file)).into()
    }

    #[inline]
    fn child_after(&mut self, take_text: impl FnMut(&[u8], bool)) -> Result<bool, Untrusted> {
        if std::mem::take(&mut self.is_empty) {
            self.depth -= 1;
            return Ok(false);
        }
        match self.step(take_text)? {
            Step::Start => Ok(true),
            Step::End => Ok(false),
            Step::EndOfFile => Err(self.cut_off()),
        }
    }

    fn step(&mut self, mut take_text: impl FnMut(&[u8], bool)) -> Result<Step, Untrusted> {
        loop {
            if let Err(error) = self.reader.get_mut().pass_text(&mut take_text) {
                return Err(self.failed_read(&error));
            }
            self.buffer.clear();
            let (tag, is_empty) = match self.reader.read_event_into(&mut self.buffer) {
                Ok(Event::Start(tag)) => (tag, false),
                Ok(Event::Empty(tag)) => (tag, true),
                Ok(Event::End(_)) => {
                    self.depth -= 1;
                    return Ok(Step::End);
                }
                Ok(Event::Eof) => return Ok(Step::EndOfFile),
                Ok(Event::DocType(declared)) if declared.contains("<!ENTITY") => {
                    let message = format!("{} declares entities, which are not read", self.file);
                    let help = "write the report without a DOCTYPE, or expand it: xmllint --noent";
                    return Err(OVER_LIMIT.because(message).help(help).into());
                }
                Ok(Event::Comment(comment)) if self.depth == 1 && comment.len() < 64 => {
                    self.comments.drain(..self.comments.len().saturating_sub(15));
                    self.comments.push(comment.trim().to_owned());
                    continue;
                }
                Ok(_) => continue,
                Err(error) => return Err(self.refusal(error)),
            };
            let name = tag.name().0;
            let prefix = name.bytes().position(|byte| byte == b':').map_or(0, |colon| colon + 1);
            (self.name, self.is_empty) = ((prefix, name.len()), is_empty);
            self.tag.clear();
            self.tag.push_str(&tag);
            self.depth += 1;
            if self.depth > NESTING_LIMIT {
                return Err(over_nested(self.file).into());
            }
            return Ok(Step::Start);
        }
    }

    #[cold]
    fn cut_off(&mut self) -> Untrusted {
        let line = self.line();
        MALFORMED.because(format!("{} is cut off at line {line}", self.file)).into()
    }

    #[cold]
    fn refusal(&mut self, error: Error) -> Untrusted {
        match error {
            Error::Io(error) => self.failed_read(&error),
            Error::Syntax(SyntaxError::InvalidBangMarkup) => {
                self.malformed("this is not XML: `<!` starts no comment")
            }
            Error::Syntax(_) => self.cut_off(),
            Error::IllFormed(error) => self.malformed(shorten(&error.to_string(), 200)),
            error => self.malformed(error),
        }
    }

    #[cold]
    fn failed_read(&mut self, error: &io::Error) -> Untrusted {
        match self.reader.get_mut().stop.take() {
            Some(Stop::Interrupted(doubt)) => doubt,
            Some(Stop::Binary) => {
                self.malformed("a block of zero bytes follows, so a part is lost")
            }
            Some(Stop::TooLong) => {
                let (file, most) = (self.file, TEXT_LIMIT / MIB);
                OVER_LIMIT.because(format!("{file} holds a text of over {most} MiB")).into()
            }
            None if error.kind() == io::ErrorKind::UnexpectedEof => self.cut_off(),
            None => unreadable(self.file, error).into(),
        }
    }
}
