//! Secrets that no variable holds, and that a text shows by its form.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::{memchr_iter, memmem};
use regex::Regex;

use super::names::{is_ordinary, is_secret_name, is_words, looks_random};

/// One quick look, since most texts are the names of tests: each form has a `=`, a `:/`, or the end
/// of `Authorization:`.
pub fn may_be_in(text: &[u8]) -> bool {
    let is_mark = |(byte, next): (&u8, &u8)| {
        matches!((byte, next), (b'=', _) | (b':', b'/') | (b'n' | b'N', b':'))
    };
    // With no early exit, the compiler looks at many bytes at once.
    text.iter()
        .zip(text.get(1..).unwrap_or_default())
        .fold(false, |found, pair| found | is_mark(pair))
}

/// The credentials of each URL: before the `@`, and in the query.
pub fn in_urls(text: &[u8]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    if memchr::memchr2(b'@', b'?', text).is_none() {
        return spans;
    }
    let mut marks = memmem::find_iter(text, "://").peekable();
    while let Some(start) = marks.next().map(|at| at + 3) {
        let url = word(&text[start..marks.peek().copied().unwrap_or(text.len())], b"\"<>`");
        let found = user_info(url).into_iter().chain(query(url)).filter(|span| !span.is_empty());
        spans.extend(found.map(|span| start + span.start..start + span.end));
    }
    spans
}

/// `user:password@host` or `token@host`.
fn user_info(url: &str) -> Vec<Range<usize>> {
    let Some(end) = url.find([':', '@', '/', '[', '?', '#']) else { return Vec::new() };
    let (user, rest) = url.split_at(end);
    let is_token = user.len() >= 16 && !is_words(user);
    let after_port = rest[1..].trim_start_matches(|c: char| c.is_ascii_digit());
    let has_port =
        after_port.len() + 1 < rest.len() && after_port.starts_with(['/', '?', '\'', ',']);
    // People leave `/` and `@` in passwords unescaped, so the last `@` before the path counts.
    let host = rest.find('@').map(|at| rest[at..].find('/').map_or(rest.len(), |path| at + path));
    let at = host.and_then(|host| rest[..host].rfind('@').filter(|at| rest[*at..host].len() > 2));
    match (rest.as_bytes()[0], at.or(rest.rfind('@'))) {
        (b':', Some(at)) if !has_port => {
            is_token.then_some(0..end).into_iter().chain(Some(end + 1..end + at)).collect()
        }
        (b'@', _) => (is_token || looks_random(user)).then_some(0..end).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// `?password=...`, `&access_token=...` and the signature of a signed link.
fn query(url: &str) -> impl Iterator<Item = Range<usize>> {
    let starts = url.match_indices(['?', '&']).map(|(at, _)| at + 1);
    starts.filter_map(|start| {
        let (key, value) = url[start..].split(['?', '&', '\'']).next()?.split_once('=')?;
        let (lower, start) = (key.to_ascii_lowercase(), start + key.len() + 1);
        let may_be =
            is_secret_name(key) || matches!(&*lower, "key" | "sig") || lower.ends_with("signature");
        let is_long = value.len() >= 16 && !is_words(value);
        (lower == "password" || (may_be && (is_long || looks_random(value))))
            .then_some(start..start + value.len())
    })
}

/// `API_TOKEN=...` as a trace shows it, and the value of an `Authorization` header.
pub fn after_names(text: &[u8], spans: &mut Vec<Range<usize>>) {
    let assigned = memchr_iter(b'=', text).filter(|at| {
        let is_of_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
        let name = &text[at - text[..*at].iter().rev().take_while(is_of_name).count()..*at];
        name.len() > 2
            && !name.iter().any(u8::is_ascii_lowercase)
            && is_secret_name(&String::from_utf8_lossy(name))
    });
    let schemes = memchr_iter(b':', text).filter_map(|at| {
        let is_header = text[at.checked_sub(13)?..at].eq_ignore_ascii_case(b"authorization");
        let scheme = word(text.get(at + 2..).filter(|_| is_header)?, b":");
        Some(at + 2 + scheme.len()).filter(|space| text.get(*space) == Some(&b' '))
    });
    let mut starts: Vec<_> = assigned.chain(schemes).map(|at| at + 1).collect();
    starts.sort_unstable();
    let mut done = 0;
    for start in starts {
        let start = start + usize::from(matches!(text.get(start), Some(b'\'' | b'"')));
        if start >= done {
            let value = word(&text[start..], b"'\"\\;,&])");
            done = start + value.len();
            spans.extend(looks_random(value).then_some(start..done));
        }
    }
}

/// The text of `password = "..."`, `token: '...'` and the like, in any language.
pub fn named_literals(line: &str) -> Vec<Range<usize>> {
    static NAMED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let sign = r"(?::\s*&?\w+\s*=|[:=]=?|=>)";
        Regex::new(&format!(r#"(?-u:([\w-]+)["'\]]*\s*{sign}\s*[bru]?)(?:"([^"]*)|'([^']*))"#)).ok()
    });
    let found = NAMED.iter().flat_map(|named| named.captures_iter(line));
    let texts = found.filter(|it| is_secret_name(&it[1])).filter_map(|it| it.get(2).or(it.get(3)));
    texts.filter(|text| !is_ordinary(text.as_str())).map(|text| text.range()).collect()
}

/// The text up to the first space, control character, invalid byte or one of `ends`.
fn word<'a>(text: &'a [u8], ends: &[u8]) -> &'a str {
    let length = text.iter().take_while(|byte| **byte > b' ' && !ends.contains(byte)).count();
    text[..length].utf8_chunks().next().map_or("", |chunk| chunk.valid())
}
