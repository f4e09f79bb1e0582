//! The written tests and their helpers, and their source with failures put in.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{functions, inert};
use crate::inventory::{
    Assertion, Body, Detail, Helper, Inventory, Language, Role, Test, TestFile, TestId,
    is_among_tests, make_fail,
};
use crate::process::{cores, in_parallel};
use crate::prove::planting::{Planter, Texts};
use crate::report::Untrusted;
use crate::syntax::name::is_in;
use crate::syntax::path::folder;
use crate::syntax::source::Tree;

/// The item for the assertions of all tests together.
pub const ALL: &str = "assertion:*";

/// Where a test is made to fail.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    OwnAssertions,
    /// At those, and at the assertions of every helper that it may call.
    AllAssertions,
    FirstLine,
}

pub struct Suite<'t> {
    pub written: Inventory,
    /// The files of the test side that can take a plant, by their paths.
    texts: &'t HashMap<String, String>,
    /// Of those that parse.
    trees: HashMap<&'t str, Tree<'t>>,
    /// The places of a file and of a helper in it, by the helper's name.
    helpers: HashMap<String, Vec<(usize, usize)>>,
    /// What `inert` finds in each of the texts.
    inert: HashMap<&'t str, HashMap<usize, inert::Inert>>,
}

impl<'t> Suite<'t> {
    /// Fills `texts`, which the trees borrow.
    pub fn read(
        planter: &Planter<'_>,
        texts: &'t mut HashMap<String, String>,
    ) -> Result<Self, Untrusted> {
        let mut written = Inventory::of_tree(planter.context, Detail::Bodies)?;
        if written.tests().next().is_some() {
            let mut more = planter.files();
            more.retain(|path| is_test_support(path) && written.file(path).is_none());
            let found = Inventory::of_files(planter.context, &more, Detail::Bodies)?.files;
            let found = found.into_iter().filter(|file| file.tests.is_empty());
            written.files.extend(found.map(|file| TestFile { role: Role::Support, ..file }));
            written.files.sort_by(|a, b| a.path.cmp(&b.path));
        }
        let mut helpers = HashMap::<_, Vec<_>>::new();
        for (at, file) in written.files.iter().enumerate().filter(|(_, file)| has_test_code(file)) {
            let Some(text) = planter.text(&file.path) else { continue };
            texts.insert(file.path.clone(), text);
            for (index, helper) in file.helpers.iter().enumerate().filter(|(_, it)| !it.is_hook) {
                helpers.entry(helper.name.clone()).or_default().push((at, index));
            }
        }
        let texts = &*texts;
        let parsed = in_parallel(&Vec::from_iter(texts), cores(), |&(path, text)| {
            let (path, tree) = (path.as_str(), Tree::of_file(path, text)?);
            Some(((path, inert::find(&tree, |name| helpers.contains_key(name))), (path, tree)))
        });
        let (inert, trees): (HashMap<_, _>, _) = parsed.into_iter().flatten().unzip();
        for file in written.files.iter_mut().filter(|it| it.language == Language::Ruby) {
            let Some((found, text)) = inert.get(&*file.path).zip(texts.get(&file.path)) else {
                continue;
            };
            file.tests.iter_mut().for_each(|test| inert::add_unlisted(test, found, text));
        }
        Ok(Self { written, inert, texts, trees, helpers })
    }

    pub fn get(&self, id: TestId) -> (&TestFile, &Test) {
        let file = &self.written.files[id.file];
        (file, &file.tests[id.test])
    }

    pub fn ids(&self) -> impl Iterator<Item = TestId> {
        let files = self.written.files.iter().enumerate();
        files.flat_map(|(file, it)| (0..it.tests.len()).map(move |test| TestId { file, test }))
    }

    /// Empty for a file that takes no plant.
    pub fn text(&self, file: &TestFile) -> &str {
        self.texts.get(&file.path).map_or("", String::as_str)
    }

