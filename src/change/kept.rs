//! The runs of earlier bases, in the user's cache folder. Each is a masked report under a digest.
//!
//! It is only a cache: a record that is absent, damaged or cannot be written costs a run.

use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::diff::Change;
use super::side::FileRole;
use crate::input::{json, read_text};
use crate::process::Context;
use crate::receipt::hex;
use crate::report::{Report, StoredReport, Untrusted};
use crate::tree::Fingerprint;

const MOST_RECORDS: usize = 200;

/// Installed packages and services drift, and no key shows that.
const LIFETIME: Duration = Duration::from_secs(7 * 86_400);

/// The starts of the names of variables that differ from one shell or job to the next, and that
/// tests do not heed.
const PASSING_VARIABLES: &str = "_ PWD OLDPWD SHLVL TERM COLUMNS LINES WINDOWID SSH_ TMUX STY XDG_SESSION \
    DBUS_ ITERM_ VSCODE_ KITTY_ GITHUB_ RUNNER_ ACTIONS_ CI_ INVOCATION_ID JOURNAL_STREAM \
    SYSTEMD_EXEC_PID TRUEGREEN_ CLAUDE CODEX_ CURSOR_ GEMINI_ COPILOT_";

pub struct KeptRun {
    path: PathBuf,
}

impl KeptRun {
    /// `command` is all that says how the tests are run. `None` if there is no place for it.
    pub fn of(
        context: &Context,
        change: &Change,
        command: &str,
    ) -> Result<Option<Self>, Untrusted> {
        // In the project, a record would be part of the next change.
        let is_outside = |folder: &PathBuf| {
            let nearest = folder.ancestors().find_map(|it| it.canonicalize().ok());
            nearest.is_some_and(|it| !it.starts_with(change.tree.git.top()))
        };
        let folder = context.cache_folder().filter(is_outside);
        let Some(folder) = folder else { return Ok(None) };
        let program = std::env::current_exe().ok().and_then(|program| Fingerprint::of(&program));
        let version = format!("{} {program:?}", env!("CARGO_PKG_VERSION"));
        let tree = change.tree.git.tree_of(&change.commit)?;
        let mut key = Sha256::new();
        let mut add = |part: &[u8]| key.update(Sha256::digest(part));
        [&version, &tree, command].iter().for_each(|part| add(part.as_bytes()));
        add(context.dir.as_os_str().as_bytes());
        let is_passing = |name: &[u8]| {
            PASSING_VARIABLES.split_whitespace().any(|start| name.starts_with(start.as_bytes()))
        };
        for (name, value) in context.env.iter().filter(|(name, _)| !is_passing(name.as_bytes())) {
            add(&[name.as_bytes(), value.as_bytes()].join(&b'='));
        }
        // The base runs with the packages that are installed now.
        for file in change.files.iter().filter(|file| file.code == Some(FileRole::Dependencies)) {
            add(&fs::read(change.tree.git.top().join(&file.path)).unwrap_or_default());
        }
        Ok(Some(Self { path: folder.join("base-runs").join(hex(&key.finalize())) }))
    }

    pub fn load(&self, context: &Context) -> Option<Report> {
        is_fresh(&self.path).then_some(())?;
        let text = read_text(context, &self.path, json::SIZE_LIMIT).ok()?;
        let (digest, report) = text.split_once('\n')?;
        (digest == self.digest(report)).then_some(())?;
        json::parse::<StoredReport>("a kept run", report).and_then(StoredReport::close).ok()
    }

    pub fn save(&self, report: &Report) {
        if let Err(error) = self.write(report) {
            crate::debug!("the base's run is not kept: {error}");
        }
    }

    fn write(&self, report: &Report) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut records: Vec<_> = fs::read_dir(folder)?.flatten().map(|it| it.path()).collect();
        records.sort_by_cached_key(|path| age(path));
        for (index, path) in records.iter().enumerate() {
            if index >= MOST_RECORDS || !is_fresh(path) {
                // Another run may have removed it first.
                let _ = fs::remove_file(path);
            }
        }
        let (text, mut file) =
            (serde_json::to_string(report)?, tempfile::NamedTempFile::new_in(folder)?);
        write!(file, "{}\n{text}", self.digest(&text))?;
        file.persist(&self.path).map(drop).map_err(|failure| failure.error)
    }

    /// With the key, so that no record passes for another.
    fn digest(&self, report: &str) -> String {
        let key = self.path.file_name().unwrap_or_default().as_bytes();
        hex(&Sha256::new().chain_update(key).chain_update(report).finalize())
    }
}

fn age(path: &Path) -> Option<Duration> {
    Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

fn is_fresh(path: &Path) -> bool {
    age(path).is_some_and(|age| age < LIFETIME)
}
