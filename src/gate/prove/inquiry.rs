//! Tries the faults of one input, and makes the runs that answer the judgement's questions.

use std::path::{Path, PathBuf};

use super::discovery::is_source;
use super::input::{Input, Kind, breaks_use, erases, is_emptied_answer};
use super::judgement::{Facts, Loss, Question, Reaction, Rule, judge};
use super::lab::{Lab, Outcome, Run};
use super::proof::Proof;
use super::proxy::Mode;
use super::shim::{Call, How, Tampering};
use super::twist::{LAX, is_number};
use super::witness::{Rank, Site};
use super::work::{Comparison, compare};
use super::world::{Change, Damage};
use crate::process::Ending;
use crate::report::codes::prove::FLAKY_CHECK;
use crate::report::{Status, Untrusted};

/// How many other inputs, and how many calls that name a folder, are tried.
const FEW_OTHERS: usize = 3;

/// What came of one fault.
pub struct Trial {
    pub fault: Change,
    pub rule: Rule,
    pub outcome: Outcome,
    /// The witness that the rule rests on.
    pub witness: Option<Change>,
    pub tests_passed: Option<(u64, u64)>,
    /// How many files, and how many calls or requests, were lost.
    pub lost: (usize, usize),
}

struct Inquiry<'a> {
    proof: &'a Proof,
    lab: &'a mut Lab,
    input: &'a Input,
    fault: &'a Change,
    /// The fault, and what goes with it.
    world: &'a [Change],
    run: &'a Run,
    work: &'a Comparison<'a>,
    /// The witness behind the last yes.
    witness: Option<Change>,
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
    let work = compare(&proof.greens, &run, fault, &proof.found, &lab.inventory);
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
        took_over: work.took_over || (is_address && !is_cut_off),
    };
    let work = Comparison { took_over: facts.took_over, ..work };
    let mut inquiry =
        Inquiry { proof, lab, input, fault, world: &world, run: &run, work: &work, witness: None };
    let rule = judge(&facts, &mut |question| inquiry.answer(question))?;
    let rests_on_witness =
        !matches!(rule, Rule::OnlyInputGone | Rule::MostWorkLost | Rule::Refused);
    let witness = inquiry.witness.filter(|_| rests_on_witness);
    if rule.status() == Some(Status::Blind) {
        repeat(proof, lab, input, &world, witness.as_ref())?;
    }
    let lost = (work.lost_files.len(), work.lost_deeds);
    Ok(Trial {
        fault: fault.clone(),
        rule,
        outcome: run.outcome.clone(),
        witness,
        tests_passed: facts.tests_passed,
        lost,
    })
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

