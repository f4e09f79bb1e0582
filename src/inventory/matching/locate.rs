//! Which files a result may be from, by its path, module, class or package.

use std::collections::HashMap;
use std::rc::Rc;

use memchr::memchr2;

use crate::inventory::written::{Language, TestFile};
use crate::report::Item;
use crate::syntax::path::{stem, tails};

pub struct Located<'r> {
    /// Empty if it names no file of the inventory.
    pub files: Rc<[usize]>,
    /// Its name without the file.
    pub name: &'r str,
    /// That of the file that it names, also if that is not in the inventory.
    pub language: Option<Language>,
}

pub struct Locator<'f> {
    files: &'f [TestFile],
    by_stem: HashMap<&'f str, Vec<usize>>,
    by_module: HashMap<(Language, &'f str), Vec<usize>>,
    known: HashMap<String, Rc<[usize]>>,
}

/// The source file of tests that a result names, as its path or at the start of its name.
pub fn named_file(result: &Item) -> Option<&str> {
    let in_name = || {
        let name = result.name.as_str();
        let (start, rest) =
            name.split_at(memchr2(b':', b' ', name.as_bytes()).unwrap_or(name.len()));
        let ends = rest.is_empty() || ["::", " > ", " › "].iter().any(|it| rest.starts_with(it));
        Some(start).filter(|it| ends && Language::of(it).is_some())
    };
    let path = result.path.as_deref().filter(|it| Language::of(it).is_some()).or_else(in_name)?;
    Some(path.trim_start_matches("./"))
}

/// The dotted module or class that a result's name starts with, if it starts with one:
/// `com.shop.CartTest` of `com.shop.CartTest$Full::grows`.
pub fn named_class(result: &Item) -> &str {
    result.name.split([' ', '[', '#', '$', ':']).next().unwrap_or_default()
}

impl<'f> Locator<'f> {
    pub fn new(files: &'f [TestFile]) -> Self {
        let (mut by_stem, mut by_module) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (at, file) in files.iter().enumerate() {
            by_stem.entry(stem(&file.path)).or_default().push(at);
            if matches!(file.language, Language::Go | Language::Rust) && !file.tests.is_empty() {
                by_module.entry((file.language, file.module.as_str())).or_default().push(at);
            }
        }
        Self { files, by_stem, by_module, known: HashMap::new() }
    }

    pub fn locate<'r>(&mut self, result: &'r Item) -> Located<'r> {
        let name = &result.name[..result.name.floor_char_boundary(super::words::LONGEST)];
        let all = self.files;
        let located = |files: Rc<[usize]>, name| Located {
            language: files.first().map(|at| all[*at].language),
            files,
            name,
        };
        if let Some(path) = named_file(result) {
            let files = self.remembered(path, Self::of_path);
            let rest = name
                .split_once(path)
                .filter(|(before, _)| before.len() < 40 && !before.contains("::"));
            let rest = rest.map_or(name, |(_, rest)| rest.trim_start_matches([':', ' ', '›', '>']));
            return Located { files, name: rest, language: Language::of(path) };
        }
        let (package, rest) = match (result.suite.as_deref(), name.split_once("::")) {
            (Some(suite), _) => (suite, name),
            (None, split) => split.unwrap_or((name, "")),
        };
        let files = self.remembered(package, Self::of_package);
        if !files.is_empty() {
            return located(files, rest);
        }
        // pytest's reports give a module that skipped itself as a bare dotted name.
        let mut files = self.remembered(&format!(".{}", named_class(result)), Self::of_class);
        if files.is_empty() && name.contains("::") {
            files = self.of_rust_path(name).into();
        }
        located(files, name)
    }

    fn remembered(&mut self, key: &str, find: impl Fn(&Self, &str) -> Vec<usize>) -> Rc<[usize]> {
        if let Some(files) = self.known.get(key) {
            return Rc::clone(files);
        }
        let files: Rc<[usize]> = find(self, key).into();
        self.known.insert(key.to_owned(), Rc::clone(&files));
        files
    }

    /// A runner counts paths from its own root, which may lie above or below the working directory.
    pub fn of_path(&self, path: &str) -> Vec<usize> {
        let namesakes = self.by_stem.get(stem(path)).map_or(&[][..], Vec::as_slice);
        let those = |fits: &dyn Fn(&TestFile) -> bool| {
            let found: Vec<_> =
                namesakes.iter().copied().filter(|at| fits(&self.files[*at])).collect();
            Some(found).filter(|it| !it.is_empty())
        };
        let ends_with =
            |long: &str, short: &str| long.strip_suffix(short).is_some_and(|it| it.ends_with('/'));
        let is_compiled = |it: &TestFile| {
            it.language == Language::JavaScript && Language::of(path) == Some(it.language)
        };
        those(&|it| it.path == path || it.path[it.project..] == *path)
            .or_else(|| those(&|it| ends_with(&it.path, path)))
            .or_else(|| {
                those(&|it| ends_with(path, &it.path) || ends_with(path, &it.path[it.project..]))
            })
            .or_else(|| those(&is_compiled))
            .unwrap_or_default()
    }

    fn of_package(&self, package: &str) -> Vec<usize> {
        let mut ends = tails(package).filter(|end| *end == package || !end.contains('.'));
        ends.find_map(|end| self.by_module.get(&(Language::Go, end))).cloned().unwrap_or_default()
    }

    /// `.tests.test_cart.TestCart` or `.com.shop.CartTest`.
    fn of_class(&self, dotted: &str) -> Vec<usize> {
        let ends =
            dotted.match_indices('.').map(|(at, _)| at).chain([dotted.len()]).skip(1).take(16);
        let modules: Vec<_> = ends.map(|end| dotted[1..end].replace('.', "/")).collect();
        let files = modules.iter().rev().flat_map(|it| [format!("{it}.py"), format!("{it}.java")]);
        files.map(|path| self.of_path(&path)).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The files of the longest module that the name starts with. nextest puts the binary first.
    fn of_rust_path(&self, name: &str) -> Vec<usize> {
        let path = name.rsplit(' ').next().unwrap_or(name);
        let mut modules = path.rmatch_indices("::").map(|(at, _)| &path[..at]);
        let files = modules.find_map(|it| self.by_module.get(&(Language::Rust, it)));
        files.cloned().unwrap_or_default()
    }
}
