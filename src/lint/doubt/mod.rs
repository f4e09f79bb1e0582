//! The lost statuses that may lose no failure, and so are only suspect: those of a check that CI
//! also enforces, of a run for a report, and of what is a check by its name alone.
//!
//! This takes the checks of the whole project, so they are gathered only if there is a finding.

mod checks;
mod subject;

use std::collections::{HashMap, HashSet};

use super::flow::{Output, StatusUse};
use super::parsed::Parsed;
use super::project::Project;
use super::reach::{Origin, Reach};
use super::rule::Lapse;
use checks::{Checks, Run, Target};
use subject::Subject;

/// The most strict runs of one tool that a lenient one is held against.
const MOST_GATES: usize = 64;

/// For each lost status, by its file and where its check starts, why it may lose no failure. With
/// no `reach`, every line counts as run.
pub fn about(
    lapses: &[(&str, (Lapse, usize))],
    files: &[&Parsed<'_>],
    project: &Project<'_>,
    reach: Option<&Reach<'_>>,
) -> Vec<Option<String>> {
    if lapses.is_empty() {
        return Vec::new();
    }
    let checks = Checks::of(files, project, reach);
    let gates = Gates::among(&checks, reach);
    let doubts = lapses.iter().map(|&(file, (lapse, at))| match checks.at(file, at) {
        Some(run) => gates.doubt(run, lapse),
        // It is a function of the script.
        None => (lapse == Lapse::Meant).then(|| "but it may have noted its own result".into()),
    });
    doubts.collect()
}

/// The runs whose failure fails a job.
struct Gates<'c> {
    checks: &'c Checks<'c>,
    /// By their tool, each with the run that leads to it.
    by_tool: HashMap<String, Vec<(Subject, &'c Run<'c>)>>,
    of_tests: Vec<&'c Run<'c>>,
    /// Whether any tests are run for no report, however strictly.
    has_plain_tests: bool,
}

impl<'c> Gates<'c> {
    fn among(checks: &'c Checks<'c>, reach: Option<&Reach<'_>>) -> Self {
        let origin = |run: &Run<'_>| reach?.origin(run.file, run.call.span.start);
        let lenient = checks.all().filter(|it| !it.is_strict).filter_map(origin);
        let lenient: HashSet<_> = lenient.map(Origin::place).collect();
        // What a lenient step leads to is not known to be enforced, unless a strict run names it.
        let counts = |run: &&Run<'_>| match reach {
            Some(reach) => origin(run).is_some_and(|it| !reach.is_below(it, &lenient)),
            None => run.job.is_some(),
        };
        let has_plain_tests =
            checks.all().any(|it| it.job.is_some() && !it.is_for_a_report && it.runs_tests());
        let mut gates =
            Self { checks, by_tool: HashMap::new(), of_tests: Vec::new(), has_plain_tests };
        for run in checks.all().filter(|it| it.is_strict).filter(counts) {
            let inner = checks.within(run).into_iter().filter(|it| it.1.is_strict).map(|it| it.0);
            for subject in inner.chain([Subject::of(&run.call, &run.folder)]) {
                gates.by_tool.entry(subject.tool.clone()).or_default().push((subject, run));
            }
            gates.of_tests.extend(run.runs_tests().then_some(run));
        }
        gates
    }

    fn doubt(&self, run: &Run<'_>, lapse: Lapse) -> Option<String> {
        let inner: Vec<_> = self.checks.within(run).into_iter().map(|it| it.0).collect();
        let own = Subject::of(&run.call, &run.folder);
        let reports = own.reports || inner.iter().any(|it| it.reports);
        // In `check | tee log || true`, pipefail would change nothing.
        let is_meant = lapse == Lapse::Meant || run.call.status == StatusUse::Dropped;
        let measures = own.measures || inner.iter().any(|it| it.measures);
        let gate_of = |subject: &Subject| {
            let gates = self.by_tool.get(&subject.tool)?.iter().take(MOST_GATES);
            let mut gates = gates.filter(|(_, gate)| {
                let is_beside = gate.file == run.file && (reports || run.keeps_output());
                (is_meant || is_beside || run.is_for_a_report) && !std::ptr::eq(*gate, run)
            });
            let is_second = reports || run.is_for_a_report || (is_meant && run.keeps_output());
            let covers = |(strict, gate): &&(Subject, &Run<'_>)| {
                (strict.covers(subject, is_second)
                    || (is_meant && measures && strict.folder == subject.folder))
                    && (is_second || gate.may_run_wherever(run))
                    && (!subject.is_of_tests || gate.may_share_system(run))
            };
            gates.find(covers).map(|it| it.1)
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
        // To save the output of tests is usual, and no sign that their failure is not wanted.
        let is_for_output = match run.runs_tests() {
            true => run.is_for_a_report && self.has_plain_tests,
            false => run.is_for_a_report || writes_file || run.call.output != Output::Shown,
        };
        let doubt = match self.checks.target(run) {
            Target::Empty => "but that script is missing, or runs nothing",
            _ if inner.is_empty() && run.is_a_guess(lapse) => {
                "but only its name says that it is a check"
            }
            _ if run.call.invocation().has("-bench --bench") => "but it is run for its benchmarks",
            _ if is_meant && (is_for_output || run.only_lists) => {
                "but it may be run for its output"
            }
            _ if is_meant && run.is_aside() => "but its script is there for something else",
            _ if is_meant && reports && run.job.is_some_and(|it| it.is_judged_later) => {
                "but a later job may judge its report"
            }
            _ => return None,
        };
        Some(doubt.to_owned())
    }
}
