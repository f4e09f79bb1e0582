//! A fresh checkout of the run for one command, and the tree that the command leaves in it.

use std::fmt::Display;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::filters::LFS_PRE_PUSH;
use super::remotes::Remotes;
use super::{Workspace, carry, settings, submodules};
use crate::pipeline::record::Commit;
use crate::pipeline::run_folder::failed;
use crate::process::Context;
use crate::report::Untrusted;
use crate::tree::Git;
use crate::tree::scratch::{copy_into, remove};

/// Where the sandbox shows the run's git objects, read-only, since it hides the state folder.
pub const OBJECTS: &str = "/tmp/.truegreen-objects";

/// Who uses a copy's `.git`.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Only the command. truegreen never runs git on it.
    Agent,
    /// The command and its gate. In the sandbox each gets one of its own.
    Judge,
    /// A command and a gate that have the user's remotes.
    Deliverer,
}

pub struct Checkout {
    /// Holds the checkout, and what no command may see.
    pub root: PathBuf,
    pub top: PathBuf,
    /// The folder of the config.
    pub dir: PathBuf,
    pub access: Access,
    /// Ignored paths that it gets besides those of `carry`.
    pub also_carried: Vec<PathBuf>,
}

impl Checkout {
    /// Where an attempt's copy is, whether or not it exists.
    pub fn of(workspace: &Workspace, attempt: impl Display, access: Access) -> Self {
        let root = workspace.home.copies().join(attempt.to_string());
        // Tools name things after the project's folder, so it keeps its name.
        let name = workspace.begun.repository.file_name().unwrap_or("project".as_ref());
        let top = root.join("tree").join(name);
        let dir = top.join(&workspace.begun.folder).components().collect();
        Self { dir, root, top, access, also_carried: Vec::new() }
    }

    /// Writes the carried paths and the files of `tree`, which is most of the cost of a copy.
    pub fn lay_out(&self, workspace: &Workspace, tree: &str) -> Result<(), Untrusted> {
        let emptied = remove(&self.root).and_then(|()| fs::create_dir_all(&self.top));
        emptied.map_err(|error| failed(&self.root, &error))?;
        for path in &carry::outermost([&workspace.carried[..], &self.also_carried].concat()) {
            copy_into(&workspace.context, &workspace.begun.repository, path, &self.top)?;
        }
        self.check_out(workspace, tree)
    }

    fn check_out(&self, workspace: &Workspace, tree: &str) -> Result<(), Untrusted> {
        let words = ["read-tree", "--reset", "-u", "--no-recurse-submodules", tree];
        self.git(workspace).bytes(words).map(drop)
    }

    /// Has `head` checked out on the run's branch, and the files of `tree` uncommitted. A copy
    /// that was laid out ahead needs only the files that have changed since.
    pub fn fill(
        self,
        workspace: &Workspace,
        head: &Commit,
        tree: &str,
        is_laid_out: bool,
    ) -> Result<Self, Untrusted> {
        let here = |error| failed(&self.root, &error);
        if is_laid_out { self.check_out(workspace, tree) } else { self.lay_out(workspace, tree) }?;
        let git = self.git(workspace);
        submodules::check_out(&workspace.context, &git, &workspace.begun.repository)?;
        fs::create_dir_all(&self.dir).map_err(here)?;

        let mut config = workspace.begun.identity.clone();
        if self.access == Access::Deliverer {
            config.extend(Remotes::find(&workspace.user_git(), &workspace.begun.remotes)?.public);
            config.push(("push.autoSetupRemote".into(), "true".into()));
            config.extend(settings::signing(&workspace.user_git())?);
            if workspace.filters.uses_lfs(&git)? {
                let hooks = self.write_lfs_hook().map_err(here)?;
                config.push(("core.hooksPath".into(), hooks.to_string_lossy().into_owned()));
            }
        } else {
            config.push(("commit.gpgSign".into(), "false".into()));
        }
        let (own, objects) = (self.top.join(".git"), workspace.store.path.join("objects"));
        let is_sandboxed = workspace.sandbox.is_some() && self.access != Access::Deliverer;
        if is_sandboxed {
            config.extend(workspace.filters.optional());
        } else {
            config.extend(workspace.filters.settings.iter().cloned());
        }
        let is_shared = !is_sandboxed || self.access == Access::Judge;
        let objects_path = if is_shared { &objects } else { Path::new(OBJECTS) };
        let write = |folder: &Path, objects_path: &Path, index: &Path| {
            write_repository(workspace, folder, objects_path, head, &settings::written(&config))?;
            fs::copy(index, folder.join("index")).map(drop)
        };
        write(&own, objects_path, &self.root.join("index")).map_err(here)?;
        if head.tree != tree {
            let git = git.with_var("GIT_INDEX_FILE", own.join("index"));
            git.bytes(["read-tree", "--reset", &head.tree])?;
        }
        if let Some(sandboxed) = self.sandboxed_repository().filter(|_| is_sandboxed) {
            write(&sandboxed, Path::new(OBJECTS), &own.join("index")).map_err(here)?;
        }
        Ok(self)
    }

    /// Gives the folder of the only hook that a copy ever has.
    fn write_lfs_hook(&self) -> io::Result<PathBuf> {
        let hooks = self.root.join("hooks");
        fs::create_dir_all(&hooks)?;
        fs::write(hooks.join("pre-push"), LFS_PRE_PUSH)?;
        fs::set_permissions(hooks.join("pre-push"), fs::Permissions::from_mode(0o755))?;
        Ok(hooks)
    }

