//! `carry`: ignored paths of the user's checkout, with which every copy starts.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::config::Pipeline;
use crate::report::Untrusted;
use crate::tree::Git;

/// Each `carry` path from the top of the repository. `folder` holds the config.
pub fn named(pipeline: &Pipeline, folder: &Path) -> Result<Vec<PathBuf>, Untrusted> {
    let paths = pipeline.carry.iter().map(|written| {
        let path = written.below(folder).filter(|path| !path.iter().any(|name| name == ".git"));
        path.ok_or_else(|| {
            let problem = format!("`{}` is not a path inside the project", written.as_str());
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
