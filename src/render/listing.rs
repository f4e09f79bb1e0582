//! What the forms for people list, and how they sum it up.

use crate::report::words::listed;
use crate::report::{Cause, Item, Origin, Reason, Report, Status, Verdict, Weight};

/// The most items of one status, or reasons of one code, that are listed.
pub const MOST: usize = 20;

/// As many as are listed of items that did not decide the verdict.
const FEW: usize = 5;

/// The listed items of one status, and how many more there are.
pub struct Section<'a> {
    pub status: Status,
    pub items: Vec<&'a Item>,
    pub more: u64,
}

/// A report, or one that is nested in it.
pub struct Part<'a> {
    pub report: &'a Report,
    pub origin: &'a Origin,
}

/// The report, then those of its checks and steps. One that was stored has its parent's origin.
pub fn parts(report: &Report) -> Vec<Part<'_>> {
    let mut parts = vec![Part { report, origin: &report.view().origin }];
    for part in report.parts().values().flat_map(self::parts) {
        let is_stored = part.origin.dir.as_os_str().is_empty();
        parts.push(if is_stored { Part { origin: parts[0].origin, ..part } } else { part });
    }
    parts
}

/// Worst last, so that it is nearest to the verdict line.
pub fn sections(report: &Report) -> Vec<Section<'_>> {
    let mut statuses: Vec<_> = report.counts().iter().collect();
    statuses.sort_by_key(|(status, _)| report.weight(*status));
    let has_worse = statuses.iter().any(|(status, _)| report.weight(*status) > Weight::Neutral);
    let neutral_is_aside = report.verdict() == Verdict::Green || has_worse;
    let sections = statuses.into_iter().map(|(status, count)| {
        let most = match status {
            Status::Passed if report.view().tests || count > 2 * FEW as u64 => 0,
            // The files in which no rule found anything.
            Status::Passed if !report.view().rules.is_empty() => 0,
            Status::Skipped | Status::Xfailed if neutral_is_aside => FEW,
            _ => MOST,
        };
        let is_shown_above = |item: &Item| report.view().table.is_some() && item.help.is_none();
        let of_status = report.items().iter().filter(|item| item.status == status);
        let items: Vec<_> = of_status.filter(|item| !is_shown_above(item)).take(most).collect();
        let more =
            report.view().table.as_ref().map_or(count.saturating_sub(items.len() as u64), |_| 0);
        Section { status, items, more }
    });
    sections.filter(|section| !section.items.is_empty()).collect()
}

/// The skipped tests by cause, the commonest first. Nothing if they are few enough to list.
pub fn skips_by_cause(report: &Report) -> Vec<(Cause, Vec<&Item>)> {
    let mut groups = Vec::<(_, Vec<_>)>::new();
    for item in report.items().iter().filter(|item| item.status == Status::Skipped) {
        let Some(cause) = item.cause else { return Vec::new() };
        match groups.iter_mut().find(|(known, _)| *known == cause) {
            Some((_, items)) => items.push(item),
            None => groups.push((cause, vec![item])),
        }
    }
    groups.sort_by_key(|(_, items)| std::cmp::Reverse(items.len()));
    if groups.first().is_some_and(|(_, items)| items.len() > 2) { groups } else { Vec::new() }
}

/// Reasons in a row that share their code and help, and how many more of them there are.
pub fn reason_groups(report: &Report) -> impl Iterator<Item = (&[Reason], usize)> {
    let groups = report.reasons().chunk_by(|a, b| (&a.code, &a.help) == (&b.code, &b.help));
    groups.map(|group| (&group[..group.len().min(MOST)], group.len().saturating_sub(MOST)))
}

/// `3 passed, 0 failed, 1 skipped (pytest)`
pub fn summary(report: &Report) -> String {
    const ALWAYS: [Status; 3] = [Status::Passed, Status::Failed, Status::Skipped];
    let counts = report.counts();
    let mut shown: Vec<_> =
        Status::ALL.iter().copied().filter(|status| counts[*status] > 0).collect();
    if report.view().tests {
        shown.retain(|status| !ALWAYS.contains(status));
        shown.splice(0..0, ALWAYS);
    }
    let numbers: Vec<_> =
        shown.iter().map(|status| format!("{} {status}", counts[*status])).collect();
    let numbers =
        if numbers.is_empty() { "nothing counted".to_owned() } else { numbers.join(", ") };
    match listed(&report.view().sources) {
        sources if sources.is_empty() => numbers,
        sources => format!("{numbers} ({sources})"),
    }
}

/// The items that make the report red.
pub fn problems(report: &Report) -> impl Iterator<Item = &Item> {
    report.items().iter().filter(|item| report.weight(item.status) == Weight::Problem)
}

/// `path:line`, unless the name has it.
pub fn place(item: &Item) -> Option<String> {
    item.place().filter(|place| !item.name.contains(place))
}

/// `name: status: detail`
pub fn sentence(item: &Item) -> String {
    let detail = item.detail.as_ref().map(|detail| format!(": {detail}"));
    format!("{}: {}{}", item.name, item.status, detail.unwrap_or_default())
}
