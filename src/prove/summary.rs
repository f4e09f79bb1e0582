//! From the trials of each input to the one that speaks for it.

use super::assertions::is_test_support;
use super::input::InputKind;
use super::inquiry::{already_fails, reads_project};
use super::judgement::Rule;
use super::lab::{Lab, RunResult};
use super::planting::PlantResults;
use super::proof::Proof;
use super::trial::Trial;
use super::witness::Rank;
use super::world::Change;
use crate::report::{Status, Untrusted};

/// An input takes the first of these among its faults.
pub const PRECEDENCE: [Status; 5] =
    [Status::Blind, Status::Conflated, Status::Suspect, Status::Passed, Status::Tolerated];

#[derive(Default)]
pub struct Findings {
    pub planted: Option<Planted>,
    pub shown: PlantResults,
    pub inputs: Vec<Finding>,
    /// A witness to list where no fault was noticed, since it shows that the check can fail.
    pub lone_witness: Option<Change>,
    pub is_never_red: bool,
    pub misses_listings: bool,
}

pub enum Planted {
    NotTaken(Untrusted),
    Tried(RunResult),
}

pub struct Finding {
    /// Its place among the discovered inputs.
    pub index: usize,
    pub status: Status,
    /// The trials that have this status.
    pub trials: Vec<Trial>,
}

impl Findings {
    pub fn add(&mut self, index: usize, mut trials: Vec<Trial>) {
        let has = |status: &Status| trials.iter().any(|trial| trial.rule.status() == Some(*status));
        if let Some(status) = PRECEDENCE.into_iter().find(has) {
            // A fault that was noticed shows that the check can fail, whatever the others show.
            trials.retain(|trial| trial.rule.status() == Some(status) || trial.outcome.is_red());
            trials.sort_by_key(|trial| trial.rule.status() != Some(status));
            self.inputs.push(Finding { index, status, trials });
        }
    }

    /// Applies the rules that need all inputs to have been tried.
    pub fn settle(&mut self, proof: &Proof, lab: &mut Lab) -> Result<(), Untrusted> {
        let input = |finding: &Finding| &proof.found.inputs[finding.index];
        self.misses_listings = proof.parts.inputs && !lab.tracker.shows_listings();
        self.inputs.retain(|finding| {
            !(input(finding).is_pass_trivial && finding.status == Status::Passed)
        });
        self.drop_rules_of_blind_folders(proof);

        let breakable =
            || self.inputs.iter().filter(|finding| input(finding).kind != InputKind::Symlink);
        if proof.has_plant
            || self.shown.has_evidence()
            || breakable().any(|finding| finding.status == Status::Passed)
        {
            return Ok(());
        }
        let mut is_ever_red =
            breakable().flat_map(|finding| &finding.trials).any(|trial| trial.outcome.is_red());
        if is_ever_red && self.inputs.iter().any(|finding| finding.status == Status::Passed) {
            return Ok(());
        }
        let mut sites: Vec<_> = proof.found.sites.iter().collect();
        // Junk in a file of tests stops it from loading, whatever its tests are worth.
        let is_in_tests =
            |change: &Change| change.file().and_then(|it| it.to_str()).is_some_and(is_test_support);
        sites.retain(|site| !(self.shown.is_suite && site.place().is_some_and(is_in_tests)));
        sites.sort_by_key(|site| site.rank != Rank::Member);
        for site in sites {
            if is_ever_red && site.rank != Rank::Member {
                break;
            }
            if let Some(witness) = proof.witness_at(lab, site)? {
                self.lone_witness = Some(witness).filter(|_| site.rank == Rank::Member);
                is_ever_red = true;
                break;
            }
        }
        self.is_never_red = !is_ever_red;
        for finding in self.inputs.iter_mut().filter(|_| !is_ever_red) {
            let (kind, trial) = (input(finding).kind, &mut finding.trials[0]);
            if kind == InputKind::Symlink && finding.status == Status::Passed {
                finding.status = Status::Tolerated;
            } else if matches!(trial.rule, Rule::Unexplained | Rule::SomeWorkLost)
                && trial.outcome.refused.is_none()
                && (already_fails(proof, &trial.fault) || reads_project(proof, lab, &trial.fault)?)
            {
                (finding.status, trial.rule) = (Status::Blind, Rule::OnlyLookerIgnored);
            }
        }
        Ok(())
    }

    /// One cause gets one finding.
    fn drop_rules_of_blind_folders(&mut self, proof: &Proof) {
        let blind = self.inputs.iter().filter(|finding| finding.status == Status::Blind);
        let folders: Vec<_> = blind
            .filter_map(|finding| match proof.found.inputs[finding.index].faults.first() {
                Some(Change::Rename(folder)) => Some(folder),
                _ => None,
            })
            .collect();
        self.inputs.retain(|finding| match &finding.trials[0].fault {
            Change::Vanish(paths) => {
                !folders.iter().any(|folder| paths.iter().all(|path| path.starts_with(folder)))
            }
            _ => true,
        });
    }
}
