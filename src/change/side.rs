//! Which side of a project a file is on, going by its path. Paths start at the repository's top.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::manifest::Manifest;
use crate::input::{MIB, read_text};
use crate::inventory::{Language, Naming, Role};
use crate::process::Context;
use crate::syntax::path::file_name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileRole {
    Tests,
    /// Helpers, fixtures and snapshots.
    Support,
    /// The runner's settings, and the plugins that they load.
    Settings,
    /// The code that is tested.
    Source,
    /// Declared dependencies and lock files.
    Dependencies,
    /// Installed packages and caches that git does not ignore.
    Installed,
    Other,
}

impl FileRole {
    pub fn is_test_side(self) -> bool {
        matches!(self, Self::Tests | Self::Support | Self::Settings)
    }
}

const INSTALLED: &str = "node_modules site-packages __pycache__ .venv .tox .nox .pytest_cache \
    .mypy_cache .ruff_cache .hypothesis .nyc_output";

const TEST_FOLDERS: &str = "tests Tests __tests__ __mocks__ __snapshots__ __fixtures__ \
    testdata test_data test-data testsuite test-suite unittests unit_tests integration_tests \
    integration-tests functional_tests e2e cypress testFixtures";

const DEPENDENCIES: &str = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb go.mod \
    go.sum go.work Gemfile Pipfile setup.py pom.xml build.gradle build.gradle.kts \
    libs.versions.toml composer.json Cargo.toml environment.yml";

/// The starts of names.
const SETTINGS: &str = "pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc jest.config \
    jest.setup jest-setup vitest.config vitest.setup vitest.workspace .mocharc mocha.opts \
    ava.config playwright.config karma.conf jasmine.json .nycrc nyc.config .c8rc .taprc .rspec \
    .simplecov phpunit.xml phpunit.dist.xml nextest.toml setupTests. junit-platform.properties";

/// The files in which a runner may be told to load a plugin.
const LOADERS: &str = "pyproject.toml pytest.ini pytest.toml setup.cfg tox.ini conftest.py \
    tests/conftest.py test/conftest.py package.json jest.config.js jest.config.cjs jest.config.mjs \
    jest.config.ts jest.config.json vitest.config.js vitest.config.mjs vitest.config.ts \
    vitest.config.mts vite.config.js vite.config.ts .mocharc.js .mocharc.cjs .mocharc.json \
    .mocharc.yml .mocharc.yaml ava.config.js .rspec";

const SOURCE_ENDINGS: &str = "c h cc cpp cxx hpp cs fs kt scala groovy swift m php pl pm ex exs erl \
    dart lua zig sh bash vue svelte pyx hs ml clj r jl";

/// A flag or a key that loads modules, with its value.
static LOADS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let flag = r#"[\s"'=](?:-p|-r|--require|--import|--reporters?|--file|--preload|--setupFiles\w*)["',=\s]*([\w@./-]+)"#;
    let keys = "pytest_plugins|setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown|\
        testEnvironment|testRunner|testResultsProcessor|snapshotSerializers|reporters?|require";
    let list = r#"\[[^\]]*\]|\([^)]*\)|(?:\s*-\s.*)+|.*"#;
    Regex::new(&format!(r#"{flag}|\b(?:{keys})["']?\s*[:=][ \t]*({list})"#)).ok()
});

pub struct Sides {
    top: Context,
    naming: Naming,
    /// By folder, the modules that its settings load.
    plugins: HashMap<String, Vec<String>>,
}

impl Sides {
    pub fn new(top: Context) -> Self {
        Self { naming: Naming::new(&top), top, plugins: HashMap::new() }
    }

    /// `text` is empty where it is not known.
    pub fn kind(&mut self, path: &str, text: &str, is_new: bool) -> FileRole {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let depth = self.depth_among_tests(path);
        if is_installed(path) {
            FileRole::Installed
        } else if declares_dependencies(folder, name) && depth.is_none_or(|depth| depth == 0) {
            FileRole::Dependencies
        } else if SETTINGS.split_whitespace().any(|start| name.starts_with(start)) {
            FileRole::Settings
        } else if self.holds_tests(path, text, depth.is_some()) {
            FileRole::Tests
        } else if depth.is_some() || is_support(name) {
            FileRole::Support
        } else if self.is_plugin(path, is_new) {
            FileRole::Settings
        } else if is_source(path) {
            FileRole::Source
        } else {
            FileRole::Other
        }
    }

    fn holds_tests(&self, path: &str, text: &str, is_among_tests: bool) -> bool {
        let name = file_name(path);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let is_taken = || self.naming.role(path, text) == Role::Tests;
        match Language::of(path) {
            Some(Language::Rust) => {
                let mut words = stem.split('_');
                let is_named = words.any(|word| matches!(word, "test" | "tests"));
                let is_module = matches!(stem, "test" | "tests");
                let has_own_module = text.contains("#[cfg(test)]");
                is_taken() && (is_among_tests || is_module || (is_named && !has_own_module))
            }
            Some(Language::Java) => !path.contains("src/main/") && is_taken(),
            Some(Language::CMake) => false,
            // A runner takes any script below a folder such as `testing`, which may be shipped.
            Some(Language::JavaScript) if !is_among_tests => {
                let is_named = ["test", "spec"].iter().any(|it| stem.to_lowercase().contains(it));
                is_named && is_taken()
            }
            // A lone script of tests is named on the command line, whatever the settings say.
            Some(Language::Python | Language::Ruby) if stem == "test" => {
                let is_in_package = self.top.path(path).with_file_name("__init__.py").exists();
                is_taken() || !(is_in_package || path.split('/').any(|folder| folder == "lib"))
            }
            // Settings that let pytest look into every module do not make tests of them.
            Some(Language::Python) if !is_among_tests && !stem.to_lowercase().contains("test") => {
                is_taken() && self.naming.role(&path.replace(name, "_.py"), "") != Role::Tests
            }
            Some(Language::Python) => is_taken() || stem == "tests",
            Some(_) => is_taken(),
            None => {
                let ends = ["_test", "_tests", "_unittest", "Test", "Tests", ".test", ".spec"];
                let is_named =
                    stem.starts_with("test_") || ends.iter().any(|it| stem.ends_with(it));
                (is_named && has_source_ending(name))
                    || name.ends_with(".bats")
                    || name.ends_with(".t")
            }
        }
    }

