//! `prove`: breaks what a check depends on, one input at a time, to show that it can fail.
//!
//! `baseline` takes the green runs, and `discovery` finds the inputs in them. Each fault has a
//! `trial` in a `lab`. `judgement` says what it means, with the answers that `inquiry` gets from
//! further runs, and `output` tells the user. Before the faults, `assertions` and `linters` plant
//! defects for the test runners and the linters that the check starts.
//!
//! Every run takes place in a scratch copy. A *world* is the list of changes that a run gets, a
//! *fault* is a change that breaks an input, and a *witness* is one that turns the check red.

mod assertions;
mod baseline;
mod corruption;
mod coverage;
mod discovery;
mod document;
mod input;
mod inquiry;
mod judgement;
mod lab;
mod linters;
mod masks;
mod output;
mod planting;
mod proof;
mod proxy;
mod shim;
mod start;
mod summary;
mod trial;
mod witness;
mod work;
mod world;

use std::ffi::OsString;
use std::num::{NonZeroU8, NonZeroUsize};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::process::{Context, Progress, in_parallel, lock};
use crate::report::codes::general::BAD_USAGE;
use crate::report::codes::prove::FLAKY_CHECK;
use crate::report::codes::scratch::WRITE_REFUSED;
use crate::report::words::counted;
use crate::report::{Explanation, Ledger, Untrusted, bail};
use crate::tree::scratch::Needs;
use baseline::LabSettings;
use lab::{Lab, Plant, Run};
use output::Wording;
use planting::{PlantResults, Planter};
pub use proof::Parts;
use proof::Proof;
pub use shim::stand_in;
use summary::{Findings, Planted};
use witness::{Rank, Site};
use world::Change;
#[cfg(any(test, fuzzing))]
pub use {corruption::Corruption, document::Document};

/// The check to prove, and how.
pub struct Request<'a> {
    pub command: &'a [OsString],
    pub parts: Parts,
    /// For each run of the check.
    pub time_limit: Duration,
    pub untrusted_exit: Option<NonZeroU8>,
    /// A shell command that puts a defect into the copy.
    pub plant: Option<&'a str>,
    pub jobs: Option<NonZeroUsize>,
    pub unconfined: Option<&'a Explanation>,
}

impl Request<'_> {
    pub fn prove(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let Some(program) = self.command.first() else {
            bail!(BAD_USAGE.because("there is no check to prove").help("give it a `command`"));
        };
        if context.which(program).is_none() {
            // Nothing starts, and the ending says why.
            context.tool(self.command).run(&mut (), &mut ()).ending.exit_code("the check")?;
        }
        let time_limit = self.time_limit;
        let spinner = Progress::new(context, "prove", 0);
        spinner.show("running the check in a scratch copy");
        let needs = Needs { access_times: true, ..Needs::stated(self.unconfined, ledger) };
        let (mut proof, mut lab, lab_settings) =
            baseline::establish(context, self.command, self.parts, time_limit, needs, ledger)?;
        proof.untrusted_exit = self.untrusted_exit.map(|code| code.get().into());

        spinner.show("planting the defect");
        let planted = self.plant.map(|command| plant(&mut proof, &mut lab, command, time_limit));
        let mut findings = Findings { planted: planted.transpose()?, ..Findings::default() };
        drop(spinner);

        let wording = Wording::new(context, &proof, lab.scratch());
        let mut labs = vec![lab];
        let looked =
            self.open_labs(context, &proof, &lab_settings, &mut labs, ledger).and_then(|()| {
                let planned = planned_plants(&proof);
                let faults: usize = proof.found.inputs.iter().map(|input| input.faults.len()).sum();
                announce(context, &proof, planned, faults, labs.len());
                let progress = Progress::new(context, "prove", planned + faults);
                let lab = &mut labs[0];
                let planter = Planter {
                    context,
                    proof: &proof,
                    lab,
                    progress: &progress,
                    planned,
                    time_limit,
                };
                try_plants(planter, &mut findings.shown)?;
                try_inputs(&proof, &mut labs, &progress, &mut findings)?;
                progress.show("running the check once more");
                let lab = &mut labs[0];
                findings.settle(&proof, lab)?;
                let last = proof.run(lab, &[])?.outcome;
                if !last.is_green() {
                    return Err(baseline::flaky(&wording.masks, "on its last run", &last));
                }
                Ok(())
            });
        output::record(&findings, &wording, ledger);
        looked
    }

    /// Adds a lab for each further job, if the check is green in all of them at once.
    fn open_labs(
        &self,
        context: &Context,
        proof: &Proof,
        lab_settings: &LabSettings,
        labs: &mut Vec<Lab>,
        ledger: &mut Ledger,
    ) -> Result<(), Untrusted> {
        let jobs = self.jobs.map_or(1, NonZeroUsize::get).min(proof.found.inputs.len());
        let Some(count) = NonZeroUsize::new(jobs).filter(|jobs| jobs.get() > 1) else {
            return Ok(());
        };
        for _ in 1..jobs {
            labs.push(lab_settings.lab(context)?);
        }
        let shared: Vec<_> = labs.iter_mut().map(Mutex::new).collect();
        let greens = in_parallel(&shared, count, |lab| {
            proof.run(&mut lock(lab), &[]).map(|run| run.outcome.is_green())
        });
        if greens.into_iter().collect::<Result<Vec<_>, _>>()?.contains(&false) {
            labs.truncate(1);
            ledger.note(format!(
                "the check is not green when {jobs} copies run at once, so one job was used"
            ));
        }
        Ok(())
    }
}

