//! Where to look for a witness: a world in which the check is red. A fault that turns a witness
//! green has blinded the check.

use std::path::Path;

use super::corruption::Corruption;
use super::shim::{Answer, Call, How, Tampering, Target};
use super::world::{Change, Damage};
use crate::command::programs::is_searcher;

pub const MADE_UP_LINE: &str = "made-up.txt:1: a made-up finding";

/// In the order in which sites are tried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Plant,
    NamedKey,
    Member,
    File,
    Variable,
    Service,
    Call,
    OtherKey,
}

/// One place to spoil, and the ways to spoil it. The first that is red is the site's witness.
#[derive(Clone)]
pub struct Site {
    pub rank: Rank,
    pub changes: Vec<Change>,
    /// Ways that are fair only if this call looks at the project, which takes a run to tell.
    pub if_it_looks: Option<(Call, Vec<Change>)>,
}

impl Site {
    pub fn new(rank: Rank, changes: impl IntoIterator<Item = Change>) -> Self {
        Self { rank, changes: changes.into_iter().collect(), if_it_looks: None }
    }

    pub fn of_file(rank: Rank, path: &Path, is_product: bool) -> Self {
        let damages =
            [Damage::Spoiled, Damage::Empty].into_iter().chain(is_product.then_some(Damage::Grown));
        Self::new(rank, damages.map(|damage| Change::File(path.to_owned(), damage)))
    }

    pub fn of_call(target: Target, call: &Call) -> Self {
        let tampered = |how| Change::Tamper(Tampering { target: target.clone(), how });
        let (status, output) =
            call.answer.as_ref().map_or((0, ""), |answer| (answer.status, &answer.output));
        let corrupted = Corruption::affecting(output).map(How::Corruption).map(tampered);
        let mut site = Self::new(Rank::Call, corrupted);
        let statuses = [i32::from(status == 0)]
            .into_iter()
            .chain((status == 0 && output.is_empty()).then_some(0));
        let made_up = statuses.map(|status| {
            let output = format!("{MADE_UP_LINE}\n");
            tampered(How::Replace(Answer { status, output, is_whole: true }))
        });
        if is_searcher(&call.program) {
            site.changes.extend(made_up);
        } else {
            site.if_it_looks = Some((call.clone(), made_up.collect()));
        }
        site
    }

    /// For a call that is meant to look at the project, although it reads nothing there.
    pub fn known_to_look(mut self) -> Self {
        self.changes.extend(self.if_it_looks.take().into_iter().flat_map(|(_, changes)| changes));
        self
    }

    /// Any one of its changes. They all lie in the same place.
    pub fn place(&self) -> Option<&Change> {
        self.changes.first().or(self.if_it_looks.as_ref().and_then(|(_, changes)| changes.first()))
    }
}
