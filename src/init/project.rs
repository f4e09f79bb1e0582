//! The files of a project, as far as they tell how its tests are run.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::Path;

use ignore::{DirEntry, WalkBuilder};

use crate::input::{self, MIB};
use crate::process::Context;
use crate::syntax::name::is_in;

const MOST_FILES: usize = 200_000;
const MOST_DEPTH: usize = 10;

/// Folders of other people's code, and of build output.
const FOREIGN: &str = "node_modules vendor third_party target dist _build testdata __pycache__";

/// Folders whose manifests are not those of the project's own packages.
const SAMPLES: &str = "example examples sample samples demo docs fixtures templates test tests \
    spec bench benchmarks fuzz";

pub struct Project<'a> {
    context: &'a Context,
    files: BTreeSet<String>,
}

/// The top of the project, or a folder that may hold a package of its own.
pub struct Folder<'a> {
    pub context: Context,
    /// Empty for the top, and otherwise ending in `/`.
    pub prefix: &'a str,
    files: &'a BTreeSet<String>,
}

impl<'a> Project<'a> {
    pub fn survey(context: &'a Context) -> Self {
        let mut walk = WalkBuilder::new(&context.dir);
        walk.standard_filters(false).max_depth(Some(MOST_DEPTH)).sort_by_file_name(Ord::cmp);
        let entries = walk.filter_entry(|entry| !is_foreign(entry)).build().flatten();
        let files = entries.filter(|entry| entry.depth() > 0 && !is_folder(entry)).take(MOST_FILES);
        Self { context, files: files.map(|file| context.display(file.path())).collect() }
    }

    /// Each before those inside it.
    pub fn folders(&self) -> impl Iterator<Item = Folder<'_>> {
        let prefixes =
            self.files.iter().map(|file| &file[..file.rfind('/').map_or(0, |at| at + 1)]);
        let own = prefixes.filter(|prefix| {
            prefix.matches('/').count() <= 3 && !prefix.split('/').any(|name| is_in(SAMPLES, name))
        });
        let prefixes: BTreeSet<_> = own.chain([""]).collect();
        prefixes.into_iter().map(|prefix| Folder {
            context: self.context.in_dir(prefix),
            prefix,
            files: &self.files,
        })
    }
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

fn is_foreign(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    // A virtual environment, a cache or a build folder of any name, and another repository.
    let marks = ["pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt", ".git"];
    is_folder(entry)
        && (name.starts_with('.')
            || is_in(FOREIGN, &name)
            || marks.iter().any(|mark| entry.path().join(mark).exists()))
}

impl Folder<'_> {
    /// For reading files in a folder below this one. `files` still lists this one's.
    pub fn at(&self, path: &str) -> Self {
        Self { context: self.context.in_dir(path), ..*self }
    }

    pub fn has(&self, path: &str) -> bool {
        self.context.path(path).exists()
    }

    pub fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has(path))
    }

    /// Empty if there is no such file.
    pub fn text(&self, path: &str) -> String {
        input::read_text(&self.context, Path::new(path), 8 * MIB).unwrap_or_default()
    }

    /// Every file in it and below it.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let from = self.files.range::<str, _>((Bound::Included(self.prefix), Bound::Unbounded));
        from.map_while(|file| file.strip_prefix(self.prefix))
    }

    pub fn has_file(&self, start: &str, end: &str) -> bool {
        self.files().any(|file| file.starts_with(start) && file.ends_with(end))
    }

    pub fn is_installed(&self, program: &str) -> bool {
        self.context.which(program).is_some()
    }
}
