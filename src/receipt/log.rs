//! The log that is saved beside a receipt: both streams of the command, line by line as they
//! arrived, with secrets masked.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{hex, log_path};
use crate::input::open_regular;
use crate::process::{Output, Sink, lock};
use crate::report::secrets::Masker;
use crate::tree::OutFile;

#[derive(Clone, Serialize, Deserialize)]
pub struct Log {
    /// Its name in the folder of the receipt.
    pub path: String,
    pub sha256: String,
}

impl Log {
    /// Saves the log of the receipt at this path.
    pub fn save(
        receipt: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        let path = log_path(receipt);
        OutFile::stage(&path, write)?.put_in_place()?;
        Self::of(&path)
    }

    /// Describes a saved log.
    pub fn of(path: &Path) -> io::Result<Self> {
        let sha256 = LogDigest::of_copy(open_regular(path)?.0, &mut io::sink())?.sha256;
        let path = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { path, sha256 })
    }
}

/// A log as it was when its command ended. A daemon may write on.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LogDigest {
    pub bytes: u64,
    pub sha256: String,
}

impl LogDigest {
    /// Copies a log, and describes what was copied.
    pub fn of_copy(mut from: impl Read, to: &mut dyn Write) -> io::Result<Self> {
        let (mut hash, mut buffer, mut bytes) = (Sha256::new(), vec![0; 64 << 10], 0);
        while let length @ 1.. = from.read(&mut buffer)? {
            hash.update(&buffer[..length]);
            to.write_all(&buffer[..length])?;
            bytes += length as u64;
        }
        Ok(Self { bytes, sha256: hex(&hash.finalize()) })
    }
}

/// A log that is still being written.
pub struct LogFile(Arc<Mutex<Writer>>);

/// Each stream has its own masker, so that a chunk of the other cannot split a secret.
struct Writer {
    file: File,
    streams: [Masker; 2],
}

impl LogFile {
    pub fn over(file: File) -> Self {
        Self(Arc::new(Mutex::new(Writer { file, streams: Default::default() })))
    }

    /// An output that goes to this log as well.
    pub fn beside(&self, output: &Output) -> Output {
        let tee = |stream, shown: &Arc<dyn Sink>| {
            Arc::new(Tee { log: Arc::clone(&self.0), stream, shown: Arc::clone(shown) })
        };
        Output { stdout: tee(0, &output.stdout), stderr: tee(1, &output.stderr) }
    }

    /// Writes the lines that have no end.
    pub fn flush(&self) -> io::Result<()> {
        lock(&self.0).flush()
    }

    pub fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.flush()?;
        let file = &mut lock(&self.0).file;
        file.rewind()?;
        io::copy(file, out).map(drop)
    }
}

impl Writer {
    fn flush(&mut self) -> io::Result<()> {
        self.streams.iter_mut().try_for_each(|stream| self.file.write_all(&stream.finish()))
    }
}

/// An interrupted command's last words are kept too.
impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.flush();
    }
}

struct Tee {
    log: Arc<Mutex<Writer>>,
    stream: usize,
    shown: Arc<dyn Sink>,
}

impl Sink for Tee {
    fn send(&self, bytes: &[u8]) -> io::Result<()> {
        let mut log = lock(&self.log);
        let masked = log.streams[self.stream].push(bytes);
        log.file.write_all(&masked)?;
        drop(log);
        self.shown.send(bytes)
    }

    fn is_terminal(&self) -> bool {
        self.shown.is_terminal()
    }
}
