//! Tries the faults of one input, and has each judged.

use super::input::{Input, is_emptied_answer};
use super::inquiry::Inquiry;
use super::judgement::{Facts, Reaction, Rule, judge};
use super::lab::{Lab, RunResult};
use super::proof::Proof;
use super::work::compare;
use super::world::Change;
use crate::process::Ending;
use crate::report::codes::prove::FLAKY_CHECK;
use crate::report::{Status, Untrusted};

/// What came of one fault.
pub struct Trial {
    pub fault: Change,
    pub rule: Rule,
    pub outcome: RunResult,
    /// The witness that the rule rests on.
    pub witness: Option<Change>,
    pub tests_passed: Option<(u64, u64)>,
    /// How many files, and how many calls or requests, were lost.
    pub lost: (usize, usize),
}

/// A `blind` fault ends its input. `advance` is called once for each fault.
pub fn try_faults(
    proof: &Proof,
    lab: &mut Lab,
    input: &Input,
    advance: &dyn Fn(),
) -> Result<Vec<Trial>, Untrusted> {
    let mut trials = Vec::<Trial>::new();
    for fault in &input.faults {
        if trials.last().is_none_or(|trial| trial.rule.status() != Some(Status::Blind)) {
            trials.push(try_fault(proof, lab, input, fault)?);
        }
        advance();
    }
    Ok(trials)
}

fn try_fault(
    proof: &Proof,
    lab: &mut Lab,
    input: &Input,
    fault: &Change,
) -> Result<Trial, Untrusted> {
    // Without its variable, a check may turn to an address of its own, which no proxy sees.
    let is_address =
        matches!(fault, Change::Variable(name, _) if proof.found.services.contains(name));
    let is_cut_off =
        is_address && proof.found.services.len() == 1 && lab.scratch().can_cut_network();
    let world: Vec<_> =
        is_cut_off.then_some(Change::Offline).into_iter().chain([fault.clone()]).collect();

    let run = proof.run(lab, &world)?;
    let mut work = compare(&proof.greens, &run, fault, &proof.found, &lab.tracker);
    work.took_over |= is_address && !is_cut_off;
    let owed = proof.untrusted_exit.filter(|_| input.is_failed_look(fault));
    let passed_before = proof.greens.iter().map(|green| green.tests_passed).min().flatten();
    let facts = Facts {
        kind: input.kind,
        reaction: match &run.outcome {
            outcome if outcome.is_green() => Reaction::Green,
            outcome if !outcome.is_red() => Reaction::NoAnswer,
            outcome if owed.is_some_and(|code| outcome.ending != Ending::Exited(code)) => {
                Reaction::RedWithAnotherCode
            }
            _ => Reaction::Red,
        },
        is_emptied_answer: is_emptied_answer(fault),
        had_refusal: run.outcome.refused.is_some(),
        has_plant: proof.has_plant,
        has_mended: run.has_mended,
        tests_passed: passed_before.zip(run.tests_passed),
        loss: work.loss,
        has_other_work: work.has_other_work,
        took_over: work.took_over,
    };
    let mut inquiry =
        Inquiry { proof, lab, input, fault, world: &world, run: &run, work: &work, witness: None };
    let rule = judge(&facts, &mut |question| inquiry.answer(question))?;
    let rests_on_witness =
        !matches!(rule, Rule::OnlyInputGone | Rule::MostWorkLost | Rule::Refused);
    let witness = inquiry.witness.filter(|_| rests_on_witness);
    if rule.status() == Some(Status::Blind) {
        repeat(proof, lab, input, &world, witness.as_ref())?;
    }
    let (outcome, tests_passed) = (run.outcome.clone(), facts.tests_passed);
    let lost = (work.lost_files.len(), work.lost_actions);
    Ok(Trial { fault: fault.clone(), rule, outcome, witness, tests_passed, lost })
}

/// A finding must not rest on chance: the fault must be green again, and its witness red again.
fn repeat(
    proof: &Proof,
    lab: &mut Lab,
    input: &Input,
    world: &[Change],
    witness: Option<&Change>,
) -> Result<(), Untrusted> {
    let is_steady = proof.run(lab, world)?.outcome.is_green()
        && witness.map_or(Ok(true), |witness| {
            proof.run(lab, std::slice::from_ref(witness)).map(|run| run.outcome.is_red())
        })?;
    let message = || format!("two runs with the same fault in {} ended differently", input.name);
    if is_steady { Ok(()) } else { Err(FLAKY_CHECK.because(message()).into()) }
}
