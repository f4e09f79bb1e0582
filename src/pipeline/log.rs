//! The log of one attempt: both streams of its commands, then its gate's report.
//!
//! Output is masked as it arrives. A delivering command writes to the file itself, so that it
//! outlives a kill of truegreen, and is masked when it has ended.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::record::LogDigest;
use crate::receipt::copy_and_hash;
use crate::report::secrets::Masker;
use crate::tree::OutFile;

/// Masks what a command wrote to the log itself. A log with no secret stays the same file.
pub fn mask(path: &Path) -> io::Result<()> {
    let (mut file, mut masker) = (File::open(path)?, Masker::default());
    let (mut before, mut after) = (Sha256::new(), Sha256::new());
    let staged = OutFile::stage(path, |out| {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let length = file.read(&mut buffer)?;
            let masked = if length == 0 { masker.finish() } else { masker.push(&buffer[..length]) };
            before.update(&buffer[..length]);
            after.update(&masked);
            out.write_all(&masked)?;
            if length == 0 {
                return Ok(());
            }
        }
    })?;
    if before.finalize() == after.finalize() { Ok(()) } else { staged.put_in_place() }
}

/// Makes the log durable, and describes it.
pub fn digest(path: &Path) -> io::Result<LogDigest> {
    mask(path)?;
    let file = File::open(path)?;
    file.sync_data()?;
    copy(&file, file.metadata()?.len(), &mut io::sink())
}

/// Copies up to `limit` bytes, and describes them.
pub fn copy(log: &File, limit: u64, out: &mut dyn Write) -> io::Result<LogDigest> {
    let (bytes, sha256) = copy_and_hash(log.take(limit), out)?;
    Ok(LogDigest { bytes, sha256 })
}

/// The end of a log, from the start of a line if it has one, without escape codes.
pub fn tail(path: &Path, limit: u64) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    let skipped = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(limit)))?;
    file.take(limit).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let whole = text.split_once('\n').filter(|_| skipped > 0).map_or(&*text, |(_, rest)| rest);
    Ok(anstream::adapter::strip_str(whole).to_string())
}
