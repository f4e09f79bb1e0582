//! Tells whether a file that git ignores has changed, from what `stat` says of it.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::process::{Context, cores, in_parallel};
use crate::tree::{Fingerprint, Git};

/// Past this many files, the checks are probably quicker than the look.
const MOST_FILES: usize = 1_000_000;

/// Changes when an ignored file is written, added or removed. `None` if the files could not all
/// be seen.
pub fn fingerprint(context: &Context, repositories: &[Git]) -> Option<u64> {
    // The hook's own records may lie in an ignored folder.
    let state = context.state_folder();
    let (mut sum, mut files, mut level) = (0_u64, 0, Vec::<PathBuf>::new());
    for git in repositories {
        let listed = git.ignored().ok()?.into_iter();
        level.extend(listed.map(|path| git.top().join(path).components().collect()));
    }
    while !level.is_empty() {
        level.retain(|path| state.as_ref().is_none_or(|state| !path.starts_with(state)));
        let parts =
            in_parallel(&level, cores(), |path| context.proceed().ok().map(|()| look(path)));
        level.clear();
        for part in parts {
            let part = part?;
            (sum, files) = (sum.wrapping_add(part.sum), files + part.files);
            level.extend(part.folders);
        }
        if files > MOST_FILES {
            return None;
        }
    }
    Some(sum)
}

/// One file, or what lies directly in one folder. A sum does not depend on the order of the list.
#[derive(Default)]
struct Part {
    sum: u64,
    files: usize,
    folders: Vec<PathBuf>,
}

/// What the hook may not read, such as a database's folder, the agent cannot edit either.
fn look(path: &Path) -> Part {
    let mut part = Part::default();
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => {
            for entry in fs::read_dir(path).into_iter().flatten().flatten() {
                match entry.metadata() {
                    Ok(metadata) if !metadata.is_dir() => part.add(&entry.path(), metadata),
                    Ok(_) if entry.file_name() != ".git" => part.folders.push(entry.path()),
                    _ => {}
                }
            }
        }
        Ok(metadata) => part.add(path, metadata),
        Err(_) => {}
    }
    part
}

impl Part {
    fn add(&mut self, path: &Path, own: Metadata) {
        let target = own.is_symlink().then(|| path.metadata().ok().filter(Metadata::is_file));
        let mut hasher = DefaultHasher::new();
        path.as_os_str().hash(&mut hasher);
        for metadata in target.flatten().iter().chain([&own]) {
            // The change time shows an edit that kept the size and put the other time back.
            (Fingerprint::from(metadata), metadata.ctime(), metadata.ctime_nsec())
                .hash(&mut hasher);
        }
        self.sum = self.sum.wrapping_add(hasher.finish());
        self.files += 1;
    }
}
