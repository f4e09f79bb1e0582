use std::path::{Path, PathBuf};

/// The folders that confinement is about. All exist, and none goes through a link.
pub struct Bounds<'a> {
    pub project: &'a Path,
    /// Commands may write to it, and beside it.
    pub copy: &'a Path,
    /// Holds the copy, and whatever else truegreen provides.
    pub root: &'a Path,
    /// A second folder in `root` that commands may write to.
    pub writable: &'a Path,
    /// The entries at the project's top with no tracked file, if git can tell. Where the project's
    /// path cannot lead to the copy, commands may read no other: they would judge the wrong files.
    pub untracked: Option<&'a [PathBuf]>,
}

impl Bounds<'_> {
    pub(super) fn writable_folders(&self) -> [&Path; 2] {
        [self.copy.parent().unwrap_or(self.copy), self.writable]
    }
}
