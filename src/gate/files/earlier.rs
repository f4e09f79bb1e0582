//! What the files of now are compared with: a commit, or a snapshot.

use std::path::{Path, PathBuf};

use crate::report::Untrusted;

/// The files as they were before the work. Paths are absolute, with links resolved.
pub trait Earlier {
    /// Every file that may have changed and that git does not ignore.
    fn candidates(&self) -> Result<Vec<PathBuf>, Untrusted>;

    /// One answer per file.
    fn compare(&self, files: &[&Path]) -> Result<Vec<Change>, Untrusted>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    New,
    /// An old file that the path did not lead to before.
    Moved,
    /// Git has no record of it, since it is ignored.
    PresumedNew,
    /// Git has no record of it, and it is older than the commit.
    Older,
    Edited,
    None,
    Unknown(String),
}
