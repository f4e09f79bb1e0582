//! What can become of an item, and what that does to the verdict.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a status does to the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Green needs one.
    Evidence,
    /// Counted and named, never a pass.
    Neutral,
    /// Red.
    Problem,
    /// Untrusted.
    Doubt,
}

macro_rules! statuses {
    ($($weight:ident: $($variant:ident $name:literal),+;)+) => {
        /// What became of one item.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        pub enum Status {
            $($(#[serde(rename = $name)] $variant,)+)+
        }

        impl Status {
            pub const ALL: &[Self] = &[$($(Self::$variant,)+)+];

            pub fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => $name,)+)+
                }
            }

            pub fn weight(self) -> Weight {
                match self {
                    $($(Self::$variant)|+ => Weight::$weight,)+
                }
            }
        }
    };
}

statuses! {
    Evidence: Passed "passed", Flaky "flaky", Xpassed "xpassed";
    Neutral: Skipped "skipped", Xfailed "xfailed", Allowed "allowed", Tolerated "tolerated",
        Suspect "suspect", NoRuns "no-runs", Deleted "deleted";
    Problem: Failed "failed", Errored "errored", Missing "missing", Weakened "weakened",
        Stale "stale",
        Disabled "disabled", Orphaned "orphaned", Blind "blind", Conflated "conflated",
        Stalled "stalled";
    Doubt: Unfinished "unfinished", Unreadable "unreadable", Unknown "unknown", Pending "pending",
        Waiting "waiting";
}

impl Status {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|status| status.name() == name)
    }

    /// Whether a test with this status ran to a pass or a failure.
    pub fn is_decided(self) -> bool {
        self.weight() == Weight::Evidence || self.is_failure()
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Errored)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
