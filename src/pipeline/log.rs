//! The log of one attempt: both streams of its commands, then its gate's report.
//!
//! Output is masked as it arrives. That of a delivering command comes through a `relay`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::record::LogDigest;
use crate::receipt::copy_and_hash;

/// Makes the log durable, and describes it.
pub fn digest(path: &Path) -> io::Result<LogDigest> {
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
