//! Judges a change by its tests: what ran before it must still run.

mod baseline;
mod pairing;

pub use baseline::Baseline;
