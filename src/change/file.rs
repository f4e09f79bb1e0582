//! One file of a change, and what it holds for each pair of code and tests.

use std::path::PathBuf;

use super::doctests::{self, with_doctests_of};
use super::inline::Parted;
use super::manifest::Manifest;
use super::side::FileRole;
use crate::syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Age {
    Old,
    New,
}

pub struct File {
    /// From the top of the repository.
    pub path: PathBuf,
    /// From the working directory, as reports and the inventory name it.
    pub name: String,
    pub is_new: bool,
    pub is_deleted: bool,
    /// The old and the new text of a file that is worth reading. An absent one is empty.
    pub texts: Option<[String; 2]>,
    /// What has changed in it on the side of the code, and on that of the tests.
    pub code: Option<FileRole>,
    pub tests: Option<FileRole>,
    mixture: Option<Mixture>,
    has_edited_doctests: bool,
}

/// How a file holds both sides.
enum Mixture {
    Manifest(Manifest),
    /// The inline tests of the old and of the new text.
    Rust([Vec<Span>; 2]),
}

pub enum Content {
    Whole(Age),
    Joined(String),
}

impl File {
    pub fn new(path: PathBuf, name: String, is_new: bool, is_deleted: bool) -> Self {
        let (texts, code, tests, mixture, has_edited_doctests) = Default::default();
        Self { path, name, is_new, is_deleted, texts, code, tests, mixture, has_edited_doctests }
    }

    pub fn put_on_one_side(&mut self, kind: FileRole) {
        *if kind.is_test_side() { &mut self.tests } else { &mut self.code } = Some(kind);
    }

    /// It stays whole, with the code, if it does not parse.
    pub fn part_as_manifest(&mut self, manifest: Manifest) {
        let Some(found) = self.texts.as_ref().and_then(|[old, new]| manifest.compare(old, new))
        else {
            return self.put_on_one_side(FileRole::Dependencies);
        };
        self.tests = found.settings.then_some(FileRole::Settings);
        self.code = match found.dependencies {
            true => Some(FileRole::Dependencies),
            false => (found.rest || !found.settings).then_some(FileRole::Other),
        };
        self.mixture = Some(Mixture::Manifest(manifest));
    }

    /// `kind` is that of its code.
    pub fn part_as_rust(&mut self, kind: FileRole, spans: [Vec<Span>; 2]) {
        self.mixture = Some(Mixture::Rust(spans));
        let Some((old, new)) = self.parted(Age::Old).zip(self.parted(Age::New)) else { return };
        let (has_tests, has_code) =
            (old.test_items().ne(new.test_items()), old.code() != new.code());
        self.tests = has_tests.then_some(FileRole::Tests);
        self.code =
            (has_code || !has_tests).then_some(if has_code { kind } else { FileRole::Other });
    }

    /// For a file that is with the code.
    pub fn part_from_doctests(&mut self) {
        let Some([old, new]) = &self.texts else { return };
        if doctests::is_document(&self.name) && doctests::has_lost_an_example(old, new) {
            (self.code, self.tests) = (None, Some(FileRole::Tests));
        } else if doctests::are_edited(&self.name, old, new) {
            (self.has_edited_doctests, self.tests) = (true, Some(FileRole::Tests));
        }
    }

    pub fn exists(&self, age: Age) -> bool {
        !if age == Age::Old { self.is_new } else { self.is_deleted }
    }

    pub fn text(&self, age: Age) -> Option<&str> {
        Some(&self.texts.as_ref()?[age as usize])
    }

    pub fn content(&self, code: Age, tests: Age) -> Content {
        match (self.code, self.tests) {
            (None, _) => Content::Whole(tests),
            (_, None) => Content::Whole(code),
            _ if code == tests => Content::Whole(code),
            _ => self.joined(code, tests).map_or(Content::Whole(code), Content::Joined),
        }
    }

    fn joined(&self, code: Age, tests: Age) -> Option<String> {
        let joined = match &self.mixture {
            Some(Mixture::Manifest(it)) => return it.join(self.text(code)?, self.text(tests)?),
            _ if !self.exists(code) => return None,
            Some(Mixture::Rust(_)) => self.parted(code)?.with_tests_of(self.parted(tests)?),
            None => self.text(code)?.to_owned(),
        };
        let examples = self.text(tests).filter(|_| self.has_edited_doctests);
        Some(examples.map(|it| with_doctests_of(&self.name, &joined, it)).unwrap_or(joined))
    }

    /// The lines of the old text that are meant by these, of a run of the old tests on the new code.
    pub fn old_lines(&self, lines: Vec<u32>) -> Vec<u32> {
        let Some(old) = self.parted(Age::Old) else { return lines };
        let ran = match self.content(Age::New, Age::Old) {
            Content::Whole(age) => self.text(age).unwrap_or_default().to_owned(),
            Content::Joined(text) => text,
        };
        lines.into_iter().filter_map(|line| old.own_line(&ran, line)).collect()
    }

    fn parted(&self, age: Age) -> Option<Parted<'_>> {
        let Some(Mixture::Rust(spans)) = &self.mixture else { return None };
        Some(Parted { text: self.text(age)?, tests: &spans[age as usize] })
    }
}
