//! The copy's own `.git`. It borrows the user's objects, and can write nothing back.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::copier::{Copier, failed};
use super::home::Home;
use super::removal::remove;
use crate::process::Context;
use crate::process::confinement::Confinement;
use crate::report::Untrusted;
use crate::tree::git::{Git, forget_location};

/// Added to the copy's config. A copied file has a new inode and change time, and git would read
/// every one again to see that it is the same.
const SETTINGS: &str = r#"
[core]
	bare = false
	checkStat = minimal
	trustctime = false
	fsmonitor = false
	untrackedCache = false
[gc]
	auto = 0
[maintenance]
	auto = false
[url "/nowhere/"]
	pushInsteadOf = ""
"#;

/// What belongs to the main working tree, although it lies in the common folder.
const OF_ONE_TREE: [&str; 5] = ["HEAD", "index", "config.worktree", "logs/HEAD", "modules"];

pub struct Repository {
    /// Runs in the copy, with no hooks.
    pub git: Git,
    pub tracked: BTreeSet<PathBuf>,
}

impl Repository {
    pub fn build(
        context: &Context,
        original: &Git,
        tracked: BTreeSet<PathBuf>,
        copy: &Path,
        home: &Home,
        confinement: &mut Confinement,
    ) -> Result<Self, Untrusted> {
        let real = |flag| {
            let path = original.path(["rev-parse", flag])?;
            path.canonicalize().map_err(|error| failed(&path, &error))
        };
        let (common, own) = (real("--git-common-dir")?, real("--git-dir")?);
        // Under bubblewrap the copy hides the real folder, so it is shown somewhere else.
        let lender =
            if confinement.keeps_paths() { home.path().join("lent") } else { common.clone() };
        let folder = copy.join(".git");
        let write = || {
            fs::create_dir_all(&lender)?;
            // The trial of a pipeline's sandbox has made it already, as a mount point.
            fs::create_dir_all(&folder)?;
            let copier = Copier { from: common.clone(), to: folder.clone(), relocation: None };
            copy_git_folder(&copier, Path::new(""), &lender, own != common)?;
            if own != common {
                let lender = lender.join(own.strip_prefix(&common).unwrap_or(&own));
                let copier = Copier { from: own.clone(), ..copier };
                copy_git_folder(&copier, Path::new(""), &lender, false)?;
            }
            let mut config =
                fs::File::options().append(true).create(true).open(folder.join("config"))?;
            config.write_all(SETTINGS.as_bytes())
        };
        write().map_err(|error| failed(&folder, &error))?;
        confinement.lend(&common, &lender);
        if !common.starts_with(original.top()) {
            confinement.lend(&common, &common);
        }

        let mut inside = context.in_dir(home.path());
        forget_location(&mut inside);
        detach(&Git::at(&inside), &folder)?;
        let git = Git::at(&inside.in_dir(copy))
            .borrowing(&common.join("objects"))
            .with_var("GIT_CONFIG_PARAMETERS", "'core.hooksPath=/dev/null'");
        let repository = Self { git, tracked };
        repository.refresh_index()?;
        Ok(repository)
    }

    pub fn refresh_index(&self) -> Result<(), Untrusted> {
        let flags = ["-q", "--unmerged", "--ignore-submodules", "--refresh", "--force-write-index"];
        self.git.call(["update-index"].into_iter().chain(flags), &[0, 1]).map(drop)
    }

    /// Takes in the packs of a snapshot. With its index, the untracked files that it has stay.
    pub fn adopt(&self, objects: &Path, commit: &str) -> Result<(), Untrusted> {
        let (from, to) = (objects.join("pack"), self.git.top().join(".git/objects/pack"));
        let copy = |name: &OsStr| fs::copy(from.join(name), to.join(name)).map(drop);
        fs::read_dir(&from)
            .and_then(|mut files| files.try_for_each(|file| copy(&file?.file_name())))
            .map_err(|error| failed(&from, &error))?;
        self.git.bytes(["read-tree", "--reset", "--no-recurse-submodules", commit]).map(drop)
    }

