//! Why a test did not run.

use derive_more::Display;

/// It is shown as the end of a sentence, as in `3 skipped for a need`.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// It is skipped whatever the machine.
    #[display("on purpose")]
    Deliberate,
    /// The system, the architecture, the user, a version, or whether a name exists.
    #[display("for another platform")]
    Platform,
    /// What cannot be told. It is never taken for a need.
    #[display("for an unknown cause")]
    Unknown,
    /// A need that the command line meets: a tag, a feature or a flag.
    #[display("by a filter, tag or flag")]
    OptIn,
    /// A module, program, variable or service.
    #[display("for a need")]
    Need,
}
