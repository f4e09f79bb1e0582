//! The written tests by their names, and how well one fits a result.

use std::collections::HashMap;

use super::words::{self, last_identifier, words};
use crate::inventory::written::{Language, Name, Standing, Test, TestFile};
use crate::syntax::path::stem;

/// JUnit's console launcher cuts a name after so many characters.
const JUNIT_CAPTION: usize = 80;

/// A written test: its file's place in the inventory, and its own in that file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId {
    pub file: usize,
    pub test: usize,
}

/// Each list is in order, so that the tests of one file are found in it at once.
#[derive(Default)]
pub struct Index<'f> {
    files: &'f [TestFile],
    identifiers: HashMap<&'f str, Vec<TestId>>,
    titles: HashMap<String, Vec<TestId>>,
    /// Tests whose names are computed, or have no word, by a word that their results must have.
    patterns: HashMap<String, Vec<TestId>>,
}

impl<'f> Index<'f> {
    pub fn new(files: &'f [TestFile], languages: &[Language]) -> Self {
        let mut index = Self { files, ..Self::default() };
        for (at, file) in files.iter().enumerate().filter(|it| languages.contains(&it.1.language)) {
            for (number, test) in file.tests.iter().enumerate() {
                if !matches!(test.standing, Standing::Shadowed(_)) {
                    index.add(TestId { file: at, test: number }, file.language, test);
                }
            }
        }
        index
    }

    fn add(&mut self, id: TestId, language: Language, test: &'f Test) {
        let name = &test.name;
        let is_title = match language {
            Language::JavaScript | Language::CMake => true,
            Language::Ruby => {
                !name.text.starts_with("test_") || last_identifier(&name.text) != name.text
            }
            _ => false,
        };
        if name.is_computed || !name.text.contains(char::is_alphanumeric) {
            self.patterns.entry(anchor(test)).or_default().push(id);
        } else if is_title {
            self.titles.entry(words(&name.text)).or_default().push(id);
        } else {
            self.identifiers.entry(&name.text).or_default().push(id);
        }
        if let Some(shown) = &name.shown {
            self.titles.entry(words(shown)).or_default().push(id);
        }
        if language == Language::Java {
            let forms = [name.text.as_str()].into_iter().chain(name.shown.as_deref());
            for form in forms.filter(|it| it.chars().count() >= JUNIT_CAPTION) {
                let caption: String = form.chars().take(JUNIT_CAPTION).collect();
                self.titles.entry(words(&caption)).or_default().push(id);
            }
        }
    }

    pub fn get(&self, id: TestId) -> (&'f TestFile, &'f Test) {
        (&self.files[id.file], &self.files[id.file].tests[id.test])
    }

    pub fn test(&self, id: TestId) -> &'f Test {
        self.get(id).1
    }

    /// The tests of the first of these stems that names any.
    pub fn first_named(&self, stems: &[&str], files: &[usize]) -> Option<Vec<TestId>> {
        stems.iter().map(|it| self.named(it, files)).find(|it| !it.is_empty())
    }

    /// The tests whose names end this stem, in these files or, with none, in all.
    pub fn named(&self, stem: &str, files: &[usize]) -> Vec<TestId> {
        let mut found = within(self.identifiers.get(last_identifier(stem)), files);
        if !self.titles.is_empty() {
            let all = words(stem);
            for (at, _) in all.match_indices(' ') {
                found.extend(within(self.titles.get(&all[at..]), files));
            }
        }
        // A CMake test's name is the whole of its result's.
        found.retain(|id| {
            self.files[id.file].language != Language::CMake
                || last_identifier(stem).is_empty()
                || (stem.strip_suffix(&self.test(*id).name.text))
                    .is_some_and(|before| before.is_empty() || before.ends_with("::"))
        });
        found
    }

    /// The tests with computed names that may have given these words.
    pub fn computed(&self, all: &str, files: &[usize]) -> Vec<TestId> {
        let anchors = all.split(' ').skip(usize::from(files.is_empty()));
        let mut found: Vec<_> =
            anchors.flat_map(|it| within(self.patterns.get(it), files)).collect();
        found.sort_unstable();
        found.dedup();
        found.retain(|id| words::take(&mut { all }, &self.test(*id).name).is_some());
        found
    }

    /// How much of a result's name the test explains, less what it has and the name lacks.
    pub fn fit(&self, id: TestId, name: &str, all: &str) -> isize {
        let (file, test) = self.get(id);
        let mut rest = all;
        let mut fit = 4 * words::take(&mut rest, &test.name).unwrap_or(0) as isize;
        for suite in test.suites.iter().rev() {
            fit += words::take(&mut rest, suite).map_or(-8, |length| 4 * length as isize);
        }
        if file.language == Language::Rust {
            // What is left is the module's path, after any crate and binary.
            let module = words(&file.module);
            fit += if rest == module { 4 } else { 0 }
                + if rest.ends_with(&module) { 4 * module.len() as isize } else { -8 };
            let homes = [paths_word(&file.path[..file.project]), paths_word(&file.path)];
            let is_named =
                |home: &&String| !home.is_empty() && words::find_last(rest, home).is_some();
            fit += homes.iter().filter(is_named).count() as isize;
        }
        if file.language == Language::JavaScript && !rest.is_empty() {
            // ava puts the file first, without what marks it as one of tests.
            let stem = paths_word(&file.path).replace(" test", "").replace(" spec", "");
            fit += isize::from(!stem.is_empty() && rest.ends_with(&stem));
        }
        // Titles may differ only in their signs.
        fit + isize::from(name.ends_with(&test.name.text))
    }
}

/// The words of a path's last name.
fn paths_word(path: &str) -> String {
    words(stem(path.trim_end_matches('/')))
}

/// The longest word that is written out whole in a test's name or suites.
fn anchor(test: &Test) -> String {
    let is_break = |c: char| !c.is_alphanumeric() && c != Name::HOLE;
    let written = test.suites.iter().chain([&test.name]).flat_map(|name| name.text.split(is_break));
    let whole = written.filter(|word| word.chars().all(char::is_alphanumeric));
    whole.max_by_key(|word| word.len()).unwrap_or_default().to_lowercase()
}

fn within(ids: Option<&Vec<TestId>>, files: &[usize]) -> Vec<TestId> {
    let ids = ids.map_or(&[][..], Vec::as_slice);
    let of = |file: &usize| {
        &ids[ids.partition_point(|it| it.file < *file)..ids.partition_point(|it| it.file <= *file)]
    };
    match files {
        [] => ids.to_vec(),
        _ => files.iter().flat_map(of).copied().collect(),
    }
}
