//! Finds one known secret as programs spell it: quoted, escaped, encoded or cut short.

use std::ops::Range;
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use memchr::memmem::Finder;
use regex::bytes::Regex;

/// Fewer bytes than this are masked only as a whole word, and never as a piece.
const DISTINCT: usize = 8;

pub struct Secret {
    pub value: String,
    /// The longest run of letters and digits, which no quoting changes.
    anchor: Finder<'static>,
    /// Built only once the anchor has been seen.
    escaped: OnceLock<Option<Regex>>,
    base64: Vec<Finder<'static>>,
    /// The first and the last bytes.
    ends: Option<[Finder<'static>; 2]>,
}

impl Secret {
    pub fn new(value: &str) -> Self {
        let finder = |bytes: &[u8]| Finder::new(bytes).into_owned();
        let runs = value.split(|c: char| !c.is_ascii_alphanumeric());
        let (bytes, is_long) = (value.as_bytes(), value.len() > DISTINCT);
        // Inside a longer text, such as `user:token`, it may start at any of three offsets.
        let base64 = (0..3).filter(|_| is_long).map(|offset| {
            let encoded = STANDARD_NO_PAD.encode([&[0; 2][..offset], bytes].concat());
            finder(&encoded.as_bytes()[(offset * 4).div_ceil(3)..(offset + bytes.len()) * 4 / 3])
        });
        Self {
            value: value.to_owned(),
            anchor: finder(runs.max_by_key(|run| run.len()).unwrap_or_default().as_bytes()),
            escaped: OnceLock::new(),
            base64: base64.collect(),
            ends: is_long
                .then(|| [&bytes[..DISTINCT], &bytes[bytes.len() - DISTINCT..]].map(finder)),
        }
    }

    pub fn may_be_in(&self, text: &[u8]) -> bool {
        let mut signs = self.base64.iter().chain(self.ends.iter().flatten()).chain([&self.anchor]);
        signs.any(|sign| sign.find(text).is_some())
    }

    pub fn find(&self, text: &[u8], spans: &mut Vec<Range<usize>>) {
        for encoded in &self.base64 {
            spans.extend(encoded.find_iter(text).map(|at| at..at + encoded.needle().len()));
        }
        self.find_pieces(text, spans);
        if self.anchor.find(text).is_none() {
            return;
        }
        let is_word = |at: Option<usize>| {
            at.and_then(|at| text.get(at)).is_some_and(u8::is_ascii_alphanumeric)
        };
        let stands_out = |span: &Range<usize>| {
            self.value.len() >= DISTINCT
                || !(is_word(span.start.checked_sub(1)) || is_word(Some(span.end)))
        };
        let exact = memchr::memmem::find_iter(text, &self.value);
        spans.extend(exact.map(|at| at..at + self.value.len()).filter(stands_out));
        if let Some(escaped) = self.escaped.get_or_init(|| escaped(&self.value)) {
            spans.extend(escaped.find_iter(text).map(|found| found.range()).filter(stands_out));
        }
    }

    /// Runners shorten long values, and so does a report: `abcdefghij...` or `...qrstuvwxyz`.
    fn find_pieces(&self, text: &[u8], spans: &mut Vec<Range<usize>>) {
        let Some([first, last]) = &self.ends else { return };
        let (value, marks) = (self.value.as_bytes(), ["...".as_bytes(), "…".as_bytes()]);
        for start in first.find_iter(text) {
            let end = start + text[start..].iter().zip(value).take_while(|(a, b)| a == b).count();
            if marks.iter().any(|mark| text[end..].starts_with(mark)) {
                spans.push(start..end);
            }
        }
        for end in last.find_iter(text).map(|at| at + DISTINCT) {
            let pairs = text[..end].iter().rev().zip(value.iter().rev());
            let start = end - pairs.take_while(|(a, b)| a == b).count();
            if marks.iter().any(|mark| text[..start].ends_with(mark)) {
                spans.push(start..end);
            }
        }
    }
}

/// Matches the value with any escape of a shell, JSON, a URL or XML in place of each character
/// that is no letter or digit.
fn escaped(value: &str) -> Option<Regex> {
    const ESCAPE: &str =
        r"(?i-u:%[0-9a-f]{2}|\\+(?:u\{?[0-9a-f]{2,6}\}?|x[0-9a-f]{2}|[0-7]{3}|t)|&#?\w{2,8};)";
    let mut pattern = String::new();
    for c in value.chars() {
        let (literal, most) = (regex::escape(&c.to_string()), c.len_utf8());
        pattern += &match c {
            _ if c.is_ascii_alphanumeric() => literal,
            // A trace closes its quotes to write one: '\'' or '"'"'.
            '\'' => format!(r#"(?:\\*'(?:\\+'\\*'|\\*"'\\*"')?|{ESCAPE})"#),
            ' ' => format!(r"(?:\\* |\+|{ESCAPE})"),
            _ => format!(r"(?:\\*{literal}|{ESCAPE}{{1,{most}}})"),
        };
    }
    (pattern != value).then(|| Regex::new(&pattern).ok())?
}
