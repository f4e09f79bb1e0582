//! The files of a working tree at one moment, committed or not, as a commit that no branch has.
//!
//! What HEAD lacks of them is packed into a bare repository of its own, outside the project. The
//! user's repository gets nothing, and git can read the files back whatever happens to truegreen.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::contents::Difference;
use super::git::Git;
use super::history::abbreviated;
use super::out_file::undelivered;
use super::working::{Untracked, WorkingTree};
use crate::process::{Context, shell_quote};
use crate::report::Untrusted;

const DAY: Duration = Duration::from_secs(86_400);
const KEPT_FOR: Duration = Duration::from_secs(30 * DAY.as_secs());

/// Past this size in all, the oldest stores go early, but none that was used in the last day.
const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub commit: String,
    /// HEAD at that moment, if there was one.
    pub head: Option<String>,
    /// `None` if the files were those of HEAD.
    store: Option<PathBuf>,
}

impl Snapshot {
    pub fn of_commit(commit: &str) -> Self {
        Self { commit: commit.to_owned(), head: Some(commit.to_owned()), store: None }
    }

    pub fn take(git: &Git, context: &Context) -> Result<Self, Untrusted> {
        let (head, tree) = (git.find_commit("HEAD")?, git.working_tree(Untracked::Included)?);
        if let Some(head) = &head
            && git.tree_of(head)? == tree.id
        {
            return Ok(Self::of_commit(head));
        }
        let commit = tree.git.trial_commit(&tree.id, head.as_deref())?;
        let lender = git.path(["rev-parse", "--git-path", "objects"])?;
        let store = new_store(context, &commit, &lender)
            .map_err(|error| undelivered("the copy of the uncommitted work", &error))?;
        pack(&tree, &commit, &store.path().join("objects"))?;
        Ok(Self { commit, head, store: Some(store.keep()) })
    }

    pub fn is_committed(&self) -> bool {
        self.store.is_none()
    }

    /// The same repository, able to read the snapshot too. This counts as a use of it.
    pub fn reader(&self, git: &Git) -> Git {
        let Some(store) = &self.store else { return git.clone() };
        let _ = File::open(store).and_then(|folder| folder.set_modified(SystemTime::now()));
        git.borrowing(&store.join("objects"))
    }

    /// Its store may have expired, or git may have pruned a commit that was rewritten.
    pub fn exists(&self, git: &Git) -> bool {
        let git = self.reader(git);
        self.head.iter().chain([&self.commit]).all(|commit| git.tree_of(commit).is_ok())
    }

    /// How the files on disk differ from it.
    pub fn changes(&self, git: &Git) -> Result<Vec<Difference>, Untrusted> {
        self.reader(git).working_tree(Untracked::Included)?.changes_since(&self.commit)
    }

    /// The paths whose content was not HEAD's.
    pub fn uncommitted(&self, git: &Git) -> Result<Vec<PathBuf>, Untrusted> {
        let differences = self.reader(git).changes(self.head.as_deref(), &self.commit)?.into_iter();
        Ok(differences.filter(|it| it.object.is_some()).map(|it| it.path).collect())
    }

    /// The command that prints one of its files, with `PATH` standing for that.
    pub fn show_command(&self) -> String {
        match &self.store {
            Some(store) => {
                format!("git --git-dir {} show HEAD:PATH", shell_quote(&store.to_string_lossy()))
            }
            None => format!("git show {}:PATH", abbreviated(&self.commit)),
        }
    }

    pub fn discard(&self) {
        if let Some(store) = &self.store {
            let _ = fs::remove_dir_all(store);
        }
    }
}

/// An empty bare repository whose HEAD is `commit`, and which borrows the objects of `lender`.
fn new_store(context: &Context, commit: &str, lender: &Path) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(0o700));
    let store = match context.state_folder().map(|state| prepared(state.join("bases"))) {
        Some(Ok(folder)) => builder.prefix("").rand_bytes(8).tempdir_in(folder)?,
        _ => builder.prefix("truegreen-base-").tempdir()?,
    };
    for folder in ["refs", "objects/info", "objects/pack"] {
        fs::create_dir_all(store.path().join(folder))?;
    }
    let write = |name, content: &[u8]| fs::write(store.path().join(name), content);
    // It may lie in the project, if that is a home folder.
    write(".gitignore", b"*\n")?;
    write("objects/info/alternates", lender.as_os_str().as_bytes())?;
    if commit.len() > 40 {
        let config = b"[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n";
        write("config", config)?;
    }
    write("HEAD", format!("{commit}\n").as_bytes())?;
    Ok(store)
}

/// The folder of all stores, without those that have expired.
fn prepared(folder: PathBuf) -> io::Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let aged = |entry: fs::DirEntry| {
        Some((entry.metadata().ok()?.modified().ok()?.elapsed().ok()?, entry.path()))
    };
    let mut stores: Vec<_> = fs::read_dir(&folder)?.flatten().filter_map(aged).collect();
    stores.sort_unstable();
    let mut bytes = 0;
    for (age, store) in stores {
        let files = WalkDir::new(&store).into_iter().flatten();
        bytes += files.filter_map(|file| file.metadata().ok()).map(|it| it.len()).sum::<u64>();
        if age > KEPT_FOR || (age > DAY && bytes > MOST_BYTES) {
            let _ = fs::remove_dir_all(store);
        }
    }
    Ok(folder)
}

/// Packs what `tip` has and HEAD lacks, here and in each nested repository. That includes staged
/// files, which git may prune once they are unstaged.
fn pack(tree: &WorkingTree, tip: &str, objects: &Path) -> Result<(), Untrusted> {
    let mut revisions = format!("{tip}\n");
    let mut is_committed = false;
    if let Some(head) = tree.git.find_commit("HEAD")? {
        let committed = tree.git.tree_of(&head)?;
        revisions += &format!("^{head}\n^{committed}\n");
        is_committed = committed == tree.id;
    }
    if !is_committed {
        // git builds a pack among its own objects, and cannot rename it onto another file system.
        let own = tree.git.path(["rev-parse", "--git-path", "objects"])?;
        let git = tree.git.borrowing(&own).with_var("GIT_OBJECT_DIRECTORY", objects);
        let words = ["pack-objects", "--revs", "--quiet", "--window=0", "--compression=1"];
        let name = objects.join("pack/pack");
        git.with_input(revisions).bytes(words.map(Path::new).into_iter().chain([&*name]))?;
    }
    tree.nested.iter().try_for_each(|(_, inner)| pack(inner, &inner.id, objects))
}
