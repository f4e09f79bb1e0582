//! What a command line runs, going by its words alone. Nothing here reads a file or starts a program.
//!
//! - A [`CommandLine`] is an argv or a line of shell, split into its simple commands.
//! - An [`Invocation`] is one simple command without its wrappers (`env`, `uv run`, `npx`): the
//!   program, the variables set for it, its flags and its operands.
//! - A [`Tool`] is a row of the table in `tools.rs`: what kind of check or task runner a program is,
//!   and what its flags mean. A program with no row may do anything.
//! - [`programs`] sorts the everyday programs that are no checks: shells, filters, compilers.
//!
//! To teach truegreen a tool, add a row to `tools.rs`. For a wrapper, add one to `wrappers.rs`.

mod invocation;
mod line;
pub mod programs;
mod selection;
#[cfg(test)]
mod tests;
mod tools;
mod wrappers;

pub use invocation::Invocation;
pub use line::CommandLine;
pub use programs::program_name;
pub use selection::tested_ending;
pub use tools::{Tool, ToolKind};
