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
    project: PathBuf,
    before: HashMap<PathBuf, Option<Fingerprint>>,
}

impl Guard {
    pub fn new(project: &Path) -> Self {
        Self { project: project.to_owned(), before: look(project).collect() }
    }

    /// A path that was written, made or removed.
    pub fn first_change(&self) -> Option<PathBuf> {
        let now: HashMap<_, _> = look(&self.project).collect();
        let written = now.iter().filter(|(path, state)| self.before.get(*path) != Some(state));
        let removed = self.before.keys().filter(|path| !now.contains_key(*path));
        written.map(|(path, _)| path).chain(removed).min().cloned()
    }
}

/// Folders have no fingerprint, since what they hold speaks for them.
fn look(project: &Path) -> impl Iterator<Item = (PathBuf, Option<Fingerprint>)> {
    // `truegreen ... >log` writes to the project on purpose.
    let own_output = [rustix::stdio::stdout(), rustix::stdio::stderr()].map(|stream| {
        let file = std::fs::File::from(stream.try_clone_to_owned().ok()?);
        file.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
    });
    let tops = WATCHED_IN_GIT.map(|name| project.join(".git").join(name));
    let walks = tops.into_iter().chain([project.to_owned()]).flat_map(|top| {
        let is_watched = |name: &std::ffi::OsStr| name != ".git" && !is_left_out(name);
        WalkDir::new(top).into_iter().filter_entry(move |entry| is_watched(entry.file_name()))
    });
    walks.flatten().filter_map(move |entry| {
        let metadata = entry.path().symlink_metadata().ok()?;
        let is_steady =
            metadata.is_dir() || own_output.contains(&Some((metadata.dev(), metadata.ino())));
        Some((entry.into_path(), (!is_steady).then(|| Fingerprint::from(&metadata))))
    })
}
