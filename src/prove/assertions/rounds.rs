//! Runs the suite with plants until each planted test has a result.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::suite::{Place, Suite};
use crate::inventory::{Assertion, TestId};
use crate::prove::lab::{EditedRun, Setup};
use crate::prove::planting::{Planter, Texts, named_in};
use crate::report::{Item, Status, Untrusted};

/// The most runs of one stage, and the most of them that may add no result.
const MOST_ROUNDS: usize = 30;
const MOST_IDLE_ROUNDS: usize = 6;
/// How often the tests that share results are parted, at two runs each.
const MOST_PARTINGS: usize = 3;

/// A failed assertion may leave a test waiting. A planted run gets this, and five green ones.
const PATIENCE: Duration = Duration::from_secs(60);

/// The results of one written test in one run.
#[derive(Clone, Copy, Default)]
pub struct Cases {
    pub passed: usize,
    pub failed: usize,
    /// The failures that fit no other planted test.
    failed_alone: usize,
    /// Skipped, or expected to fail.
    pub others: usize,
    /// Whether a result fits another test as well.
    pub is_ambiguous: bool,
}

impl Cases {
    pub fn all_passed(&self) -> bool {
        self.passed > 0 && self.failed + self.others == 0
    }
}

#[derive(Default)]
pub struct Sorted {
    pub failed: Vec<TestId>,
    /// They passed in every case that passes with no plant.
    pub passed: Vec<TestId>,
    /// Their results fit each other, and some failed. Either may be the one that passed.
    mixed: Vec<TestId>,
}

pub struct Rounds<'a, 'p> {
    pub planter: &'a mut Planter<'p>,
    pub suite: &'a Suite<'a>,
    /// What each test gave with no plant.
    pub unplanted: BTreeMap<TestId, Cases>,
    /// Whether the check was red in a run in which a planted test failed, and whether green.
    pub was_red: bool,
    pub was_green: bool,
    setup: Setup<'static>,
}

impl<'a, 'p> Rounds<'a, 'p> {
    /// Runs the suite with no plant, to learn which of the written tests pass.
    pub fn begin(
        planter: &'a mut Planter<'p>,
        suite: &'a Suite<'a>,
    ) -> Result<(Self, EditedRun), Untrusted> {
        let mut setup = Setup { names_tests: true, adds_flags: true, ..planter.setup() };
        let mut run = planter.run("naming the tests", suite.touched(), setup)?;
        if !run.outcome.is_green() {
            setup.adds_flags = false;
            run = planter.run("naming the tests, with no flag added", suite.touched(), setup)?;
        }
        setup.time_limit = setup.time_limit.min(PATIENCE + 5 * run.duration);
        let unplanted = cases(suite, &run, &[]);
        Ok((Self { planter, suite, unplanted, was_red: false, was_green: false, setup }, run))
    }

    pub fn run(&mut self, doing: &str, texts: Texts) -> Result<EditedRun, Untrusted> {
        self.planter.run(doing, texts, self.setup)
    }

    /// Whether a written test failed in it, and not just a file that does not load.
    pub fn has_failed_test(&self, run: &EditedRun) -> bool {
        cases(self.suite, run, &[]).values().any(|it| it.failed > 0)
    }

    /// A run may stop at a failure, so the tests that have a result are restored for the next. One
    /// that adds none did not compile, or crashed: its tests are tried in parts.
    pub fn sort(&mut self, tests: Vec<TestId>, place: Place) -> Result<Sorted, Untrusted> {
        let (mut sorted, mut batches, mut idle) = (Sorted::default(), vec![tests], 0);
        let mut partings = 0;
        for _ in 0..MOST_ROUNDS {
            batches.retain(|batch| !batch.is_empty());
            let Some(mut batch) = batches.pop().filter(|_| idle < MOST_IDLE_ROUNDS) else { break };
            let before = batch.len();
            let (run, found) = self.round(&batch, place)?;
            sorted.failed.extend(&found.failed);
            sorted.passed.extend(&found.passed);
            let told = [&found.failed, &found.passed, &found.mixed];
            batch.retain(|id| told.iter().all(|it| it.binary_search(id).is_err()));
            if !found.mixed.is_empty() && partings < MOST_PARTINGS {
                // Namesakes are mostly neighbours.
                let every_other =
                    |first| found.mixed.iter().copied().skip(first).step_by(2).collect();
                batches.splice(..0, [every_other(0), every_other(1)]);
                partings += 1;
            }
            if batch.len() < before {
                batches.push(batch);
                continue;
            }
            idle += 1;
            let path = |id: &TestId| self.suite.get(*id).0.path.as_str();
            let mut paths: Vec<_> = batch.iter().map(path).collect();
            paths.dedup();
            let named = named_in(&run, &paths);
            if (1..paths.len()).contains(&named.len()) {
                let (broken, rest) = batch.into_iter().partition(|id| named.contains(path(id)));
                batches.insert(0, broken);
                batches.push(rest);
            } else if batch.len() > 1 && !run.outcome.is_green() {
                batches.extend([batch.split_off(before / 2), batch]);
            }
        }
        Ok(sorted)
    }

