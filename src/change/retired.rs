//! A test that failed at the base only for a name that an earlier commit took out of the code. To
//! follow that rename is not to bend the test.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use super::blame::Ending;
use super::code::{source_files, sources_with};
use super::diff::Change;
use super::inquiry::Subject;
use super::results::TestResult;
use super::sources::Written;
use crate::report::Untrusted;

/// How far back the rename may lie.
const MOST_COMMITS: &str = "50";
/// Each costs a few calls of git.
const MOST_NAMES: usize = 16;

pub struct RetiredNames<'a> {
    change: &'a Change,
    asked: HashMap<(String, String), bool>,
    commits: OnceCell<Result<String, Untrusted>>,
}

impl<'a> RetiredNames<'a> {
    pub fn of(change: &'a Change) -> Self {
        Self { change, asked: HashMap::new(), commits: OnceCell::new() }
    }

    pub fn excuse(
        &mut self,
        Subject { test, blame, shown, .. }: &Subject<'_>,
    ) -> Result<bool, Untrusted> {
        let has_thrown = shown.old_on_old == TestResult::Failed && blame.ending == Ending::Thrown;
        test.written.filter(|_| has_thrown).map_or(Ok(false), |(old, new)| self.explain(old, new))
    }

    /// Whether all that the new form does is to put the code's names for those that it has lost.
    fn explain(&mut self, old: Written<'_>, new: Written<'_>) -> Result<bool, Untrusted> {
        let pairs = old.tokens().iter().zip(new.tokens()).filter(|(from, to)| from != to);
        let pairs: BTreeSet<_> =
            pairs.map(|(from, to)| (from.to_string(), to.to_string())).collect();
        if pairs.is_empty() || old.tokens().len() != new.tokens().len() {
            return Ok(false);
        }
        for pair in pairs {
            if !self.is_rename(pair)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_rename(&mut self, pair: (String, String)) -> Result<bool, Untrusted> {
        let is_name = |it: &str| {
            it.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && it.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        if !self.asked.contains_key(&pair) && self.asked.len() < MOST_NAMES {
            let (from, to) = &pair;
            let is_rename = (is_name(from) && is_name(to))
                && (self.is_in_code(to)? && !self.is_in_code(from)?)
                && self.was_in_code(from)?;
            self.asked.insert(pair.clone(), is_rename);
        }
        Ok(self.asked.get(&pair) == Some(&true))
    }

    fn is_in_code(&self, name: &str) -> Result<bool, Untrusted> {
        Ok(sources_with(self.change, [name])?.next().is_some())
    }

    /// A name that only a test ever had was written first, and the code still owes it.
    fn was_in_code(&self, name: &str) -> Result<bool, Untrusted> {
        let git = &self.change.tree.git;
        let list = || git.text(["rev-list", "-n", MOST_COMMITS, &self.change.commit]);
        let commits = self.commits.get_or_init(list).clone()?;
        let word = format!("-G(^|[^[:alnum:]_]){name}([^[:alnum:]_]|$)");
        let search = ["diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--name-only", &word];
        let paths = git.with_input(commits + "\n").path_list(search)?;
        Ok(source_files(self.change, paths).next().is_some())
    }
}
