//! The source of the code that is tested, and what a test calls of it.

use std::collections::HashSet;
use std::path::PathBuf;

use super::diff::Change;
use super::file::{Age, File};
use super::side::{FileRole, Sides};
use super::sources::{Sources, Written};
use crate::inventory::Body;
use crate::report::Untrusted;
use crate::syntax::source::{Syntax, Tree};
use crate::tree::relative;

/// The most files that are searched for a definition.
const MOST_FILES: usize = 500;

pub fn parse_changed(file: &File, age: Age) -> Option<Tree<'_>> {
    Tree::of_file(&file.name, file.text(age).filter(|_| file.exists(age))?)
}

/// Of these paths from the top, those of source files, by their names from the working directory.
pub fn source_files(change: &Change, paths: Vec<PathBuf>) -> impl Iterator<Item = String> {
    let (top, dir) = (change.tree.git.top(), change.context.dir.canonicalize());
    let dir = dir.unwrap_or_else(|_| change.context.dir.clone());
    let mut sides = Sides::new(change.context.in_dir(top));
    let is_source =
        move |path: &PathBuf| sides.kind(&path.to_string_lossy(), "", false) == FileRole::Source;
    paths.into_iter().filter(is_source).map(move |path| relative(&dir, &top.join(path)))
}

/// Today's source files that have one of these words.
pub fn sources_with<'w>(
    change: &Change,
    words: impl IntoIterator<Item = &'w str>,
) -> Result<impl Iterator<Item = String>, Untrusted> {
    let list: String = words.into_iter().flat_map(|word| [word, "\n"]).collect();
    let search = ["grep", "--untracked", "-zIlwF", "-f", "-"];
    let paths = change.tree.git.with_input(list).ask(search)?.unwrap_or_default();
    Ok(source_files(change, paths.split_terminator('\0').map(PathBuf::from).collect()))
}

/// Those of these names that today's code gives to a function or a class.
pub fn defined<'n>(
    change: &Change,
    names: &HashSet<&'n str>,
) -> Result<HashSet<&'n str>, Untrusted> {
    let mut found = HashSet::new();
    if names.is_empty() {
        return Ok(found);
    }
    for name in sources_with(change, names.iter().copied())?.take(MOST_FILES) {
        change.context.proceed()?;
        let text = change.sources()?.text(Age::New, &name);
        let Some(tree) = Tree::of_file(&name, &text) else { continue };
        let is_definition = |it: &Syntax<'_>| it.is_function() || it.kind().starts_with("class");
        let own = tree.root().descendants().filter(is_definition).map(Syntax::function_name);
        found.extend(own.filter_map(|it| names.get(it.rsplit('.').next()?).copied()));
    }
    Ok(found)
}

/// A test's own, and those of its helpers.
pub fn bodies<'s>(
    sources: &'s Sources,
    age: Age,
    Written { file, test }: Written<'s>,
) -> impl Iterator<Item = &'s Body> {
    let helpers = sources.helpers_of(age, file, &test.body).into_iter();
    helpers.map(|(_, helper)| &helper.body).chain([&test.body])
}

pub fn calls_of<'s>(sources: &'s Sources, age: Age, test: Written<'s>) -> HashSet<&'s str> {
    let calls = bodies(sources, age, test).flat_map(|it| &it.calls);
    let names =
        calls.flat_map(|call| call.split(|c: char| !c.is_alphanumeric() && !"_?!".contains(c)));
    names.filter(|name| !name.is_empty()).collect()
}

/// The calls that are to the code. A module's one export goes by any name, so all if none is known.
pub fn subjects<'s>(calls: &HashSet<&'s str>, defined: &HashSet<&str>) -> Vec<&'s str> {
    let is_known = calls.iter().any(|it| defined.contains(it));
    calls.iter().copied().filter(|it| !is_known || defined.contains(it)).collect()
}
