//! The tests that a step has seen run, at the base commit or in an earlier try. None may be lost.

use std::collections::{BTreeMap, HashSet};

use super::State;
use crate::change::Baseline;
use crate::config::GateTable;
use crate::gate::Purpose;
use crate::pipeline::record::{Job, LostTest};
use crate::report::codes::suite::NEVER_RAN;
use crate::report::{Item, Ledger, Policy, Profile, Report, Status, Tally, Untrusted, Verdict};

const BASE: &str = "the base commit";

#[derive(Default)]
pub struct Suite {
    named: Vec<Item>,
    unnamed: u64,
    has_base: bool,
    /// The report of its latest run at the base commit, also if that did not load.
    base_run: Option<Report>,
    has_tries: bool,
    has_complete_try: bool,
}

impl Suite {
    /// A complete try was held against this suite, so it names all of it: as run, as renamed or
    /// as missing. Any other test run can only add to it. What a person has `excused` stays
    /// owed, so that every later report shows it, and no other loss takes its place.
    fn learn(&mut self, report: &Report, is_complete_try: bool, excused: &[LostTest]) {
        let never_ran = |item: &Item| item.rule.as_deref() == Some(NEVER_RAN.id);
        let mut dropped: HashSet<_> = self.named.iter().map(|item| item.name.clone()).collect();
        for item in report.items().iter().filter(|item| !never_ran(item)) {
            dropped.remove(&item.name);
        }
        if is_complete_try {
            (self.named, self.unnamed, self.has_complete_try) = (Vec::new(), 0, true);
        }
        let as_lost = |item: &Item| item.clone().with_status(Status::Missing);
        let is_owed = |item: &Item| match item.status {
            // A test that is only written is owed only if it ran before.
            _ if never_ran(item) && !dropped.contains(&item.name) => false,
            Status::Missing => true,
            Status::Allowed if excused.contains(&LostTest::of(None, &as_lost(item))) => true,
            status => status.is_decided() || item.passes_now(),
        };
        let counts = |status: Status| status.is_decided() || status == Status::Missing;
        let listed = report.items().iter().filter(|item| counts(item.status)).count() as u64;
        let mut seen: Vec<_> = report.items().iter().filter(|item| is_owed(item)).collect();
        let total = (report.counts().sum(counts).saturating_sub(listed) + seen.len() as u64)
            .max(self.named.len() as u64 + self.unnamed);
        seen.retain(|item| item.status.is_decided() || !Baseline::stands_in(&as_lost(item)));
        let identity = |item: &Item| (item.name.clone(), item.path.clone(), item.suite.clone());
        let known: HashSet<_> = self.named.iter().map(identity).collect();
        for item in seen.into_iter().filter(|item| !known.contains(&identity(item))) {
            let status = if item.status.is_decided() { item.status } else { Status::Passed };
            self.named.push(item.clone().with_status(status).detail("").rule(""));
        }
        self.unnamed = total.saturating_sub(self.named.len() as u64);
    }

    fn baseline(&self) -> Result<Baseline, Untrusted> {
        let name = match (self.has_base, self.has_tries) {
            (true, true) => format!("{BASE} or an earlier try"),
            (true, false) => BASE.to_owned(),
            (false, _) => "an earlier try".to_owned(),
        };
        let mut tests: Tally = self.named.iter().cloned().collect();
        tests.add_unnamed(Status::Passed, self.unnamed);
        let mut ledger = Ledger::new(Profile::RUN, Policy::default());
        ledger.record_all(tests);
        Baseline::new(name, ledger.close())
    }
}

impl State {
    /// The step's test suites, by name. A step that is one itself gives its own.
    pub(super) fn suites(&self, step: usize) -> Vec<(&String, &GateTable)> {
        self.step(step).gates().filter(|(_, gate)| gate.is_suite()).collect()
    }

    pub(super) fn learn_tests(&mut self, step: usize, report: &Report, job: Job) {
        let has_parts = self.step(step).purpose == Purpose::Checks;
        let is_base = job == Job::Survey || (has_parts && self.tree == self.begun.base.tree);
        let mut suites = self.suites(step);
        suites.retain(|(_, gate)| job != Job::Survey || gate.can_run_at_base());
        let names: Vec<_> = suites.into_iter().map(|(name, _)| name.clone()).collect();
        let excused = self.excused(step).into_iter();
        let excused: Vec<_> =
            excused.map(|(it, _)| LostTest { check: None, ..it.clone() }).collect();
        for name in names {
            let Some(report) = report.parts().get(&name).or((!has_parts).then_some(report)) else {
                continue;
            };
            let suite = self.steps[step].suites.entry(name).or_default();
            let is_complete_try = job != Job::Survey && report.verdict() != Verdict::Untrusted;
            suite.learn(report, is_complete_try, &excused);
            suite.has_tries |= job != Job::Survey;
            if is_base && !suite.has_base {
                suite.base_run = Some(report.clone());
            }
            suite.has_base |= is_base && Baseline::new(BASE.to_owned(), report.clone()).is_ok();
        }
    }

    /// Whether the step has a check whose tests at the base commit are not known yet.
    pub(super) fn has_unsurveyed_check(&self, step: usize) -> bool {
        let has_base =
            |name: &String| self.steps[step].suites.get(name).is_some_and(|s| s.has_base);
        self.step(step).checks.iter().any(|(name, gate)| gate.can_run_at_base() && !has_base(name))
    }

    pub fn base_runs(&self, step: usize) -> BTreeMap<String, Report> {
        let suites = self.steps[step].suites.iter();
        suites.filter_map(|(name, suite)| Some((name.clone(), suite.base_run.clone()?))).collect()
    }

    /// What each suite of the step is held against, or why its base could not be read.
    pub fn baselines(&self, step: usize) -> Vec<(String, Result<Baseline, Untrusted>)> {
        let progress = &self.steps[step];
        let survey = progress.survey.as_ref().map(|survey| &survey.report);
        let baselines = self.suites(step).into_iter().filter_map(|(name, gate)| {
            // This takes the place of the gate's own baseline, so it must have all of that.
            let suite = progress
                .suites
                .get(name)
                .filter(|suite| suite.has_complete_try || !gate.has_own_baseline())?;
            let baseline = match survey.and_then(|survey| survey.parts().get(name)) {
                Some(base) if !suite.has_base && self.tree != self.begun.base.tree => {
                    Baseline::new(BASE.to_owned(), base.clone())
                }
                _ => suite.baseline(),
            };
            Some((name.clone(), baseline))
        });
        baselines.collect()
    }
}
