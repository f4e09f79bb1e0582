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
    use std::fs;
    use std::path::Path;

    use crate::report::Verdict;

    #[test]
    fn each_code_is_unique_and_complete() {
        let mut seen = HashSet::new();
        for code in super::all() {
            assert!(seen.insert(code.id), "{} is defined twice", code.id);
            assert!(code.id.bytes().all(|b| b.is_ascii_lowercase() || b == b'-'), "{}", code.id);
            assert_ne!(code.verdict, Verdict::Green, "{}", code.id);
        }
    }

    /// A report prints the help after `help:`, and `explain` ends it with a full stop.
    #[test]
    fn meanings_and_examples_are_sentences_and_the_help_is_a_clause() {
        for code in super::all() {
            assert!(code.meaning.ends_with('.') && code.example.ends_with('.'), "{}", code.id);
            let starts_low = code.help.starts_with(|c: char| c.is_lowercase() || c == '`');
            assert!(starts_low && !code.help.trim_end_matches('"').ends_with('.'), "{}", code.id);
        }
    }

    /// The lists use every code, so the compiler cannot tell.
    #[test]
    fn no_code_is_dead() {
        let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let (mut definitions, mut uses) = (String::new(), String::new());
        for entry in walkdir::WalkDir::new(&src) {
            let path = entry.unwrap().into_path();
            if path.extension().is_some_and(|ending| ending == "rs") {
                let is_here = path.starts_with(src.join("report/codes"));
                let all = if is_here { &mut definitions } else { &mut uses };
                all.push_str(&fs::read_to_string(path).unwrap());
            }
        }
        let used: HashSet<_> = uses.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for code in super::all() {
            let ending = format!("\"{}\" {{", code.id);
            let line = definitions.lines().find(|line| line.ends_with(&ending)).unwrap();
            let name = line.split_whitespace().next().unwrap();
            assert!(used.contains(name), "nothing raises {}", code.id);
        }
    }
}
