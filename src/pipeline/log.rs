//! The log of one attempt: both streams of its commands, then its gate's report.
//!
//! Output is masked as it arrives. That of a delivering command comes through a `relay`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::receipt::LogDigest;

/// Makes the log durable, and describes it.
pub fn digest(path: &Path) -> io::Result<LogDigest> {
    let file = File::open(path)?;
    file.sync_data()?;
    LogDigest::of_copy((&file).take(file.metadata()?.len()), &mut io::sink())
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
