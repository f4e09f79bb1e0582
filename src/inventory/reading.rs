//! From a path to its tests: whether the file is worth parsing, and what it means if it cannot be.

use super::layout::is_among_tests;
use super::naming::Naming;
use super::written::{Detail, Language, Role, TestFile};
use super::{language, walk};
use crate::input::read_text;
use crate::process::Context;
use crate::report::{Reason, Untrusted};
use crate::syntax::source::SIZE_LIMIT;

/// A file of tests, or a folder, that could not be read.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub path: String,
    pub reason: Reason,
}

/// `None` for a file that has no bearing on tests.
pub type Found = Result<Option<TestFile>, Unreadable>;

pub struct Reading<'a> {
    context: &'a Context,
    naming: Naming,
    detail: Detail,
}

impl<'a> Reading<'a> {
    pub fn new(context: &'a Context, detail: Detail) -> Self {
        Self { context, naming: Naming::new(context), detail }
    }

    /// The files of the tree that may matter, in order, and the folders that could not be listed.
    pub fn paths(&self) -> Result<(Vec<String>, Vec<Unreadable>), Untrusted> {
        let (mut paths, doubts) = walk::files(self.context)?;
        paths.retain(|path| self.naming.may_matter(path));
        Ok((paths, doubts.into_iter().map(|reason| unreadable(".", reason)).collect()))
    }

    /// Whether a file of this path, which git does not ignore, would be among those.
    pub fn would_list(&self, path: &str) -> bool {
        self.naming.may_matter(path) && walk::would_list(self.context, path)
    }

    /// In the role that its name and its text give it.
    pub fn file(&self, path: &str) -> Found {
        match read_text(self.context, path.as_ref(), SIZE_LIMIT) {
            Ok(text) => self.text(path, &text),
            Err(_) if !self.may_have_tests(path) => Ok(None),
            Err(doubt) => Err(unreadable(path, doubt.into_reason())),
        }
    }

    pub fn file_of_tests(&self, path: &str) -> Found {
        let text = Language::of(path).map(|_| read_text(self.context, path.as_ref(), SIZE_LIMIT));
        let text = text.transpose().map_err(|doubt| unreadable(path, doubt.into_reason()))?;
        text.map_or(Ok(None), |text| self.parse(path, &text, Role::Tests))
    }

    /// As [`Self::file`], for a text that lies elsewhere.
    pub fn text(&self, path: &str, text: &str) -> Found {
        let signs: &[_] = match Language::of(path) {
            Some(Language::Python) => &["def test", "TestCase", "skip", "Skip"],
            Some(Language::JavaScript) => &["it(", "test(", "it.", "test.", "skip("],
            Some(Language::Rust) => &["test", "mod "],
            Some(Language::Ruby) => &["test", "shared_", " it ", "skip"],
            Some(Language::Java) => &["Test", "assume"],
            Some(Language::Go | Language::CMake) | None => &[""],
        };
        let has_helpers = self.detail == Detail::Bodies
            && (is_among_tests(path) || path.ends_with("conftest.py"));
        match self.naming.role(path, text) {
            Role::Tests => self.parse(path, text, Role::Tests),
            _ if has_helpers || signs.iter().any(|sign| text.contains(sign)) => {
                Ok(self.parse(path, text, Role::Support).unwrap_or_default())
            }
            Role::Support => Ok(None),
        }
    }

    pub fn parse(&self, path: &str, text: &str, role: Role) -> Found {
        let Some(language) = Language::of(path) else { return Ok(None) };
        let file = TestFile::new(path, self.naming.project(path), language, role);
        let file = language::read(file, text, &self.naming, self.detail);
        file.map(Some).map_err(|reason| unreadable(path, reason))
    }

    /// By its name, or because only its text could say that it has none and it lies where tests do.
    fn may_have_tests(&self, path: &str) -> bool {
        let is_told_by_text =
            matches!(Language::of(path), Some(Language::Rust | Language::Java | Language::CMake));
        let is_small = || self.context.path(path).metadata().is_ok_and(|it| it.len() <= SIZE_LIMIT);
        self.naming.role(path, "") == Role::Tests
            || (is_told_by_text && (is_among_tests(path) || is_small()))
    }
}

fn unreadable(path: &str, reason: Reason) -> Unreadable {
    Unreadable { path: path.to_owned(), reason }
}
