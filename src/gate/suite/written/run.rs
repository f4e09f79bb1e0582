//! What a run shows beside its results: which files it loaded, and how it chose among their tests.

use std::collections::HashSet;

use super::files;
use super::go::demand_a_sure_package;
use crate::command::CommandLine;
use crate::inventory::Language;
use crate::process::Context;
use crate::report::{Item, Reason};
use crate::results::probe::session::Selection;
use crate::results::{Evidence, Origin, REMARKS_PER_KIND, Remark, TestRuns};
use crate::syntax::path::joined_path;

#[derive(Default)]
pub struct Seen {
    /// The files that a probe saw loaded, or that are the command's program.
    pub loaded: Vec<String>,
    /// Files that count as loaded only if a result is matched to one of their tests.
    pub likely: Vec<String>,
    /// The same holds for the scripts that mocha and ava take with no settings.
    pub are_usual_scripts_likely: bool,
    /// Those of them in a run where `.only` was in force, and no filter.
    pub under_only: Vec<String>,
    /// Those of them in a run that had a filter, or did not reach its end.
    pub in_part: Vec<String>,
    /// The files that a console names in place of their tests.
    pub counted: Vec<String>,
    /// Whether a filter left out tests of those files.
    pub has_deselected: bool,
    /// The classes that a probe saw pytest pass over, each after its file.
    pub refused: Vec<(String, String)>,
    /// The programs whose tests cargo started. Empty if that is not known.
    pub programs: HashSet<String>,
    /// Those of the runners. `None` stands for all.
    pub languages: Option<Vec<Language>>,
    /// The runners whose console names neither tests nor files.
    pub nameless: Vec<&'static str>,
    /// Node.js reports a file as one pass when a filter leaves it no test.
    pub is_node_filtered: bool,
    /// Why the `ok` of plain `go test` shows nothing.
    pub go_doubt: Option<Reason>,
}

impl Seen {
    pub fn of(context: &Context, evidence: &Evidence, command: &CommandLine) -> Self {
        let go_doubt = demand_a_sure_package(context, command, evidence);
        Self { go_doubt, ..Self::in_results(evidence, command) }
    }

    /// The same where there is no source to read.
    pub fn in_results(evidence: &Evidence, command: &CommandLine) -> Self {
        let names = evidence.names();
        let filters = ["--test-name-pattern", "--test-skip-pattern", "--test-only"];
        let mut seen = Self {
            is_node_filtered: command.flag("node", &filters).is_some(),
            languages: languages(evidence),
            ..Self::default()
        };
        for session in evidence.sessions() {
            let has = |selection| session.selections.contains(&selection);
            seen.loaded.extend(session.loaded.iter().cloned());
            let refused = session.refused.iter();
            seen.refused.extend(refused.filter_map(|it| Some((it.file.clone()?, it.name.clone()))));
            seen.is_node_filtered |=
                session.runner.name == "node" && !session.selections.is_empty();
            if has(Selection::Filter) || !session.is_complete {
                seen.in_part.extend(session.loaded.iter().cloned());
            } else if has(Selection::Only) {
                seen.under_only.extend(session.loaded.iter().cloned());
            }
        }
        let is_probed = |runner: &str| evidence.sessions().any(|it| it.runner.name == runner);
        let mut listed = Vec::new();
        for remark in evidence.remarks() {
            match remark {
                Remark::Files { runner, files } if !is_probed(runner) => {
                    listed.push((*runner, files))
                }
                Remark::Deselected(runner) => seen.has_deselected |= !is_probed(runner),
                Remark::Program(name) => drop(seen.programs.insert(name.clone())),
                _ => {}
            }
        }
        // Some were not kept, or another runner started more.
        if seen.programs.len() >= REMARKS_PER_KIND
            || names.contains(&"nextest")
            || seen.languages.is_none()
        {
            seen.programs.clear();
        }
        seen.counted.extend(listed.iter().flat_map(|(_, files)| files.iter().cloned()));
        // A runner that leaves results unnamed must have given a list of files for each of its runs.
        for runner in names.into_iter().filter(|it| !is_probed(it)) {
            let parts =
                || evidence.test_runs().flat_map(TestRuns::parts).filter(|it| it.source == runner);
            let named = evidence
                .unprobed_results()
                .filter(|(source, it)| *source == runner && it.status.is_decided());
            let lists = listed.iter().filter(|(source, _)| *source == runner).count();
            let has_unnamed = (named.count() as u64) < parts().map(|it| it.counts.decided()).sum();
            if has_unnamed && lists < parts().filter(|it| it.counts.decided() > 0).count() {
                seen.nameless.push(runner);
            }
            seen.add_unplaced(command, runner);
        }
        seen
    }

