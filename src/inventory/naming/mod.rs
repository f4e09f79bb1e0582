//! Which files hold tests, by each runner's conventions and the project's settings.
//!
//! The settings that count for a file are those of the nearest folder above it that has any.

mod cmake;
mod glob;
mod javascript;
mod python;
mod rust;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::layout::{MANIFESTS, is_among_tests};
use super::written::{Language, Role};
use crate::input::{MIB, read_text};
use crate::process::{Context, lock};
use crate::syntax::path::{self, joined_path};
pub use glob::compile as compile_glob;
use javascript::ScriptNaming;
pub use python::PythonNaming;
use rust::Manifest;

type Read<'r> = &'r dyn Fn(&str) -> Option<String>;
type ByFolder<T> = Mutex<HashMap<String, Option<Arc<T>>>>;

/// The settings below one working directory. Each is read when it is first needed.
pub struct Naming {
    context: Context,
    known: Known,
}

#[derive(Default)]
struct Known {
    python: ByFolder<PythonNaming>,
    usual_python: Arc<PythonNaming>,
    scripts: ByFolder<ScriptNaming>,
    go_modules: ByFolder<String>,
    crates: ByFolder<Manifest>,
    cmake_projects: Mutex<HashMap<String, Arc<cmake::Project>>>,
    projects: ByFolder<()>,
}

impl Naming {
    pub fn new(context: &Context) -> Self {
        Self { context: context.clone(), known: Known::default() }
    }

    /// Whether a file of this name may hold tests or serve them, so that it is worth reading.
    pub fn may_matter(&self, path: &str) -> bool {
        let name = path::file_name(path);
        match Language::of(path) {
            None => false,
            Some(Language::Rust | Language::CMake) => true,
            Some(Language::Go) => {
                name.ends_with("_test.go") && !path.split('/').any(|it| it.starts_with('_'))
            }
            Some(Language::Java) => !path.contains("src/main/"),
            Some(_) if is_among_tests(path) => true,
            Some(Language::Python) => {
                name.starts_with("test") || name == "conftest.py" || self.python(path).names(path)
            }
            Some(Language::Ruby) => is_ruby_test(name),
            Some(Language::JavaScript) => {
                javascript::is_usual(path) || self.scripts(path).is_some_and(|it| it.names(path))
            }
        }
    }

    pub fn role(&self, path: &str, text: &str) -> Role {
        let holds_tests = match Language::of(path) {
            None => false,
            Some(Language::Python) => self.python(path).takes(path, text),
            Some(Language::JavaScript) => self
                .scripts(path)
                .map_or_else(|| javascript::is_usual(path), |it| it.takes(path, text)),
            Some(Language::Rust) => {
                ["test]", "test(flavor", "#[rstest", "#[test_", "test)]\n    fn"]
                    .iter()
                    .any(|it| text.contains(it))
            }
            Some(Language::Go) => path.ends_with("_test.go"),
            Some(Language::Ruby) => is_ruby_test(path::file_name(path)),
            Some(Language::Java) => {
                text.contains("Test")
                    && (text.contains("junit")
                        || text.contains("testng")
                        || path::stem(path).contains("Test"))
            }
            Some(Language::CMake) => {
                path.ends_with("CMakeLists.txt") && text.to_lowercase().contains("add_test")
            }
        };
        if holds_tests { Role::Tests } else { Role::Support }
    }

    pub(super) fn python(&self, path: &str) -> Arc<PythonNaming> {
        let found = self.nearest(&self.known.python, path, PythonNaming::find);
        found.map_or_else(|| Arc::clone(&self.known.usual_python), |(_, naming)| naming)
    }

    fn scripts(&self, path: &str) -> Option<Arc<ScriptNaming>> {
        Some(self.nearest(&self.known.scripts, path, ScriptNaming::find)?.1)
    }

    /// The import path of a file's package. With no `go.mod` in sight, it is only the end of that.
    pub(super) fn go_package(&self, path: &str) -> String {
        let module = |read: Read<'_>| {
            let text = read("go.mod")?;
            let name = text.lines().find_map(|line| line.strip_prefix("module"))?;
            Some(name.split_whitespace().next()?.trim_matches('"').to_owned())
        };
        match self.nearest(&self.known.go_modules, path, module) {
            Some((folder, name)) => joined_path(&name, &path::folder(path)[folder.len()..]),
            None => path::folder(path).to_owned(),
        }
    }

    /// The program that cargo builds from this file, if that is the root of one.
    pub(super) fn rust_program(&self, path: &str) -> Option<String> {
        let (folder, manifest) = self.nearest(&self.known.crates, path, Manifest::find)?;
        manifest.program(path[folder.len()..].trim_start_matches('/'))
    }

    /// This text as a file of the outermost project around it, or where it stops being CMake.
    pub(super) fn cmake(&self, path: &str, text: &str) -> Result<cmake::Followed, usize> {
        let is_project = |it: &&str| self.context.path(joined_path(it, "CMakeLists.txt")).is_file();
        let top = path::folders(path).filter(is_project).last().unwrap_or_default();
        let read = || Arc::new(cmake::Project::read(&self.context, top));
        let project =
            Arc::clone(lock(&self.known.cmake_projects).entry(top.to_owned()).or_insert_with(read));
        project.follow(&self.context, path, text)
    }

    /// How many bytes of a path are the nearest folder with a manifest, and its `/`.
    pub(super) fn project(&self, path: &str) -> usize {
        let has_manifest = |read: Read<'_>| MANIFESTS.split(' ').find_map(read).map(drop);
        let folder =
            self.nearest(&self.known.projects, path, has_manifest).map_or("", |(folder, _)| folder);
        folder.len() + usize::from(!folder.is_empty())
    }

    fn nearest<'p, T>(
        &self,
        known: &ByFolder<T>,
        path: &'p str,
        find: impl Fn(Read<'_>) -> Option<T>,
    ) -> Option<(&'p str, Arc<T>)> {
        let mut known = lock(known);
        path::folders(path).find_map(|folder| {
            if !known.contains_key(folder) {
                let read = |name: &str| {
                    read_text(&self.context, joined_path(folder, name).as_ref(), MIB).ok()
                };
                known.insert(folder.to_owned(), find(&read).map(Arc::new));
            }
            Some((folder, known.get(folder)?.clone()?))
        })
    }
}

fn is_ruby_test(name: &str) -> bool {
    let is_named = name.ends_with("_spec.rb")
        || name.ends_with("_test.rb")
        || name.starts_with("test_")
        || name.starts_with("spec_");
    is_named && !name.ends_with("_helper.rb")
}
