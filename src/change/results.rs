//! What one run showed of each test.

use std::collections::{HashMap, HashSet};

use arcstr::ArcStr;

use super::baseline::fault;
use super::identity::{Identity, identity};
use super::mentions::Mentions;
use crate::process::LineReader;
use crate::report::codes::suite::NOT_LOADED;
use crate::report::{Item, Reason, Report, Status, Tally, Verdict, Weight};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TestResult {
    Passed,
    Failed,
    /// It was skipped, did not load or was not reached.
    Unknown,
}

pub struct Results {
    pub tests: Tally,
    /// Why the run does not say which tests there are.
    pub doubt: Option<String>,
    pub reasons: Vec<Reason>,
    pub mentions: Mentions,
    /// Of several results with one name, a failure.
    by_identity: HashMap<Identity, usize>,
    /// The Go packages that ran to their end, and named only their failures.
    failed_packages: HashSet<ArcStr>,
}

impl Results {
    pub fn of_tests(tests: Tally) -> Self {
        let mut by_identity = HashMap::new();
        let rank = |item: &Item| (has_failed(item), item.status.is_decided());
        for (index, item) in tests.items().iter().enumerate() {
            let known = by_identity.entry(identity(item)).or_insert(index);
            if rank(item) > rank(&tests.items()[*known]) {
                *known = index;
            }
        }
        // pytest passes a test of unittest whose subtests fail.
        for (index, item) in tests.items().iter().enumerate().filter(|it| has_failed(it.1)) {
            let (home, name) = identity(item);
            let end = [" (", " ["].iter().filter_map(|it| name.find(it)).min();
            if let Some(end) = end.filter(|_| name.contains(".py::")) {
                by_identity.entry((home, name[..end].to_owned())).and_modify(|it| *it = index);
            }
        }
        let (reasons, mentions, failed_packages) = Default::default();
        Self { tests, doubt: None, reasons, mentions, by_identity, failed_packages }
    }

    pub fn of_report(report: &Report, mut mentions: Mentions) -> Self {
        let mut tests: Tally = report.items().iter().cloned().collect();
        tests.settle(report.counts().clone());
        let details =
            report.items().iter().filter(|it| has_failed(it)).filter_map(|it| it.detail.as_deref());
        let doubts = report.reasons().iter().filter(|reason| reason.verdict == Verdict::Untrusted);
        let texts = details.chain(doubts.map(|reason| reason.message.as_str()));
        texts.flat_map(str::lines).for_each(|line| mentions.line(line));
        let (doubt, reasons) = (fault(report).map(String::from), report.reasons().to_vec());
        Self { doubt, reasons, mentions, ..Self::of_tests(tests) }
    }

    /// For a command that goes on after a failure. Without `-v`, Go then says nothing of the tests
    /// that passed beside it.
    pub fn with_silent_passes(mut self) -> Self {
        let packages = |status| {
            let items = self.tests.items().iter().filter(move |it| it.status == status);
            items.filter(|it| is_go_test(it)).filter_map(|it| it.suite.clone())
        };
        if !self.mentions.has_crashed {
            let verbose: HashSet<_> = packages(Status::Passed).collect();
            self.failed_packages =
                packages(Status::Failed).filter(|it| !verbose.contains(it)).collect();
        }
        self
    }

    pub fn index_of(&self, test: &Item) -> Option<usize> {
        self.by_identity.get(&identity(test)).copied()
    }

    pub fn get(&self, test: &Item) -> Option<&Item> {
        Some(&self.tests.items()[self.index_of(test)?])
    }

    /// Each once.
    pub fn failures(&self) -> impl Iterator<Item = &Item> {
        let items = self.tests.items().iter().enumerate().filter(|(_, item)| has_failed(item));
        items.filter(|(index, item)| self.index_of(item) == Some(*index)).map(|(_, item)| item)
    }

    /// `size` is how many tests a whole run has. A quiet runner names only those that fail.
    pub fn outcome(&self, test: &Item, size: u64) -> TestResult {
        let has_passed = |item: &Item| item.status.weight() == Weight::Evidence;
        match self.get(test) {
            Some(item) if has_failed(item) => TestResult::Failed,
            Some(item) if has_passed(item) => TestResult::Passed,
            Some(_) => TestResult::Unknown,
            None if is_go_test(test)
                && test.suite.as_ref().is_some_and(|it| self.failed_packages.contains(it)) =>
            {
                TestResult::Passed
            }
            None => {
                let package = test.suite.as_deref().map(|name| Item::new(name, Status::Passed));
                let unnamed = self.tests.unnamed();
                let is_among_unnamed = unnamed[Status::Passed] > 0
                    && unnamed.failures() == 0
                    && !self.is_cut_short(size);
                match is_among_unnamed
                    || package.is_some_and(|it| self.get(&it).is_some_and(has_passed))
                {
                    true => TestResult::Passed,
                    false => TestResult::Unknown,
                }
            }
        }
    }

    /// Whether tests may have been left untried, as after a failure that stops the runner.
    pub fn is_cut_short(&self, size: u64) -> bool {
        self.doubt.is_some() || (!self.reasons.is_empty() && self.tests.counts().decided() < size)
    }

    pub fn did_not_load(&self) -> bool {
        self.reasons.iter().any(|reason| reason.is(&NOT_LOADED))
    }
}

/// A function, and not one of its subtests.
fn is_go_test(item: &Item) -> bool {
    ["Test", "Example", "Fuzz"].iter().any(|it| item.name.starts_with(it))
        && item.name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// A test that ends its runner's process has failed too.
fn has_failed(item: &Item) -> bool {
    item.status.is_failure() || item.status == Status::Unfinished
}
