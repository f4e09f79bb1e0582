//! The words of a name, such as that of a job, a target or a script.

/// Whether a word is in a list that is written with spaces.
pub fn is_in(list: &str, word: &str) -> bool {
    let stands_alone = |at: usize| {
        let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| *byte == b' ');
        is_edge(list.as_bytes().get(at.wrapping_sub(1)))
            && is_edge(list.as_bytes().get(at + word.len()))
    };
    let is_there = |at: &usize| list.as_bytes()[*at..].starts_with(word.as_bytes());
    let starts = |first| memchr::memchr_iter(first, list.as_bytes());
    word.bytes()
        .next()
        .is_some_and(|first| starts(first).any(|at| stands_alone(at) && is_there(&at)))
}

/// In lower case: `testDebug_e2e.sh` has `test`, `debug`, `e2e` and `sh`.
pub fn words(name: &str) -> Vec<String> {
    written_words(name).map(str::to_ascii_lowercase).collect()
}

pub fn has_word(name: &str, list: &str) -> bool {
    written_words(name).any(|word| match word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        true => is_in(list, &word.to_ascii_lowercase()),
        false => is_in(list, word),
    })
}

fn written_words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = &rest[rest.find(char::is_alphanumeric)?..];
        let mut previous = ' ';
        let end = rest.find(|c: char| {
            let is_new = std::mem::replace(&mut previous, c).is_lowercase() && c.is_uppercase();
            is_new || !c.is_alphanumeric()
        });
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = after;
        Some(word)
    })
}
