//! `pipeline`: takes a request through the steps of `truegreen.toml`, and believes no agent.
//!
//! The journal (`record`, `journal`) is the only memory. `state` folds it and says what comes next,
//! `act` does that in the copies of `workspace`, and `show` tells people.

mod act;
mod approval;
mod begin;
mod decision;
mod journal;
mod list;
mod log;
mod receipt;
mod record;
mod relay;
mod run;
mod run_folder;
mod show;
mod state;
mod webhook;
mod workspace;

use std::ffi::OsStr;

use act::Driver;
pub use decision::decide;
pub use list::Listing;
pub use record::Decision;
pub use relay::relay;
use run::Run;
use run_folder::RunFolder;
use show::{Activity, Live};
use state::Move;
pub use webhook::serve;
use workspace::{Liveness, Workspace};

use crate::gate::{Outputs, judge_with};
use crate::process::Context;
use crate::receipt::{Key, remove_earlier};
use crate::report::codes::pipeline::RUN_BUSY;
use crate::report::{Ledger, Policy, Profile, Report, Untrusted, bail};

#[cfg(any(test, fuzzing))]
pub mod fuzzed {
    pub use crate::pipeline::journal::Journal;
    pub use crate::pipeline::record::{Entry, Record};
    pub use crate::pipeline::show::{Activity, rows};
    pub use crate::pipeline::state::State;
}

const PROFILE: Profile = Profile::plain("pipeline");

/// The run to drive.
pub enum Target<'a> {
    New { request: &'a str, id: Option<&'a str> },
    Existing(&'a str),
}

/// `run` and `resume`. Every run writes a receipt, and `outputs` may name a second place for it.
pub fn drive(context: &Context, target: &Target<'_>, policy: Policy, outputs: &Outputs) -> Report {
    let strict = policy.strict;
    let mut inner = Context { shows_progress: false, ..context.clone() };
    inner.env.remove(OsStr::new(webhook::SECRET));
    let look = |driven: &mut Option<Run>, key: &mut Option<Key>, ledger: &mut Ledger| {
        outputs.withdraw_receipt(context)?;
        *key = outputs.sign.as_ref().map(|path| Key::load(context, path)).transpose()?;
        let (run, mut notes) = match *target {
            Target::New { request, id } => {
                let mut begun = begin::begin(&inner, request, id, strict)?;
                // The journal has it masked, and the agents get it as it was typed.
                request.clone_into(&mut begun.0.state.begun.request);
                begun
            }
            Target::Existing(id) => (Run::take(&inner, RunFolder::find(&inner, id)?)?, Vec::new()),
        };
        let run = driven.insert(run);
        if strict && !run.state.begun.strict {
            notes.push(
                "--strict does not apply: give it to `pipeline run`, for the whole run".to_owned(),
            );
        }
        // An older receipt must not speak for a run that has moved on.
        let _ = remove_earlier(&run.home.receipt());
        let outcome = advance(&inner, run, &Live::new(context), &mut notes);
        let is_halted = outcome.as_ref().is_err_and(|doubt| !doubt.reason().is(&RUN_BUSY))
            && context.signals.received().is_none();
        ledger.ok_or_record(outcome);
        notes.into_iter().for_each(|note| ledger.note(note));
        show::summarise(run, if is_halted { Activity::Halted } else { Activity::Idle }, ledger);
        Ok(())
    };
    // The run stays locked until its receipt is in place.
    let (mut driven, mut key) = (None, None);
    outputs.write(context, || {
        let mut report =
            judge_with(PROFILE, context, policy, |ledger| look(&mut driven, &mut key, ledger));
        let Some(run) = &driven else { return (report, Ok(Vec::new())) };
        let places = [run.home.receipt()].into_iter().chain(outputs.receipt.clone());
        let draft = |at| receipt::draft(context, run, key.clone(), context.path(at), &mut report);
        let drafts = places.map(draft).collect();
        (report, drafts)
    })
}

fn advance(
    context: &Context,
    run: &mut Run,
    live: &Live,
    notes: &mut Vec<String>,
) -> Result<(), Untrusted> {
    if matches!(run.state.next(), Move::Finish | Move::Stop(_)) && !run.state.has_unfinished_work()
    {
        return Ok(());
    }
    live.say(&format!("run {}, with its logs in {}", run.home.id, run.home.logs().display()));
    live.show(run, None);
    act::await_earlier_command(context, run, live)?;
    let workspace = Workspace::new(context, &run.home, &run.state.begun, &run.committed)?;
    notes.extend(workspace.notes.iter().cloned());
    Driver { workspace: &workspace, run, live }.drive()
}

/// It takes no lock and changes nothing.
pub fn status(context: &Context, id: &str, policy: Policy) -> Report {
    let mut receipt = None;
    let mut report = judge_with(PROFILE, context, policy, |ledger| {
        let run = Run::read(context, RunFolder::find(context, id)?, None)?;
        receipt = Some(run.home.receipt()).filter(|path| path.exists());
        show::summarise(&run, activity(&run), ledger);
        Ok(())
    });
    report.set_receipt(receipt.map(|path| path.display().to_string()));
    report
}

fn activity(run: &Run) -> Activity {
    let is_active = run.home.is_locked() || Liveness::of(&run.home).is_held();
    if is_active { Activity::Running } else { Activity::Idle }
}

/// Deletes a run's folder, even if its journal cannot be read. Its branch stays.
pub fn remove(context: &Context, id: &str) -> Result<String, Untrusted> {
    let home = RunFolder::find(context, id)?;
    let lock = home.lock()?;
    if Liveness::of(&home).is_held() {
        bail!(RUN_BUSY, "a command of the run `{id}` is still running");
    }
    home.remove(lock)?;
    Ok(format!("removed {id}; if it made the branch {}, that is still there\n", home.branch()))
}
