//! Which written test gave each result: by file, suites and name, and never by totals.
//!
//! Matching is generous, since a test without a result becomes a finding. A result that fits
//! several tests equally well counts for all of them.

mod index;
mod locate;
mod words;

use std::rc::Rc;

use super::doctests::is_doctest;
use super::link::Classes;
use super::written::{Class, Language, Name, Standing, TestFile};
use crate::report::Item;
use index::Index;
pub use index::TestId;
use locate::Located;
pub use locate::{Locator, named_class, named_file};
use words::{before_cases, find_last, stems, words};

/// Where one result comes from.
#[derive(Clone, Debug)]
pub struct Match {
    /// Empty if no written test explains it, as for a doctest or a module that skipped itself.
    pub tests: Vec<TestId>,
    /// The files that it names. A test that it inherits or imports is written in another.
    pub files: Rc<[usize]>,
}

pub fn match_results(files: &[TestFile], results: &[Item], languages: &[Language]) -> Vec<Match> {
    let mut locator = Locator::new(files);
    let matcher =
        Matcher { files, index: Index::new(files, languages), classes: Classes::of(files) };
    let find = |result: &Item| {
        let located = match languages {
            // Such a test may be named after the script that it runs.
            [Language::CMake] => {
                Located { files: Rc::from([]), name: &result.name, language: None }
            }
            _ => locator.locate(result),
        };
        Match { tests: matcher.tests(result, &located), files: located.files }
    };
    results.iter().map(find).collect()
}

/// Whether a result's name has this suite in it.
pub fn names_suite(result: &Item, suite: &str) -> bool {
    find_last(&words(&result.name), &words(suite)).is_some()
}

struct Matcher<'f> {
    files: &'f [TestFile],
    index: Index<'f>,
    classes: Classes<'f>,
}

