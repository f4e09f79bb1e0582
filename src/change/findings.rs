//! The items that the crossed runs give, and their reason.

use std::collections::{HashMap, HashSet};

use super::blame::Blame;
use super::identity::identity;
use super::successors::Survivor;
use crate::report::codes::suite::TESTS_WEAKENED;
use crate::report::words::{counted, listed_names, shorten};
use crate::report::{Item, Ledger, Status, Tally};

pub struct Finding {
    /// The result of today that it takes the place of.
    index: Option<usize>,
    item: Item,
}

impl Finding {
    pub fn of_test(test: &Survivor<'_>, status: Status, why: &str, blame: &Blame<'_>) -> Self {
        let mut detail = why.to_owned();
        detail.extend((test.old.name != test.new.name).then(|| line("old name", &test.old.name)));
        if let Some(old) = &blame.old {
            detail += &line("old", old);
            detail += &line("new", blame.new.as_deref().unwrap_or("(none)"));
        }
        detail += &failure_of(&test.old);
        let mut item =
            test.new.clone().with_status(status).detail(detail).rule(Item::OLD_FORM_FAILS);
        if let Some((_, new)) = test.written {
            item.path.get_or_insert_with(|| new.file.path.as_str().into());
            item.line = item.line.or(new.test.line.try_into().ok());
        }
        Self { index: test.index, item }
    }

    /// For an old test that has no passing successor. `index` is today's result of its name.
    pub fn of_failure(old: &Item, index: Option<usize>, status: Status, why: &str) -> Self {
        let detail = why.to_owned() + &failure_of(old);
        Self { index, item: old.clone().with_status(status).detail(detail) }
    }

    pub fn of_file(name: &str, status: Status, why: &str) -> Self {
        Self { index: None, item: Item::new(name, status).path(name).detail(why) }
    }
}

fn failure_of(old: &Item) -> String {
    let failure = old.detail.as_deref().filter(|_| old.status.is_failure());
    failure.map(|text| line("the old test on the new code", text)).unwrap_or_default()
}

fn line(label: &str, text: &str) -> String {
    format!("\n{label}: {}", shorten(text.trim(), 300))
}

/// Several old tests may have become one, which gets the worst of their findings.
pub fn apply(mut findings: Vec<Finding>, tests: &mut Tally) {
    let mut seen = HashSet::new();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.item.status.weight()));
    findings.retain(|finding| seen.insert((finding.index, identity(&finding.item))));
    let (named, others): (Vec<_>, Vec<_>) = findings.into_iter().partition(|it| it.index.is_some());
    let mut named: HashMap<_, _> = named.into_iter().rev().map(|it| (it.index, it.item)).collect();
    let mut indexes = 0..;
    tests.revise(|item| {
        if let Some(finding) = named.remove(&indexes.next()) {
            *item = finding;
        }
    });
    for Finding { item, .. } in others {
        if item.passes_now() && tests.unnamed()[Status::Passed] > 0 {
            let mut counts = tests.counts().clone();
            counts.subtract(Status::Passed, 1);
            tests.settle(counts);
        }
        tests.add(item);
    }
}

/// Gives the reason for those that no `--allow` has excused.
pub fn conclude_weakened(ledger: &mut Ledger) {
    let weakened = ledger.items().iter().filter(|item| item.status == Status::Weakened);
    let names: Vec<_> = weakened.map(|item| &item.name).collect();
    if !names.is_empty() {
        let places = counted(names.len() as u64, "place");
        let message =
            format!("the tests demand less than they did, in {places}: {}", listed_names(names));
        ledger.raise(TESTS_WEAKENED.because(message));
    }
}
