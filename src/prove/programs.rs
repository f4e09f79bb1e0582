//! Which programs and arguments a broken run may use although no green run did.

use crate::command::programs::is_compiler;
pub use crate::command::programs::{
    is_interpreter, is_plumbing, is_searcher, is_shell, takes_pattern_first,
};

/// May start in a broken run although no green run started it: a compiler, or a usual fallback
/// that only looks.
pub fn is_harmless(program: &str) -> bool {
    is_searcher(program)
        || is_shell(program)
        || is_compiler(program)
        || matches!(program, "jq" | "rg" | "rm")
}

/// An argument by which a program changes the machine or the world.
pub fn is_risky_verb(argument: &str) -> bool {
    let verbs = "install add get download update upgrade push publish deploy apply delete";
    verbs.split(' ').any(|verb| verb == argument)
}
