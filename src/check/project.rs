//! Finds the project: its repository, and the config on disk.

use std::path::{Path, PathBuf};

use crate::config::{Config, FILE_NAME};
use crate::process::Context;
use crate::report::Untrusted;
use crate::report::codes::config::NO_CONFIG;
use crate::tree::Git;

/// From a submodule with no config, that is the outer one.
pub fn repository(context: &Context) -> Result<Git, Untrusted> {
    let inner = Git::open(context)?;
    let Some(outside) = Config::nearest(context).filter(|f| !f.starts_with(inner.top())) else {
        return Ok(inner);
    };
    if has_committed_config(&inner, context)? {
        return Ok(inner);
    }
    Ok(Git::open(&context.in_dir(outside)).unwrap_or(inner))
}

/// Whether HEAD has a config at or above the working directory.
fn has_committed_config(git: &Git, context: &Context) -> Result<bool, Untrusted> {
    let Some(commit) = git.find_commit("HEAD")? else { return Ok(false) };
    let paths = within(git, &context.dir).ancestors().map(|folder| folder.join(FILE_NAME));
    let words = ["--literal-pathspecs", "ls-tree", &commit, "--"].map(PathBuf::from);
    Ok(!git.bytes(words.into_iter().chain(paths))?.is_empty())
}

/// Whether the repository's trees show the project. A config above it, or in a folder that it
/// ignores, is about other files.
pub fn shows_project(git: &Git, context: &Context) -> Result<bool, Untrusted> {
    let Some(folder) = Config::nearest(context).filter(|folder| *folder != git.top()) else {
        return Ok(true);
    };
    let is_ignored = || git.ask(["check-ignore".as_ref(), "--".as_ref(), folder]);
    Ok((folder.starts_with(git.top()) && matches!(is_ignored(), Ok(None)))
        || has_committed_config(git, context)?)
}

/// The nearest config, and its folder.
pub fn working_config(context: &Context) -> Result<(Config, PathBuf), Untrusted> {
    let absent = || NO_CONFIG.because(format!("there is no {FILE_NAME} here or in a folder above"));
    let folder = Config::nearest(context).ok_or_else(absent)?;
    Ok((Config::from_folder(context, folder)?, folder.to_owned()))
}

/// A path from the top of the repository. One outside it gives the top.
pub fn within<'a>(git: &Git, path: &'a Path) -> &'a Path {
    path.strip_prefix(git.top()).unwrap_or(Path::new(""))
}
