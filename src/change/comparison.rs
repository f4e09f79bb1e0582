//! One suite, held against the base of a change.

use std::sync::Arc;
use std::time::Duration;

use super::baseline::{Baseline, refusal};
use super::copies::{Copies, Layout, Suite};
use super::crossed::Crossed;
use super::diff::Change;
use super::file::{Age, File};
use super::findings;
use super::fitted::fitted_code;
use super::kept::KeptRun;
use super::mentions::Mentions;
use super::results::{Results, TestResult};
use super::rewrites::Rewrites;
use super::roster::Roster;
use super::rounds::{Round, run_old_tests};
use super::side::FileRole;
use crate::inventory::Role;
use crate::process::Context;
use crate::report::codes::suite::{NO_RESULTS, UNTESTED_CHANGE};
use crate::report::words::listed;
use crate::report::{Explanation, Ledger, Report, Status, Tally, Untrusted, Weight};
use crate::tree::scratch::Needs;

/// A change to judge, as whoever found it hands it to a suite.
#[derive(Clone)]
pub struct Against {
    pub change: Arc<Change>,
    /// The suite's run at the base, where the caller has one.
    pub base_run: Option<Report>,
    /// Why the runs in a copy may write outside it.
    pub unconfined: Option<Explanation>,
}

pub struct Comparison<'a> {
    pub against: &'a Against,
    pub suite: &'a dyn Suite,
    pub context: &'a Context,
    /// How long the user's own run took.
    pub took: Duration,
    /// Whether a change to the source that no test demands is red.
    pub needs_test: bool,
}

impl Comparison<'_> {
    /// Marks among today's `tests` those that are lost, weakened or suspect. `owed` takes the place
    /// of the base's tests as those that may not be lost. Gives the baseline that was used.
    pub fn mark(
        &self,
        owed: Option<&Baseline>,
        tests: &mut Tally,
        ledger: &mut Ledger,
    ) -> Option<Baseline> {
        if !Baseline::can_compare(ledger) {
            return None;
        }
        let (change, now) = (&*self.against.change, Results::of_tests(tests.clone()));
        let needs = Needs::stated(self.against.unconfined.as_ref(), ledger);
        let copies = Copies::new(change, self.context, self.suite, needs, self.took);
        let (base, rounds, baseline) = ledger.ok_or_record(self.look_back(&copies, &now))?;
        let (today, is_partial) = (now.tests.items(), self.suite.is_partial());
        let owed = owed.unwrap_or(&baseline);
        let roster = ledger.ok_or_record(Roster::new(change, owed.items(), today, is_partial))?;
        owed.mark_losses(tests, Some(&roster), ledger);

        let roster =
            &ledger.ok_or_record(Roster::new(change, baseline.items(), today, is_partial))?;
        ledger.ok_or_record(
            Rewrites { copies: &copies, base: &base, roster, rounds: &rounds }.mark(tests),
        );
        let crossed = Crossed { copies: &copies, base: &base, now: &now, roster, rounds: &rounds };
        findings::apply(ledger.ok_or_record(crossed.findings()).unwrap_or_default(), tests);
        ledger.ok_or_record(fitted_code(change)).into_iter().flatten().for_each(|it| tests.add(it));
        let is_tested = ledger.is_in_doubt() || !change.touches(FileRole::Source);
        let is_tested = if is_tested { Ok(true) } else { self.is_demanded(&copies, &base, &now) };
        if ledger.ok_or_record(is_tested) == Some(false) {
            let message = format!(
                "source changed, and no test that passes now fails on the code of {}",
                change.name
            );
            let passing = added(&base, &now, |status| status.weight() == Weight::Evidence);
            match self.needs_test {
                true => ledger.raise(UNTESTED_CHANGE.because(message)),
                false if passing.is_empty() => ledger.note(message),
                false => ledger.notice(format!("{message}, not even what is new: {passing}")),
            }
        }
        let idle = added(&base, &now, |status| matches!(status, Status::Skipped | Status::Xfailed));
        if !idle.is_empty() {
            ledger.notice(format!("new, and skipped or expected to fail: {idle}"));
        }
        Some(owed.clone())
    }

    /// The base's run, the old tests on the new code, and the tests that may not be lost.
    fn look_back(
        &self,
        copies: &Copies<'_>,
        now: &Results,
    ) -> Result<(Results, Vec<Round>, Baseline), Untrusted> {
        let change = copies.change;
        let base = self.base_run(copies)?;
        if let Some(doubt) = &base.doubt
            && !base.did_not_load()
            && !did_not_compile(change, &base)?
        {
            return Err(refusal(&change.name, doubt));
        }
        // Where no code changed, the old tests on the new code are the base.
        let is_settled =
            !change.touches_code() && base.doubt.is_none() && base.tests.counts().failures() == 0;
        let rounds = match change.touches_tests() && !is_settled {
            true => run_old_tests(copies, base.tests.counts().decided())?,
            false => Vec::new(),
        };
        let mut tests = base.tests.clone();
        if let Some(doubt) = &base.doubt {
            // Written first, the tests need the new code. What they are shows there.
            let old_tests = rounds.first().map_or(now, |round| &round.results);
            if old_tests.doubt.is_some() {
                return Err(refusal(&change.name, doubt));
            }
            let known = base.tests.items().iter().filter(|it| it.status.is_decided());
            let lost = known.filter(|it| old_tests.get(it).is_none() && !it.status.is_failure());
            tests = old_tests.tests.clone();
            lost.for_each(|item| tests.add(item.clone()));
        }
        let baseline = Baseline::of_tests(change.name.clone(), tests);
        Ok((base, rounds, baseline))
    }

    fn base_run(&self, copies: &Copies<'_>) -> Result<Results, Untrusted> {
        if let Some(report) = &self.against.base_run {
            return Ok(Results::of_report(report, Mentions::default()));
        }
        // A run that may write anywhere can go otherwise than one that may not.
        let command = format!("{} {}", self.suite.describe(), self.against.unconfined.is_some());
        let kept = KeptRun::of(self.context, copies.change, &command)?;
        if let Some(report) = kept.as_ref().and_then(|kept| kept.load(self.context)) {
            crate::debug!("the run at {} was kept", copies.change.name);
            return Ok(Results::of_report(&report, Mentions::default()));
        }
        let (report, mentions) = copies.run_base()?;
        let results = Results::of_report(&report, mentions);
        if let Some(kept) = kept.filter(|_| results.doubt.is_none() || results.did_not_load()) {
            kept.save(&report);
        }
        Ok(results)
    }

    /// Whether some test that passes now fails, or does not load, on the old code.
    fn is_demanded(
        &self,
        copies: &Copies<'_>,
        base: &Results,
        now: &Results,
    ) -> Result<bool, Untrusted> {
        if has_tested_new_module(copies.change, now)? {
            return Ok(true);
        }
        let demands = |results: &Results| {
            results.doubt.is_some()
                || results.tests.counts().failures() > now.tests.counts().failures()
                || results.failures().any(|test| now.outcome(test, 0) == TestResult::Passed)
        };
        let layout = Layout::new(Age::Old, Age::New);
        let at_first = match copies.change.touches_tests() {
            true => demands(&*copies.run(&layout)?),
            false => demands(base),
        };
        Ok(at_first && (!self.needs_test || demands(&copies.run_again(&layout)?)))
    }
}

