//! The protected paths that a change touches. Paths start at the top of the repository.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::input::MIB;
use crate::report::Untrusted;
use crate::tree::{Difference, Git};

/// Each protected path that differs, and what happened to it.
pub fn protected_changes(
    differences: &[Difference],
    is_protected: impl Fn(&Path) -> bool,
) -> Vec<(PathBuf, &'static str)> {
    let what = |difference: &Difference| match difference.object {
        None => "deleted",
        Some(_) if difference.is_new => "added",
        Some(_) => "changed",
    };
    let protected = differences.iter().filter(|difference| is_protected(&difference.path));
    protected.map(|difference| (difference.path.clone(), what(difference))).collect()
}

/// Protected files that are in no tree because this very change makes git ignore them. Wholly
/// ignored folders are passed over, since a virtual environment is full of `conftest.py`.
pub fn newly_ignored(
    git: &Git,
    base: &str,
    differences: &[Difference],
    is_protected: impl Fn(&Path) -> bool,
) -> Result<Vec<(PathBuf, &'static str)>, Untrusted> {
    let rules = differences.iter().map(|difference| difference.path.as_path());
    let rules: Vec<_> = rules.filter(|path| path.ends_with(".gitignore")).collect();
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let flags = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    let ignored = git.bytes(flags)?;
    let files = ignored.split(|byte| *byte == 0).filter(|p| !p.is_empty() && !p.ends_with(b"/"));
    let mut hidden = Vec::new();
    for path in files.map(|path| Path::new(OsStr::from_bytes(path))).filter(|p| is_protected(p)) {
        let words = ["-c", "core.quotePath=false", "check-ignore", "--verbose", "--"];
        let answer = git.ask(words.map(OsStr::new).into_iter().chain([path.as_os_str()]))?;
        // `FILE:LINE:PATTERN<tab>PATH`
        let answer = answer.unwrap_or_default();
        let fields: Vec<_> = answer.split('\t').next().unwrap_or_default().splitn(3, ':').collect();
        if let [file, _, pattern] = fields[..]
            && rules.contains(&Path::new(file))
        {
            let old = git.read_text(base, Path::new(file), 8 * MIB)?;
            if !old.is_some_and(|old| old.text.lines().any(|line| line.trim() == pattern.trim())) {
                hidden.push((path.to_owned(), "hidden by a new line of .gitignore"));
            }
        }
    }
    Ok(hidden)
}