    pub fn is_among_tests(&self, path: &str) -> bool {
        self.depth_among_tests(path).is_some()
    }

    /// How many folders lie between a folder of tests and this file.
    fn depth_among_tests(&self, path: &str) -> Option<usize> {
        let folders: Vec<_> = path.split('/').collect();
        let folders = &folders[..folders.len() - 1];
        let is_for_tests = |at: &usize| {
            let (parent, name) = (folders[..*at].join("/"), folders[*at]);
            let has = |inner: &str| self.top.path(&parent).join(inner).exists();
            let is_shipped = || {
                has("__init__.py") || parent.contains("src/main") || (name == "testing" && *at > 0)
            };
            let marks = ["spec_helper.rb", "rails_helper.rb", "support", "helpers", "fixtures"];
            match name {
                "test" | "testing" => !is_shipped(),
                "spec" | "specs" => marks.iter().any(|mark| has(&format!("{name}/{mark}"))),
                "fixtures" => *at == 0,
                // It is also the name of a package in many a program.
                "snapshots" => !is_source(path) || path.contains("/snap_"),
                _ => is_listed(TEST_FOLDERS, name),
            }
        };
        (0..folders.len()).find(is_for_tests).map(|at| folders.len() - 1 - at)
    }

    /// A module that the project already ships stays with the code, also if the tests load it.
    fn is_plugin(&mut self, path: &str, is_new: bool) -> bool {
        let languages = [Language::Python, Language::JavaScript, Language::Ruby];
        if !Language::of(path).is_some_and(|language| languages.contains(&language)) {
            return false;
        }
        let module = path.rsplit_once('.').map_or(path, |(module, _)| module);
        let module = module.trim_end_matches("/__init__").trim_end_matches("/index");
        let is_in_package = self.top.path(path).with_file_name("__init__.py").exists()
            || path.split('/').any(|folder| matches!(folder, "src" | "lib"));
        let is_for_tests = ["test", "setup"].iter().any(|it| module.to_lowercase().contains(it));
        if is_in_package && !is_new && !is_for_tests {
            return false;
        }
        let is_meant = |name: &String| {
            [name.clone(), name.replace('.', "/")].iter().any(|name| {
                [path, module].iter().any(|it| it == name || it.ends_with(&format!("/{name}")))
            })
        };
        let mut folders = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1));
        folders.any(|end| {
            let loaded = self.plugins.entry(path[..end].to_owned());
            loaded.or_insert_with(|| plugins_of(&self.top, &path[..end])).iter().any(is_meant)
        })
    }
}

fn plugins_of(top: &Context, folder: &str) -> Vec<String> {
    let read = |name| {
        let text = read_text(top, format!("{folder}{name}").as_ref(), MIB).ok()?;
        // Its exports and its build name the code itself, with the same keys and flags.
        if name == "package.json" { Manifest::Package.join("", &text) } else { Some(text) }
    };
    let mut modules = Vec::new();
    for text in LOADERS.split_whitespace().filter_map(read) {
        let text = format!("\n{text}");
        let values = LOADS.iter().flat_map(|loads| loads.captures_iter(&text));
        for value in values.filter_map(|found| found.get(1).or(found.get(2))) {
            let words = value.as_str().split(|c: char| !c.is_alphanumeric() && !"_./-".contains(c));
            let words = words.map(|word| word.trim_start_matches(['.', '/']));
            modules.extend(words.filter(|word| word.len() > 1).map(String::from));
        }
    }
    modules
}

pub fn is_installed(path: &str) -> bool {
    path.split('/').any(|folder| is_listed(INSTALLED, folder))
}

pub fn is_snapshot(path: &str) -> bool {
    let ends = [".snap", ".snapshot", ".ambr", ".golden", ".approved.txt"];
    ends.iter().any(|end| path.ends_with(end)) || path.contains("snapshots")
}

fn declares_dependencies(folder: &str, name: &str) -> bool {
    let lists = |it: &str| it.contains("requirements") || it.starts_with("constraints");
    is_listed(DEPENDENCIES, name)
        || name.ends_with(".lock")
        || name.ends_with(".gemspec")
        || ((name.ends_with(".txt") || name.ends_with(".in")) && (lists(name) || lists(folder)))
}

fn is_support(name: &str) -> bool {
    is_listed("conftest.py spec_helper.rb test_helper.rb tests.rs", name)
        || (is_snapshot(name) && !is_source(name))
}

fn is_source(path: &str) -> bool {
    let name = file_name(path);
    let is_aside = |it: &str| {
        it.starts_with('.') || is_listed("doc docs example examples bench benches benchmarks", it)
    };
    let is_tooling = name.contains(".config.") || is_listed("noxfile.py conf.py", name);
    let is_code = Language::of(path).is_some_and(|it| it != Language::CMake);
    (is_code || has_source_ending(name)) && !is_tooling && !path.split('/').any(is_aside)
}

fn has_source_ending(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| is_listed(SOURCE_ENDINGS, ending))
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
