//! Which files of tests a run loaded, or may have, as far as that is found without a walk of the tree.

use std::collections::{BTreeSet, HashSet};

use walkdir::WalkDir;

use crate::inventory::{Language, is_doctest, named_class, named_file};
use crate::process::Context;
use crate::report::Item;
use crate::syntax::path::{folder, joined_path};

/// Where mocha and ava look with no settings.
const SCRIPT_FOLDERS: [&str; 2] = ["test", "tests"];
const JAVA_FOLDER: &str = "src/test/java";

/// The files that results name. That of a doctest is source, and is not loaded for tests.
pub fn named(results: &[Item]) -> Vec<&str> {
    let mut files = Vec::new();
    // Neighbours mostly share their file, and there may be hundreds of thousands.
    for result in results {
        let last = files.last().copied();
        if last.is_none() || result.path.as_deref() != last {
            files.extend(named_file(result).filter(|it| Some(*it) != last && !is_doctest(result)));
        }
    }
    files
}

/// The files of the Java classes that results name, in the project and in its modules.
pub fn of_classes(context: &Context, results: &[Item]) -> Vec<String> {
    let top = listed(context, "", 1);
    let modules = if context.path("pom.xml").is_file() { top.clone() } else { Vec::new() };
    let folders =
        [String::new()].into_iter().chain(modules).map(|it| joined_path(&it, JAVA_FOLDER));
    let mut files: Vec<_> = folders.flat_map(|it| listed(context, &it, usize::MAX)).collect();
    files.extend(top);
    files.retain(|it| Language::of(it) == Some(Language::Java));
    if files.is_empty() {
        return files;
    }
    let classes: HashSet<_> = results.iter().map(named_class).collect();
    files.retain(|path| {
        let class = path.rsplit("/java/").next().unwrap_or(path).trim_end_matches(".java");
        // A console may leave out the package.
        let short = class.rsplit('/').next().unwrap_or(class);
        classes.contains(class.replace('/', ".").as_str()) || classes.contains(short)
    });
    files
}

pub fn usual_scripts(context: &Context) -> Vec<String> {
    let files = SCRIPT_FOLDERS.iter().flat_map(|it| listed(context, it, 1));
    let files = files.chain(["test.js".to_owned()]);
    files.filter(|it| Language::of(it) == Some(Language::JavaScript)).collect()
}

/// Those of these files in which a test can be lost without the compiler's objecting, each once.
pub fn worth_reading<'p>(context: &Context, paths: impl Iterator<Item = &'p str>) -> Vec<String> {
    let is_wanted = |path: &&str| {
        Language::of(path).is_some_and(|it| !matches!(it, Language::Rust | Language::Go))
            && !path.starts_with('/')
            && !path.starts_with("..")
    };
    let paths = Vec::from_iter(paths.filter(is_wanted).collect::<BTreeSet<_>>());
    // Results that were made elsewhere may name thousands of files of a folder that is not here.
    let by_folder = paths.chunk_by(|a, b| folder(a) == folder(b));
    let here = by_folder.filter(|paths| context.path(folder(paths[0])).is_dir()).flatten();
    here.filter(|path| context.path(path).is_file()).map(ToString::to_string).collect()
}

fn listed(context: &Context, folder: &str, depth: usize) -> Vec<String> {
    let entries = WalkDir::new(context.path(folder)).min_depth(1).max_depth(depth).into_iter();
    let relative = |it: walkdir::DirEntry| {
        Some(it.path().strip_prefix(&context.dir).ok()?.to_str()?.to_owned())
    };
    entries.flatten().filter_map(relative).collect()
}
