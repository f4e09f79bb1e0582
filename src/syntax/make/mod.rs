//! Makefiles: their rules and variables, and the script that a shell gets for a line of a recipe.
//!
//! Any text can be read. Included files are not opened, and make's functions are not evaluated.

mod expansion;
mod reader;

pub use expansion::Expander;
pub use reader::{Makefile, Recipe};
