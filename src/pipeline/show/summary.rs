//! The report of a run.

use super::rows::{Activity, Row, rows};
use super::{between, now};
use crate::gate::action;
use crate::pipeline::record::Why;
use crate::pipeline::run::Run;
use crate::pipeline::state::Move;
use crate::process::shell_quote;
use crate::report::codes::config::{CHECKS_FAILED, CHECKS_IN_DOUBT};
use crate::report::codes::pipeline::{CANNOT_START, DENIED, RUN_UNFINISHED, WAITING};
use crate::report::view::{self, Cell, Table};
use crate::report::words::{listed, shorten};
use crate::report::{Gist, Item, Ledger, Reason, Report, Status, Verdict, Weight};
use crate::tree::abbreviated;

/// The most items of a report that its row quotes. The log has the rest.
const MOST_FINDINGS: usize = 20;

const WIDEST_NAME: usize = 40;

pub fn summarise(run: &Run, activity: Activity, ledger: &mut Ledger) {
    let (state, rows) = (&run.state, rows(&run.state, activity));
    ledger.subject.tree = Some(state.files().to_owned());
    ledger.subject.commit =
        Some(state.head().id.clone()).filter(|_| state.head().tree == state.files());
    ledger.view.table = Some(table(run, &rows, activity));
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
    let repeats_parts = |reason: &Reason| reason.is(&CHECKS_FAILED) || reason.is(&CHECKS_IN_DOUBT);
    for reason in report.reasons().iter().filter(|it| with_reasons && !repeats_parts(it)) {
        let mut reason = reason.clone().within(name);
        if reason.help.contains("--allow") {
            reason.help += " (in a pipeline, as `allow` in the config that a run starts from)";
        }
        ledger.raise(reason);
    }
    for (check, part) in report.parts() {
        pass_on(&format!("{name}: {check}"), part, with_reasons, ledger);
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
            &state.approved_tree
        } else {
            &state.begun.base.tree
        };
        let repository = shell_quote(&run.home.repository().to_string_lossy());
        let (old, new) = (abbreviated(since), abbreviated(state.files()));
        return ledger
            .note(format!("to see the change: git --git-dir {repository} diff {old} {new}"));
    }
    let stands = matches!(state.next(), Move::Stop(step) if state.step(step).purpose.red_stands());
    match (row.status, activity) {
        (_, Activity::Running) => {
            let help = format!("wait; `truegreen pipeline status {id}` answers at any time");
            ledger.raise(RUN_UNFINISHED.because(message).help(help));
        }
        (Status::Unfinished, _) => {
            ledger.raise(RUN_UNFINISHED.because(message).help(format!("run `{resume}`")));
        }
        _ if row.finding.is_some_and(|finding| finding.report.has(&CANNOT_START)) => {}
        (Status::Failed, _) if stands => ledger.note(format!(
            "next: start another run; `{name}` has no `fix`, and its red stands for this tree"
        )),
        _ => ledger.note(format!("next, once the cause is gone: {resume}")),
    }
}

fn table(run: &Run, rows: &[Row<'_>], activity: Activity) -> Table {
    let request = run.state.begun.request.trim().lines().next().unwrap_or_default();
    let rows = rows.iter().map(|row| {
        let time = row.attempt.and_then(|attempt| {
            let ended = attempt.ended.as_ref().map(|(at, _)| *at);
            Some(between(attempt.started, ended.or((activity == Activity::Running).then(now))?))
        });
        let cells = vec![
            Cell::Status(row.status),
            if row.is_task { Cell::Nested(label(row)) } else { Cell::Text(label(row)) },
            Cell::Elapsed(time),
            Cell::Text(row.attempt.map(|it| format!("{}.log", it.number)).unwrap_or_default()),
            Cell::Text(row.detail.lines().next().unwrap_or_default().to_owned()),
        ];
        let mut quotes = Vec::new();
        row.finding.into_iter().for_each(|finding| findings(&finding.report, &mut quotes));
        let first_and_own = run.state.attempts.first().zip(row.attempt);
        let start = first_and_own.map(|(first, own)| between(first.started, own.started));
        view::Row {
            cells,
            quotes,
            during: start.zip(time).map(|(start, time)| start..start + time),
        }
    });
    let logs = || format!("logs: {}", run.home.logs().display());
    Table {
        title: Some(format!("run {}: {}", run.home.id, shorten(request, 200))),
        rows: rows.collect(),
        footer: (!run.state.attempts.is_empty()).then(logs),
        ..Table::default()
    }
}

/// The name of a step, or of a task with the tasks that it needs.
pub(super) fn label(row: &Row<'_>) -> String {
    let name = shorten(&row.name, 2 * WIDEST_NAME);
    match listed(&row.needs) {
        needs if needs.is_empty() => name,
        needs => format!("{name} (after {})", shorten(&needs, WIDEST_NAME)),
    }
}

/// The items that keep a report from being green, such as failed tests or a reviewer's words, and
/// its suspects.
fn findings(report: &Report, found: &mut Vec<String>) {
    report.parts().values().for_each(|part| findings(part, found));
    let weighs = |item: &&Item| {
        let is_problem = report.weight(item.status) > Weight::Neutral && item.name != action::ITEM;
        item.status == Status::Suspect || (is_problem && report.verdict() != Verdict::Green)
    };
    let items = report.items().iter().filter(weighs);
    let items = items.filter(|item| !report.parts().contains_key(&item.name));
    for item in items.take(MOST_FINDINGS) {
        let mut detail = item.detail.as_deref().unwrap_or_default().lines();
        if report.profile().gist == Gist::Answer {
            found.extend(detail.map(str::to_owned));
        } else {
            let detail = detail.next().map(|line| format!(" ({line})")).unwrap_or_default();
            found.push(format!("{} {}{detail}", item.status, item.name));
        }
    }
}
