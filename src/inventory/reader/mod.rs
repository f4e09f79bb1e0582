//! What the readers of all the languages share: scopes, questions, skips and bodies.

mod body;
mod scope;
mod sites;
mod source;
mod tokens;

pub use body::{Asserts, Dialect, Reader};
pub use scope::Scope;
pub use source::{Skip, Source, name_of, reason_in};
