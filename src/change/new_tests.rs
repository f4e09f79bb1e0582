//! A test that a change adds must run, unless older tests are left out in the same way.

use std::collections::{HashMap, HashSet};

use super::diff::Change;
use super::file::Age;
use super::roster::tests_of_passed_packages;
use super::sources::{Sources, Written};
use crate::inventory::{Cause, Detail, Inventory, Language, Role, Standing, TestFile};
use crate::report::codes::suite::NEVER_RAN;
use crate::report::words::listed_names;
use crate::report::{Counts, Item, Ledger, Status, Untrusted};
use crate::syntax::path::folder;

/// All that some runs reported.
pub struct Reported<'a> {
    pub items: &'a [Item],
    pub counts: &'a Counts,
    /// Whether these are all the project's runs. If not, one in another language is another's job.
    pub is_everything: bool,
}

/// The new tests that nothing ran or reported, as `missing` items, and the files of those that ran.
pub fn unrun_tests(
    change: &Change,
    reported: &Reported<'_>,
) -> Result<(Vec<Item>, Vec<String>), Untrusted> {
    let may_add = change.files.iter().any(|file| {
        let may_be_misnamed = file.is_new && looks_like_tests(&file.name);
        Language::of(&file.name).is_some()
            && !file.is_deleted
            && (file.tests.is_some() || may_be_misnamed)
    });
    // A failure may have stopped the runner, and a result with no name may be any test's.
    let is_telling =
        reported.counts.failures() == 0 && reported.counts.total() <= reported.items.len() as u64;
    if !may_add || !is_telling {
        return Ok(Default::default());
    }
    let survey = Survey::new(change.sources()?, reported.items);
    let is_judged = |language| reported.is_everything || survey.languages.contains(&language);
    let mut missing = Vec::new();
    let added = survey.sources.tests(Age::New).filter(|it| change.file(&it.file.path).is_some());
    for written in added.filter(|it| it.file.role == Role::Tests && is_judged(it.file.language)) {
        if survey.is_new(written) && survey.is_unrun(written) && !survey.has_precedent(written) {
            missing.push(item(written, &why_unrun(written)));
        }
    }
    let misnamed = survey.misnamed_files(change)?;
    for (file, test) in misnamed.tests().filter(|(file, _)| is_judged(file.language)) {
        let written = Written { file, test };
        if survey.is_new(written) && is_due(written) && !test.body.assertions.is_empty() {
            missing.push(item(
                written,
                &format!("it is new, and the runner passes over a file called {}", file.path),
            ));
        }
    }
    Ok((missing, survey.loaded.into_iter().map(String::from).collect()))
}

struct Survey<'a> {
    sources: &'a Sources,
    old: HashSet<(String, String)>,
    /// The names and bodies of the old tests that are no longer where they were.
    moved: (HashSet<&'a str>, HashSet<&'a [Box<str>]>),
    /// The tests that have a result, their files, their languages, and how they may be selected.
    reported: HashSet<(String, String)>,
    loaded: HashSet<&'a str>,
    languages: HashSet<Language>,
    harmless: HashSet<&'a str>,
    /// The files with a result that none of their tests explains: whether that is all they have.
    strays: HashMap<&'a str, bool>,
    has_homeless: bool,
    /// The old tests that are still there, and have no result.
    left_out: Vec<Written<'a>>,
}

