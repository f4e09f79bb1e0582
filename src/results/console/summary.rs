//! Tells whether a line that no reader knows is plainly a summary with failures in it.
//!
//! A summary is made of counted labels, `2 failed` or `Failures: 2`, with at most a heading before
//! them. A sentence that mentions a number and a failure has other words too.

use crate::results::reader::scan::{is_duration, number};

/// No summary is longer.
const LONGEST: usize = 200;
const LONGEST_LABEL: usize = 3;
const LONGEST_HEADING: usize = 4;

const FAILURES: &[&str] = &["fail", "fails", "failed", "failing", "failure", "failures"];

/// What a test runner counts, without the plural's `s`.
const NOUNS: &[&str] = &[
    "test",
    "spec",
    "check",
    "case",
    "example",
    "scenario",
    "step",
    "assertion",
    "suite",
    "result",
    "summary",
    "total",
];

/// The label of a time, which is no count.
const TIMES: &[&str] = &["time", "elapsed", "duration"];

/// Words that may come before a count, as in `Ran 12 tests, with 2 failures`.
const LEADS: &[&str] = &["ran", "run", "executed", "with", "and", "found", "total", "finished"];

#[derive(Clone, Copy)]
enum Token<'a> {
    Count(u64),
    Word(&'a str),
}

/// A count, and the words that say of what.
type Field<'a> = (u64, Vec<&'a str>);

#[inline]
pub fn has_failures(line: &str) -> bool {
    let bytes = line.as_bytes();
    let mentions_failure =
        |at: usize| bytes[at..].get(..4).is_some_and(|w| w.eq_ignore_ascii_case(b"fail"));
    bytes.len() <= LONGEST
        && memchr::memchr2_iter(b'f', b'F', bytes).any(mentions_failure)
        && bytes.iter().any(u8::is_ascii_digit)
        && counts_failures(&line.to_lowercase()) == Some(true)
}

fn counts_failures(line: &str) -> Option<bool> {
    let (mut heading, mut fields) = (Vec::new(), Vec::new());
    for part in line.split([',', ';', '|', '(', ')', '[', ']']) {
        // `Tests: 3 passed` has a heading, and `Tests: 3` a label.
        let headed = part.rsplit_once(": ").filter(|(before, after)| {
            fields.is_empty()
                && words(&tokens(before)).is_some()
                && has_count_and_word(&tokens(after))
                && matches!(
                    tokens(after)[..],
                    [Token::Count(_), .., Token::Word(_)] | [Token::Word(_), ..]
                )
        });
        if let Some((before, _)) = headed {
            heading.extend(words(&tokens(before))?);
        }
        let tokens = tokens(headed.map_or(part, |(_, after)| after));
        match words(&tokens) {
            Some(words) if fields.is_empty() => heading.extend(words),
            Some(words) if words.iter().all(|word| TIMES.contains(word)) => {}
            Some(_) => return None,
            None => fields.extend(pair_up(&tokens)?),
        }
    }
    // One count alone may be of anything, unless its heading is about tests or their outcome.
    let is_about_tests = heading.iter().all(|word| is_noun(word) || FAILURES.contains(word));
    let names_tests = |(_, label): &Field| label.iter().any(|word| is_noun(word));
    let is_plain = fields.len() > 1 || is_about_tests || fields.iter().any(names_tests);
    // Beside a count of tests, an error is a test's.
    let counts_tests = fields.iter().any(|(_, label)| label.contains(&"tests"));
    let is_bad = |word: &&str| FAILURES.contains(word) || (counts_tests && *word == "errors");
    let is_failure = |(count, label): &Field| {
        *count > 0 && label.iter().any(is_bad) && label.iter().all(|it| is_bad(it) || is_noun(it))
    };
    Some(heading.len() <= LONGEST_HEADING && is_plain && fields.iter().any(is_failure))
}

