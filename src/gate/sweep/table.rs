//! A row for each workflow, worst first.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::finding::Row;
use crate::report::view::{Cell, Table};
use crate::report::{Profile, Status, Weight};

pub fn weight(status: Status) -> Weight {
    Profile::SWEEP.weight(status)
}

pub fn of(mut rows: Vec<Row<'_>>, now: Timestamp) -> Option<Table> {
    let first = rows.first()?.repo;
    let has_many = rows.iter().any(|row| row.repo != first);
    rows.sort_by_key(|row| (Reverse(weight(row.finding.status)), row.finding.status));
    let mut headings = vec!["state", "repository", "workflow", "age", "why", "link"];
    headings.retain(|heading| has_many || *heading != "repository");
    let rows = rows.into_iter().map(|Row { repo, name, link, finding }| {
        let age = finding.created().map(|it| now.duration_since(it).try_into().unwrap_or_default());
        let cells = [
            Some(Cell::Status(finding.status)),
            has_many.then(|| Cell::Text(repo.to_string())),
            Some(Cell::Text(name.to_owned())),
            Some(Cell::Age(age)),
            Some(Cell::Text(finding.why)),
            link.map(Cell::Link),
        ];
        cells.into_iter().flatten().collect()
    });
    Some(Table { headings, rows: rows.collect(), may_be_cut: true, ..Table::default() })
}
