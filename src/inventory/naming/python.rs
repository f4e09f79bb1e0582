//! pytest's `python_files`, `python_classes` and `python_functions`.

use globset::{Glob, GlobMatcher};

use crate::syntax::ini;
use crate::syntax::path::{file_name, tails};

/// Prefixes and globs.
struct Patterns(Vec<Result<GlobMatcher, String>>);

impl Patterns {
    fn new(words: Option<Vec<String>>, usual: &[&str]) -> Self {
        let words = words.unwrap_or_else(|| usual.iter().map(|it| (*it).to_owned()).collect());
        let pattern = |word: String| match Glob::new(&word) {
            Ok(glob) if word.contains(['*', '?', '[', '.']) => Ok(glob.compile_matcher()),
            _ => Err(word),
        };
        Self(words.into_iter().map(pattern).collect())
    }

    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|it| {
            it.as_ref().map_or_else(|prefix| name.starts_with(prefix), |glob| glob.is_match(name))
        })
    }
}

pub struct PythonNaming {
    files: Patterns,
    classes: Patterns,
    functions: Patterns,
    is_pytest: bool,
}

impl Default for PythonNaming {
    fn default() -> Self {
        let pytest = Self::new(|_| None);
        Self { is_pytest: false, ..pytest }
    }
}

impl PythonNaming {
    fn new(value: impl Fn(&str) -> Option<Vec<String>>) -> Self {
        Self {
            files: Patterns::new(value("python_files"), &["test_*.py", "*_test.py"]),
            classes: Patterns::new(value("python_classes"), &["Test"]),
            functions: Patterns::new(value("python_functions"), &["test"]),
            is_pytest: true,
        }
    }

    /// The settings of one folder, from the file that pytest would take.
    pub fn find(read: &dyn Fn(&str) -> Option<String>) -> Option<Self> {
        let from_toml = |name, path: &[&str]| {
            let whole = toml::Value::Table(read(name)?.parse().ok()?);
            let table = path.iter().try_fold(&whole, |table, key| table.get(key))?;
            let table = table.get("ini_options").unwrap_or(table);
            Some(Self::new(|key| match table.get(key)? {
                toml::Value::Array(values) => {
                    Some(values.iter().filter_map(|it| Some(it.as_str()?.to_owned())).collect())
                }
                value => Some(words(value.as_str()?)),
            }))
        };
        let from_ini = |name: &str, wanted: &str| {
            let text = read(name)?;
            let section = ini::sections(&text).into_iter().find(|it| it.0 == wanted).map(|it| it.1);
            let section =
                section.or_else(|| name.ends_with("pytest.ini").then(ini::Section::new))?;
            Some(Self::new(|key| {
                Some(section.get(key)?.iter().flat_map(|line| words(&text[line.clone()])).collect())
            }))
        };
        from_toml("pytest.toml", &["pytest"])
            .or_else(|| from_toml(".pytest.toml", &["pytest"]))
            .or_else(|| from_ini("pytest.ini", "pytest"))
            .or_else(|| from_ini(".pytest.ini", "pytest"))
            .or_else(|| from_toml("pyproject.toml", &["tool", "pytest"]))
            .or_else(|| from_ini("tox.ini", "pytest"))
            .or_else(|| from_ini("setup.cfg", "tool:pytest"))
    }

    /// A pattern with a `/` is held against the end of the path.
    pub(super) fn names(&self, path: &str) -> bool {
        let with_folder = self.files.0.iter().flatten().filter(|it| it.glob().glob().contains('/'));
        self.files.has(file_name(path))
            || tails(path).any(|end| with_folder.clone().any(|it| it.is_match(end)))
    }

    /// unittest also takes `test*.py`.
    pub(super) fn takes(&self, path: &str, text: &str) -> bool {
        self.names(path)
            || (!self.is_pytest && file_name(path).starts_with("test") && text.contains("TestCase"))
    }

    pub fn is_class(&self, name: &str) -> bool {
        self.classes.has(name)
    }

    pub fn is_function(&self, name: &str) -> bool {
        self.functions.has(name)
    }
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(|it| it.trim_matches(['"', '\'']).to_owned()).collect()
}
