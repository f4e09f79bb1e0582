//! Programs that run another, and end with its status.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::programs::{is_shell, program_name};
use super::tools::{Tool, takes_value};
use crate::syntax::name::is_in;

/// One that is written `PROGRAM [SUBCOMMAND] [FLAGS] [OPERANDS] COMMAND`.
struct Wrapper {
    programs: &'static str,
    subcommand: Option<&'static str>,
    /// Its flags that take the next word, besides those of [`takes_value`].
    valued: &'static str,
    /// How many operands of its own it has.
    operands: usize,
}

const PLAIN: Wrapper = Wrapper { programs: "", subcommand: None, valued: "", operands: 0 };
const RUN: Wrapper = Wrapper { subcommand: Some("run"), ..PLAIN };

const WRAPPERS: &[Wrapper] = &[
    Wrapper { programs: "env sudo", valued: "-u -g", ..PLAIN },
    Wrapper {
        programs: "exec time nice ionice nohup stdbuf unbuffer xvfb-run npx pnpx bunx uvx \
            cross-env dotenv env-cmd nyc c8 xargs valgrind setsid catchsegv corepack call chronic \
            dbus-run-session eatmydata nbqa",
        valued: "-n -P -I -L -p -s -e",
        ..PLAIN
    },
    Wrapper { programs: "timeout gtimeout", valued: "-k -s", operands: 1, ..PLAIN },
    Wrapper { programs: "bundle", subcommand: Some("exec"), ..PLAIN },
    Wrapper {
        programs: "coverage",
        valued: "--include --omit --data-file --context --concurrency --debug",
        ..RUN
    },
    Wrapper { programs: "rustup", operands: 1, ..RUN },
    Wrapper {
        programs: "uv poetry pipenv pdm hatch rye pixi pipx conda mamba micromamba",
        valued: "-n -p -e",
        ..RUN
    },
];

static BY_PROGRAM: LazyLock<HashMap<&str, &Wrapper>> = LazyLock::new(|| {
    WRAPPERS.iter().flat_map(|it| it.programs.split(' ').map(move |name| (name, it))).collect()
});

/// The subcommands of a package manager that name no script.
const OWN_COMMANDS: &str = "install i ci add remove audit validate check why list ls link update \
    upgrade outdated publish pack config cache info view version global require";

type Words<'l, 'w> = &'l [&'w str];

/// A command inside all its wrappers.
pub struct Inner<'l, 'w> {
    pub words: Words<'l, 'w>,
    pub program: String,
    /// Whether it may be the name of a package script.
    pub is_script: bool,
}

pub fn unwrap<'l, 'w>(mut words: Words<'l, 'w>) -> Inner<'l, 'w> {
    let mut is_script = false;
    loop {
        let program = program_name(words.first().unwrap_or(&""));
        let inner = match words {
            [] => None,
            [_, rest @ ..] if is_package_manager(&program) => package_script(&program, rest),
            [first, rest @ ..] => wrapped(&program, rest).or_else(|| {
                let is_assignment = first.split_once('=').is_some_and(|it| !it.0.contains('/'));
                (is_assignment || *first == "--" || is_prefix(first, &program, rest))
                    .then_some(rest)
            }),
        };
        let Some(inner) = inner.filter(|inner| !inner.is_empty()) else {
            return Inner { words, program, is_script };
        };
        words = inner;
        is_script = is_package_manager(&program) || is_in("hatch pdm pipenv pixi rye", &program);
    }
}

fn is_package_manager(program: &str) -> bool {
    matches!(program, "npm" | "yarn" | "pnpm" | "bun" | "composer")
}

/// An unknown variable in front of a tool, as in `$(RUN) pytest`.
fn is_prefix(word: &str, program: &str, rest: &[&str]) -> bool {
    let is_runner = |word: &&str| {
        let next = program_name(word);
        Tool::is_known(&next) || is_in("python npm npx yarn pnpm", &next)
    };
    word.starts_with('$')
        && !word.contains('/')
        && !Tool::is_known(program)
        && !["echo", "install", "pip", "log", "print"].iter().any(|it| program.contains(it))
        && rest.first().is_some_and(is_runner)
}

