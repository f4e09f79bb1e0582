//! `replay`: runs each script as one test.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::flags::Time;
use super::marker::Marker;
use super::suite::{self, Demands};
use super::{Gate, Past};
use crate::change::{Comparison, Judge, Suite};
use crate::input::{self, find_every_name};
use crate::process::{
    Context, Ending, Input, Lines, Output, Progress, Tail, cores, in_parallel, lock,
};
use crate::report::codes::command::{INTERRUPTED, NOT_STARTED};
use crate::report::codes::general::{BAD_USAGE, NOTHING_SEEN};
use crate::report::words::listed;
use crate::report::{Item, Ledger, Policy, Profile, Reason, Status, Tally, Untrusted};
use crate::tree::scratch::Scratch;

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// How many lines are kept of the output of a script that did not pass.
const LINES_SHOWN: usize = 12;

/// Run each script of a folder as one test
///
/// A file that is not executable is untrusted, and never left out. `__SKIP__` or `__XFAIL__` at the
/// start of a line of standard output outranks the exit code, and the rest of it is the reason.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen replay tests/regressions
  truegreen replay --jobs 1 --timeout 5m smoke.sh upgrade.sh")]
pub struct Replay {
    /// Run up to this many scripts at a time [default: one per core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Stop a script after this long [default: 1m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,

    /// Scripts, and folders of them
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,

    #[arg(skip)]
    #[serde(skip)]
    past: Past,
}

impl Gate for Replay {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        ledger.view.tests = true;
        if self.paths.is_empty() {
            return Err(BAD_USAGE.because("`paths` names no script or folder").into());
        }
        let found = find_every_name(context, &self.paths)?;
        if found.files.is_empty() {
            let places = listed(self.paths.iter().map(|path| context.display(path)));
            ledger.lacks_evidence(NOTHING_SEEN.because(format!("there is no script in {places}")));
        } else {
            found.unmatched("script", |_| true).into_iter().for_each(|doubt| ledger.raise(doubt));
        }
        found.doubts.into_iter().for_each(|doubt| ledger.raise(doubt));

        let start = Instant::now();
        let progress = Progress::new(context, "replay", found.files.len());
        let results = in_parallel(&found.files, self.jobs.unwrap_or_else(cores), |script| {
            let name = context.display(&script.path);
            progress.show(&name);
            let result = self.play(context, &script.path, &name);
            progress.advance();
            result
        });
        drop(progress);

        let mut tests = Tally::default();
        for (item, doubt) in results {
            let path = item.name.clone();
            tests.add(item.path(path));
            // One signal ends them all, and is reported once.
            if let Some(doubt) = doubt.filter(|doubt| !doubt.is(&INTERRUPTED)) {
                ledger.raise(doubt);
            }
        }
        if tests.counts().total() > 0 {
            suite::conclude(tests.counts(), "", ledger);
        }
        let baseline = ledger.ok_or_record(self.past.baseline.clone().transpose()).flatten();
        let took = start.elapsed();
        let compare =
            |against| Comparison { against, suite: self, context, took, needs_test: false };
        let comparison = self.past.change.as_ref().map(compare);
        Demands { baseline, comparison, ..Demands::default() }.record(tests, ledger);
        Ok(())
    }

    fn hold_against(&mut self, past: Past) {
        self.past = past;
    }
}

impl Suite for Replay {
    fn describe(&self) -> String {
        format!("replay {:?}", (&self.paths, self.jobs, self.timeout))
    }

    fn in_copy(&self, _: &mut Scratch) -> Result<Judge, Untrusted> {
        let there = Self { past: Past::default(), ..self.clone() };
        Ok(Box::new(move |in_copy| {
            super::judge(Profile::REPLAY, &there, in_copy, Policy::default())
        }))
    }
}

impl Replay {
    fn play(&self, context: &Context, script: &Path, name: &str) -> (Item, Option<Reason>) {
        if let Err(doubt) = check_startable(script, name) {
            return (Item::new(name, Status::Unreadable), Some(doubt));
        }
        let mut marker = Lines::new(Marker::default());
        let output = Arc::new(Mutex::new(Tail::default()));
        let command = context
            .command([Path::new(".").join(script.strip_prefix(&context.dir).unwrap_or(script))]);
        let ending = command
            .input(Input::Empty)
            .output(Output::merged(output.clone()))
            .time_limit(self.timeout.map_or(TIME_LIMIT, |time| time.0))
            .run(&mut marker, &mut ())
            .ending;
        let quoting = |status, summary: &str| {
            let output = lock(&output).lines(LINES_SHOWN);
            Item::new(name, status).detail(format!("{summary}\n{output}").trim_end())
        };
        let marker = marker.finish();
        let marker_stands =
            matches!(ending, Ending::Exited(code) if code == 0 || marker.starts_a_line());
        match (marker.item(name), ending.answer(name)) {
            (Some(marked), _) if marker_stands => (marked, None),
            (_, Ok(0)) => (Item::new(name, Status::Passed), None),
            (_, Ok(code)) => (quoting(Status::Failed, &format!("exit code {code}")), None),
            (_, Err(doubt)) if matches!(ending, Ending::NotStarted(_)) => {
                (Item::new(name, Status::Unreadable), Some(doubt.into()))
            }
            (_, Err(doubt)) => {
                (quoting(Status::Unfinished, &doubt.reason().code), Some(doubt.into()))
            }
        }
    }
}

/// A shell runs an empty file with success.
fn check_startable(script: &Path, name: &str) -> Result<(), Reason> {
    let (_, size) = input::open_regular(script).map_err(|error| input::unreadable(name, &error))?;
    let empty = NOT_STARTED.because(format!("{name} is empty"));
    if size > 0 { Ok(()) } else { Err(empty.help("write the script, or remove the file")) }
}