impl<'a> Survey<'a> {
    fn new(sources: &'a Sources, results: &'a [Item]) -> Self {
        let (inventory, now) = (sources.inventory(Age::New), sources.identities(Age::New));
        let matches = inventory.match_results(results);
        let ran = matches.iter().flat_map(|it| &it.tests).map(|id| {
            let file = &inventory.files[id.file];
            Written { file, test: &file.tests[id.test] }
        });
        let mut ran: Vec<_> = ran.collect();
        let mut loaded: HashSet<_> = ran.iter().map(|it| it.file.path.as_str()).collect();
        let (mut strays, mut has_homeless) = (HashMap::new(), false);
        let is_doctest = |item: &Item| item.name.contains("(line ");
        let unexplained = matches.iter().zip(results).filter(|(it, item)| {
            it.tests.is_empty() && !is_doctest(item) && item.status != Status::Missing
        });
        for (found, _) in unexplained {
            let paths = || found.files.iter().map(|at| inventory.files[*at].path.as_str());
            let is_all = !paths().any(|path| loaded.contains(path));
            strays.extend(paths().map(|path| (path, is_all)));
            has_homeless |= found.files.is_empty();
        }
        let implied = tests_of_passed_packages(sources, Age::New, results);
        for written in implied.filter(|it| !it.test.conditions.iter().any(|it| it.removes)) {
            loaded.insert(&written.file.path);
            ran.push(written);
        }
        let gone = sources.tests(Age::Old).filter(|it| !now.contains(&it.identity()));
        let mut survey = Self {
            sources,
            old: sources.identities(Age::Old),
            moved: gone
                .map(|it| (it.test.name.text.as_str(), it.test.body.tokens.as_slice()))
                .unzip(),
            reported: ran.iter().map(Written::identity).collect(),
            languages: ran.iter().map(|it| it.file.language).collect(),
            harmless: ran.iter().flat_map(|it| selectors(*it)).collect(),
            left_out: Vec::new(),
            loaded,
            strays,
            has_homeless,
        };
        let is_left_out = |it: &Written<'_>| {
            it.test.standing < Standing::Shared
                && !survey.is_new(*it)
                && !survey.reported.contains(&it.identity())
        };
        survey.left_out = sources.tests(Age::New).filter(is_left_out).collect();
        survey
    }

    fn is_new(&self, written: Written<'_>) -> bool {
        let was_unreadable = self
            .sources
            .inventory(Age::Old)
            .unreadable
            .iter()
            .any(|it| it.path == written.file.path);
        !(was_unreadable
            || self.old.contains(&written.identity())
            || self.moved.0.contains(written.test.name.text.as_str())
            || self.moved.1.contains(written.tokens()))
    }

    /// What cannot be told is never a finding.
    fn is_unrun(&self, written: Written<'_>) -> bool {
        let (path, test) = (written.file.path.as_str(), written.test);
        let is_plain =
            test.standing == Standing::Direct && !test.name.is_computed && !test.may_be_renamed;
        let may_have_run = match self.strays.get(path) {
            Some(is_all) => *is_all || !is_plain,
            None => {
                !is_plain
                    && (self.has_homeless || (self.loaded.contains(path) && test.tags.is_empty()))
            }
        };
        is_due(written) && !may_have_run && !self.reported.contains(&written.identity())
    }

    fn has_precedent(&self, new: Written<'_>) -> bool {
        let excluding = |it: Written<'_>| -> Vec<String> {
            selectors(it).filter(|it| !self.harmless.contains(it)).map(String::from).collect()
        };
        let (own, is_loaded) =
            (excluding(new), |it: &TestFile| self.loaded.contains(it.path.as_str()));
        let olds = || self.left_out.iter().filter(|old| old.file.language == new.file.language);
        let is_alike = |old: &Written<'_>| match excluding(*old) {
            // Left out with nothing on it: by a filter of names, or with its whole file.
            theirs if theirs.is_empty() => {
                let is_beside =
                    folder(&old.file.path) == folder(&new.file.path) && !is_loaded(new.file);
                old.test.standing == Standing::Direct
                    && if is_loaded(old.file) { own.is_empty() } else { is_beside }
            }
            theirs => theirs.iter().any(|it| own.contains(it)),
        };
        olds().any(is_alike) || self.lies_in_unrun_folder(new.file, &olds().collect::<Vec<_>>())
    }

    /// The nearest folder above it that has older tests has none that ran. Or it is in a package
    /// of its own, beside one whose tests do not run.
    fn lies_in_unrun_folder(&self, file: &TestFile, left_out: &[&Written<'_>]) -> bool {
        let has_run = |start: &str| {
            self.loaded
                .iter()
                .any(|path| path.starts_with(start) && Language::of(path) == Some(file.language))
        };
        let has_old = |start: &str| left_out.iter().any(|old| old.file.path.starts_with(start));
        let mut starts = file.path.rmatch_indices('/').map(|(at, _)| &file.path[..=at]).chain([""]);
        let nearest = starts.find(|start| has_run(start) || has_old(start));
        let parent = |it: &TestFile| folder(it.path[..it.project].trim_end_matches('/')).to_owned();
        let is_idle = |it: &TestFile| it.project > 0 && !has_run(&it.path[..it.project]);
        nearest.is_some_and(|start| !has_run(start))
            || (is_idle(file)
                && left_out.iter().any(|old| is_idle(old.file) && parent(old.file) == parent(file)))
    }

    /// New files beside tests that ran, which the runner does not take for tests and nothing loads.
    fn misnamed_files(&self, change: &Change) -> Result<Inventory, Untrusted> {
        let is_misnamed = |name: &str| {
            let known = self.sources.inventory(Age::New).file(name);
            let stem =
                name.rsplit('/').next().and_then(|it| it.rsplit_once('.')).map_or(name, |it| it.0);
            let mut others = change.files.iter().filter(|it| it.name != name);
            let is_beside = |path: &str| {
                folder(path) == folder(name) && Language::of(path) == Language::of(name)
            };
            let mut olds =
                self.sources.inventory(Age::Old).files.iter().filter(|it| is_beside(&it.path));
            let has_own_tests = |it: &TestFile| it.tests.iter().any(|test| test.suites.is_empty());
            looks_like_tests(name)
                && stem != "conftest"
                && known.is_none_or(|file| file.role == Role::Support)
                && !self.loaded.contains(name)
                && !self.strays.contains_key(name)
                && self.loaded.iter().any(|path| is_beside(path))
                && !olds.any(|it| {
                    it.role == Role::Support
                        && has_own_tests(it)
                        && !self.loaded.contains(it.path.as_str())
                })
                && !others.any(|it| it.text(Age::New).is_some_and(|text| text.contains(stem)))
        };
        let files = change.files.iter().filter(|file| file.is_new && is_misnamed(&file.name));
        let texts =
            files.filter_map(|file| Some((file.name.clone(), file.text(Age::New)?.to_owned())));
        Inventory::of_texts(&change.context, &texts.collect::<Vec<_>>(), Detail::Bodies)
    }
}

