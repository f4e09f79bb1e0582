//! The named results of one session, for runners that say more about a test on later lines.

use std::collections::HashMap;
use std::hash::BuildHasher;

use crate::report::codes::suite::DRY_RUN;
use crate::report::words::clip;
use crate::report::{Counts, Item, KEPT_PER_STATUS, Status, Tally};
use crate::results::TestRun;

#[derive(Default)]
pub struct Tracker {
    items: Vec<Item>,
    /// The latest item of each name, by a hash so that no name is stored twice.
    latest: HashMap<u64, usize>,
    counts: Counts,
    /// The item that the next lines may describe.
    current: Option<usize>,
}

impl Tracker {
    /// One more test, even if its name is not new.
    pub fn add(&mut self, item: Item) {
        self.counts.add(item.status, 1);
        self.current = (self.counts[item.status] <= KEPT_PER_STATUS).then_some(self.items.len());
        if let Some(index) = self.current {
            self.latest.insert(self.latest.hasher().hash_one(&item.name), index);
            self.items.push(item);
        }
    }

    /// The last word on a test that may have been named before.
    pub fn restate(&mut self, item: Item) {
        let Some(index) = self.find(&item.name) else { return self.add(item) };
        self.counts.subtract(self.items[index].status, 1);
        self.counts.add(item.status, 1);
        self.items[index] = item;
        self.current = Some(index);
    }

    /// One of several tries of a test. A pass after a failure is flaky.
    pub fn attempt(&mut self, item: Item) {
        let has_failed = matches!(self.status_of(&item.name), Some(Status::Failed | Status::Flaky));
        let is_flaky = has_failed && item.status == Status::Passed;
        self.restate(if is_flaky { item.with_status(Status::Flaky) } else { item });
    }

    pub fn status_of(&self, name: &str) -> Option<Status> {
        self.find(name).map(|index| self.items[index].status)
    }

    fn find(&self, name: &str) -> Option<usize> {
        let index = *self.latest.get(&self.latest.hasher().hash_one(name))?;
        (self.items[index].name == name).then_some(index)
    }

    pub fn current(&self) -> Option<&Item> {
        self.items.get(self.current?)
    }

    /// The lines that follow are about this test, which was named before.
    pub fn revisit(&mut self, name: &str) {
        self.current = self.find(name);
    }

    /// The lines that follow are not about the test that was named last.
    pub fn move_on(&mut self) {
        self.current = None;
    }

    /// The first text that is not blank becomes the current test's detail.
    pub fn explain(&mut self, text: &str) {
        let Some(item) = self.current.map(|index| &mut self.items[index]) else { return };
        if item.detail.is_none() && !text.trim().is_empty() {
            item.detail = Some(clip(text.trim().to_owned()).into());
        }
    }

    /// The first place with a line becomes the current test's.
    pub fn locate(&mut self, (path, line): (&str, u32)) {
        let Some(item) = self.current.map(|index| &mut self.items[index]) else { return };
        if item.line.is_none() {
            *item = item.clone().path(path.trim_start_matches("./")).line(line);
        }
    }

    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    pub fn is_empty(&self) -> bool {
        self.counts.total() == 0
    }

    /// Whether a summary can be this session's. The message of a failure may hold one too.
    pub fn fit(&self, stated: &Counts) -> bool {
        self.counts.failures() <= stated.failures()
    }

    /// A test run with the counts that the runner stated, and the names that fit them.
    pub fn settle(self, source: &'static str, stated: Counts) -> TestRun {
        let mut tally: Tally = self.items.into_iter().collect();
        tally.settle(stated);
        TestRun { tally, ..TestRun::new(source) }
    }

    /// A test run of just these results.
    pub fn into_test_run(self, source: &'static str) -> TestRun {
        let counts = self.counts.clone();
        self.settle(source, counts)
    }

    /// The results of a session that has no summary, with the doubt that it stopped early.
    pub fn abandon(self, source: &'static str, planned: Option<u64>) -> TestRun {
        let is_blind = self.is_empty();
        let mut test_run = self.into_test_run(source);
        // Where no test is named, "0 of 9" would say more than is known.
        test_run.stopped_early(planned.filter(|_| !is_blind));
        test_run
    }
}

/// What a runner that was told only to list its tests comes to.
pub fn listed_only(source: &'static str) -> TestRun {
    let mut test_run = TestRun::new(source);
    test_run.raise(DRY_RUN.because(format!("{source} listed the tests and did not run them")));
    test_run
}
