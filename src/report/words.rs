//! Small pieces of wording that messages share.

use std::fmt::{self, Display};

/// The most bytes kept of a name, a detail or a message.
pub const TEXT_LIMIT: usize = 4096;

/// `1 test`, `2 tests`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`, `a, b, c and 4 more`.
pub fn listed<T: Display>(things: impl IntoIterator<Item = T>) -> String {
    let mut things = things.into_iter();
    let mut shown: Vec<_> = things.by_ref().take(3).map(|thing| thing.to_string()).collect();
    let last = match things.count() {
        0 => shown.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

/// As [`listed`], for the names of items, which may be long and many.
pub fn listed_names<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    listed(names.into_iter().map(|name| fmt::from_fn(|f| f.write_str(&shorten(name, 120)))))
}

/// The known name that a mistyped one most likely means, if any is close.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = shorten(typed, 100).to_lowercase().replace('_', "-");
    let typed = typed.trim_start_matches('-');
    let scored = known.into_iter().map(|name| {
        let is_one_slip = name.len() > 2 && strsim::damerau_levenshtein(name, typed) == 1;
        (strsim::jaro_winkler(name, typed).max(if is_one_slip { 0.9 } else { 0.0 }), name)
    });
    let best = scored.max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|(similarity, _)| *similarity > 0.8).map(|(_, name)| name)
}

/// The help for a mistyped name, if a known one is close.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(typed, known).map(|name| format!("did you mean `{name}`?"))
}

/// Cuts a text down to [`TEXT_LIMIT`].
pub fn clip(text: String) -> String {
    if text.len() <= TEXT_LIMIT { text } else { shorten(&text, TEXT_LIMIT) }
}

/// At most `limit` bytes of a text, ending in `…` if it was cut. The cut is made between words
/// where it can be, because half a token or half a URL would escape masking.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()))];
    let word_start = head.rfind(|c: char| c.is_whitespace() || c == '"');
    let end = word_start.filter(|start| *start > 0 && head.len() - start <= 512);
    format!("{}…", &head[..end.unwrap_or(head.len())])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_prose() {
        assert_eq!(listed([""; 0]), "");
        assert_eq!(listed(["a"]), "a");
        assert_eq!(listed(["a", "b", "c"]), "a, b and c");
        assert_eq!(listed(1..=7), "1, 2, 3 and 4 more");
    }

    #[test]
    fn a_cut_splits_neither_a_character_nor_a_word() {
        assert_eq!(shorten("ééééé", 8), "éé…");
        assert_eq!(shorten("token abcdefghijklmnop", 16), "token…");
        assert_eq!(clip("x".repeat(5000)).len(), TEXT_LIMIT);
    }
}
