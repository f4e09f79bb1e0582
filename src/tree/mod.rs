//! The user's files as a whole: git, fingerprints and scratch copies.

mod contents;
mod fingerprint;
mod git;
mod history;
mod out_file;
mod remote;
pub mod scratch;

pub use contents::{Difference, joined_within};
pub use fingerprint::Fingerprint;
pub use git::{Git, Untracked};
pub use history::abbreviated;
pub use out_file::{OutFile, behind_links, is_descriptor, undelivered};
pub use remote::Remote;
