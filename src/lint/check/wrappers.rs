//! Programs that run another, and end with its status.

use super::names::is_in;

/// `node_modules/.bin/Jest.cmd`, `jest@29` and `${JEST}` are all `jest`.
pub fn program_name(path: &str) -> String {
    let file = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let mut name = file.split('@').next().unwrap_or_default().to_ascii_lowercase();
    if let Some(variable) = name.strip_prefix('$') {
        let variable = variable.trim_matches(['{', '}', ' ']);
        let variable = variable.rsplit(['.', '-']).next().unwrap_or_default();
        let suffixes = ["_bin", "_cmd", "_exe", "_path", "_binary", "_executable", "_command"];
        let tool = suffixes.iter().find_map(|suffix| variable.strip_suffix(suffix));
        name = tool.unwrap_or(variable).replace('_', "-");
    }
    for suffix in [".exe", ".cmd", ".bat", ".phar"] {
        name.truncate(name.strip_suffix(suffix).unwrap_or(&name).len());
    }
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-') {
        base @ ("python" | "pypy" | "pytest" | "clang-format" | "clang-tidy") => base.to_owned(),
        _ => name,
    }
}

/// Whether the next word belongs to this option, in the programs whose operands matter.
pub fn takes_value(option: &str) -> bool {
    const OPTIONS: &str = "-C -F --file --directory --dir --cwd --prefix --filter \
        --workspace --project --package --with --python --group --extra --from --config \
        --manifest-path --exclude-task --env --env-file --user --workdir --volume --name \
        --network --entrypoint --platform --profile --signal --kill-after --import --require \
        --loader --spec --source --rcfile --server-args --mount --working-dir --color";
    option.starts_with('-') && is_in(OPTIONS, option)
}

/// The command inside all wrappers, and whether it may be the name of a package script.
pub fn unwrap<'l, 'w>(mut words: &'l [&'w str]) -> (&'l [&'w str], bool) {
    let mut is_script = false;
    while let [first, rest @ ..] = words {
        let program = program_name(first);
        if is_in("npm yarn pnpm bun composer", &program) {
            let Some(script) = package_script(&program, rest) else { break };
            (words, is_script) = (script, true);
            continue;
        }
        let is_assignment = first.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
        let inner = match wrapped(&program, rest) {
            None if is_assignment || *first == "--" || is_prefix(first, &program, rest) => {
                Some(rest)
            }
            inner => inner,
        };
        let Some(inner) = inner.filter(|inner| !inner.is_empty()) else { break };
        (words, is_script) = (inner, is_in("hatch pdm pipenv pixi rye", &program));
    }
    (words, is_script)
}

/// An unknown variable in front of a tool, as in `$(RUN) pytest`.
fn is_prefix(word: &str, program: &str, rest: &[&str]) -> bool {
    let is_runner = |word: &&str| {
        let next = program_name(word);
        super::tools::is_known(&next) || is_in("python npm npx yarn pnpm", &next)
    };
    word.starts_with('$')
        && !word.contains('/')
        && !super::tools::is_known(program)
        && !["echo", "install", "pip", "log", "print"].iter().any(|it| program.contains(it))
        && rest.first().is_some_and(is_runner)
}

fn wrapped<'l, 'w>(program: &str, rest: &'l [&'w str]) -> Option<&'l [&'w str]> {
    const PLAIN: &str = "sudo env exec time nice ionice nohup stdbuf unbuffer xvfb-run npx pnpx \
        bunx uvx cross-env dotenv env-cmd nyc c8 xargs valgrind setsid catchsegv corepack call \
        chronic dbus-run-session eatmydata";
    const WITH_RUN: &str = "uv poetry pipenv pdm hatch rye pixi pipx conda mamba micromamba";
    const INTERPRETERS: &str = "python pypy py node tsx ts-node ruby perl php pwsh";
    let after = |subcommand: &str, valued: &str| match skip_options(rest, "") {
        [first, rest @ ..] if *first == subcommand => Some(skip_options(rest, valued)),
        _ => None,
    };
    let beyond = |marks: &[&str]| rest.get(rest.iter().position(|it| marks.contains(it))? + 1..);
    match program {
        "command" => Some(rest).filter(|rest| rest.first().is_some_and(|it| !it.starts_with('-'))),
        "timeout" | "gtimeout" => skip_options(rest, "-k -s").get(1..),
        "nix" => beyond(&["-c", "--command"]),
        "kubectl" if rest.contains(&"exec") => beyond(&["--"]),
        "bundle" => after("exec", ""),
        "coverage" => after("run", ""),
        "go" => after("run", "").or_else(|| after("tool", "")).filter(|inner| {
            inner.first().is_some_and(|tool| super::tools::is_known(&program_name(tool)))
        }),
        "rustup" => after("run", "")?.get(1..),
        "docker" | "podman" | "docker-compose" => {
            let rest = skip_options(rest.strip_prefix(&["compose"]).unwrap_or(rest), "-p -f");
            let ["run" | "exec", rest @ ..] = rest else { return None };
            let inner = skip_options(rest, "-e -v -w -u -p");
            let is_detached = rest[..rest.len() - inner.len()].contains(&"-d");
            inner.get(1..).filter(|_| !is_detached)
        }
        "sh" | "bash" | "dash" | "zsh" | "shell" => script_operand(rest, "-c -n -ec -lc -xc", "-o"),
        _ if is_in(INTERPRETERS, program) => {
            script_operand(rest, "-c -e -p --test --check --eval -l", "-W -X -r -I")
        }
        _ if is_in(WITH_RUN, program) => after("run", "-n -p -e"),
        "env" | "sudo" => Some(skip_options(rest, "-u -g")),
        _ if is_in(PLAIN, program) => Some(skip_options(rest, "-n -P -I -L -p -s -e")),
        _ => None,
    }
}

fn script_operand<'l, 'w>(
    words: &'l [&'w str],
    other_modes: &str,
    valued: &str,
) -> Option<&'l [&'w str]> {
    let script = skip_options(words, valued);
    let options = &words[..words.len() - script.len()];
    (!options.iter().any(|option| is_in(other_modes, option))).then_some(script)
}

fn package_script<'l, 'w>(manager: &str, words: &'l [&'w str]) -> Option<&'l [&'w str]> {
    const OWN_COMMANDS: &str = "install i ci add remove audit validate check why list ls link \
        update upgrade outdated publish pack config cache info view version global require";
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

fn skip_options<'l, 'w>(mut words: &'l [&'w str], valued: &str) -> &'l [&'w str] {
    while let [option, rest @ ..] = words
        && option.starts_with('-')
    {
        let has_value = takes_value(option) || is_in(valued, option);
        words = rest.get(usize::from(has_value)..).unwrap_or_default();
    }
    words
}
