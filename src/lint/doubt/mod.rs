//! The lost statuses that may lose no failure, and so are only suspect: those of a check that CI
//! also enforces, of a run for a report, and of what is a check by its name alone.
//!
//! This takes the checks of the whole project, so they are gathered only if there is a finding.

mod checks;
mod dead;
mod needs;
mod subject;
mod tools;
mod unread;

use std::collections::{HashMap, HashSet};

use super::flow::{Output, StatusUse};
use super::parsed::Parsed;
use super::project::Project;
use super::reach::{Origin, Reach};
use super::rule::Lapse;
use checks::{Checks, Run, Target};
use needs::Tree;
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
    paths: &[String],
    reach: Option<&Reach<'_>>,
) -> Vec<Option<String>> {
    if lapses.is_empty() {
        return Vec::new();
    }
    let tree = Tree::of(project, paths);
    let checks = Checks::of(files, project, &tree, reach);
    let mut gates = Gates::among(&checks, project, &tree, reach);
    unreadable.iter().for_each(|path| gates.unread.add(path, project));
    let doubts = lapses.iter().map(|&(file, (lapse, at))| match checks.at(file, at) {
        _ if lapse == Lapse::OfOtherWork => Some("but it is not seen to be a check".into()),
        Some(run) => gates.doubt(run, lapse),
        // It is a function of the script.
        None => (lapse == Lapse::Meant).then(|| "but it may have noted its own result".into()),
    });
    doubts.collect()
}

/// The runs whose failure fails a job.
struct Gates<'c> {
    checks: &'c Checks<'c>,
    tree: &'c Tree<'c>,
    /// By their tool, each with the run that leads to it.
    by_tool: HashMap<String, Vec<(Subject, &'c Run<'c>)>>,
    of_tests: Vec<&'c Run<'c>>,
    unread: Unread,
    /// Whether any tests are run for no report, however strictly.
    has_plain_tests: bool,
}

impl<'c> Gates<'c> {
    fn among(
        checks: &'c Checks<'c>,
        project: &'c Project<'c>,
        tree: &'c Tree<'c>,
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
        let (by_tool, of_tests, unread) = Default::default();
        let mut gates = Self { checks, tree, by_tool, of_tests, unread, has_plain_tests };
        for run in runs().filter(|it| it.is_strict).filter(counts) {
            let inner = checks.within(run).into_iter().filter(|it| it.1.is_strict).map(|it| it.0);
            for subject in inner.chain(Subject::all_of(&run.call, &run.folder)) {
                let subject = tree.placed(subject);
                gates.by_tool.entry(subject.tool.clone()).or_default().push((subject, run));
            }
            gates.of_tests.extend(run.runs_tests().then_some(run));
            if matches!(checks.target(run), Target::Unknown) {
                gates.unread.add_recipes(run, project);
            }
        }
        gates
    }

    fn doubt(&self, run: &Run<'c>, lapse: Lapse) -> Option<String> {
        let own = self.tree.placed(Subject::of(&run.call, &run.folder));
        let within = self.checks.within(run);
        let lacks = within
            .iter()
            .map(|(subject, it)| self.tree.lack(&it.call.invocation(), subject, it.is_placed));
        let lack = self
            .tree
            .lack(&run.call.invocation(), &own, run.is_placed)
            .or_else(|| lacks.collect::<Option<Vec<_>>>()?.pop());
        let within = within.into_iter().filter(|it| !it.1.is_a_guess(Lapse::Meant, false));
        let inner: Vec<_> = within.map(|it| it.0).collect();
        let reports = own.reports || inner.iter().any(|it| it.reports);
        // In `check | tee log || true`, pipefail would change nothing.
        let is_meant =
            lapse != Lapse::Accidental || run.call.status == StatusUse::Dropped || run.is_let_fail;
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
        let command = run.call.invocation();
        let unread = (self.unread.naming(&own)).or_else(|| {
            inner.iter().map(|it| self.unread.naming(it)).collect::<Option<Vec<_>>>()?.pop()
        });
        // To save the output of tests is usual, and no sign that their failure is not wanted.
        let is_for_output = match run.runs_tests() {
            true => {
                (run.is_for_a_report && self.has_plain_tests)
                    || (run.keeps_output() && run.gives_outputs)
            }
            false => {
                run.is_for_a_report
                    || writes_file
                    || run.call.output != Output::Shown
                    || run.job.is_some_and(|it| it.commits)
            }
        };
        let can_refuse = self.tree.can_refuse(&run.call.invocation(), &own) == Some(true);
        let doubt = match self.checks.target(run) {
            Target::Empty => "but that script is missing, or runs nothing",
            _ if inner.is_empty() && run.is_a_guess(lapse, can_refuse) => {
                "but only its name says that it is a check"
            }
            _ if command.has("-bench --bench") => "but it is run for its benchmarks",
            _ if lapse != Lapse::ByFlag && only_lists(&command) => "but it exits 0 in any case",
            _ if let Some(lack) = lack => lack,
            _ if run.is_dead => "but a file or folder is missing on the way to it",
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
            _ if run.is_probe => "but it may only be tried",
            _ if is_for_output || run.is_listing_action => "but it may be run for its output",
            _ if run.is_aside() => "but its script is there for something else",
            _ if (reports || run.runs_tests()) && run.is_judged_later
                || reports && run.precedes_code =>
            {
                "but a later step or job may judge its report"
            }
            _ => return None,
        };
        Some(doubt.to_owned())
    }
}
