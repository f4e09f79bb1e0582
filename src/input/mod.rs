//! Reading the files that users name: only regular ones, within limits, however they were saved.
//!
//! [`find`] turns arguments into files, and [`Source`] opens one. A failure names the file, and is
//! never an empty result.

mod find;
pub mod json;
mod stream;
mod text;
pub mod yaml;

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use crate::process::Context;
use crate::report::codes::general::{MALFORMED, OVER_LIMIT, UNREADABLE};
use crate::report::{Reason, Untrusted};

pub use find::{Found, Matches, Reach, find, find_every_name, find_except};
pub use stream::standard_input;
pub use text::answer_text;

pub const MIB: u64 = 1 << 20;

/// The most levels of nesting in XML, JSON, YAML and TAP.
pub const NESTING_LIMIT: usize = 100;

/// A source file may have a NUL in a string. UTF-8 with no more than one in this many bytes is text.
const BYTES_PER_NUL: usize = 100;

/// An input that was opened.
pub struct Source {
    /// What reports call it.
    pub name: String,
    /// Its length on disk, unless it is a pipe.
    pub size: Option<u64>,
    /// Its content without a byte order mark, and as UTF-8 if it names another encoding.
    pub content: Box<dyn BufRead + Send>,
}

impl Source {
    /// Opens a regular file, `-`, `/dev/stdin` or `/dev/fd/N`. Any other FIFO or device is refused,
    /// since it may never end.
    pub fn open(context: &Context, path: &Path) -> Result<Self, Untrusted> {
        let is_input = path == Path::new("-") || path == Path::new("/dev/stdin");
        let name = if is_input { "standard input".to_owned() } else { context.display(path) };
        let opened = if is_input {
            stream::standard_input(context).map(|input| (input, None))
        } else if is_stream(path) {
            File::open(path).map(|file| (stream::of(context, file), None))
        } else {
            open_regular(&context.path(path)).map(|(file, size)| (Box::new(file) as _, Some(size)))
        };
        let decoded = opened.and_then(|(raw, size)| Ok((text::decode(raw, size)?, size)));
        let (content, size) = decoded.map_err(|error| unreadable(&name, &error))?;
        Ok(Self { name, size, content })
    }

    /// As [`Self::open`], without working out again what the search already knows.
    pub fn open_found(context: &Context, found: &Found) -> Result<Self, Untrusted> {
        let Some(metadata) = found.metadata.as_ref().filter(|_| found.is_regular()) else {
            return Self::open(context, &found.path);
        };
        let (name, size) = (found.name(context), Some(metadata.len()));
        let content = open_at_once(&found.path).and_then(|file| text::decode(Box::new(file), size));
        let content = content.map_err(|error| unreadable(&name, &error))?;
        Ok(Self { name, size, content })
    }

    /// Content that came from elsewhere, such as a commit.
    pub fn of_bytes(name: &str, bytes: Vec<u8>) -> Result<Self, Untrusted> {
        let size = Some(bytes.len() as u64);
        let content = text::decode(Box::new(io::Cursor::new(bytes)), size);
        let content = content.map_err(|error| unreadable(name, &error))?;
        Ok(Self { name: name.to_owned(), size, content })
    }

    /// All of it, as text. Bytes that are not UTF-8 are replaced.
    pub fn into_text(self, limit: u64) -> Result<String, Untrusted> {
        let too_large = || over_size(&self.name, limit).into();
        if self.size.is_some_and(|size| size > limit) {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(self.size.unwrap_or(0) as usize);
        let read = self.content.take(limit + 1).read_to_end(&mut bytes);
        read.map_err(|error| unreadable(&self.name, &error))?;
        if bytes.len() as u64 > limit {
            return Err(too_large());
        }
        let nuls = memchr::memchr_iter(0, &bytes).count();
        match String::from_utf8(bytes) {
            Ok(text) if nuls <= text.len() / BYTES_PER_NUL => Ok(text),
            Err(error) if nuls == 0 => Ok(String::from_utf8_lossy(error.as_bytes()).into_owned()),
            _ => Err(binary(&self.name).into()),
        }
    }
}

/// Whether the path names standard input or an inherited descriptor.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
        || ["/dev/stdin", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start))
}

pub fn read_text(context: &Context, path: &Path, limit: u64) -> Result<String, Untrusted> {
    Source::open(context, path)?.into_text(limit)
}

pub fn unreadable(name: &str, error: &io::Error) -> Reason {
    UNREADABLE.because(match error.kind() {
        io::ErrorKind::NotFound => format!("{name} does not exist"),
        _ => format!("{name} cannot be read: {error}"),
    })
}

pub fn binary(name: &str) -> Reason {
    let reason = MALFORMED.because(format!("{name} is binary, not text"));
    reason.help("if it is UTF-16, save it with a byte order mark, or as UTF-8")
}

pub fn over_size(name: &str, limit: u64) -> Reason {
    OVER_LIMIT.because(format!("{name} is larger than the limit of {} MiB", limit / MIB))
}

pub fn over_nested(name: &str) -> Reason {
    OVER_LIMIT.because(format!("{name} is nested deeper than the limit of {NESTING_LIMIT} levels"))
}

/// Opens a regular file, and gives its size.
pub fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    let file = open_at_once(path)?;
    match file.metadata()? {
        metadata if metadata.is_file() => Ok((file, metadata.len())),
        metadata if metadata.is_dir() => Err(io::Error::other("it is a folder")),
        _ => Err(io::Error::other("it is a pipe or a device, not a regular file")),
    }
}

fn open_at_once(path: &Path) -> io::Result<File> {
    // Without NONBLOCK, opening a FIFO waits for a writer.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    match rustix::fs::open(path, flags, Mode::empty()) {
        Ok(fd) => Ok(File::from(fd)),
        Err(rustix::io::Errno::NOENT) if path.is_symlink() => {
            Err(io::Error::other("it is a link that leads nowhere"))
        }
        Err(error) => Err(error.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_nul_does_not_make_a_long_text_binary() {
        let is_text = |end: &[u8]| {
            let bytes = [&[b'a'; BYTES_PER_NUL], end].concat();
            Source::of_bytes("file", bytes).unwrap().into_text(MIB).is_ok()
        };
        assert!(is_text(b"\0") && is_text(b"\xe9"));
        assert!(!is_text(b"\0\0") && !is_text(b"\0\xe9"));
    }
}
