//! The tests of an earlier run and of today's, by name.
//!
//! Plain `go test` gives one result for a package, and names only the tests that fail. The source
//! then says which tests a package stands for.

use std::borrow::Cow;
use std::collections::HashSet;

use super::diff::Change;
use super::file::Age;
use super::sources::{Sources, Written};
use crate::inventory::{Cause, Language, Standing};
use crate::report::{Item, Status, Untrusted};

pub struct Roster<'a> {
    pub change: &'a Change,
    pub before: Cow<'a, [Item]>,
    /// Today's results, and after them those that only the source names.
    pub now: Cow<'a, [Item]>,
}

impl<'a> Roster<'a> {
    /// `is_partial` says that the command may leave out tests of a package.
    pub fn new(
        change: &'a Change,
        before: &'a [Item],
        now: &'a [Item],
        is_partial: bool,
    ) -> Result<Self, Untrusted> {
        let mut roster = Self { change, before: before.into(), now: now.into() };
        let may_differ = change.test_side().any(|(_, file)| file.name.ends_with(".go"))
            || before.iter().any(|it| it.suite.is_some());
        if !may_differ || !before.iter().chain(now).any(may_be_package) {
            return Ok(roster);
        }
        let sources = change.sources()?;
        let passed = |age, results| tests_of_passed_packages(sources, age, results).next();
        if passed(Age::Old, before).or(passed(Age::New, now)).is_none() {
            return Ok(roster);
        }
        let mut old = implied(sources, Age::Old, before);
        // One under a condition may not have run.
        old.retain(|it| !is_partial && it.test.conditions.is_empty());
        let new = implied(sources, Age::New, now);
        let [spelt_out, quiet] = [&old, &new]
            .map(|tests| tests.iter().map(|it| it.file.module.as_str()).collect::<HashSet<_>>());
        roster.before.to_mut().retain(|it| match it.suite.as_deref() {
            Some(package) => !(quiet.contains(package) && it.name.contains('/')),
            None => !spelt_out.contains(it.name.as_str()),
        });
        roster.before.to_mut().extend(old.iter().map(result));
        roster.now.to_mut().extend(new.iter().map(result));
        Ok(roster)
    }
}

/// The written tests of the packages that have one result for all.
pub fn tests_of_passed_packages<'a>(
    sources: &'a Sources,
    age: Age,
    results: &'a [Item],
) -> impl Iterator<Item = Written<'a>> {
    let packages = results.iter().filter(|it| may_be_package(it));
    tests_in(sources, age, packages.map(|it| it.name.as_str()).collect())
}

/// The tests that these results do not name, in the packages that passed or have a failure.
fn implied<'a>(sources: &'a Sources, age: Age, results: &'a [Item]) -> Vec<Written<'a>> {
    let named = results.iter().filter_map(|it| Some((it.suite.as_deref()?, it.name.as_str())));
    let mut named: HashSet<_> = named.collect();
    let failures = results.iter().filter(|it| it.status.is_failure());
    let failed = tests_in(sources, age, failures.filter_map(|it| it.suite.as_deref()).collect());
    let tests = tests_of_passed_packages(sources, age, results).chain(failed);
    tests.filter(|it| named.insert((&it.file.module, &it.test.name.text))).collect()
}

fn tests_in<'a>(
    sources: &'a Sources,
    age: Age,
    packages: HashSet<&'a str>,
) -> impl Iterator<Item = Written<'a>> {
    sources.tests(age).filter(move |it| {
        it.file.language == Language::Go
            && it.test.standing == Standing::Direct
            && packages.contains(it.file.module.as_str())
    })
}

fn may_be_package(result: &Item) -> bool {
    result.status == Status::Passed && result.suite.is_none() && result.path.is_none()
}

fn result(Written { file, test }: &Written<'_>) -> Item {
    let is_skipped = test.conditions.iter().any(|it| it.cause == Cause::Deliberate);
    let mut item =
        Item::new(&test.name.text, if is_skipped { Status::Skipped } else { Status::Passed });
    item.suite = Some(file.module.as_str().into());
    item
}
