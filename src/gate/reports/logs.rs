//! Saved logs of CI jobs. Their tests count like those of any report, and so does each step.

use std::sync::Mutex;

use crate::gate::job::{FaultKind, Job, Reading, are_named_as_legs, excuse_empty_legs};
use crate::gate::suite::Seen;
use crate::input::{Source, unreadable};
use crate::process::{Context, lock};
use crate::report::codes::forge::LOG_UNREADABLE;
use crate::report::codes::general::{NOTHING_PASSED, NOTHING_SEEN, OVER_LIMIT};
use crate::report::codes::suite::{NO_RESULTS, RUNNER_IDLE};
use crate::report::words::listed;
use crate::report::{Policy, Reason, Tally, Untrusted, bail};
use crate::results::log::{Closing, Dialect};
use crate::results::{Remark, TestRuns};

/// A run has at most 256 jobs for each matrix.
const MOST_JOBS: usize = 10_000;

pub struct Logs<'a> {
    reading: Reading<'a>,
    /// Each with its file, and without its tests. Files are read side by side.
    jobs: Mutex<Vec<(String, Job)>>,
}

impl<'a> Logs<'a> {
    pub fn new(context: &'a Context, policy: &'a Policy) -> Self {
        let reading = Reading { context, has_source: true, keeps_names: true, policy };
        Self { reading, jobs: Mutex::default() }
    }

    pub fn read(
        &self,
        dialect: Dialect,
        mut source: Source,
        tests: &mut Tally,
    ) -> Result<(), Untrusted> {
        let mut count = 0;
        let read = self.reading.read(dialect, &mut source.content, |mut job| {
            count += 1;
            if count <= MOST_JOBS {
                tests.merge(std::mem::take(&mut job.tests));
                lock(&self.jobs).push((source.name.clone(), job));
            }
        });
        read.map_err(|error| unreadable(&source.name, &error))?;
        if count > MOST_JOBS {
            bail!(OVER_LIMIT, "{} holds more than the limit of {MOST_JOBS} jobs", source.name);
        }
        Ok(())
    }

    /// Adds what the steps show besides their tests, and gives what a census must know.
    pub fn conclude(self, found: &mut TestRuns) -> Seen {
        let mut jobs = std::mem::take(&mut *lock(&self.jobs));
        jobs.sort_by(|a, b| a.0.cmp(&b.0));
        let mut legs: Vec<_> = jobs.iter_mut().map(|(_, job)| job).collect();
        excuse_empty_legs(&mut legs, are_named_as_legs);
        let has_tests = found.tally.counts().decided() > 0;
        let mut seen = Seen::default();
        for (file, job) in jobs {
            let place = |line: Option<u64>| {
                let file = line.map_or_else(|| file.clone(), |line| format!("{file}:{line}"));
                job.name.as_ref().map_or(file.clone(), |name| format!("{file} ({name})"))
            };
            if job.closing == Closing::Absent {
                let reason =
                    LOG_UNREADABLE.because("the log lacks its closing line, so it is cut off");
                let help =
                    "save the whole log once the job has ended; --log-failed gives only a part";
                found.remark(Remark::Reason(reason.within(&place(None)).help(help)));
            }
            let is_counted = |kind| matches!(kind, FaultKind::FailedTests | FaultKind::Retried);
            for fault in job.faults.iter().filter(|fault| !is_counted(fault.kind)) {
                let reason = fault.reason.clone().within(&place(Some(fault.line)));
                found.remark(Remark::Reason(beside_others(reason, has_tests)));
            }
            if !job.reach.uncounted.is_empty() {
                let commands = listed(job.reach.uncounted.iter().map(|it| format!("`{it}`")));
                let message = format!("{}: no results are read for {commands}", place(None));
                found.remark(match has_tests || !job.faults.is_empty() {
                    true => Remark::Note(message),
                    false => {
                        Remark::Reason(NO_RESULTS.because(message).help("name its report files"))
                    }
                });
            }
            for (message, help) in job.weaknesses {
                found.remark(Remark::Replayed { message, help });
            }
            seen.counted.extend(job.reach.counted);
            seen.nameless.extend(job.reach.nameless);
        }
        seen.nameless.sort_unstable();
        seen.nameless.dedup();
        seen
    }
}

/// A step that ran nothing is to a log what an idle runner is to a command.
fn beside_others(reason: Reason, has_tests: bool) -> Reason {
    let is_idle = reason.is(&NOTHING_SEEN) || reason.is(&NOTHING_PASSED);
    if is_idle && has_tests { RUNNER_IDLE.because(reason.message) } else { reason }
}
