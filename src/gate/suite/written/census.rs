//! `--census`: every written test must have run somewhere in the results.

use std::collections::HashSet;

use super::findings::{Findings, describe, item, missing, skipped};
use super::loaded::add_dead;
use super::outcomes::{FileOutcome, Outcomes, TestOutcome};
use super::run::Seen;
use crate::inventory::{
    Cause, Condition, Doctests, Language, Match, Role, Standing, Test, names_suite,
};
use crate::process::Context;
use crate::report::codes::suite::NO_CENSUS;
use crate::report::words::{counted, listed};
use crate::report::{Item, Ledger, Reason, Status, Tally};

pub fn take(
    context: &Context,
    outcomes: &Outcomes<'_>,
    tests: &Tally,
    seen: &Seen,
    findings: &mut Findings,
    ledger: &mut Ledger,
) {
    for unreadable in &outcomes.inventory.unreadable {
        let item = Item::new(&unreadable.path, Status::Unreadable).path(&unreadable.path);
        if !is_allowed(&unreadable.path, ledger) {
            let help = format!(
                "correct it, or leave it out of the census: --allow '{}=REASON'",
                unreadable.path
            );
            ledger.raise(unreadable.reason.clone().help(help));
            ledger.record(item);
        } else {
            ledger.record(item.with_status(Status::Skipped));
        }
    }
    if let Some(reason) = obstacle(outcomes, tests, seen) {
        return ledger.raise(reason);
    }
    let (mut doctests, mut matched, mut has_homeless) = (Doctests::new(context), 0, false);
    for (found, result) in outcomes.matches.iter().zip(outcomes.results) {
        if !found.tests.is_empty() || doctests.explain(result) {
            matched += 1;
        } else {
            crate::debug!("no written test is found for the result {}", result.name);
            has_homeless |= found.files.is_empty();
        }
    }
    ledger.measure("census.written", outcomes.inventory.tests().count());
    ledger.measure("census.results", outcomes.results.len());
    ledger.measure("census.matched", matched);
    if has_homeless && let Some(reason) = misfit(outcomes, matched) {
        return ledger.raise(reason);
    }
    let census = Census { outcomes, holding: holding(outcomes), has_homeless };
    for file in outcomes.files.iter().filter(|it| it.file.role == Role::Tests && !it.is_counted) {
        census.judge(file, findings, ledger);
    }
    if !findings.has_missing() && may_hide_a_missing_test(outcomes, tests, seen) {
        let message = "the console names only files, and not the tests of them that did not run";
        ledger.raise(NO_CENSUS.because(message));
    }
}

/// Why results that have names are not those of the written tests.
fn misfit(outcomes: &Outcomes<'_>, matched: usize) -> Option<Reason> {
    let counts_assertions = |it: &&FileOutcome<'_>| {
        it.file.runner == Some("tape") && !it.tests.is_empty() && !it.is_counted
    };
    let message = match outcomes.files.iter().find(counts_assertions) {
        Some(file) => format!("tape names assertions, and not the tests of {}", file.file.path),
        None if matched == 0 && !outcomes.files.iter().any(|it| it.is_loaded) => {
            "no result is of a test that is written below the working directory".to_owned()
        }
        None => return None,
    };
    Some(
        NO_CENSUS
            .because(message)
            .help("take no census of this suite, or run it in its own folder"),
    )
}

/// Whether a file that counts as run had a test left out, or skipped for what may be a need.
fn may_hide_a_missing_test(outcomes: &Outcomes<'_>, tests: &Tally, seen: &Seen) -> bool {
    let counted = outcomes.files.iter().filter(|it| it.is_counted).flat_map(|it| &it.tests);
    let mut conditions = counted.filter(|it| !it.has_run).flat_map(|it| &it.test.conditions);
    let has_unnamed_skips = tests.unnamed()[Status::Skipped] > 0;
    !seen.counted.is_empty()
        && (seen.has_deselected || (has_unnamed_skips && conditions.any(|it| it.cause.is_need())))
}

fn is_allowed(name: &str, ledger: &Ledger) -> bool {
    ledger.policy().allow.iter().any(|allowance| allowance.covers(name))
}

