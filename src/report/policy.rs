//! The exceptions that a user states, and `--strict`.

use std::str::FromStr;

use derive_more::Display;
use schemars::JsonSchema;
use serde::Deserialize;
use wildmatch::WildMatch;

use super::{Item, secrets};

/// How leniently a ledger is closed.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub allow: Vec<Allowance>,
    pub allow_empty: Option<Explanation>,
    pub strict: bool,
}

/// The reason that a user gives for an exception. It is never blank.
#[derive(Clone, Debug, Display, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Explanation(String);

impl TryFrom<String> for Explanation {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl FromStr for Explanation {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            "" => Err("an exception needs a reason, which the report shows"),
            text => Ok(Self(text.to_owned())),
        }
    }
}

/// One `--allow NAME=REASON`.
#[derive(Clone, Debug, PartialEq)]
pub struct Allowance {
    pub pattern: String,
    pub reason: Explanation,
    /// The one item of an earlier report that a person has accepted. Its name is then no pattern.
    pub only: Option<Item>,
}

impl Allowance {
    pub fn excuses(&self, item: &Item) -> bool {
        let is_same = |only: &Item| {
            (only.status, &only.path, &only.suite) == (item.status, &item.path, &item.suite)
        };
        self.only.as_ref().is_none_or(is_same) && self.covers(&item.name)
    }

    /// Only `*` and `?` are special, because test names are full of brackets and braces.
    pub fn covers(&self, name: &str) -> bool {
        if self.only.is_some() {
            return secrets::mask(name) == self.pattern;
        }
        WildMatch::new(&self.pattern).matches(name)
    }
}

impl FromStr for Allowance {
    type Err = &'static str;

    /// Splits at the first `=` outside brackets, so `test_sum[n=1]=slow` names the whole test.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut depth = 0_usize;
        let outside_brackets = text.find(|c| {
            match c {
                '[' | '(' | '{' => depth += 1,
                ']' | ')' | '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            c == '=' && depth == 0
        });
        let split = outside_brackets.or_else(|| text.find('=')).filter(|at| *at > 0);
        let at =
            split.ok_or("write it as NAME=REASON, such as 'tests/test_gpu.py*=no GPU here'")?;
        Ok(Self { pattern: text[..at].to_owned(), reason: text[at + 1..].parse()?, only: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, name: &str) -> bool {
        format!("{pattern}=why").parse::<Allowance>().unwrap().covers(name)
    }

    #[test]
    fn only_stars_and_question_marks_are_special() {
        assert!(covers("tests/*::test_?", "tests/deep/a.py::test_é"));
        assert!(covers("test_sum[n=1]", "test_sum[n=1]"));
        assert!(covers("*ab", "aab"));
        assert!(covers("a**", "a"));
        assert!(!covers("test_sum[12]", "test_sum1"));
        assert!(!covers("test_sum", "test_sum_more"));
        assert!(!covers("*gpu", "gpu_test"));
    }

    #[test]
    fn an_exception_needs_a_name_and_a_reason() {
        for text in ["name", "name=", "name=  ", "=why"] {
            assert!(text.parse::<Allowance>().is_err(), "{text}");
        }
        assert_eq!("a=CI=1 only".parse::<Allowance>().unwrap().reason.to_string(), "CI=1 only");
    }
}
