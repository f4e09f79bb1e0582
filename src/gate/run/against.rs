//! `--against`: the same command on other pairs of code and tests.

use std::sync::Arc;

use super::Run;
use crate::change::{Against, Change, Judge, Reported, Suite, record_unrun};
use crate::command::CommandLine;
use crate::gate::new_tests;
use crate::process::Context;
use crate::report::codes::general::GIT_FAILED;
use crate::report::codes::suite::BAD_BASELINE;
use crate::report::{Ledger, Policy, Profile, Reason, Untrusted};
use crate::tree::scratch::Scratch;

/// The change to judge, unless the files are still just as they were at the base.
pub fn find(run: &Run, context: &Context) -> Result<Option<Against>, Untrusted> {
    let Some(reference) = &run.against else {
        let own =
            |it: Against| Against { unconfined: run.unconfined.clone().or(it.unconfined), ..it };
        return Ok(run.past.change.clone().map(own));
    };
    let change = Change::find(context, reference).map_err(|doubt| match doubt.into_reason() {
        reason if reason.is(&GIT_FAILED) => {
            Reason { code: BAD_BASELINE.id.into(), ..reason }.within("--against")
        }
        reason => reason,
    })?;
    let unconfined = run.unconfined.clone();
    Ok(change.map(|change| Against { change: Arc::new(change), base_run: None, unconfined }))
}

/// For a run that stands alone. `check` does this once, for all its runs together.
pub fn demand_new_tests(
    context: &Context,
    change: &Change,
    ledger: &mut Ledger,
) -> Result<(), Untrusted> {
    if !ledger.is_in_doubt() {
        let reported =
            Reported { items: ledger.items(), counts: ledger.counts(), is_everything: false };
        record_unrun(new_tests::unrun(context, change, &reported)?, ledger);
    }
    Ok(())
}

impl Suite for Run {
    fn describe(&self) -> String {
        let Self { command, report, no_probe, silent, untrusted_exit, timeout, .. } = self;
        let runner = self.runner.map(|runner| runner.0.name);
        let expect = self.expect.as_ref().map(ToString::to_string);
        format!(
            "run {:?}",
            (command, report, runner, no_probe, expect, silent, untrusted_exit, timeout)
        )
    }

    fn is_partial(&self) -> bool {
        let flags = ["-run", "--run", "-skip", "--skip", "-failfast", "--failfast"];
        CommandLine::new(&self.command).flag("go", &flags).is_some()
    }

    fn in_copy(&self, scratch: &mut Scratch) -> Result<Judge, Untrusted> {
        let mut command = self.command.clone();
        let report = self.report.iter().map(|glob| scratch.find_output(glob, &mut command));
        let report = report.collect::<Result<_, _>>()?;
        let there = Self {
            command: scratch.words(&command),
            report,
            baseline: None,
            against: None,
            min_tests: None,
            max_skipped: None,
            census: false,
            past: Default::default(),
            ..self.clone()
        };
        Ok(Box::new(move |in_copy| {
            crate::gate::judge(Profile::RUN, &there, in_copy, Policy::default())
        }))
    }
}
