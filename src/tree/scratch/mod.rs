//! A throwaway copy of the user's project, in which a command may do what it likes.

mod caches;
mod copier;
mod guard;
mod home;
mod inventory;
mod relocation;
mod removal;
mod repository;
mod shield;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use super::Git;
use crate::process::{Context, Input, Janitor};
use crate::report::Untrusted;
use crate::report::codes::scratch::{NO_COPY, TREE_CHANGED};
pub use copier::mark_unread;
use copier::{Copier, Entry};
use guard::Guard;
use home::Home;
pub use inventory::{Inventory, Traces};
use relocation::Relocation;
pub use removal::remove;
use repository::Repository;
pub use repository::forget_location;
use shield::Shield;

/// What a copy is needed for.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Its file system must record reads in access times.
    pub access_times: bool,
    /// Dependency folders must be real ones, which a command can remove, and not mounts.
    pub real_folders: bool,
}

/// The copy. It is removed when this is dropped, and also if truegreen is killed.
pub struct Scratch {
    /// The user's surroundings.
    outer: Context,
    /// The working directory, relative to the top of the project.
    below_top: PathBuf,
    copier: Copier,
    entries: Vec<Entry>,
    repository: Option<Repository>,
    shield: Shield,
    guard: Option<Guard>,
    cargo_variables: Vec<&'static str>,
    home: Home,
}

impl Scratch {
    /// Copies the git top level, or else the working directory, ignored files included.
    pub fn new(context: &Context, needs: Needs) -> Result<Self, Untrusted> {
        let dir = context.dir.canonicalize().map_err(|error| failed(&context.dir, &error))?;
        let git = Git::open(context).ok().filter(|git| dir.starts_with(git.top()));
        let project = git.as_ref().map_or(dir.as_path(), Git::top).to_owned();
        let below_top = dir.strip_prefix(&project).unwrap_or(Path::new("")).to_owned();
        let home = Home::new(context, &project, needs.access_times)?;
        let copy = home.make_room_for(&project).map_err(|error| failed(home.path(), &error))?;
        let mut shield = Shield::find(context, &project, &copy, home.path());
        let tracked = git.as_ref().map(repository::tracked_files).transpose()?.unwrap_or_default();

        let relocation =
            (!shield.keeps_paths()).then(|| Relocation::new(context, &project, &below_top, &copy));
        let copier = Copier { from: project, to: copy, relocation };
        let may_mount = |folder: &Path| {
            !needs.real_folders && !holds_any(&tracked, folder) && !below_top.starts_with(folder)
        };
        let entries = copier.copy_all(context, &mut |folder| {
            may_mount(folder) && shield.mount(context, &copier.from.join(folder), folder)
        })?;
        let cargo_variables = caches::shared_with_cargo(context, &copier.from)
            .filter(|(_, folder)| !shield.mount_outside(context, folder))
            .map(|(variable, _)| variable)
            .collect();
        let repository = git
            .map(|git| Repository::build(context, &git, tracked, &copier.to, &home, &mut shield))
            .transpose()?;
        // An editor, a dev server or another check may well write the rest in the meantime.
        let guard = (!shield.protects()).then(|| match &repository {
            Some(repository) => Guard::of(&copier.from, &repository.tracked),
            None => Guard::of_everything(&copier.from),
        });
        let outer = context.clone();
        Ok(Self {
            outer,
            below_top,
            copier,
            entries,
            repository,
            shield,
            guard,
            cargo_variables,
            home,
        })
    }

    /// The top of the copy, as truegreen sees it.
    pub fn top(&self) -> &Path {
        &self.copier.to
    }

    /// The top of the copy, as its commands see it.
    pub fn top_inside(&self) -> &Path {
        if self.shield.keeps_paths() { &self.copier.from } else { &self.copier.to }
    }

    /// The top of the user's own tree.
    pub fn project(&self) -> &Path {
        &self.copier.from
    }

    /// The working directory, relative to the top.
    pub fn below_top(&self) -> &Path {
        &self.below_top
    }

    /// A folder outside the copy that is removed with it.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// The copy's own repository. It runs no hooks.
    pub fn git(&self) -> Option<&Git> {
        self.repository.as_ref().map(|repository| &repository.git)
    }

    /// Whether git tracks this file, or a file in this folder.
    pub fn tracks(&self, path: &Path) -> bool {
        self.repository.as_ref().is_some_and(|repository| holds_any(&repository.tracked, path))
    }

    /// Whether a sandbox keeps commands from writing to the user's tree.
    pub fn is_protected(&self) -> bool {
        self.shield.protects()
    }

