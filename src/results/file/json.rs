//! A JSON report, held whole, and the keys by which its format is told.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Error, IgnoredAny, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::input::json::{Entries, parse};
use crate::report::Untrusted;
use crate::report::words::shorten;

/// No report has more keys at its top, so more are not kept.
type Keys<'a> = Entries<'a, 200>;

pub struct Json<'a> {
    file: &'a str,
    text: &'a str,
    keys: Keys<'a>,
}

impl<'a> Json<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Result<Self, Untrusted> {
        let keys = if text.trim_start().starts_with('{') {
            parse(file, text)?
        } else {
            parse::<IgnoredAny>(file, text).map(|_| Keys::default())?
        };
        Ok(Self { file, text, keys })
    }

    pub fn has(&self, keys: &[&str]) -> bool {
        keys.iter().all(|key| self.keys.all(key).next().is_some())
    }

    /// Whether this is a list, and its first entry an object with these keys.
    pub fn first_has(&self, keys: &[&str]) -> bool {
        let entries = self.text.trim_start().strip_prefix('[').unwrap_or_default();
        let first = Keys::deserialize(&mut serde_json::Deserializer::from_str(entries));
        first.is_ok_and(|first| keys.iter().all(|key| first.all(key).next().is_some()))
    }

    /// Whether the object under `key` has the key `inner`.
    pub fn has_within(&self, key: &str, inner: &str) -> bool {
        let keys =
            self.keys.all(key).next().and_then(|value| serde_json::from_str(value.get()).ok());
        keys.is_some_and(|keys: Keys<'_>| keys.all(inner).next().is_some())
    }

    pub fn parse<T: Deserialize<'a>>(&self) -> Result<T, Untrusted> {
        parse(self.file, self.text)
    }

    /// The line on which this key first stands, or 0.
    pub fn line_of(&self, key: &str) -> u64 {
        let before = self.text.split_once(&format!("\"{key}\"")).map(|(before, _)| before);
        before.map_or(0, |before| 1 + memchr::memchr_iter(b'\n', before.as_bytes()).count() as u64)
    }
}

/// A text that a writer may leave out or set to `null`. JavaScript cuts a string in the middle of
/// a surrogate pair and writes the half, which must not cost the whole report.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub struct Loose<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Loose<'a> {
    /// Empty if there is no text. A number or a flag is given as it is written.
    pub fn text(self) -> Cow<'a, str> {
        let raw = self.0.map_or("", RawValue::get);
        match raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => plain.into(),
            Some(_) => {
                let mut string = serde_json::Deserializer::from_str(raw);
                string.deserialize_bytes(Lossy).unwrap_or_default().into()
            }
            None if raw.starts_with(['[', '{']) => "".into(),
            None => raw.into(),
        }
    }

    pub fn number(self) -> Option<u32> {
        self.text().parse().ok()
    }

    pub fn is_true(self) -> bool {
        self.text().eq_ignore_ascii_case("true")
    }
}

/// A count in a summary. A tool that rewrites JSON may give 4 as `4.0` or `"4"`.
#[derive(Clone, Copy, Default)]
pub struct Count(pub u64);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.get();
        let count = raw.trim_matches('"').trim_end_matches(".0").parse().map(Self);
        count.map_err(|_| D::Error::custom(format!("{} is not a count", shorten(raw, 60))))
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