/// The words and counts, without marks, times, percentages and the `of 10` in `2 of 10`.
fn tokens(part: &str) -> Vec<Token<'_>> {
    let mut pieces = part.split([' ', '\t', ':', '=']).filter(|piece| !piece.is_empty()).peekable();
    let mut tokens = Vec::new();
    while let Some(piece) = pieces.next() {
        let piece = piece.trim_matches(|c: char| !c.is_alphanumeric() && c != '%');
        let count = number(piece.split('/').next().unwrap_or(piece));
        let is_time = |next: &&str| next.starts_with("sec") || matches!(*next, "s" | "ms");
        if piece.starts_with(|c: char| c.is_ascii_digit()) && pieces.next_if(is_time).is_some() {
        } else if let Some(count) = count {
            tokens.push(Token::Count(count));
        } else if piece == "of" {
            pieces.next_if(|next| number(next).is_some());
        } else if !matches!(piece, "" | "in" | "out")
            && !is_duration(piece)
            && !piece.ends_with('%')
        {
            tokens.push(Token::Word(piece));
        }
    }
    tokens
}

/// The words, if there is no count among them.
fn words<'a>(tokens: &[Token<'a>]) -> Option<Vec<&'a str>> {
    let word = |token: &Token<'a>| if let Token::Word(word) = token { Some(*word) } else { None };
    tokens.iter().map(word).collect()
}

fn has_count_and_word(tokens: &[Token]) -> bool {
    words(tokens).is_none() && tokens.iter().any(|token| matches!(token, Token::Word(_)))
}

/// Gives each count its label. Either all the labels come before their counts, or all after.
fn pair_up<'a>(tokens: &[Token<'a>]) -> Option<Vec<Field<'a>>> {
    let ordered: Vec<_> = match tokens {
        [Token::Word(_), .., Token::Count(_)] => tokens.iter().rev().collect(),
        // `FAILED 2/10 tests`
        [Token::Word(word), count @ Token::Count(_), noun @ Token::Word(_)]
            if FAILURES.contains(word) =>
        {
            vec![count, &tokens[0], noun]
        }
        _ => {
            let is_lead =
                |token: &&Token| matches!(token, Token::Word(word) if LEADS.contains(word));
            tokens.iter().skip_while(is_lead).collect()
        }
    };
    let mut fields: Vec<Field> = Vec::new();
    for token in ordered {
        match token {
            Token::Count(count) => fields.push((*count, Vec::new())),
            Token::Word("and") => {}
            Token::Word(word) => fields.last_mut()?.1.push(word),
        }
    }
    fields.iter().all(|(_, label)| (1..=LONGEST_LABEL).contains(&label.len())).then_some(fields)
}

fn is_noun(word: &str) -> bool {
    NOUNS.contains(&word.trim_end_matches('s'))
}

#[cfg(test)]
mod tests {
    use super::has_failures;

    #[test]
    fn a_summary_with_failures_is_told_in_any_order_of_words() {
        for line in [
            " 1 fail",
            "Failures: 2",
            "Checks: 12, Failures: 2",
            "2 of 10 tests failed",
            "FAILED 2/10 tests",
            "Ran 12 checks, with 2 failures in 0.3s",
            "3 specs, 1 failure, 1 pending spec",
            "3 scenarios (1 failed, 2 passed)",
            "test cases: 3 | 2 passed | 1 failed",
            "[ FAIL 1 | WARN 0 | SKIP 0 | PASS 3 ]",
            "3 Tests 1 Failures 0 Ignored",
            "[info] Tests: succeeded 3, failed 1, canceled 0",
            "Total tests run: 3, Passes: 2, Failures: 1, Skips: 0",
            "=== Results: 9 passed and 1 failed (0.5 seconds) ===",
            "passed=3 failed=1",
            "Passed: 3 Failed: 1",
            "❌ 2 tests failed.",
            "smoke: 2 checks failed",
        ] {
            assert!(has_failures(line), "{line}");
        }
    }

    #[test]
    fn a_zero_and_a_sentence_are_not() {
        for line in [
            "Checks: 12, Failures: 0",
            "0 of 10 tests failed",
            "0/10 failed",
            "Passed: 3 Failed: 0",
            "3 passed 0 failed",
            "10 passed, 2 expected failures",
            "known failures: 2",
            "5 passed, 2 xfailed",
            "mirror: attempt 1 failed, trying again",
            "attempt 1 failed",
            "will stop after 3 failures",
            "max failures: 3",
            "fail-under: 90",
            "2 downloads failed",
            "cache: 1 failure",
            "request failed: 404",
            "connection failed (111)",
            "test_fail.py:12: warning",
            "health check failed after 3 seconds",
            "Step 3/9 : RUN make fail",
        ] {
            assert!(!has_failures(line), "{line}");
        }
    }
}
