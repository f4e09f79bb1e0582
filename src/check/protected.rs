//! The protected paths that a change touches. Paths start at the top of the repository.

use std::collections::BTreeMap;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::hidden::{Rules, newly_ignored};
use crate::config::{FILE_NAME, Protected};
use crate::input::{MIB, open_regular};
use crate::receipt::hex;
use crate::report::Untrusted;
use crate::tree::{Difference, Git};

/// A path, and what happened to it.
pub type Change = (PathBuf, &'static str);

/// What some files held at one moment.
pub type Digests = BTreeMap<PathBuf, String>;

pub struct Protection<'a> {
    pub git: &'a Git,
    pub base: &'a str,
    /// The folder of the config, absolute.
    pub folder: &'a Path,
    pub patterns: &'a [Protected],
    /// The files of the base's config. With none, the change may add one.
    pub sources: &'a [PathBuf],
    /// The protected files that the base lacks because git ignores them, where those are known.
    pub before: Option<&'a Digests>,
}

impl Protection<'_> {
    pub fn changes(&self, differences: &[Difference]) -> Result<Vec<Change>, Untrusted> {
        let what = |difference: &Difference| match difference.object {
            None => "deleted",
            Some(_) if difference.is_new => "added",
            Some(_) => "changed",
        };
        let mut targets = Vec::new();
        if !self.patterns.is_empty() && !differences.is_empty() {
            targets = self.git.link_targets(self.base, |link| self.covers(link))?;
        }
        let protected = differences.iter().filter(|Difference { path, .. }| {
            self.covers(path) || targets.iter().any(|target| path.starts_with(target))
        });
        let mut changes: Vec<_> = protected.map(|it| (it.path.clone(), what(it))).collect();
        for (path, old) in self.before.into_iter().flatten() {
            let what = what_became_of(Some(old), digest(&self.git.top().join(path)).as_ref());
            changes.extend(what.map(|what| (path.clone(), what)));
        }
        // Listing the ignored files costs as much as `git status`.
        let has_new_rules = differences.iter().any(|it| it.path.ends_with(".gitignore"));
        if self.patterns.is_empty() && !has_new_rules {
            return Ok(changes);
        }
        let mut ignored = self.ignored_files()?;
        ignored.retain(|path| self.before.is_none_or(|before| !before.contains_key(path)));
        let asked = if has_new_rules { &ignored[..] } else { &[] };
        let hidden = newly_ignored(self.git, self.base, &Rules::new(), asked)?;
        for path in ignored {
            if hidden.get(&path).is_some_and(|rules| differences.iter().any(|it| it.path == *rules))
            {
                changes.push((path, "hidden by a new line of .gitignore"));
            } else if self.is_named(&path)
                && (self.before.is_some() || is_written_since(self.git, self.base, &path)?)
            {
                changes.push((path, "ignored by git, but written since the base"));
            }
        }
        Ok(changes)
    }

    /// What a later look takes as `before`.
    pub fn digests(&self) -> Result<Digests, Untrusted> {
        let files = if self.patterns.is_empty() { Vec::new() } else { self.ignored_files()? };
        let named = files.into_iter().filter(|path| self.is_named(path));
        Ok(named
            .filter_map(|path| Some((path.clone(), digest(&self.git.top().join(path))?)))
            .collect())
    }

    fn covers(&self, path: &Path) -> bool {
        let whole = self.git.top().join(path);
        let is_first_config = self.sources.is_empty() && whole == self.folder.join(FILE_NAME);
        self.sources.iter().any(|source| source == path)
            || !is_first_config && self.patterns.iter().any(|it| it.covers(self.folder, &whole))
    }

    /// A protected folder may also hold caches and an editor's files, which are nobody's change.
    fn is_named(&self, path: &Path) -> bool {
        self.patterns.iter().any(|pattern| pattern.names(self.folder, &self.git.top().join(path)))
    }

    /// The protected files that are in no tree. A wholly ignored folder is not searched, since a
    /// virtual environment is full of `conftest.py`.
    fn ignored_files(&self) -> Result<Vec<PathBuf>, Untrusted> {
        let (top, mut paths) = (self.git.top(), self.git.ignored()?);
        let spelt_out = self.patterns.iter().filter_map(|pattern| pattern.as_path(self.folder));
        let spelt_out = spelt_out.filter_map(|path| Some(path.strip_prefix(top).ok()?.to_owned()));
        let is_ignored = |path: &PathBuf| paths.iter().any(|ignored| path.starts_with(ignored));
        paths.extend(spelt_out.filter(is_ignored).collect::<Vec<_>>());
        paths.retain(|path| self.covers(path) && top.join(path).is_file());
        paths.sort_unstable();
        paths.dedup();
        Ok(paths)
    }
}

/// No commit has its content, so this goes by the change time, which `touch` cannot set back.
pub fn is_written_since(git: &Git, commit: &str, path: &Path) -> Result<bool, Untrusted> {
    let committed = git.text(["rev-list", "--max-count=1", "--timestamp", commit])?;
    let committed = committed.split(' ').next().and_then(|time| time.parse().ok()).unwrap_or(0);
    Ok(git.top().join(path).metadata().is_ok_and(|file| file.ctime() >= committed))
}

/// `None` if there is no such file. Of a large one, the start and the size.
pub fn digest(path: &Path) -> Option<String> {
    path.is_file().then_some(())?;
    let mut content = Vec::new();
    let read = |(file, size): (std::fs::File, u64)| {
        file.take(64 * MIB).read_to_end(&mut content).map(|_| size)
    };
    let size = open_regular(path).and_then(read).unwrap_or(u64::MAX);
    Some(hex(&Sha256::new().chain_update(size.to_le_bytes()).chain_update(content).finalize()))
}

/// From two digests of a file. `None` if it is as it was.
pub fn what_became_of(old: Option<&String>, new: Option<&String>) -> Option<&'static str> {
    match (old, new) {
        _ if old == new => None,
        (None, _) => Some("added"),
        (_, None) => Some("deleted"),
        _ => Some("changed"),
    }
}
