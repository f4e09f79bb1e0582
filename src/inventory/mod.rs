//! The tests that are written, found with real parsers and without running anything.
//!
//! An [`Inventory`] is read from a whole tree, from some files, or from texts that lie elsewhere,
//! as in a commit. It holds no source and no syntax tree: a span counts bytes of the file's text as
//! `input` reads it, which is without a byte order mark. A file of tests that cannot be read or
//! parsed is never an empty one: it is in [`Inventory::unreadable`].
//!
//! Source does not tell everything. What it leaves open is marked ([`Standing`], a computed
//! name, [`Cause::Unknown`]), and must never become a finding.

mod condition;
mod doctests;
mod language;
mod layout;
mod link;
mod matching;
mod naming;
mod plant;
mod reader;
mod reading;
mod script_runners;
mod walk;
mod written;

#[cfg(test)]
mod properties;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

pub use condition::{Cause, Condition};
pub use doctests::{Doctests, is_doctest};
pub use language::go::{GoRun, surely_ran as go_package_surely_ran};
pub use layout::is_among_tests;
pub use matching::{Match, TestId, named_class, named_file, names_suite};
pub use naming::{Naming, compile_glob};
pub use plant::make_fail;
pub use reading::Unreadable;
pub use written::{Assertion, Body, Detail, Helper, Language, Role, Standing, Test, TestFile};

use reading::{Found, Reading};

use crate::process::{Context, cores, in_parallel};
use crate::report::{Item, Untrusted};
use crate::syntax::path::stem;

#[derive(Clone, Debug, Default)]
pub struct Inventory {
    /// In the order of their paths.
    pub files: Vec<TestFile>,
    pub unreadable: Vec<Unreadable>,
}

/// A changed file, with its text before and after the change. `None` where it does not exist.
pub struct Versions<'a> {
    pub path: &'a str,
    pub texts: [Option<&'a str>; 2],
}

impl Inventory {
    /// All the tests below the working directory, but for ignored and vendored files and sample
    /// projects.
    pub fn of_tree(context: &Context, detail: Detail) -> Result<Self, Untrusted> {
        Self::of_tree_with(context, &[], detail)
    }

    /// The same, in these languages alone.
    pub fn of_languages(context: &Context, languages: &[Language]) -> Result<Self, Untrusted> {
        let reading = Reading::new(context, Detail::Outline);
        let (mut paths, _) = reading.paths()?;
        paths.retain(|it| Language::of(it).is_some_and(|it| languages.contains(&it)));
        Ok(Self::default().with(context, &paths, |path| reading.file(path))?.linked())
    }

    /// As [`Self::of_tree`], and these files too, wherever they lie. One that was compiled from a file of the
    /// tree is left out, so that its results count for that.
    pub fn of_tree_with(
        context: &Context,
        more: &[String],
        detail: Detail,
    ) -> Result<Self, Untrusted> {
        let reading = Reading::new(context, detail);
        let (mut paths, unlisted) = reading.paths()?;
        let is_script = |path: &&String| Language::of(path) == Some(Language::JavaScript);
        let stems: HashSet<_> = paths.iter().filter(is_script).map(|it| stem(it)).collect();
        let is_new = |path: &&String| {
            paths.binary_search(path).is_err() && !(is_script(path) && stems.contains(stem(path)))
        };
        let more: Vec<_> = more.iter().filter(is_new).cloned().collect();
        paths.extend(more);
        let mut inventory = Self::default().with(context, &paths, |path| reading.file(path))?;
        inventory.unreadable.extend(unlisted);
        Ok(inventory.linked())
    }

    /// The tests in these files, whatever their names. The paths are relative to the working
    /// directory, and those in no known language are passed over.
    pub fn of_files(
        context: &Context,
        paths: &[String],
        detail: Detail,
    ) -> Result<Self, Untrusted> {
        let reading = Reading::new(context, detail);
        Ok(Self::default().with(context, paths, |path| reading.file_of_tests(path))?.linked())
    }

    /// As [`Self::of_files`], for pairs of a path and a text. Only the runners' settings are read
    /// from the working directory. [`Naming::role`] says whether a runner would load such a file.
    pub fn of_texts(
        context: &Context,
        texts: &[(String, String)],
        detail: Detail,
    ) -> Result<Self, Untrusted> {
        let reading = Reading::new(context, detail);
        let read = |(path, text): &(String, String)| reading.parse(path, text, Role::Tests);
        Ok(Self::default().with(context, texts, read)?.linked())
    }

    /// The whole tree with its bodies, before and after a change. What the change leaves alone is
    /// read once, from the working directory.
    pub fn before_and_after(
        context: &Context,
        changed: &[Versions<'_>],
    ) -> Result<[Self; 2], Untrusted> {
        let reading = Reading::new(context, Detail::Bodies);
        let (mut paths, _) = reading.paths()?;
        let are_changed: HashSet<_> = changed.iter().map(|it| it.path).collect();
        paths.retain(|path| !are_changed.contains(path.as_str()));
        let same = Self::default().with(context, &paths, |path| reading.file(path))?;
        let changed: Vec<_> = changed.iter().filter(|it| reading.would_list(it.path)).collect();
        let version = |same: Self, age: usize| {
            let read = |it: &&Versions<'_>| {
                it.texts[age].map_or(Ok(None), |text| reading.text(it.path, text))
            };
            same.with(context, &changed, read).map(Self::linked)
        };
        Ok([version(same.clone(), 0)?, version(same, 1)?])
    }

    fn with<T: Sync>(
        mut self,
        context: &Context,
        inputs: &[T],
        read: impl Fn(&T) -> Found + Sync,
    ) -> Result<Self, Untrusted> {
        let readings =
            in_parallel(inputs, cores(), |input| context.proceed().map(|()| read(input)));
        for reading in readings {
            match reading? {
                Ok(file) => self.files.extend(file),
                Err(unreadable) => self.unreadable.push(unreadable),
            }
        }
        Ok(self)
    }

    fn linked(mut self) -> Self {
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        self.files.dedup_by(|a, b| a.path == b.path);
        link::link(&mut self.files);
        self
    }

    /// Where each of these results comes from.
    pub fn match_results(&self, results: &[Item]) -> Vec<Match> {
        self.match_results_in(results, &Language::ALL)
    }

    /// The same, for runners that run only tests in these languages.
    pub fn match_results_in(&self, results: &[Item], languages: &[Language]) -> Vec<Match> {
        matching::match_results(&self.files, results, languages)
    }

    /// The places in [`Self::files`] of all the files that a runner may mean by these paths.
    pub fn match_paths(&self, paths: &[String]) -> Vec<usize> {
        let locator = matching::Locator::new(&self.files);
        paths.iter().flat_map(|path| locator.of_path(path)).collect()
    }

    pub fn file(&self, path: &str) -> Option<&TestFile> {
        self.files.get(self.files.binary_search_by(|it| it.path.as_str().cmp(path)).ok()?)
    }

    pub fn tests(&self) -> impl Iterator<Item = (&TestFile, &Test)> {
        self.files.iter().flat_map(|file| file.tests.iter().map(move |test| (file, test)))
    }
}
