//! Annotations for GitHub Actions.

use std::io::{self, Write};

use super::listing;
use super::plain::one_line;
use crate::report::{Report, Verdict, Weight};

/// An `::error` for each listed problem, or else each red reason, and for each doubt.
pub fn annotate(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    report.parts().values().try_for_each(|part| annotate(part, out))?;
    let sections = listing::sections(report).into_iter();
    let mut problems: Vec<_> = sections
        .filter(|section| report.weight(section.status) == Weight::Problem)
        .flat_map(|section| section.items)
        .collect();
    if report.view().lines_show_items {
        problems = listing::problems(report).take(listing::MOST).collect();
    }
    for item in &problems {
        let file = item.path.as_deref().map(|path| format!("file={},", property(path)));
        let line = item.line.filter(|_| file.is_some()).map(|line| format!("line={line},"));
        let title = property(item.rule.as_deref().unwrap_or(item.status.name()));
        let text = message(&listing::sentence(item), item.help.as_deref().unwrap_or_default());
        let place = file.unwrap_or_default() + &line.unwrap_or_default();
        writeln!(out, "::error {place}title=truegreen {title}::{text}")?;
    }
    let reasons = listing::reason_groups(report).flat_map(|(reasons, _)| reasons);
    for reason in
        reasons.filter(|reason| problems.is_empty() || reason.verdict == Verdict::Untrusted)
    {
        let title = property(&format!("{} ({})", reason.verdict, reason.code));
        writeln!(
            out,
            "::error title=truegreen {title}::{}",
            message(&reason.message, &reason.help)
        )?;
    }
    Ok(())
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
