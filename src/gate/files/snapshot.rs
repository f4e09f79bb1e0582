//! The content of files just before a command. Nothing is written to the repository.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::earlier::{Change, Earlier};
use super::project::Project;
use crate::input::{MIB, open_regular};
use crate::process::{Context, cores, in_parallel};
use crate::report::Untrusted;
use crate::tree::Fingerprint;

/// How much is read of the files that git ignores, smallest first. Build folders can be huge.
const IGNORED_BUDGET: u64 = 256 * MIB;

/// File times can be this coarse, so a younger file could change and keep its times.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// How far the time that a file gets can lag behind the clock.
const KERNEL_TICK: Duration = Duration::from_millis(10);

pub struct Snapshot<'a> {
    project: &'a Project,
    taken: SystemTime,
    files: HashMap<PathBuf, State>,
}

struct State {
    fingerprint: Fingerprint,
    /// The inode's change time, which no command can set back.
    touched: SystemTime,
    size: u64,
    /// `None` if it was not read.
    digest: Option<[u8; 32]>,
}

impl State {
    fn unread(metadata: &Metadata) -> Self {
        let since_epoch =
            Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        let touched = SystemTime::UNIX_EPOCH + since_epoch;
        Self { fingerprint: metadata.into(), touched, size: metadata.len(), digest: None }
    }
}

impl<'a> Snapshot<'a> {
    pub fn of(project: &'a Project, paths: &[PathBuf]) -> Result<Self, Untrusted> {
        let mut snapshot = Self { project, taken: SystemTime::now(), files: HashMap::new() };
        snapshot.read(paths)?;
        Ok(snapshot)
    }

    /// For when the paths are known only afterwards.
    pub fn of_everything(project: &'a Project, named: &[PathBuf]) -> Result<Self, Untrusted> {
        let unignored = if project.git().is_ok() { project.unignored()? } else { Vec::new() };
        let mut snapshot = Self::of(project, &[named, &unignored].concat())?;
        let mut others = Vec::new();
        let walk = WalkDir::new(&project.top).into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != ".git").flatten() {
            project.context.proceed()?;
            if entry.file_type().is_file()
                && !snapshot.files.contains_key(entry.path())
                && let Ok(metadata) = entry.path().metadata()
            {
                others.push((metadata.len(), entry.path().to_owned()));
                snapshot.files.insert(entry.into_path(), State::unread(&metadata));
            }
        }
        others.sort_unstable();
        let affordable = others.into_iter().scan(IGNORED_BUDGET, |left, (size, path)| {
            *left = left.checked_sub(size.max(4096))?;
            Some(path)
        });
        snapshot.read(&affordable.collect::<Vec<_>>())?;
        Ok(snapshot)
    }

    fn read(&mut self, paths: &[PathBuf]) -> Result<(), Untrusted> {
        let context = &self.project.context;
        let states = in_parallel(paths, cores(), |path| {
            let file = context.path(path).canonicalize().ok()?;
            let state = State::unread(&file.metadata().ok().filter(Metadata::is_file)?);
            let digest = digest(context, &file).ok();
            Some((file, State { digest, ..state }))
        });
        self.files.extend(states.into_iter().flatten());
        context.proceed()
    }

    fn change(&self, file: &Path) -> io::Result<Change> {
        let now = State::unread(&file.metadata()?);
        let Some(before) = self.files.get(file) else {
            let is_old = now.touched + KERNEL_TICK < self.taken;
            return Ok(if is_old { Change::Moved } else { Change::New });
        };
        let is_untouched = (before.fingerprint, before.touched) == (now.fingerprint, now.touched);
        Ok(match before.digest {
            _ if before.size != now.size => Change::Edited,
            _ if is_untouched && before.touched + CLOCK_TICK < self.taken => Change::None,
            Some(old) if old == digest(&self.project.context, file)? => Change::None,
            Some(_) => Change::Edited,
            None if is_untouched => Change::None,
            None => Change::Unknown(
                "its earlier content was not read; name it as a PATH, and it will be".to_owned(),
            ),
        })
    }
}

impl Earlier for Snapshot<'_> {
    fn candidates(&self) -> Result<Vec<PathBuf>, Untrusted> {
        let mut files = self.project.unignored()?;
        files.retain(|file| !matches!(self.change(file), Ok(Change::None)));
        Ok(files)
    }

    fn compare(&self, files: &[&Path]) -> Result<Vec<Change>, Untrusted> {
        let change =
            |file: &&Path| self.change(file).unwrap_or_else(|e| Change::Unknown(e.to_string()));
        Ok(files.iter().map(change).collect())
    }
}

fn digest(context: &Context, path: &Path) -> io::Result<[u8; 32]> {
    let (mut file, _) = open_regular(path)?;
    let (mut hasher, mut buffer) = (Sha256::new(), [0; 32 << 10]);
    while context.proceed().is_ok() {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().into()),
            length => hasher.update(&buffer[..length]),
        }
    }
    Err(io::ErrorKind::Interrupted.into())
}
