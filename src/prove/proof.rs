//! What all jobs of one proof share: the green runs, what they showed, and every world's result.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::discovery::Discovery;
use super::lab::{Conditions, Lab, Run, RunResult};
use super::shim::Call;
use super::witness::Site;
use super::world::Change;
use crate::process::lock;
use crate::report::Untrusted;

/// Which parts of a proof are tried.
#[derive(Clone, Copy)]
pub struct Parts {
    pub assertions: bool,
    pub subject: bool,
    pub linters: bool,
    pub inputs: bool,
}

impl Parts {
    /// The names of those that are tried, unless all are.
    pub fn narrowed_to(self) -> Option<Vec<&'static str>> {
        let all = [
            (self.assertions, "assertions"),
            (self.subject, "subject"),
            (self.linters, "linters"),
            (self.inputs, "inputs"),
        ];
        let tried: Vec<_> = all.iter().filter(|it| it.0).map(|it| it.1).collect();
        (tried.len() < all.len()).then_some(tried)
    }
}

pub struct Proof {
    pub parts: Parts,
    pub conditions: Conditions,
    pub greens: [Run; 2],
    pub found: Discovery,
    pub untrusted_exit: Option<i32>,
    pub has_plant: bool,
    pub memory: Memory,
}

#[derive(Default)]
pub struct Memory {
    outcomes: Mutex<HashMap<Vec<Change>, RunResult>>,
    reads_alone: Mutex<HashMap<AloneCall, Vec<PathBuf>>>,
    pub runs: AtomicU64,
}

/// A world, a program and its arguments.
type AloneCall = (Vec<Change>, String, Vec<String>);

impl Proof {
    /// Runs the check in a world, whether or not that was done before.
    pub fn run(&self, lab: &mut Lab, world: &[Change]) -> Result<Run, Untrusted> {
        self.memory.runs.fetch_add(1, Ordering::Relaxed);
        let run = lab.run(&self.conditions, world, None)?;
        lock(&self.memory.outcomes).insert(world.to_vec(), run.outcome.clone());
        Ok(run)
    }

    pub fn outcome(&self, lab: &mut Lab, world: &[Change]) -> Result<RunResult, Untrusted> {
        let known = lock(&self.memory.outcomes).get(world).cloned();
        known.map_or_else(|| self.run(lab, world).map(|run| run.outcome), Ok)
    }

    /// The files that a call reads when it is run by itself.
    pub fn reads_alone(
        &self,
        lab: &mut Lab,
        world: &[Change],
        call: &Call,
    ) -> Result<Vec<PathBuf>, Untrusted> {
        let key = (world.to_vec(), call.program.clone(), call.arguments.clone());
        if let Some(known) = lock(&self.memory.reads_alone).get(&key) {
            return Ok(known.clone());
        }
        let read = lab.run(&self.conditions, world, Some(call))?.traces.read.into_iter();
        let read: Vec<_> = read
            .filter(|path| self.found.is_work(path) || self.found.text.scripts.contains(path))
            .collect();
        lock(&self.memory.reads_alone).insert(key, read.clone());
        Ok(read)
    }

    /// The first way to spoil the site that the check objects to.
    pub fn witness_at(&self, lab: &mut Lab, site: &Site) -> Result<Option<Change>, Untrusted> {
        let first_red = |lab: &mut Lab, changes: &[Change]| {
            for change in changes {
                if self.outcome(lab, std::slice::from_ref(change))?.is_objection() {
                    return Ok::<_, Untrusted>(Some(change.clone()));
                }
            }
            Ok(None)
        };
        if let Some(witness) = first_red(lab, &site.changes)? {
            return Ok(Some(witness));
        }
        let Some((call, changes)) = &site.if_it_looks else { return Ok(None) };
        let looks = self.reads_alone(lab, &[], call)?.iter().any(|path| self.found.is_work(path));
        if looks { first_red(lab, changes) } else { Ok(None) }
    }
}
