//! Judges a change by its tests: they must still run, and still demand what they did.
//!
//! - A [`Change`] is the files as they were before any test ran, held against a commit. Each file,
//!   or each part of one, is on the side of the code or on that of the tests.
//! - A [`Comparison`] holds one [`Suite`] against it. It runs the base, and if the test side
//!   changed, the crossed pairs: the old tests on the new code, and the new tests on the old. What
//!   those runs showed is judged in `table`, which is a pure function.
//! - A [`Baseline`] is the tests of an earlier run, also of a saved one. `pairing` finds each of
//!   them among today's, and those that it does not find become `missing`, unless
//!   `rewrites` shows that the change wrote them anew, or `remains` that nothing of them is lost.
//! - [`EarlierFailures`] are the tests that failed while the change was made, which may not go either.
//! - [`unrun_tests`] are those that the change adds and that no run reported.
//!
//! Every run here is in a confined copy. What the runs and the source leave open is at most
//! `suspect`, and never red.

mod assertions;
mod baseline;
mod blame;
mod code;
mod comparison;
mod copies;
mod crossed;
mod diff;
mod doctests;
mod earlier;
mod evasion;
mod file;
mod findings;
mod fitted;
mod graft;
mod heirs;
mod identity;
mod imports;
mod inline;
mod inquiry;
mod kept;
mod manifest;
mod mentions;
mod new_tests;
mod pairing;
mod refusal;
mod remains;
mod renames;
mod results;
mod retired;
mod rewrites;
mod roster;
mod rounds;
mod shipped;
mod side;
mod sources;
mod successors;
mod table;
mod trailers;
mod twins;

pub use baseline::Baseline;
pub use comparison::{Against, Comparison};
pub use copies::{Judge, Suite};
pub use diff::Change;
pub use earlier::EarlierFailures;
pub use findings::conclude_weakened;
pub use new_tests::{Reported, record_unrun, unrun_tests};
pub use side::is_installed;
pub use trailers::declared_allowances;
