//! What a commit or a tree holds, and how two of them differ.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git::{Git, nul_separated};
use super::history::abbreviated;
use super::paths::joined_within;
use crate::input::{Source, over_size};
use crate::report::Untrusted;
use crate::report::codes::general::UNREADABLE;

const MOST_LINKS: usize = 8;

/// A file of a commit.
pub struct CommittedText {
    /// What reports call it.
    pub name: String,
    /// Where it is, behind any links.
    pub path: PathBuf,
    pub text: String,
}

/// A path that differs between two trees.
pub struct Difference {
    pub path: PathBuf,
    pub is_new: bool,
    /// What the second tree has there. `None` if it was deleted.
    pub object: Option<Object>,
}

pub struct Object {
    pub id: String,
    /// A submodule is a commit, and anything else a blob.
    pub is_submodule: bool,
}

/// A file, link, folder or submodule of a commit.
pub(super) struct Entry {
    pub mode: String,
    pub id: String,
    /// 0 unless `--long` was given, and the clone has the file.
    pub size: u64,
    pub path: PathBuf,
}

impl Git {
    /// What `ls-tree` lists with these flags: of one path, or else of the whole commit.
    pub(super) fn entries(
        &self,
        flags: &[&str],
        commit: &str,
        path: Option<&Path>,
    ) -> Result<Vec<Entry>, Untrusted> {
        let words =
            [&["--literal-pathspecs", "ls-tree", "-z", "--full-tree"], flags, &[commit, "--"]]
                .concat();
        let listing = self.bytes(words.into_iter().map(Path::new).chain(path))?;
        // `MODE TYPE ID`, any size, a tab and the path.
        let entry = |line: &[u8]| {
            let (head, path) = line.split_at(memchr::memchr(b'\t', line)?);
            let mut fields = str::from_utf8(head).ok()?.split_whitespace();
            let (mode, id) = (fields.next()?.to_owned(), fields.nth(1)?.to_owned());
            let size = fields.next().and_then(|size| size.parse().ok()).unwrap_or(0);
            Some(Entry { mode, id, size, path: OsStr::from_bytes(&path[1..]).into() })
        };
        Ok(nul_separated(&listing).filter_map(entry).collect())
    }

    /// A text file as a commit has it, read like one on disk. `None` if it has no such path.
    pub fn read_text(
        &self,
        commit: &str,
        path: &Path,
        limit: u64,
    ) -> Result<Option<CommittedText>, Untrusted> {
        let name = format!("{}:{}", abbreviated(commit), path.display());
        let unreadable = |why| Err(UNREADABLE.because(format!("{name} {why}")).into());
        let mut path = path.to_owned();
        for links in 0..MOST_LINKS {
            let Entry { mode, id, size, .. } =
                match self.entries(&["--long"], commit, Some(&path))?.pop() {
                    None if links == 0 => return Ok(None),
                    None => break,
                    Some(entry) if matches!(&*entry.mode, "040000" | "160000") => {
                        return unreadable("is not a file");
                    }
                    Some(entry) => entry,
                };
            if size > limit {
                return Err(over_size(&name, limit).into());
            }
            let bytes = self.bytes(["cat-file", "blob", &id])?;
            if mode != "120000" {
                let text = Source::of_bytes(&name, bytes)?.into_text(limit)?;
                return Ok(Some(CommittedText { name, path, text }));
            }
            let target = Path::new(OsStr::from_bytes(&bytes));
            match path.parent().and_then(|folder| joined_within(folder, target)) {
                Some(target) => path = target,
                None => break,
            }
        }
        unreadable("is a link that leads to no file of that commit")
    }

