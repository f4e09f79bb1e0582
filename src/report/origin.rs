//! Where the paths of a report count from.

use std::path::{Component, Path, PathBuf};

/// Items give paths from the working directory, and GitHub wants them from the repository's top.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub top: PathBuf,
    pub dir: PathBuf,
    /// The file that stands for a problem which is in none: the config, or the workflow.
    pub anchor: Option<PathBuf>,
}

impl Origin {
    /// A path of an item, from the top. One that leads out of the repository has no such form.
    pub fn below_top(&self, path: impl AsRef<Path>) -> Option<String> {
        let mut whole = PathBuf::new();
        for part in self.dir.join(path).components() {
            match part {
                Component::ParentDir => whole.pop().then_some(())?,
                Component::CurDir => {}
                part => whole.push(part),
            }
        }
        let inner = whole.strip_prefix(&self.top).ok().filter(|inner| inner.is_relative())?;
        Some(inner.to_string_lossy().into_owned()).filter(|inner| !inner.is_empty())
    }
}
