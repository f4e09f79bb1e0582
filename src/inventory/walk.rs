//! The project's own files: not ignored, vendored, built, or a sample that some test takes as input.

use std::path::Path;

use ignore::{DirEntry, WalkBuilder};

use super::layout::{MANIFESTS, is_among_tests};
use crate::process::Context;
use crate::report::codes::general::UNREADABLE;
use crate::report::{Reason, Untrusted};
use crate::syntax::name::is_in;
use crate::syntax::path::{file_name, folders};

const FOREIGN: &str = "node_modules bower_components vendor vendored _vendor third_party \
    third-party thirdparty 3rdparty site-packages __pycache__ _deps testdata test_data test-data \
    __fixtures__";
/// Below a folder of tests, these hold input.
const INPUT: &str = "fixtures fixture resources samples sample data templates snapshots \
    __snapshots__ assets example_scripts";
/// A folder with one of these is a clone, an environment or a build.
const NOT_SOURCE: &str = ".git pyvenv.cfg CACHEDIR.TAG CMakeCache.txt conda-meta";
/// A suite of such a name may have a manifest of its own.
const SUITES: &str = "unit integration e2e functional acceptance system smoke api";

/// The files below the working directory, in order, and a reason for each folder that could not
/// be listed.
pub fn files(context: &Context) -> Result<(Vec<String>, Vec<Reason>), Untrusted> {
    // Outside a repository, what the folders above ignore is no business of this project.
    let is_in_repository = context.dir.ancestors().any(|folder| folder.join(".git").exists());
    let top = context.dir.clone();
    let mut walk = WalkBuilder::new(&top);
    walk.ignore(false).git_global(false).require_git(is_in_repository).parents(is_in_repository);
    walk.filter_entry(move |entry| {
        !is_folder(entry) || is_own(&top, &relative(&top, entry.path()))
    });
    let (mut files, mut doubts) = (Vec::new(), Vec::new());
    for entry in walk.build() {
        match entry {
            Ok(entry) if is_folder(&entry) => context.proceed()?,
            Ok(entry) => files.push(relative(&context.dir, entry.path())),
            Err(error) if error.is_io() => {
                doubts.push(UNREADABLE.because(format!("a folder cannot be listed: {error}")))
            }
            // A line of `.gitignore` that is no glob, which git passes over too.
            Err(_) => {}
        }
    }
    files.sort_unstable();
    Ok((files, doubts))
}

/// Whether a file of this path, which git does not ignore, would be among those.
pub fn would_list(context: &Context, path: &str) -> bool {
    !path.split('/').any(|name| name.starts_with('.'))
        && folders(path).all(|folder| is_own(&context.dir, folder))
}

fn is_own(top: &Path, folder: &str) -> bool {
    let name = file_name(folder);
    let has = |names: &str| names.split(' ').any(|it| top.join(folder).join(it).exists());
    let is_sample = || match is_among_tests(folder) && !folder.contains("src/test/java/") {
        true => {
            is_in(INPUT, name) && holds_input(top, folder)
                || (!is_in(SUITES, name) && has(MANIFESTS))
        }
        false => name == "fixtures" || folder.ends_with("src/it"),
    };
    folder.is_empty()
        || !(is_in(FOREIGN, name) || name.contains("{{") || has(NOT_SOURCE) || is_sample())
}

/// `tests/data` may be the tests of a package called `data`, and is then a package itself.
fn holds_input(top: &Path, folder: &str) -> bool {
    folder.contains("fixture") || !top.join(folder).join("__init__.py").exists()
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

fn relative(top: &Path, path: &Path) -> String {
    path.strip_prefix(top).unwrap_or(path).to_string_lossy().into_owned()
}