    pub fn tree(&self, file: &TestFile) -> Option<&Tree<'t>> {
        self.trees.get(&*file.path)
    }

    /// These tests, which are in order, file by file.
    pub fn by_file<'s>(
        &'s self,
        tests: &'s [TestId],
    ) -> impl Iterator<Item = (&'s TestFile, &'s [TestId])> {
        tests.chunk_by(|a, b| a.file == b.file).map(|ids| (self.get(ids[0]).0, ids))
    }

    /// Why the assertion checks nothing even where it is reached, if that is so.
    pub fn why_inert(&self, home: &TestFile, assertion: &Assertion) -> Option<&'static str> {
        self.inert.get(&*home.path)?.get(&assertion.span.start).map(|it| it.why)
    }

    pub fn has_helper(&self, name: &str) -> bool {
        self.helpers.contains_key(name)
    }

    /// Whether a failure put into it says anything. A fuzz target needs a fuzzer to be called.
    pub fn takes_plant(&self, id: TestId) -> bool {
        let (file, test) = self.get(id);
        self.texts.contains_key(&file.path)
            && !test.tags.iter().any(|tag| tag == "should_panic")
            && !(file.language == Language::Go && test.name.text.starts_with("Fuzz"))
    }

    /// Every helper that has the name of something it calls, directly or not. Too many plants only
    /// lose a finding, and too few make a false one.
    pub fn possible_helpers(&self, id: TestId) -> Vec<(&TestFile, &Helper)> {
        self.reach(id, |_| true, |file, call| self.namesakes(file, call).collect())
    }

    /// The helpers that it calls for certain, by their scope.
    pub fn certain_helpers(&self, id: TestId) -> Vec<(&TestFile, &Helper)> {
        let is_straight =
            |body: &Body| !body.tokens.iter().any(|it| is_in("if unless match switch case", it));
        self.reach(id, is_straight, |file, call| self.resolve(file, call))
    }

    fn reach<'s>(
        &'s self,
        id: TestId,
        is_followed: impl Fn(&Body) -> bool,
        called: impl Fn(&'s TestFile, &'s str) -> Vec<(&'s TestFile, &'s Helper)>,
    ) -> Vec<(&'s TestFile, &'s Helper)> {
        let (file, test) = self.get(id);
        let (mut waiting, mut seen, mut found) =
            (vec![(file, &test.body)], HashSet::new(), Vec::new());
        while let Some((file, body)) = waiting.pop() {
            for (home, helper) in body.calls.iter().flat_map(|call| called(file, call)) {
                if seen.insert((&home.path, helper.span.start)) {
                    found.push((home, helper));
                    waiting.extend(is_followed(&helper.body).then_some((home, &helper.body)));
                }
            }
        }
        found
    }

    fn namesakes<'s>(
        &'s self,
        file: &'s TestFile,
        call: &str,
    ) -> impl Iterator<Item = (&'s TestFile, &'s Helper)> + use<'s, 't> {
        let places = self.helpers.get(split_call(call).1).into_iter().flatten();
        let homes = places.map(|(at, index)| (&self.written.files[*at], *index));
        homes
            .filter(|(home, _)| home.language == file.language)
            .map(|(it, at)| (it, &it.helpers[at]))
    }

    /// One helper, or the overloads of one Java method.
    fn resolve<'s>(&'s self, file: &'s TestFile, call: &str) -> Vec<(&'s TestFile, &'s Helper)> {
        let qualifier = split_call(call).0;
        let fits = |(home, helper): &(&TestFile, &Helper)| {
            let needs_receiver = helper.owner.is_some()
                && matches!(file.language, Language::Python | Language::JavaScript | Language::Go);
            let is_in_sight = home.path == file.path
                || (file.language == Language::Go && folder(&home.path) == folder(&file.path))
                || has_identifier(self.text(file), module_name(&home.path));
            is_in_sight
                && match qualifier {
                    "" => !needs_receiver,
                    "self" | "this" | "cls" => helper.owner.is_some(),
                    other => {
                        other == module_name(&home.path) || helper.owner.as_deref() == Some(other)
                    }
                }
        };
        let (own, others): (Vec<_>, Vec<_>) =
            self.namesakes(file, call).filter(fits).partition(|(home, _)| home.path == file.path);
        let nearest = if own.is_empty() { others } else { own };
        // Any of them may be meant, so each must assert or pass the call on.
        let is_overload = |(home, it): &(&TestFile, &Helper)| {
            file.language == Language::Java
                && (&home.path, &it.owner) == (&nearest[0].0.path, &nearest[0].1.owner)
                && (!it.body.assertions.is_empty()
                    || it.body.calls.iter().any(|call| split_call(call).1 == it.name))
        };
        if nearest.len() == 1 || nearest.iter().all(is_overload) { nearest } else { Vec::new() }
    }

    /// The compiled files of tests, so that they are built again and a run takes as long as a
    /// planted one. Go's cache goes by content, so its files get a comment.
    pub fn touched(&self) -> Texts {
        let is_built = |file: &&TestFile| {
            matches!(file.language, Language::Rust | Language::Go | Language::Java)
        };
        let files = self.written.files.iter().filter(is_built);
        let touched = files.filter_map(|it| {
            let end = if it.language == Language::Go { "\n// Built again.\n" } else { "" };
            Some((it.path.clone(), self.texts.get(&it.path)?.clone() + end))
        });
        touched.collect()
    }

    /// The new text of each file in which these tests are made to fail.
    pub fn planted(&self, tests: &[TestId], place: Place) -> Texts {
        let mut sites = BTreeMap::<&str, (&TestFile, Vec<&Assertion>, Vec<_>)>::new();
        let mut helpers = HashSet::new();
        for id in tests {
            let (file, test) = self.get(*id);
            let mut bodies = vec![(file, &test.body)];
            if place == Place::AllAssertions {
                let called = self.possible_helpers(*id).into_iter();
                let new = called.filter(|(home, it)| helpers.insert((&home.path, it.span.start)));
                bodies.extend(new.map(|(home, helper)| (home, &helper.body)));
            }
            for (file, body) in bodies {
                let site = sites.entry(&file.path).or_insert((file, Vec::new(), Vec::new()));
                site.1
                    .extend(body.assertions.iter().filter(|it| self.why_inert(file, it).is_none()));
                site.2.push(body.span.start);
            }
        }
        let planted = sites.into_values().filter_map(|(file, assertions, bodies)| {
            let (path, text) = (&file.path, self.text(file));
            let planted = match place {
                Place::FirstLine => functions::fail_tests(self.tree(file)?, file.language, &bodies),
                _ => make_fail(text, file.language, assertions),
            };
            (planted != text).then(|| (path.clone(), planted))
        });
        planted.collect()
    }
}

