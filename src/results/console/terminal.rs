//! The tools that must not see a terminal.
//!
//! There they fold the output of their tasks into a window, or print another summary, so the
//! results that a pipe gets never reach the screen. They get pipes, and the verdict stays the same.

use std::path::Path;

use crate::command::CommandLine;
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
    (&["cargo-nextest"], &[".config/nextest.toml"]),
];

/// Whether the command shows its results at a terminal as it does in a pipe.
pub fn suits_a_terminal(command: &CommandLine, folder: &Path) -> bool {
    let may_start = |(programs, files): &(&[&str], &[&str])| {
        programs.iter().any(|name| command.starts(name))
            || files.iter().any(|file| folder.join(file).exists())
    };
    // nextest ends its lines by filling the row, so a line that just fits runs into the next.
    let is_nextest = command.arguments_of("cargo").flatten().any(|word| word == "nextest");
    !is_nextest && (Runner::started_by(command).is_some() || !HIDE_RESULTS.iter().any(may_start))
}
