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
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for c in name.chars() {
        let starts = !previous.is_alphanumeric() || (previous.is_lowercase() && c.is_uppercase());
        match words.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(word) if !starts => word.push(c.to_ascii_lowercase()),
            _ => words.push(c.to_ascii_lowercase().into()),
        }
        previous = c;
    }
    words
}

pub fn has_word(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_in(list, word))
}
