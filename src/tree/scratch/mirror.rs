//! Writable stand-ins for folders of the user's that a command may only read.
//!
//! Near its top a mirror has folders of its own, and copies of small files. All else is a link to
//! the original, so nearly everything can be read, and most of what a tool adds can be written.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::copier::mark_unread;
use super::removal::remove;

/// The most entries of one tool's folder, and of all those in one shared folder together.
const PER_TOOL: usize = 100;
const PER_SHARED_FOLDER: usize = 3000;
const PER_STORE: usize = 100_000;

/// The largest file that is copied. In a store, only locks and lists are written again.
const SMALL_FILE: u64 = 256 << 10;
const SMALL_IN_STORE: u64 = 1 << 10;

#[derive(Default)]
pub struct Mirror(BTreeMap<PathBuf, Entry>);

enum Entry {
    Folder,
    Copy(PathBuf),
    Link(PathBuf),
}

impl Mirror {
    /// An empty folder. Like all that is added first, it wins over what is added later.
    pub fn add_empty(&mut self, place: &Path) {
        self.0.entry(place.to_owned()).or_insert(Entry::Folder);
    }

    /// A package store, in all its depth, so that packages can be added beside those it has.
    pub fn add_store(&mut self, real: &Path, place: &Path, left_out: &[&str]) {
        left_out.iter().for_each(|name| self.add_empty(&place.join(name)));
        self.add_tree(real, place, PER_STORE, SMALL_IN_STORE);
    }

    /// A folder that many tools share, such as HOME. `is_written` picks theirs by name.
    pub fn add_shared(&mut self, real: &Path, place: &Path, is_written: fn(&str) -> bool) {
        self.add_empty(place);
        let limit = self.0.len() + PER_SHARED_FOLDER;
        for name in names(real, PER_STORE).unwrap_or_default() {
            let (real, place) = (real.join(&name), place.join(&name));
            if self.0.contains_key(&place) {
                continue;
            }
            let has_room = self.0.len() < limit;
            if has_room && real.is_dir() && is_written(&name.to_string_lossy()) {
                self.add_tree(&real, &place, PER_TOOL, SMALL_FILE);
            } else {
                self.0.insert(place, Entry::of(real, if has_room { SMALL_FILE } else { 0 }));
            }
        }
    }

    fn add_tree(&mut self, real: &Path, place: &Path, mut budget: usize, small: u64) {
        let mut waiting = VecDeque::from([(real.to_owned(), place.to_owned())]);
        while let Some((folder, place)) = waiting.pop_front() {
            let is_top = folder == real;
            let names = names(&folder, if is_top { PER_STORE } else { budget });
            let Some(names) = names.filter(|names| is_top || !is_package(&folder, names)) else {
                let entry = if folder.exists() { Entry::Link(folder) } else { Entry::Folder };
                self.0.insert(place, entry);
                continue;
            };
            for name in names {
                let (real, place) = (folder.join(&name), place.join(&name));
                budget = budget.saturating_sub(1);
                if self.0.contains_key(&place) {
                    continue;
                }
                if real.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                    waiting.push_back((real, place));
                } else {
                    self.0.insert(place, Entry::of(real, if budget > 0 { small } else { 0 }));
                }
            }
            self.0.insert(place, Entry::Folder);
        }
    }

    /// Makes what is missing. What a run has added stays, so that a cache is cold only once.
    pub fn renew(&self) -> io::Result<()> {
        // A folder comes before what it holds, so nothing is made through a link.
        for (place, entry) in &self.0 {
            let found = place.symlink_metadata().ok();
            match entry {
                Entry::Folder if !found.as_ref().is_some_and(fs::Metadata::is_dir) => {
                    remove(place)?;
                    fs::create_dir_all(place)?;
                }
                _ if found.is_some() => {}
                Entry::Folder => {}
                Entry::Link(real) => symlink(real, place)?,
                // One that has just gone, or that the user may not read, is no loss.
                Entry::Copy(real) => {
                    let _ =
                        fs::copy(real, place).and_then(|_| mark_unread(place, &real.metadata()?));
                }
            }
        }
        Ok(())
    }
}

impl Entry {
    /// A file that only its owner may read stays in its one place, and so does a program.
    fn of(real: PathBuf, small: u64) -> Self {
        let is_copied = real.symlink_metadata().is_ok_and(|file| {
            let mode = file.permissions().mode();
            let is_plain = mode & 0o044 != 0 && mode & 0o111 == 0;
            file.is_file() && (file.len() == 0 || (is_plain && file.len() <= small))
        });
        if is_copied { Self::Copy(real) } else { Self::Link(real) }
    }
}

/// What a folder holds, unless that is more than `most`.
fn names(folder: &Path, most: usize) -> Option<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).ok()?.flatten().take(most + 1);
    let mut names: Vec<PathBuf> = entries.map(|entry| entry.file_name().into()).collect();
    names.sort_unstable();
    (names.len() <= most).then_some(names)
}

/// Something installed. It is only read, and its programs find their files by their real path.
fn is_package(folder: &Path, names: &[PathBuf]) -> bool {
    let marks = [".git", "bin", "Cargo.toml", "package.json", "node_modules"].map(Path::new);
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    // Go keeps a module in `NAME@VERSION`, and its downloads in `@v`.
    name.find("@v").is_some_and(|at| at > 0) || names.iter().any(|name| marks.contains(&&**name))
}
