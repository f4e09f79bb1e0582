//! What the files of a project say about one another.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::Path;

use super::flow::{Libraries, Library, Options};
use super::host;
use super::kind::Kind;
use super::purpose::{is_sample_project, measures_coverage, tests_the_focus};
use super::runs::{Run, Runs};
use super::starts::{RunsOfScripts, Starts};
use crate::process::in_parallel;
use crate::syntax::Text;
use crate::syntax::shell::{self, Dialect};

#[derive(Default)]
pub struct Project<'a> {
    /// A Makefile may get its shell from one that it includes, or that includes it.
    pub make: Options,
    /// An action that fails when any job does. With one, no other job has to stand for the rest.
    pub overseer: Option<&'static str>,
    /// Whether a workflow that is not for coverage runs tests.
    pub judges_tests: bool,
    pub libraries: Libraries<'a>,
    /// Those in steps, recipes and package scripts.
    pub runs: Runs,
    pub starts: Starts<'a>,
    runs_of_scripts: RunsOfScripts<'a>,
    sample_folders: HashSet<&'a Path>,
}

impl<'a> Project<'a> {
    /// What the callers run is not known yet.
    pub fn of(files: &[(Kind, Text<'a, 'a>)], jobs: NonZeroUsize) -> Self {
        let of_kind = |kind| files.iter().filter(move |it| it.0 == kind).map(|(_, file)| *file);
        let make = of_kind(Kind::Make).map(|file| host::make::options(file.text));
        let samples = of_kind(Kind::Package).filter(|file| is_sample_project(file.name, file.text));
        let mut project = Self {
            sample_folders: samples.filter_map(|file| Path::new(file.name).parent()).collect(),
            make: make.fold(Options::default(), Options::or),
            overseer: files.iter().find_map(|(kind, file)| match kind {
                Kind::Ci(host) => host::ci::overseer(host, *file),
                _ => None,
            }),
            ..Self::default()
        };
        let scripts: Vec<_> = of_kind(Kind::Shell).collect();
        for (name, library, runs) in in_parallel(&scripts, jobs, outline).into_iter().flatten() {
            project.libraries.add(name, library);
            project.runs_of_scripts.insert(name, runs);
        }
        project
    }

    /// Takes in what the steps, recipes and package scripts run.
    pub fn learn(&mut self, runs: Vec<Run>) {
        self.starts = Starts::of(&self.libraries, &runs, &self.runs_of_scripts);
        self.runs = runs.into_iter().collect();
    }

    /// Whether a file runs tests for their coverage, while a workflow elsewhere judges them.
    pub fn only_measures(&self, path: &str) -> bool {
        self.judges_tests && measures_coverage(path)
    }

    /// Whether a test file is the subject of other tests, and may focus on purpose.
    pub fn is_sample(&self, path: &str) -> bool {
        tests_the_focus(path)
            || Path::new(path).ancestors().any(|it| self.sample_folders.contains(it))
    }
}

/// Gives nothing for a script that does not parse, which is reported when it is linted.
fn outline<'a>(file: &Text<'a, 'a>) -> Option<(&'a str, Library, Vec<Run>)> {
    let tree = shell::parse(file.text, 0..file.text.len(), Dialect::Korn).ok()?;
    let options = host::script::own_options(*file);
    let runs = tree.root.commands().filter_map(|command| {
        let words: Vec<_> = command.words.iter().map(|word| &*word.text).collect();
        Run::of(file.name, &words, "", options)
    });
    Some((file.name, Library::of(file.name, &tree.root), runs.collect()))
}
