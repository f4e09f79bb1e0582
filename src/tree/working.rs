//! The files on disk as a git tree. Nothing is written to the repository: not its index, and no
//! copy of a file.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::contents::Difference;
use super::git::{Git, nul_separated};
use crate::input::unreadable;
use crate::process::{cores, in_parallel};
use crate::report::Untrusted;

/// Whether files that git neither tracks nor ignores are part of a tree.
#[derive(Clone, Copy, PartialEq)]
pub enum Untracked {
    Included,
    LeftOut,
}

/// The tree that `git add -A` would give, but for a submodule or nested clone whose files differ
/// from its HEAD. That has the id of its own working tree in place of a commit's.
pub struct WorkingTree {
    pub id: String,
    /// Can read the tree. The repository alone cannot, unless it was committed.
    pub git: Git,
    /// Each submodule and nested clone that is checked out, by its path from the top.
    pub nested: Vec<(PathBuf, WorkingTree)>,
}

impl Git {
    pub fn working_tree(&self, untracked: Untracked) -> Result<WorkingTree, Untrusted> {
        WorkingTree::read(self, untracked, &[])
    }

    /// Makes git look at every tracked file on disk. It writes the index, so it is for a copy.
    pub(super) fn heed_flagged_files(&self) -> Result<(), Untrusted> {
        let git = self.with_config("core.sparseCheckout", "false");
        let listing = git.bytes(["ls-files", "-z", "-v", "--stage"])?;
        clear_flags(&git, nul_separated(&listing).filter_map(IndexEntry::parse)).map(drop)
    }
}

impl WorkingTree {
    /// The `excluded` paths start at the top.
    pub fn read(git: &Git, untracked: Untracked, excluded: &[String]) -> Result<Self, Untrusted> {
        let (staging, index) = git.with_temporary_index()?;
        copy_index(&git.path(["rev-parse", "--git-path", "index"])?, &index)?;
        // In a sparse checkout, git would list a flagged file that is on disk as not flagged.
        let listing = git.with_config("core.sparseCheckout", "false");
        // None needs another's result, and each takes about as long as `git status`.
        let mut calls = vec![
            (&staging, &["add", "--update"][..]),
            (&listing, &["ls-files", "-z", "-v", "--stage"][..]),
        ];
        if untracked == Untracked::Included {
            calls.push((git, &["ls-files", "-z", "--others", "--exclude-standard"]));
        }
        let outputs = in_parallel(&calls, cores(), |(git, words)| git.bytes(*words));
        let outputs = outputs.into_iter().collect::<Result<Vec<_>, _>>()?;
        let entries = || nul_separated(&outputs[1]).filter_map(IndexEntry::parse);
        if clear_flags(&staging, entries())? {
            staging.bytes(["add", "--update"])?;
        }

        // TMPDIR may lie in the project.
        let own = index.parent().and_then(|folder| folder.strip_prefix(git.top()).ok());
        let others = outputs.get(2).into_iter().flat_map(|listing| nul_separated(listing));
        let others = others.filter(|path| own.is_none_or(|own| !as_path(path).starts_with(own)));
        // The only folders that git lists are repositories.
        let (clones, files): (Vec<_>, Vec<_>) = others.partition(|path| path.ends_with(b"/"));
        update_index(&staging, &["--add", "--remove", "--replace", "--stdin"], files)?;

        let submodules = entries().filter(|entry| entry.is_submodule).map(|entry| entry.path);
        let mut folders: Vec<PathBuf> =
            submodules.chain(clones).map(|path| as_path(path).components().collect()).collect();
        folders.dedup();
        let nested = add_nested(&staging, &folders, untracked, excluded)?;
        update_index(&staging, &["--force-remove", "--stdin"], excluded)?;
        Ok(Self { id: staging.text(["write-tree"])?, git: staging, nested })
    }

    /// Adds files although git ignores them.
    pub fn add(&mut self, paths: &[PathBuf]) -> Result<(), Untrusted> {
        if !paths.is_empty() {
            let list = paths.iter().map(|path| path.as_os_str().as_bytes());
            update_index(&self.git, &["--add", "--remove", "--replace", "--stdin"], list)?;
            self.id = self.git.text(["write-tree"])?;
        }
        Ok(())
    }

    /// The paths that differ from a commit. A submodule is listed, and then the files in it.
    pub fn changes_since(&self, commit: &str) -> Result<Vec<Difference>, Untrusted> {
        let mut changes = self.git.differences(commit, &self.id)?;
        for (folder, inner) in &self.nested {
            if changes.iter().any(|change| change.path == *folder && !change.is_new)
                && let Some(old) = self.git.submodule_tree(commit, folder, &inner.git)?
            {
                let inside = inner.changes_since(&old)?.into_iter();
                changes.extend(inside.map(|it| Difference { path: folder.join(it.path), ..it }));
            }
        }
        Ok(changes)
    }

    /// Gives the submodules in a copy of these files what they held at a commit. Ignored files
    /// stay, and no `.git` is written.
    pub fn reset_submodules_in(&self, copy: &Path, commit: &str) -> Result<(), Untrusted> {
        for (folder, inner) in &self.nested {
            let copy = copy.join(folder);
            let old = self.git.submodule_tree(commit, folder, &inner.git)?;
            let Some(old) = old.filter(|_| copy.is_dir() && !copy.is_symlink()) else { continue };
            if old != inner.id {
                let git = inner.git.with_temporary_index()?.0.with_work_tree(&copy);
                git.bytes(["read-tree", &inner.id])?;
                // Otherwise every file would be written again.
                git.call(["update-index", "-q", "--ignore-submodules", "--refresh"], &[0, 1])?;
                git.bytes(["read-tree", "--reset", "-u", "--no-recurse-submodules", &old])?;
                inner.reset_submodules_in(&copy, &old)?;
            }
        }
        Ok(())
    }

