//! The report of a run.

use super::rows::{Activity, Row, rows};
use super::{now, span};
use crate::pipeline::record::Why;
use crate::pipeline::run::Run;
use crate::pipeline::state::Move;
use crate::process::shell_quote;
use crate::report::codes::pipeline::{DENIED, RUN_UNFINISHED, WAITING};
use crate::report::words::{listed, shorten};
use crate::report::{Gist, Item, Ledger, Report, Status, Verdict, Weight};
use crate::tree::abbreviated;

/// The most lines of a gate's own findings that are shown below its row. The log has the rest.
const FINDINGS_SHOWN: usize = 10;

const WIDEST_NAME: usize = 40;

pub fn summarise(run: &Run, activity: Activity, ledger: &mut Ledger) {
    let (state, rows) = (&run.state, rows(&run.state, activity));
    ledger.subject.tree = Some(state.files().to_owned());
    ledger.subject.commit =
        Some(state.head().id.clone()).filter(|_| state.head().tree == state.files());
    ledger.view.lines = table(run, &rows, activity);
    ledger.view.lines_show_items = true;
    ledger.view.sources = vec![format!("run {}", run.home.id)];
    if !state.pipeline.sandbox {
        ledger.note("the sandbox is off, so agents can write anywhere, also to this run's journal");
    }
    for row in &rows {
        ledger.record(Item::new(&row.name, row.status).detail(&row.detail));
        let Some(finding) = row.finding else { continue };
        pass_on(&row.name, &finding.report, state.denial().is_none(), ledger);
        ledger.attach(&row.name, finding.report.clone());
    }
    let next = state.next();
    if let Some(row) = next.step().and_then(|step| rows.iter().filter(|r| !r.is_task).nth(step)) {
        explain(run, row, activity, ledger);
    }
}

/// A gate's reasons are the step's. After a denial they no longer matter, and it stays red.
fn pass_on(name: &str, report: &Report, with_reasons: bool, ledger: &mut Ledger) {
    report.notes().iter().for_each(|note| ledger.note(format!("{name}: {note}")));
    for (check, part) in report.parts() {
        pass_on(&format!("{name}: {check}"), part, with_reasons, ledger);
    }
    let is_explained = report.parts().values().any(|part| part.verdict() == report.verdict());
    for reason in report.reasons().iter().filter(|_| with_reasons && !is_explained) {
        let mut reason = reason.clone().within(name);
        if reason.help.contains("--allow") {
            reason.help += " (in a pipeline, as `allow` in the config that a run starts from)";
        }
        ledger.raise(reason);
    }
}

/// Says why the run stands at this step, and what to type next.
fn explain(run: &Run, row: &Row<'_>, activity: Activity, ledger: &mut Ledger) {
    let (state, id, name) = (&run.state, &run.home.id, &row.name);
    let resume = format!("truegreen pipeline resume {id}");
    let message = format!("{name}: {}", row.detail);
    if state.denial().is_some() {
        return ledger.raise(DENIED.because(message));
    }
    if let Some(question) = state.open_question() {
        let key = if state.pipeline.approvers.is_some() { " --key KEY" } else { "" };
        let mut ways = Vec::new();
        if state.pipeline.approvers.is_some() || !state.pipeline.names_approvers() {
            ways.push(format!("run `truegreen pipeline approve {id}{key}` (or `deny`)"));
        }
        if !state.pipeline.reviewers.is_empty() && question.why == Why::Approval {
            ways.push(format!("have one of {} review it", listed(&state.pipeline.reviewers)));
        }
        let help = match ways.join(", or ") {
            ways if ways.is_empty() => "only a key can answer this; commit `approvers`, and start \
                another run"
                .to_owned(),
            ways => format!("{ways}, then `{resume}`"),
        };
        ledger.raise(WAITING.because(message).help(help));
        let since = if matches!(question.why, Why::Protected(_)) {
            &state.vetted
        } else {
            &state.begun.base.tree
        };
        let repository = shell_quote(&run.home.repository().to_string_lossy());
        let (old, new) = (abbreviated(since), abbreviated(state.files()));
        return ledger
            .note(format!("to see the change: git --git-dir {repository} diff {old} {new}"));
    }
    let stands = matches!(state.next(), Move::Stop(step) if state.step(step).role.red_stands());
    match (row.status, activity) {
        (_, Activity::Running) => {
            let help = format!("wait; `truegreen pipeline status {id}` answers at any time");
            ledger.raise(RUN_UNFINISHED.because(message).help(help));
        }
        (Status::Unfinished, _) => {
            ledger.raise(RUN_UNFINISHED.because(message).help(format!("run `{resume}`")));
        }
        (Status::Failed, _) if stands => ledger.note(format!(
            "next: start another run; `{name}` has no `fix`, and its red stands for this tree"
        )),
        _ => ledger.note(format!("next, once the cause is gone: {resume}")),
    }
}

