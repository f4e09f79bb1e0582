//! truegreen's own JSON report.

use super::contents::Contents;
use super::json::Json;
use super::{Format, Syntax};
use crate::report::codes::suite::TESTS_FAILED;
use crate::report::{Counts, Status, StoredReport, Untrusted, Weight};
use crate::results::Remark;

pub static FORMAT: Format = Format {
    name: "truegreen JSON",
    syntax: Syntax::Json { recognises: |json| json.has(&["schema", "verdict"]), read },
};

fn read(json: &Json<'_>, contents: &mut Contents<'_>) -> Result<(), Untrusted> {
    let closed = json.parse::<StoredReport>()?.close();
    let report = closed.map_err(|doubt| doubt.into_reason().within(contents.file))?;
    // An item keeps the weight that its own command gave it.
    let restate = |status: Status| match report.weight(status) {
        weight if weight == status.weight() => status,
        Weight::Neutral => Status::Skipped,
        Weight::Problem => Status::Failed,
        Weight::Evidence | Weight::Doubt => Status::Unknown,
    };
    let named: Counts = report.items().iter().map(|item| (item.status, 1)).collect();
    for item in report.items() {
        contents.count(restate(item.status), || item.clone());
    }
    for (status, count) in report.counts().iter() {
        contents.test_run.tally.add_unnamed(restate(status), count.saturating_sub(named[status]));
    }
    for reason in report.reasons() {
        // It is given again, for all the files together.
        if !(reason.is(&TESTS_FAILED)
            && reason.verdict == TESTS_FAILED.verdict
            && report.counts().failures() > 0)
        {
            contents.remark(Remark::Reason(reason.clone().within(contents.file)));
        }
    }
    report.notes().iter().for_each(|note| contents.note(note));
    contents.waiver = report.waiver().map(String::from);
    contents.subject = report.subject().clone();
    Ok(())
}