/// Whether it should run here by itself.
fn is_due(written: Written<'_>) -> bool {
    let mut conditions = written.test.conditions.iter();
    written.test.standing < Standing::Shared
        && !conditions
            .any(|it| it.cause == Cause::Platform || (it.removes && it.cause == Cause::Unknown))
}

/// Its markers, tags and features, and the conditions that take it away.
fn selectors<'a>(written: Written<'a>) -> impl Iterator<Item = &'a str> {
    let conditions = written.test.conditions.iter().filter(|it| it.removes);
    written.test.tags.iter().chain(conditions.map(|it| &it.question)).map(String::as_str)
}

fn why_unrun(written: Written<'_>) -> String {
    let cause = selectors(written).last().map(|it| format!(": it lies under `{it}`"));
    format!("it is new, and no run selected it{}", cause.unwrap_or_default())
}

fn item(Written { file, test }: Written<'_>, why: &str) -> Item {
    let item = Item::new(file.title(test), Status::Missing).path(&file.path).line(test.line);
    item.detail(why).rule(NEVER_RAN.id)
}

fn looks_like_tests(path: &str) -> bool {
    ["test", "spec"].iter().any(|word| path.to_lowercase().contains(word))
}

/// Records them, and gives the reason for those that no `--allow` of a name or a path excuses.
pub fn record_unrun(tests: Vec<Item>, ledger: &mut Ledger) {
    let excused = tests.into_iter().map(|mut item| {
        let path = item.path.as_deref().unwrap_or_default().to_owned();
        let name = std::mem::replace(&mut item.name, path);
        ledger.excuse(&mut item);
        item.name = name;
        item
    });
    let tests: Vec<_> = excused.collect();
    let names = ledger.record_each(tests);
    if !names.is_empty() {
        let names = listed_names(&names);
        ledger.raise(NEVER_RAN.because(format!("added by the change, and never run: {names}")));
    }
}
