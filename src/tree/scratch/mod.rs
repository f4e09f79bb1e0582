//! A throwaway copy of the user's project, in which a command may do what it likes.
//!
//! Every run that the user did not ask for goes through a [`Scratch`]. Its contexts are confined:
//! no write or deletion reaches the user's files, and each run has a temporary folder of its own.
//! Take a new context for each run, or let [`Scratch::judge`] do so.

mod build_folders;
mod caches;
mod copier;
mod copy;
mod home;
mod imports;
mod mirror;
mod relocation;
mod removal;
mod repository;
mod tracker;

pub use super::git::forget_location;
pub use copier::mark_unread;
pub use copy::{Needs, Scratch, copy_into};
pub use imports::PythonImports;
pub use removal::remove;
pub use tracker::{Traces, Tracker};

#[cfg(test)]
mod tests;
