//! Gives a copy the submodules that the user has checked out, each at the commit of the run's tree,
//! and tells what a command has changed in them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::store::{LOCAL, fetch};
use crate::input::open_regular;
use crate::process::Context;
use crate::report::codes::general::GIT_FAILED;
use crate::report::{Untrusted, bail};
use crate::tree::{Git, abbreviated};

/// `git` has the index of the folder to fill, and `source` is that folder of the user's checkout.
pub fn check_out(context: &Context, git: &Git, source: &Path) -> Result<(), Untrusted> {
    if !git.top().join(".gitmodules").exists() {
        return Ok(());
    }
    for (path, commit) in listed(git)? {
        let source = source.join(&path);
        let Some(original) = Git::at(context).nested(&source) else { continue };
        if original.find_commit(&commit)?.is_none() {
            let (place, commit) = (source.display(), abbreviated(&commit));
            let reason =
                GIT_FAILED.because(format!("the submodule {place} lacks the commit {commit}"));
            bail!(reason.help("run `git submodule update --recursive` in your checkout"));
        }
        let inner = Git::at(&context.in_dir(git.top().join(&path)));
        inner.bytes(["init", "--quiet", "--template="])?;
        fetch(&inner, &["--depth=1"], &source, &commit)?;
        inner.bytes(LOCAL.into_iter().chain(["checkout", "--quiet", "--detach", &commit]))?;
        check_out(context, &inner, &source)?;
    }
    Ok(())
}

/// The files of the copy, from its top, that differ from their submodule's commit. A new file that
/// the submodule or the project ignores is none. `git` has the index of the copy.
pub fn changes(
    context: &Context,
    store: &Path,
    git: &Git,
    source: &Path,
) -> Result<Vec<PathBuf>, Untrusted> {
    let (mut edited, mut new) = (Vec::new(), Vec::new());
    let mut waiting = listed(git)?;
    while let Some((path, commit)) = waiting.pop() {
        let folder = git.top().join(&path);
        let is_filled = fs::read_dir(&folder).is_ok_and(|mut files| files.next().is_some());
        if !is_filled || folder.canonicalize().ok().as_ref() != Some(&folder) {
            continue;
        }
        // git never runs on the command's `.git`. It only borrows objects.
        let inner = Git::at(&context.in_dir(&folder));
        let inner = inner.with_var("GIT_DIR", store).with_var("GIT_WORK_TREE", &folder);
        let (inner, _) = inner.with_temporary_index()?;
        for objects in [source.join(&path), folder].iter().map(|top| objects_of(top)) {
            if inner.with_var("GIT_OBJECT_DIRECTORY", objects).bytes(["read-tree", &commit]).is_ok()
            {
                break;
            }
        }
        let nested = listed(&inner)?;
        let files = |flags: [&str; 2]| -> Result<Vec<PathBuf>, Untrusted> {
            let mut files = inner.path_list([["ls-files", "-z"], flags].concat())?;
            files.retain(|file| !nested.iter().any(|(path, _)| path == file));
            Ok(files.iter().map(|file| path.join(file)).collect())
        };
        edited.extend(files(["--modified", "--deduplicate"])?);
        new.extend(files(["--others", "--exclude-standard"])?);
        waiting.extend(nested.into_iter().map(|(nested, commit)| (path.join(nested), commit)));
    }
    if !new.is_empty() {
        let list: Vec<_> = new.iter().map(|path| path.as_os_str().as_bytes()).collect();
        let ask = ["check-ignore", "--no-index", "--stdin", "-z"];
        let (_, ignored) = git.with_input(list.join(&0)).call(ask, &[0, 1])?;
        let ignored: HashSet<_> = ignored.split(|byte| *byte == 0).collect();
        new.retain(|path| !ignored.contains(path.as_os_str().as_bytes()));
    }
    Ok([edited, new].concat())
}

/// The objects of the repository that is checked out in a folder, whose `.git` may be a pointer.
fn objects_of(top: &Path) -> PathBuf {
    let pointer =
        open_regular(&top.join(".git")).and_then(|it| io::read_to_string(it.0.take(4096)));
    let pointer = pointer.unwrap_or_default();
    top.join(pointer.trim_end().strip_prefix("gitdir: ").unwrap_or(".git")).join("objects")
}

/// The path and the commit of each submodule in the index.
pub fn listed(git: &Git) -> Result<Vec<(PathBuf, String)>, Untrusted> {
    let index = git.bytes(["ls-files", "-z", "--stage"])?;
    // `MODE ID STAGE<tab>PATH`
    let submodules = index.split(|byte| *byte == 0).filter_map(|entry| {
        let mut fields = entry.strip_prefix(b"160000 ")?.splitn(3, |byte| b" \t".contains(byte));
        let commit = String::from_utf8_lossy(fields.next()?).into_owned();
        Some((OsStr::from_bytes(fields.nth(1)?).into(), commit))
    });
    Ok(submodules.collect())
}
