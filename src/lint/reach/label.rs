//! What the name of a step, target or script says about the tests that it may run.

use crate::lint::check::names::{is_chore_word, says_only_check};
use crate::syntax::name::{has_word, is_in, words};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Tests,
    /// It builds, lints, deploys or the like, or only serves tests.
    Other,
    Unknown,
}

impl Purpose {
    /// That of a place with this name, inside one of this purpose.
    pub fn within(self, name: &str) -> Self {
        const OTHERS: &str = "lint linter format fmt docs doc release wait audit scan label tag \
            comment package image login push bump";
        let words = words(name);
        let serves = |word: &String| is_chore_word(word) || is_in(OTHERS, word);
        let is_joined = name.contains(['&', '+', ',']) || has_word(name, "and");
        // In "Test the installer", the word is a verb.
        let tries_out = words.len() > 1 && words[0] == "test" && name.contains(' ');
        let has_other_end = words.first().is_some_and(serves)
            || (name.contains(' ') && words.last().is_some_and(serves) && !has_word(name, "with"));
        match mentions_tests(name) {
            true if !is_joined && has_other_end => Self::Other,
            true if tries_out && !says_only_check(name) => Self::Unknown,
            true => Self::Tests,
            false if words.iter().any(serves) => Self::Other,
            false => self,
        }
    }
}

pub fn mentions_tests(text: &str) -> bool {
    const WORDS: &str = "test tests testing spec specs e2e pytest unittest runtests tox nox jest \
        vitest mocha playwright cypress rspec ctest nextest gotestsum tarpaulin cibuildwheel";
    has_word(text, WORDS)
}

/// Whether it runs them, and does not only serve them as `generate_test_report` does.
pub fn is_for_tests(name: &str) -> bool {
    Purpose::Unknown.within(name) == Purpose::Tests
}

/// Whether a task of this name, whose commands are not known, may run tests.
pub fn may_be_for_tests(task: &str) -> bool {
    mentions_tests(task)
        || has_word(task, "ci all check checks verify cov cover coverage unit integration")
}
