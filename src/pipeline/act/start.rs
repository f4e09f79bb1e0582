//! Finds out, before any agent is paid, whether the base commit's checks can run in a copy.
//!
//! A check that is not green may be the very task. So it stops the run only if no work could help:
//! it does not start, it does not say which tests there are, or it gets further once the copy has
//! what git ignores in the user's checkout.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::execution::Execution;
use crate::change::Baseline;
use crate::pipeline::log;
use crate::pipeline::workspace::carry;
use crate::process::Output;
use crate::report::codes::command::{NOT_STARTED, TIMED_OUT};
use crate::report::codes::pipeline::CANNOT_START;
use crate::report::codes::suite::{NO_RESULTS, NOT_LOADED};
use crate::report::words::listed;
use crate::report::{Reason, Report, Status, Untrusted, Verdict};
use crate::tree::relative;

/// After this, the advice may name more than is needed.
const SEARCH_TIME: Duration = Duration::from_secs(300);

const OUTPUT_READ: u64 = 64 << 10;

/// How far a check got. More is further.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Progress {
    has_started: bool,
    has_loaded: bool,
    passed: u64,
    faults: Reverse<u64>,
    is_green: bool,
}

impl Progress {
    fn of(report: &Report) -> Self {
        let unloaded = report.reasons().iter().filter(|reason| reason.is(&NOT_LOADED)).count();
        Self {
            has_started: !report.has(&NOT_STARTED) && !report.has(&NO_RESULTS),
            has_loaded: unloaded == 0,
            passed: report.counts()[Status::Passed],
            faults: Reverse(report.counts().failures() + unloaded as u64),
            is_green: report.verdict() == Verdict::Green,
        }
    }
}

/// Why the run cannot begin, given the report of the step's checks at the base commit.
pub fn obstacle(execution: &Execution<'_>, report: &Report) -> Result<Option<Reason>, Untrusted> {
    let checks = execution.step.gates().filter(|(_, check)| check.kind.runs_tests);
    let troubled: Vec<_> = checks
        .filter_map(|(name, check)| Some((name.as_str(), check, report.parts().get(name)?)))
        .filter(|(.., part)| part.verdict() != Verdict::Green)
        .collect();
    let found = troubled.iter().filter(|(.., part)| !part.has(&TIMED_OUT));
    let found: Vec<_> = found.map(|(name, _, part)| (*name, Progress::of(part))).collect();
    let mut untried = Vec::new();
    if !found.is_empty() {
        let workspace = execution.workspace;
        // A build folder is large, and matters only if it holds the check's program.
        let with_caches = found.iter().any(|(_, progress)| !progress.has_started);
        let (paths, too_large) = workspace.uncarried(with_caches)?;
        if let Some(reason) = lacking(execution, &found, &paths)? {
            return Ok(Some(reason));
        }
        untried = too_large;
    }
    let mut hopeless = troubled.iter().filter(|(_, check, part)| {
        let has_no_baseline = || Baseline::new(String::new(), (*part).clone()).is_err();
        part.has(&NOT_STARTED)
            || (check.can_run_at_base() && !part.has(&NOT_LOADED) && has_no_baseline())
    });
    Ok(hopeless.next().map(|(name, _, part)| unusable(execution, name, part, &untried)))
}

/// Names those of the ignored `paths` with which a check gets further than it was `found` to.
fn lacking(
    execution: &Execution<'_>,
    found: &[(&str, Progress)],
    paths: &[PathBuf],
) -> Result<Option<Reason>, Untrusted> {
    if paths.is_empty() {
        return Ok(None);
    }
    let run_with = |paths: &[PathBuf]| {
        let trial = execution.beside(execution.assignment.clone(), paths, Output::discard())?;
        let report = trial.run_tests_alone();
        trial.copy.discard();
        trial.context.proceed().map(|()| report)
    };
    let progress = |report: &Report, name: &str| report.parts().get(name).map(Progress::of);
    let best = run_with(paths)?;
    let goals = found.iter().filter_map(|(name, before)| {
        Some((*name, progress(&best, name).filter(|after| after > before)?))
    });
    let goals: Vec<_> = goals.collect();
    let mut suffices = |paths: &[PathBuf]| {
        let report = run_with(paths)?;
        Ok(goals.iter().all(|(name, goal)| progress(&report, name) >= Some(*goal)))
    };
    // A flaky test may pass at its second run, whatever the copy has.
    if goals.is_empty() || suffices(&[])? {
        return Ok(None);
    }
    let needed = narrow(&[], paths, &mut suffices, Instant::now() + SEARCH_TIME)?;
    let needed = as_written(execution, &needed);
    let checks = listed(goals.iter().map(|(name, _)| format!("`{name}`")));
    let checks = match goals.len() {
        1 => format!("the check {checks} needs"),
        _ => format!("the checks {checks} need"),
    };
    let message = format!("{checks} {}, which git ignores, so no copy has it", listed(&needed));
    let carried = execution.workspace.config.pipeline.carry.iter();
    let all: Vec<_> = carried.map(ToString::to_string).chain(needed).collect();
    let help = format!(
        "commit carry = {} under [pipeline], and start another run",
        toml::Value::from(all)
    );
    Ok(Some(CANNOT_START.because(message).help(help)))
}

/// The few of `paths` that suffice together with `given`. All of them do, and `given` alone does not.
fn narrow(
    given: &[PathBuf],
    paths: &[PathBuf],
    suffices: &mut impl FnMut(&[PathBuf]) -> Result<bool, Untrusted>,
    deadline: Instant,
) -> Result<Vec<PathBuf>, Untrusted> {
    if paths.len() == 1 || Instant::now() > deadline {
        return Ok(paths.to_vec());
    }
    let (first, second) = paths.split_at(paths.len() / 2);
    for half in [first, second] {
        if suffices(&[given, half].concat())? {
            return narrow(given, half, suffices, deadline);
        }
    }
    let second = narrow(&[given, first].concat(), second, suffices, deadline)?;
    let first = narrow(&[given, &second].concat(), first, suffices, deadline)?;
    Ok([first, second].concat())
}

fn unusable(execution: &Execution<'_>, name: &str, part: &Report, untried: &[PathBuf]) -> Reason {
    let cause = part.reasons().first().map_or("", |reason| &reason.message);
    let log = execution.log_path();
    let output = log::tail(&log, OUTPUT_READ).unwrap_or_default().to_lowercase();
    let help = if output.contains("read-only file system") {
        "the sandbox refused it a write: commit that folder in `writable` under [pipeline], and \
         start another run"
            .to_owned()
    } else if untried.is_empty() {
        format!(
            "read {}. Install what it lacks and resume, or commit a working check and start \
             another run",
            log.display()
        )
    } else {
        format!(
            "if it needs {}, which git ignores and which is over the {} GiB that were tried, \
             commit that in `carry` under [pipeline], and start another run",
            listed(as_written(execution, untried)),
            carry::MOST_TRIED >> 30
        )
    };
    let message = format!("the check `{name}` cannot run in a copy of the base commit: {cause}");
    CANNOT_START.because(message).help(help)
}

/// Paths from the top, as the config would have them.
fn as_written(execution: &Execution<'_>, paths: &[PathBuf]) -> Vec<String> {
    let (top, folder) = (Path::new("/"), &execution.workspace.begun.folder);
    paths.iter().map(|path| relative(&top.join(folder), &top.join(path))).collect()
}
