//! Keeps secrets out of all that truegreen writes or stores.
//!
//! A secret is the value of a variable or flag whose name says so, a credential that a gate
//! [`add`]s, or one that a text shows by its form, as in a URL. What is secret to one check is
//! secret to all, so the process has one list.
//!
//! Gates judge the real text. [`mask`] is for the ways out: a closed report, a receipt, a journal
//! and standard error. [`Masker`] does the same for a log. A wrapped command's own output is
//! passed on unedited.

mod inline;
mod names;
mod spelling;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

pub use names::is_secret_name;
use names::{is_ordinary, is_path, looks_random};
use spelling::Secret;

pub const MASK: &str = "***";

static KNOWN: RwLock<Vec<Secret>> = RwLock::new(Vec::new());

/// Masks this value from now on, unless it is an ordinary word.
pub fn add(value: &str) {
    let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
    // Logs are masked by the line, and programs indent or prefix each line that they quote.
    for line in value.lines().map(str::trim).filter(|line| !is_ordinary(line)) {
        if !known.iter().any(|secret| secret.value == line) {
            known.push(Secret::new(line));
        }
    }
}

/// The values that were added, for another process of truegreen that must mask them too.
pub fn known() -> Vec<String> {
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    known.iter().map(|secret| secret.value.clone()).collect()
}

/// Takes the value if the name says that it is a secret, and else the password of a URL in it.
pub fn add_variable(name: &str, value: &str) {
    if is_secret_name(name) && !is_path(value) {
        add(value);
    }
    for span in inline::in_urls(value.as_bytes()) {
        add(&percent_encoding::percent_decode(&value.as_bytes()[span]).decode_utf8_lossy());
    }
}

/// Takes the values of `API_TOKEN=...`, `--password=...` and `--token ...` in a command line.
pub fn add_command_line(line: &str) {
    let words = line.split_whitespace().map(|word| word.trim_matches(['\'', '"', ';']));
    let mut flag = "";
    for word in words {
        add_variable(if looks_random(word) { flag } else { "" }, word);
        flag = if word.starts_with("--") && !word.contains('=') { word } else { "" };
        if let Some((name, value)) = word.split_once('=')
            && (name.starts_with('-') || name == "password" || !name.contains(char::is_lowercase))
            && !value.contains('$')
        {
            add_variable(name, value.trim_start_matches(['\'', '"']));
        }
    }
}

pub fn mask(text: &str) -> Cow<'_, str> {
    match spans(text.as_bytes()) {
        spans if spans.is_empty() => text.into(),
        spans => String::from_utf8_lossy(&replace(text.as_bytes(), &spans)).into_owned().into(),
    }
}

/// As [`mask`], for a line of source, where a text that is given a secret's name is one.
pub fn mask_source(line: &str) -> String {
    let masked = mask(line);
    let literals = inline::named_literals(&masked);
    String::from_utf8_lossy(&replace(masked.as_bytes(), &literals)).into_owned()
}

/// False only if [`mask`] would change no part of this text.
pub fn may_be_in(text: &str) -> bool {
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    inline::may_be_in(text.as_bytes()) || known.iter().any(|it| it.may_be_in(text.as_bytes()))
}

/// As [`mask`], for one argument of a command line, where `password=` needs no other sign.
pub fn mask_argument(argument: &str) -> String {
    let is_password =
        |name: &str| name.to_ascii_lowercase().ends_with("password") && !name.contains('?');
    let hide = |word: &str| match word.split_once('=') {
        Some((name, value)) if is_password(name) => {
            format!("{name}={MASK}{}", &value[value.trim_end().len()..])
        }
        _ => word.to_owned(),
    };
    mask(argument).split_inclusive(char::is_whitespace).map(hide).collect()
}

pub fn mask_in_place<T: AsRef<str> + From<String>>(text: &mut T) {
    if let Cow::Owned(masked) = mask(text.as_ref()) {
        *text = masked.into();
    }
}

/// Masks one stream, however it is cut into chunks. It holds back an unfinished line.
#[derive(Default)]
pub struct Masker {
    held: Vec<u8>,
}

impl Masker {
    /// Of a line that does not end, this much is held back. No secret is longer.
    const OVERLAP: usize = 128 << 10;

    /// What can be written now.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        let before = self.held.len();
        self.held.extend_from_slice(bytes);
        match memchr::memrchr2(b'\n', b'\r', bytes) {
            Some(end) => self.release(before + end + 1),
            None if self.held.len() > 4 * Self::OVERLAP => {
                self.release(self.held.len() - Self::OVERLAP)
            }
            None => Vec::new(),
        }
    }

    /// The rest, at the end of the stream.
    pub fn finish(&mut self) -> Vec<u8> {
        self.release(self.held.len())
    }

    fn release(&mut self, end: usize) -> Vec<u8> {
        let mut spans = spans(&self.held);
        spans.retain(|span| span.start < end);
        let end = spans.last().map_or(end, |span| span.end.max(end));
        let masked = replace(&self.held[..end], &spans);
        self.held.drain(..end);
        masked
    }
}

/// Where the secrets are, in order and apart.
fn spans(text: &[u8]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    if inline::may_be_in(text) {
        spans = inline::in_urls(text);
        inline::after_names(text, &mut spans);
    }
    for secret in KNOWN.read().unwrap_or_else(PoisonError::into_inner).iter() {
        secret.find(text, &mut spans);
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, last| {
        let overlaps = next.start <= last.end;
        last.end = if overlaps { last.end.max(next.end) } else { last.end };
        overlaps
    });
    spans
}

fn replace(text: &[u8], spans: &[Range<usize>]) -> Vec<u8> {
    let (mut masked, mut done) = (Vec::with_capacity(text.len()), 0);
    for span in spans {
        masked.extend_from_slice(&text[done..span.start]);
        masked.extend_from_slice(MASK.as_bytes());
        done = span.end;
    }
    masked.extend_from_slice(&text[done..]);
    masked
}