fn plant(
    proof: &mut Proof,
    lab: &mut Lab,
    command: &str,
    time_limit: Duration,
) -> Result<Planted, Untrusted> {
    match Plant::capture(command, &mut lab.tracker, time_limit)? {
        Ok(plant) => proof.conditions.plant = plant,
        Err(doubt) => return Ok(Planted::NotTaken(doubt)),
    }
    // A planted source file may need a build, where the green runs had a warm cache.
    let usual = std::mem::replace(&mut proof.conditions.time_limit, time_limit);
    let Run { outcome, duration, .. } = proof.run(lab, &[Change::Plant])?;
    proof.conditions.time_limit = usual;
    if !outcome.is_red()
        && let Err(doubt) = outcome.ending.exit_code("with the planted defect, the check")
    {
        return Ok(Planted::NotTaken(doubt));
    }
    if outcome.was_refused_a_write {
        let message =
            "with the planted defect, the check fails after it was refused a file outside the copy";
        return Ok(Planted::NotTaken(WRITE_REFUSED.because(message).into()));
    }
    proof.conditions.time_limit = time_limit.min(usual.max(2 * duration));
    if outcome.is_green() && !proof.run(lab, &[Change::Plant])?.outcome.is_green() {
        let message = "two runs with the planted defect ended differently";
        bail!(FLAKY_CHECK.because(message));
    }
    proof.has_plant = outcome.is_objection();
    if proof.has_plant {
        proof.found.sites.insert(0, Site::new(Rank::Plant, [Change::Plant]));
    }
    Ok(Planted::Tried(outcome))
}

fn planned_plants(proof: &Proof) -> usize {
    assertions::usual_runs(proof) + linters::of_check(proof).len() * linters::USUAL_RUNS
}

fn try_plants(mut planter: Planter<'_>, shown: &mut PlantResults) -> Result<(), Untrusted> {
    let proof = planter.proof;
    if assertions::usual_runs(proof) > 0 {
        assertions::try_suite(&mut planter, shown)?;
    }
    let linters = linters::of_check(proof);
    if !shown.is_suite && shown.items.is_empty() && linters.is_empty() {
        shown.items.extend(assertions::try_harness(&mut planter)?);
    }
    if proof.parts.subject && shown.is_suite {
        shown.items.extend(coverage::try_coverage(&mut planter)?);
    }
    linters::try_all(&mut planter, &linters, shown)?;
    (0..planter.planned).for_each(|_| planter.progress.advance());
    Ok(())
}

/// Each job takes whole inputs. What was found before a doubt stays in `findings`.
fn try_inputs(
    proof: &Proof,
    labs: &mut Vec<Lab>,
    progress: &Progress,
    findings: &mut Findings,
) -> Result<(), Untrusted> {
    let inputs = &proof.found.inputs;
    let jobs = NonZeroUsize::new(labs.len()).unwrap_or(NonZeroUsize::MIN);
    let (idle, has_failed) = (Mutex::new(labs), AtomicBool::new(false));
    let results = in_parallel(inputs, jobs, |input| {
        let mut lab = lock(&idle).pop_if(|_| !has_failed.load(Ordering::Relaxed))?;
        progress.show(&input.name);
        let trials = trial::try_faults(proof, &mut lab, input, &|| progress.advance());
        has_failed.fetch_or(trials.is_err(), Ordering::Relaxed);
        lock(&idle).push(lab);
        Some(trials)
    });
    let mut looked = Ok(());
    for (index, result) in results.into_iter().enumerate() {
        match result {
            Some(Ok(trials)) => findings.add(index, trials),
            Some(Err(doubt)) => looked = looked.and(Err(doubt)),
            None => {}
        }
    }
    looked
}

/// A log has no progress bar, so a long proof says once what it will cost.
fn announce(context: &Context, proof: &Proof, plants: usize, faults: usize, jobs: usize) {
    let least = proof.greens[1].duration.mul_f64(plants as f64 + faults as f64 / jobs as f64);
    let runs = plants + faults;
    if !context.shows_progress && least > Duration::from_secs(10) {
        let inputs = counted(proof.found.inputs.len() as u64, "input");
        let time = humantime::format_duration(Duration::from_secs(least.as_secs()));
        let line = format!(
            "truegreen: {inputs}: {runs} runs in about {time}, and a few more for each that stays green\n"
        );
        let _ = context.output.stderr.send(line.as_bytes());
    }
}