fn table(run: &Run, rows: &[Row<'_>], activity: Activity) -> Vec<String> {
    let request = run.state.begun.request.trim().lines().next().unwrap_or_default();
    let mut lines = vec![format!("run {}: {}", run.home.id, shorten(request, 200))];
    let time = |row: &Row<'_>| {
        let attempt = row.attempt?;
        let ended = attempt.ended.as_ref().map(|(at, _)| *at);
        Some(span(attempt.started, ended.or((activity == Activity::Running).then(now))?))
    };
    let cells = rows.iter().map(|row| {
        let log = row.attempt.map(|attempt| format!("{}.log", attempt.number));
        [row.status.to_string(), label(row), time(row).unwrap_or_default(), log.unwrap_or_default()]
    });
    let cells: Vec<_> = cells.collect();
    let [a, b, c, d] = [0, 1, 2, 3].map(|column| {
        cells.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0).min(WIDEST_NAME)
    });
    for (row, [status, label, time, log]) in rows.iter().zip(&cells) {
        let detail = shorten(row.detail.lines().next().unwrap_or_default(), 200);
        let line = format!("  {status:>a$}  {label:b$}  {time:>c$}  {log:>d$}  {detail}");
        lines.push(line.trim_end().to_owned());
        let mut found = Vec::new();
        row.finding.into_iter().for_each(|finding| findings(&finding.report, &mut found));
        let quote = |line: &String| format!("  {:a$}    | {}", "", shorten(line, 200));
        lines.extend(found.iter().take(FINDINGS_SHOWN).map(quote));
        if found.len() > FINDINGS_SHOWN {
            lines.push(quote(&"... and more in its log".to_owned()));
        }
    }
    if !run.state.attempts.is_empty() {
        lines.push(format!("logs: {}", run.home.logs().display()));
    }
    lines
}

/// A step's name, or a task's below it with the tasks that it needs.
pub(super) fn label(row: &Row<'_>) -> String {
    let name = shorten(&row.name, 2 * WIDEST_NAME);
    match listed(&row.needs) {
        _ if !row.is_task => name,
        needs if needs.is_empty() => format!("  {name}"),
        needs => format!("  {name} (after {})", shorten(&needs, WIDEST_NAME)),
    }
}

/// The items that keep a report from being green, such as failed tests or a reviewer's words.
fn findings(report: &Report, found: &mut Vec<String>) {
    if report.verdict() == Verdict::Green {
        return;
    }
    report.parts().values().for_each(|part| findings(part, found));
    let weighs =
        |item: &&Item| report.weight(item.status) > Weight::Neutral && item.name != "command";
    let items = report.items().iter().filter(weighs).filter(|_| report.parts().is_empty());
    for item in items.take(FINDINGS_SHOWN + 1) {
        let mut detail = item.detail.as_deref().unwrap_or_default().lines();
        if report.profile().gist == Gist::Answer {
            found.extend(detail.map(str::to_owned));
        } else {
            let detail = detail.next().map(|line| format!(" ({line})")).unwrap_or_default();
            found.push(format!("{} {}{detail}", item.status, item.name));
        }
    }
}
