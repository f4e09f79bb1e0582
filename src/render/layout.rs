//! Tables, charts and excerpts as lines of fixed-width text.

use std::time::Duration;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::listing::MOST;
use super::plain::{one_line, whole_line};
use crate::report::view::{Cell, Chart, Excerpt, Row, Table, View};
use crate::report::words::shorten;

/// A longer cell pushes the rest of its own line, and widens no other.
const WIDEST: usize = 60;
const CELL_BYTES: usize = 240;
const MOST_QUOTES: usize = 10;
const EXCERPT_WIDTH: usize = 120;

/// What stands above the items.
pub fn figures(view: &View) -> Vec<String> {
    view.chart.iter().map(chart).chain(view.table.iter().flat_map(table)).collect()
}

pub fn table(table: &Table) -> Vec<String> {
    let headings = table.headings.iter().map(|heading| Cell::Text((*heading).to_owned()));
    let mut rows = Vec::from_iter((headings.len() > 0).then(|| headings.collect::<Row>()));
    for group in table.rows.chunk_by(|a, b| a.status() == b.status()) {
        let shown = if table.may_be_cut { group.len().min(MOST) } else { group.len() };
        rows.extend_from_slice(&group[..shown]);
        if let Some(status) = group.get(shown).and_then(Row::status) {
            let more = format!("... and {} more", group.len() - shown);
            rows.push(Row::from_iter([Cell::Status(status), Cell::Text(more)]));
        }
    }
    let mut widths = Vec::new();
    for (column, cell) in rows.iter().flat_map(|row| row.cells.iter().enumerate()) {
        widths.resize(widths.len().max(column + 1), 0);
        let width = Some(text(cell).chars().count()).filter(|width| *width <= WIDEST);
        widths[column] = widths[column].max(width.unwrap_or(0));
    }
    // With no headings it reads like the list of items: indented, and a first status set right.
    let indent = if table.headings.is_empty() { "  " } else { "" };
    let mut lines = Vec::from_iter(table.title.clone());
    for row in &rows {
        let cells =
            row.cells.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
                match (cell, text(cell)) {
                    (Cell::Status(_), text) if column > 0 => {
                        format!("{text:width$}  ", width = width.max(9))
                    }
                    (Cell::Status(_) | Cell::Elapsed(_), text) if !indent.is_empty() => {
                        format!("{text:>width$}  ")
                    }
                    (_, text) => format!("{text:width$}  "),
                }
            });
        lines.push(indent.to_owned() + cells.collect::<String>().trim_end());
        let more = (row.quotes.len() > MOST_QUOTES).then_some("... and more");
        let quotes = row.quotes.iter().map(String::as_str).take(MOST_QUOTES).chain(more);
        let margin = " ".repeat(widths.first().unwrap_or(&0) + 6);
        lines.extend(quotes.map(|quote| format!("{margin}| {}", shorten(quote, CELL_BYTES))));
    }
    lines.extend(table.footer.clone().or((!table.rows.is_empty()).then(String::new)));
    lines.iter().map(|line| whole_line(line)).collect()
}

pub fn text(cell: &Cell) -> String {
    match cell {
        Cell::Status(status) => status.to_string(),
        Cell::Text(text) => shorten(text, CELL_BYTES),
        Cell::Nested(text) => format!("  {}", shorten(text, CELL_BYTES)),
        Cell::Link(link) => shorten(link, 2 * CELL_BYTES),
        Cell::More(_) => String::new(),
        Cell::Elapsed(time) => time.map(elapsed).unwrap_or_default(),
        Cell::Age(age) => match age.map(|age| age.as_secs() / 60) {
            None => "-".to_owned(),
            Some(minutes @ ..120) => format!("{minutes}m"),
            Some(minutes @ ..2880) => format!("{}h", minutes / 60),
            Some(minutes) => format!("{}d", minutes / 1440),
        },
    }
}

/// `0.4s`, `12s`, `3m 5s`
pub fn elapsed(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..10 => format!("{seconds}.{}s", time.subsec_millis() / 100),
        seconds => humantime::format_duration(Duration::from_secs(seconds)).to_string(),
    }
}

pub fn chart(chart: &Chart) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let peak = chart.values.iter().copied().max().unwrap_or(0);
    // A dot is none, so that even one shows.
    let bar = |&value| {
        if value == 0 { '·' } else { BARS[usize::div_ceil(value * BARS.len(), peak) - 1] }
    };
    let bars: String = chart.values.iter().map(bar).collect();
    let figures: Vec<_> = chart.figures.iter().map(|(name, n)| format!("{name} {n}")).collect();
    format!("{}  {bars}  {} ({:.1}s)", chart.label, figures.join(", "), chart.length.as_secs_f32())
}

/// The source of a finding with its places marked, as a compiler shows it.
pub fn excerpts(path: &str, excerpts: &[Excerpt]) -> String {
    let path = one_line(path);
    let snippets = excerpts.iter().map(|Excerpt { first_line, lines, marks }| {
        let shown: Vec<_> = lines.iter().map(|line| one_line(line) + "\n").collect();
        let annotations = marks.iter().map(|mark| {
            let start: usize = shown[..mark.line].iter().map(String::len).sum();
            let at = |byte| {
                let column = one_line(&lines[mark.line][..byte]).len();
                start + shown[mark.line].floor_char_boundary(column)
            };
            let kind =
                if mark.is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
            kind.span(at(mark.bytes.start)..at(mark.bytes.end)).label(mark.label)
        });
        Snippet::source(shown.concat())
            .line_start(*first_line)
            .path(&*path)
            .annotations(annotations)
    });
    let group = Group::with_level(Level::ERROR).elements(snippets);
    Renderer::plain().term_width(EXCERPT_WIDTH).render(&[group])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Status;

    #[test]
    fn a_long_run_of_one_status_is_cut_only_where_the_table_says_so() {
        let row = Row::from_iter([
            Cell::Status(Status::Failed),
            Cell::Age(Some(Duration::from_secs(7200))),
        ]);
        let whole = Table { rows: vec![row; MOST + 2], ..Table::default() };
        assert_eq!(table(&whole)[MOST..], ["  failed  2h", "  failed  2h", ""]);
        let cut = Table { may_be_cut: true, ..whole };
        assert_eq!(table(&cut)[MOST..], ["  failed  ... and 2 more", ""]);
    }

    #[test]
    fn a_chart_tells_one_from_none() {
        let figures = vec![("peak".to_owned(), 40)];
        let data = Chart {
            label: "open",
            values: vec![0, 40, 1],
            length: Duration::from_secs(2),
            figures,
        };
        assert_eq!(chart(&data), "open  ·█▁  peak 40 (2.0s)");
    }
}