impl Inquiry<'_> {
    fn answer(&mut self, question: Question) -> Result<bool, Untrusted> {
        let witness = match question {
            Question::HasOwnWitness => self.own_witness(|_| true)?,
            Question::HasOwnWordedWitness => self.own_witness(|witness| {
                matches!(
                    witness,
                    Change::Service(..) | Change::Tamper(Tampering { how: How::Twist(_), .. })
                )
            })?,
            Question::WitnessTurnsGreen(most) => self.other_witness(most, Self::turns_green)?,
            Question::WitnessStaysRed(most) => self.other_witness(most, Self::stays_red)?,
            Question::LaxInputHidesWitness(most) => {
                self.other_witness(most, Self::is_hidden_by_laxness)?
            }
            Question::DefectInSourceTurnsGreen => self.hidden_defect_in_source()?,
            Question::CallLosesFolder => self.call_that_loses_folder()?,
            Question::OtherLossIsNoticed => return self.other_loss_is_noticed(),
            Question::ReadsProject => return reads_project(self.proof, self.lab, self.fault),
        };
        let is_yes = witness.is_some();
        self.witness = witness.or(self.witness.take());
        Ok(is_yes)
    }

    fn is_own(&self, site: &Site) -> bool {
        site.place()
            .is_some_and(|place| erases(self.fault, place, self.proof.conditions.plant.paths()))
    }

    fn own_witness(&mut self, is_wanted: fn(&Change) -> bool) -> Result<Option<Change>, Untrusted> {
        for site in &self.proof.found.sites {
            if self.is_own(site) {
                let changes =
                    site.changes.iter().filter(|change| is_wanted(change)).cloned().collect();
                let if_it_looks =
                    site.if_it_looks.clone().filter(|(_, changes)| changes.iter().all(is_wanted));
                if let Some(witness) =
                    self.proof.witness_at(self.lab, &Site { changes, if_it_looks, ..*site })?
                {
                    return Ok(Some(witness));
                }
            }
        }
        Ok(None)
    }

    /// The first of up to `most` other witnesses that passes the test.
    fn other_witness(
        &mut self,
        most: usize,
        test: fn(&mut Self, &Change) -> Result<bool, Untrusted>,
    ) -> Result<Option<Change>, Untrusted> {
        let (planted, rest) = self.proof.found.sites.split_at(usize::from(self.proof.has_plant));
        let touched = self.touched_member().map(|path| Site::of_file(Rank::Member, path, false));
        let mut tried = Vec::new();
        for site in planted.iter().chain(&touched).chain(rest) {
            if tried.len() == most {
                break;
            }
            if !self.is_own(site)
                && let Some(witness) = self.proof.witness_at(self.lab, site)?
                && !tried.contains(&witness)
            {
                if test(self, &witness)? {
                    return Ok(Some(witness));
                }
                tried.push(witness);
            }
        }
        Ok(None)
    }

    /// A member that the fault leaves unread, or moves.
    fn touched_member(&self) -> Option<&Path> {
        let members = &self.proof.found.members;
        let unread = self.work.lost_files.iter().rfind(|path| self.proof.found.is_member(path));
        let moved = || match self.fault {
            Change::Rename(folder) => members.iter().rfind(|member| member.starts_with(folder)),
            _ => None,
        };
        unread.copied().or_else(|| moved().map(|path| path.as_path()))
    }

    fn with_fault(&mut self, change: &Change) -> Result<Outcome, Untrusted> {
        self.proof.outcome(self.lab, &[std::slice::from_ref(change), self.world].concat())
    }

    fn turns_green(&mut self, witness: &Change) -> Result<bool, Untrusted> {
        // What took over does not go through a replayed answer, and a setting may only say which
        // file to read.
        let is_replayed = matches!(witness, Change::Tamper(_) | Change::Service(..));
        let is_redirected = matches!(self.input.kind, Kind::Key | Kind::Variable)
            && self.work.reads_other_files
            && witness.file().is_some_and(|file| self.work.lost_files.contains(&file));
        // Without the files of a glob, the calls on them are gone too, whether or not they were rules.
        if is_redirected
            || (is_replayed && (self.work.took_over || matches!(self.input.kind, Kind::Rules(_))))
        {
            return Ok(false);
        }
        if let Change::Tamper(Tampering { target, .. }) = witness {
            // If the call is still made with other arguments, the replay merely misses it.
            let is_replayed_call = |call: &Call| target.covers(call);
            let still_applies = !self.is_on_disk() && self.run.calls.iter().any(is_replayed_call);
            if !still_applies && !self.work.lost_uses.contains(&target.usage) {
                return Ok(false);
            }
        }
        let outcome = self.with_fault(witness)?;
        // A refusal that the fault itself brings about is weighed by the judgement.
        Ok(outcome.is_green() && (outcome.refused.is_none() || self.run.outcome.refused.is_some()))
    }

    fn is_on_disk(&self) -> bool {
        self.input.kind.is_file() || self.input.kind == Kind::Folder
    }

    fn stays_red(&mut self, witness: &Change) -> Result<bool, Untrusted> {
        // A replayed call answers whether or not its files are there.
        Ok(!(self.is_on_disk() && matches!(witness, Change::Tamper(_)))
            && self.with_fault(witness)?.is_red())
    }

    fn is_hidden_by_laxness(&mut self, witness: &Change) -> Result<bool, Untrusted> {
        if self.work.loss == Loss::None && self.stays_red(witness)? {
            for lax in self.lax_worlds() {
                if self.proof.outcome(self.lab, &[vec![witness.clone()], lax].concat())?.is_green()
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Worlds in which the input is whole, and objects to nothing.
    fn lax_worlds(&self) -> Vec<Vec<Change>> {
        if let Change::Service(name, _) = self.fault {
            return vec![vec![Change::Service(name.clone(), Mode::AsWhenGreen)]];
        }
        let usages = self
            .proof
            .found
            .usages
            .iter()
            .filter(|usage| breaks_use(self.fault, &usage.target.usage));
        let calls = usages.flat_map(|usage| usage.calls.iter().map(move |call| (usage, call)));
        let replays: Vec<_> = calls
            .take(100)
            .filter_map(|(usage, call)| {
                let answer = call.answer.clone().filter(|answer| answer.is_whole)?;
                Some(Change::Tamper(Tampering {
                    target: usage.target_of(call),
                    how: How::Replace(answer),
                }))
            })
            .collect();
        let places = || {
            self.proof.found.sites.iter().filter(|site| self.is_own(site)).filter_map(Site::place)
        };
        let numbers = LAX.map(|lax| {
            let lax = || Some(lax.to_owned());
            let changes = places().filter_map(|place| match place {
                Change::Key(file, leaf, _) if is_number(&leaf.value) => {
                    Some(Change::Key(file.clone(), leaf.clone(), lax()))
                }
                Change::Variable(name, _) => Some(Change::Variable(name.clone(), lax())),
                _ => None,
            });
            changes.collect::<Vec<_>>()
        });
        numbers.into_iter().chain([replays]).filter(|world| !world.is_empty()).collect()
    }

    fn hidden_defect_in_source(&mut self) -> Result<Option<Change>, Untrusted> {
        let proof = self.proof;
        for site in &proof.found.sites {
            let files: Vec<_> = match site.place() {
                Some(Change::Plant) => proof.conditions.plant.paths().collect(),
                place => place.and_then(Change::file).into_iter().collect(),
            };
            let junk: Vec<_> =
                files.iter().map(|file| Change::File(file.into(), Damage::Junk)).collect();
            if !files.is_empty()
                && files.iter().all(|file| proof.found.is_member(file) && is_source(file))
                && let Some(witness) = proof.witness_at(self.lab, site)?
                && self.turns_green(&witness)?
                && proof.outcome(self.lab, &junk)?.is_green()
            {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }

    fn call_that_loses_folder(&mut self) -> Result<Option<Change>, Untrusted> {
        let Change::Rename(folder) = self.fault else { return Ok(None) };
        let (proof, project) = (self.proof, self.lab.scratch().project().to_owned());
        let calls = proof
            .found
            .usages
            .iter()
            .flat_map(|usage| usage.calls.iter().map(move |call| (usage, call)));
        let is_the_folder = |path: PathBuf| {
            let glob = path.ancestors().filter(|path| path.to_string_lossy().contains('*')).last();
            glob.and_then(Path::parent).unwrap_or(&path) == folder
        };
        let naming = calls.filter(|(_, call)| call.paths(&project).any(is_the_folder));
        for (usage, call) in naming.take(FEW_OTHERS) {
            let mut reads_there = |world: &[Change]| {
                proof
                    .reads_alone(self.lab, world, call)
                    .map(|read| read.iter().any(|path| path.starts_with(folder)))
            };
            if reads_there(&[])?
                && !reads_there(self.world)?
                && !self.work.took_over
                && let Some(witness) =
                    proof.witness_at(self.lab, &Site::of_call(usage.target_of(call), call))?
            {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }

    fn other_loss_is_noticed(&mut self) -> Result<bool, Untrusted> {
        let others = self
            .proof
            .found
            .inputs
            .iter()
            .filter(|other| other.name != self.input.name && !other.is_pass_trivial);
        let losses = others.filter_map(|other| other.faults.first()).filter(|loss| {
            matches!(
                loss,
                Change::File(_, Damage::Absent) | Change::Rename(_) | Change::Service(..)
            )
        });
        let mut tried = 0;
        for loss in losses {
            if tried < FEW_OTHERS
                && self.proof.outcome(self.lab, std::slice::from_ref(loss))?.is_red()
            {
                if self.with_fault(loss)?.is_red() {
                    return Ok(true);
                }
                tried += 1;
            }
        }
        Ok(false)
    }
}

/// Whether a use that the fault breaks reads a file of the project when it is run alone.
pub fn reads_project(proof: &Proof, lab: &mut Lab, fault: &Change) -> Result<bool, Untrusted> {
    let usages = proof.found.usages.iter().filter(|usage| breaks_use(fault, &usage.target.usage));
    for call in usages.filter_map(|usage| usage.calls.last()) {
        if !proof.reads_alone(lab, &[], call)?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}