fn wrapped<'l, 'w>(program: &str, rest: Words<'l, 'w>) -> Option<Words<'l, 'w>> {
    let after = |subcommand: &str| match skip_options(rest, "") {
        [first, rest @ ..] if *first == subcommand => Some(rest),
        _ => None,
    };
    let beyond = |marks: &[&str]| rest.get(rest.iter().position(|it| marks.contains(it))? + 1..);
    match program {
        "command" => Some(rest).filter(|rest| rest.first().is_some_and(|it| !it.starts_with('-'))),
        "nix" => beyond(&["-c", "--command"]),
        "kubectl" if rest.contains(&"exec") => beyond(&["--"]),
        "go" => Some(skip_options(after("run").or_else(|| after("tool"))?, ""))
            .filter(|inner| inner.first().is_some_and(|it| Tool::is_known(&program_name(it)))),
        "docker" | "podman" | "docker-compose" => {
            let rest = skip_options(rest.strip_prefix(&["compose"]).unwrap_or(rest), "-p -f");
            let ["run" | "exec", rest @ ..] = rest else { return None };
            let inner = skip_options(rest, "-e -v -w -u -p");
            let is_detached = rest[..rest.len() - inner.len()].contains(&"-d");
            inner.get(1..).filter(|_| !is_detached)
        }
        _ if is_shell(program) || program == "shell" => {
            let (options, script) = split_shell_options(rest);
            (!has_letter(options, &['c', 'n'])).then_some(script)
        }
        "python" | "pypy" | "py" | "node" | "tsx" | "ts-node" | "ruby" | "perl" | "php"
        | "pwsh" => {
            let script = skip_options(rest, "-W -X -r -I --tsconfig");
            let runs_no_file = |option: &&str| is_in("-c -e -p --test --check --eval -l", option);
            (!rest[..rest.len() - script.len()].iter().any(runs_no_file)).then_some(script)
        }
        _ => {
            let wrapper = BY_PROGRAM.get(program)?;
            let rest = wrapper.subcommand.map_or(Some(rest), after)?;
            skip_options(rest, wrapper.valued).get(wrapper.operands..)
        }
    }
}

/// A shell's own options, and what follows them. In `-euo pipefail`, the `o` takes the next word.
pub fn split_shell_options<'l, 'w>(words: Words<'l, 'w>) -> (Words<'l, 'w>, Words<'l, 'w>) {
    let mut count = 0;
    while let Some(option) = words.get(count).filter(|word| word.starts_with(['-', '+'])) {
        let names_a_setting = !option.starts_with("--") && option.ends_with(['o', 'O']);
        count += 1 + usize::from(names_a_setting || takes_value(option));
    }
    words.split_at(count.min(words.len()))
}

/// Whether one of these one-letter options is among the words, also in a cluster such as `-sSf`.
pub fn has_letter(words: &[&str], letters: &[char]) -> bool {
    let clusters = words.iter().filter_map(|word| word.strip_prefix('-'));
    clusters
        .filter(|cluster| cluster.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        .any(|cluster| cluster.contains(letters))
}

pub fn may_run_package_script(program: &str, subcommand: &str) -> bool {
    is_package_manager(program) && !is_in(OWN_COMMANDS, subcommand)
}

fn package_script<'l, 'w>(manager: &str, words: Words<'l, 'w>) -> Option<Words<'l, 'w>> {
    let valued = if manager == "npm" { "-w" } else { "" };
    let is_for_a_member = words.iter().take(2).any(|it| is_in("-w workspace workspaces", it));
    let mut words = skip_options(words, valued);
    if let ["workspace", _, rest @ ..] | ["workspaces", "foreach", rest @ ..] = words {
        words = skip_options(rest, valued);
    }
    let script = match words {
        ["run" | "run-script" | "exec" | "dlx" | "x", rest @ ..] => skip_options(rest, valued),
        ["test", ..] if is_for_a_member => words,
        ["t" | "test", ..] => return None,
        ["check", ..] if manager != "npm" => words,
        [first, ..] if manager != "npm" && !is_in(OWN_COMMANDS, first) => words,
        _ => return None,
    };
    Some(script).filter(|script| !script.is_empty())
}

fn skip_options<'l, 'w>(mut words: Words<'l, 'w>, valued: &str) -> Words<'l, 'w> {
    while let [option, rest @ ..] = words
        && option.starts_with('-')
    {
        let has_value = takes_value(option) || is_in(valued, option);
        words = rest.get(usize::from(has_value)..).unwrap_or_default();
    }
    words
}
