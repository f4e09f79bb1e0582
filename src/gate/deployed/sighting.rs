//! Which commit an answer names.

use std::collections::BTreeMap;

use crate::gate::answer::without_colour;
use crate::input::answer_text;
use crate::report::Untrusted;
use crate::report::words::shorten;
use crate::syntax::name;
use crate::tree::{Git, abbreviated};

const FEWEST_DIGITS: usize = 7;

/// The most ids that git is asked about.
const MOST_LOOKUPS: usize = 10_000;

/// In a label, these say that an id is wanted, and not that it runs.
const WANTED: &[&str] = &["requested", "desired", "wanted", "expected", "target", "deploying"];

/// A key made of these alone names a commit, also one that this clone lacks.
const OF_COMMIT: &[&str] = &[
    "running", "current", "live", "deployed", "active", "actual", "serving", "previous", "old",
    "git", "commit", "revision", "rev", "sha", "head",
];

/// In a key, these name other things whose ids are as long as a commit's.
const OF_OTHERS: &[&str] =
    &["checksum", "digest", "etag", "fingerprint", "sha1", "sha256", "container", "node", "run"];

#[derive(Debug, PartialEq)]
pub enum Sighting {
    Live,
    /// It names the commit, but as the rest of a sentence says.
    Unclear(String),
    Other(String),
    /// With the start of the answer.
    Nothing(String),
}

impl Sighting {
    /// `commit` is a full id, in lower case.
    pub fn of(commit: &str, answer: &[u8], git: Option<&Git>) -> Result<Self, Untrusted> {
        let answer = without_colour(answer_text(answer));
        let (mut is_running, mut is_wanted, mut others) = (false, false, BTreeMap::new());
        for (before, word) in hex_words(&answer).filter(|(_, word)| word.len() <= commit.len()) {
            if word.eq_ignore_ascii_case(&commit[..word.len()]) {
                let mut label = keys(before).take(2).flat_map(name::words);
                let is_only_wanted = label.any(|word| WANTED.contains(&word.as_str()));
                *(if is_only_wanted { &mut is_wanted } else { &mut is_running }) = true;
            } else if others.len() <= MOST_LOOKUPS {
                others.entry(word).or_insert_with(|| keys(before).next());
            }
        }
        is_running |= !is_wanted && holds_whole(&answer, commit);
        let other = other_commit(&others, commit.len(), is_running, git)?;
        Ok(match other {
            Some(other) if is_running => Self::Unclear(format!("beside {}", abbreviated(&other))),
            Some(other) => Self::Other(other),
            None if is_running && others.len() > MOST_LOOKUPS => {
                Self::Unclear(format!("among more than {MOST_LOOKUPS} other ids"))
            }
            None if is_running => Self::Live,
            None if is_wanted => Self::Unclear("only as requested".to_owned()),
            None => Self::Nothing(quote(&answer)),
        })
    }
}

/// The first of the ids, each with its key, that names a commit. Git knows best, but a clone may be
/// shallow, behind or absent, and then the key and the length must tell.
fn other_commit(
    ids: &BTreeMap<&str, Option<&str>>,
    full_length: usize,
    is_beside_ours: bool,
    git: Option<&Git>,
) -> Result<Option<String>, Untrusted> {
    let mut has_history = false;
    if let Some(git) = git.filter(|_| !ids.is_empty()) {
        let names: String = ids.keys().map(|id| format!("{id}\n")).collect();
        let lookup = git.with_var("GIT_NO_LAZY_FETCH", "1").with_input(names);
        let objects = lookup.text(["cat-file", "--batch-check=%(objectname) %(objecttype)"])?;
        if let Some(commit) = objects.lines().find_map(|line| line.strip_suffix(" commit")) {
            return Ok(Some(commit.to_owned()));
        }
        has_history = git.text(["rev-parse", "--is-shallow-repository"])?.trim() == "false";
    }
    let is_commit = |id: &str, key: Option<&str>| {
        let words = key.map(name::words).unwrap_or_default();
        let count = |list: &[&str]| words.iter().filter(|w| list.contains(&w.as_str())).count();
        let says_commit = count(OF_COMMIT) == words.len();
        match id.len() == full_length {
            true if !is_beside_ours => true,
            true => says_commit || (!has_history && count(OF_OTHERS) == 0),
            false => key.is_some() && says_commit && !id.bytes().all(|b| b.is_ascii_digit()),
        }
    };
    Ok(ids.iter().find(|(id, key)| is_commit(id, **key)).map(|(id, _)| id.to_ascii_lowercase()))
}

/// The names that lead up to an id within its field, nearest first.
fn keys(before: &str) -> impl Iterator<Item = &str> {
    let field = before.rsplit([',', ';', '}']).next().unwrap_or_default();
    let names = field.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
    names.filter(|name| name.contains(|c: char| c.is_ascii_alphabetic()))
}

/// All of an id is no coincidence, so it may be joined to other text, as in `build3fa9...`.
fn holds_whole(answer: &str, commit: &str) -> bool {
    let answer = answer.to_ascii_lowercase();
    let mut followers = answer.split(commit).skip(1);
    followers.any(|rest| !rest.starts_with(|c: char| c.is_ascii_hexdigit()))
}

/// The words of enough hex digits, also behind `git describe`'s `g` or an escape such as `\n`.
/// Each comes after the text since the one before it.
fn hex_words(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let (mut at, mut since) = (0, 0);
    text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()).filter_map(move |piece| {
        let start = at;
        at += piece.len();
        let whole = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        let unescaped =
            whole.strip_prefix(['n', 'r', 't']).filter(|_| text[..start].ends_with('\\'));
        let word = unescaped.unwrap_or(whole);
        let word = word.strip_prefix('g').unwrap_or(word);
        let is_id = word.len() >= FEWEST_DIGITS && word.bytes().all(|b| b.is_ascii_hexdigit());
        is_id.then(|| (&text[std::mem::replace(&mut since, start + whole.len())..start], word))
    })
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
            assert_eq!(sight(answer), Sighting::Live, "{answer}");
        }
        for answer in ["3fa9c0", "3fa9c01e", "x3fa9c01", "3fa9c01z", &format!("{COMMIT}00"), ""] {
            assert!(matches!(sight(answer), Sighting::Nothing(_)), "{answer}");
        }
        let other = COMMIT.replace("6b", "6c");
        assert_eq!(sight(&other), Sighting::Other(other));
    }
}
