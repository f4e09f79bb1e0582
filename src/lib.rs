//! truegreen makes a green check mean something.
//!
//! The library exports only [`main`]. What is promised is the command line, the exit codes, the
//! JSON, the config and the stored files. `ARCHITECTURE.md` is the map of the modules.

#![cfg_attr(fuzzing, no_main)]

mod change;
mod check;
mod cli;
mod command;
mod config;
#[cfg(feature = "postgres")]
mod connections;
mod debug;
mod forge;
#[cfg(any(test, fuzzing))]
#[path = "../fuzz/mod.rs"]
mod fuzz;
mod gate;
mod hook;
mod http;
mod init;
mod input;
mod inventory;
mod lint;
mod pipeline;
mod plan;
mod process;
mod prove;
mod receipt;
mod render;
mod report;
mod results;
mod syntax;
mod tree;
mod workflow;

pub use cli::main;
use debug::debug;

/// Property tests use one fixed seed, so that a failure is the same everywhere.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Holds a generated file of the repository against what generates it.
#[cfg(test)]
#[track_caller]
fn assert_generated(path: &str, content: &str) {
    let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("TRUEGREEN_RECORD").is_some() {
        std::fs::write(&file, content).unwrap();
    }
    let is_current = std::fs::read_to_string(file).unwrap() == content;
    assert!(is_current, "{path} is out of date: run `TRUEGREEN_RECORD=1 cargo test --lib`");
}
