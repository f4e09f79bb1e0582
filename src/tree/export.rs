//! The files of a commit in a temporary folder, to be read and never run.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use super::contents::Entry;
use super::git::{Git, private_folder};
use super::history::abbreviated;
use crate::input::{MIB, unreadable};
use crate::report::Untrusted;
use crate::report::codes::general::GIT_FAILED;

/// About the most bytes that are held at once.
const BATCH: u64 = 8 * MIB;

/// It has the regular files as git stores them: no link or submodule, and no filter is run.
pub struct Export {
    git: Git,
    folder: TempDir,
    /// The id of each file that is there.
    written: HashMap<PathBuf, String>,
}

impl Export {
    pub fn new(git: &Git) -> Result<Self, Untrusted> {
        let folder = private_folder()?;
        // It keeps the rules of a repository around the temporary folder from applying.
        fs::create_dir(folder.path().join(".git"))
            .map_err(|error| unreadable("a temporary folder", &error))?;
        Ok(Self { git: git.with_var("GIT_NO_LAZY_FETCH", "1"), folder, written: HashMap::new() })
    }

    pub fn top(&self) -> &Path {
        self.folder.path()
    }

    /// Makes it hold those files of `commit` that are wanted, by their path and size.
    pub fn show(
        &mut self,
        commit: &str,
        is_wanted: impl Fn(&str, u64) -> bool,
    ) -> Result<(), Untrusted> {
        let failed = |error: std::io::Error| unreadable("a temporary folder", &error);
        let lacking =
            || GIT_FAILED.because(format!("this clone lacks files of {}", abbreviated(commit)));
        let mut blobs = self.git.entries(&["-r", "--long"], commit, None)?;
        blobs.retain(|blob| is_safe(blob) && is_wanted(&blob.path.to_string_lossy(), blob.size));
        let ids = blobs.iter().map(|blob| (blob.path.clone(), blob.id.clone())).collect();
        let before = std::mem::replace(&mut self.written, ids);
        for path in before.keys().filter(|path| !self.written.contains_key(*path)) {
            let file = self.top().join(path);
            fs::remove_file(&file).map_err(failed)?;
            // A file may take the name of a folder that is now empty.
            file.ancestors().skip(1).take_while(|it| fs::remove_dir(it).is_ok()).for_each(drop);
        }
        blobs.retain(|blob| before.get(&blob.path) != Some(&blob.id));
        let mut bytes = 0;
        let fits = |_: &Entry, next: &Entry| {
            bytes = if bytes > BATCH { 0 } else { bytes + next.size.max(1) };
            bytes > 0
        };
        for batch in blobs.chunk_by(fits) {
            let contents = self.git.read_files(batch.iter().map(|it| (commit, &*it.path)))?;
            for (blob, content) in batch.iter().zip(contents) {
                let (file, content) = (self.top().join(&blob.path), content.ok_or_else(lacking)?);
                file.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
                fs::write(file, content).map_err(failed)?;
            }
        }
        Ok(())
    }
}

/// Whether it is a regular file, and its path stays inside the folder and out of any `.git`.
fn is_safe(entry: &Entry) -> bool {
    let is_plain =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    entry.mode.starts_with("100")
        && entry.path.components().all(is_plain)
        && entry.path.to_str().is_some_and(|path| !path.contains(['\n', '\r']))
}
