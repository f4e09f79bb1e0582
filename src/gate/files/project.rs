//! Where work may lie: the git repository around the working directory, or else that directory.

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::str::Utf8Chunk;

use crate::gate::answer::is_space;
use crate::input::{Source, unreadable};
use crate::process::Context;
use crate::report::{Status, Untrusted};
use crate::tree::{Git, joined_within, relative, resolved};

pub struct Project {
    /// In the working directory, with its links resolved.
    pub context: Context,
    pub top: PathBuf,
    git: Result<Git, Untrusted>,
}

impl Project {
    pub fn around(context: &Context) -> Result<Self, Untrusted> {
        let real =
            |dir: &Path| dir.canonicalize().map_err(|error| unreadable("the project", &error));
        let git = Git::open(context);
        let top = real(git.as_ref().map_or(&context.dir, |git| git.top()))?;
        Ok(Self { context: context.in_dir(real(&context.dir)?), top, git })
    }

    pub fn git(&self) -> Result<&Git, Untrusted> {
        let help = "run it in a git repository, or name the paths and wrap the command";
        self.git.as_ref().map_err(|doubt| doubt.clone().help(help))
    }

    /// The files that git tracks or would add, those of nested repositories too.
    pub fn unignored(&self) -> Result<Vec<PathBuf>, Untrusted> {
        unignored(self.git()?)
    }

    /// A path as the report gives it.
    pub fn name(&self, path: &Path) -> String {
        match path.starts_with(&self.top) {
            true => self.context.display(relative(&self.context.dir, path)),
            false => self.context.display(path),
        }
    }

    /// The file that a path leads to, or the status that it has for lack of one.
    pub fn find(&self, path: &Path) -> Result<PathBuf, (Status, String)> {
        use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
        let path = self.context.path(path);
        let refuse = |status, why: &str| Err((status, why.to_owned()));
        let real = path.canonicalize();
        let place = real.as_ref().map_or_else(|_| would_be(&path), Clone::clone);
        let Ok(inside) = place.strip_prefix(&self.top) else {
            return refuse(Status::Failed, "it is outside the project");
        };
        match real {
            _ if inside.iter().any(|part| part == ".git") => {
                refuse(Status::Failed, "it is git's own, not the project's")
            }
            Ok(real) if real.is_file() => Ok(real),
            Ok(real) if real.is_dir() => refuse(Status::Failed, "it is a folder, not a file"),
            Ok(_) => refuse(Status::Failed, "it is a pipe or a device, not a file"),
            Err(_) if path.is_symlink() => {
                refuse(Status::Missing, "it is a link that leads nowhere")
            }
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | InvalidFilename) => {
                refuse(Status::Missing, "there is no such file")
            }
            Err(error) => refuse(Status::Unreadable, &error.to_string()),
        }
    }

    pub fn is_blank(&self, file: &Path) -> Result<bool, Untrusted> {
        let Source { name, mut content, .. } = Source::open(&self.context, file)?;
        loop {
            let piece = content.fill_buf().map_err(|error| unreadable(&name, &error))?;
            let is_filler = |c| is_space(c) || c == '\0';
            let is_blank =
                |it: Utf8Chunk| it.valid().chars().all(is_filler) && it.invalid().is_empty();
            match piece.len() {
                0 => return Ok(true),
                length if piece.utf8_chunks().all(is_blank) => content.consume(length),
                _ => return Ok(false),
            }
        }
    }
}

pub fn unignored(git: &Git) -> Result<Vec<PathBuf>, Untrusted> {
    let mut paths =
        git.path_list(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
    paths.dedup();
    files_at(git, paths)
}

/// The paths made absolute, with each nested repository replaced by its unignored files.
pub fn files_at(git: &Git, paths: Vec<PathBuf>) -> Result<Vec<PathBuf>, Untrusted> {
    let mut files = Vec::new();
    for path in paths {
        match git.nested(&path) {
            Some(inner) => files.extend(unignored(&inner)?),
            None => files.push(git.top().join(path)),
        }
    }
    Ok(files)
}

/// Where a path that does not exist would lie.
fn would_be(path: &Path) -> PathBuf {
    let real = resolved(path);
    joined_within("/".as_ref(), real.strip_prefix("/").unwrap_or(&real)).unwrap_or_default()
}
