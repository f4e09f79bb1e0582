//! The user's files as a whole: what git says of them, whether they have changed, and scratch
//! copies. Looking at them writes nothing to the repository. Only asking a remote fetches into it.

mod contents;
mod export;
mod fingerprint;
mod git;
mod history;
mod out_file;
mod paths;
mod remote;
pub mod scratch;
mod snapshot;
mod working;

pub use contents::Difference;
pub use export::Export;
pub use fingerprint::Fingerprint;
pub use git::Git;
pub use history::{abbreviated, is_object_id};
pub use out_file::{OutFile, behind_links, is_descriptor, resolved, undelivered};
pub use paths::{inside, joined_within, relative};
pub use remote::Remote;
pub use snapshot::Snapshot;
pub use working::{Untracked, WorkingTree};
