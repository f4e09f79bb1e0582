//! What a report shows besides its JSON. It is data, which each format lays out in its own way,
//! and none of it changes a verdict.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use super::secrets::mask_in_place;
use super::{Origin, Status};

/// The most problems that a page shows in full, since a browser is slow with many elements.
pub const MOST_IN_FULL: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct View {
    /// Whether the items are tests, so the verdict line always gives passed, failed and skipped.
    pub tests: bool,
    /// Where the counts came from, such as `pytest` or `3 report files`.
    pub sources: Vec<String>,
    /// Stands for the list of items. Only those with help are listed again below it.
    pub table: Option<Table>,
    pub chart: Option<Chart>,
    pub origin: Origin,
    /// The source of the tests that are problems, by their place.
    pub passages: BTreeMap<String, Passage>,
    /// The rules that its findings may name.
    pub rules: Vec<RuleDescription>,
    /// The notes that a person must get.
    pub notices: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub title: Option<String>,
    /// One for each cell of a row, or none where the cells explain themselves.
    pub headings: Vec<&'static str>,
    pub rows: Vec<Row>,
    /// Whether the rows of one status stand together and may be very many, so that a few will do.
    pub may_be_cut: bool,
    pub footer: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub cells: Vec<Cell>,
    /// What is quoted below the row, such as a step's failed tests.
    pub quotes: Vec<String>,
    /// When it ran, from the start of the first row, for a timeline.
    pub during: Option<Range<Duration>>,
}

#[derive(Clone, Debug)]
pub enum Cell {
    Status(Status),
    Text(String),
    /// The name of something that belongs to the row above, as a task does to its step.
    Nested(String),
    Link(String),
    /// A link that would only widen a line of text, so that only a page shows it.
    More(String),
    /// How long ago, if ever.
    Age(Option<Duration>),
    /// How long it took, if that is known.
    Elapsed(Option<Duration>),
}

/// A number over time.
#[derive(Clone, Debug)]
pub struct Chart {
    pub label: &'static str,
    /// The highest value in each of equal stretches of `length`.
    pub values: Vec<usize>,
    pub length: Duration,
    /// Single readings, by name.
    pub figures: Vec<(String, usize)>,
}

/// Lines of a file, already masked.
#[derive(Clone, Debug)]
pub struct Passage {
    pub first_line: usize,
    pub lines: Vec<String>,
}

/// Neighbouring lines of a finding's file. Who makes one masks it, since that moves the marks.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    pub first_line: usize,
    pub lines: Vec<String>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// An index of the excerpt's lines, and bytes of that line.
    pub line: usize,
    pub bytes: Range<usize>,
    pub label: &'static str,
    /// Whether it marks the finding itself, and not its cause.
    pub is_primary: bool,
}

#[derive(Clone, Debug)]
pub struct RuleDescription {
    pub id: &'static str,
    pub summary: &'static str,
    pub explanation: &'static str,
    pub help: &'static str,
}

impl View {
    pub(super) fn mask(&mut self) {
        self.sources.iter_mut().chain(&mut self.notices).for_each(mask_in_place);
        let Some(table) = &mut self.table else { return };
        table.title.iter_mut().chain(&mut table.footer).for_each(mask_in_place);
        for row in &mut table.rows {
            row.quotes.iter_mut().for_each(mask_in_place);
            for cell in &mut row.cells {
                use Cell::{Link, More, Nested, Text};
                if let Text(text) | Nested(text) | Link(text) | More(text) = cell {
                    mask_in_place(text);
                }
            }
        }
    }
}

impl Row {
    pub fn status(&self) -> Option<Status> {
        self.cells.iter().find_map(|it| if let Cell::Status(it) = it { Some(*it) } else { None })
    }
}

impl FromIterator<Cell> for Row {
    fn from_iter<I: IntoIterator<Item = Cell>>(cells: I) -> Self {
        Self { cells: cells.into_iter().collect(), ..Self::default() }
    }
}