    /// Where a console names no files, those of the command line and the usual ones are tried.
    fn add_unplaced(&mut self, command: &CommandLine, runner: &str) {
        let Some(language) = language_of(runner) else { return };
        let is_own = |word: &&str| Language::of(word) == Some(language);
        let local = |word: &str| joined_path("", word);
        let programs: Vec<_> =
            command.invocations().map(|it| it.path).filter(is_own).map(local).collect();
        self.in_part.extend(programs.iter().filter(|_| self.nameless.contains(&runner)).cloned());
        self.loaded.extend(programs);
        let arguments = command.invocations().flat_map(|it| it.arguments);
        self.likely.extend(arguments.filter(is_own).map(local));
        self.are_usual_scripts_likely |= matches!(runner, "mocha" | "ava");
    }

    /// The languages in which the tests that gave the results may be written.
    pub fn languages(&self) -> &[Language] {
        self.languages.as_deref().unwrap_or(&Language::ALL)
    }

    /// The files of tests that the run is known to have loaded.
    pub fn files(&self, context: &Context, results: &[Item]) -> Vec<String> {
        self.files_and(&[], context, results)
    }

    /// The same, and those that it is likely to have loaded.
    pub fn likely_files(&self, context: &Context, results: &[Item]) -> Vec<String> {
        let mut likely = self.likely.clone();
        if self.languages().contains(&Language::Java) {
            likely.extend(files::of_classes(context, results));
        }
        if self.are_usual_scripts_likely {
            likely.extend(files::usual_scripts(context));
        }
        self.files_and(&likely, context, results)
    }

    fn files_and(&self, more: &[String], context: &Context, results: &[Item]) -> Vec<String> {
        let listed = self.loaded.iter().chain(&self.counted).chain(more).map(String::as_str);
        // cargo's results name no file that is worth reading.
        let results = if self.languages() == [Language::Rust] { &[] } else { results };
        files::worth_reading(context, listed.chain(files::named(results)))
    }
}

fn language_of(runner: &str) -> Option<Language> {
    Some(match runner {
        "pytest" | "unittest" | "tox" => Language::Python,
        "jest" | "vitest" | "mocha" | "node" | "ava" | "bun" | "deno" | "playwright" | "karma"
        | "jasmine" => Language::JavaScript,
        "cargo" | "nextest" => Language::Rust,
        "go" => Language::Go,
        "rspec" | "minitest" | "test-unit" => Language::Ruby,
        "junit" | "maven" | "gradle" => Language::Java,
        "ctest" => Language::CMake,
        _ => return None,
    })
}

/// `None` where any test may have given a result, as in TAP or a report file.
fn languages(evidence: &Evidence) -> Option<Vec<Language>> {
    let runners = evidence.sources.iter().flat_map(|source| match source.origin {
        Origin::FilesOf(runner) => vec![runner],
        _ => source.test_runs.names(),
    });
    let runners: Vec<_> = runners.collect();
    let is_run = |language: &Language| runners.iter().any(|it| language_of(it) == Some(*language));
    (!evidence.has(Origin::Files) && !runners.contains(&"tap"))
        .then(|| Language::ALL.into_iter().filter(is_run).collect())
}
