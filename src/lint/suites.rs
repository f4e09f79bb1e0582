//! Which tests a project has, going by the names of its files.

use super::files::File;
use super::kind::FileKind;
use super::program::{Language, Role};

#[derive(Default)]
pub struct Suites<'a> {
    /// Of every file, if the whole project is linted.
    pub paths: &'a [String],
    pub python_files: usize,
    pub has_javascript: bool,
}

impl<'a> Suites<'a> {
    pub fn among(files: &'a [File], paths: &'a [String]) -> Self {
        let mut suites = Self { paths, ..Self::default() };
        for file in files {
            match file.kind {
                FileKind::Program(Language::Python, role) => {
                    suites.python_files += usize::from(role == Role::Test)
                }
                FileKind::Program(_, Role::Test | Role::MaybeTest) => suites.has_javascript = true,
                _ => {}
            }
        }
        suites
    }
}
