//! The lines that commits add and remove, read from git as hashes.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use crate::process::{LineReader, Lines};
use crate::report::Untrusted;
use crate::tree::{Git, is_object_id};

const DIFF: [&str; 8] = [
    "--literal-pathspecs",
    "diff-tree",
    "--patch",
    "--unified=0",
    "--full-index",
    "--no-renames",
    "--no-textconv",
    "--ignore-submodules=none",
];

/// A line of a file, wherever it stands there. A file's mode and a binary file's id are lines too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Line {
    file: u64,
    pub text: u64,
}

/// How often each line is added. Below 0, it is removed.
pub type Counts = HashMap<Line, i64>;

/// Neighbouring lines, each with 1 if it is added and -1 if it is removed.
pub type Hunk = Vec<(Line, i64)>;

/// The net change between two commits or trees.
pub fn between(git: &Git, old: &str, new: &str) -> Result<Counts, Untrusted> {
    let mut counts = Counts::new();
    read(git, &[old, new].map(Path::new), |_, hunks| {
        hunks.iter().flatten().for_each(|(line, sign)| *counts.entry(*line).or_default() += sign);
    })?;
    counts.retain(|_, count| *count != 0);
    Ok(counts)
}

/// Shows `see` each commit of `steps`, which are lines of `COMMIT PARENT`, with its hunks in these
/// paths. No path means every path.
pub fn each(
    git: &Git,
    steps: &str,
    paths: &[&Path],
    see: impl FnMut(&str, &[Hunk]) + Send,
) -> Result<(), Untrusted> {
    read(&git.with_input(steps), &[&["--stdin", "--"].map(Path::new), paths].concat(), see)
}

fn read(git: &Git, rest: &[&Path], see: impl FnMut(&str, &[Hunk]) + Send) -> Result<(), Untrusted> {
    let mut lines = Lines::new(Reader { see, patch: Patch::default() });
    git.stream(DIFF.map(Path::new).iter().chain(rest), &mut lines)?;
    let Reader { mut see, patch } = lines.finish();
    see(&patch.commit, &patch.hunks);
    Ok(())
}

struct Reader<F> {
    see: F,
    patch: Patch,
}

#[derive(Default)]
struct Patch {
    commit: String,
    hunks: Vec<Hunk>,
    /// Of the file that is being read: its name's hash, `OLD..NEW`, and whether its header is over.
    file: u64,
    blobs: String,
    is_in_body: bool,
}

impl<F: FnMut(&str, &[Hunk]) + Send> LineReader for Reader<F> {
    fn line(&mut self, line: &str) {
        if is_object_id(line) {
            (self.see)(&self.patch.commit, &self.patch.hunks);
            self.patch = Patch { commit: line.to_owned(), ..Patch::default() };
        } else {
            self.patch.read(line);
        }
    }
}

impl Patch {
    fn read(&mut self, line: &str) {
        match line.split_once(' ').unwrap_or_default() {
            ("diff", names) => {
                (self.file, self.is_in_body) = (hash(names), false);
                self.hunks.push(Hunk::new());
            }
            ("@@", _) => {
                self.is_in_body = true;
                self.hunks.push(Hunk::new());
            }
            _ if self.is_in_body => match line.split_at_checked(1) {
                Some(("+", text)) => self.push(text, 1),
                Some(("-", text)) => self.push(text, -1),
                _ => {}
            },
            ("new", mode) => self.push(mode.trim_start_matches("file "), 1),
            ("old" | "deleted", mode) => self.push(mode.trim_start_matches("file "), -1),
            ("index", blobs) => blobs.clone_into(&mut self.blobs),
            ("Binary", _) => {
                let blobs = std::mem::take(&mut self.blobs);
                let ids = blobs.split(['.', ' ']).filter(|id| !id.is_empty()).zip([-1, 1]);
                for (id, sign) in ids.filter(|(id, _)| id.bytes().any(|digit| digit != b'0')) {
                    self.push(id, sign);
                }
            }
            _ => {}
        }
    }

    fn push(&mut self, text: &str, sign: i64) {
        if let Some(hunk) = self.hunks.last_mut() {
            hunk.push((Line { file: self.file, text: hash(text) }, sign));
        }
    }
}

fn hash(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(text)
}
