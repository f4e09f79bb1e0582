//! Every reason code, a file per area. `explain` and `docs/reasons.md` are made from these.

use super::Code;

macro_rules! codes {
    ($($name:ident = $verdict:ident $id:literal {
        meaning: $meaning:literal,
        example: $example:literal,
        help: $help:literal $(,)?
    })+) => {
        $(pub static $name: $crate::report::Code = $crate::report::Code {
            id: $id,
            verdict: $crate::report::Verdict::$verdict,
            meaning: $meaning,
            example: $example,
            help: $help,
        };)+

        pub(super) static ALL: &[&$crate::report::Code] = &[$(&$name),+];
    };
}

pub mod budget;
pub mod command;
pub mod config;
pub mod connections;
pub mod forge;
pub mod gates;
pub mod general;
pub mod lint;
pub mod pipeline;
pub mod prove;
pub mod receipt;
pub mod scratch;
pub mod suite;

/// The codes by area, with the heading that each area has in the docs.
pub static AREAS: &[(&str, &[&Code])] = &[
    ("Any command", general::ALL),
    ("A wrapped command", command::ALL),
    ("Test results", suite::ALL),
    ("Lint", lint::ALL),
    ("Gates", gates::ALL),
    ("Proving a check", prove::ALL),
    ("A scratch copy", scratch::ALL),
    ("Budgets", budget::ALL),
    ("HTTP and GitHub", forge::ALL),
    ("PostgreSQL connections", connections::ALL),
    ("truegreen.toml", config::ALL),
    ("Pipelines", pipeline::ALL),
    ("Receipts", receipt::ALL),
];

pub fn all() -> impl Iterator<Item = &'static Code> {
    AREAS.iter().flat_map(|(_, codes)| codes.iter().copied())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use crate::report::Verdict;

    #[test]
    fn each_code_is_unique_and_complete() {
        let mut seen = HashSet::new();
        for code in super::all() {
            assert!(seen.insert(code.id), "{} is defined twice", code.id);
            assert!(code.id.bytes().all(|b| b.is_ascii_lowercase() || b == b'-'), "{}", code.id);
            assert_ne!(code.verdict, Verdict::Green, "{}", code.id);
            assert!([code.meaning, code.example, code.help].iter().all(|text| !text.is_empty()));
        }
    }
}
