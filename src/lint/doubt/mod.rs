//! The lost statuses that may lose no failure, and so are only suspect: those of a check that CI
//! also enforces, of a run for a report or for advice, and of what is a check by its name alone.
//!
//! This takes the checks of the whole project, so they are gathered only if there is a finding.

mod checks;
mod dead;
mod needs;
mod signs;
mod subject;
mod tools;
mod unread;

use std::collections::{HashMap, HashSet};

use super::flow::{Output, StatusUse};
use super::parsed::Parsed;
use super::project::Project;
use super::reach::{Origin, Reach};
use super::rule::Lapse;
use super::suites::Suites;
use crate::syntax::path::joined_path;
use checks::{Checks, Run, Target};
use needs::FileWords;
use subject::{Subject, only_lists};
use tools::covering_names;
use unread::Unread;

/// The most strict runs of one tool that a lenient one is held against.
const MOST_GATES: usize = 64;

/// For each lost status, by its file and where its check starts, why it may lose no failure. With
/// no `reach`, every line counts as run.
pub fn about(
    lapses: &[(&str, (Lapse, usize))],
    files: &[&Parsed<'_>],
    unreadable: &[String],
    project: &Project<'_>,
    suites: &Suites<'_>,
    reach: Option<&Reach<'_>>,
) -> Vec<Option<String>> {
    if lapses.is_empty() {
        return Vec::new();
    }
    let checks = Checks::of(files, project, reach);
    let mut gates = Gates::among(&checks, project, suites.paths, reach);
    unreadable.iter().for_each(|path| gates.unread.add(path, project));
    let doubts = lapses.iter().map(|&(file, (lapse, at))| match checks.at(file, at) {
        _ if lapse == Lapse::OfOtherWork => Some("but it is not seen to be a check".into()),
        Some(run) => gates.doubt(run, lapse, suites),
        // It is a function of the script.
        None => (lapse == Lapse::Meant).then(|| "but it may have noted its own result".into()),
    });
    doubts.collect()
}

/// The runs whose failure fails a job.
struct Gates<'c> {
    checks: &'c Checks<'c>,
    project: &'c Project<'c>,
    /// By their tool, each with the run that leads to it.
    by_tool: HashMap<String, Vec<(Subject, &'c Run<'c>)>>,
    of_tests: Vec<&'c Run<'c>>,
    /// The tools that each job, recipe or script enforces, and those whose output it saves.
    enforced: HashSet<(&'c str, usize, String)>,
    saved: HashSet<(&'c str, usize, String)>,
    unread: Unread,
    file_words: FileWords<'c>,
    /// Whether any tests are run for no report, however strictly.
    has_plain_tests: bool,
}

impl<'c> Gates<'c> {
    fn among(
        checks: &'c Checks<'c>,
        project: &'c Project<'c>,
        paths: &'c [String],
        reach: Option<&Reach<'_>>,
    ) -> Self {
        let origin = |run: &Run<'_>| reach?.origin(run.file, run.call.span.start);
        let runs = || checks.all().chain(&checks.builds);
        let lenient = runs().filter(|it| !it.is_strict).filter_map(origin);
        let lenient: HashSet<_> = lenient.map(Origin::place).collect();
        // What a lenient step leads to is not known to be enforced, unless a strict run names it.
        let counts = |run: &&Run<'_>| match reach {
            Some(reach) => origin(run).is_some_and(|it| !reach.is_below(it, &lenient)),
            None => run.job.is_some(),
        };
        let has_plain_tests =
            checks.all().any(|it| it.job.is_some() && !it.is_for_a_report && it.runs_tests());
        let (by_tool, of_tests, enforced, saved, unread) = Default::default();
        let mut gates = Self {
            checks,
            project,
            by_tool,
            of_tests,
            enforced,
            saved,
            unread,
            file_words: FileWords::of(paths),
            has_plain_tests,
        };
        for run in checks.all().filter(|it| !it.runs_tests()) {
            let subject = Subject::of(&run.call, &run.folder);
            if run.is_strict {
                gates.enforced.insert((run.file, run.routine, subject.tool));
            } else if subject.writes_file || run.keeps_output() {
                gates.saved.insert((run.file, run.routine, subject.tool));
            }
        }
        for run in runs().filter(|it| it.is_strict).filter(counts) {
            let inner = checks.within(run).into_iter().filter(|it| it.1.is_strict).map(|it| it.0);
            for subject in inner.chain(Subject::all_of(&run.call, &run.folder)) {
                gates.by_tool.entry(subject.tool.clone()).or_default().push((subject, run));
            }
            gates.of_tests.extend(run.runs_tests().then_some(run));
            if matches!(checks.target(run), Target::Unknown) {
                gates.unread.add_recipes(run, project);
            }
        }
        gates
    }

    fn doubt(&self, run: &Run<'c>, lapse: Lapse, suites: &Suites<'_>) -> Option<String> {
        let inner: Vec<_> = self.checks.within(run).into_iter().map(|it| it.0).collect();
        let own = Subject::of(&run.call, &run.folder);
        let reports = own.reports || inner.iter().any(|it| it.reports);
        // In `check | tee log || true`, pipefail would change nothing.
        let is_meant = lapse != Lapse::Accidental
            || run.call.status == StatusUse::Dropped
            || run.signs.is_let_fail;
        let measures = own.measures || inner.iter().any(|it| it.measures);
        let is_second = reports || run.is_for_a_report || (is_meant && run.keeps_output());
        let gate_of = |subject: &Subject| {
            let covers = |(strict, gate): &&(Subject, &Run<'_>)| {
                let is_report = (is_second && !subject.is_of_tests)
                    || (is_meant && measures && strict.folder == subject.folder);
                !std::ptr::eq(*gate, run)
                    && (strict.may_cover(subject) || (is_meant && is_report))
                    && gate.may_run_whenever(run, is_meant && is_second)
                    && (!(subject.is_of_tests || run.runs_tests()) || gate.may_share_system(run))
            };
            let names = covering_names(&subject.tool);
            let gates = names.iter().filter_map(|it| self.by_tool.get(it)).flatten();
            gates.take(MOST_GATES).find(covers).map(|it| it.1)
        };
        let gate = gate_of(&own)
            .or_else(|| inner.iter().map(gate_of).collect::<Option<Vec<_>>>()?.pop())
            .or_else(|| {
                let is_extra = run.is_for_a_report && run.runs_tests();
                self.of_tests.iter().copied().find(|it| is_extra && !std::ptr::eq(*it, run))
            });
        if let Some(gate) = gate {
            return Some(format!("but {} may enforce the same check", gate.file));
        }
        let writes_file = own.writes_file || inner.iter().any(|it| it.writes_file);
        let (command, signs) = (run.call.invocation(), run.signs);
        let beside = (run.file, run.routine, own.tool.clone());
        let unread = (self.unread.naming(&own)).or_else(|| {
            inner.iter().map(|it| self.unread.naming(it)).collect::<Option<Vec<_>>>()?.pop()
        });
        let is_missing = |path: &String| {
            let path = joined_path(&run.folder, path.split("::").next().unwrap_or_default());
            suites.python_files > 0
                && run.job.is_some()
                && path.contains('/')
                && !path.contains(['$', '*', '{'])
                && !self.project.has(&path)
        };
        let names_no_tests = command.program == "pytest"
            && !own.paths.is_empty()
            && own.paths.iter().all(|it| suites.lacks(it) || is_missing(it));
        // To save the output of tests is usual, and no sign that their failure is not wanted.
        let is_for_output = match run.runs_tests() {
            true => {
                (run.is_for_a_report && self.has_plain_tests)
                    || (signs.is_passed_on && !self.of_tests.is_empty())
            }
            false => {
                run.is_for_a_report
                    || writes_file
                    || signs.is_passed_on
                    || run.call.output != Output::Shown
                    || signs.precedes_commit
                    || self.saved.contains(&beside)
            }
        };
        let is_set_up_in_package = || {
            let paths = [&*run.folder, ""].map(|it| joined_path(it, "package.json"));
            let mut manifests = paths.iter().filter_map(|it| self.project.read(it));
            manifests.any(|it| it.contains(&format!("\"{}Config\"", command.program)))
        };
        let doubt = match self.checks.target(run) {
            Target::Empty => "but that script is missing, or runs nothing",
            _ if inner.is_empty() && run.is_a_guess(lapse) => {
                "but only its name says that it is a check"
            }
            _ if command.has("-bench --bench") => "but it is run for its benchmarks",
            _ if lapse != Lapse::ByFlag && only_lists(&command) => "but it exits 0 in any case",
            _ if names_no_tests => "but the tests that it names are not there",
            _ if self.file_words.lack_what_it_needs(&command) && !is_set_up_in_package() => {
                "but its settings are missing"
            }
            _ if run.is_dead => "but its folder is missing, or its branch is not taken",
            _ if let Some(file) = unread => {
                return Some(format!("but {file} may enforce the same check"));
            }
            // Tests may fail on one system alone.
            _ if run.is_kept_on_other_legs && !run.runs_tests() => {
                "but the other legs of its matrix enforce it"
            }
            _ if run.job.is_some_and(|it| it.has_unread_checks) => {
                "but a workflow of another repository may enforce the same check"
            }
            _ if !is_meant => return None,
            _ if signs.is_advisory => "but it is openly advisory",
            _ if signs.is_probe => "but it may only be tried",
            _ if !run.is_strict && self.enforced.contains(&beside) => {
                "but the same tool is enforced beside it"
            }
            _ if is_for_output || run.is_listing_action => "but it may be run for its output",
            _ if run.is_aside() => "but its script is there for something else",
            _ if reports && run.job.is_some_and(|it| it.is_judged_later) => {
                "but a later job may judge its report"
            }
            _ => return None,
        };
        Some(doubt.to_owned())
    }
}