    pub fn can_cut_network(&self) -> bool {
        self.shield.keeps_paths()
    }

    /// Whether a dependency folder is a mount, which no command can remove or rename.
    pub fn has_mounts(&self) -> bool {
        self.shield.has_mounts()
    }

    /// The surroundings of a command in the copy. Its `dir` is where truegreen finds the files.
    /// Pass the command's words through [`Self::words`].
    pub fn context(&self) -> Context {
        self.context_at(&self.top_inside().join(&self.below_top), true)
    }

    /// The same for a command that starts in `dir`, as it sees that. Only bubblewrap can take
    /// the network away.
    pub fn context_at(&self, dir: &Path, has_network: bool) -> Context {
        let mut context = self.outer.clone();
        forget_location(&mut context);
        context.env.values_mut().for_each(|value| *value = self.relocated(value));
        for variable in &self.cargo_variables {
            context.set_var(variable, self.top_inside().join("target"));
        }
        let dir: PathBuf = dir.components().collect();
        context.dir = match dir.strip_prefix(self.top_inside()) {
            Ok(below) => self.top().join(below).components().collect(),
            Err(_) => dir.clone(),
        };
        // First, so that a sandbox which the context already has finds the copy in place.
        context.launcher.splice(0..0, self.shield.launcher(&dir, has_network));
        context.set_var("PWD", dir);
        context.input = Input::Empty;
        context
    }

    /// A command's words, with the project's path leading to the copy.
    pub fn words(&self, words: &[OsString]) -> Vec<OsString> {
        words.iter().map(|word| self.relocated(word)).collect()
    }

    /// For [`crate::process::Command::watched`].
    pub fn janitor(&self) -> &Janitor {
        self.home.janitor()
    }

    /// Gives the copy the files of a commit. Ignored files and dependency folders stay. What
    /// changes gets the present time, so a build cache sees it as new.
    pub fn reset_to(&self, commit: &str) -> Result<(), Untrusted> {
        let Some(repository) = &self.repository else {
            return Err(NO_COPY.because("the project is not a git repository").into());
        };
        let dependencies = self.entries.iter().filter(|entry| entry.starts_dependencies);
        let dependencies: Vec<_> = dependencies.map(|entry| entry.path.as_path()).collect();
        repository.reset_to(commit, &dependencies)?;
        if self.copier.relocation.is_some() {
            for path in repository::tracked_files(&repository.git)? {
                self.copier.relocate_in_place(&path).map_err(|error| failed(&path, &error))?;
            }
        }
        let dir = self.top().join(&self.below_top);
        std::fs::create_dir_all(&dir).map_err(|error| failed(&dir, &error))
    }

    /// Fails if a tracked file of the user's has changed since it was copied, where no sandbox
    /// protects it. With an [`Inventory`], any other file counts too.
    pub fn check_untouched(&self) -> Result<(), Untrusted> {
        match self.guard.as_ref().and_then(Guard::first_change) {
            None => Ok(()),
            Some(path) => Err(TREE_CHANGED
                .because(format!(
                    "{} changed in the project itself while a command ran in its copy",
                    self.outer.display(path)
                ))
                .into()),
        }
    }

    fn relocated(&self, word: &OsStr) -> OsString {
        self.copier.relocation.as_ref().map_or_else(|| word.to_owned(), |moved| moved.word(word))
    }
}

/// Copies one file or folder of a project into a copy that was made some other way. Where a
/// virtual environment or a link names the project, it comes to name the copy.
pub fn copy_into(
    context: &Context,
    project: &Path,
    path: &Path,
    copy: &Path,
) -> Result<(), Untrusted> {
    let relocation = Some(Relocation::new(context, project, Path::new(""), copy));
    let copier = Copier { from: project.to_owned(), to: copy.to_owned(), relocation };
    let copied = std::fs::create_dir_all(copy.join(path.parent().unwrap_or(path)))
        .and_then(|()| copier.copy_one(path, false));
    if copied.map_err(|error| failed(path, &error))?.is_dir() {
        copier.copy_below(context, path, &mut |_| false)?;
    }
    Ok(())
}

fn holds_any(files: &BTreeSet<PathBuf>, folder: &Path) -> bool {
    files.range(folder.to_owned()..).next().is_some_and(|file| file.starts_with(folder))
}

fn failed(path: &Path, error: &io::Error) -> Untrusted {
    NO_COPY.because(format!("the scratch copy failed at {}: {error}", path.display())).into()
}

#[cfg(test)]
mod tests;
