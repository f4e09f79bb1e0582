//! From what an XML file holds to what it means.

use std::borrow::Cow;

use memchr::memchr;
use quick_xml::escape::resolve_xml_entity;

use crate::report::words::TEXT_LIMIT;

/// More than is kept of any text, even if it is all escapes.
const ENOUGH: usize = 8 * TEXT_LIMIT;

/// Resolves the references in the start of a text. One that XML does not know stays as it is.
pub fn unescape(raw: &str) -> Cow<'_, str> {
    if raw.len() <= ENOUGH && memchr(b'&', raw.as_bytes()).is_none() {
        return raw.into();
    }
    let mut text = String::with_capacity(raw.len().min(ENOUGH));
    unescape_into(&mut text, raw);
    text.into()
}

pub fn unescape_into(text: &mut String, raw: &str) {
    /// `#x0010FFFF;`
    const LONGEST: usize = 11;
    let mut rest = &raw[..raw.floor_char_boundary(ENOUGH)];
    while let Some(start) = memchr(b'&', rest.as_bytes()) {
        text.push_str(&rest[..start]);
        rest = &rest[start + 1..];
        let end = rest.bytes().take(LONGEST).position(|byte| byte == b';');
        let resolved = end.and_then(|end| Some((resolve(&rest[..end])?, end + 1)));
        let (character, length) = resolved.unwrap_or(('&', 0));
        text.push(character);
        rest = &rest[length..];
    }
    text.push_str(rest);
}

fn resolve(reference: &str) -> Option<char> {
    let Some(number) = reference.strip_prefix('#') else {
        return resolve_xml_entity(reference)?.chars().next();
    };
    let code = match number.strip_prefix(['x', 'X']) {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
        None => number.parse(),
    };
    Some(char::from_u32(code.ok()?).unwrap_or(char::REPLACEMENT_CHARACTER))
}

/// Gathers the start of an element's text from its pieces.
#[derive(Default)]
pub struct Text(Vec<u8>);

impl Text {
    pub fn push(&mut self, piece: &[u8], is_cdata: bool) {
        for byte in piece.iter().take(ENOUGH.saturating_sub(self.0.len())) {
            match byte {
                b'&' if is_cdata => self.0.extend(b"&amp;"),
                byte => self.0.push(*byte),
            }
        }
    }

    pub fn finish(self) -> String {
        unescape(&String::from_utf8_lossy(&self.0)).trim().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_resolved_once_and_unknown_ones_stay() {
        assert_eq!(unescape("a &lt; b &amp;amp; &#65;&#x42;"), "a < b &amp; AB");
        assert_eq!(unescape("R&D &nbsp; &#xD800; &"), "R&D &nbsp; \u{fffd} &");
    }

    #[test]
    fn cdata_is_taken_as_it_is() {
        let mut text = Text::default();
        [(" &l", false), ("t;", false), ("&lt; ", true)]
            .into_iter()
            .for_each(|(piece, is_cdata)| text.push(piece.as_bytes(), is_cdata));
        assert_eq!(text.finish(), "<&lt;");
    }
}
