//! Which tests a project has, going by the names of its files.

use std::collections::HashSet;

use super::files::File;
use super::kind::FileKind;
use super::program::{Language, Role};

#[derive(Default)]
pub struct Suites<'a> {
    /// Of every file, if the whole project is linted.
    pub paths: &'a [String],
    pub python_files: usize,
    pub has_javascript: bool,
    /// Each file and folder name on the way to any Python file.
    python_names: HashSet<&'a str>,
}

impl<'a> Suites<'a> {
    pub fn among(files: &'a [File], paths: &'a [String]) -> Self {
        let mut suites = Self { paths, ..Self::default() };
        for file in files {
            match file.kind {
                FileKind::Program(Language::Python, role) => {
                    suites.python_files += usize::from(role == Role::Test);
                    suites.python_names.extend(file.name.split('/'));
                }
                FileKind::Program(_, Role::Test | Role::MaybeTest) => suites.has_javascript = true,
                _ => {}
            }
        }
        suites
    }

    /// Whether the project has Python tests, and none can lie at this operand of pytest.
    pub fn lacks(&self, operand: &str) -> bool {
        let path = operand.split("::").next().unwrap_or_default();
        let is_missing = |name: &str| {
            !name.contains(['$', '*', '{']) && name != ".." && !self.python_names.contains(name)
        };
        self.python_files > 0 && path.contains('/') && path.split('/').any(is_missing)
    }
}
