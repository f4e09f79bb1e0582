//! Judges a change by its tests: what ran before it must still run.
//!
//! A [`Baseline`] is the tests of an earlier run. `pairing` finds each of them among today's,
//! through moves and renames, and those that it does not find become `missing`.

mod baseline;
mod pairing;

pub use baseline::Baseline;
