//! The files that git ignores only by a rule that is new since the base. They are part of the
//! change: otherwise a test plugin that hides itself would run at the base too, and pass unseen.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::input::MIB;
use crate::report::Untrusted;
use crate::tree::Git;

/// The text of each file of ignore rules that is in no tree, by its absolute path.
pub type Rules = BTreeMap<PathBuf, String>;

/// Those of the repository, as they are now.
pub fn unversioned_rules(git: &Git) -> Result<Rules, Untrusted> {
    let mut paths = ignored_files(git)?;
    paths.retain(|path| path.ends_with(".gitignore"));
    paths.push(git.path(["rev-parse", "--git-path", "info/exclude"])?);
    let read = |path: PathBuf| {
        let path = git.top().join(path);
        let text = path.is_file().then(|| std::fs::read(&path).ok()).flatten().unwrap_or_default();
        (path, String::from_utf8_lossy(&text).into_owned())
    };
    Ok(paths.into_iter().map(read).collect())
}

/// A folder that is wholly ignored is not searched, as it is a cache or a build.
pub fn hidden_files(git: &Git, base: &str, before: &Rules) -> Result<Vec<PathBuf>, Untrusted> {
    Ok(newly_ignored(git, base, before, &ignored_files(git)?)?.into_keys().collect())
}

/// Those of the ignored `files` whose rule is new, each with the file that holds the rule.
pub fn newly_ignored(
    git: &Git,
    base: &str,
    before: &Rules,
    files: &[PathBuf],
) -> Result<BTreeMap<PathBuf, PathBuf>, Untrusted> {
    // `./` keeps a name that starts with a colon from being taken for a pattern.
    let list = files.iter().flat_map(|path| [b"./", path.as_os_str().as_bytes(), b"\0"].concat());
    let words = ["check-ignore", "--verbose", "--non-matching", "-z", "--stdin"];
    let (_, answer) = git.with_input(list.collect::<Vec<_>>()).call(words, &[0, 1])?;
    // `SOURCE LINE PATTERN PATH`, for each file.
    let fields: Vec<_> = answer.split(|byte| *byte == 0).collect();
    let (mut old_rules, mut hidden) = (HashMap::new(), BTreeMap::new());
    for (path, fields) in files.iter().zip(fields.chunks_exact(4)) {
        let source = Path::new(OsStr::from_bytes(fields[0]));
        if !old_rules.contains_key(source) {
            let text = match before.get(&git.top().join(source)) {
                Some(text) => Some(text.clone()),
                None if source.is_relative() && source.ends_with(".gitignore") => Some(
                    git.read_text(base, source, 8 * MIB)?.map(|it| it.text).unwrap_or_default(),
                ),
                // The user's own, for all repositories.
                None => None,
            };
            old_rules.insert(source, text);
        }
        let pattern = String::from_utf8_lossy(fields[2]);
        let lacks_it = |old: &String| !old.lines().any(|line| line.trim() == pattern.trim());
        if old_rules[source].as_ref().is_some_and(lacks_it) {
            hidden.insert(path.clone(), source.to_owned());
        }
    }
    Ok(hidden)
}

fn ignored_files(git: &Git) -> Result<Vec<PathBuf>, Untrusted> {
    let is_folder = |path: &PathBuf| path.as_os_str().as_bytes().ends_with(b"/");
    let (folders, mut files): (Vec<_>, Vec<_>) = git.ignored()?.into_iter().partition(is_folder);
    let folders: HashSet<_> = folders.iter().map(PathBuf::as_path).collect();
    files.retain(|path| !path.ancestors().any(|folder| folders.contains(folder)));
    Ok(files)
}
