//! The form for a terminal or a log: items, then reasons with their help, then one verdict line.

use std::collections::HashSet;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::listing::{self, Section};
use super::plain::{one_line, whole_line};
use super::{Colour, layout};
use crate::report::words::{listed_names, shorten};
use crate::report::{Cause, Item, Reason, Report, Status, Verdict, Weight};

/// The most lines shown of one detail, and the most bytes of each. JSON has the rest.
const DETAIL_LINES: usize = 12;
const LINE_BYTES: usize = 400;
const HELP: Style = AnsiColor::Cyan.on_default().bold();

/// The line above the output of one check.
pub fn heading(name: &str, doing: &str, colour: Colour) -> String {
    colour.paint(Style::new().bold(), &one_line(&format!("check {name}: {doing}"))) + "\n"
}

/// The report of one check, whose last line has the check's name.
pub fn part(name: &str, report: &Report, colour: Colour) -> String {
    titled(&format!("check {name}"), report, colour)
}

/// A report whose last line starts with this title.
pub fn titled(title: &str, report: &Report, colour: Colour) -> String {
    let mut text = Vec::new();
    // Memory takes any write.
    let _ = write(&one_line(title), report, colour, &mut text);
    String::from_utf8_lossy(&text).into_owned()
}

pub fn write(title: &str, report: &Report, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let mut page = Page { out, colour };
    for line in layout::figures(report.view()) {
        writeln!(page.out, "{line}")?;
    }
    let sections = listing::sections(report);
    let width = sections.iter().map(|section| section.status.name().len()).max().unwrap_or(0);
    for section in &sections {
        let skips = (section.status == Status::Skipped).then(|| listing::skips_by_cause(report));
        match skips.filter(|groups| !groups.is_empty()) {
            Some(groups) => page.skips(&groups, report.counts()[Status::Skipped], width)?,
            None => page.section(section, weight_style(report.weight(section.status)), width)?,
        }
    }
    for (reasons, more) in listing::reason_groups(report) {
        page.reasons(reasons, more)?;
    }
    let label = Style::new().bold();
    for note in report.notes() {
        page.labelled("", "note", label, note)?;
    }
    if let Some(waiver) = report.waiver() {
        let text = format!("nothing was found, which is allowed: {waiver}");
        page.labelled("", "waiver", label, &text)?;
    }
    if let Some(path) = report.receipt() {
        page.labelled("", "receipt", label, path)?;
    }
    let verdict = colour.paint(verdict_style(report.verdict()), &report.verdict().to_string());
    writeln!(page.out, "{title}: {verdict}. {}", one_line(&listing::summary(report)))
}

struct Page<'a> {
    out: &'a mut dyn Write,
    colour: Colour,
}

