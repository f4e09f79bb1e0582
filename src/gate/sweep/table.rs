//! A line for each workflow, worst first.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::finding::Row;
use crate::report::words::shorten;
use crate::report::{Profile, Status, Weight};

/// The most rows of one status.
pub const MOST: usize = 20;

/// A longer cell pushes the rest of its own line, and widens no other.
const WIDEST: usize = 44;

pub fn weight(status: Status) -> Weight {
    Profile::SWEEP.weight(status)
}

pub fn lines(mut rows: Vec<Row<'_>>, now: Timestamp) -> Vec<String> {
    let Some(first) = rows.first().map(|row| row.repo) else { return Vec::new() };
    let has_many = rows.iter().any(|row| row.repo != first);
    rows.sort_by_key(|row| (Reverse(weight(row.finding.status)), row.finding.status));

    let mut table =
        vec![["state", "repository", "workflow", "age", "why", "link"].map(String::from)];
    for group in rows.chunk_by(|a, b| a.finding.status == b.finding.status) {
        table.extend(group.iter().take(MOST).map(|Row { repo, name, finding }| {
            [
                finding.status.to_string(),
                repo.to_string(),
                shorten(name, 200),
                finding.created.map_or("-".to_owned(), |created| age(created, now)),
                shorten(&finding.why, 400),
                shorten(finding.link.as_deref().unwrap_or_default(), 400),
            ]
        }));
        if let Some(row) = group.get(MOST) {
            let mut more: [String; 6] = Default::default();
            more[0] = row.finding.status.to_string();
            more[2] = format!("... and {} more", group.len() - MOST);
            table.push(more);
        }
    }
    let width = |column: usize| {
        let widths = table.iter().map(|cells| cells[column].chars().count());
        widths.filter(|width| *width <= WIDEST).max().unwrap_or(0)
    };
    let columns = (0..6).filter(|column| has_many || *column != 1);
    let columns: Vec<_> = columns.map(|column| (column, width(column))).collect();
    let line = |cells: &[String; 6]| {
        let padded = columns.iter().map(|&(column, width)| format!("{:width$}  ", cells[column]));
        padded.collect::<String>().trim_end().to_owned()
    };
    table.iter().map(line).chain([String::new()]).collect()
}

fn age(created: Timestamp, now: Timestamp) -> String {
    match now.duration_since(created).as_mins().max(0) {
        minutes @ ..120 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}
