//! The bytes under the XML parser: checked, counted by line, and limited.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, UTF_8};
use memchr::{memchr, memchr_iter, memmem};

use crate::input::MIB;
use crate::process::Context;
use crate::report::Untrusted;

/// The most bytes of one text, tag or comment.
pub const TEXT_LIMIT: u64 = 256 * MIB;

/// What a crash leaves where a block was never written. A few zeros are only a test's output.
const HOLE: [u8; 256] = [0; 256];

/// Why the feed ended before the file did.
pub enum Stop {
    TooLong,
    Binary,
    Interrupted(Untrusted),
}

pub struct Feed<'a> {
    context: &'a Context,
    content: Box<dyn BufRead + Send>,
    /// Replaces the bytes that are not UTF-8.
    decoder: Decoder,
    has_ended: bool,
    window: String,
    at: usize,
    /// How many bytes came before the window, and where the piece at hand began.
    passed: u64,
    piece_start: u64,
    /// The line of the byte `counted_to` of the window.
    line: u64,
    counted_to: usize,
    pub stop: Option<Stop>,
}

impl<'a> Feed<'a> {
    pub fn new(context: &'a Context, content: Box<dyn BufRead + Send>) -> Self {
        Self {
            context,
            content,
            decoder: UTF_8.new_decoder_without_bom_handling(),
            has_ended: false,
            window: String::new(),
            at: 0,
            passed: 0,
            piece_start: 0,
            line: 1,
            counted_to: 0,
            stop: None,
        }
    }

    pub fn line(&mut self) -> u64 {
        let uncounted = &self.window.as_bytes()[self.counted_to..self.at];
        self.line += memchr_iter(b'\n', uncounted).count() as u64;
        self.counted_to = self.at;
        self.line
    }

    /// Moves on to the next tag, comment or declaration, or to the end. The parser would hold each
    /// text whole, and captured output can be huge. `take` gets the pieces of text, and whether
    /// each is from a CDATA section.
    #[inline]
    pub fn pass_text(&mut self, mut take: impl FnMut(&[u8], bool)) -> io::Result<()> {
        const CDATA: &[u8] = b"<![CDATA[";
        self.begin_piece();
        loop {
            let ahead = self.ahead(CDATA.len())?;
            if ahead.starts_with(CDATA) {
                self.at += CDATA.len();
                self.pass_cdata(&mut take)?;
                continue;
            }
            if ahead.first().is_none_or(|first| *first == b'<') {
                self.begin_piece();
                return Ok(());
            }
            let length = memchr(b'<', ahead).unwrap_or(ahead.len());
            take(&ahead[..length], false);
            self.at += length;
        }
    }

    fn pass_cdata(&mut self, take: &mut impl FnMut(&[u8], bool)) -> io::Result<()> {
        const END: &[u8] = b"]]>";
        loop {
            let ahead = self.ahead(END.len())?;
            if ahead.len() < END.len() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let end = memchr_iter(b']', ahead).find(|at| ahead[*at..].starts_with(END));
            let length = end.unwrap_or(ahead.len() + 1 - END.len());
            take(&ahead[..length], true);
            self.at += length;
            if end.is_some() {
                self.at += END.len();
                return Ok(());
            }
        }
    }

    fn begin_piece(&mut self) {
        self.piece_start = self.passed + self.at as u64;
    }

    /// At least `least` bytes, unless the file ends first.
    #[inline]
    fn ahead(&mut self, least: usize) -> io::Result<&[u8]> {
        while self.window.len() - self.at < least && !self.has_ended {
            self.refill()?;
        }
        Ok(&self.window.as_bytes()[self.at..])
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        self.line();
        let done = self.window.floor_char_boundary(self.at);
        self.window.drain(..done);
        self.passed += done as u64;
        self.at -= done;
        self.counted_to = self.at;
        if let Err(doubt) = self.context.proceed() {
            return self.stop(Stop::Interrupted(doubt));
        }
        if self.passed.saturating_sub(self.piece_start) > TEXT_LIMIT {
            return self.stop(Stop::TooLong);
        }

        let bytes = self.content.fill_buf()?;
        if memchr(0, bytes).is_some() && memmem::find(bytes, &HOLE).is_some() {
            return self.stop(Stop::Binary);
        }
        self.has_ended = bytes.is_empty();
        // Room for the usual case. What does not fit is left for the next refill.
        self.window.reserve(bytes.len() + 16);
        let (_, read, _) = self.decoder.decode_to_string(bytes, &mut self.window, self.has_ended);
        self.content.consume(read);
        Ok(())
    }

    fn stop(&mut self, why: Stop) -> io::Result<()> {
        self.stop = Some(why);
        Err(io::ErrorKind::Other.into())
    }
}

impl BufRead for Feed<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.ahead(1)
    }

    #[inline]
    fn consume(&mut self, amount: usize) {
        self.at += amount;
    }
}

impl Read for Feed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
