//! The lost statuses that may lose no failure, and so are only suspect: those of a check that CI
//! also enforces, of a run for a report, and of what is a check by its name alone.
//!
//! This takes the checks of the whole project, so they are gathered only if there is a finding.

mod checks;
mod subject;

use std::collections::{HashMap, HashSet};

use super::items::Found;
use super::parsed::Parsed;
use super::project::Project;
use super::reach::{Origin, Reach};
use super::rule::Lapse;
use super::survey::{FileResult, Survey, set_aside};
use crate::report::Status;
use checks::{Checks, Run, Target};
use subject::Subject;

/// The most strict runs of one tool that a lenient one is held against.
const MOST_GATES: usize = 64;

/// With no `reach`, every line counts as run.
pub fn weigh(
    survey: &mut Survey,
    files: &[&Parsed<'_>],
    project: &Project<'_>,
    reach: Option<&Reach<'_>>,
) {
    let is_open = |it: &Found| it.item.status == Status::Failed && it.lapse.is_some();
    if !survey.files.values().flat_map(FileResult::findings).any(is_open) {
        return;
    }
    let checks = Checks::of(files, project, reach);
    let gates = Gates::among(&checks, reach);
    for (name, outcome) in &mut survey.files {
        let FileResult::Read { findings, .. } = outcome else { continue };
        for found in findings.iter_mut().filter(|it| is_open(it)) {
            let Some((lapse, at)) = found.lapse else { continue };
            if let Some(doubt) = checks.at(name, at).and_then(|run| gates.doubt(run, lapse)) {
                found.item.detail =
                    found.item.detail.take().map(|it| format!("{it}; {doubt}").into());
                set_aside(&mut found.item, Status::Suspect);
            }
        }
    }
}

/// The runs whose failure fails a job.
struct Gates<'c> {
    checks: &'c Checks<'c>,
    /// By their tool, each with the run that leads to it.
    by_tool: HashMap<String, Vec<(Subject, &'c Run<'c>)>>,
    of_tests: Vec<&'c Run<'c>>,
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
        let mut gates = Self { checks, by_tool: HashMap::new(), of_tests: Vec::new() };
        for run in checks.all().filter(|it| it.is_strict).filter(counts) {
            let inner = checks.within(run).into_iter().filter(|it| it.1.is_strict).map(|it| it.0);
            for subject in inner.chain([Subject::of(run, &run.folder)]) {
                gates.by_tool.entry(subject.tool.clone()).or_default().push((subject, run));
            }
            gates.of_tests.extend(run.runs_tests().then_some(run));
        }
        gates
    }

    fn doubt(&self, run: &Run<'_>, lapse: Lapse) -> Option<String> {
        let inner: Vec<_> = self.checks.within(run).into_iter().map(|it| it.0).collect();
        let own = Subject::of(run, &run.folder);
        let reports = own.reports || inner.iter().any(|it| it.reports);
        let is_meant = lapse == Lapse::Meant;
        let gate_of = |subject: &Subject| {
            let gates = self.by_tool.get(&subject.tool)?.iter().take(MOST_GATES);
            let mut gates = gates.filter(|(_, gate)| {
                let is_beside = gate.file == run.file && (reports || run.keeps_output());
                (is_meant || is_beside || run.is_for_a_report) && !std::ptr::eq(*gate, run)
            });
            let is_second = reports || run.is_for_a_report || (is_meant && run.keeps_output());
            let covers = |(strict, gate): &&(Subject, &Run<'_>)| {
                strict.covers(subject, is_second)
                    && (is_second || gate.may_run_as_early_as(run))
                    && (!subject.is_of_tests || gate.may_share_system(run))
            };
            gates.find(covers).map(|it| it.1)
        };
        let gate = gate_of(&own)
            .or_else(|| inner.iter().map(gate_of).collect::<Option<Vec<_>>>()?.pop())
            .or_else(|| {
                let measures = run.is_for_a_report && run.runs_tests();
                self.of_tests.iter().copied().find(|it| measures && !std::ptr::eq(*it, run))
            });
        if let Some(gate) = gate {
            return Some(format!("but {} may enforce the same check", gate.file));
        }
        let writes_data = own.writes_data || inner.iter().any(|it| it.writes_data);
        let doubt = match self.checks.target(run) {
            Target::Empty => "but that script is missing, or runs nothing",
            _ if inner.is_empty() && run.is_a_guess(lapse) => {
                "but only its name says that it is a check"
            }
            _ if is_meant && run.call.invocation().has("-bench --bench") => {
                "but it is run for its benchmarks"
            }
            _ if is_meant && !run.runs_tests() && (writes_data || run.is_for_a_report) => {
                "but it is run for its report"
            }
            _ if is_meant && reports && run.job.is_some_and(|it| it.is_judged_later) => {
                "but a later job may judge its report"
            }
            _ => return None,
        };
        Some(doubt.to_owned())
    }
}