    /// Plants only these tests, which passed among the other plants. Gives those
    /// with which the whole check is green: a late assertion may fail the run and not its test.
    pub fn confirm(&mut self, tests: Vec<TestId>, place: Place) -> Result<Sorted, Untrusted> {
        let (mut sorted, mut batches) = (Sorted::default(), vec![tests]);
        for _ in 0..2 * MOST_IDLE_ROUNDS {
            batches.retain(|batch| !batch.is_empty());
            let Some(mut batch) = batches.pop() else { break };
            let (run, found) = self.round(&batch, place)?;
            if run.outcome.is_green() && run.outcome.refused.is_none() {
                sorted.passed.extend(found.passed);
            } else if !found.failed.is_empty() {
                batch.retain(|id| !found.failed.contains(id));
                batches.push(batch);
            } else if batch.len() > 1 {
                batches.extend([batch.split_off(batch.len() / 2), batch]);
            }
            sorted.failed.extend(found.failed);
        }
        Ok(sorted)
    }

    /// Each list that it gives is in order.
    fn round(&mut self, batch: &[TestId], place: Place) -> Result<(EditedRun, Sorted), Untrusted> {
        let doing = match place {
            Place::OwnAssertions => "making assertions fail",
            Place::AllAssertions => "making the helpers' assertions fail",
            Place::FirstLine => "making tests fail at their first line",
        };
        let run = self.run(doing, self.suite.planted(batch, place))?;
        let (now, mut found) = (cases(self.suite, &run, batch), Sorted::default());
        for id in batch {
            let Some((now, before)) = now.get(id).zip(self.unplanted.get(id)) else { continue };
            if now.failed_alone > 0 || now.failed >= before.passed {
                found.failed.push(*id);
            } else if now.failed > 0 {
                found.mixed.push(*id);
            } else if now.passed >= before.passed {
                found.passed.push(*id);
            }
        }
        self.was_red |= !found.failed.is_empty() && !run.outcome.is_green();
        self.was_green |= !found.failed.is_empty() && run.outcome.is_green();
        found.failed.sort_unstable();
        found.passed.sort_unstable();
        found.mixed.sort_unstable();
        Ok((run, found))
    }
}

/// How many passes no written test explains: doctests, and tests of a macro or a generated file.
pub fn unwritten_passes(suite: &Suite<'_>, run: &EditedRun) -> usize {
    let of_run = |results: &[Item]| {
        let found = suite.written.match_results(results).into_iter().zip(results);
        found.filter(|(found, it)| found.tests.is_empty() && it.status == Status::Passed).count()
    };
    run.evidence.test_runs().map(|it| of_run(it.tally.items())).sum()
}

pub fn cases(suite: &Suite<'_>, run: &EditedRun, planted: &[TestId]) -> BTreeMap<TestId, Cases> {
    let planted: BTreeSet<_> = planted.iter().collect();
    let mut all = BTreeMap::<_, Cases>::new();
    for results in run.evidence.test_runs().map(|it| it.tally.items()) {
        // AVA puts a failure's message right after the title.
        let mut results = results.to_vec();
        for result in &mut results {
            let title = result.name.strip_suffix(Assertion::planted_message());
            result.name.truncate(title.map_or(result.name.len(), |it| it.trim_end().len()));
        }
        for (found, result) in suite.written.match_results(&results).iter().zip(&results) {
            crate::debug!("{} {}: {} written tests", result.status, result.name, found.tests.len());
            let is_alone = found.tests.iter().filter(|id| planted.contains(id)).count() == 1;
            for id in &found.tests {
                let cases = all.entry(*id).or_default();
                cases.is_ambiguous |= found.tests.len() > 1;
                match result.status {
                    Status::Passed => cases.passed += 1,
                    Status::Failed | Status::Errored | Status::Flaky => {
                        cases.failed += 1;
                        cases.failed_alone += usize::from(is_alone);
                    }
                    _ => cases.others += 1,
                }
            }
        }
    }
    all
}
