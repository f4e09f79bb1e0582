//! The test runners that are read. Each has a folder, and a line in the list below.

pub mod unread;

use super::reader::Runner;
use crate::command::{CommandLine, file_name};

macro_rules! runners {
    ($($name:ident,)*) => {
        $(pub mod $name;)*

        /// Lines are offered in this order.
        pub static RUNNERS: &[&Runner] = &[$(&$name::RUNNER),*];
    };
}

runners! {
    pytest,
    unittest,
    cargo,
    nextest,
    deno,
    exunit,
    go,
    jest,
    vitest,
    playwright,
    node,
    bun,
    karma,
    flutter,
    swift,
    lit,
    meson,
    jtreg,
    prove,
    bats,
    ctest,
    googletest,
    rspec,
    minitest,
    test_unit,
    phpunit,
    junit,
    maven,
    gradle,
    dotnet,
    tox,
    automake,
    tap,
    ava,
    mocha,
}

impl Runner {
    pub fn named(name: &str) -> Option<&'static Self> {
        RUNNERS.iter().copied().find(|runner| runner.name.eq_ignore_ascii_case(name))
    }

    /// The runner that is all the command runs. Any other runner's summary is then what a test printed.
    pub fn started_by(invocation: &CommandLine) -> Option<&'static Self> {
        let sole = invocation.sole_invocation()?;
        let words: Vec<_> = [file_name(sole.path)].into_iter().chain(sole.arguments).collect();
        let is_started =
            |runner: &&Self| !runner.command.is_empty() && words.starts_with(runner.command);
        // Its reporter or plugin may speak another runner's language.
        let may_speak_tap = words.iter().any(|word| file_name(word).contains("tap"));
        RUNNERS.iter().copied().find(is_started).filter(|_| !may_speak_tap)
    }

    /// How to get counts from this command, if it starts a runner that may print none.
    pub fn hint_for(invocation: &CommandLine) -> Option<String> {
        let mut hints = RUNNERS.iter().filter_map(|runner| runner.hint);
        let own = hints.find(|(programs, _)| programs.iter().any(|p| invocation.starts(p)));
        own.map(|(_, hint)| hint.to_owned()).or_else(|| unread::advice(|p| invocation.starts(p)))
    }
}
