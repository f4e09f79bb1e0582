//! The copy, and the surroundings of the commands that run in it.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::build_folders;
use super::caches::Caches;
use super::copier::{Copier, Entry, failed};
use super::home::Home;
use super::imports::PythonImports;
use super::relocation::{Relocation, replace_path};
use super::repository::{self, Repository};
use crate::process::confinement::{Bounds, Confinement, Refusals};
use crate::process::{Context, Input, Janitor, LineReader, Lines, Output, lock};
use crate::report::codes::scratch::{NO_COPY, WRITE_REFUSED};
use crate::report::{Explanation, Ledger, Report, Status, Untrusted, Verdict, bail};
use crate::tree::git::{Git, forget_location};

/// What a copy is needed for.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Its file system must record reads in access times.
    pub access_times: bool,
    /// Dependency folders must be real ones, which a command can remove, and not mounts.
    pub real_folders: bool,
    /// Its commands may write anywhere. Only [`Needs::stated`] sets this.
    pub is_unconfined: bool,
}

impl Needs {
    /// With the user's `--unconfined`, which the report then shows.
    pub fn stated(unconfined: Option<&Explanation>, ledger: &mut Ledger) -> Self {
        if let Some(why) = unconfined {
            ledger.note(format!(
                "the runs in a scratch copy were unconfined, which is allowed: {why}"
            ));
        }
        Self { is_unconfined: unconfined.is_some(), ..Self::default() }
    }
}

/// The copy. It is removed when this is dropped, and also if truegreen is killed.
pub struct Scratch {
    /// The user's surroundings.
    pub(super) outer: Context,
    /// The working directory, relative to the top of the project.
    below_top: PathBuf,
    pub(super) copier: Copier,
    pub(super) entries: Vec<Entry>,
    pub(super) repository: Option<Repository>,
    confinement: Confinement,
    caches: Caches,
    cargo_variables: Vec<&'static str>,
    imports: PythonImports,
    home: Home,
}

impl Scratch {
    /// Copies the git top level, or else the working directory, ignored files included. Fails
    /// first if its commands cannot be confined.
    pub fn new(context: &Context, needs: Needs) -> Result<Self, Untrusted> {
        let dir = context.dir.canonicalize().map_err(|error| failed(&context.dir, &error))?;
        let git = Git::open(context).ok().filter(|git| dir.starts_with(git.top()));
        let project = git.as_ref().map_or(dir.as_path(), Git::top).to_owned();
        let below_top = dir.strip_prefix(&project).unwrap_or(Path::new("")).to_owned();
        let home = Home::new(context, &project, needs.access_times)?;
        let copy = home.make_room_for(&project).map_err(|error| failed(home.path(), &error))?;
        let writable = home.writable();
        let tracked = git.as_ref().map(repository::tracked_files).transpose()?.unwrap_or_default();
        let untracked = untracked_entries(&project, &tracked);
        let (root, untracked) = (home.path(), untracked.as_deref());
        let bounds =
            Bounds { project: &project, copy: &copy, root, writable: &writable, untracked };
        let mut confinement = if needs.is_unconfined {
            Confinement::waived(context, &bounds)
        } else {
            Confinement::find(context, &bounds)?
        };

        let relocation = (!confinement.keeps_paths())
            .then(|| Relocation::new(context, &project, &below_top, &copy));
        let copier = Copier { from: project, to: copy, relocation };
        let may_mount = |folder: &Path| {
            !needs.real_folders && !holds_any(&tracked, folder) && !below_top.starts_with(folder)
        };
        let entries = copier.copy_below(context, Path::new(""), &mut |folder| {
            let real = copier.from.join(folder);
            may_mount(folder) && confinement.overlay(context, &real, &real)
        })?;
        let cargo_variables = build_folders::shared_with_cargo(context, &copier.from)
            .filter(|(_, folder)| !confinement.overlay(context, folder, folder))
            .map(|(variable, _)| variable)
            .collect();
        let build =
            |git| Repository::build(context, &git, tracked, &copier.to, &home, &mut confinement);
        let repository = git.map(build).transpose()?;
        let has_file = |name: &str| entries.iter().any(|entry| entry.path.ends_with(name));
        let caches = Caches::plan(context, &confinement, &copier.from, &writable, &has_file);
        let is_python = |entry: &Entry| entry.path.extension().is_some_and(|it| it == "py");
        let imports = match copier.relocation.is_some() && entries.iter().any(is_python) {
            true => PythonImports::of(context, &copier.from),
            false => PythonImports::default(),
        };
        let outer = context.clone();
        Ok(Self {
            outer,
            below_top,
            copier,
            entries,
            repository,
            confinement,
            caches,
            cargo_variables,
            imports,
            home,
        })
    }

