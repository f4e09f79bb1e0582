//! The names that a CMake project gives its tests, as far as its files tell.
//!
//! The project is followed from its top, through subdirectories, includes, functions, macros and
//! loops. Every branch of an `if` is taken, so a value is a list of all that it may be, and a part
//! that cannot be told is a [`crate::inventory::written::Name::HOLE`].

mod discovery;
mod files;
mod values;
mod variables;
mod walk;

use std::collections::HashMap;

use crate::process::Context;
use files::Script;
use variables::Variables;
pub use walk::Followed;
use walk::{Definition, Walk};

#[derive(Default)]
pub struct Project {
    /// The files that were reached, by path.
    reached: HashMap<String, Followed>,
    functions: HashMap<String, Definition>,
    /// As they are at the end of the top file.
    variables: HashMap<String, String>,
}

impl Project {
    /// Empty if it is too much work to follow.
    pub fn read(context: &Context, top: &str) -> Self {
        let nothing = Self::default();
        let mut walk = Walk::new(context, &nothing.functions, Variables::over(&nothing.variables));
        if walk.project(top).is_none() {
            return Self::default();
        }
        let Walk { reached, functions, variables, .. } = walk;
        Self { reached, functions, variables: variables.into_own() }
    }

    /// A file that the project does not reach, or that had another text, is followed by itself.
    pub fn follow(&self, context: &Context, path: &str, text: &str) -> Result<Followed, usize> {
        if let Some(followed) = self.reached.get(path).filter(|(it, _)| it.text == text) {
            return Ok(followed.clone());
        }
        let walk = Walk::new(context, &self.functions, Variables::over(&self.variables));
        Ok(walk.lone_file(Script::parse(path, text)?))
    }
}
