//! A report's table and chart, and the map of a suite's folders.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use super::markup::{Badge, Text, source};
use crate::render::layout;
use crate::report::view::{Cell, Row, Table};
use crate::report::{Counts, Item, Report, Weight};

/// More folders than this are summed up in those above them.
const MOST_FOLDERS: usize = 60;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let view = report.view();
    if let Some(chart) = &view.chart {
        source(&layout::chart(chart), out)?;
    }
    if let Some(data) = &view.table {
        table(data, report, out)?;
    }
    if view.tests { folders(report, out) } else { Ok(()) }
}

fn table(table: &Table, report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<div class=\"wide\" tabindex=\"0\"><table>")?;
    writeln!(out, "<caption>{}</caption>", Text(table.title.as_deref().unwrap_or("Overview")))?;
    if !table.headings.is_empty() {
        writeln!(out, "<thead><tr><th>{}</thead>", table.headings.join("<th>"))?;
    }
    let end = table.rows.iter().filter_map(|row| Some(row.during.as_ref()?.end)).max();
    table.rows.iter().try_for_each(|data| row(data, end, report, out))?;
    writeln!(out, "</table></div>")?;
    table.footer.iter().try_for_each(|it| writeln!(out, "<p><small>{}</small></p>", Text(it)))
}

/// `end` is that of the timeline, if the table has one.
fn row(row: &Row, end: Option<Duration>, report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let marks = row.status().map(|status| {
        format!(" {}\" data-status=\"{status}", Badge::of_status(status, report).class())
    });
    write!(out, "<tbody class=\"entry{}\"><tr>", marks.unwrap_or_default())?;
    let link =
        |url, text| format!("<a href=\"{}\" rel=\"noreferrer\">{}</a>", Text(url), Text(text));
    for cell in &row.cells {
        match cell {
            Cell::Status(status) => write!(out, "<td>{}", Badge::of_status(*status, report)),
            Cell::Text(text) => write!(out, "<td>{}", Text(text)),
            Cell::Nested(text) => write!(out, "<td class=\"nested\">{}", Text(text)),
            Cell::More(url) if is_web(url) => {
                write!(out, "<td class=\"short\">{}", link(url, "open"))
            }
            Cell::Link(url) if is_web(url) => write!(out, "<td>{}", link(url, url)),
            cell => write!(out, "<td class=\"short\">{}", Text(&layout::text(cell))),
        }?;
    }
    if let Some((during, end)) = row.during.as_ref().zip(end.filter(|end| !end.is_zero())) {
        let [from, to] = [during.start, during.end].map(|at| 100.0 * at.div_duration_f64(end));
        let start = layout::elapsed(during.start);
        write!(out, "<td class=\"bar\" title=\"started after {start}\"><div>")?;
        let width = to - from;
        write!(out, "<span style=\"margin-left:{from:.1}%;width:{width:.1}%\"></span></div>")?;
    }
    if !row.quotes.is_empty() {
        let (columns, quotes) = (row.cells.len() + 1, row.quotes.join("\n"));
        write!(out, "<tr><td colspan=\"{columns}\"><pre>{}</pre>", Text(&quotes))?;
    }
    writeln!(out, "</tbody>")
}

fn is_web(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

/// What became of the tests in each folder. One folder makes no map.
fn folders(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let counted = |item| Some((folder_of(item)?, Counts::from([(item.status, 1)])));
    let mut folders = sum(report.items().iter().filter_map(counted));
    while folders.len() > MOST_FOLDERS
        && let Some(depth @ 1..) = folders.keys().map(|folder| folder.matches('/').count()).max()
    {
        let above =
            |it: &'_ str| it.match_indices('/').nth(depth - 1).map_or(it.len(), |(end, _)| end);
        folders =
            sum(folders.into_iter().map(|(folder, counts)| (&folder[..above(folder)], counts)));
    }
    if folders.len() < 2 {
        return Ok(());
    }
    let mut folders = Vec::from_iter(folders);
    let is_fine =
        |counts: &Counts| counts.iter().all(|(it, _)| report.weight(it) <= Weight::Neutral);
    folders.sort_by_key(|(_, counts)| is_fine(counts));
    writeln!(out, "<div class=\"wide\" tabindex=\"0\"><table><caption>Folders</caption>")?;
    for (folder, counts) in &folders {
        write!(out, "<tr><th scope=\"row\">{}/<td class=\"bar\"><div>", Text(folder))?;
        for (status, count) in counts.iter() {
            let class = Badge::of_status(status, report).class();
            write!(out, "<span class=\"{class}\" style=\"flex:{count}\"></span>")?;
        }
        writeln!(out, "</div><td>{counts}")?;
    }
    writeln!(out, "</table></div>")
}

fn sum<'a>(parts: impl Iterator<Item = (&'a str, Counts)>) -> BTreeMap<&'a str, Counts> {
    let mut sums = BTreeMap::<_, Counts>::new();
    parts.for_each(|(folder, counts)| sums.entry(folder).or_default().add_all(&counts));
    sums
}

fn folder_of(item: &Item) -> Option<&str> {
    let in_name = || Some(item.name.split_once("::")?.0).filter(|file| file.contains('.'));
    let file = item.path.as_deref().or_else(in_name)?;
    Some(file.rsplit_once('/').map_or(".", |(folder, _)| folder))
}
