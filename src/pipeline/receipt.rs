//! The receipt that a run writes whenever it stops, with the logs of all its attempts as one.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use super::run::Run;
use super::workspace::{Liveness, Store};
use crate::process::{Context, shell_quote};
use crate::receipt::{Approval, Draft, Key, Log, LogDigest, Receipt};
use crate::render::one_line;
use crate::report::codes::pipeline::BAD_JOURNAL;
use crate::report::{Report, Untrusted};
use crate::tree::undelivered;

/// Saves the log beside `path`, and distrusts the report if a part of that has been altered.
pub fn draft(
    context: &Context,
    run: &Run,
    key: Option<Key>,
    path: PathBuf,
    report: &mut Report,
) -> Result<Draft, Untrusted> {
    let (state, git) = (&run.state, Store::of(&context.past_any_stop(), &run.home).git);
    let request = &state.begun.request;
    let command = format!("truegreen pipeline run {} --id {}", shell_quote(request), run.home.id);
    let (head, base) = (Some(&*state.head().id), Some(&*state.begun.base.id));
    let mut receipt = Receipt::new(&git, command, state.files(), head, base)?;
    receipt.approvals = state
        .decisions()
        .map(|(asked, decided)| Approval {
            step: asked.step.clone(),
            decision: decided.answer.to_string(),
            by: decided.by.clone(),
            excused: asked.excused_by(decided.answer).map(|test| test.name.clone()).collect(),
        })
        .collect();
    let findings = (0..state.pipeline.steps.len()).filter_map(|step| state.finding(step));
    receipt.tests_passed = Some(findings.map(|finding| finding.tests_passed).sum());

    let (name, mut altered) = (path.display().to_string(), None);
    let saved = Log::save(&path, |out| join_logs(run, out).map(|first| altered = first));
    receipt.log = Some(saved.map_err(|error| undelivered(&format!("{name}.log"), &error))?);
    if let Some(attempt) = altered.filter(|_| !report.has(&BAD_JOURNAL)) {
        let message = format!("{} is gone, or has been altered", run.home.log(attempt).display());
        report.distrust(BAD_JOURNAL.because(message).into());
    }
    Ok(Draft { name, path, receipt, key })
}

/// Gives the first attempt whose log is not the one that the journal describes.
fn join_logs(run: &Run, out: &mut dyn Write) -> io::Result<Option<usize>> {
    let mut altered = None;
    for attempt in &run.state.attempts {
        let name = one_line(&run.state.name(attempt.step, attempt.job));
        writeln!(out, "==> {}.log: {name} <==", attempt.number)?;
        let mark = attempt.ended.as_ref().map(|(_, mark)| mark);
        if mark.is_none() && Liveness::of(&run.home).is_held() {
            writeln!(out, "(its command is still running)")?;
            continue;
        }
        let found = match File::open(run.home.log(attempt.number)) {
            Ok(file) => {
                let length = mark.map_or(file.metadata()?.len(), |mark| mark.bytes);
                Some(LogDigest::of_copy(file.take(length), out)?)
            }
            Err(_) => None,
        };
        if mark.is_some() && found.as_ref() != mark {
            altered.get_or_insert(attempt.number);
        }
        writeln!(out)?;
    }
    Ok(altered)
}
