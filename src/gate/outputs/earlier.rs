//! The files of an earlier run, which must not speak for this one if it is killed.

use std::fs::{self, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use crate::change::Baseline;
use crate::process::Context;
use crate::receipt::remove_earlier;
use crate::render::{Colour, Format};
use crate::tree::OutFile;

/// What stood in the place of one report.
pub enum Earlier {
    /// Nothing that matters to the new report.
    Nothing,
    /// A file that is now gone. The new one is no more open than it was.
    Removed(Permissions),
    /// The baseline of this run. It now says untrusted, and still serves as a baseline.
    Baseline,
}

/// The files that a gate reads, as the user wrote them. One of them may be a report's place too.
#[derive(Clone, Default)]
pub struct Inputs {
    pub baseline: Option<PathBuf>,
    pub paths: Vec<PathBuf>,
}

impl Inputs {
    /// Clears the place of a report, unless the gate has yet to read it.
    pub fn withdraw(&self, format: Format, path: &Path, context: &Context) -> io::Result<Earlier> {
        let (Ok(file), Ok(metadata)) = (path.canonicalize(), fs::metadata(path)) else {
            return Ok(Earlier::Nothing);
        };
        let is_it = |input: &PathBuf| context.path(input).canonicalize().is_ok_and(|it| it == file);
        if self.baseline.iter().any(is_it) && format == Format::Json && metadata.is_file() {
            let Some(report) = Baseline::superseded(context, path) else {
                return Ok(Earlier::Nothing);
            };
            OutFile::stage(path, |out| format.write(&report, Colour::Off, out))?.put_in_place()?;
            return Ok(Earlier::Baseline);
        }
        if self.baseline.iter().chain(&self.paths).any(is_it) || !remove_earlier(path)? {
            return Ok(Earlier::Nothing);
        }
        Ok(Earlier::Removed(metadata.permissions()))
    }
}
