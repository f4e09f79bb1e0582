//! The test runners that are read. Each has a folder, and a line in the list below.

pub mod unread;

use super::reader::Runner;
use crate::command::programs::{is_compiler, is_printer};
use crate::command::{CommandLine, Invocation, ToolKind};
use crate::syntax::name::is_in;
use crate::syntax::path::file_name;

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
    jasmine,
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
        Self::of(&invocation.sole_invocation()?)
    }

    /// The runners that the command starts, if nothing else in it can print results. Any other
    /// summary is then what a test printed.
    pub fn all_started_by(line: &CommandLine) -> Option<Vec<&'static Self>> {
        let mut runners = Vec::<&Self>::new();
        for command in &line.commands {
            let invocation = Some(command.invocation()).filter(|_| !command.place.is_guess)?;
            // A package script may be named after one runner, and start several.
            if invocation.is_script && !invocation.prefix.contains(&"exec") {
                return None;
            } else if !prints_no_results(&invocation) {
                let runner = Self::of(&invocation)?;
                runners.extend(runners.iter().all(|it| it.name != runner.name).then_some(runner));
            }
        }
        Some(runners).filter(|it| !it.is_empty())
    }

    fn of(invocation: &Invocation<'_>) -> Option<&'static Self> {
        let arguments = invocation.arguments.iter().copied();
        let words: Vec<_> = [file_name(invocation.path)].into_iter().chain(arguments).collect();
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

fn prints_no_results(command: &Invocation<'_>) -> bool {
    use ToolKind::{Formatter, Linter, TypeChecker};
    const SILENT: &str = "true : cd tee set exit rm mkdir touch cp mv sleep";
    let may_count = |word: &&str| word.contains(|c: char| c.is_ascii_digit() || "$`".contains(c));
    is_in(SILENT, command.path)
        || (is_printer(command.path) && !command.arguments.iter().any(may_count))
        || is_compiler(command.path)
        || matches!(command.kind(), Some(Formatter | Linter | TypeChecker))
}
