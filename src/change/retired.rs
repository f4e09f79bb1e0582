//! A test that failed at the base only for a name that an earlier commit took out of the code. To
//! follow that rename is not to bend the test.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::assertions::reached;
use super::blame::Ending;
use super::code::source_files;
use super::diff::Change;
use super::file::Age;
use super::inquiry::Subject;
use super::results::TestResult;
use super::sources::Written;
use crate::report::Untrusted;

/// How far back the rename may lie.
const MOST_COMMITS: &str = "50";
/// Each costs two calls of git.
const MOST_NAMES: usize = 16;

pub struct RetiredNames<'a> {
    change: &'a Change,
    asked: HashMap<String, bool>,
}

impl<'a> RetiredNames<'a> {
    pub fn of(change: &'a Change) -> Self {
        Self { change, asked: HashMap::new() }
    }

    pub fn excuse(
        &mut self,
        Subject { test, blame, shown, .. }: &Subject<'_>,
    ) -> Result<bool, Untrusted> {
        let has_thrown = shown.old_on_old == TestResult::Failed && blame.ending == Ending::Thrown;
        test.written.filter(|_| has_thrown).map_or(Ok(false), |(old, new)| self.explain(old, new))
    }

    /// Whether the new form has all of the old, and each of its assertions, but for such names.
    fn explain(&mut self, old: Written<'_>, new: Written<'_>) -> Result<bool, Untrusted> {
        let dropped = old.tokens().iter().filter(|it| !new.tokens().contains(it));
        let dropped: BTreeSet<&str> = dropped.map(|it| &**it).collect();
        let mut rest = new.tokens().iter();
        let mut kept = old.tokens().iter().filter(|it| !dropped.contains(&***it));
        if dropped.is_empty() || !kept.all(|token| rest.any(|it| it == token)) {
            return Ok(false);
        }
        let sources = self.change.sources()?;
        let after = reached(sources, Age::New, new);
        let keeps_assertions = reached(sources, Age::Old, old).iter().all(|old| {
            after.iter().any(|new| {
                let mut pairs = old.tokens.iter().zip(&new.tokens);
                old.tokens.len() == new.tokens.len()
                    && pairs.all(|(from, to)| from == to || dropped.contains(&**from))
            })
        });
        if !keeps_assertions {
            return Ok(false);
        }
        for name in dropped {
            if !self.has(name)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn has(&mut self, name: &str) -> Result<bool, Untrusted> {
        if !self.asked.contains_key(name) && self.asked.len() < MOST_NAMES {
            let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            let is_retired = is_name && !self.is_in_code(name)? && self.was_in_code(name)?;
            self.asked.insert(name.to_owned(), is_retired);
        }
        Ok(self.asked.get(name) == Some(&true))
    }

    fn is_in_code(&self, name: &str) -> Result<bool, Untrusted> {
        let paths = self.change.tree.git.ask(["grep", "--untracked", "-zIlwF", name])?;
        let paths = paths.iter().flat_map(|it| it.split_terminator('\0')).map(PathBuf::from);
        Ok(source_files(self.change, paths.collect()).next().is_some())
    }

    /// A name that only a test ever had was written first, and the code still owes it.
    fn was_in_code(&self, name: &str) -> Result<bool, Untrusted> {
        let git = &self.change.tree.git;
        let commits = git.text(["rev-list", "-n", MOST_COMMITS, &self.change.commit])?;
        let word = format!("-G(^|[^[:alnum:]_]){name}([^[:alnum:]_]|$)");
        let search = ["diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--name-only", &word];
        let paths = git.with_input(commits + "\n").path_list(search)?;
        Ok(source_files(self.change, paths).next().is_some())
    }
}
