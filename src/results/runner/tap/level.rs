//! One plan and its results: the top of a TAP stream, or the subtests of one point.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::held::Held;
use crate::report::codes::suite::{COUNTS_DISAGREE, STOPPED_EARLY};
use crate::report::words::counted;
use crate::report::{Counts, Reason};

#[derive(Default)]
pub struct Level {
    pub indent: usize,
    pub plan: Option<u64>,
    pub points: u64,
    pub is_numbered: bool,
    /// The tests at this level and below it.
    pub outcomes: Counts,
    /// The point that opened these subtests with `{`.
    pub parent: Option<Held>,
    /// The hashes of the numbers seen, less those of 1 to `points`. It is 0 when each number has
    /// come once, in any order, and takes no memory however large the numbers are.
    numbering: u64,
}

impl Level {
    pub fn at(indent: usize, parent: Option<Held>) -> Self {
        Self { indent, parent, ..Self::default() }
    }

    pub fn count(&mut self, number: Option<u64>) {
        self.points += 1;
        self.is_numbered |= number.is_some();
        if let Some(number) = number.filter(|number| *number != self.points) {
            self.numbering =
                self.numbering.wrapping_add(hash(number)).wrapping_sub(hash(self.points));
        }
    }

    pub fn is_complete(&self) -> bool {
        self.plan.is_some_and(|plan| self.points >= plan)
    }

    /// What is wrong with this level, now that it has ended.
    pub fn fault(&self, checks_numbers: bool) -> Option<Reason> {
        let results = counted(self.points, "result");
        Some(match self.plan {
            None => STOPPED_EARLY
                .because(format!("the TAP stream has {results} and no plan, so nothing shows that it ended"))
                .help("look for a crash or an early exit; a TAP script must print 1..N, first or last"),
            Some(plan) if self.points < plan => STOPPED_EARLY.because(format!("the TAP plan is 1..{plan}, but it has only {results}")),
            Some(plan) if self.points > plan => COUNTS_DISAGREE.because(format!("the TAP plan is 1..{plan}, but it has {results}")),
            Some(plan) if checks_numbers && self.numbering != 0 => {
                COUNTS_DISAGREE.because(format!("the TAP results are not numbered 1 to {plan}, each once"))
            }
            Some(_) => return None,
        })
    }
}

fn hash(number: u64) -> u64 {
    let mut hasher = DefaultHasher::new();
    number.hash(&mut hasher);
    hasher.finish()
}