/// Whether a compiler that runs before the test runner stopped at a line of the base's tests.
fn did_not_compile(change: &Change, base: &Results) -> Result<bool, Untrusted> {
    if !base.reasons.iter().any(|reason| reason.is(&NO_RESULTS)) {
        return Ok(false);
    }
    let mut files = change.sources()?.inventory(Age::Old).files.iter();
    Ok(files.any(|it| it.role == Role::Tests && !base.mentions.lines_of(&it.path).is_empty()))
}

/// The inline tests of a new file cannot be run on the old code, which lacks their module.
fn has_tested_new_module(change: &Change, now: &Results) -> Result<bool, Untrusted> {
    let is_new_module = |file: &File| {
        file.is_new && file.code == Some(FileRole::Source) && file.tests == Some(FileRole::Tests)
    };
    if !change.files.iter().any(is_new_module) {
        return Ok(false);
    }
    let tests = now.tests.items();
    let mut written = change.sources()?.tests_of(Age::New, tests).into_iter().zip(tests);
    Ok(written.any(|(written, test)| {
        let file = written.and_then(|it| change.file(&it.file.path));
        file.is_some_and(is_new_module) && now.outcome(test, 0) == TestResult::Passed
    }))
}

/// The names of today's tests of some statuses that the base lacks, if the suite has grown by any.
fn added(base: &Results, now: &Results, is_wanted: fn(Status) -> bool) -> String {
    let has_grown = base.doubt.is_none()
        && base.tests.unnamed().sum(is_wanted) == 0
        && now.tests.counts().sum(is_wanted) > base.tests.counts().sum(is_wanted);
    let tests = now.tests.items().iter().filter(|test| has_grown && is_wanted(test.status));
    listed(tests.filter(|test| base.get(test).is_none()).map(|test| &test.name))
}
