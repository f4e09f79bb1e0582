//! What the inventory knows of a file and of each test in it.

use std::ops::Range;

use derive_more::Display;

use super::condition::Condition;
use crate::syntax::Span;
use crate::syntax::path::file_name;

/// The languages whose tests are found. TypeScript counts as JavaScript.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Python,
    JavaScript,
    Rust,
    Go,
    Ruby,
    Java,
    CMake,
}

impl Language {
    pub const ALL: [Self; 7] =
        [Self::Python, Self::JavaScript, Self::Rust, Self::Go, Self::Ruby, Self::Java, Self::CMake];

    pub fn of(path: &str) -> Option<Self> {
        match &path[memchr::memrchr(b'.', path.as_bytes())? + 1..] {
            "txt" if file_name(path) == "CMakeLists.txt" => Some(Self::CMake),
            "ts" if path.ends_with(".d.ts") => None,
            "py" => Some(Self::Python),
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => Some(Self::JavaScript),
            "rs" => Some(Self::Rust),
            "go" => Some(Self::Go),
            "rb" => Some(Self::Ruby),
            "java" => Some(Self::Java),
            "cmake" => Some(Self::CMake),
            _ => None,
        }
    }
}

/// How much is read of each test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// Names, places and conditions. Of a [`Body`] only the span is filled in.
    Outline,
    /// Also tokens, assertions, calls and helpers.
    Bodies,
}

/// What a runner makes of a file, going by its name and the runner's settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// It is loaded for its tests.
    Tests,
    /// It is not, but tests may use it: a mixin, shared examples, a helper, a parent module.
    Support,
}

#[derive(Clone, Debug)]
pub struct TestFile {
    /// Relative to the working directory, with `/`.
    pub path: String,
    /// How many bytes of `path` are the folder of its project, if that lies deeper.
    pub project: usize,
    pub language: Language,
    pub role: Role,
    /// The runner that it imports, where the language has several: `node`, `vitest`, `playwright`.
    pub runner: Option<&'static str>,
    /// What results put before its tests' names: a Go import path or a Rust module path.
    pub module: String,
    /// The program that cargo builds its tests into, if that is known.
    pub program: Option<String>,
    /// In the order of the text. Those that Python's `setattr` makes come last.
    pub tests: Vec<Test>,
    /// The skips outside its tests that give a reason. Tests of other files may come to them.
    pub skips: Vec<Condition>,
    pub classes: Vec<Class>,
    /// Its named functions that are no tests. Only with [`Detail::Bodies`].
    pub helpers: Vec<Helper>,
    /// The parts of a Rust file that are built only for tests. Empty in other languages.
    pub inline_tests: Vec<Span>,
    pub includes: Vec<Include>,
}

impl TestFile {
    pub fn new(path: &str, project: usize, language: Language, role: Role) -> Self {
        Self {
            path: path.to_owned(),
            project,
            language,
            role,
            runner: None,
            module: String::new(),
            program: None,
            tests: Vec::new(),
            skips: Vec::new(),
            classes: Vec::new(),
            helpers: Vec::new(),
            inline_tests: Vec::new(),
            includes: Vec::new(),
        }
    }

    /// A test's name in the style of its language, such as `test_cart.py::TestCart::test_adds`.
    pub fn title(&self, test: &Test) -> String {
        let (start, separator) = match self.language {
            Language::Python => (self.path.as_str(), "::"),
            Language::JavaScript => (self.path.as_str(), " › "),
            Language::Rust => (self.module.as_str(), "::"),
            Language::Java => ("", "."),
            Language::Ruby if test.name.text.starts_with("test_") => ("", "#"),
            Language::Ruby | Language::Go | Language::CMake => ("", " "),
        };
        let names = test.suites.iter().chain([&test.name]).map(|name| name.text.as_str());
        let parts: Vec<_> = [start].into_iter().chain(names).filter(|it| !it.is_empty()).collect();
        parts.join(separator)
    }
}

