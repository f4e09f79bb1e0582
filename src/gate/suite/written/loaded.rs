//! What the files of a run show with no census: tests that can never run, or that went in silence.

use super::findings::{Findings, item, missing, skipped};
use super::outcomes::{FileOutcome, Outcomes, TestOutcome};
use super::run::Seen;
use crate::inventory::{Cause, Role, Standing};
use crate::report::codes::suite::STOPPED_EARLY;
use crate::report::{Ledger, Status};

/// A census has its own rule for tests that a condition removed.
pub fn examine(
    outcomes: &Outcomes<'_>,
    seen: &Seen,
    lists_removed: bool,
    ledger: &mut Ledger,
) -> Findings {
    let mut findings = Findings::default();
    let focus = outcomes.files.iter().find_map(focus_in);
    let focus = focus.unwrap_or_else(|| "a focus in another file".to_owned());
    for file in outcomes.files.iter().filter(|it| it.is_loaded && it.file.role == Role::Tests) {
        add_dead(file, &mut findings);
        let is_hollow = !seen.is_node_filtered && passed_with_no_test(file, outcomes);
        let is_due = |it: &TestOutcome<'_>| {
            it.test.standing < Standing::Shared && it.test.conditions.is_empty()
        };
        if let Some(focus) = focus_in(file).or_else(|| file.is_under_only.then(|| focus.clone())) {
            add_unfocused(file, &focus, &mut findings);
        } else if is_hollow && file.tests.iter().any(is_due) {
            let message =
                format!("{} ran none of the tests that are written in it", file.file.path);
            let help =
                "look for a call to exit while it loads, or for tests that are declared too late";
            ledger.raise(STOPPED_EARLY.because(message).help(help));
        } else if lists_removed {
            add_removed(file, &mut findings);
        }
        findings.hollow_passes += u64::from(is_hollow);
    }
    findings
}

pub fn add_dead(file: &FileOutcome<'_>, findings: &mut Findings) {
    let taken =
        |line| (format!("the definition at line {line} takes its name"), "rename one of them");
    for outcome @ TestOutcome { test, .. } in &file.tests {
        let (why, cure) = match test.standing {
            _ if test.conditions.iter().any(|it| it.cause == Cause::Deliberate) => continue,
            Standing::Shadowed(line) => taken(line),
            Standing::Refused(why) if !outcome.has_result() && !file.is_counted => {
                (why.to_owned(), "change that")
            }
            _ if outcome.has_result() => match test.redefined_at {
                Some(line) if !file.has_renamed && file.strays.is_empty() => taken(line),
                _ => continue,
            },
            Standing::Direct | Standing::Indirect
                if test.suites.iter().any(|it| file.refused.contains(&it.text)) =>
            {
                ("pytest does not collect a class that has a constructor".to_owned(), "change that")
            }
            _ => continue,
        };
        findings.add_for(
            file.file,
            test,
            missing(item(file.file, test, Status::Missing, &why), cure),
            &[],
        );
    }
}

/// A `.only` that was in force: its test ran, and none without one did.
fn focus_in(file: &FileOutcome<'_>) -> Option<String> {
    let line = file.tests.iter().filter(|it| it.has_run).find_map(|it| it.test.focus)?;
    has_no_unfocused_run(file).then(|| format!("the focus at {}:{line}", file.file.path))
}

fn has_no_unfocused_run(file: &FileOutcome<'_>) -> bool {
    let is_plain =
        |it: &&TestOutcome<'_>| it.test.standing == Standing::Direct && !it.test.name.is_computed;
    !file.tests.iter().filter(is_plain).any(|it| it.has_run && it.test.focus.is_none())
}

fn add_unfocused(file: &FileOutcome<'_>, focus: &str, findings: &mut Findings) {
    for outcome @ TestOutcome { test, .. } in
        file.tests.iter().filter(|_| has_no_unfocused_run(file))
    {
        let would_run = test.standing == Standing::Direct
            || (test.standing == Standing::Indirect && test.focus.is_none());
        if would_run
            && !outcome.has_run
            && test.conditions.is_empty()
            && (test.focus.is_none() || outcome.skips.is_empty())
        {
            let found = item(file.file, test, Status::Missing, &format!("{focus} leaves it out"));
            findings.add_for(
                file.file,
                test,
                missing(found, "remove the `.only` or the focus"),
                &outcome.skips,
            );
        }
    }
}

/// Node.js counts a file that declared none of its tests as one pass, under the file's name.
fn passed_with_no_test(file: &FileOutcome<'_>, outcomes: &Outcomes<'_>) -> bool {
    let is_own_pass = |index: &usize| {
        let result = &outcomes.results[*index];
        result.status == Status::Passed
            && (file.file.path.ends_with(&result.name) || result.name.ends_with(&file.file.path))
    };
    file.file.runner == Some("node")
        && file.strays.iter().any(is_own_pass)
        && !file.tests.iter().any(TestOutcome::has_result)
        && file.tests.iter().any(|it| it.test.standing < Standing::Shared)
}

/// Only where all else in the file has a result, since a filter takes tests away in silence too.
fn add_removed(file: &FileOutcome<'_>, findings: &mut Findings) {
    let direct = || {
        file.tests
            .iter()
            .filter(|it| it.test.standing == Standing::Direct && !it.test.name.is_computed)
    };
    let is_whole =
        direct().all(|it| it.has_result() || it.test.conditions.iter().any(|it| it.removes));
    // A result of the whole file, such as its skip, speaks for its tests.
    let is_spoken_for =
        !file.strays.is_empty() && !file.tests.iter().any(TestOutcome::has_result) && !file.has_run;
    if !is_whole || is_spoken_for || file.is_in_part || file.is_counted {
        return;
    }
    for TestOutcome { test, .. } in direct().filter(|it| !it.has_result()) {
        if let Some(condition) =
            test.conditions.iter().filter(|it| it.removes).min_by_key(|it| it.cause)
        {
            findings.add_for(file.file, test, skipped(file.file, test, condition), &[]);
        }
    }
}
