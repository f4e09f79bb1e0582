//! Pull requests and their reviews.

use serde::Deserialize;

use super::Sha;

#[derive(Debug, Deserialize)]
pub struct Pull {
    pub number: u64,
    pub state: String,
    pub head: Side,
    pub base: Side,
    stack: Option<Stack>,
    /// False when it has conflicts, and absent while GitHub finds out. Rows of a list lack it.
    pub mergeable: Option<bool>,
    merged: Option<bool>,
    pub merged_at: Option<String>,
    /// [`Pull::test_merge`] until the merge, and then [`Pull::landed`].
    merge_commit_sha: Option<String>,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn is_merged(&self) -> bool {
        self.merged.unwrap_or(self.merged_at.is_some())
    }

    /// The branch whose rules it must meet. Each layer of a stack meets those of the stack's base.
    pub fn ruling_branch(&self) -> &str {
        self.stack.as_ref().map_or(&self.base.branch, |stack| &stack.base.branch)
    }

    pub fn has_conflicts(&self) -> bool {
        self.is_open() && self.mergeable == Some(false)
    }

    /// The head merged into the base, on which some CI services report.
    pub fn test_merge(&self) -> Option<Sha> {
        let exists = self.is_open() && !self.has_conflicts();
        self.merge_commit_sha.clone().filter(|_| exists)?.try_into().ok()
    }

    /// The merge commit, the squash, or the last rebased commit.
    pub fn landed(&self) -> Option<Sha> {
        self.merge_commit_sha.clone().filter(|_| self.is_merged())?.try_into().ok()
    }
}

#[derive(Debug, Deserialize)]
struct Stack {
    base: StackBase,
}

#[derive(Debug, Deserialize)]
struct StackBase {
    #[serde(rename = "ref")]
    branch: String,
}

#[derive(Debug, Deserialize)]
pub struct Side {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: Sha,
}

#[derive(Debug, Deserialize)]
pub struct Review {
    /// `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED`, `PENDING` or `DISMISSED`.
    pub state: String,
    pub user: Option<User>,
    /// GitHub may move it to a newer head than the one that was reviewed.
    pub commit_id: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct User {
    pub login: String,
}
