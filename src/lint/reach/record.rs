//! What CI was seen to run, and by which way.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::label::Purpose;
use crate::inventory::Language;
use crate::syntax::Span;

/// How CI comes to a place.
#[derive(Clone, Copy)]
pub struct Origin {
    way: usize,
    /// The way up to its job.
    job: usize,
    pub depth: usize,
    /// Whether it does, and not only may.
    pub is_sure: bool,
    /// That of the step, target or script around it.
    pub purpose: Purpose,
    /// Whether that is a package script.
    pub is_in_package: bool,
}

/// A command that starts a test runner, or a program of the project.
pub struct TestCommand {
    /// From the program on. What is not known has a `$`.
    pub words: Vec<String>,
    /// From the project's top.
    pub folder: Option<String>,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Reach<'a> {
    /// Each is the way before it, and one more step.
    ways: Vec<(Option<usize>, String)>,
    /// The end of each piece of a file that surely runs, by its start.
    places: HashMap<&'a str, BTreeMap<usize, (usize, Origin)>>,
    /// The files that are surely started through a symbolic link.
    pub linked: HashSet<&'a str>,
    /// The jobs that compare or commit what has changed in their files.
    comparing: HashSet<usize>,
    pub runners: Vec<TestCommand>,
    /// The first word of each is the path of the file that it starts.
    pub programs: Vec<TestCommand>,
    /// The files and folders in which any test may run: of one language, or else of every one.
    open: HashSet<(Option<Language>, String)>,
    /// More of those, each with its way and its cause, unless a known runner is on that way.
    suspected: Vec<(usize, Option<Language>, String, String)>,
    testing: HashSet<usize>,
    /// Whether CI runs more commands than were followed.
    pub is_cut_short: bool,
}

impl Origin {
    pub fn unsure(self) -> Self {
        self.sure_if(false)
    }

    pub fn sure_if(self, is_sure: bool) -> Self {
        Self { is_sure: self.is_sure && is_sure, ..self }
    }

    pub fn is_for_tests(self) -> bool {
        self.purpose == Purpose::Tests
    }

    /// In a step, target or package script of this name.
    pub(super) fn named(self, name: &str) -> Self {
        Self { purpose: Purpose::Unknown.within(name), is_in_package: false, ..self }
    }

    /// For code that the name of its place says nothing about.
    pub(super) fn aside(self) -> Self {
        Self { purpose: Purpose::Other, ..self }
    }

    /// Stands for its step, target or script.
    pub fn place(self) -> usize {
        self.way
    }

    pub fn as_job(self) -> Self {
        Self { job: self.way, ..self }
    }
}

impl<'a> Reach<'a> {
    pub(super) fn start(&mut self, file: &str, is_sure: bool) -> Origin {
        let way = self.ways.len();
        self.ways.push((None, file.to_owned()));
        Origin { way, job: way, depth: 0, is_sure, purpose: Purpose::Unknown, is_in_package: false }
    }

    pub(super) fn through(&mut self, from: Origin, step: String) -> Origin {
        self.ways.push((Some(from.way), step));
        Origin { way: self.ways.len() - 1, depth: from.depth + 1, ..from }
    }

    pub(super) fn mark(&mut self, file: &'a str, span: Span, origin: Origin) {
        if origin.is_sure {
            let (end, _) =
                self.places.entry(file).or_default().entry(span.start).or_insert((0, origin));
            *end = span.end.max(*end);
        }
    }

    /// Says that a file is opened, whichever of its lines run.
    pub(super) fn touch(&mut self, file: &'a str, origin: Origin) {
        self.mark(file, usize::MAX..usize::MAX, origin);
    }

    pub(super) fn note_comparison(&mut self, origin: Origin) {
        self.comparing.insert(origin.job);
    }

    pub(super) fn open(&mut self, language: Language, why: &str) {
        self.open_below(Some(language), "", why);
    }

    pub(super) fn open_all(&mut self, why: &str) {
        self.open_below(None, "", why);
    }

    pub(super) fn open_below(&mut self, language: Option<Language>, root: &str, why: &str) {
        if self.open.insert((language, root.to_owned())) {
            let language = language.map(|it| format!(" {it:?}")).unwrap_or_default();
            crate::debug!("any{language} test may run in ./{root}: {why}");
        }
    }

    /// For a command that may be what runs the tests here. Beside a known runner, it only helps.
    pub(super) fn suspect(
        &mut self,
        language: Option<Language>,
        root: &str,
        origin: Origin,
        why: &str,
    ) {
        self.suspected.push((origin.way, language, root.to_owned(), why.to_owned()));
    }

    pub(super) fn note_runner(&mut self, origin: Origin) {
        let mut way = Some(origin.way);
        while let Some(next) = way.filter(|it| self.testing.insert(*it)) {
            way = self.ways[next].0;
        }
    }

    /// To be called once all is followed.
    pub(super) fn settle(&mut self) {
        for (way, language, root, why) in std::mem::take(&mut self.suspected) {
            if !self.testing.contains(&way) {
                self.open_below(language, &root, &why);
            }
        }
    }

    /// Whether something that is not resolved may run every test at or below a path.
    pub fn is_open(&self, language: Option<Language>, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        folders.chain(["", path]).any(|root| {
            [None, language].into_iter().any(|it| self.open.contains(&(it, root.to_owned())))
        })
    }

    /// How CI surely comes to this byte of a file.
    pub fn origin(&self, file: &str, at: usize) -> Option<Origin> {
        let (_, (end, origin)) = self.places.get(file)?.range(..=at).next_back()?;
        (at < *end).then_some(*origin)
    }

    /// Whether CI comes to it through one of these places.
    pub fn is_below(&self, origin: Origin, places: &HashSet<usize>) -> bool {
        let before = |way: &usize| self.ways[*way].0;
        std::iter::successors(before(&origin.way), before).any(|it| places.contains(&it))
    }

    pub fn opens(&self, file: &str) -> bool {
        self.places.contains_key(file)
    }

    pub fn compares_files(&self, origin: Origin) -> bool {
        self.comparing.contains(&origin.job)
    }

    /// Such as `ci.yml › job test › step 2 › Makefile: check`.
    pub fn way(&self, origin: Origin) -> String {
        let ways = std::iter::successors(Some(origin.way), |it| self.ways[*it].0);
        let mut steps: Vec<_> = ways.map(|it| &*self.ways[it].1).collect();
        steps.reverse();
        steps.join(" › ")
    }
}
