//! Which commit an answer names.

use std::collections::BTreeSet;
use std::io::Read;

use crate::input::{Source, unreadable};
use crate::report::Untrusted;
use crate::report::words::shorten;
use crate::tree::Git;

const FEWEST_DIGITS: usize = 7;

/// The most words that git is asked about. They only tell red from untrusted.
const MOST_LOOKUPS: usize = 10_000;

#[derive(Debug, PartialEq)]
pub enum Sighting {
    Live {
        /// Another whole commit in the same answer.
        beside: Option<String>,
    },
    Other(String),
    /// With the start of the answer.
    Nothing(String),
}

impl Sighting {
    /// `commit` is a full id, in lower case.
    pub fn of(commit: &str, answer: &[u8], git: Option<&Git>) -> Result<Self, Untrusted> {
        let answer = plain(answer)?;
        let mut is_live = holds_whole(&answer, commit);
        let (mut whole, mut short) = (None, BTreeSet::new());
        for word in hex_words(&answer).filter(|word| word.len() <= commit.len()) {
            if word.eq_ignore_ascii_case(&commit[..word.len()]) {
                is_live = true;
            } else if word.len() == commit.len() {
                whole = whole.or(Some(word));
            } else if short.len() < MOST_LOOKUPS {
                short.insert(word);
            }
        }
        let whole = whole.map(str::to_ascii_lowercase);
        if is_live {
            return Ok(Self::Live { beside: whole });
        }
        let other = match (whole, git) {
            (None, Some(git)) if !short.is_empty() => first_commit(git, &short)?,
            (whole, _) => whole,
        };
        Ok(other.map_or_else(|| Self::Nothing(quote(&answer)), Self::Other))
    }
}

/// As UTF-8, without colour codes.
fn plain(answer: &[u8]) -> Result<String, Untrusted> {
    let mut bytes = Vec::new();
    let read = Source::of_bytes("the answer", answer.to_vec())?.content.read_to_end(&mut bytes);
    read.map_err(|error| unreadable("the answer", &error))?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(if text.contains("\x1b[") {
        anstream::adapter::strip_str(&text).to_string()
    } else {
        text.into_owned()
    })
}

/// All of an id is no coincidence, so it may be joined to other text, as in `build3fa9...`.
fn holds_whole(answer: &str, commit: &str) -> bool {
    let answer = answer.to_ascii_lowercase();
    let mut followers = answer.split(commit).skip(1);
    followers.any(|rest| !rest.starts_with(|c: char| c.is_ascii_hexdigit()))
}

/// The words of enough hex digits, also behind `git describe`'s `g` or an escape such as `\n`.
fn hex_words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split('\\').enumerate().map(|(index, piece)| match index {
        0 => piece,
        _ => piece.strip_prefix(['n', 'r', 't']).unwrap_or(piece),
    });
    let words = pieces.flat_map(|piece| piece.split(|c: char| !c.is_ascii_alphanumeric()));
    words
        .map(|word| word.strip_prefix('g').unwrap_or(word))
        .filter(|word| word.len() >= FEWEST_DIGITS && word.bytes().all(|b| b.is_ascii_hexdigit()))
}

fn first_commit(git: &Git, words: &BTreeSet<&str>) -> Result<Option<String>, Untrusted> {
    let names: String = words.iter().map(|word| format!("{word}\n")).collect();
    let git = git.with_var("GIT_NO_LAZY_FETCH", "1").with_input(names);
    let objects = git.text(["cat-file", "--batch-check=%(objectname) %(objecttype)"])?;
    Ok(objects.lines().find_map(|line| line.strip_suffix(" commit")).map(str::to_owned))
}

fn quote(answer: &str) -> String {
    match shorten(answer.trim(), 200) {
        start if start.is_empty() => "the answer is empty".to_owned(),
        start => format!("the answer: {start}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMMIT: &str = "3fa9c01d5be24477a0c1d2e3f405162738495a6b";

    #[test]
    fn the_commit_counts_whole_or_as_a_word() {
        let sight = |answer: &str| Sighting::of(COMMIT, answer.as_bytes(), None).unwrap();
        let live = [
            "3FA9C01",
            "1.2+g3fa9c01d.d2026",
            "app_3fa9c01",
            &format!("build{COMMIT}linux"),
            "\"v1\\n3fa9c01\"",
            "\x1b[33m3fa9c01",
        ];
        for answer in live {
            assert_eq!(sight(answer), Sighting::Live { beside: None }, "{answer}");
        }
        for answer in ["3fa9c0", "3fa9c01e", "x3fa9c01", "3fa9c01z", &format!("{COMMIT}00"), ""] {
            assert!(matches!(sight(answer), Sighting::Nothing(_)), "{answer}");
        }
        let other = COMMIT.replace("6b", "6c");
        assert_eq!(sight(&other), Sighting::Other(other));
    }
}
