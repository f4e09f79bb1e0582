//! `carry`: ignored paths of the user's checkout, with which every copy starts.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use rustix::fs::Access;

use crate::config::Pipeline;
use crate::report::Untrusted;
use crate::tree::Git;

/// The most bytes that are copied to find out whether a check needs them.
pub const MOST_TRIED: u64 = 2 << 30;

/// Copying a file takes as long as this many bytes do, however small it is.
const COST_OF_A_FILE: u64 = 4 << 10;

/// Each `carry` path from the top of the repository. `folder` holds the config.
pub fn named(pipeline: &Pipeline, folder: &Path) -> Result<Vec<PathBuf>, Untrusted> {
    let paths = pipeline.carry.iter().map(|written| {
        let path = written.below(folder).filter(|path| !path.iter().any(|name| name == ".git"));
        path.ok_or_else(|| {
            let problem = format!("`{written}` is not a path inside the project");
            let help = "name ignored folders, as in carry = [\"node_modules\"]";
            pipeline.error("carry", &problem).help(help).into()
        })
    });
    paths.collect()
}

/// What git ignores at or below a path. Nothing else is carried: it would be the user's own work.
pub fn ignored(user: &Git, path: &Path) -> Result<Vec<PathBuf>, Untrusted> {
    if user.top().join(path).symlink_metadata().is_err() {
        return Ok(Vec::new());
    }
    let about = |words: &[&'static str]| {
        words.iter().map(|word| OsStr::new(*word)).chain([path.as_os_str()]).collect::<Vec<_>>()
    };
    if user.ask(about(&["check-ignore", "--"]))?.is_some() {
        return Ok(vec![path.to_owned()]);
    }
    let git = user.with_var("GIT_LITERAL_PATHSPECS", "1");
    git.path_list(about(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"]))
}

/// Sorted, and without those that lie in another.
pub fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort_unstable();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}

/// The ignored paths that a check might need.
pub fn candidates(user: &Git, with_caches: bool) -> Result<Vec<PathBuf>, Untrusted> {
    let has = |path: &Path, name| user.top().join(path).join(name).exists();
    // Some tools mark a virtualenv as a cache too.
    let is_cache = |path: &Path| has(path, "CACHEDIR.TAG") && !has(path, "pyvenv.cfg");
    let ignored = user.ignored()?.into_iter().map(|path| path.components().collect());
    let mut paths = outermost(ignored.collect());
    paths.retain(|path| !path.ends_with("__pycache__") && (with_caches || !is_cache(path)));
    paths.retain(|path| rustix::fs::access(user.top().join(path), Access::READ_OK).is_ok());
    Ok(paths)
}

/// The paths that fit into [`MOST_TRIED`], smallest first, and the rest.
pub fn within_limit(top: &Path, mut paths: Vec<PathBuf>) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let size = |path: &PathBuf| {
        let entries = WalkBuilder::new(top.join(path)).standard_filters(false).build().flatten();
        let mut sizes = entries.map(|it| it.metadata().map_or(0, |it| it.len()) + COST_OF_A_FILE);
        let sum = sizes.try_fold(0, |sum, size| Some(sum + size).filter(|it| *it <= MOST_TRIED));
        sum.unwrap_or(MOST_TRIED + 1)
    };
    let mut sized: Vec<_> = paths.drain(..).map(|path| (size(&path), path)).collect();
    sized.sort_unstable();
    let (mut total, mut too_large) = (0, Vec::new());
    for (size, path) in sized {
        total += size;
        if total <= MOST_TRIED { paths.push(path) } else { too_large.push(path) }
    }
    (paths, too_large)
}

/// Lines for `info/exclude` that keep carried paths out of every tree, even if an agent rewrites `.gitignore`.
pub fn exclusions(paths: &[PathBuf]) -> Vec<u8> {
    let mut rules = Vec::new();
    for path in paths {
        rules.push(b'/');
        for byte in path.as_os_str().as_bytes() {
            rules.extend(b"\\*?[ ".contains(byte).then_some(b'\\'));
            rules.push(if *byte == b'\n' { b'?' } else { *byte });
        }
        rules.push(b'\n');
    }
    rules
}
