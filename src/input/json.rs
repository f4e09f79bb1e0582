//! JSON from users, with errors that give the place.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{MIB, NESTING_LIMIT, over_nested};
use crate::report::Untrusted;
use crate::report::codes::general::MALFORMED;

/// The most bytes of a JSON report or a file of measurements.
pub const SIZE_LIMIT: u64 = 256 * MIB;

pub fn parse<'a, T: Deserialize<'a>>(name: &str, text: &'a str) -> Result<T, Untrusted> {
    check_nesting(name, text)?;
    serde_json::from_str(text).map_err(|error| {
        let message = match error.classify() {
            _ if text.trim().is_empty() => format!("{name} is empty"),
            serde_json::error::Category::Eof => {
                format!("{name} is cut off at line {}", error.line())
            }
            serde_json::error::Category::Data => format!("{name} has the wrong shape: {error}"),
            _ => format!("{name} is not valid JSON: {error}"),
        };
        MALFORMED.because(message).into()
    })
}

/// Holds the limit also in the parts that a reader would pass over.
pub fn check_nesting(name: &str, text: &str) -> Result<(), Untrusted> {
    let (mut depth, mut in_string) = (0_usize, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => drop(bytes.next()),
            (b'[' | b'{', false) if depth == NESTING_LIMIT => return Err(over_nested(name).into()),
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// The first `MOST` entries of an object, unparsed and in order. Unlike a map, it shows a key that
/// is there twice.
#[derive(Default)]
pub struct Entries<'a, const MOST: usize = { usize::MAX }>(pub Vec<(String, &'a RawValue)>);

impl<'a, const MOST: usize> Entries<'a, MOST> {
    /// Each value that it has under this key.
    pub fn all(&self, key: &str) -> impl Iterator<Item = &'a RawValue> {
        self.0.iter().filter(move |(own, _)| own == key).map(|(_, value)| *value)
    }
}

impl<'de, const MOST: usize> Deserialize<'de> for Entries<'de, MOST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, const MOST: usize> Visitor<'de> for Entries<'de, MOST> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.extend((self.0.len() < MOST).then_some(entry));
        }
        Ok(self)
    }
}
