//! What the user is told when the agent stops. It is all of the verdict that they get to see.

use crate::check::findings::{for_a_person, with_parts};
use crate::check::{fit, item_line};
use crate::render::one_line;
use crate::report::words::shorten;
use crate::report::{Item, Report, Status};

/// Of the findings, and of the suspects.
const MOST_ITEMS: usize = 10;
const LIST_BYTES: usize = 6000;

pub const IDLE: &str = "truegreen: green, but no file has changed in this conversation.";

/// The findings that only a person can excuse, the suspect tests, and the renames.
pub fn lines(report: &Report) -> Vec<String> {
    let items = with_parts(report).filter(|it| it.view().tests).flat_map(Report::items);
    let mut lines = some_of(for_a_person(report));
    lines.extend(some_of(items.filter(|item| item.status == Status::Suspect)));
    let notices = with_parts(report).flat_map(|it| &it.view().notices);
    lines.extend(notices.map(|notice| format!("  {notice}")));
    lines
}

fn some_of<'a>(mut items: impl Iterator<Item = &'a Item>) -> Vec<String> {
    let mut lines: Vec<_> = items.by_ref().take(MOST_ITEMS).map(item_line).collect();
    lines.extend(
        Some(items.count()).filter(|more| *more > 0).map(|more| format!("  and {more} more")),
    );
    lines
}

pub fn green(lines: Vec<String>) -> String {
    with_list("truegreen: green, with changes to look at:", lines)
}

pub fn needs_a_person(lines: Vec<String>) -> String {
    with_list(
        "truegreen: not verified. The tests pass, but only you can excuse these changes:",
        lines,
    )
}

pub fn released(report: &Report, why: &str, lines: Vec<String>) -> String {
    let cause = report.reasons().first().and_then(|reason| reason.message.lines().next());
    let opening = format!(
        "truegreen: not verified. The hook lets the agent stop because {why}, but the work is still \
         {}: {}. Run: truegreen check",
        report.verdict(),
        one_line(&shorten(cause.unwrap_or_default(), 500)),
    );
    with_list(&opening, lines)
}

fn with_list(opening: &str, lines: Vec<String>) -> String {
    format!("{opening}\n{}", fit(lines, LIST_BYTES)).trim_end().to_owned()
}
