//! Notices a change to the user's tree, where nothing can prevent one.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::copier::is_left_out;
use crate::tree::Fingerprint;

/// Of `.git`, only what an editor's background fetch and status leave alone.
const WATCHED_IN_GIT: [&str; 4] = ["HEAD", "config", "refs/heads", "refs/tags"];

pub struct Guard {
    /// Each with all that is below it.
    watched: Vec<PathBuf>,
    before: HashMap<PathBuf, Option<Fingerprint>>,
}

impl Guard {
    pub fn of_everything(project: &Path) -> Self {
        Self::of(project, [project])
    }

    /// Watches these paths of the project, and its branches.
    pub fn of(project: &Path, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let mut watched = WATCHED_IN_GIT.map(|name| project.join(".git").join(name)).to_vec();
        watched.extend(paths.into_iter().map(|path| project.join(path)));
        Self { before: look(&watched).collect(), watched }
    }

    /// A path that was written, made or removed.
    pub fn first_change(&self) -> Option<PathBuf> {
        let now: HashMap<_, _> = look(&self.watched).collect();
        let written = now.iter().filter(|(path, state)| self.before.get(*path) != Some(state));
        let removed = self.before.keys().filter(|path| !now.contains_key(*path));
        written.map(|(path, _)| path).chain(removed).min().cloned()
    }
}

/// Folders have no fingerprint, since what they hold speaks for them.
fn look(tops: &[PathBuf]) -> impl Iterator<Item = (PathBuf, Option<Fingerprint>)> {
    // `truegreen ... >log` writes to the project on purpose.
    let own_output = [rustix::stdio::stdout(), rustix::stdio::stderr()].map(|stream| {
        let file = std::fs::File::from(stream.try_clone_to_owned().ok()?);
        file.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
    });
    let walks = tops.iter().flat_map(|top| {
        let is_watched = |name: &std::ffi::OsStr| name != ".git" && !is_left_out(name);
        WalkDir::new(top)
            .follow_root_links(false)
            .into_iter()
            .filter_entry(move |entry| is_watched(entry.file_name()))
    });
    walks.flatten().filter_map(move |entry| {
        let metadata = entry.path().symlink_metadata().ok()?;
        let is_steady =
            metadata.is_dir() || own_output.contains(&Some((metadata.dev(), metadata.ino())));
        Some((entry.into_path(), (!is_steady).then(|| Fingerprint::from(&metadata))))
    })
}