    /// What the sandbox shows as `.git`, so that nothing planted there reaches a gate's git.
    pub fn sandboxed_repository(&self) -> Option<PathBuf> {
        (self.access == Access::Judge).then(|| self.root.join("git"))
    }

    /// Surroundings in which git sees the copy's files through the run's repository.
    pub fn reader(&self, workspace: &Workspace) -> Context {
        let mut context = workspace.context.in_dir(&self.top);
        context.set_var("GIT_DIR", &workspace.store.path);
        context.set_var("GIT_WORK_TREE", &self.top);
        context.set_var("GIT_INDEX_FILE", self.root.join("index"));
        settings::export(&mut context, &workspace.filters.settings);
        context
    }

    pub fn git(&self, workspace: &Workspace) -> Git {
        Git::at(&self.reader(workspace))
    }

    /// The files that the command changed inside submodules, which [`Self::tree`] cannot hold.
    pub fn submodule_changes(&self, workspace: &Workspace) -> Result<Vec<String>, Untrusted> {
        let (git, source) = (self.git(workspace), &workspace.begun.repository);
        let paths = submodules::changes(&workspace.context, &workspace.store.path, &git, source)?;
        Ok(paths.iter().map(|path| path.display().to_string()).collect())
    }

    /// The tree of the files as they are now, committed or not.
    pub fn tree(&self, workspace: &Workspace) -> Result<String, Untrusted> {
        let git = self.git(workspace);
        self.empty_submodules(&git)?;
        while self.remove_nested_repositories(&git)? {}
        let start = git.text(["write-tree"])?;
        git.bytes(["add", "--all"])?;
        let tree = git.text(["write-tree"])?;
        workspace.filters.check_changes(&git, &start, &tree)?;
        Ok(tree)
    }

    /// The tree has only a submodule's commit, so nothing in its folder may pass for work.
    fn empty_submodules(&self, git: &Git) -> Result<(), Untrusted> {
        let paths = submodules::listed(git)?.into_iter().map(|(path, _)| path);
        for folder in paths.filter_map(|path| self.own_folder(&path)) {
            let emptied = remove(&folder).and_then(|()| fs::create_dir(&folder));
            emptied.map_err(|error| failed(&folder, &error))?;
        }
        Ok(())
    }

    /// git would run in an inner repository, and keep only a pointer to its files. Says whether
    /// there was one.
    fn remove_nested_repositories(&self, git: &Git) -> Result<bool, Untrusted> {
        // Of folders, this lists only repositories.
        let others = git.path_list(["ls-files", "-z", "--others", "--exclude-standard"])?;
        let folders = others.iter().filter_map(|path| self.own_folder(path));
        let mut found = false;
        for inner in folders.map(|folder| folder.join(".git")) {
            found |= inner.symlink_metadata().is_ok();
            remove(&inner).map_err(|error| failed(&inner, &error))?;
        }
        Ok(found)
    }

    /// `None` for anything but a folder. Through a link, it would be somebody else's.
    fn own_folder(&self, path: &Path) -> Option<PathBuf> {
        let folder = self.top.join(path);
        (folder.is_dir() && folder.canonicalize().is_ok_and(|real| real == folder))
            .then_some(folder)
    }

    pub fn discard(&self) {
        // What stays is swept up when the run next stops.
        let _ = remove(&self.root);
    }
}

/// A `.git` that borrows the run's objects, so its cost does not grow with the history.
fn write_repository(
    workspace: &Workspace,
    folder: &Path,
    objects_path: &Path,
    head: &Commit,
    settings: &str,
) -> io::Result<()> {
    for inner in ["objects/info", "objects/pack", "refs/heads/truegreen", "refs/tags", "info"] {
        fs::create_dir_all(folder.join(inner))?;
    }
    let stored = |name| match fs::read(workspace.store.path.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        read => read,
    };
    let branch = format!("refs/heads/{}", workspace.home.branch());
    let own = "[core]\n\tbare = false\n\tlogAllRefUpdates = true\n\tfsync = none\n";
    let files = [
        ("HEAD", format!("ref: {branch}\n").into()),
        (&branch, format!("{}\n", head.id).into()),
        ("config", [&stored("config")?, own.as_bytes(), settings.as_bytes()].concat()),
        ("objects/info/alternates", [objects_path.as_os_str().as_bytes(), b"\n"].concat()),
        ("packed-refs", named_commits(&stored("packed-refs")?)),
        ("info/exclude", stored("info/exclude")?),
        ("info/attributes", stored("info/attributes")?),
        ("shallow", stored("shallow")?),
    ];
    let mut files = files.into_iter().filter(|(_, content): &(_, Vec<u8>)| !content.is_empty());
    files.try_for_each(|(name, content)| fs::write(folder.join(name), content))
}

/// The user's branches and tags as they were, for `git describe` and `git diff main`.
fn named_commits(packed_refs: &[u8]) -> Vec<u8> {
    let lines = packed_refs.split_inclusive(|byte| *byte == b'\n');
    let is_kept = |line: &&[u8]| {
        let line = String::from_utf8_lossy(line);
        let name = line.split_once(" refs/").map_or("", |(_, name)| name);
        ["heads/", "tags/", "remotes/"].iter().any(|kind| name.starts_with(kind))
            && !name.starts_with("heads/truegreen/")
            && name != "heads/truegreen\n"
    };
    lines.filter(is_kept).flatten().copied().collect()
}
