//! Asks a remote itself, since the local record of it can be old or wrong. No ref here is moved.

use super::git::Git;
use crate::report::Untrusted;
use crate::report::codes::gates::REMOTE_UNREADABLE;
use crate::report::codes::general::GIT_FAILED;

pub struct Remote<'a> {
    pub git: &'a Git,
    pub name: String,
}

impl Remote<'_> {
    /// The commit that a full ref, such as `refs/heads/main`, has there now. It is fetched.
    pub fn tip(&self, reference: &str) -> Result<String, Untrusted> {
        let listed = self.list(&[], &[reference])?;
        let Some((commit, _)) = listed.into_iter().find(|(_, name)| name == reference) else {
            let branch = reference.trim_start_matches("refs/heads/");
            let message = format!("the remote `{}` has no branch `{branch}`", self.name);
            return Err(REMOTE_UNREADABLE.because(message).help("check the branch's name").into());
        };
        self.fetch(&[&commit])?;
        Ok(commit)
    }

    /// Whether any branch or tag there holds the commit.
    pub fn holds(&self, commit: &str) -> Result<bool, Untrusted> {
        let listed = self.list(&["--heads", "--tags"], &[])?;
        let tips: Vec<_> = listed.iter().map(|(id, _)| id.as_str()).collect();
        let is_reached = || {
            let excluded: String = tips.iter().map(|tip| format!("^{tip}\n")).collect();
            let arguments = ["rev-list", "-1", commit, "--ignore-missing", "--stdin"];
            self.git.with_input(excluded).text(arguments).map(|rest| rest.is_empty())
        };
        if tips.contains(&commit) || is_reached()? {
            return Ok(true);
        }
        // Someone may have pushed on top of it.
        self.fetch(&tips)?;
        is_reached()
    }

    /// Gets commits with their history.
    pub fn fetch(&self, commits: &[&str]) -> Result<(), Untrusted> {
        if commits.is_empty() {
            return Ok(());
        }
        let quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance"];
        let rest = ["--no-recurse-submodules", "--refmap=", "--stdin", "--", &self.name];
        let git = self.git.with_input(commits.join("\n") + "\n");
        let fetched = git.bytes(["fetch"].iter().chain(&quietly).chain(&rest));
        fetched.map(drop).map_err(|doubt| self.unreadable(doubt))
    }

    /// Ids with the names of their refs.
    fn list(&self, flags: &[&str], patterns: &[&str]) -> Result<Vec<(String, String)>, Untrusted> {
        let arguments = [&["ls-remote"], flags, &["--", &self.name], patterns].concat();
        let listing = self.git.text(arguments).map_err(|doubt| self.unreadable(doubt))?;
        let rows = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(rows.map(|(id, name)| (id.to_owned(), name.to_owned())).collect())
    }

    fn unreadable(&self, doubt: Untrusted) -> Untrusted {
        if !doubt.reason().is(&GIT_FAILED) {
            return doubt;
        }
        REMOTE_UNREADABLE.because(format!("`{}` could not be asked: {doubt}", self.name)).into()
    }
}