    /// The top of the copy, as truegreen sees it.
    pub fn top(&self) -> &Path {
        &self.copier.to
    }

    /// The top of the copy, as its commands see it.
    pub fn top_inside(&self) -> &Path {
        if self.confinement.keeps_paths() { &self.copier.from } else { &self.copier.to }
    }

    /// The top of the user's own tree.
    pub fn project(&self) -> &Path {
        &self.copier.from
    }

    /// The working directory, relative to the top.
    pub fn below_top(&self) -> &Path {
        &self.below_top
    }

    /// A folder outside the copy that is removed with it. Commands can only read it.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// A folder in that one where commands can leave files for truegreen.
    pub fn writable(&self) -> PathBuf {
        self.home.writable()
    }

    /// The copy's own repository. It runs no hooks.
    pub fn git(&self) -> Option<&Git> {
        self.repository.as_ref().map(|repository| &repository.git)
    }

    /// Whether git tracks this file, or a file in this folder.
    pub fn tracks(&self, path: &Path) -> bool {
        self.repository.as_ref().is_some_and(|repository| holds_any(&repository.tracked, path))
    }

    pub fn can_cut_network(&self) -> bool {
        self.confinement.keeps_paths()
    }

    /// Whether a dependency folder is a mount, which no command can remove or rename.
    pub fn has_mounts(&self) -> bool {
        self.confinement.has_mounts()
    }

    /// The surroundings of one run in the copy. Its `dir` is where truegreen finds the files.
    /// Pass the command's words through [`Self::words`].
    pub fn context(&self) -> Result<Context, Untrusted> {
        self.context_at(&self.top_inside().join(&self.below_top), true)
    }

    /// The same for a command that starts in `dir`, as it sees that. Only bubblewrap can take
    /// the network away.
    pub fn context_at(&self, dir: &Path, has_network: bool) -> Result<Context, Untrusted> {
        let mut context = self.outer.clone();
        forget_location(&mut context);
        context.env.values_mut().for_each(|value| *value = self.relocated(value));
        self.imports.redirect(&mut context, self.top());
        self.caches.apply(&mut context).map_err(|error| failed(&self.writable(), &error))?;
        if let Some(home) =
            build_folders::cargo_home(&self.outer).filter(|_| self.can_reuse_cargo_builds())
        {
            context.set_var("CARGO_HOME", home);
        }
        for variable in &self.cargo_variables {
            context.set_var(variable, self.top_inside().join("target"));
        }
        let dir: PathBuf = dir.components().collect();
        context.dir = match dir.strip_prefix(self.top_inside()) {
            Ok(below) => self.top().join(below).components().collect(),
            Err(_) => dir.clone(),
        };
        self.confinement.apply(&mut context, &dir, has_network);
        context.set_var("PWD", dir);
        context.input = Input::Empty;
        Ok(context)
    }

    /// Lets `judge` run its commands in the copy. Fails if a refused write may be why
    /// something failed or was skipped: what came after it is then unknown.
    pub fn judge(
        &self,
        output: &Output,
        judge: impl FnOnce(&Context) -> Report,
    ) -> Result<Report, Untrusted> {
        let streams = [(); 2].map(|()| Arc::new(Mutex::new(Lines::new(self.refusals()))));
        let output = Output {
            stdout: Arc::new((streams[0].clone(), output.stdout.clone())),
            stderr: Arc::new((streams[1].clone(), output.stderr.clone())),
        };
        let report = judge(&Context { output, ..self.context()? });
        self.outer.proceed()?;
        let [stdout, stderr] = streams.map(|stream| {
            std::mem::replace(&mut *lock(&stream), Lines::new(self.refusals())).finish()
        });
        let mut refusals =
            if report.verdict() == Verdict::Green { self.refusals() } else { stdout.and(stderr) };
        let unpassed = report.items().iter().filter(|item| item.status != Status::Passed);
        let details = unpassed.filter_map(|item| item.detail.as_deref());
        details.flat_map(str::lines).for_each(|line| refusals.line(line));
        if let Some(line) = refusals.last {
            bail!(WRITE_REFUSED, "a run in a scratch copy was refused a file outside it\n{line}");
        }
        Ok(report)
    }

    /// A reader for one stream of a command in the copy.
    pub fn refusals(&self) -> Refusals {
        self.confinement.refusals()
    }

    /// A command's words, with the project's path leading to the copy.
    pub fn words(&self, words: &[OsString]) -> Vec<OsString> {
        words.iter().map(|word| self.relocated(word)).collect()
    }

