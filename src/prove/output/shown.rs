//! Says how much a proof showed, so that a thin one reads as thin.

use crate::prove::planting::PlantResults;
use crate::prove::proof::Parts;
use crate::prove::summary::Findings;
use crate::report::words::{counted, listed, shorten};
use crate::report::{Item, Ledger, Status, Tally};

/// An item's status, its name, and the first line of its detail.
pub type Row = (Status, String, String);

/// More folders or tests of one status than this share a row of the table.
const MOST_ROWS: usize = 12;
pub const NAME_WIDTH: usize = 60;

/// What follows the counts in the verdict line.
pub fn summary(findings: &Findings, parts_tried: Parts, items: &[Item], runs: u64) -> String {
    let passed = |is_wanted: &dyn Fn(&Item) -> bool| {
        items.iter().filter(|item| item.status == Status::Passed && is_wanted(item)).count() as u64
    };
    let PlantResults { tests_that_noticed, tests_not_judged, .. } = findings.shown;
    let is_folder = |item: &Item| item.name.starts_with("reach:");
    let folders = items.iter().filter(|item| is_folder(item) && item.help.is_none()).count() as u64;
    let mut parts = Vec::new();
    if tests_that_noticed > 0 {
        parts.push(format!("{} can fail", counted(tests_that_noticed, "test")));
    }
    if passed(&|item| item.name == "assertion:*") > 0 {
        parts.push("some test can fail".to_owned());
    }
    if tests_not_judged > 0 {
        parts.push(format!("{} not judged", counted(tests_not_judged, "test")));
    }
    if folders > 0 {
        parts.push(format!("{} of {} guarded", passed(&is_folder), counted(folders, "folder")));
    }
    // Beside a finding, what else was noticed is an aside.
    if items.iter().all(|item| !matches!(item.status, Status::Blind | Status::Conflated)) {
        let has_plant = passed(&|item| item.name == "plant") > 0;
        let inputs = passed(&|item| {
            let kind = item.name.split(':').next().unwrap_or_default();
            !matches!(kind, "reach" | "assertion" | "subject" | "plant" | "path")
        });
        parts.extend(has_plant.then(|| "the plant noticed".to_owned()));
        if findings.lone_witness.is_some() {
            parts.push("only junk in a file noticed".to_owned());
        } else if inputs > 0 {
            parts.push(format!("{} noticed", counted(inputs, "broken input")));
        }
        if inputs > 0 && !has_plant && !findings.shown.has_evidence() {
            parts.push("no real defect shown".to_owned());
        }
    }
    parts.extend(parts_tried.narrowed_to().map(|it| format!("only {} tried", it.join(" and "))));
    parts.push(counted(runs, "run"));
    parts.join(", ")
}

/// Counts the tests that noticed, under one row.
pub fn record_tests(shown: &PlantResults, rows: &mut Vec<Row>, ledger: &mut Ledger) {
    if shown.is_suite {
        ledger.measure("tests_that_noticed", shown.tests_that_noticed);
        ledger.measure("tests_not_judged", shown.tests_not_judged);
    }
    if shown.tests_that_noticed > 0 {
        let mut tally = Tally::default();
        tally.add_unnamed(Status::Passed, shown.tests_that_noticed);
        ledger.record_all(tally);
        let at = rows.iter().position(|row| row.0 != Status::Skipped).unwrap_or(rows.len());
        let tests = counted(shown.tests_that_noticed, "test");
        rows.insert(at, (Status::Passed, tests, "noticed: a failed assertion".to_owned()));
    }
}

pub fn folded(mut rows: Vec<Row>) -> Vec<Row> {
    for (prefix, noun) in [("reach:", "folder"), ("assertion:", "test")] {
        for status in [Status::Passed, Status::Skipped, Status::Suspect, Status::Blind] {
            let is_alike = |row: &Row| row.0 == status && row.1.starts_with(prefix);
            let Some(at) = rows.iter().position(is_alike) else { continue };
            if rows.iter().filter(|row| is_alike(row)).count() > MOST_ROWS {
                let alike: Vec<_> = rows.extract_if(.., |row| is_alike(row)).collect();
                let names =
                    listed(alike.iter().map(|row| shorten(&row.1[prefix.len()..], NAME_WIDTH)));
                rows.insert(at, (status, counted(alike.len() as u64, noun), names));
            }
        }
    }
    rows
}
