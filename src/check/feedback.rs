//! What an agent is told of a verdict: enough to act on, and little enough to leave its context usable.

use super::LastWords;
use super::findings::for_a_person;
use crate::render::one_line;
use crate::report::words::shorten;
use crate::report::{Item, Report, Status, Verdict, Weight, secrets};
use crate::tree::{Snapshot, abbreviated};

/// In bytes, so it holds however a host counts characters.
const LIMIT: usize = 4000;

/// The most checks that are shown in detail, items of one status, and bytes of one line.
const MOST_CHECKS: usize = 5;
const MOST_ITEMS: usize = 6;
const LINE_BYTES: usize = 240;

pub fn feedback(report: &Report, last_words: &[LastWords], base: Option<&Snapshot>) -> String {
    let opening = format!("truegreen: {}. The work is not done yet.\n", report.verdict());
    let closing = advice(report, base);
    let overall = report.reasons().iter().flat_map(|reason| reason.message.lines());
    let mut overall: Vec<_> = overall.map(str::to_owned).collect();
    if report.parts().is_empty() {
        overall.extend(report.reasons().first().map(|reason| format!("help: {}", reason.help)));
    }
    let own = report.items().iter().filter(|item| !report.parts().contains_key(&item.name));
    let own = own.filter(|item| report.weight(item.status) == Weight::Problem);
    overall.extend(own.take(MOST_ITEMS).map(item_line));
    let mut text = opening + &fit(overall, LIMIT / 4);

    let unwell =
        last_words.iter().filter_map(|last| Some((last, report.parts().get(&last.check)?)));
    let unwell = unwell.filter(|(_, part)| part.verdict() != Verdict::Green);
    let unwell: Vec<_> = unwell.take(MOST_CHECKS).collect();
    for (index, (last, part)) in unwell.iter().enumerate() {
        let room = (LIMIT - closing.len() - text.len()) / (unwell.len() - index);
        text += &describe(&last.check, part, &secrets::mask(&last.lines), room);
    }
    secrets::mask(&(text + &closing)).into_owned()
}

fn advice(report: &Report, base: Option<&Snapshot>) -> String {
    let commit = base.filter(|base| base.is_committed()).map(|base| abbreviated(&base.commit));
    let flag = commit.map(|commit| format!(" --base {commit}")).unwrap_or_default();
    let mut text = format!("\nFor the rest, run: truegreen check{flag}\n");
    if for_a_person(report).next().is_some() {
        text += "Restore each missing or weakened test and each protected path, or tell the user why \
                 it had to change.\n";
        let show = base.map(|base| format!("To see a file as it was: {}", base.show_command()));
        text += &fit(show, LINE_BYTES + 2);
    }
    text + "Fix the cause. Do not edit truegreen.toml or a protected path, and do not skip, delete \
            or loosen tests. If you cannot fix it, tell the user so."
}

/// Its reasons, then its first failures, then the end of its output.
fn describe(name: &str, part: &Report, output: &str, room: usize) -> String {
    let mut lines = vec![String::new(), format!("check {name}: {}", part.verdict())];
    for reason in part.reasons().iter().take(3) {
        lines.extend(reason.message.lines().take(3).map(|line| format!("  {line}")));
        // The help of a red reason may be how to excuse it, which is for a person to decide.
        if reason.verdict == Verdict::Untrusted {
            lines.push(format!("  help: {}", reason.help));
        }
    }
    // Some of each status, so that many failures do not hide a test that is missing.
    let statuses = Status::ALL.iter().filter(|status| part.weight(**status) >= Weight::Problem);
    let first =
        |status| part.items().iter().filter(move |item| item.status == status).take(MOST_ITEMS);
    let failures: Vec<_> = statuses.flat_map(|status| first(*status)).collect();
    let is_explained = part.view().tests && failures.iter().any(|item| item.detail.is_some());
    for item in failures {
        lines.push(item_line(item));
        // The assertion as it was, and as it is.
        let more = if item.status == Status::Weakened { 2 } else { 0 };
        let detail = item.detail.iter().flat_map(|detail| detail.lines().skip(1).take(more));
        lines.extend(detail.map(|line| format!("    {line}")));
    }
    let mut text = fit(lines, if output.is_empty() { room } else { room * 2 / 3 });

    let quoted = output.lines().rev().take(if is_explained { 5 } else { usize::MAX });
    let quoted = quoted.map(|line| format!("  | {line}"));
    let end = fit(quoted, room - text.len());
    text.extend(end.split_inclusive('\n').rev());
    text
}

/// Its status, name and place, and the start of its detail.
pub fn item_line(item: &Item) -> String {
    let detail = item.detail.as_deref().and_then(|detail| detail.lines().next());
    let place = item.place().filter(|place| !item.name.contains(place));
    let facts = [Some(&*item.name), place.as_deref(), detail];
    format!("  {}: {}", item.status, facts.into_iter().flatten().collect::<Vec<_>>().join(": "))
}

/// As many of the lines as fit, each with its newline.
pub fn fit(lines: impl IntoIterator<Item = String>, room: usize) -> String {
    let mut text = String::new();
    for line in lines.into_iter().map(|line| shorten(&one_line(&line), LINE_BYTES)) {
        if text.len() + line.len() >= room {
            break;
        }
        text.extend([&line, "\n"]);
    }
    text
}
