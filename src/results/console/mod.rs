//! Reads one stream of console output, and hands each line to the reader of its runner.

mod cues;
mod dispatch;
#[cfg(test)]
mod properties;
mod tasks;

pub use dispatch::Console;
pub use tasks::Transcript;
