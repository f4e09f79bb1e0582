//! Runs the rules on a text, for the tests of each rule.

use super::{Premise, Rule};
use crate::lint::kind::FileKind;
use crate::lint::parsed::Parsed;
use crate::lint::{host, items};
use crate::syntax::Text;

pub const WORKFLOW: &str = ".github/workflows/ci.yml";

/// The rules that fire, once for each finding. Of those that are off, only `rule` is applied.
fn fired(rule: &'static Rule, file: &str, text: &str) -> Vec<String> {
    let kind = FileKind::by_name(file, false).unwrap();
    let parsed = Parsed::of(kind, Text { name: file, text }).expect(text).unwrap();
    let facts = host::read(&parsed, &Default::default()).expect(text).unwrap();
    let rules: Vec<_> = super::all().filter(|it| it.is_default || it.id == rule.id).collect();
    let findings = items::lint(file, text, &facts, &rules).findings.into_iter();
    findings
        .filter(|it| it.premise != Premise::CiDropsRewrites)
        .map(|it| it.item.rule.unwrap().to_string())
        .collect()
}

/// Each faulty text has one finding, of this rule, and each honest one has none at all.
#[track_caller]
pub fn twins(
    rule: &'static Rule,
    host: impl Fn(&str) -> (&'static str, String),
    faulty: &[&str],
    honest: &[&str],
) {
    let wanted =
        faulty.iter().map(|it| (it, vec![rule.id])).chain(honest.iter().map(|it| (it, vec![])));
    let wrong = wanted.filter_map(|(code, wanted)| {
        let (file, text) = host(code);
        let fired = fired(rule, file, &text);
        (fired != wanted).then(|| format!("{fired:?}, not {wanted:?}, in: {code}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

pub fn file(name: &'static str) -> impl Fn(&str) -> (&'static str, String) {
    move |text| (name, format!("{text}\n"))
}

/// A script with no options.
pub fn script(code: &str) -> (&'static str, String) {
    ("ci/run.sh", format!("#!/bin/bash\n{code}\n"))
}

/// A script with `set -e`.
pub fn errexit(code: &str) -> (&'static str, String) {
    script(&format!("set -e\n{code}"))
}

/// The jobs of a workflow for pull requests, a line each, after a job `unit` that runs tests.
pub fn jobs(jobs: &str) -> (&'static str, String) {
    let jobs = jobs.replace('\n', "\n  ");
    (WORKFLOW, format!("on: pull_request\njobs:\n  unit: {{steps: [run: pytest]}}\n  {jobs}\n"))
}

/// The steps of a job on Linux, a line each.
pub fn steps(steps: &str) -> (&'static str, String) {
    jobs(&format!(
        "main:\n  runs-on: ubuntu-latest\n  steps:\n  - {}",
        steps.replace('\n', "\n  - ")
    ))
}

#[test]
fn each_example_is_found_and_its_fix_is_clean() {
    // `never-run` needs a whole project.
    for rule in super::all().filter(|rule| rule.id != super::NEVER_RUN.id) {
        let example = &rule.example;
        twins(rule, file(example.file), &[example.faulty], &[example.fixed]);
    }
}

#[test]
fn no_rule_has_the_name_of_a_reason_code() {
    assert!(crate::report::codes::all().all(|code| super::find(code.id).is_none()));
}
