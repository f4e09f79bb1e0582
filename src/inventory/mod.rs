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
mod link;
mod matching;
mod naming;
mod paths;
mod plant;
mod reader;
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
pub use matching::{Match, TestId, named_class, named_file, names_suite};
pub use naming::{Naming, compile_glob};
pub use paths::{folder, is_among_tests, stem};
pub use plant::make_fail;
pub use written::{Assertion, Body, Detail, Helper, Language, Role, Standing, Test, TestFile};

use crate::input::{MIB, read_text};
use crate::process::{Context, cores, in_parallel};
use crate::report::{Item, Reason, Untrusted};

const SIZE_LIMIT: u64 = 8 * MIB;

#[derive(Clone, Debug, Default)]
pub struct Inventory {
    /// In the order of their paths.
    pub files: Vec<TestFile>,
    pub unreadable: Vec<Unreadable>,
}

/// A file of tests, or a folder, that could not be read.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub path: String,
    pub reason: Reason,
}

/// A changed file, with its text before and after the change. `None` where it does not exist.
pub struct Versions<'a> {
    pub path: &'a str,
    pub texts: [Option<&'a str>; 2],
}

type Reading = Result<Option<TestFile>, Unreadable>;

impl Inventory {
    /// All the tests below the working directory, but for ignored and vendored files and sample
    /// projects.
    pub fn of_tree(context: &Context, detail: Detail) -> Result<Self, Untrusted> {
        Self::of_tree_with(context, &[], detail)
    }

    /// The same, in these languages alone.
    pub fn of_languages(context: &Context, languages: &[Language]) -> Result<Self, Untrusted> {
        let (naming, (mut paths, _)) = (Naming::new(context), walk::files(context)?);
        paths.retain(|it| Language::of(it).is_some_and(|it| languages.contains(&it)));
        paths.retain(|path| naming.may_matter(path));
        Self::read(context, &paths, |path| read_file(context, path, &naming, None, Detail::Outline))
    }

    /// As [`Self::of_tree`], and these files too, wherever they lie. One that was compiled from a file of the
    /// tree is left out, so that its results count for that.
    pub fn of_tree_with(
        context: &Context,
        more: &[String],
        detail: Detail,
    ) -> Result<Self, Untrusted> {
        let (naming, (mut paths, doubts)) = (Naming::new(context), walk::files(context)?);
        paths.retain(|path| naming.may_matter(path));
        let is_script = |path: &&String| Language::of(path) == Some(Language::JavaScript);
        let stems: HashSet<_> = paths.iter().filter(is_script).map(|it| paths::stem(it)).collect();
        let is_new = |path: &&String| {
            paths.binary_search(path).is_err()
                && !(is_script(path) && stems.contains(paths::stem(path)))
        };
        let more: Vec<_> = more.iter().filter(is_new).cloned().collect();
        paths.extend(more);
        let mut inventory =
            Self::read(context, &paths, |path| read_file(context, path, &naming, None, detail))?;
        inventory
            .unreadable
            .extend(doubts.into_iter().map(|reason| Unreadable { path: ".".to_owned(), reason }));
        Ok(inventory)
    }

    /// The tests in these files, whatever their names. The paths are relative to the working
    /// directory, and those in no known language are passed over.
    pub fn of_files(
        context: &Context,
        paths: &[String],
        detail: Detail,
    ) -> Result<Self, Untrusted> {
        let naming = Naming::new(context);
        Self::read(context, paths, |path| {
            read_file(context, path, &naming, Some(Role::Tests), detail)
        })
    }

    /// As [`Self::of_files`], for pairs of a path and a text. Only the runners' settings are read
    /// from the working directory. [`Naming::role`] says whether a runner would load such a file.
    pub fn of_texts(
        context: &Context,
        texts: &[(String, String)],
        detail: Detail,
    ) -> Result<Self, Untrusted> {
        let naming = Naming::new(context);
        Self::read(context, texts, |(path, text)| parse(path, text, &naming, Role::Tests, detail))
    }