impl Page<'_> {
    fn section(&mut self, section: &Section<'_>, style: Style, width: usize) -> io::Result<()> {
        let status = self.colour.paint(style, &format!("{:>width$}", section.status));
        let indent = " ".repeat(width + 4);
        for item in &section.items {
            if item.excerpts.is_empty() {
                self.item(item, &status, &indent)?;
            } else {
                self.finding(item, style)?;
            }
        }
        if section.more > 0 {
            writeln!(self.out, "  {status}  ... and {} more", section.more)?;
        }
        Ok(())
    }

    /// A line for each cause, and below it the reasons that were given.
    fn skips(&mut self, groups: &[(Cause, Vec<&Item>)], all: u64, width: usize) -> io::Result<()> {
        let status = format!("{:>width$}", Status::Skipped);
        for (cause, items) in groups {
            let names = listed_names(items.iter().map(|item| &item.name));
            writeln!(self.out, "  {status}  {} {cause}: {}", items.len(), one_line(&names))?;
            let mut seen = HashSet::new();
            let firsts = items.chunk_by(|a, b| a.detail == b.detail).filter_map(<[_]>::first);
            let reasons = firsts.filter_map(|item| item.detail.as_deref()?.lines().next());
            self.quote(&" ".repeat(width + 4), reasons.filter(|reason| seen.insert(*reason)))?;
        }
        match all.saturating_sub(groups.iter().map(|(_, items)| items.len() as u64).sum()) {
            0 => Ok(()),
            more => writeln!(self.out, "  {status}  ... and {more} more"),
        }
    }

    fn item(&mut self, item: &Item, status: &str, indent: &str) -> io::Result<()> {
        let mut detail = item.detail.as_deref().unwrap_or_default().trim().lines();
        let place = listing::place(item).map(|place| format!("at {place}"));
        let asides: Vec<_> = place.as_deref().into_iter().chain(detail.next()).collect();
        let mut line = one_line(&shorten(&item.name, LINE_BYTES));
        if !asides.is_empty() {
            let asides = one_line(&shorten(&asides.join(": "), LINE_BYTES));
            line = format!(
                "{line} {}",
                self.colour.paint(Style::new().dimmed(), &format!("({asides})"))
            );
        }
        writeln!(self.out, "  {status}  {line}")?;
        self.quote(indent, detail)?;
        item.help.as_ref().map_or(Ok(()), |help| self.labelled(indent, "help", HELP, help))
    }

    /// As a compiler shows an error.
    fn finding(&mut self, item: &Item, style: Style) -> io::Result<()> {
        let label = format!("{}[{}]", item.status, one_line(item.rule.as_deref().unwrap_or("")));
        self.labelled("", &label, style, item.detail.as_deref().unwrap_or_default())?;
        let snippet = layout::excerpts(item.path.as_deref().unwrap_or_default(), &item.excerpts);
        for line in snippet.lines().map(whole_line) {
            // A line with no number in its margin holds the marks.
            let marks = line.split_once('|').filter(|(margin, _)| margin.trim().is_empty());
            let painted =
                marks.map(|(margin, it)| format!("{margin}|{}", self.colour.paint(style, it)));
            writeln!(self.out, "{}", painted.as_ref().unwrap_or(&line))?;
        }
        self.labelled("  ", "help", HELP, item.help.as_deref().unwrap_or_default())?;
        writeln!(self.out)
    }

    fn reasons(&mut self, reasons: &[Reason], more: usize) -> io::Result<()> {
        for reason in reasons {
            let label = format!("{}[{}]", reason.verdict, one_line(&reason.code));
            self.labelled("", &label, verdict_style(reason.verdict), &reason.message)?;
        }
        if more > 0 {
            writeln!(self.out, "  ... and {more} more like these")?;
        }
        let help = reasons.first().map(|reason| &reason.help).filter(|help| !help.is_empty());
        help.map_or(Ok(()), |help| self.labelled("  ", "help", HELP, help))
    }

    /// `label: text`, with any further lines of the text quoted below it.
    fn labelled(&mut self, indent: &str, label: &str, style: Style, text: &str) -> io::Result<()> {
        let mut lines = text.trim_end().lines();
        let first = one_line(lines.next().unwrap_or_default());
        writeln!(self.out, "{indent}{}: {first}", self.colour.paint(style, label))?;
        self.quote(&format!("{indent}  "), lines)
    }

    /// The bar keeps borrowed text from starting a line.
    fn quote<'t>(
        &mut self,
        indent: &str,
        mut lines: impl Iterator<Item = &'t str>,
    ) -> io::Result<()> {
        let bar = self.colour.paint(Style::new().dimmed(), "|");
        for line in lines.by_ref().take(DETAIL_LINES) {
            let quoted = format!("{indent}{bar} {}", one_line(&shorten(line, LINE_BYTES)));
            writeln!(self.out, "{}", quoted.trim_end())?;
        }
        match lines.count() {
            0 => Ok(()),
            more => writeln!(self.out, "{indent}{bar} ... and {more} more"),
        }
    }
}

fn verdict_style(verdict: Verdict) -> Style {
    weight_style(verdict.weight()).bold()
}

pub fn weight_style(weight: Weight) -> Style {
    match weight {
        Weight::Evidence => AnsiColor::Green.on_default(),
        Weight::Neutral => Style::new(),
        Weight::Problem => AnsiColor::Red.on_default().bold(),
        Weight::Doubt => AnsiColor::Yellow.on_default().bold(),
    }
}
