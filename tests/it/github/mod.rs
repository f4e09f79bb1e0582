//! The commands that read GitHub, against the stand-in.

mod audit;
mod audit_census;
mod ci;
mod client;
mod faults;
mod merged;
mod sweep;