impl Matcher<'_> {
    fn tests(&self, result: &Item, located: &Located<'_>) -> Vec<TestId> {
        let (name, files) = (located.name, &*located.files);
        let language = located.language;
        if name.is_empty() || is_doctest(result) {
            return Vec::new();
        }
        let line = result.line.map(u32::from).filter(|_| result.path.is_some());
        let stems: Vec<_> = match language {
            Some(Language::Python | Language::Go) => vec![before_cases(name)],
            None if is_go_name(name) => vec![before_cases(name)],
            _ => stems(name).collect(),
        };
        let whole = stems[0];
        let is_title = !matches!(language, Some(Language::Python | Language::Go));
        let in_files = |files: &[usize]| {
            let mut found = self.index.named(whole, files);
            if is_title {
                found.extend(self.index.computed(&words(whole), files));
            }
            // A pattern with no word of its own fits anything, so it comes last. A title such as
            // `<` is no pattern.
            let is_spelled_out = |id: &TestId| {
                let name = &self.index.test(*id).name;
                !name.is_computed && !name.text.is_empty() && whole.ends_with(&name.text)
            };
            match self.are_vague(&found) && !found.iter().any(is_spelled_out) {
                true => self.index.first_named(&stems[1..], files).unwrap_or(found),
                false => found,
            }
        };

        // It may be from a file that is not in the inventory.
        let is_foreign = files.is_empty() && language.is_some();
        let mut found = if is_foreign { Vec::new() } else { in_files(files) };
        if language == Some(Language::Ruby) && line.is_none() && self.are_vague(&found) {
            let shared = self.shared_examples(files, whole);
            found = if shared.is_empty() { found } else { shared };
        }
        if matches!(language, Some(Language::Python | Language::Java | Language::Ruby))
            || files.is_empty()
        {
            let inherited = self.inherited(&found, &stems, files, name);
            if !inherited.is_empty() {
                return inherited;
            }
        }
        if found.is_empty() {
            found = self.renamed(files, name, line);
        }
        if found.is_empty() && language == Some(Language::Python) && !is_foreign {
            found = self.index.computed(&words(whole), files);
        }
        if found.is_empty() && !matches!(language, None | Some(Language::Go)) {
            found = in_files(&[]);
            // A bare name does not reach a test that runs in a file of its own.
            let is_reachable = |id: &TestId| {
                let (file, test) = self.index.get(*id);
                Some(file.language) == language
                    && (test.standing >= Standing::Shared || self.fits_whole(*id, whole))
            };
            found.retain(is_reachable);
        }
        self.best(found, whole, line)
    }

    fn best(&self, mut found: Vec<TestId>, name: &str, line: Option<u32>) -> Vec<TestId> {
        found.sort_unstable();
        found.dedup();
        if found.len() > 1 {
            let all = words(name);
            let is_there =
                |id: &TestId| line.is_some_and(|it| self.index.test(*id).lines.contains(&it));
            // A script's line may be one of its compiled form, so there it only breaks a tie.
            let rank = |id: &TestId| {
                let is_script = self.files[id.file].language == Language::JavaScript;
                (is_there(id) && !is_script, self.index.fit(*id, name, &all), is_there(id))
            };
            let fits: Vec<_> = found.iter().map(rank).collect();
            let (best, mut fits) = (fits.iter().max().copied(), fits.into_iter());
            found.retain(|_| fits.next() == best);
        }
        found
    }

    fn are_vague(&self, tests: &[TestId]) -> bool {
        tests.iter().all(|id| words::parts(&self.index.test(*id).name).next().is_none())
    }

    /// The shared examples that fit a name, of those that a group which it names uses.
    fn shared_examples(&self, files: &[usize], name: &str) -> Vec<TestId> {
        let all = words(name);
        let has = |name: &Name| words::take(&mut all.as_str(), name).is_some();
        let groups =
            files.iter().flat_map(|at| self.files[*at].classes.iter().map(move |it| (*at, it)));
        let users = groups
            .filter(|(_, it)| it.is_group && it.inherits_tests && has(&Name::computed(&it.name)));
        let used = users.take(8).flat_map(|(at, group)| self.classes.ancestors(at, group));
        let tests =
            used.flat_map(|(file, it)| it.tests.clone().map(move |test| TestId { file, test }));
        tests.filter(|id| has(&self.index.test(*id).name) && self.fits_whole(*id, name)).collect()
    }

    fn fits_whole(&self, id: TestId, name: &str) -> bool {
        let (all, test) = (words(name), self.index.test(id));
        test.suites.iter().all(|suite| words::take(&mut all.as_str(), suite).is_some())
    }

    /// The test of a base class, if the result names a class that has no such test of its own.
    fn inherited(
        &self,
        own: &[TestId],
        stems: &[&str],
        files: &[usize],
        name: &str,
    ) -> Vec<TestId> {
        let class_of = |id: &TestId| self.index.test(*id).suites.last().map(|it| it.text.as_str());
        let identifiers = |text| str::split(text, |c: char| !c.is_alphanumeric() && c != '_');
        let is_own = |id: &TestId| identifiers(name).any(|it| class_of(id) == Some(it));
        if own.iter().any(is_own) {
            return Vec::new();
        }
        let mut named: Vec<_> =
            identifiers(stems[0]).flat_map(|it| self.classes.named(it)).collect();
        // A class that its file does not define is imported.
        if named.iter().any(|(at, _)| files.contains(at)) {
            named.retain(|(at, _)| files.contains(at));
        } else if !files.is_empty() {
            let language = self.files[files[0]].language;
            let defines = |at: usize, class: &Class| {
                let mut own = stems.iter().flat_map(|it| self.index.named(it, &[at]));
                own.any(|id| class.tests.contains(&id.test))
            };
            named.retain(|(at, it)| {
                own.is_empty() && self.files[*at].language == language && !defines(*at, it)
            });
        }
        for (at, class) in named.into_iter().take(8) {
            for (file, base) in self.classes.ancestors(at, class) {
                let mut found = self.index.first_named(stems, &[file]).unwrap_or_default();
                found.retain(|id| base.tests.contains(&id.test));
                if !found.is_empty() {
                    // A name may mean several classes, so the others of that name count too.
                    let namesakes = stems.iter().flat_map(|it| self.index.named(it, &[]));
                    let is_alike = |id: &TestId| {
                        id.file != file && file != at && class_of(id) == Some(&base.name)
                    };
                    found.extend(namesakes.filter(is_alike));
                    return found;
                }
            }
        }
        Vec::new()
    }

    /// The tests whose names a decorator or a wrapper may have made into this one, or that stand at
    /// its line.
    fn renamed(&self, files: &[usize], name: &str, line: Option<u32>) -> Vec<TestId> {
        let of_file = |&file: &usize| {
            (0..self.files[file].tests.len()).map(move |test| TestId { file, test })
        };
        let (all, tests) = (words(name), || files.iter().flat_map(of_file));
        let fits = |id: &TestId| {
            let test = self.index.test(*id);
            let is_inside = || words::take(&mut all.as_str(), &test.name).is_some_and(|it| it > 0);
            line.is_some_and(|it| test.lines.contains(&it))
                || (test.may_be_renamed && !test.name.is_computed && is_inside())
        };
        let found: Vec<_> = tests().filter(fits).collect();
        // Gradle and JUnit's own reports may name a case only by its arguments.
        let has_cases = |id: &TestId| {
            self.files[id.file].language == Language::Java
                && self.index.test(*id).standing == Standing::Indirect
        };
        if found.is_empty() && name.contains('[') {
            tests().filter(has_cases).collect()
        } else {
            found
        }
    }
}

fn is_go_name(name: &str) -> bool {
    let function = before_cases(name);
    name[function.len()..].starts_with('/')
        && ["Test", "Fuzz"].iter().any(|it| words::last_identifier(function).starts_with(it))
}
