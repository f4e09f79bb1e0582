//! The ways in which a run can differ from a green one. A world is a list of them, applied in order.

use std::path::{Path, PathBuf};

use super::document::Leaf;
use super::proxy::Mode;
use super::shim::Tampering;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// The files that `--plant` changed.
    Plant,
    File(PathBuf, Damage),
    /// Every file that a glob found is absent.
    Vanish(Vec<PathBuf>),
    /// Set to this value, or removed.
    Key(PathBuf, Leaf, Option<String>),
    Rename(PathBuf),
    /// Set to this value, or unset.
    Variable(String, Option<String>),
    Service(String, Mode),
    /// The program is not on PATH.
    Hide(String),
    Tamper(Tampering),
    Symlink,
    Offline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Damage {
    Absent,
    Empty,
    CutOff,
    /// With junk before it.
    Junk,
    /// With junk before it, and the check's own text after it, which holds the words it forbids.
    Spoiled,
    Grown,
}

/// What linters, formatters and parsers object to.
pub const JUNK: &str = "<<<<<<< ours\n\t\"open quote é \r\n";
pub const LONG_LINE: usize = 300;
pub const GROWN_SIZE: u64 = 64 << 20;

/// The new name keeps nothing of the old one at its start, so that `src*` no longer finds it.
pub const RENAMED: &str = "renamed-";

pub fn renamed(folder: &Path) -> PathBuf {
    let mut name = std::ffi::OsString::from(RENAMED);
    name.push(folder.file_name().unwrap_or_default());
    folder.with_file_name(name)
}

impl Change {
    /// The one file that it edits.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path, _) | Self::Key(path, ..) => Some(path),
            _ => None,
        }
    }

    pub fn tampering(&self) -> Option<&Tampering> {
        if let Self::Tamper(tampering) = self { Some(tampering) } else { None }
    }

    /// Whether this fault removes or replaces the file.
    pub fn breaks_file(&self, file: &Path) -> bool {
        match self {
            Self::File(path, _) => path == file,
            Self::Vanish(paths) => paths.iter().any(|path| path == file),
            _ => false,
        }
    }
}