    /// Where truegreen finds what a command writes to `glob`, such as its reports. What lies outside
    /// the project gets a stand-in, to which the command is led by its `words`, or by a mount.
    pub fn find_output(
        &mut self,
        glob: &Path,
        words: &mut [OsString],
    ) -> Result<PathBuf, Untrusted> {
        let is_literal = |part: &Component<'_>| {
            !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{'])
        };
        let typed: PathBuf = glob.components().take_while(is_literal).collect();
        let rest = glob.strip_prefix(&typed).unwrap_or(glob);
        let with_rest = |start: PathBuf| start.join(rest).components().collect();
        let Ok(real) = self.outer.path(&typed).canonicalize() else { return Ok(glob.to_owned()) };
        if let Ok(below) = real.strip_prefix(self.project()) {
            let in_copy = with_rest(self.top().join(below));
            return Ok(if glob.is_relative() { glob.to_owned() } else { in_copy });
        }
        let stand_in =
            self.writable().join("outputs").join(real.strip_prefix("/").unwrap_or(&real));
        let folder = if real.is_dir() { &stand_in } else { stand_in.parent().unwrap_or(&stand_in) };
        fs::create_dir_all(folder).map_err(|error| failed(folder, &error))?;
        // Of a folder as wide as /tmp, only the files that the words name can be moved.
        let is_wide = self.project().starts_with(&real) || self.home().starts_with(&real);
        let project = self.project().as_os_str().as_bytes();
        let names_project = |word: &OsStr| memchr::memmem::find(word.as_bytes(), project).is_some();
        let before = words.to_vec();
        for word in words.iter_mut().filter(|word| !(is_wide && names_project(word))) {
            let [old, new] = [&typed, &stand_in].map(|path| path.as_os_str().as_bytes());
            *word = OsString::from_vec(replace_path(word.as_bytes(), old, new));
        }
        if before == words && !is_wide {
            if real.is_file() {
                fs::write(&stand_in, "").map_err(|error| failed(&stand_in, &error))?;
            }
            self.confinement.divert(&real, &stand_in);
        }
        Ok(with_rest(stand_in))
    }

    /// For [`crate::process::Command::watched`].
    pub fn janitor(&self) -> &Janitor {
        &self.home.janitor
    }

    /// Lets the copy be reset to a commit that only `git` can read, as that of a snapshot.
    pub fn adopt(&self, git: &Git, commit: &str) -> Result<(), Untrusted> {
        let both = self.repository.as_ref().zip(git.borrowed.as_ref());
        both.map_or(Ok(()), |(repository, objects)| repository.adopt(objects, commit))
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
            let files = repository::tracked_files(&repository.git)?;
            files.iter().try_for_each(|it| self.relocate(it))?;
        }
        let dir = self.top().join(&self.below_top);
        fs::create_dir_all(&dir).map_err(|error| failed(&dir, &error))
    }

    /// For a file that was written into the copy: where it names the project, it comes to name the copy.
    pub fn relocate(&self, path: &Path) -> Result<(), Untrusted> {
        match (&self.copier.relocation, self.top().join(path).symlink_metadata()) {
            (Some(it), Ok(metadata)) => it.apply(path, &metadata).map_err(|it| failed(path, &it)),
            _ => Ok(()),
        }
    }

    /// cargo builds every dependency again if its home has moved. It can do with a read-only one
    /// if it has built this very lock file before.
    fn can_reuse_cargo_builds(&self) -> bool {
        let lock_file = |top: &Path| fs::read(top.join("Cargo.lock")).ok();
        self.project().join("target").is_dir()
            && lock_file(self.top()).is_some_and(|it| Some(it) == lock_file(self.project()))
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
    let copied = fs::create_dir_all(copy.join(path.parent().unwrap_or(path)))
        .and_then(|()| copier.copy_one(path, false));
    if copied.map_err(|error| failed(path, &error))?.is_dir() {
        copier.copy_below(context, path, &mut |_| false)?;
    }
    Ok(())
}

fn untracked_entries(project: &Path, tracked: &BTreeSet<PathBuf>) -> Option<Vec<PathBuf>> {
    let entries = fs::read_dir(project).ok().filter(|_| !tracked.is_empty())?.flatten();
    let untracked = entries.filter(|entry| !holds_any(tracked, entry.file_name().as_ref()));
    Some(untracked.map(|entry| entry.path()).collect())
}

fn holds_any(files: &BTreeSet<PathBuf>, folder: &Path) -> bool {
    files.range(folder.to_owned()..).next().is_some_and(|file| file.starts_with(folder))
}