/// A Rust file may hold the subject too, but the inventory has only its test code.
fn has_test_code(file: &TestFile) -> bool {
    !file.tests.is_empty() || !file.inline_tests.is_empty() || is_test_side(file)
}

pub fn is_test_side(file: &TestFile) -> bool {
    (file.role == Role::Tests && file.language != Language::Rust) || is_test_support(&file.path)
}

/// Whether its place or its name says that it is there for tests.
pub fn is_test_support(path: &str) -> bool {
    const WORDS: &str = "test tests testing testutil testutils testhelpers conftest spec harness \
        matchers";
    let mut words = path.split(['/', '.', '_', '-']);
    Language::of(path).is_some_and(|it| it != Language::CMake)
        && (is_among_tests(path) || words.any(|word| is_in(WORDS, word)))
}

/// What stands right before the name, and the name: `check` and `same` of `util.check.same`.
pub fn split_call(call: &str) -> (&str, &str) {
    let mut parts = call.rsplit(['.', ':']).filter(|part| !part.is_empty());
    let name = parts.next().unwrap_or_default();
    (parts.next().unwrap_or_default(), name)
}

/// What an import calls the file.
pub fn module_name(path: &str) -> &str {
    let mut names = path.rsplit('/').map(|name| name.split('.').next().unwrap_or(name));
    let is_entry = |name: &&str| matches!(*name, "index" | "__init__" | "mod" | "lib");
    names.find(|name| !is_entry(name)).unwrap_or_default()
}

pub fn has_identifier(text: &str, word: &str) -> bool {
    let is_inner = |c: char| c.is_alphanumeric() || c == '_';
    !word.is_empty()
        && text.match_indices(word).any(|(at, _)| {
            !text[..at].ends_with(is_inner) && !text[at + word.len()..].starts_with(is_inner)
        })
}
