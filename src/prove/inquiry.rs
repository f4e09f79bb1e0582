//! Makes the runs that answer the judgement's questions about one fault.

use std::path::{Path, PathBuf};

use super::corruption::{LAX, is_number};
use super::discovery::{Usage, is_source};
use super::input::{Input, InputKind, breaks_use, erases};
use super::judgement::{Loss, Question};
use super::lab::{Lab, Run, RunResult};
use super::proof::Proof;
use super::proxy::Mode;
use super::shim::{Call, How, Tampering};
use super::witness::{Rank, Site};
use super::work::Comparison;
use super::world::{Change, Damage};
use crate::report::Untrusted;

/// How many other inputs, and how many calls that name a folder, are tried.
const FEW_OTHERS: usize = 3;

pub struct Inquiry<'a> {
    pub proof: &'a Proof,
    pub lab: &'a mut Lab,
    pub input: &'a Input,
    pub fault: &'a Change,
    /// The fault, and what goes with it.
    pub world: &'a [Change],
    pub run: &'a Run,
    pub work: &'a Comparison<'a>,
    /// The witness behind the last yes.
    pub witness: Option<Change>,
}

impl Inquiry<'_> {
    pub fn answer(&mut self, question: Question) -> Result<bool, Untrusted> {
        let witness = match question {
            Question::HasOwnWitness => self.own_witness(|_| true)?,
            Question::HasOwnWordedWitness => self.own_witness(is_worded)?,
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

    fn with_fault(&mut self, change: &Change) -> Result<RunResult, Untrusted> {
        self.proof.outcome(self.lab, &[std::slice::from_ref(change), self.world].concat())
    }

    fn turns_green(&mut self, witness: &Change) -> Result<bool, Untrusted> {
        // What took over does not go through a replayed answer, and a setting may only say which
        // file to read.
        let is_replayed = matches!(witness, Change::Tamper(_) | Change::Service(..));
        let is_redirected = matches!(self.input.kind, InputKind::Key | InputKind::Variable)
            && self.work.reads_other_files
            && witness.file().is_some_and(|file| self.work.lost_files.contains(&file));
        // Without the files of a glob, the calls on them are gone too, whether or not they were rules.
        if is_redirected
            || (is_replayed
                && (self.work.took_over || matches!(self.input.kind, InputKind::Rules(_))))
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
        self.input.kind.is_file() || self.input.kind == InputKind::Folder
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

    /// Variants where the input is present but permissive, such as a huge limit.
    fn lax_worlds(&self) -> Vec<Vec<Change>> {
        if let Change::Service(name, _) = self.fault {
            return vec![vec![Change::Service(name.clone(), Mode::AsWhenGreen)]];
        }
        let calls = self.proof.found.calls();
        let calls = calls.filter(|(usage, _)| breaks_use(self.fault, &usage.target.usage));
        let replay = |(usage, call): (&Usage, &Call)| {
            let how = How::Replace(call.answer.clone().filter(|answer| answer.is_whole)?);
            Some(Change::Tamper(Tampering { target: usage.target_of(call), how }))
        };
        let replays: Vec<_> = calls.take(100).filter_map(replay).collect();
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
        let is_the_folder = |path: PathBuf| {
            let glob = path.ancestors().filter(|path| path.to_string_lossy().contains('*')).last();
            glob.and_then(Path::parent).unwrap_or(&path) == folder
        };
        let naming =
            proof.found.calls().filter(|(_, call)| call.paths(&project).any(is_the_folder));
        for (usage, call) in naming.take(FEW_OTHERS) {
            let mut reads_there = |world: &[Change]| {
                proof
                    .reads_alone(self.lab, world, call)
                    .map(|read| read.iter().any(|path| path.starts_with(folder)))
            };
            // `git mv` takes the folder out of the index.
            let loses_listing = call.lists_index()
                && call.answer.as_ref().is_some_and(|answer| !answer.output.is_empty())
                && self.run.calls.iter().any(|again| again.arguments == call.arguments);
            let site = Site::of_call(usage.target_of(call), call);
            let site = if loses_listing { site.known_to_look() } else { site };
            if (loses_listing || (reads_there(&[])? && !reads_there(self.world)?))
                && !self.work.took_over
                && let Some(witness) = proof.witness_at(self.lab, &site)?
            {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }

    fn other_loss_is_noticed(&mut self) -> Result<bool, Untrusted> {
        let inputs = self.proof.found.inputs.iter();
        let others = inputs.filter(|other| other.name != self.input.name && !other.is_pass_trivial);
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

fn is_worded(witness: &Change) -> bool {
    matches!(
        witness,
        Change::Service(..) | Change::Tamper(Tampering { how: How::Corruption(_), .. })
    )
}

/// Whether every call that the fault breaks had failed in the green runs too.
pub fn already_fails(proof: &Proof, fault: &Change) -> bool {
    let calls = proof.found.calls().filter(|(usage, _)| breaks_use(fault, &usage.target.usage));
    let mut calls = calls.peekable();
    calls.peek().is_some() && calls.all(|(_, call)| call.fails_in_silence())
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
