//! Tells whether a file that git ignores has changed, from what `stat` says of it.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use ignore::{WalkBuilder, WalkState};

use crate::process::Context;
use crate::tree::{Fingerprint, Git};

/// Past this many files, the checks are probably quicker than the look.
const MOST_FILES: usize = 1_000_000;

/// Changes when an ignored file is written, added or removed. `None` if the files could not all
/// be seen. What the hook may not read, such as a database's folder, the agent cannot edit either.
pub fn fingerprint(context: &Context, repositories: &[Git]) -> Option<u64> {
    let mut paths = Vec::<PathBuf>::new();
    for git in repositories {
        let listed = git.ignored().ok()?.into_iter();
        paths.extend(listed.map(|path| git.top().join(path).components().collect()));
    }
    // The walk would follow a link that it starts at.
    let links: Vec<_> = paths.extract_if(.., |path| path.is_symlink()).collect();
    // A sum does not depend on the order of the files.
    let sum = AtomicU64::new(links.iter().filter_map(|link| hash(link)).fold(0, u64::wrapping_add));
    let (files, state) = (AtomicUsize::new(0), context.state_folder());
    let is_stopped = || context.proceed().is_err() || files.load(Relaxed) > MOST_FILES;
    WalkBuilder::from_iter(paths).standard_filters(false).build_parallel().run(|| {
        Box::new(|entry| match entry {
            _ if is_stopped() => WalkState::Quit,
            // The hook's own records may lie in an ignored folder.
            Ok(it) if state.as_ref().is_some_and(|own| it.path().starts_with(own)) => {
                WalkState::Skip
            }
            Ok(it) if it.file_type().is_some_and(|kind| !kind.is_dir()) => {
                sum.fetch_add(hash(it.path()).unwrap_or(0), Relaxed);
                files.fetch_add(1, Relaxed);
                WalkState::Continue
            }
            Ok(it) if it.file_name() == ".git" => WalkState::Skip,
            _ => WalkState::Continue,
        })
    });
    (!is_stopped()).then(|| sum.into_inner())
}

fn hash(path: &Path) -> Option<u64> {
    let own = path.symlink_metadata().ok()?;
    let target = own.is_symlink().then(|| path.metadata().ok().filter(Metadata::is_file));
    let mut hasher = DefaultHasher::new();
    path.as_os_str().hash(&mut hasher);
    for metadata in target.flatten().iter().chain([&own]) {
        // The change time shows an edit that kept the size and put the other time back.
        (Fingerprint::from(metadata), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
    }
    Some(hasher.finish())
}