    pub fn reset_to(&self, commit: &str, kept: &[&Path]) -> Result<(), Untrusted> {
        // Asked first: what the user ignores today stays, whatever that commit ignores.
        let untracked = self.git.path_list(["ls-files", "-z", "--others", "--exclude-standard"])?;
        for path in untracked.iter().filter(|path| !kept.iter().any(|kept| path.starts_with(kept)))
        {
            let file = self.git.top().join(path);
            remove(&file).map_err(|error| failed(path, &error))?;
            let mut parents = file.ancestors().skip(1);
            while parents.next().is_some_and(|parent| fs::remove_dir(parent).is_ok()) {}
        }
        self.git.heed_flagged_files()?;
        self.git.bytes(["reset", "--quiet", "--hard", "--no-recurse-submodules", commit, "--"])?;
        Ok(())
    }
}

pub fn tracked_files(git: &Git) -> Result<BTreeSet<PathBuf>, Untrusted> {
    Ok(git.path_list(["ls-files", "-z"])?.into_iter().collect())
}

/// Removes the settings that lead out of the copy: its working tree, and addresses to push to,
/// which `pushInsteadOf` does not rewrite.
fn detach(git: &Git, folder: &Path) -> Result<(), Untrusted> {
    const NO_SUCH_KEY: i32 = 5;
    for file in ["config", "config.worktree"].map(|name| folder.join(name)) {
        let text = fs::read(&file).unwrap_or_default().to_ascii_lowercase();
        let has = |key: &[u8]| memchr::memmem::find(&text, key).is_some();
        if !has(b"worktree") && !has(b"pushurl") {
            continue;
        }
        let config = |words: &[&str], expected: &[i32]| {
            let start = ["config".as_ref(), "--file".as_ref(), file.as_os_str()];
            git.call(start.into_iter().chain(words.iter().map(OsStr::new)), expected)
        };
        let wanted = r"^(core\.worktree|remote\..*\.pushurl)$";
        let (_, keys) = config(&["--name-only", "--get-regexp", wanted], &[0, 1])?;
        for key in String::from_utf8_lossy(&keys).lines() {
            config(&["--unset-all", key], &[0, NO_SUCH_KEY])?;
        }
    }
    Ok(())
}

/// Copies one level and all below it. Each store of objects, a submodule's too, is borrowed.
fn copy_git_folder(
    copier: &Copier,
    folder: &Path,
    lender: &Path,
    is_of_another_tree: bool,
) -> io::Result<()> {
    let is_repository = copier.from.join(folder).join("HEAD").is_file();
    for entry in fs::read_dir(copier.from.join(folder))? {
        let name = entry?.file_name();
        let path = folder.join(&name);
        let name = name.to_string_lossy();
        let (from, to) = (copier.from.join(&path), copier.to.join(&path));
        let ties = ["worktrees", "commondir", "gitdir", "locked", "lfs"];
        if name.ends_with(".lock")
            || (is_repository && ties.contains(&&*name))
            || (is_of_another_tree && OF_ONE_TREE.iter().any(|own| path == Path::new(own)))
        {
            continue;
        }
        if is_repository && name == "objects" {
            fs::create_dir_all(to.join("info"))?;
            fs::create_dir_all(to.join("pack"))?;
            let line = [lender.join(&path).as_os_str().as_bytes(), b"\n"].concat();
            fs::write(to.join("info/alternates"), line)?;
        } else if from.is_dir() {
            // A link is followed, since one that was copied would lead back to the user's refs.
            fs::create_dir_all(&to)?;
            copy_git_folder(copier, &path, lender, is_of_another_tree)?;
        } else if let Some(metadata) = from.metadata().ok().filter(fs::Metadata::is_file) {
            fs::copy(&from, &to)?;
            super::copier::mark_unread(&to, &metadata)?;
        }
    }
    Ok(())
}
