//! The properties of a command that reading its report depends on.
//!
//! They are the part of `gate::GateKind` that a ledger and its report carry. They are listed down
//! here, since a stored report has only the command's name to find them by.

use super::{Status, Weight};

#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    pub name: &'static str,
    /// Whether its items are the tests of a suite, so that its report can be a baseline.
    pub judges_tests: bool,
    pub gist: Gist,
    /// The statuses that weigh differently here.
    weights: &'static [(Status, Weight)],
}

/// What sums up a green report in a few words.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Gist {
    #[default]
    Counts,
    /// How many items there are, by this noun.
    Number(&'static str),
    Names,
    NamesWithDetails,
    /// The first item's detail.
    Detail,
    /// The same, and in a red report that detail is a whole answer.
    Answer,
}

macro_rules! profiles {
    ($($(#[$doc:meta])* $id:ident $name:literal { $($field:ident: $value:expr),+ })+) => {
        impl Profile {
            $($(#[$doc])* pub const $id: Self = Self { $($field: $value,)+ ..Self::plain($name) };)+

            /// For a stored report. A command that is not known has the plain one.
            pub(super) fn of(command: &str) -> Self {
                let mut special = [$(Self::$id),+].into_iter();
                special.find(|profile| profile.name == command).unwrap_or(Self::plain(""))
            }
        }
    };
}

profiles! {
    RUN "run" { judges_tests: true }
    REPORTS "reports" { judges_tests: true }
    REPLAY "replay" { judges_tests: true }
    /// A sweep did read the conclusion that it does not know, and a first run may be young.
    SWEEP "sweep" {
        weights: &[(Status::Unknown, Weight::Problem), (Status::Pending, Weight::Neutral)]
    }
    /// A job that was cancelled is known not to have passed.
    AUDIT "audit" { weights: &[(Status::Unknown, Weight::Problem)] }
    CHECK "check" { gist: Gist::NamesWithDetails }
    PLAN "plan" { gist: Gist::Number("task") }
    FILES "files" { gist: Gist::Names }
    REVIEW "review" { gist: Gist::Answer }
    COMMIT "commit" { gist: Gist::Detail }
    MERGED "merged" { gist: Gist::Detail }
    DEPLOYED "deployed" { gist: Gist::Detail }
}

impl Profile {
    pub const fn plain(name: &'static str) -> Self {
        Self { name, judges_tests: false, gist: Gist::Counts, weights: &[] }
    }

    pub fn weight(&self, status: Status) -> Weight {
        self.weights.iter().find(|(own, _)| *own == status).map_or(status.weight(), |own| own.1)
    }
}
