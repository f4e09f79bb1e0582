//! Plain `go test`, which prints `ok` also for a package whose tests all skipped.

use crate::command::CommandLine;
use crate::input::{MIB, read_text};
use crate::inventory::{GoRun, go_package_surely_ran};
use crate::process::Context;
use crate::report::codes::suite::SKIPS_HIDDEN;
use crate::report::words::listed;
use crate::report::{Reason, Status};
use crate::results::{Evidence, Origin};

/// A doubt if Go gave only bare `ok` lines, and the source of none of them shows that a test ran.
pub fn demand_a_sure_package(
    context: &Context,
    command: &CommandLine,
    evidence: &Evidence,
) -> Option<Reason> {
    if !evidence.names().contains(&"go") || evidence.has(Origin::Files) {
        return None;
    }
    let results = evidence
        .unprobed_results()
        .filter(|(runner, it)| *runner == "go" && it.status.is_decided());
    let packages = results.map(|(_, it)| {
        (it.suite.is_none() && it.status == Status::Passed).then_some(it.name.as_str())
    });
    let packages = packages.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())?;

    let words = || command.commands.iter().flat_map(|it| &it.words).map(String::as_str);
    let variable = |name: &str| {
        let set = words().filter_map(|word| word.strip_prefix(name)?.strip_prefix('=')).next_back();
        set.or(context.var(name)).map(String::from)
    };
    let is_test = |arguments: &&[String]| arguments.iter().any(|it| it == "test");
    let mut runs: Vec<_> =
        command.arguments_of("go").filter(is_test).map(<[String]>::to_vec).collect();
    let has_open_flags = runs.iter().flatten().any(|word| word.starts_with("${"));
    let is_in_sight = command.starts("go") && !runs.is_empty() && !has_open_flags;
    if runs.is_empty() || !command.starts("go") {
        runs = vec![Vec::new()];
    }
    let work = read_text(context, "go.work".as_ref(), MIB).unwrap_or_default();
    let folders = words()
        .chain(work.split_whitespace())
        .filter(|it| !it.starts_with('/') && context.path(it).is_dir());
    let roots: Vec<_> = [""].into_iter().chain(folders).map(String::from).collect();
    let is_unsure = |arguments: &mut Vec<String>| {
        arguments.splice(
            ..0,
            variable("GOFLAGS").unwrap_or_default().split_whitespace().map(String::from),
        );
        let flag = |name: &str| value_of(arguments, name);
        let run = GoRun { is_in_sight, flag: &flag, variable: &variable };
        packages
            .iter()
            .all(|package| go_package_surely_ran(context, &roots, package, &run) == Some(false))
    };
    runs.iter_mut().all(is_unsure).then(|| {
        SKIPS_HIDDEN.because(format!(
            "every test of {} may have been skipped, and go test would still print ok",
            listed(&packages)
        ))
    })
}

/// The last value of `-NAME`, `--NAME` or `-test.NAME`, after `=` or as the next word.
fn value_of(arguments: &[String], name: &str) -> Option<String> {
    arguments.iter().enumerate().rev().find_map(|(at, word)| {
        let flag = word.strip_prefix('-')?.trim_start_matches('-').trim_start_matches("test.");
        match flag.strip_prefix(name)? {
            "" if matches!(name, "short" | "race") => Some(String::new()),
            "" => arguments.get(at + 1).cloned(),
            rest => rest.strip_prefix('=').map(String::from),
        }
    })
}
