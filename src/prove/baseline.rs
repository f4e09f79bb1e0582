//! The green runs that everything else is compared with, and the guards that they set up.

use std::ffi::OsString;
use std::time::Duration;

use super::discovery::Discovery;
use super::judgement::Loss;
use super::lab::{Conditions, Lab, Run, RunResult, copy_failed};
use super::masks::Masks;
use super::proof::{Memory, Parts, Proof};
use super::proxy::{Address, Proxy};
use super::shim::Permits;
use super::start::Start;
use super::work::compare;
use super::world::Change;
use crate::process::{Context, display_command};
use crate::report::codes::prove::{FLAKY_CHECK, NOT_GREEN};
use crate::report::codes::scratch::WRITE_REFUSED;
use crate::report::{Ledger, Untrusted};
use crate::tree::scratch::Needs;

/// A broken run may take this long, and ten times as long as a green one on top.
const PATIENCE: Duration = Duration::from_secs(10);

/// How a further lab must be made to match the first.
pub struct LabSettings {
    needs: Needs,
    proxied: Vec<String>,
}

impl LabSettings {
    pub fn lab(&self, context: &Context) -> Result<Lab, Untrusted> {
        let mut lab = Lab::new(context, self.needs)?;
        self.start_proxies(context, &mut lab)?;
        Ok(lab)
    }

    fn start_proxies(&self, context: &Context, lab: &mut Lab) -> Result<(), Untrusted> {
        for name in &self.proxied {
            if let Some(address) = context.var(name).and_then(Address::parse) {
                lab.proxies.insert(name.clone(), Proxy::start(&address).map_err(copy_failed)?);
            }
        }
        Ok(())
    }
}

struct Baseline<'a> {
    context: &'a Context,
    conditions: Conditions,
    lab: Lab,
    memory: Memory,
}

pub fn establish(
    context: &Context,
    command: &[OsString],
    parts: Parts,
    time_limit: Duration,
    needs: Needs,
    ledger: &mut Ledger,
) -> Result<(Proof, Lab, LabSettings), Untrusted> {
    let mut lab_settings = LabSettings { needs, proxied: Vec::new() };
    let lab = lab_settings.lab(context)?;
    let start = Start::new(command, &lab.tracker);
    let conditions = Conditions { start, time_limit, has_network: true, ..Conditions::default() };
    let mut baseline = Baseline { context, conditions, lab, memory: Memory::default() };
    let mut first = baseline.run(true)?;
    let has_failed = first.outcome.is_red() || first.outcome.was_refused_a_write;
    if has_failed && baseline.lab.scratch().has_mounts() {
        // A check such as `cargo clean && cargo test` cannot remove a mount.
        lab_settings.needs.real_folders = true;
        baseline.lab = lab_settings.lab(context)?;
        first = baseline.run(true)?;
    }
    if !first.outcome.is_green() {
        return Err(not_green(context, command, &first.outcome));
    }
    // The second run tells a fault's lost work from the usual noise.
    let mut greens =
        if parts.inputs { baseline.paired_with(first)? } else { [first.clone(), first] };
    let mut found = baseline.discover(&greens)?;
    if !parts.inputs {
        found.forget_inputs();
    }

    let is_http = |name: &&String| {
        context.var(name).and_then(Address::parse).is_some_and(|url| url.is_plain_http())
    };
    lab_settings.proxied =
        found.services.iter().filter(|it| parts.inputs && is_http(it)).cloned().collect();
    if !lab_settings.proxied.is_empty() {
        lab_settings.start_proxies(context, &mut baseline.lab)?;
        let first = baseline.run(true)?;
        if first.outcome.is_green() {
            greens = baseline.paired_with(first)?;
            found = baseline.discover(&greens)?;
        } else {
            let names = std::mem::take(&mut lab_settings.proxied).join(", ");
            baseline.lab.proxies.clear();
            ledger.note(format!(
                "the check is not green through a proxy, so no bad answer was tried for {names}"
            ));
        }
    }

    let Baseline { mut conditions, mut lab, memory, .. } = baseline;
    let mut permits = Permits::default();
    greens.iter().flat_map(|run| &run.calls).for_each(|call| permits.add(call));
    conditions.permits = Some(permits);
    conditions.usual_refusals = greens[0].refusals.max(greens[1].refusals);
    conditions.time_limit =
        time_limit.min(PATIENCE + 10 * greens[0].duration.max(greens[1].duration));
    conditions.spoiler = std::mem::take(&mut found.spoiler);
    let mut proof =
        Proof { parts, conditions, greens, found, untrusted_exit: None, has_plant: false, memory };
    cut_network(&mut proof, &mut lab, ledger)?;
    Ok((proof, lab, lab_settings))
}

impl Baseline<'_> {
    fn run(&mut self, keeps_answers: bool) -> Result<Run, Untrusted> {
        *self.memory.runs.get_mut() += 1;
        self.conditions.keeps_answers = keeps_answers;
        let run = self.lab.run(&self.conditions, &[], None)?;
        self.conditions.keeps_answers = false;
        Ok(run)
    }

    fn paired_with(&mut self, first: Run) -> Result<[Run; 2], Untrusted> {
        let second = self.run(false)?;
        if !second.outcome.is_green() {
            return Err(flaky(
                &Masks::of_secrets(self.context),
                "on its second run",
                &second.outcome,
            ));
        }
        Ok([first, second])
    }

    fn discover(&mut self, greens: &[Run]) -> Result<Discovery, Untrusted> {
        let found = Discovery::new(self.context, &self.lab, &self.conditions.start, greens);
        self.lab.tracker.reset()?;
        Ok(found)
    }
}

/// Keeps the network off if the check does the same without it.
fn cut_network(proof: &mut Proof, lab: &mut Lab, ledger: &mut Ledger) -> Result<(), Untrusted> {
    if lab.scratch().can_cut_network() && proof.found.services.is_empty() {
        let run = proof.run(lab, &[Change::Offline])?;
        let work = compare(&proof.greens, &run, &Change::Offline, &proof.found, &lab.tracker);
        let has_all_tests = proof.greens.iter().any(|green| green.tests_passed == run.tests_passed);
        let is_same = work.loss == Loss::None && !work.took_over && has_all_tests;
        proof.conditions.has_network = !(run.outcome.is_green() && is_same);
    }
    if proof.conditions.has_network {
        ledger.note("every run had the network");
    }
    Ok(())
}

fn not_green(context: &Context, command: &[OsString], outcome: &RunResult) -> Untrusted {
    let name = format!("`{}`", display_command(command));
    match outcome.ending.exit_code(&name) {
        Err(doubt) => doubt,
        Ok(code) => {
            let printed = Masks::of_secrets(context).printed(outcome);
            let (reason, cause) = if outcome.was_refused_a_write {
                (&WRITE_REFUSED, "after it was refused a file outside the copy")
            } else {
                (&NOT_GREEN, "with nothing broken")
            };
            reason.because(format!("{name} exits {code} {cause}{printed}")).into()
        }
    }
}

pub fn flaky(masks: &Masks, when: &str, outcome: &RunResult) -> Untrusted {
    let (ending, printed) = (super::output::ending(outcome), masks.printed(outcome));
    FLAKY_CHECK
        .because(format!("the check was green, but {ending} {when}, with nothing broken{printed}"))
        .into()
}
