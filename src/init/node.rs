//! The `test` script of a package or a workspace. Only the script knows where the tests are.

use serde_json::Value;

use super::check::Check;
use super::project::Folder;
use crate::command::CommandLine;
use crate::syntax::path::file_name;
use crate::syntax::shell::{self, Dialect, Node, NodeKind, Simple};

pub fn detect(folder: &Folder<'_>) -> Option<Check> {
    let package: Value = serde_json::from_str(&folder.text("package.json")).ok()?;
    let script = package["scripts"]["test"].as_str().filter(|script| runs_something(script))?;
    let manager = manager(folder, &package);
    let flags = runner_flags(script);
    let command = match manager {
        "npm" if !flags.is_empty() => format!("npm test --{flags}"),
        // `bun test` is Bun's own runner, and not the script.
        "bun" => format!("bun run test{flags}"),
        _ => format!("{manager} test{flags}"),
    };
    // Tools that watch for changes run once under CI.
    let watches = ["react-scripts", "craco", "ng test"].iter().any(|tool| script.contains(tool));
    let mut found =
        Check::new(manager, format!("{}{command}", if watches { "CI=true " } else { "" }));
    let settings = folder.files().filter(|file| {
        let starts = ["jest.config.", "vitest.config.", ".mocharc."];
        *file == file_name(file) && starts.iter().any(|start| file.starts_with(start))
    });
    found.protect.extend(settings.map(str::to_owned));
    let is_workspace = package.get("workspaces").is_some() || folder.has("pnpm-workspace.yaml");
    found.leaves_out_inner = is_workspace && !reaches_members(script);
    Some(found)
}

/// Whether the script of a workspace may run the tests of its members too.
fn reaches_members(script: &str) -> bool {
    let delegates =
        ["workspace", "-ws", "turbo", "nx ", "lerna", "pnpm", "--filter", "run ", "cd "];
    let searches = ["jest", "vitest", "packages"];
    delegates.iter().chain(&searches).any(|word| script.contains(word))
}

/// Not the script that `npm init` writes, or one that only says that there are no tests.
fn runs_something(script: &str) -> bool {
    let says_only = |path| matches!(path, "" | "echo" | "exit" | "true" | ":");
    !CommandLine::parse(script).commands.iter().all(|it| says_only(it.invocation().path))
}

/// The one that the package names, or that wrote the lock file of its workspace.
fn manager(folder: &Folder<'_>, package: &Value) -> &'static str {
    let locks = [
        ("pnpm", "pnpm-lock.yaml"),
        ("yarn", "yarn.lock"),
        ("bun", "bun.lock"),
        ("bun", "bun.lockb"),
    ];
    let named = package["packageManager"].as_str().unwrap_or_default();
    let is_locked = |lock: &str| {
        (0..=folder.prefix.matches('/').count()).any(|up| folder.has(&("../".repeat(up) + lock)))
    };
    let used = locks.into_iter().find(|(name, lock)| named.starts_with(name) || is_locked(lock));
    used.map(|(name, _)| name).filter(|name| folder.is_installed(name)).unwrap_or("npm")
}

/// Flags go to the last command of the script, so only its runner can be given any.
fn runner_flags(script: &str) -> String {
    let tree = shell::parse(script, 0..script.len(), Dialect::Plain).ok();
    let Some(last) = tree.as_ref().and_then(|tree| last_command(&tree.root)) else {
        return String::new();
    };
    let runs = |program: &str| {
        last.words.iter().any(|word| file_name(&word.text).trim_end_matches(".js") == program)
    };
    let has = |start: &str| last.words.iter().any(|word| word.text.starts_with(start));
    let mut flags = Vec::new();
    if runs("jest") || runs("react-scripts") {
        flags.extend((!has("--verbose")).then_some(" --verbose"));
        flags.extend(has("--watch").then_some(" --watch=false --watchAll=false"));
    } else if runs("vitest") {
        flags.extend((!runs("run") && !runs("--run")).then_some(" --run"));
        flags.extend((!has("--reporter")).then_some(" --reporter=verbose"));
    } else if runs("nx") && !has("--output-style") {
        flags.push(" --output-style=static");
    }
    flags.concat()
}

/// The one that words after the script would belong to. After a `)` or a `fi` there is none.
fn last_command<'n, 't>(node: &'n Node<'t>) -> Option<&'n Simple<'t>> {
    match &node.kind {
        NodeKind::List(nodes) | NodeKind::Pipeline(nodes) => {
            last_command(nodes.last().filter(|last| last.span.end == node.span.end)?)
        }
        NodeKind::Chain(links) => last_command(&links.last()?.1),
        _ => node.simple(),
    }
}
