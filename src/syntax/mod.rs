//! The one parser for each language that truegreen reads.
//!
//! A parser takes text and gives a tree whose [`Span`]s count bytes of that text. It reads no file,
//! runs nothing and knows no tool. Text that nests deeper than [`NESTING_LIMIT`] is refused.

pub mod cmake;
pub mod expression;
pub mod ini;
pub mod just;
pub mod make;
pub mod name;
pub mod path;
mod place;
pub mod shell;
pub mod source;
pub mod task;
mod text;
pub mod tox;

pub use place::{Excerpt, Lines, NESTING_LIMIT, Span, too_deep};
pub use text::Text;