    /// The whole tree with its bodies, before and after a change. What the change leaves alone is
    /// read once, from the working directory.
    pub fn before_and_after(
        context: &Context,
        changed: &[Versions<'_>],
    ) -> Result<[Self; 2], Untrusted> {
        let (naming, (mut paths, _)) = (Naming::new(context), walk::files(context)?);
        let are_changed: HashSet<_> = changed.iter().map(|it| it.path).collect();
        paths.retain(|path| naming.may_matter(path) && !are_changed.contains(path.as_str()));
        let mut same = Self::default();
        same.add(context, &paths, |path| read_file(context, path, &naming, None, Detail::Bodies))?;
        let matters =
            |it: &&Versions<'_>| naming.may_matter(it.path) && walk::would_list(context, it.path);
        let changed: Vec<_> = changed.iter().filter(matters).collect();
        let mut both = [same.clone(), same];
        for (age, inventory) in both.iter_mut().enumerate() {
            inventory.add(context, &changed, |it| match it.texts[age] {
                Some(text) => read_if_it_matters(it.path, text, &naming, None, Detail::Bodies),
                None => Ok(None),
            })?;
        }
        Ok(both.map(Self::linked))
    }

    fn read<T: Sync>(
        context: &Context,
        inputs: &[T],
        read: impl Fn(&T) -> Reading + Sync,
    ) -> Result<Self, Untrusted> {
        let mut inventory = Self::default();
        inventory.add(context, inputs, read)?;
        Ok(inventory.linked())
    }

    fn add<T: Sync>(
        &mut self,
        context: &Context,
        inputs: &[T],
        read: impl Fn(&T) -> Reading + Sync,
    ) -> Result<(), Untrusted> {
        let readings =
            in_parallel(inputs, cores(), |input| context.proceed().map(|()| read(input)));
        for reading in readings {
            match reading? {
                Ok(file) => self.files.extend(file),
                Err(unreadable) => self.unreadable.push(unreadable),
            }
        }
        Ok(())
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
        matching::match_paths(&self.files, paths.iter().map(String::as_str))
    }

    pub fn file(&self, path: &str) -> Option<&TestFile> {
        self.files.get(self.files.binary_search_by(|it| it.path.as_str().cmp(path)).ok()?)
    }

    pub fn tests(&self) -> impl Iterator<Item = (&TestFile, &Test)> {
        self.files.iter().flat_map(|file| file.tests.iter().map(move |test| (file, test)))
    }
}

fn read_file(
    context: &Context,
    path: &str,
    naming: &Naming,
    role: Option<Role>,
    detail: Detail,
) -> Reading {
    let Some(language) = Language::of(path) else { return Ok(None) };
    let text = match read_text(context, path.as_ref(), SIZE_LIMIT) {
        Ok(text) => text,
        Err(_)
            if role.is_none()
                && naming.role(path, "") == Role::Support
                && !may_hide_tests(context, path, language) =>
        {
            return Ok(None);
        }
        Err(doubt) => {
            return Err(Unreadable { path: path.to_owned(), reason: doubt.into_reason() });
        }
    };
    read_if_it_matters(path, &text, naming, role, detail)
}

fn read_if_it_matters(
    path: &str,
    text: &str,
    naming: &Naming,
    role: Option<Role>,
    detail: Detail,
) -> Reading {
    let Some(language) = Language::of(path) else { return Ok(None) };
    let role = role.unwrap_or_else(|| naming.role(path, text));
    let signs: &[_] = match language {
        Language::Python => &["def test", "TestCase", "skip", "Skip"],
        Language::JavaScript => &["it(", "test(", "it.", "test.", "skip("],
        Language::Rust => &["test", "mod "],
        Language::Ruby => &["test", "shared_", " it ", "skip"],
        Language::Java => &["Test", "assume"],
        Language::Go | Language::CMake => &[""],
    };
    let has_helpers =
        detail == Detail::Bodies && (paths::is_among_tests(path) || path.ends_with("conftest.py"));
    match role {
        Role::Tests => parse(path, text, naming, role, detail),
        _ if has_helpers || signs.iter().any(|sign| text.contains(sign)) => {
            Ok(parse(path, text, naming, role, detail).unwrap_or_default())
        }
        Role::Support => Ok(None),
    }
}

/// Whether only its text could say that a file has no tests, and it lies where tests do.
fn may_hide_tests(context: &Context, path: &str, language: Language) -> bool {
    matches!(language, Language::Rust | Language::Java | Language::CMake)
        && (paths::is_among_tests(path)
            || context.path(path).metadata().is_ok_and(|it| it.len() <= SIZE_LIMIT))
}

fn parse(path: &str, text: &str, naming: &Naming, role: Role, detail: Detail) -> Reading {
    let Some(language) = Language::of(path) else { return Ok(None) };
    let file = TestFile { project: naming.project(path), ..TestFile::new(path, language, role) };
    let file = language::read(file, text, naming, detail);
    file.map(Some).map_err(|reason| Unreadable { path: path.to_owned(), reason })
}