    /// Writes some of these files into a copy, as they were when the tree was read.
    pub fn write_into(&self, copy: &Path, paths: &[&Path]) -> Result<(), Untrusted> {
        for (folder, inner) in &self.nested {
            let inside = paths.iter().filter_map(|path| path.strip_prefix(folder).ok());
            let (own, inside): (Vec<_>, Vec<_>) = inside.partition(|it| it.as_os_str().is_empty());
            let copy = copy.join(folder);
            if !own.is_empty() && inside.is_empty() {
                inner.check_out(&copy, "--all", Vec::new())?;
            }
            inner.write_into(&copy, &inside)?;
        }
        let is_own =
            |path: &&&Path| !self.nested.iter().any(|(folder, _)| path.starts_with(folder));
        let list =
            paths.iter().filter(is_own).flat_map(|it| [it.as_os_str().as_bytes(), b"\0"].concat());
        let list: Vec<_> = list.collect();
        if list.is_empty() { Ok(()) } else { self.check_out(copy, "--stdin", list) }
    }

    fn check_out(&self, copy: &Path, which: &str, list: Vec<u8>) -> Result<(), Untrusted> {
        let mut prefix = OsString::from("--prefix=");
        prefix.push(copy.join(""));
        let words = ["checkout-index", "--force", "-z"].map(OsString::from);
        self.git.with_input(list).bytes(words.into_iter().chain([prefix, which.into()])).map(drop)
    }

    /// What stands for these files in an outer tree.
    fn link(&self) -> Result<String, Untrusted> {
        Ok(match self.git.find_commit("HEAD")? {
            Some(head) if self.git.tree_of(&head)? == self.id => head,
            _ => self.id.clone(),
        })
    }
}

/// A line of `ls-files -v --stage`: `TAG MODE ID STAGE<tab>PATH`.
struct IndexEntry<'a> {
    tag: u8,
    is_submodule: bool,
    path: &'a [u8],
    /// All but the tag.
    line: &'a [u8],
}

impl<'a> IndexEntry<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let path = &line[memchr::memchr(b'\t', line)? + 1..];
        let (tag, line) = (line[0], line.get(2..)?);
        Some(Self { tag, is_submodule: line.starts_with(b"160000"), path, line })
    }
}

fn as_path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

fn copy_index(index: &Path, copy: &Path) -> Result<(), Untrusted> {
    let Ok(modified) = index.metadata().and_then(|metadata| metadata.modified()) else {
        return Ok(());
    };
    // git trusts a file's cached state only if the index is newer, so keep its time.
    let copied = fs::copy(index, copy).and_then(|_| fs::File::open(copy)?.set_modified(modified));
    copied.map_err(|error| unreadable("git's index", &error).into())
}

/// `add` and `reset` pass over a file that the index marks as assume-unchanged or skip-worktree.
/// Says whether there was one.
fn clear_flags<'a>(
    git: &Git,
    entries: impl Iterator<Item = IndexEntry<'a>>,
) -> Result<bool, Untrusted> {
    let flagged = entries.filter(|entry| {
        // What a sparse checkout leaves off the disk has not been deleted.
        let exists = || git.top().join(as_path(entry.path)).symlink_metadata().is_ok();
        entry.tag == b'h' || (entry.tag.eq_ignore_ascii_case(&b's') && exists())
    });
    let (lines, paths): (Vec<_>, Vec<_>) = flagged.map(|entry| (entry.line, entry.path)).unzip();
    // Entered anew, they lose their cached size and time, which git has not kept honest.
    update_index(git, &["--index-info"], lines)?;
    // `core.ignoreStat` flags every new entry.
    update_index(git, &["--no-assume-unchanged", "--stdin"], &paths)?;
    Ok(!paths.is_empty())
}

fn add_nested(
    git: &Git,
    folders: &[PathBuf],
    untracked: Untracked,
    excluded: &[String],
) -> Result<Vec<(PathBuf, WorkingTree)>, Untrusted> {
    let read = |folder: &PathBuf| {
        let below = |path| Some(Path::new(path).strip_prefix(folder).ok()?.to_str()?.to_owned());
        let excluded: Vec<_> = excluded.iter().filter_map(below).collect();
        let tree = WorkingTree::read(&git.nested(folder)?, untracked, &excluded);
        Some(tree.and_then(|tree| {
            let mut entry = OsString::from(format!("160000 {}\t", tree.link()?));
            entry.push(folder);
            Ok((entry.into_encoded_bytes(), (folder.clone(), tree)))
        }))
    };
    let trees = in_parallel(folders, cores(), read).into_iter().flatten();
    let (entries, nested): (Vec<_>, Vec<_>) = trees.collect::<Result<_, Untrusted>>()?;
    update_index(git, &["--index-info"], entries)?;
    Ok(nested)
}

/// An empty list costs no call.
fn update_index<T: AsRef<[u8]>>(
    git: &Git,
    flags: &[&str],
    list: impl IntoIterator<Item = T>,
) -> Result<(), Untrusted> {
    let input: Vec<u8> = list.into_iter().flat_map(|it| [it.as_ref(), b"\0"].concat()).collect();
    if input.is_empty() {
        return Ok(());
    }
    git.with_input(input).bytes(["update-index", "-z"].iter().chain(flags)).map(drop)
}
