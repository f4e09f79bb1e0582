//! The folder of one run, and the lock on it.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::process::Context;
use crate::receipt::hex;
use crate::report::codes::general::BAD_USAGE;
use crate::report::codes::pipeline::{NO_RUN, RUN_BUSY, RUN_TAKEN, STATE_FAILED};
use crate::report::words::{did_you_mean, shorten};
use crate::report::{Untrusted, bail};
use crate::tree::resolved;
use crate::tree::scratch::remove;

const LONGEST_ID: usize = 64;

/// `status` holds the lock for an instant, which must not turn a `resume` away.
const LOCK_PATIENCE: Duration = Duration::from_millis(300);

#[derive(Clone)]
pub struct RunFolder {
    pub id: String,
    pub path: PathBuf,
}

/// Held until it is dropped, or the process dies.
pub type Lock = File;

/// `$XDG_STATE_HOME/truegreen`, behind any links.
pub fn state_folder(context: &Context) -> Result<PathBuf, Untrusted> {
    let unset = || STATE_FAILED.because("neither XDG_STATE_HOME nor HOME is an absolute path");
    Ok(resolved(&context.state_folder().ok_or_else(unset)?))
}

pub fn failed(path: &Path, error: &io::Error) -> Untrusted {
    STATE_FAILED.because(format!("{}: {error}", path.display())).into()
}

/// That many random bytes, in hex.
pub fn random(bytes: usize) -> Result<String, Untrusted> {
    let (source, mut drawn) = (Path::new("/dev/urandom"), vec![0; bytes]);
    let read = File::open(source).and_then(|mut file| file.read_exact(&mut drawn));
    read.map(|()| hex(&drawn)).map_err(|error| failed(source, &error))
}

/// An ID is also the name of a folder and of a branch, and is typed as an argument.
fn is_id(text: &str) -> bool {
    (1..=LONGEST_ID).contains(&text.len())
        && !text.starts_with('-')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

impl RunFolder {
    fn named(context: &Context, id: &str) -> Result<Self, Untrusted> {
        if !is_id(id) {
            let reason = BAD_USAGE.because(format!("`{}` is not an ID", shorten(id, 100)));
            let help =
                format!("use up to {LONGEST_ID} letters, digits, - and _, such as fix-login");
            bail!(reason.help(help));
        }
        Ok(Self { id: id.to_owned(), path: state_folder(context)?.join("runs").join(id) })
    }

    pub fn find(context: &Context, id: &str) -> Result<Self, Untrusted> {
        let home = Self::named(context, id)?;
        if home.path.is_dir() {
            return Ok(home);
        }
        let help = did_you_mean(id, Self::all(context)?.iter().map(|other| other.id.as_str()));
        let reason = NO_RUN.because(format!("there is no run `{id}`"));
        bail!(reason.help(help.unwrap_or(NO_RUN.help.into())))
    }

    /// The place of a run that is yet to begin.
    pub fn vacant(context: &Context, id: &str) -> Result<Self, Untrusted> {
        let home = Self::named(context, id)?;
        if home.path.exists() { Err(home.taken()) } else { Ok(home) }
    }

    pub fn all(context: &Context) -> Result<Vec<Self>, Untrusted> {
        let runs = state_folder(context)?.join("runs");
        let entries = match fs::read_dir(&runs).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            entries => entries.map_err(|error| failed(&runs, &error))?,
        };
        let ids = entries.iter().filter_map(|entry| entry.file_name().into_string().ok());
        let mut ids: Vec<_> = ids.filter(|id| is_id(id)).collect();
        ids.sort_unstable();
        Ok(ids.into_iter().map(|id| Self { path: runs.join(&id), id }).collect())
    }

    /// A folder beside this one that no command sees as a run.
    fn aside(&self) -> Result<Self, Untrusted> {
        let path = self.path.with_file_name(format!(".{}-{}", self.id, random(4)?));
        Ok(Self { path, ..self.clone() })
    }

    /// Fills the folder under another name, so that a run is there whole or not at all.
    pub fn build(
        &self,
        fill: impl FnOnce(&Self) -> Result<(), Untrusted>,
    ) -> Result<Lock, Untrusted> {
        let draft = self.aside()?;
        let build = || {
            for folder in [draft.copies(), draft.logs()] {
                let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
                made.map_err(|error| failed(&folder, &error))?;
            }
            let lock = draft.lock()?;
            fill(&draft)?;
            sync(&draft.path)?;
            fs::rename(&draft.path, &self.path).map_err(|error| match self.path.exists() {
                true => self.taken(),
                false => failed(&self.path, &error),
            })?;
            self.path.parent().map_or(Ok(()), sync).map(|()| lock)
        };
        build().inspect_err(|_| drop(remove(&draft.path)))
    }

    pub fn remove(&self, _: Lock) -> Result<(), Untrusted> {
        let doomed = self.aside()?.path;
        fs::rename(&self.path, &doomed).map_err(|error| failed(&self.path, &error))?;
        remove(&doomed).map_err(|error| failed(&doomed, &error))
    }

    fn taken(&self) -> Untrusted {
        let id = &self.id;
        let help =
            format!("choose another --id, or carry on with `truegreen pipeline resume {id}`");
        RUN_TAKEN.because(format!("there is a run `{id}` already")).help(help).into()
    }

    pub fn lock(&self) -> Result<Lock, Untrusted> {
        let (path, start) = (self.path.join("lock"), Instant::now());
        let file = File::options().append(true).create(true).open(&path);
        let file = file.map_err(|error| failed(&path, &error))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(failed(&path, &error)),
                Err(TryLockError::WouldBlock) if start.elapsed() > LOCK_PATIENCE => {
                    bail!(RUN_BUSY, "another process works on the run `{}`", self.id);
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PATIENCE / 30),
            }
        }
    }

    pub fn is_locked(&self) -> bool {
        let file = File::open(self.path.join("lock"));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Whether the journal may hold a text. One that cannot be read may.
    pub fn mentions(&self, text: &str) -> bool {
        let journal = fs::read(self.journal()).ok();
        journal.is_none_or(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
    }

    pub fn branch(&self) -> String {
        format!("truegreen/{}", self.id)
    }

    pub fn journal(&self) -> PathBuf {
        self.path.join("journal.jsonl")
    }

    pub fn repository(&self) -> PathBuf {
        self.path.join("repository")
    }

    pub fn receipt(&self) -> PathBuf {
        self.path.join("receipt.json")
    }

    pub fn copies(&self) -> PathBuf {
        self.path.join("copies")
    }

    pub fn logs(&self) -> PathBuf {
        self.path.join("logs")
    }

    pub fn log(&self, attempt: usize) -> PathBuf {
        self.logs().join(format!("{attempt}.log"))
    }
}

fn sync(folder: &Path) -> Result<(), Untrusted> {
    File::open(folder).and_then(|open| open.sync_all()).map_err(|error| failed(folder, &error))
}
