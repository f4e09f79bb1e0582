//! Which commands find the same faults: one tool under several names, and one that runs others.

use crate::command::{Invocation, Tool, ToolKind};
use crate::lint::check::names::is_check;
use crate::syntax::name::{has_word, is_in, words};

/// One name for a tool, its action, and those that wrap it or read the same advisories.
pub fn common_name(name: &str) -> &str {
    let name = name.strip_suffix("/action").unwrap_or(name);
    let name = match name.split_once('/') {
        Some((_, action)) if action.contains("action") || name == "psf/black" => {
            let action = action.trim_end_matches("-action");
            action.split_once("action-").or(action.split_once("actions-")).map_or(action, |it| it.1)
        }
        _ => name,
    };
    match name {
        "next lint" | "ng lint" | "vue-cli-service lint" => "eslint",
        "cargo deny" | "cargo-deny" | "rustsec/audit-check" => "cargo audit",
        "safety" | "safety check" | "safety scan" => "pip-audit",
        "ruff" => "ruff check",
        "ruff format" => "black",
        "markdownlint-cli2" => "markdownlint",
        "vue-tsc" | "tsgo" => "tsc",
        "golangci-lint run" => "golangci-lint",
        _ if name.starts_with("gitleaks ") => "gitleaks",
        _ => name.trim_start_matches("./"),
    }
}

/// A task of Gradle or Maven, however that is started.
pub fn task_name(command: &Invocation<'_>, task: &str) -> Option<String> {
    let program = command.program.trim_end_matches('w');
    is_in("gradle mvn", program).then(|| format!("{program} {task}"))
}

/// Its own name, and those of the tasks of Gradle that take it in: for every module and variant.
pub fn covering_names(tool: &str) -> Vec<String> {
    let Some(task) = tool.strip_prefix("gradle ").and_then(|it| it.rsplit(':').next()) else {
        return vec![tool.to_owned()];
    };
    let general = match task.ends_with("UnitTest") {
        true => "test",
        false => task.trim_end_matches("Debug").trim_end_matches("Release"),
    };
    vec![tool.to_owned(), format!("gradle {task}"), format!("gradle {general}")]
}

/// The checks that it runs along the way, as a build checks types.
pub fn also_runs(command: &Invocation<'_>) -> Vec<String> {
    if command.kind() == Some(ToolKind::TaskRunner) {
        return tasks(command);
    }
    if command.arguments.is_empty() && command.path.contains('/') {
        return of_action(command.path);
    }
    let tools: &[&str] = match (&*command.program, command.subcommand()) {
        ("tsc" | "vue-tsc" | "tsgo" | "svelte-check", _) => &["tsc"],
        ("ng" | "nest", "build") => &["tsc"],
        ("next" | "react-scripts", "build") => &["tsc", "eslint"],
        ("cargo", "build" | "clippy" | "test") => &["cargo check"],
        ("golangci-lint", "run") => &["go vet", "staticcheck", "errcheck"],
        ("safety", "scan") => &["pip-audit"],
        ("ruff", "check") => &["flake8", "pyflakes"],
        _ => &[],
    };
    tools.iter().map(|it| (*it).to_owned()).collect()
}

/// An action runs the linter that it is named for, unless it only provides that.
fn of_action(name: &str) -> Vec<String> {
    let is_linter = |it: &String| {
        Tool::all_of(it).any(|it| it.subcommands.is_empty() && it.kind != ToolKind::TestRunner)
    };
    let names = words(name.split_once('/').map_or("", |it| it.1)).into_iter().filter(is_linter);
    names.filter(|_| !has_word(name, "setup install cache")).collect()
}

fn tasks(command: &Invocation<'_>) -> Vec<String> {
    let skips = command.has("-x --exclude-task -DskipTests -Dmaven.test.skip");
    let tasks = command.bare_words().flat_map(|task| match task_name(command, task).as_deref() {
        Some("gradle build" | "gradle check") if !skips => vec!["test", "lint", "check"],
        Some("mvn package" | "mvn verify" | "mvn install") if !skips => vec!["test", task],
        _ => Vec::from_iter(is_check(task).then_some(task)),
    });
    let name = |task| task_name(command, task).unwrap_or(format!("{} {task}", command.program));
    tasks.map(name).collect()
}
