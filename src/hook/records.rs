//! What the hook keeps between turns, outside the project. A record that is lost or cannot be
//! read means that the checks run again, against HEAD.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::input::open_regular;
use crate::process::Context;
use crate::receipt::hex;
use crate::tree::OutFile;

/// Conversations and checkouts come and go, and nothing else would remove their records.
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);

pub struct Records {
    folder: Option<PathBuf>,
}

/// A short name for some texts, fit for a file.
pub fn key<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hash = Sha256::new();
    parts.into_iter().for_each(|part| hash.update(Sha256::digest(part)));
    hex(&hash.finalize()[..16])
}

impl Records {
    pub fn new(context: &Context) -> Self {
        Self { folder: context.state_folder().map(|state| state.join("hook/v1")) }
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let (file, _) = open_regular(&self.folder.as_ref()?.join(name)).ok()?;
        serde_json::from_reader(io::BufReader::new(file)).ok()
    }

    pub fn save(&self, name: &str, record: &impl Serialize) -> io::Result<()> {
        let folder = self.folder.as_ref().ok_or_else(|| io::Error::other("HOME is not set"))?;
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        remove_old(folder);
        OutFile::stage(&folder.join(name), |out| Ok(serde_json::to_writer(out, record)?))?
            .put_in_place()
    }
}

fn remove_old(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
