//! How commits are related, and what they hold.

use super::git::Git;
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

    /// A commit for a trial merge or a snapshot. It is not synced, and needs no identity or key.
    pub fn trial_commit(&self, tree: &str, parent: Option<&str>) -> Result<String, Untrusted> {
        let roles = ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"];
        let named = |git: Git, role| git.with_var(&format!("GIT_{role}"), "truegreen");
        let git = roles.into_iter().fold(self.with_config("core.fsync", "none"), named);
        let parent = parent.into_iter().flat_map(|parent| ["-p", parent]);
        git.text(["commit-tree", "--no-gpg-sign", "-m", "trial", tree].into_iter().chain(parent))
    }

    pub fn tree_of(&self, commit: &str) -> Result<String, Untrusted> {
        self.text(["rev-parse", "--verify", "--end-of-options", &format!("{commit}^{{tree}}")])
    }
}

/// Whether a text is the full id of a commit or a tree.
pub fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A commit as messages give it.
pub fn abbreviated(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