    /// Many files in one call, each of a commit or a tree. No path may hold a line break.
    pub fn read_files<'a>(
        &self,
        files: impl Iterator<Item = (&'a str, &'a Path)>,
    ) -> Result<Vec<Option<Vec<u8>>>, Untrusted> {
        let line = |(tree, path): (&str, &Path)| {
            [tree.as_bytes(), b":", path.as_os_str().as_bytes(), b"\n"].concat()
        };
        let list: Vec<_> = files.flat_map(line).collect();
        if list.is_empty() {
            return Ok(Vec::new());
        }
        let output =
            self.with_input(list).bytes(["cat-file", "--batch=%(objecttype) %(objectsize)"])?;
        let (mut rest, mut found) = (&output[..], Vec::new());
        while let Some(end) = memchr::memchr(b'\n', rest) {
            let heading = String::from_utf8_lossy(&rest[..end]);
            let size = heading.split_once(' ').and_then(|(_, size)| size.parse::<usize>().ok());
            let content = size.and_then(|size| rest.get(end + 1..end + 1 + size));
            found.push(content.filter(|_| heading.starts_with("blob ")).map(<[u8]>::to_vec));
            rest = rest.get(end + 1 + size.map_or(0, |size| size + 1)..).unwrap_or_default();
        }
        Ok(found)
    }

    /// Where the chosen links of a commit lead within it, also through further links.
    pub fn link_targets(
        &self,
        commit: &str,
        is_chosen: impl Fn(&Path) -> bool,
    ) -> Result<Vec<PathBuf>, Untrusted> {
        let (mut links, mut targets) =
            (self.entries(&["-r"], commit, None)?, Vec::<PathBuf>::new());
        links.retain(|entry| entry.mode == "120000");
        while let Some(next) = links.iter().position(|link| {
            is_chosen(&link.path) || targets.iter().any(|target| link.path.starts_with(target))
        }) {
            let Entry { id, path: link, .. } = links.swap_remove(next);
            let target = self.bytes(["cat-file", "blob", &id])?;
            let folder = link.parent().unwrap_or(&link);
            // A link back to a folder above itself would choose the whole project.
            let target = joined_within(folder, OsStr::from_bytes(&target).as_ref());
            targets.extend(target.filter(|target| !link.starts_with(target)));
        }
        Ok(targets)
    }

    pub fn empty_tree(&self) -> Result<String, Untrusted> {
        self.text(["hash-object", "-t", "tree", "--stdin"])
    }

    /// As [`Self::differences`]. With no `old`, that is every file and submodule.
    pub fn changes(&self, old: Option<&str>, new: &str) -> Result<Vec<Difference>, Untrusted> {
        self.differences(&old.map_or_else(|| self.empty_tree(), |old| Ok(old.to_owned()))?, new)
    }

    /// The same tree without these files. Only a `Git` with temporary objects can read it.
    pub fn without(&self, tree: &str, paths: &[String]) -> Result<String, Untrusted> {
        if paths.is_empty() {
            return Ok(tree.to_owned());
        }
        let (git, _) = self.with_temporary_index()?;
        git.bytes(["read-tree", tree])?;
        let paths = paths.join("\0") + "\0";
        git.with_input(paths).bytes(["update-index", "--force-remove", "-z", "--stdin"])?;
        git.text(["write-tree"])
    }

    /// The tree of the submodule at `folder` in `commit`, if `inner`, its repository, has that.
    /// A snapshot names it directly where the submodule had uncommitted work.
    pub(super) fn submodule_tree(
        &self,
        commit: &str,
        folder: &Path,
        inner: &Git,
    ) -> Result<Option<String>, Untrusted> {
        let entry = self.entries(&[], commit, Some(folder))?.pop();
        let id = entry.filter(|it| it.mode == "160000").map(|it| it.id);
        let tree = |id| inner.ask(["rev-parse", "--quiet", "--verify", &format!("{id}^{{tree}}")]);
        id.map_or(Ok(None), tree)
    }

    /// The paths that differ between two commits or trees. A rename is two of them.
    pub fn differences(&self, old: &str, new: &str) -> Result<Vec<Difference>, Untrusted> {
        let flags = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"];
        let output = self.bytes(flags.into_iter().chain([old, new]))?;
        let fields: Vec<_> = output.split(|byte| *byte == 0).collect();
        let differences = fields.chunks_exact(2).map(|pair| {
            // `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`
            let record = String::from_utf8_lossy(pair[0]);
            let field = |index| record.split(' ').nth(index).unwrap_or_default();
            let object = Object { id: field(3).to_owned(), is_submodule: field(1) == "160000" };
            Difference {
                path: OsStr::from_bytes(pair[1]).into(),
                is_new: field(4) == "A",
                object: (field(4) != "D").then_some(object),
            }
        });
        Ok(differences.collect())
    }
}
