//! The commands that read GitHub, against the stand-in.

mod ci;
mod client;
mod faults;
mod merged;
mod sweep;
