//! The files that a receipt lists. They are measured as git stores them, so that a checkout and
//! a commit give the same answer whatever their line ends.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::hex;
use crate::process::Watcher;
use crate::report::Untrusted;
use crate::report::codes::general::GIT_FAILED;
use crate::tree::{Difference, Git};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    /// From the top of the repository.
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// The commit of a submodule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
}

impl ChangedFile {
    /// What differs between a commit and a tree. With no commit, that is every file.
    pub fn between(git: &Git, base: Option<&str>, tree: &str) -> Result<Vec<Self>, Untrusted> {
        Self::measure(git, git.changes(base, tree)?)
    }

    /// The files of a tree whose paths are wanted.
    pub fn in_tree(
        git: &Git,
        tree: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Self>, Untrusted> {
        let mut all = git.changes(None, tree)?;
        all.retain(|file| is_wanted(&file.path.to_string_lossy()));
        Self::measure(git, all)
    }

    fn measure(git: &Git, differences: Vec<Difference>) -> Result<Vec<Self>, Untrusted> {
        let objects = differences.iter().filter_map(|difference| difference.object.as_ref());
        let blobs = objects.filter(|object| !object.is_submodule);
        let ids: String = blobs.flat_map(|blob| [&blob.id, "\n"]).collect();
        let (count, mut batch) = (ids.lines().count(), Batch::default());
        if count > 0 {
            git.with_input(ids).stream(["cat-file", "--batch=%(objectsize)"], &mut batch)?;
        }
        if batch.measured.len() != count {
            return Err(GIT_FAILED.because("git lacks the content of a changed file").into());
        }
        let mut measured = batch.measured.into_iter();
        let files = differences.into_iter().map(|Difference { path, object, .. }| {
            let file = Self { path: path.to_string_lossy().into_owned(), ..Self::default() };
            match object {
                None => Self { deleted: true, ..file },
                Some(object) if object.is_submodule => Self { commit: Some(object.id), ..file },
                Some(_) => {
                    let (lines, sha256) = measured.next().unzip();
                    Self { lines, sha256, ..file }
                }
            }
        });
        Ok(files.collect())
    }
}

/// Reads `SIZE\nCONTENT\n` for each blob, without holding one in memory.
#[derive(Default)]
struct Batch {
    header: Vec<u8>,
    blob: Option<Blob>,
    measured: Vec<(u64, String)>,
}

#[derive(Default)]
struct Blob {
    bytes_left: usize,
    newlines: u64,
    is_mid_line: bool,
    hash: Sha256,
}

impl Watcher for Batch {
    fn watch(&mut self, mut bytes: &[u8]) {
        while let Some((first, rest)) = bytes.split_first() {
            bytes = match self.blob.take() {
                None if *first == b'\n' => {
                    let size = String::from_utf8_lossy(&std::mem::take(&mut self.header)).parse();
                    self.blob = size.ok().map(|bytes_left| Blob { bytes_left, ..Blob::default() });
                    rest
                }
                None => {
                    self.header.push(*first);
                    rest
                }
                Some(blob) if blob.bytes_left == 0 => {
                    let lines = blob.newlines + u64::from(blob.is_mid_line);
                    self.measured.push((lines, hex(&blob.hash.finalize())));
                    rest
                }
                Some(mut blob) => {
                    let (content, rest) = bytes.split_at(blob.bytes_left.min(bytes.len()));
                    blob.bytes_left -= content.len();
                    blob.newlines += memchr::memchr_iter(b'\n', content).count() as u64;
                    blob.is_mid_line = !content.ends_with(b"\n");
                    blob.hash.update(content);
                    self.blob = Some(blob);
                    rest
                }
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(100))]

        #[test]
        fn chunking_changes_nothing(blobs in prop::collection::vec("[a1\n]{0,9}", 0..5), size in 1..20_usize) {
            let stream: String = blobs.iter().map(|blob| format!("{}\n{blob}\n", blob.len())).collect();
            let mut batch = Batch::default();
            stream.as_bytes().chunks(size).for_each(|chunk| batch.watch(chunk));
            let whole = |blob: &String| (blob.lines().count() as u64, hex(&Sha256::digest(blob)));
            prop_assert_eq!(batch.measured, blobs.iter().map(whole).collect::<Vec<_>>());
        }
    }
}
