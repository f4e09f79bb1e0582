use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Ending, Output, Signals};
use crate::report::Untrusted;

/// What a command reads as its standard input.
#[derive(Clone, Debug)]
pub enum Input {
    /// truegreen's own, untouched.
    Inherited,
    Empty,
    Bytes(Arc<[u8]>),
    Pipe(Arc<std::io::PipeReader>),
}

/// The surroundings of a gate. Nothing below `cli` uses the process's own, so gates can run side
/// by side. To change one, clone it and set its fields.
#[derive(Clone)]
pub struct Context {
    /// The working directory, absolute.
    pub dir: PathBuf,
    pub env: BTreeMap<OsString, OsString>,
    pub input: Input,
    /// Where the output of the user's commands goes.
    pub output: Output,
    /// A program and its arguments, such as a sandbox, that starts each of the user's commands.
    pub launcher: Vec<OsString>,
    /// When every command and wait must have ended.
    pub deadline: Option<Instant>,
    /// Whether progress may be drawn on standard error.
    pub shows_progress: bool,
    pub signals: Arc<Signals>,
}

impl Context {
    /// With no variable, no input and no output.
    #[cfg(any(test, fuzzing))]
    pub fn bare(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            env: BTreeMap::new(),
            input: Input::Empty,
            output: Output::discard(),
            launcher: Vec::new(),
            deadline: None,
            shows_progress: false,
            signals: Arc::default(),
        }
    }

    /// A variable that is set, not empty, and text.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.env.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    /// The variables whose name and value are text.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.env.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)))
    }

    pub fn set_var(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.env.insert(name.into(), value.into());
    }

    /// The same surroundings in another folder, with `PWD` to match.
    pub fn in_dir(&self, dir: impl AsRef<Path>) -> Self {
        let mut moved = Self { dir: self.path(dir), ..self.clone() };
        if moved.dir != self.dir {
            moved.set_var("PWD", moved.dir.clone());
        }
        moved
    }

    /// For work that must also be done once a signal or the deadline has ended the rest.
    pub fn past_any_stop(&self) -> Self {
        Self { signals: Arc::default(), deadline: None, ..self.clone() }
    }

    /// Where a path that the user wrote leads.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.dir.join(path).components().collect()
    }

    /// A path as a report gives it: relative to the working directory, if it is inside.
    pub fn display(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        match path.strip_prefix(&self.dir).unwrap_or(&path).to_string_lossy() {
            relative if relative.is_empty() => ".".to_owned(),
            relative => relative.into_owned(),
        }
    }

    /// Finds a program as a shell does. A name with a slash is a path.
    pub fn which(&self, program: impl AsRef<OsStr>) -> Option<PathBuf> {
        let program = program.as_ref();
        if program.as_encoded_bytes().contains(&b'/') {
            return Some(self.dir.join(program)).filter(|path| path.exists());
        }
        let folders = self.env.get(OsStr::new("PATH"));
        std::env::split_paths(folders.map_or(OsStr::new("/usr/bin:/bin"), OsString::as_os_str))
            .map(|folder| self.dir.join(folder).join(program))
            .find(|path| {
                rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok() && path.is_file()
            })
    }

    /// Where truegreen keeps what must outlast a command. It is never inside a project.
    pub fn state_folder(&self) -> Option<PathBuf> {
        self.own_folder("XDG_STATE_HOME", ".local/state")
    }

    /// Where it keeps what it could work out again.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        self.own_folder("XDG_CACHE_HOME", ".cache")
    }

    fn own_folder(&self, variable: &str, in_home: &str) -> Option<PathBuf> {
        let absolute =
            |name| self.env.get(OsStr::new(name)).map(Path::new).filter(|p| p.is_absolute());
        let stated = absolute(variable).map(Path::to_owned);
        Some(stated.or_else(|| Some(absolute("HOME")?.join(in_home)))?.join("truegreen"))
    }

    /// Fails once a signal has come or the deadline has passed. Long loops call this.
    pub fn proceed(&self) -> Result<(), Untrusted> {
        match self.reason_to_stop() {
            Some(ending) => ending.exit_code("truegreen").map(drop),
            None => Ok(()),
        }
    }

    pub(super) fn reason_to_stop(&self) -> Option<Ending> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let interrupted = self.signals.received().map(Ending::Interrupted);
        interrupted.or(is_late.then_some(Ending::TimedOut(None)))
    }

    /// Waits, unless a signal or the deadline comes first.
    pub fn sleep(&self, duration: Duration) -> Result<(), Untrusted> {
        let start = Instant::now();
        while let Some(left) = duration.checked_sub(start.elapsed()) {
            self.proceed()?;
            std::thread::sleep(left.min(Duration::from_millis(50)));
        }
        self.proceed()
    }
}
