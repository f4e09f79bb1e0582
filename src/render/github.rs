//! Annotations for GitHub Actions.

use std::io::{self, Write};

use super::listing::{self, Part};
use super::plain::one_line;
use crate::report::{Item, Origin, Reason, Report, Verdict, Weight};

/// The runner keeps this many errors of a step. The rest are only in the log.
const KEPT: usize = 10;

/// An `::error` for each doubt, then for each listed problem, or else each red reason. The
/// verdict's own reason is always among those that are kept.
pub fn annotate(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (mut reasons, mut problems) = (Vec::new(), Vec::new());
    for Part { report, origin } in listing::parts(report) {
        let items = listed_problems(report);
        let all = listing::reason_groups(report).flat_map(|(reasons, _)| reasons);
        reasons.extend(all.filter(|it| items.is_empty() || it.verdict == Verdict::Untrusted));
        problems.extend(items.into_iter().map(|item| (item, origin)));
    }
    reasons.sort_by_key(|reason| std::cmp::Reverse(reason.verdict));
    if let Some(first) = report.reasons().first()
        && reasons.len() + problems.len() > KEPT
        && reasons.first() != Some(&first)
    {
        reasons.insert(0, first);
    }
    // Many reasons must leave room for some problems too.
    let (early, late) = reasons.split_at(reasons.len().min(KEPT / 2));
    early.iter().try_for_each(|reason| write_reason(reason, out))?;
    problems.iter().try_for_each(|(item, origin)| write_item(item, origin, out))?;
    late.iter().try_for_each(|reason| write_reason(reason, out))
}

fn listed_problems(report: &Report) -> Vec<&Item> {
    if report.view().table.is_some() {
        return listing::problems(report).take(listing::MOST).collect();
    }
    let sections = listing::sections(report).into_iter();
    let sections = sections.filter(|section| report.weight(section.status) == Weight::Problem);
    sections.flat_map(|section| section.items).collect()
}

fn write_item(item: &Item, origin: &Origin, out: &mut dyn Write) -> io::Result<()> {
    let path = item.path.as_deref().and_then(|path| origin.below_top(path));
    let file = path.map(|path| format!("file={},", property(&path)));
    let line = item.line.filter(|_| file.is_some()).map(|line| format!("line={line},"));
    let title = property(item.rule.as_deref().unwrap_or(item.status.name()));
    let text = message(&listing::sentence(item), item.help.as_deref().unwrap_or_default());
    let place = file.unwrap_or_default() + &line.unwrap_or_default();
    writeln!(out, "::error {place}title=truegreen {title}::{text}")
}

fn write_reason(reason: &Reason, out: &mut dyn Write) -> io::Result<()> {
    let title = property(&format!("{} ({})", reason.verdict, reason.code));
    writeln!(out, "::error title=truegreen {title}::{}", message(&reason.message, &reason.help))
}

fn message(text: &str, help: &str) -> String {
    let help = if help.is_empty() { String::new() } else { format!("help: {help}") };
    let lines: Vec<_> =
        text.lines().chain(help.lines()).map(|line| one_line(line).replace('%', "%25")).collect();
    lines.join("%0A")
}

fn property(text: &str) -> String {
    one_line(text).replace('%', "%25").replace(':', "%3A").replace(',', "%2C")
}
