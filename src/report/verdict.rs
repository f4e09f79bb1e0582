//! The three verdicts, and their exit codes.

use derive_more::Display;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The answer. Each outranks those before it.
#[derive(
    Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub enum Verdict {
    /// Everything was looked at, there was something to look at, and it is fine. Exit 0.
    Green,
    /// A problem was found. Exit 1.
    Red,
    /// It could not be looked at, or not all of it. Exit 2.
    Untrusted,
}

impl Verdict {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Green => 0,
            Self::Red => 1,
            Self::Untrusted => 2,
        }
    }
}
