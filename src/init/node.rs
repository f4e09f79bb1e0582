//! The `test` script of a package or a workspace. Only the script knows where the tests are.

use serde_json::Value;

use super::detect::Found;
use super::project::{Folder, file_name};

pub fn detect(folder: &Folder<'_>) -> Option<Found> {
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
        Found::new(manager, format!("{}{command}", if watches { "CI=true " } else { "" }));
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
    let mut programs =
        script.split(['&', ';', '|']).filter_map(|part| part.split_whitespace().next());
    programs.any(|program| !["echo", "exit", "true", ":"].contains(&program))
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
    let last = script.rsplit(['&', ';', '|']).next().unwrap_or_default();
    let words: Vec<_> = last.split_whitespace().collect();
    let runs =
        |program: &str| words.iter().any(|word| file_name(word).trim_end_matches(".js") == program);
    let mut flags = Vec::new();
    if runs("jest") || runs("react-scripts") {
        flags.extend((!last.contains("--verbose")).then_some(" --verbose"));
        flags.extend(last.contains("--watch").then_some(" --watch=false --watchAll=false"));
    } else if runs("vitest") {
        flags.extend((!runs("run") && !runs("--run")).then_some(" --run"));
        flags.extend((!last.contains("--reporter")).then_some(" --reporter=verbose"));
    } else if runs("nx") && !last.contains("--output-style") {
        flags.push(" --output-style=static");
    }
    flags.concat()
}
