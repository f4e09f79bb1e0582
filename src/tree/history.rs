//! How commits are related, and what they hold.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::Git;
use crate::report::Untrusted;
use crate::report::codes::gates::SHALLOW;

impl Git {
    /// The newest commit that both hold. A shallow clone cannot say that there is none.
    pub fn common_ancestor(&self, one: &str, other: &str) -> Result<Option<String>, Untrusted> {
        let ancestor = self.ask(["merge-base", one, other])?;
        if ancestor.is_none() && self.text(["rev-parse", "--is-shallow-repository"])? == "true" {
            let pair = format!("{} and {}", abbreviated(one), abbreviated(other));
            let message = format!("this shallow clone does not show how {pair} are related");
            return Err(SHALLOW.because(message).into());
        }
        Ok(ancestor)
    }

    pub fn tree_of(&self, commit: &str) -> Result<String, Untrusted> {
        self.text(["rev-parse", "--verify", "--end-of-options", &format!("{commit}^{{tree}}")])
    }

    /// The paths, from the top, that a call with `-z` prints.
    pub fn path_list<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<Vec<PathBuf>, Untrusted> {
        let output = self.bytes(arguments)?;
        let names = output.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }
}

/// A commit as messages give it.
pub fn abbreviated(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
