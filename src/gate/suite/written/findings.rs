//! The items that the written tests add to a report.

use std::collections::HashSet;

use crate::inventory::{Cause, Condition, Test, TestFile};
use crate::report::codes::suite::NEVER_RAN;
use crate::report::words::listed_names;
use crate::report::{Item, Ledger, Status, Tally};

#[derive(Default)]
pub struct Findings {
    items: Vec<Item>,
    /// The skipped results that a finding stands for.
    replaced: HashSet<usize>,
    /// Where the tests with a finding are, so that none gets two.
    settled: HashSet<(String, usize)>,
    /// The passes of files that ran none of the tests which are written in them.
    pub hollow_passes: u64,
}

impl Findings {
    pub fn has(&self, file: &TestFile, test: &Test) -> bool {
        !self.settled.is_empty() && self.settled.contains(&(file.path.clone(), test.span.start))
    }

    pub fn replaces(&self, result: usize) -> bool {
        self.replaced.contains(&result)
    }

    pub fn add(&mut self, item: Item, replaced: &[usize]) {
        self.items.push(item);
        self.replaced.extend(replaced);
    }

    /// Adds the finding of a test, which takes the place of these results.
    pub fn add_for(&mut self, file: &TestFile, test: &Test, item: Item, replaced: &[usize]) {
        self.settled.insert((file.path.clone(), test.span.start));
        self.add(item, replaced);
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn has_missing(&self) -> bool {
        self.items.iter().any(|item| item.status == Status::Missing)
    }

    /// The tests that were removed for want of something, so that no runner counts them.
    pub fn removed_for_a_need(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.cause == Some(Cause::Need))
    }

    pub fn retain(&mut self, is_wanted: impl FnMut(&Item) -> bool) {
        self.items.retain(is_wanted);
    }

    pub fn take_replaced(&mut self, tests: &mut Tally) {
        let mut index = 0..;
        if !self.replaced.is_empty() {
            let (mut counts, mut items) = std::mem::take(tests).into_parts();
            items.retain(|_| index.next().is_some_and(|index| !self.replaced.contains(&index)));
            counts.subtract(Status::Skipped, self.replaced.len() as u64);
            *tests = items.into_iter().collect();
            tests.settle(counts);
        }
        // A runner may have counted these skips without naming them.
        let mut unnamed = tests.unnamed()[Status::Skipped];
        let is_counted = |item: &mut Item| {
            let is_counted = item.status == Status::Skipped && unnamed > 0;
            unnamed -= u64::from(is_counted);
            is_counted
        };
        self.items.extract_if(.., is_counted).for_each(|item| tests.name(item));
    }

    pub fn record(self, ledger: &mut Ledger) {
        let items: Vec<_> =
            self.items.into_iter().map(|item| excused_by_path(item, ledger)).collect();
        let missing = ledger.record_each(items);
        if !missing.is_empty() {
            let names = listed_names(&missing);
            ledger.raise(NEVER_RAN.because(format!("written, and never run: {names}")));
        }
    }
}

/// `--allow` takes the file of a written test, as well as its name.
fn excused_by_path(mut item: Item, ledger: &mut Ledger) -> Item {
    let name =
        std::mem::replace(&mut item.name, item.path.as_deref().unwrap_or_default().to_owned());
    ledger.excuse(&mut item);
    item.name = name;
    item
}

pub fn item(file: &TestFile, test: &Test, status: Status, why: &str) -> Item {
    Item::new(file.title(test), status).path(&file.path).line(test.line).detail(why)
}

/// A test that did not run, with the way to excuse it after this `cure`.
pub fn missing(item: Item, cure: &str) -> Item {
    // `--allow` would end the name at an `=`, and the shell at a quote.
    let name = item.name.replace(['=', '\''], "?");
    item.with_status(Status::Missing)
        .rule(NEVER_RAN.id)
        .help(format!("{cure}, or excuse it: --allow '{name}=REASON'"))
}

/// A condition, as the cause of a test's not running.
pub fn describe(condition: &Condition) -> String {
    match condition.reason.as_str() {
        "" => format!("it depends on `{}`", condition.question),
        reason => reason.to_owned(),
    }
}

pub fn skipped(file: &TestFile, test: &Test, condition: &Condition) -> Item {
    item(file, test, Status::Skipped, &describe(condition)).cause(condition.cause)
}
