//! Gives a copy the submodules that the user has checked out, each at the commit of the run's tree.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::store::{LOCAL, fetch};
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
