//! A parser for sh and bash. It keeps what the flow of a status depends on, and little else.
//!
//! tree-sitter-bash is not used, because it rejects some valid scripts, and one of them is enough
//! to make a whole run untrusted.

mod command;
mod compound;
mod parser;
#[cfg(test)]
mod tests;
mod tree;
mod word;

pub use parser::{Dialect, SyntaxError, parse};
pub use tree::{Assignment, Link, Node, NodeKind, Redirect, Simple, Tree, Word};
