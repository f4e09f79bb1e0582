//! Reads one stream of console output, and hands each line to the reader of its runner.

mod admission;
mod cues;
mod dispatch;
mod labels;
mod listing;
mod prefixed;
#[cfg(test)]
mod properties;
mod summary;
mod tasks;
mod terminal;

pub use admission::{Admission, admission, reports_failure};
pub use dispatch::Console;
pub use tasks::Transcript;
pub use terminal::suits_a_terminal;
