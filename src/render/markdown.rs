//! The form for a step summary or a pull request comment.

use std::io::{self, Write};

use super::plain::one_line;
use super::{layout, listing};
use crate::report::words::shorten;
use crate::report::{Reason, Report, Verdict};

const CELL_BYTES: usize = 500;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    write_part(report, &format!("### truegreen {}", text(report.command())), out)
}

fn write_part(report: &Report, heading: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{heading}: {}\n\n{}\n", report.verdict(), text(&listing::summary(report)))?;
    write_remarks(report, out)?;
    write_lines(&layout::figures(report.view()), out)?;
    write_items(report, out)?;
    for (name, part) in report.parts().iter().filter(|(_, part)| part.verdict() != Verdict::Green) {
        write_part(part, &format!("#### {}", text(name)), out)?;
    }
    Ok(())
}

fn write_remarks(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut bullets = Vec::new();
    for (reasons, more) in listing::reason_groups(report) {
        for Reason { verdict, code, message, .. } in reasons {
            bullets.push(format!("- **{verdict}** ({}): {}", text(code), text(message)));
        }
        bullets.extend((more > 0).then(|| format!("- and {more} more like these")));
        bullets.extend(reasons.first().map(|reason| format!("  - help: {}", text(&reason.help))));
    }
    bullets.extend(report.notes().iter().map(|note| format!("- note: {}", text(note))));
    bullets.extend(report.waiver().map(|waiver| format!("- waiver: {}", text(waiver))));
    if bullets.is_empty() { Ok(()) } else { writeln!(out, "{}\n", bullets.join("\n")) }
}

fn write_lines(lines: &[String], out: &mut dyn Write) -> io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let block = lines.join("\n");
    let longest_run = block.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    writeln!(out, "{fence}text\n{block}\n{fence}\n")
}

fn write_items(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let sections = listing::sections(report);
    if sections.is_empty() {
        return Ok(());
    }
    writeln!(out, "| status | name | detail |\n| --- | --- | --- |")?;
    for section in sections.iter().rev() {
        for item in &section.items {
            let place = listing::place(item);
            let facts = [place.as_deref(), item.detail.as_deref(), item.help.as_deref()];
            let facts: Vec<_> =
                facts.into_iter().flatten().map(|fact| text(&shorten(fact, CELL_BYTES))).collect();
            let name = text(&shorten(&item.name, CELL_BYTES));
            writeln!(out, "| {} | {name} | {} |", section.status, facts.join("<br>"))?;
        }
        if section.more > 0 {
            writeln!(out, "| {} | and {} more | |", section.status, section.more)?;
        }
    }
    writeln!(out)
}

/// Escapes whatever Markdown, its table and link extensions or GitHub's shortcuts could act on.
fn text(borrowed: &str) -> String {
    let mut escaped = String::new();
    let mut previous = ' ';
    for c in one_line(borrowed).chars() {
        let is_special = match c {
            '-' | '.' => previous == c || (c == '.' && previous == 'w'),
            '/' => previous == ':',
            _ => "\\`*_[]<>|&~#!$@\"'".contains(c),
        };
        escaped.extend(is_special.then_some('\\').into_iter().chain([c]));
        previous = c;
    }
    escaped
}
