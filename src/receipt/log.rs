//! The log that is saved beside a receipt: both streams of the command, as they arrived.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::hex;
use crate::input::open_regular;
use crate::process::{Output, Sink, lock};
use crate::tree::OutFile;

#[derive(Clone, Serialize, Deserialize)]
pub struct Log {
    /// Its name in the folder of the receipt.
    pub path: String,
    pub sha256: String,
}

impl Log {
    /// Describes a saved log.
    pub fn of(path: &Path) -> io::Result<Self> {
        let (mut file, _) = open_regular(path)?;
        let (mut hash, mut buffer) = (Sha256::new(), vec![0; 64 << 10]);
        while let length @ 1.. = file.read(&mut buffer)? {
            hash.update(&buffer[..length]);
        }
        let path = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { path, sha256: hex(&hash.finalize()) })
    }
}

/// A log that is still being written. It has no name yet, so the command cannot come across it.
pub struct LogFile(Arc<Mutex<File>>);

impl LogFile {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Arc::new(Mutex::new(tempfile::tempfile()?))))
    }

    /// An output that goes to this log as well.
    pub fn beside(&self, output: &Output) -> Output {
        let both = |shown: &Arc<dyn Sink>| Arc::new(Both(Arc::clone(&self.0), Arc::clone(shown)));
        Output { stdout: both(&output.stdout), stderr: both(&output.stderr) }
    }

    pub fn save(&self, path: &Path) -> io::Result<Log> {
        let mut file = lock(&self.0);
        file.rewind()?;
        OutFile::stage(path, |out| io::copy(&mut *file, out).map(drop))?.put_in_place()?;
        Log::of(path)
    }
}

struct Both(Arc<Mutex<File>>, Arc<dyn Sink>);

impl Sink for Both {
    fn send(&self, bytes: &[u8]) -> io::Result<()> {
        self.0.send(bytes).and_then(|()| self.1.send(bytes))
    }

    fn is_terminal(&self) -> bool {
        self.1.is_terminal()
    }
}
