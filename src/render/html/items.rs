//! The items, by status. The script searches each `.entry`, and each line of a `.lines`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::markup::{Badge, Text, labelled, source};
use crate::render::{layout, listing};
use crate::report::view::{MOST_IN_FULL, Passage};
use crate::report::{Item, Report, Status, Weight};

/// Of a long list, a browser lays out only the blocks that are in view.
const LINES_PER_BLOCK: usize = 500;

/// The skips with the commonest reasons are grouped, and the rest stand together.
const MOST_CAUSES: usize = 50;

/// They need the script, which shows them.
pub fn filters(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut totals = BTreeMap::new();
    for part in listing::parts(report) {
        for (status, count) in part.report.counts().iter() {
            totals.entry(status).or_insert((Badge::of_status(status, part.report), 0)).1 += count;
        }
    }
    if totals.is_empty() {
        return Ok(());
    }
    writeln!(out, "<form role=\"search\" hidden>")?;
    writeln!(out, "<input type=\"search\" aria-label=\"Search\" placeholder=\"Search\">")?;
    for (status, (badge, count)) in totals {
        let choice = format!("<input type=\"checkbox\" value=\"{status}\" checked>");
        writeln!(out, "<label>{choice}{badge} {count}</label>")?;
    }
    writeln!(out, "<output></output>\n</form>")
}

/// `in_full` are those that keep the report from being green, and the suspects.
pub fn sections(report: &Report, in_full: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut statuses: Vec<_> = report.counts().iter().collect();
    statuses.retain(|(it, _)| {
        in_full == (report.weight(*it) > Weight::Neutral || *it == Status::Suspect)
    });
    statuses.sort_by_key(|(status, _)| std::cmp::Reverse(report.weight(*status)));
    for (status, count) in statuses {
        let items: Vec<_> = report.items().iter().filter(|item| item.status == status).collect();
        let badge = Badge::of_status(status, report);
        let is_in_table = report.view().table.is_some();
        let is_open =
            in_full || !is_in_table && (status != Status::Passed || items.len() <= listing::MOST);
        let open = if is_open { " open" } else { "" };
        writeln!(out, "<details class=\"{}\" data-status=\"{status}\"{open}>", badge.class())?;
        writeln!(out, "<summary><h2>{badge} {count}</h2></summary>")?;
        let (first, rest) = items.split_at(if in_full { items.len().min(MOST_IN_FULL) } else { 0 });
        first.iter().try_for_each(|item| entry(item, report, out))?;
        if status == Status::Skipped { skips(rest, out) } else { lines(rest, out) }?;
        if let unnamed @ 1.. = count.saturating_sub(items.len() as u64) {
            writeln!(out, "<p><small>{unnamed} counted, with no name</small></p>")?;
        }
        writeln!(out, "</details>")?;
    }
    Ok(())
}

fn entry(item: &Item, report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<article class=\"entry\">\n<h3>{}</h3>", Text(&item.name))?;
    if let Some(place) = listing::place(item) {
        writeln!(out, "<p><small>{}</small></p>", Text(&place))?;
    }
    if let Some(detail) = &item.detail {
        writeln!(out, "<pre>{}</pre>", Text(detail.trim_end()))?;
    }
    if !item.excerpts.is_empty() {
        source(&layout::excerpts(item.path.as_deref().unwrap_or_default(), &item.excerpts), out)?;
    } else if let Some(lines) = item.place().and_then(|it| report.view().passages.get(&it)) {
        source(&numbered(lines, item.line.map(u32::from)), out)?;
    }
    labelled("help", item.help.as_deref(), out)?;
    writeln!(out, "</article>")
}

fn numbered(Passage { first_line, lines }: &Passage, marked: Option<u32>) -> String {
    let width = (first_line + lines.len()).to_string().len();
    let line = |(number, text): (usize, &String)| {
        let mark = if marked.is_some_and(|it| it as usize == number) { '>' } else { ' ' };
        format!("{mark} {number:>width$} | {}\n", text.replace('\t', "    "))
    };
    (*first_line..).zip(lines).map(line).collect()
}

fn skips(items: &[&Item], out: &mut dyn Write) -> io::Result<()> {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for &item in items {
        by_cause.entry((item.cause, first_line(item))).or_default().push(item);
    }
    let mut groups = Vec::from_iter(by_cause);
    groups.sort_by_key(|(_, items)| std::cmp::Reverse(items.len()));
    let rare = groups.split_off(groups.len().min(MOST_CAUSES));
    for ((cause, reason), items) in groups {
        let (count, cause) = (items.len(), cause.map(|it| format!(" {it}")).unwrap_or_default());
        let reason = Text(reason.unwrap_or("no reason given"));
        writeln!(out, "<details class=\"cause\">")?;
        writeln!(out, "<summary><b>{count}</b>{cause}: {reason}</summary>")?;
        lines(&items, out)?;
        writeln!(out, "</details>")?;
    }
    lines(&Vec::from_iter(rare.into_iter().flat_map(|(_, items)| items)), out)
}

fn lines(items: &[&Item], out: &mut dyn Write) -> io::Result<()> {
    let long = if items.len() > LINES_PER_BLOCK { " long" } else { "" };
    for block in items.chunks(LINES_PER_BLOCK) {
        write!(out, "<pre class=\"lines{long}\" style=\"--lines:{}\">", block.len())?;
        for item in block {
            let path = item.path.as_deref().filter(|path| !item.name.contains(path));
            let asides: Vec<_> = path.into_iter().chain(first_line(item)).collect();
            write!(out, "{}", Text(&item.name.replace('\n', " ")))?;
            match asides.join(": ") {
                asides if asides.is_empty() => writeln!(out),
                asides => writeln!(out, "  ({})", Text(&asides)),
            }?;
        }
        writeln!(out, "</pre>")?;
    }
    Ok(())
}

fn first_line(item: &Item) -> Option<&str> {
    item.detail.as_deref()?.trim().lines().next()
}
