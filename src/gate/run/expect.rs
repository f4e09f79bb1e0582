//! `--expect`: a line of output as the evidence of a check that is no test runner.

use std::fmt;
use std::str::FromStr;

use regex::Regex;

use crate::gate::flags::written_as_text;
use crate::process::LineReader;
use crate::report::words::shorten;

#[derive(Clone)]
pub struct Pattern(Regex);

written_as_text!(Pattern, "A regular expression, tried on each line of output.");

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err("an empty pattern matches anything; for a quiet check use --silent".into());
        }
        Regex::new(text).map(Self).map_err(|error| error.to_string())
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The best line so far. Later variants are better.
#[derive(Clone, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Match {
    #[default]
    None,
    /// The line matches, and its `count` is not above 0.
    CountedNothing(String),
    Evidence(String),
}

pub struct Search {
    pattern: Regex,
    has_count: bool,
    pub best: Match,
}

impl Search {
    pub fn new(pattern: &Pattern) -> Self {
        let has_count = pattern.0.capture_names().any(|name| name == Some("count"));
        Self { pattern: pattern.0.clone(), has_count, best: Match::None }
    }
}

impl LineReader for Search {
    fn line(&mut self, line: &str) {
        if matches!(self.best, Match::Evidence(_)) || !self.pattern.is_match(line) {
            return;
        }
        let is_evidence = !self.has_count
            || self
                .pattern
                .captures_iter(line)
                .filter_map(|groups| groups.name("count"))
                .any(|count| is_positive(count.as_str()));
        let line = shorten(line.trim(), 200);
        self.best = if is_evidence { Match::Evidence(line) } else { Match::CountedNothing(line) };
    }
}

/// Digits, perhaps grouped as in `1,204`, that are not all 0.
fn is_positive(count: &str) -> bool {
    count.chars().all(|c| c.is_ascii_digit() || ",._ ".contains(c))
        && count.contains(|c| ('1'..='9').contains(&c))
}
