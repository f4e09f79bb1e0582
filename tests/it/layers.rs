//! Holds the order of the modules that ARCHITECTURE.md gives.

use std::fs;
use std::path::Path;

/// Lowest first. A module may use only those of the layers before its own.
const LAYERS: &[&[&str]] = &[
    &["report"],
    &["render"],
    &["process"],
    &["input"],
    &["http"],
    &["tree"],
    &["syntax"],
    &["command"],
    &["plan"],
    &["receipt"],
    &["forge"],
    &["workflow"],
    &["inventory"],
    &["results"],
    &["connections"],
    &["change"],
    &["prove"],
    &["lint"],
    &["gate"],
    &["config"],
    &["check"],
    &["pipeline"],
    &["hook"],
    &["init"],
    &["cli"],
];

/// What belongs to the process as a whole. Everything else gets it from a `Context`.
const ONLY_FOR_CLI: &[&str] =
    &["env::var", "env::args", "env::current_dir", "env::set_", "process::exit", "ExitCode"];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// Each source file below `src`, as its module, its path, and its code without unit tests.
fn sources() -> Vec<(String, String, String)> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&src).min_depth(2).into_iter().map(Result::unwrap);
    let files =
        files.filter(|file| file.path().extension().is_some_and(|extension| extension == "rs"));
    files
        .filter(|file| file.file_name() != "tests.rs")
        .map(|file| {
            let path = file.path().strip_prefix(&src).unwrap().to_str().unwrap().to_owned();
            let text = fs::read_to_string(file.path()).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
            (path.split('/').next().unwrap().to_owned(), path, code)
        })
        .collect()
}

/// The uses in `code` that `module` may not have.
fn breaches(module: &str, code: &str) -> Vec<String> {
    let own = layer(module).unwrap_or_else(|| panic!("give the module `{module}` a layer"));
    let used = code
        .split("crate::")
        .skip(1)
        .map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap());
    // `crate::{a, b}` gives an empty name, and would hide what it uses.
    let is_breach = |name: &&str| {
        name.is_empty() || (*name != module && layer(name).is_some_and(|other| other >= own))
    };
    used.filter(is_breach).map(String::from).collect()
}

#[test]
fn a_module_uses_only_those_below_it() {
    let sources = sources();
    assert!(sources.len() > 50);
    for (module, path, code) in sources {
        assert_eq!(breaches(&module, &code), [""; 0], "{path}");
        let way_out =
            "super::".repeat(path.matches('/').count() + usize::from(!path.ends_with("/mod.rs")));
        assert!(!code.contains(&way_out), "{path} reaches the crate's root through `super`");
    }
}

#[test]
fn a_use_of_a_peer_or_of_a_higher_module_is_seen() {
    let code = "use crate::report::Item; use crate::results::TestRuns; use crate::{gate}; crate::cli::main()";
    assert_eq!(breaches("render", code), ["results", "", "cli"]);
}

#[test]
fn only_cli_uses_the_surroundings_of_the_process() {
    // The stand-in of `prove` is a process of its own, with no `Context`.
    let is_a_top = |module: &str, path: &str| module == "cli" || path == "prove/shim/stand_in.rs";
    for (_, path, code) in sources().iter().filter(|(module, path, _)| !is_a_top(module, path)) {
        for word in ONLY_FOR_CLI {
            assert!(!code.contains(word), "{path} uses {word}");
        }
    }
}
