//! Source files in JavaScript, TypeScript, Python, Rust, Go, Ruby and Java. Only this module knows
//! tree-sitter.
//!
//! [`Tree::parse`] gives the tree of a text that is valid as a whole, and a reason for any other.
//! The kinds and fields of its nodes are those of each language's tree-sitter grammar. [`Syntax`]
//! also has the forms that all the languages share, such as calls, assignments and strings, and
//! [`branches`] has their blocks, loops and choices.

pub mod branches;
mod forms;
mod gaps;
mod grammar;
mod language;
mod tree;

pub use forms::CallSite;
pub use language::Language;
pub use tree::{Syntax, Tree};

/// The most bytes of a source file.
pub const SIZE_LIMIT: u64 = 8 * crate::input::MIB;
