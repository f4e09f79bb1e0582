//! Copies files with their modes and times. Never by a hard link, which would write through.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};

use super::relocation::Relocation;
use crate::process::Context;
use crate::report::Untrusted;
use crate::report::codes::scratch::NO_COPY;
use crate::tree::Fingerprint;

pub struct Copier {
    pub from: PathBuf,
    pub to: PathBuf,
    /// Set where the copy cannot be shown at the project's own path.
    pub relocation: Option<Relocation>,
}

/// A file, link or folder that was copied.
pub struct Entry {
    /// Relative to the top.
    pub path: PathBuf,
    /// The original, as it was then.
    pub original: Fingerprint,
    /// Whether it is a dependency folder that is not inside another.
    pub starts_dependencies: bool,
}

/// Caches that are cheap to make again, and that would hide which files a command reads.
fn is_left_out(name: &OsStr) -> bool {
    ["__pycache__", ".ruff_cache", ".eslintcache"].iter().any(|cache| name == *cache)
}

/// Installed packages and build caches.
fn holds_dependencies(folder: &Path) -> bool {
    folder.ends_with("node_modules")
        || ["pyvenv.cfg", "CACHEDIR.TAG"].iter().any(|mark| folder.join(mark).exists())
}

impl Copier {
    /// Copies what is in a folder that the copy has already, but for the top `.git`. `mount` is
    /// offered each dependency folder, which stays empty if it accepts. A folder comes before what
    /// it holds.
    pub fn copy_below(
        &self,
        context: &Context,
        start: &Path,
        mount: &mut dyn FnMut(&Path) -> bool,
    ) -> Result<Vec<Entry>, Untrusted> {
        let (mut entries, mut folders) = (Vec::new(), Vec::new());
        let is_in_dependencies =
            start != Path::new("") && holds_dependencies(&self.from.join(start));
        let mut waiting = vec![(start.to_owned(), is_in_dependencies)];
        while let Some((folder, in_dependencies)) = waiting.pop() {
            let listing = unless_out_of_reach(fs::read_dir(self.from.join(&folder)));
            for found in listing.map_err(|error| failed(&folder, &error))?.into_iter().flatten() {
                context.proceed()?;
                let name = found.map_err(|error| failed(&folder, &error))?.file_name();
                let path = folder.join(&name);
                if is_left_out(&name) || path == Path::new(".git") {
                    continue;
                }
                let copied = unless_out_of_reach(self.copy_one(&path, in_dependencies));
                let Some(metadata) = copied.map_err(|error| failed(&path, &error))? else {
                    continue;
                };
                let is_folder = metadata.is_dir();
                // A socket or a FIFO has no content to copy.
                if !(is_folder || metadata.is_file() || metadata.is_symlink()) {
                    continue;
                }
                let starts_dependencies =
                    is_folder && !in_dependencies && holds_dependencies(&self.from.join(&path));
                let original = Fingerprint::from(&metadata);
                if is_folder {
                    if !(starts_dependencies && mount(&path)) {
                        waiting.push((path.clone(), in_dependencies || starts_dependencies));
                    }
                    folders.push((path.clone(), metadata));
                }
                entries.push(Entry { path, original, starts_dependencies });
            }
        }
        // Last, because filling a folder moves its time, and a read-only one cannot be filled.
        for (path, metadata) in folders.iter().rev() {
            let folder = self.to.join(path);
            fs::set_permissions(&folder, metadata.permissions())
                .and_then(|()| mark_unread(&folder, metadata))
                .map_err(|error| failed(path, &error))?;
        }
        Ok(entries)
    }

    /// Copies a file or a link, or makes an empty folder. Gives the original's metadata.
    pub fn copy_one(&self, path: &Path, in_dependencies: bool) -> io::Result<Metadata> {
        let (from, to) = (self.from.join(path), self.to.join(path));
        let mut metadata = from.symlink_metadata()?;
        if metadata.is_symlink() && !in_dependencies && self.is_shared_dependency_folder(&from) {
            metadata = from.metadata()?;
        }
        if metadata.is_dir() {
            // The trial of a sandbox may have made it, as the place of a mount.
            fs::create_dir_all(&to)?;
        } else if metadata.is_symlink() || metadata.is_file() {
            if metadata.is_symlink() {
                symlink(fs::read_link(&from)?, &to)?;
            } else {
                fs::copy(&from, &to)?;
            }
            if let Some(relocation) = &self.relocation {
                relocation.apply(path, &metadata)?;
            }
            mark_unread(&to, &metadata)?;
        }
        Ok(metadata)
    }

    /// Through a link such as `target -> /cache/target`, a build of the copy would pass for a
    /// build of the project.
    fn is_shared_dependency_folder(&self, link: &Path) -> bool {
        link.canonicalize().is_ok_and(|folder| {
            let is_apart = !folder.starts_with(&self.from) && !self.from.starts_with(&folder);
            is_apart && folder.is_dir() && holds_dependencies(link)
        })
    }
}

/// Sets the access time to 0, so that the next read shows, and the modification time to `like`'s.
pub fn mark_unread(path: &Path, like: &Metadata) -> io::Result<()> {
    let times = Timestamps {
        last_access: Timespec { tv_sec: 0, tv_nsec: 0 },
        last_modification: Timespec { tv_sec: like.mtime(), tv_nsec: like.mtime_nsec() as _ },
    };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

pub fn failed(path: &Path, error: &io::Error) -> Untrusted {
    NO_COPY.because(format!("the scratch copy failed at {}: {error}", path.display())).into()
}

/// What the user may not read, or what has just vanished, their command cannot read either.
fn unless_out_of_reach<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::NotFound) => {
            Ok(None)
        }
        result => result.map(Some),
    }
}
