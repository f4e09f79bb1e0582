//! What CI was seen to run, and by which way.

use std::collections::{BTreeMap, HashMap, HashSet};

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
    /// Whether the step, target or script around it is named for tests.
    pub is_for_tests: bool,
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
    /// The languages of which any test may run.
    open: HashSet<Language>,
    /// Whether any test at all may.
    pub is_all_open: bool,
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

    pub fn as_job(self) -> Self {
        Self { job: self.way, ..self }
    }
}

impl<'a> Reach<'a> {
    pub(super) fn start(&mut self, file: &str, is_sure: bool) -> Origin {
        let way = self.ways.len();
        self.ways.push((None, file.to_owned()));
        Origin { way, job: way, depth: 0, is_sure, is_for_tests: false }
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
        if self.open.insert(language) {
            crate::debug!("any {language:?} test may run: {why}");
        }
    }

    pub(super) fn open_all(&mut self, why: &str) {
        if !std::mem::replace(&mut self.is_all_open, true) {
            crate::debug!("any test may run: {why}");
        }
    }

    pub fn is_open(&self, language: Language) -> bool {
        self.is_all_open || self.open.contains(&language)
    }

    /// How CI surely comes to this byte of a file.
    pub fn origin(&self, file: &str, at: usize) -> Option<Origin> {
        let (_, (end, origin)) = self.places.get(file)?.range(..=at).next_back()?;
        (at < *end).then_some(*origin)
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
