//! The tools that must not see a terminal.
//!
//! There they fold the output of their tasks into a window, or print another summary, so the
//! results that a pipe gets never reach the screen. They get pipes, and the verdict stays the same.

use std::path::Path;

use crate::command::{CommandLine, Invocation};
use crate::results::reader::Runner;

/// Each one's programs, and the files which show that a script in this folder may start it.
const HIDE_RESULTS: &[(&[&str], &[&str])] = &[
    // Outside a workspace pnpm hides nothing.
    (&[], &["pnpm-workspace.yaml"]),
    (&["turbo"], &["turbo.json", "turbo.jsonc"]),
    (&["nx"], &["nx.json"]),
    (&["lerna"], &["lerna.json"]),
    (&["gradle", "gradlew"], &["gradlew", "settings.gradle", "settings.gradle.kts"]),
    (&["dotnet"], &["global.json", "Directory.Build.props"]),
    (&["docker", "podman"], &[]),
];

/// Whether the command shows its results at a terminal as it does in a pipe.
pub fn suits_a_terminal(command: &CommandLine, folder: &Path) -> bool {
    let is_named = HIDE_RESULTS.iter().flat_map(|it| it.0).any(|name| command.starts(name));
    let is_at_hand = HIDE_RESULTS.iter().flat_map(|it| it.1).any(|it| folder.join(it).exists());
    let streams = |it: Invocation<'_>| {
        let words = || it.prefix.iter().chain(&it.arguments);
        (it.program == "pnpm" || it.prefix.first() == Some(&"pnpm"))
            && words().any(|it| matches!(*it, "--stream" | "--parallel" | "--reporter=append-only"))
    };
    let is_streamed = command.commands.len() == 1 && command.invocations().any(streams);
    let is_in_sight = is_streamed || Runner::all_started_by(command).is_some();
    !is_named && (is_in_sight || !is_at_hand)
}
