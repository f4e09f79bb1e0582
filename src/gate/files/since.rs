//! `--since`: the content of files in a commit.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::earlier::{Change, Earlier};
use super::project::{files_at, unignored};
use crate::report::Untrusted;
use crate::report::codes::general::GIT_FAILED;
use crate::tree::{Difference, Git};

/// Few enough paths for one command line.
const BATCH: usize = 100;

pub struct Since {
    git: Git,
    /// The commit, and where HEAD left it: a change that only the other side made is no work here.
    trees: Vec<String>,
    /// When the commit was made, in seconds since 1970. A bare tree has no time.
    committed: Option<i64>,
    /// The blobs that each file has in those.
    blobs: HashMap<PathBuf, Vec<String>>,
    /// The commit of each submodule.
    submodules: HashMap<PathBuf, String>,
}

impl Since {
    pub fn new(git: &Git, name: &str) -> Result<Self, Untrusted> {
        let unknown =
            |_| GIT_FAILED.because(format!("`{name}` is not a commit in this repository"));
        let mut trees = vec![git.tree_of(name).map_err(unknown)?];
        let commit = git.ask(["rev-parse", "--quiet", "--verify", &format!("{name}^0")])?;
        let stamp = |commit: &String| git.text(["rev-list", "-1", "--timestamp", commit, "--"]);
        let stamp = commit.as_ref().map(stamp).transpose()?;
        let committed = stamp.and_then(|line| line.split(' ').next()?.parse().ok());
        if let (Some(commit), Some(head)) = (commit, git.find_commit("HEAD")?) {
            trees.extend(git.ask(["merge-base", &commit, &head])?.filter(|base| *base != commit));
        }
        let (mut blobs, mut submodules) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for tree in &trees {
            for Difference { path, object, .. } in git.changes(None, tree)? {
                let (path, Some(object)) = (git.top().join(path), object) else { continue };
                match object.is_submodule {
                    true => drop(submodules.insert(path, object.id)),
                    false => blobs.entry(path).or_default().push(object.id),
                }
            }
        }
        Ok(Self { git: git.clone(), trees, committed, blobs, submodules })
    }

    fn within(&self, folder: &Path) -> Result<Option<Self>, Untrusted> {
        let inner = self.git.nested(folder).zip(self.submodules.get(folder));
        let since = |(git, commit): (Git, &String)| Self::new(&git, commit);
        Ok(inner.map(since).transpose()?.map(|inner| Self { committed: self.committed, ..inner }))
    }

    /// For files that the commit lacks. Of one that git does not track, only its times can tell.
    fn origins(&self, files: Vec<&Path>) -> Result<HashMap<PathBuf, Change>, Untrusted> {
        if files.is_empty() {
            return Ok(HashMap::new());
        }
        let unignored: HashSet<_> = unignored(&self.git)?.into_iter().collect();
        let tracked: HashSet<_> = self.git.path_list(["ls-files", "-z"])?.into_iter().collect();
        let origin = |file: &Path| {
            let is_older = |time: fn(&Metadata) -> i64| {
                let times = file.metadata().ok().zip(self.committed);
                times.is_some_and(|(metadata, committed)| time(&metadata) < committed)
            };
            match unignored.contains(file) {
                _ if file.strip_prefix(self.git.top()).is_ok_and(|it| tracked.contains(it)) => {
                    Change::New
                }
                // One that was moved or unpacked here is new, whatever its modification time.
                true if is_older(Metadata::ctime) => Change::Older,
                true => Change::New,
                false if is_older(Metadata::mtime) => Change::Older,
                false => Change::PresumedNew,
            }
        };
        Ok(files.into_iter().map(|file| (file.to_owned(), origin(file))).collect())
    }

    /// Those whose content is an earlier one, as it is or as git's filters would store it.
    fn unchanged<'a>(&self, files: &[&'a Path]) -> Result<HashSet<&'a Path>, Untrusted> {
        let mut unchanged = HashSet::new();
        for batch in files.chunks(BATCH) {
            for flags in [&[][..], &["--no-filters"]] {
                let start = ["hash-object"].iter().chain(flags).chain(&["--"]).map(Path::new);
                let ids = self.git.text(start.chain(batch.iter().copied()))?;
                let is_old = |(file, id): &(&&Path, &str)| {
                    self.blobs.get(**file).is_some_and(|old| old.iter().any(|old| old == id))
                };
                unchanged
                    .extend(batch.iter().zip(ids.lines()).filter(is_old).map(|(file, _)| *file));
            }
        }
        Ok(unchanged)
    }
}

impl Earlier for Since {
    fn candidates(&self) -> Result<Vec<PathBuf>, Untrusted> {
        let differing = ["diff-index", "-z", "--name-only", "--ignore-submodules=all"];
        let mut paths = self.git.path_list(differing.iter().chain(&[&*self.trees[0], "--"]))?;
        paths.extend(self.git.path_list(["ls-files", "-z", "--others", "--exclude-standard"])?);
        let mut files = files_at(&self.git, paths)?;
        for folder in self.submodules.keys() {
            if let Some(inner) = self.within(folder)? {
                files.extend(inner.candidates()?);
            }
        }
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }

    fn compare(&self, files: &[&Path]) -> Result<Vec<Change>, Untrusted> {
        let mut changes = HashMap::new();
        for folder in self.submodules.keys() {
            let inside: Vec<_> = files.iter().copied().filter(|f| f.starts_with(folder)).collect();
            if !inside.is_empty()
                && let Some(inner) = self.within(folder)?
            {
                changes.extend(inside.iter().copied().zip(inner.compare(&inside)?));
            }
        }
        let rest = files.iter().copied().filter(|file| !changes.contains_key(file));
        let (old, new): (Vec<_>, Vec<_>) = rest.partition(|file| self.blobs.contains_key(*file));
        let unchanged = self.unchanged(&old)?;
        let origins = self.origins(new)?;
        let change = |file: &&Path| match changes.get(file).or_else(|| origins.get(*file)) {
            Some(change) => change.clone(),
            None if unchanged.contains(file) => Change::None,
            None => Change::Edited,
        };
        Ok(files.iter().map(change).collect())
    }
}
