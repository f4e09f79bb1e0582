//! A file that is written whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::report::Untrusted;
use crate::report::codes::general::UNDELIVERED;

pub enum OutFile {
    /// Written beside its place, to be renamed into it.
    Staged(NamedTempFile, PathBuf),
    /// A FIFO or a device cannot be replaced, so it is written where it is.
    Direct(Vec<u8>, PathBuf),
}

/// The reason for a file that did not get written.
pub fn undelivered(name: &str, error: &io::Error) -> Untrusted {
    UNDELIVERED.because(format!("{name} could not be written: {error}")).into()
}

impl OutFile {
    pub fn stage(
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        let old = path.metadata().ok();
        if is_descriptor(path) || old.as_ref().is_some_and(|old| !old.is_file()) {
            let mut bytes = Vec::new();
            write(&mut bytes)?;
            return Ok(Self::Direct(bytes, path.to_owned()));
        }
        let target = behind_links(path);
        let folder = target.parent().filter(|folder| folder.is_dir());
        let folder = folder.ok_or_else(|| io::Error::other("its folder does not exist"))?;
        let permissions = old.map_or(Permissions::from_mode(0o666), |old| old.permissions());
        let file = tempfile::Builder::new()
            .prefix(".truegreen-")
            .permissions(permissions)
            .tempfile_in(folder)?;
        let mut out = BufWriter::with_capacity(64 << 10, file.as_file());
        write(&mut out)?;
        out.flush()?;
        drop(out);
        Ok(Self::Staged(file, target))
    }

    pub fn put_in_place(self) -> io::Result<()> {
        match self {
            Self::Staged(file, path) => file.persist(path).map(drop).map_err(|it| it.error),
            Self::Direct(bytes, path) => File::options().append(true).open(path)?.write_all(&bytes),
        }
    }
}

/// `/dev/stdout` may lead to a regular file that is open, and must not be replaced.
pub fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start))
}

/// Where a link leads, also if nothing is there yet.
pub fn behind_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(40).last().unwrap_or_default()
}

/// A path behind its links, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let real = |part: &Path| Some((part.canonicalize().ok()?, path.strip_prefix(part).ok()?));
    match path.ancestors().find_map(real) {
        Some((real, rest)) => real.join(rest).components().collect(),
        None => path.to_owned(),
    }
}
