//! Tells whether a line of a harness that no reader knows reports a failure.
//!
//! Such harnesses list each check with its outcome first or last: `FAIL  refund`, `✗ refund`,
//! `refund ... FAILED`. A check may also print such a line on purpose, so alone it decides nothing.

/// A longer line is a message or data.
const LONGEST: usize = 200;

const WORDS: [&str; 3] = ["FAIL", "FAILED", "FAILURE"];
const CROSSES: [char; 6] = ['✗', '✘', '✕', '✖', '❌', '𝖷'];

/// Words by which the line itself says that the failure is none.
const EXCUSES: [&str; 6] = ["expected", "known", "ignored", "allowed", "optional", "retrying"];

pub fn lists_failure(line: &str) -> bool {
    let line = line.trim();
    if line.len() > LONGEST {
        return false;
    }
    let words = || words(line);
    let is_outcome = |word: Option<&str>| word.is_some_and(|word| WORDS.contains(&word));
    let is_marked = line.starts_with(CROSSES)
        || line.starts_with("not ok ")
        || is_outcome(words().next())
        || is_outcome(words().next_back());
    // `FAILED: 0` and `❌ Failed: 0` are counts.
    let is_count = || words().zip(words().skip(1)).any(|pair| is_zero_failures(pair.0, pair.1));
    is_marked && !is_count() && !is_excused(line)
}

pub fn is_excused(line: &str) -> bool {
    let has = |wanted: &str| words(line).any(|word| word.eq_ignore_ascii_case(wanted));
    // `FAIL sum: expected 3, got 4` has no excuse, and neither has the shell's `integer expected`.
    EXCUSES.into_iter().any(has) && !["got", "but", "integer", "operator"].into_iter().any(has)
}

fn words(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    let words = line.split([' ', '\t', ':', '=', '.']);
    let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    words.filter(|word| !word.is_empty())
}

fn is_zero_failures(first: &str, second: &str) -> bool {
    let is_failure = |word: &str| word.get(..4).is_some_and(|it| it.eq_ignore_ascii_case("fail"));
    (first == "0" && is_failure(second)) || (is_failure(first) && second == "0")
}
