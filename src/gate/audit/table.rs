//! Each workflow, with its jobs below it.

use jiff::Timestamp;

use super::runs::Workflow;
use super::verdict::{Shown, Statuses};
use crate::report::view::{Cell, Row, Table};
use crate::report::{Profile, Status, Weight};

pub fn of(workflows: &[Workflow<'_>], statuses: Statuses) -> Option<Table> {
    let (now, mut rows) = (Timestamp::now(), Vec::new());
    let link = |link: &Option<String>| Cell::More(link.clone().unwrap_or_default());
    for (workflow, (whole, jobs)) in workflows.iter().zip(statuses) {
        let all = whole.iter().chain(&jobs).map(|it| it.status);
        let Some(status) = all.max_by_key(|status| rank(*status)) else { continue };
        let run = workflow.run();
        let about =
            run.map(|run| format!("{} at {}", run.event.replace('_', " "), run.head_sha.short()));
        let age = run.map(|run| now.duration_since(run.created_at).try_into().unwrap_or_default());
        rows.push(Row::from_iter([
            Cell::Status(status),
            Cell::Text(workflow.name.to_owned()),
            Cell::Text(whole.map(|it| it.text).or(about).unwrap_or_default()),
            Cell::Age(age),
            link(&run.and_then(|run| run.html_url.clone())),
        ]));
        rows.extend(workflow.jobs.iter().zip(jobs).map(|(audited, Shown { status, text })| {
            let (name, link) =
                (Cell::Nested(audited.job.name.clone()), link(&audited.job.html_url));
            let no_age = Cell::Text(String::new());
            Row::from_iter([Cell::Status(status), name, Cell::Text(text), no_age, link])
        }));
    }
    let headings = vec!["status", "workflow and job", "tests", "age", ""];
    (!rows.is_empty()).then(|| Table { headings, rows, ..Table::default() })
}

/// A workflow shows its worst job, and a pass before what is neutral.
fn rank(status: Status) -> (u8, bool) {
    let rank = match Profile::AUDIT.weight(status) {
        Weight::Neutral => 0,
        Weight::Evidence => 1,
        Weight::Problem => 2,
        Weight::Doubt => 3,
    };
    (rank, matches!(status, Status::Failed | Status::Flaky | Status::Allowed))
}