/// Why no test can be called missing.
fn obstacle(outcomes: &Outcomes<'_>, tests: &Tally, seen: &Seen) -> Option<Reason> {
    let unnamed = tests.unnamed().decided();
    let is_package = |(found, result): (&Match, &Item)| {
        let is_go =
            found.files.first().is_some_and(|at| outcomes.files[*at].file.language == Language::Go);
        is_go
            && found.tests.is_empty()
            && result.status == Status::Passed
            && result.suite.is_none()
            && !result.name.contains("::")
    };
    if tests.overflow().total() > 0 {
        let message =
            format!("{} results are more than can be kept by name", tests.counts().total());
        Some(
            NO_CENSUS
                .because(message)
                .help("take a census of each part of the project, in its own folder"),
        )
    } else if unnamed > 0 && (seen.counted.is_empty() || !seen.nameless.is_empty()) {
        let of = if seen.nameless.is_empty() {
            String::new()
        } else {
            format!(" of {}", listed(&seen.nameless))
        };
        Some(NO_CENSUS.because(format!(
            "neither a test nor a file is named by {}{of}",
            counted(unnamed, "result")
        )))
    } else if outcomes.matches.iter().zip(outcomes.results).any(is_package) {
        Some(
            NO_CENSUS
                .because("go test names its packages, and not their tests")
                .help("add -v or -json"),
        )
    } else if outcomes.inventory.tests().next().is_none()
        && outcomes.inventory.unreadable.is_empty()
    {
        let help = "run it at the top of the project; tests are read in Python, JavaScript, TypeScript, Rust, Go, Ruby, Java and CMake";
        Some(NO_CENSUS.because("no written test is found below the working directory").help(help))
    } else {
        None
    }
}

/// The conditions of a build that are known to hold, since a test under them has a result.
fn holding<'a>(outcomes: &Outcomes<'a>) -> HashSet<(&'a str, u32)> {
    let built = outcomes
        .files
        .iter()
        .filter(|it| matches!(it.file.language, Language::Rust | Language::Go | Language::CMake));
    let reported = built.flat_map(|it| &it.tests).filter(|it| it.has_run || !it.skips.is_empty());
    let conditions = reported.flat_map(|it| &it.test.conditions).filter(|it| it.removes);
    conditions.map(|it| (it.question.as_str(), it.line)).collect()
}

struct Census<'o, 'a> {
    outcomes: &'o Outcomes<'a>,
    holding: HashSet<(&'a str, u32)>,
    /// Whether some result names no known test and no file, so that a computed name may be it.
    has_homeless: bool,
}

/// Why a test did not run.
enum Absence<'a> {
    /// A result already says all that can be said.
    Reported,
    Excused(&'a Condition),
    Missing {
        why: String,
        cure: &'static str,
        results: Vec<usize>,
    },
}

impl<'a> Census<'_, 'a> {
    fn judge(&self, file: &FileOutcome<'a>, findings: &mut Findings, ledger: &Ledger) {
        let results = self.outcomes.results;
        // A hook or an import that failed keeps tests from running, and is a finding of its own.
        if file
            .strays
            .iter()
            .any(|it| results[*it].status.is_failure() || results[*it].status == Status::Allowed)
        {
            return;
        }
        // Where a name or a number of tests is computed, only the file as a whole can be judged.
        let is_plain = |test: &Test| test.standing == Standing::Direct && !test.name.is_computed;
        let is_judged = |it: &&TestOutcome<'_>| {
            let is_worked_out = it.test.name.is_computed || file.file.language == Language::CMake;
            let is_telling = !file.has_run
                && (!self.has_homeless || !is_worked_out)
                && (!file.is_loaded || !it.skips.is_empty() || !file.strays.is_empty());
            it.test.standing < Standing::Shared && (is_plain(it.test) || is_telling)
        };
        let idle = file
            .tests
            .iter()
            .filter(is_judged)
            .filter(|it| !it.has_run && !it.has_twin && !findings.has(file.file, it.test));
        let absences: Vec<_> = idle.map(|it| (it.test, self.absence(file, it))).collect();
        let is_missing = |it: &&(&Test, Absence<'_>)| matches!(it.1, Absence::Missing { .. });
        let is_named = |(test, _): &(&Test, _)| is_allowed(&file.file.title(test), ledger);
        let has_finding = file.tests.iter().any(|it| findings.has(file.file, it.test));
        if !file.has_run && !has_finding && !absences.iter().filter(is_missing).any(is_named) {
            return self.judge_as_a_whole(file, absences, findings);
        }
        for (test, absence) in absences {
            match absence {
                Absence::Reported => {}
                Absence::Excused(condition) => {
                    findings.add(skipped(file.file, test, condition), &[])
                }
                Absence::Missing { why, cure, results } => {
                    findings
                        .add(missing(item(file.file, test, Status::Missing, &why), cure), &results);
                }
            }
        }
    }

