//! What the plants of `assertions` and `linters` share: the project's source files, a way to run
//! the check on edited ones, and the record of what that showed.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::lab::{EditedRun, Lab, RunResult, Setup};
use super::masks::Masks;
use super::proof::Proof;
use crate::input::{MIB, read_text};
use crate::process::{Context, Progress};
use crate::report::{Item, Status, Untrusted};
use crate::syntax::path::file_name;

/// A larger file is generated, and gets no plant.
const SIZE_LIMIT: u64 = MIB;

/// Paths, each with a text.
pub type Texts = Vec<(String, String)>;

/// What the planted defects showed.
#[derive(Default)]
pub struct PlantResults {
    pub items: Vec<Item>,
    /// The tests that failed with their assertions. They are counted, and not listed.
    pub tests_that_noticed: u64,
    /// Those that passed in a green run, and of which nothing could be told.
    pub tests_not_judged: u64,
    /// Whether the check runs tests, so that junk in their files shows nothing.
    pub is_suite: bool,
}

impl PlantResults {
    /// Whether a plant turned the check red.
    pub fn has_evidence(&self) -> bool {
        self.tests_that_noticed > 0 || self.items.iter().any(|item| item.status == Status::Passed)
    }
}

/// Its paths are relative to the working directory, and parted by `/`.
pub struct Planter<'a> {
    /// That of the user's project, whose files are only read.
    pub context: &'a Context,
    pub proof: &'a Proof,
    pub lab: &'a mut Lab,
    pub progress: &'a Progress,
    /// The runs that the progress bar still expects.
    pub planned: usize,
    pub time_limit: Duration,
}

impl Planter<'_> {
    /// In order, and without what git ignores.
    pub fn files(&self) -> Vec<String> {
        let (tracker, below_top) = (&self.lab.tracker, self.lab.scratch().below_top());
        let files = tracker.own_files().filter(|path| !tracker.is_ignored(path));
        let files = files.filter_map(|path| path.strip_prefix(below_top).ok()?.to_str());
        let is_foreign = |name| matches!(name, "vendor" | "third_party" | "testdata");
        let mut files: Vec<_> =
            files.filter(|path| !path.split('/').any(is_foreign)).map(String::from).collect();
        files.sort();
        files
    }

    pub fn in_copy(&self, path: &str) -> PathBuf {
        self.lab.scratch().below_top().join(path)
    }

    /// Whether the file is a tool's settings or a script of the check, and so is not under test.
    pub fn drives_the_check(&self, path: &str) -> bool {
        path.contains(".config.") || self.proof.conditions.start.starts(&self.in_copy(path))
    }

    /// Those of [`Self::files`] that are wanted and can take a plant, each with its text.
    pub fn texts(&self, is_wanted: impl Fn(&str) -> bool) -> Texts {
        let wanted = self.files().into_iter().filter(|path| is_wanted(path));
        wanted.filter_map(|path| self.text(&path).map(|text| (path, text))).collect()
    }

    /// `None` for what cannot take a plant: a link, a dependency, a file that is no text.
    pub fn text(&self, path: &str) -> Option<String> {
        self.lab.tracker.own(&self.in_copy(path)).filter(|found| found.is_file())?;
        read_text(self.context, Path::new(path), SIZE_LIMIT).ok()
    }

    /// What a run printed, as it may be quoted.
    pub fn masked(&self, printed: &str) -> String {
        Masks::of_check(self.context, &self.proof.found.variables, self.lab.scratch())
            .apply(printed)
    }

    /// A plain run, with all the time that the user allows: an edit may need a build.
    pub fn setup(&self) -> Setup<'static> {
        Setup { time_limit: self.time_limit, names_tests: false, adds_flags: false, alone: None }
    }

    pub fn run(
        &mut self,
        doing: &str,
        texts: Texts,
        setup: Setup<'_>,
    ) -> Result<EditedRun, Untrusted> {
        let edits: Vec<_> =
            texts.into_iter().map(|(path, text)| (self.in_copy(&path), text)).collect();
        match self.planned.checked_sub(1) {
            Some(left) => self.planned = left,
            None => self.progress.lengthen(),
        }
        self.progress.show(doing);
        self.proof.memory.runs.fetch_add(1, Ordering::Relaxed);
        let run = self.lab.run_edited(&self.proof.conditions, &edits, setup)?;
        let RunResult { ending, printed, .. } = &run.outcome;
        crate::debug!("{doing}, in {} files: {ending:?}\n{printed}", edits.len());
        self.progress.advance();
        Ok(run)
    }
}

/// Those of `paths` that a run's output names. A tool may count from another folder, so the
/// longest path that ends a word has it, or else the only path that the word ends.
pub fn named_in<'p>(run: &EditedRun, paths: &[&'p str]) -> BTreeSet<&'p str> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for path in paths {
        by_name.entry(file_name(path)).or_default().push(*path);
    }
    let is_outer = |c: char| c.is_whitespace() || "\"'`:;,()[]<>=|".contains(c);
    let ends = |long: &str, short: &str| Path::new(long).ends_with(short);
    let words = run.output.iter().flat_map(|text| text.split(is_outer));
    let named = words.filter_map(|word| {
        let word = word.trim_start_matches("./").trim_end_matches('.');
        let namesakes = by_name.get(file_name(word))?.iter().copied();
        let shorter = namesakes.clone().filter(|path| ends(word, path));
        let mut longer = namesakes.filter(|path| ends(path, word));
        shorter.max_by_key(|path| path.len()).or(longer.next().filter(|_| longer.next().is_none()))
    });
    let is_quoted =
        |path: &&str| path.contains(is_outer) && run.output.iter().any(|text| text.contains(*path));
    named.chain(paths.iter().copied().filter(is_quoted)).collect()
}
