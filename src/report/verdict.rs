//! The three verdicts, and their exit codes.

use derive_more::Display;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Weight;

/// The answer. Each outranks those before it.
#[derive(
    Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub enum Verdict {
    /// Everything was looked at, there was something to look at, and it is fine. Exit 0.
    Green = 0,
    /// A problem was found. Exit 1.
    Red = 1,
    /// It could not be looked at, or not all of it. Exit 2.
    Untrusted = 2,
}

impl Verdict {
    pub fn exit_code(self) -> u8 {
        self as u8
    }

    /// That of an item which leads to it.
    pub fn weight(self) -> Weight {
        match self {
            Self::Green => Weight::Evidence,
            Self::Red => Weight::Problem,
            Self::Untrusted => Weight::Doubt,
        }
    }
}