    /// A file of which nothing ran is one item.
    fn judge_as_a_whole(
        &self,
        file: &FileOutcome<'a>,
        absences: Vec<(&Test, Absence<'a>)>,
        findings: &mut Findings,
    ) {
        let path = &file.file.path;
        let whole = |status, line: u32, why: String| {
            Item::new(path, status).path(path).line(line).detail(why)
        };
        let (mut first, mut excuse, mut replaced, mut names) = (None, None, Vec::new(), Vec::new());
        for (test, absence) in absences {
            match absence {
                Absence::Reported => {}
                Absence::Excused(condition) => excuse = excuse.or(Some((test.line, condition))),
                Absence::Missing { why, cure, results } => {
                    first.get_or_insert((test.line, why, cure));
                    replaced.extend(results);
                    names.push(&test.name.text);
                }
            }
        }
        let heir = file
            .file
            .classes
            .iter()
            .find(|it| it.inherits_tests && it.conditions.iter().all(|it| it.cause.is_need()));
        if let Some((line, why, cure)) = first {
            let why = format!("{why}\n{}: {}", counted(names.len() as u64, "test"), listed(names));
            findings.add(missing(whole(Status::Missing, line, why), cure), &replaced);
        } else if let Some(class) =
            heir.filter(|_| !file.is_loaded && !self.is_named_by_a_result(file))
        {
            let why = format!("{UNSELECTED}\n{} inherits its tests", class.name);
            findings.add(missing(whole(Status::Missing, class.line, why), SELECT), &[]);
        } else if let Some((line, condition)) = excuse {
            findings
                .add(whole(Status::Skipped, line, describe(condition)).cause(condition.cause), &[]);
        } else if !file.is_loaded {
            add_dead(file, findings);
        }
    }

    /// For results that give a class and no file.
    fn is_named_by_a_result(&self, file: &FileOutcome<'_>) -> bool {
        let homeless = || {
            self.outcomes
                .matches
                .iter()
                .zip(self.outcomes.results)
                .filter(|(it, _)| it.files.len() != 1)
        };
        self.has_homeless
            || file
                .file
                .classes
                .iter()
                .any(|class| homeless().any(|(_, it)| it.name.contains(&class.name)))
    }

    fn absence(&self, file: &FileOutcome<'a>, outcome: &TestOutcome<'a>) -> Absence<'a> {
        let (test, results) = (outcome.test, self.outcomes.results);
        let names_no_suite = |result: &Item| {
            !file
                .tests
                .iter()
                .flat_map(|it| &it.test.suites)
                .any(|it| names_suite(result, &it.text))
        };
        let covers = |index: &usize| {
            let result = &results[*index];
            result.status == Status::Skipped
                && (test.suites.iter().any(|it| names_suite(result, &it.text))
                    || (!file.has_run && names_no_suite(result)))
        };
        let skips = match outcome.skips.as_slice() {
            [] => file.strays.iter().take(64).copied().filter(covers).collect(),
            skips => skips.to_vec(),
        };
        let is_need = |index: &usize| self.outcomes.cause_under(&test.conditions, *index).is_need();
        if let Some(need) = skips.iter().copied().find(is_need) {
            let stated = test.conditions.iter().find(|it| it.cause.is_need()).map(describe);
            let why = Some(self.outcomes.reason(need).to_owned())
                .filter(|it| !it.is_empty())
                .or(stated)
                .unwrap_or_default();
            return Absence::Missing {
                why: format!("skipped wherever it was selected: {why}"),
                cure: PROVIDE,
                results: skips,
            };
        } else if !skips.is_empty() {
            return Absence::Reported;
        }
        let open = test
            .conditions
            .iter()
            .filter(|it| !it.removes || !self.holding.contains(&(it.question.as_str(), it.line)));
        let telling =
            open.filter(|it| it.removes || it.cause < Cause::Unknown).min_by_key(|it| it.cause);
        let (why, cure) = match (telling, test.tags.as_slice()) {
            (Some(condition), _) if !condition.cause.is_need() => {
                return Absence::Excused(condition);
            }
            (Some(condition), _) => (describe(condition), PROVIDE),
            (None, tags @ [_, ..]) if file.is_loaded => {
                (format!("{UNSELECTED}; it is marked {}", listed(tags)), SELECT)
            }
            (None, _) => (UNSELECTED.to_owned(), SELECT),
        };
        Absence::Missing { why, cure, results: Vec::new() }
    }
}

const UNSELECTED: &str = "no run selected it";
const SELECT: &str = "add it to a test command";
const PROVIDE: &str = "give some run what it needs";
