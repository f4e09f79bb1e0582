//! The receipt that a run writes whenever it stops, with the logs of all its attempts as one.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::run::Run;
use super::workspace::{Liveness, Store};
use crate::gate::Outputs;
use crate::process::{Context, shell_quote};
use crate::receipt::{Approval, Key, Log, LogDigest, Receipt, log_path, remove_earlier};
use crate::render::one_line;
use crate::report::codes::pipeline::BAD_JOURNAL;
use crate::report::{Report, Untrusted};
use crate::tree::{OutFile, undelivered};

/// Removes an older receipt from the place that was asked for, and reads the key.
pub fn prepare(context: &Context, outputs: &Outputs) -> Result<Option<Key>, Untrusted> {
    outputs.withdraw_receipt(context)?;
    outputs.key.as_ref().map(|path| Key::load(context, path)).transpose()
}

/// Writes it to each place. The report names the last.
pub fn write(
    context: &Context,
    run: &Run,
    key: Option<&Key>,
    places: &[PathBuf],
    report: &mut Report,
) {
    // It is also written for a run that a signal has ended.
    let context = Context { signals: Default::default(), ..context.clone() };
    report.set_receipt(places.last().map(|place| place.display().to_string()));
    let staged: Result<Vec<_>, _> =
        places.iter().map(|at| stage(&context, run, key, at, report)).collect();
    let place = |(file, path): (OutFile, &PathBuf)| {
        file.put_in_place().map_err(|error| failed(path, &error))
    };
    if let Err(doubt) = staged.and_then(|files| files.into_iter().zip(places).try_for_each(place)) {
        places.iter().for_each(|place| withdraw(place));
        report.set_receipt(None);
        report.distrust(doubt);
    }
}

/// An older receipt must not speak for a run that has moved on.
pub fn withdraw(path: &Path) {
    let _ = remove_earlier(path);
}

fn stage(
    context: &Context,
    run: &Run,
    key: Option<&Key>,
    path: &Path,
    report: &mut Report,
) -> Result<OutFile, Untrusted> {
    let (state, git) = (&run.state, Store::of(context, &run.home).git);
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

    let (log, mut altered) = (log_path(path), None);
    let saved = OutFile::stage(&log, |out| join_logs(run, out).map(|first| altered = first));
    let saved = saved.and_then(OutFile::put_in_place).and_then(|()| Log::of(&log));
    receipt.log = Some(saved.map_err(|error| failed(&log, &error))?);
    if let Some(attempt) = altered.filter(|_| !report.has(&BAD_JOURNAL)) {
        let message = format!("{} is gone, or has been altered", run.home.log(attempt).display());
        report.distrust(BAD_JOURNAL.because(message).into());
    }
    let sealed = receipt.seal(report, key, context)?;
    OutFile::stage(path, |out| out.write_all(&sealed)).map_err(|error| failed(path, &error))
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

fn failed(path: &Path, error: &io::Error) -> Untrusted {
    undelivered(&path.display().to_string(), error)
}
