//! The commands of one CI job that build and test, as they would be typed on the user's machine.

use regex::{Captures, Regex};

use super::family::{Family, Purpose};
use crate::command::CommandLine;
use crate::init::project::Folder;
use crate::process::shell_quote;
use crate::syntax::expression::{self, Expression, Value};
use crate::syntax::shell::{self, Dialect, Node, NodeKind};
use crate::tree::joined_within;
use crate::workflow::{Job, Step, Work};

/// Parts of the names of variables that only suit a CI machine.
const OF_THE_MACHINE: [&str; 10] = [
    "COLOR",
    "CARGO_",
    "RUST_BACKTRACE",
    "PIP_",
    "UV_",
    "VERSION",
    "TOKEN",
    "SECRET",
    "CACHE",
    "UNBUFFERED",
];

#[derive(Clone)]
pub struct Command {
    /// From the top of the project, and empty there.
    pub folder: String,
    /// `NAME=value ` for each variable.
    pub variables: String,
    pub text: String,
    pub purpose: Purpose,
    /// Whether it needs nothing that only CI has.
    pub is_resolved: bool,
}

pub fn commands(job: &Job, top: &Folder<'_>) -> Vec<Command> {
    let is_usual = |step: &&Step| {
        let is_shell = matches!(&step.work, Work::Script(it) if it.shell.as_deref().is_some_and(|it| it.contains("sh")));
        is_shell && step.may_fail.is_none()
    };
    job.steps.iter().filter(is_usual).flat_map(|step| of_step(job, step, top)).collect()
}

fn of_step(job: &Job, step: &Step, top: &Folder<'_>) -> Vec<Command> {
    let variables = step.variables.iter().chain(&job.variables);
    let mut variables: Vec<_> = variables.map(|it| (it.name.clone(), it.value.clone())).collect();
    let mut folder = inside("", &filled_in(&step.directory, &variables, ""));
    let script = step.lines().collect::<Vec<_>>().join("\n");
    let script = filled_in(&script, &variables, folder.as_deref().unwrap_or_default());
    let Ok(tree) = shell::parse(&script, 0..script.len(), Dialect::Workflow) else {
        return Vec::new();
    };
    let mut commands = Vec::new();
    for node in parts(&tree.root) {
        let text = script[node.span.clone()].replace("\\\n", " ");
        let line = CommandLine::parse(&text);
        let here = top.at(folder.as_deref().unwrap_or_default());
        let mut purposes = line.invocations().map(|it| Purpose::of(&it, &here));
        let purpose = purposes.find(|it| *it != Purpose::Neither).unwrap_or(Purpose::Neither);
        let first = line.invocations().next().filter(|_| node.simple().is_some());
        match first.as_ref().map(|it| (it.path, it.arguments.as_slice())) {
            Some(("cd" | "pushd", [to])) => folder = folder.and_then(|from| inside(&from, to)),
            Some(("cd" | "popd", _)) => folder = None,
            Some(("export", settings)) => {
                let settings = settings.iter().filter_map(|it| it.split_once('='));
                variables.splice(
                    0..0,
                    settings.map(|(name, value)| (name.to_owned(), value.to_owned())),
                );
            }
            _ if purpose == Purpose::Neither => {}
            // A step for one leg of a matrix is left to CI.
            _ if step.condition.is_some() && purpose == Purpose::Builds => {}
            _ => {
                let program = first.as_ref().map(|it| {
                    it.prefix.iter().copied().find(|word| !word.contains('=')).unwrap_or(it.path)
                });
                let is_there =
                    |it: &str| it.contains('/') || here.is_installed(it) || it == "python";
                let has_unknowns =
                    text.replace("$(nproc)", "").replace("$PWD", "").contains(['$', '`', '\n']);
                commands.push(Command {
                    is_resolved: program.is_some_and(|it| it != "sudo" && is_there(it))
                        && folder.is_some()
                        && step.condition.is_none()
                        && !has_unknowns,
                    folder: folder.clone().unwrap_or_default(),
                    variables: assignments(&variables),
                    text: for_this_machine(text.trim(), purpose, &here),
                    purpose,
                });
            }
        }
    }
    commands
}

/// Its commands in order. Of a pipe only the first counts, and an `if` or a loop is one part.
fn parts<'n, 't>(node: &'n Node<'t>) -> Vec<&'n Node<'t>> {
    match &node.kind {
        NodeKind::List(nodes) => nodes.iter().flat_map(parts).collect(),
        NodeKind::Chain(links) => links.iter().flat_map(|link| parts(&link.1)).collect(),
        NodeKind::Pipeline(nodes) => nodes.iter().take(1).flat_map(parts).collect(),
        _ => vec![node],
    }
}

fn inside(folder: &str, path: &str) -> Option<String> {
    let joined = joined_within(folder.as_ref(), path.as_ref())?;
    Some(joined.to_str()?.to_owned()).filter(|it| !it.contains('$'))
}

/// With the workspace, and the variables whose values are plain words.
fn filled_in(text: &str, variables: &[(String, String)], folder: &str) -> String {
    let value = |name: &str| {
        let is_top = matches!(name, "github.workspace" | "GITHUB_WORKSPACE" | "CI_PROJECT_DIR");
        let known = variables.iter().find(|it| it.0 == name && shell_quote(&it.1) == it.1);
        if is_top && folder.is_empty() { Some(".".into()) } else { known.map(|it| it.1.clone()) }
    };
    let known = |it: &Expression| match it {
        Expression::Context(name) => value(name.trim_start_matches("env.")).map(Value::String),
        _ => None,
    };
    let text = expression::filled_in(text, &known, "$_");
    let Ok(variable) = Regex::new(r"\$\{(\w+)\}|\$(\w+)") else { return text };
    let fill = |it: &Captures<'_>| value(it.extract::<1>().1[0]).unwrap_or_else(|| it[0].into());
    variable.replace_all(&text, fill).into_owned()
}

/// The first of each name wins.
fn assignments(variables: &[(String, String)]) -> String {
    let is_wanted = |(at, (name, value)): &(usize, &(String, String))| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !value.contains('$')
            && !OF_THE_MACHINE.iter().any(|part| name.contains(part))
            && !variables[..*at].iter().any(|(earlier, _)| earlier == name)
    };
    let wanted = variables.iter().enumerate().filter(is_wanted);
    wanted.map(|(_, (name, value))| format!("{name}={} ", shell_quote(value))).collect()
}

/// It must name each test, go on after a failure, and work a second time.
fn for_this_machine(text: &str, purpose: Purpose, folder: &Folder<'_>) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    let has = |flags: &[&str]| words.iter().any(|word| flags.contains(word));
    match (purpose, words.as_slice()) {
        (Purpose::Tests(Family::Go), _) if !has(&["-v", "-json"]) => {
            text.replacen("go test", "go test -v", 1)
        }
        (Purpose::Tests(Family::Rust), _) if !has(&["--no-fail-fast"]) => {
            text.replacen("cargo test", "cargo test --no-fail-fast", 1)
        }
        // CI gives each job one Python, and a plain `tox` would ask for them all.
        (_, ["tox"] | ["python" | "python3", "-m", "tox"]) => "tox -e py".to_owned(),
        (_, ["mkdir", ..]) if !has(&["-p"]) => text.replacen("mkdir", "mkdir -p", 1),
        (_, ["python" | "python3", ..]) => {
            let rest = text.split_once(char::is_whitespace).map_or("", |(_, rest)| rest);
            format!("{} {rest}", crate::init::python::interpreter(folder).0)
        }
        _ => text.to_owned(),
    }
}