/// One test as it is written. It may give many results.
#[derive(Clone, Debug, Default)]
pub struct Test {
    pub name: Name,
    /// The classes, modules or groups around it, outermost first.
    pub suites: Vec<Name>,
    /// Where it starts and ends, with its decorators. From 1.
    pub lines: Range<u32>,
    /// The line of its name.
    pub line: u32,
    pub span: Span,
    pub body: Body,
    /// All that may keep it from running: its own, and those of its suites and its file.
    pub conditions: Vec<Condition>,
    /// The markers, tags and features by which a command may select it.
    pub tags: Vec<String>,
    pub standing: Standing,
    /// The line of the `.only` on it, or on a suite around it.
    pub focus: Option<u32>,
    /// Whether a decorator or wrapper may add to its name.
    pub may_be_renamed: bool,
    /// The line of a later definition with its name and its decorators. That shadows it, unless
    /// those rename it.
    pub redefined_at: Option<u32>,
}

/// How a test gets to run. Later variants are further from running by themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// The runner finds it when it loads the file.
    #[default]
    Direct,
    /// A loop, table or callback of its file registers it, any number of times.
    Indirect,
    /// It runs only where other code takes it up: a subclass, an include, a call or a macro.
    Shared,
    /// The runner passes it over, for this reason.
    Refused(&'static str),
    /// A later definition, at this line, takes its name.
    Shadowed(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Display)]
#[display("{text}")]
pub struct Name {
    /// Each computed part is a [`Name::HOLE`].
    pub text: String,
    pub is_computed: bool,
    /// What results may call it in place of that, as with JUnit's `@DisplayName`.
    pub shown: Option<Box<str>>,
}

impl Name {
    pub const HOLE: char = '…';

    pub fn literal(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_computed: false, shown: None }
    }

    pub fn computed(text: impl Into<String>) -> Self {
        Self { is_computed: true, ..Self::literal(text) }
    }

    pub fn unknown() -> Self {
        Self::computed(Self::HOLE)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// With its braces, if it has any. Empty for a test with no body.
    pub span: Span,
    /// Identifiers, literals, keywords and operators, in order. No comments or docstrings.
    pub tokens: Vec<Box<str>>,
    /// In the order of the text, with those of its inner functions.
    pub assertions: Vec<Assertion>,
    /// What it calls or passes on by name, as written: `check`, `self.check`. Each is here once.
    pub calls: Vec<Box<str>>,
}

#[derive(Clone, Debug, Default)]
pub struct Assertion {
    pub span: Span,
    pub line: u32,
    /// How it starts: `assert`, `pytest.raises`, `expect.soft`, `t.Errorf`, `assert_eq`.
    pub callee: String,
    /// The value that it reports to, in Go and ava: `t`.
    pub reporter: Option<String>,
    /// Whether reaching it is the failure, as with `fail()`. Its guard is then what asserts.
    pub is_bare_failure: bool,
    /// The statement that runs whenever it is put to the test: its own, or its guard.
    pub site: Span,
    /// Whether the site stands where only one statement or expression fits, so that anything put
    /// before it needs a block around both.
    pub needs_block: bool,
    /// The questions around the site, and those on which an earlier statement returns.
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub struct Helper {
    pub name: String,
    /// The class, module or receiver that it belongs to.
    pub owner: Option<String>,
    pub span: Span,
    pub body: Body,
    /// Whether the runner calls it: a fixture, a set-up or a tear-down.
    pub is_hook: bool,
}

/// A class, a module or a group of examples that may hold tests, or inherit them.
#[derive(Clone, Debug)]
pub struct Class {
    pub name: String,
    /// Its bases, interfaces and mixins without their packages, or the shared examples that it uses.
    pub bases: Vec<String>,
    pub line: u32,
    /// Its own, as indexes of [`TestFile::tests`].
    pub tests: Range<usize>,
    pub conditions: Vec<Condition>,
    pub collection: Collection,
    /// Whether it is a group of examples, whose name is a title.
    pub is_group: bool,
    /// Whether it is collected, and a base has tests.
    pub inherits_tests: bool,
}

/// Whether a runner collects a class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collection {
    /// It says so itself, and its subclasses take that over, as with `__test__`.
    Declared(bool),
    ByName,
    IfTestCase,
    Never,
}

/// Another file that this one brings into the build: `mod NAME;` or `add_subdirectory`.
#[derive(Clone, Debug)]
pub struct Include {
    /// Where that file may be, relative to the working directory.
    pub paths: Vec<String>,
    /// Its module, below that of this file.
    pub module: String,
    pub conditions: Vec<Condition>,
}
