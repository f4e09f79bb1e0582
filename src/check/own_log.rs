//! Tells a log of this run from the agent's work. One in the project, such as `nohup.out`, grows
//! although the agent does nothing.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use crate::input::{MIB, open_regular};

/// How much of a file is searched.
const SIZE_LIMIT: u64 = 256 * MIB;

pub struct OwnLog {
    /// To be printed. No other run prints it, so it shows where a pipe to `tee` has led.
    pub first_line: String,
}

impl OwnLog {
    pub fn new() -> Self {
        let now = humantime::format_rfc3339_micros(SystemTime::now());
        Self { first_line: format!("truegreen: the agent starts at {now}") }
    }

    pub fn is_at(&self, path: &Path) -> bool {
        let Ok((file, _)) = open_regular(path) else { return false };
        let mut text = Vec::new();
        is_own_stream(&file)
            || (file.take(SIZE_LIMIT).read_to_end(&mut text).is_ok()
                && memchr::memmem::find(&text, self.first_line.as_bytes()).is_some())
    }
}

fn is_own_stream(file: &File) -> bool {
    let identity = |file: &File| file.metadata().ok().map(|it| (it.dev(), it.ino()));
    let streams = [rustix::stdio::stdout(), rustix::stdio::stderr()].into_iter();
    let mut logs = streams.filter_map(|it| identity(&File::from(it.try_clone_to_owned().ok()?)));
    logs.any(|log| Some(log) == identity(file))
}
