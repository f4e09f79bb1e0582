//! The everyday programs that are no checks, by their bare names. One may be of several sorts.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::syntax::name::is_in;
use crate::syntax::shell::Dialect;

/// `node_modules/.bin/Jest.cmd`, `jest@29` and `${JEST}` are all `jest`.
pub fn program_name(path: &str) -> String {
    if path.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return path.to_owned();
    }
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

pub fn is_shell(program: &str) -> bool {
    matches!(program, "sh" | "bash" | "dash" | "ash" | "ksh" | "zsh")
}

/// How a shell's scripts are parsed. zsh has syntax that the parser does not know.
pub fn dialect(shell: &str) -> Option<Dialect> {
    match shell {
        "zsh" => None,
        "ksh" => Some(Dialect::Korn),
        _ => is_shell(shell).then_some(Dialect::Plain),
    }
}

pub fn is_interpreter(program: &str) -> bool {
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    is_shell(program)
        || is_in("python pypy ruby perl php lua pwsh node nodejs deno bun tsx ts-node", unversioned)
}

/// The program that a script's `#!` line names, and its arguments.
pub fn shebang(script: &str) -> Option<(String, Vec<&str>)> {
    let mut words = script.strip_prefix("#!")?.lines().next()?.split_whitespace();
    let is_program =
        |word: &&str| !word.ends_with("env") && !word.starts_with('-') && !word.contains('=');
    Some((program_name(words.find(is_program)?), words.collect()))
}

pub fn is_compiler(program: &str) -> bool {
    const PROGRAMS: &str = "ar as c++ cc ccache clang clang++ g++ gcc javac ld lld mold ranlib \
        rustc rustdoc sccache strip";
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    let name = unversioned.rsplit_once("-gnu-").map_or(unversioned, |(_, name)| name);
    is_in(PROGRAMS, name) || name.starts_with("ld.")
}

/// Whether it looks through its input, or through the files that it is given.
pub fn is_searcher(program: &str) -> bool {
    takes_pattern_first(program) || is_in("find diff cmp", program)
}

pub fn takes_pattern_first(program: &str) -> bool {
    is_in("grep egrep fgrep sed awk gawk mawk", program)
}

/// Whether it is part of the system, and fails only with the machine. `rm` is left out, so that
/// `prove` watches it.
pub fn is_plumbing(program: &str) -> bool {
    const PROGRAMS: &str = "[ arch b2sum base32 base64 basename basenc cat chgrp chmod chown cksum \
        clear comm cp csplit cut date dd df dir dircolors dirname du echo env expand expr factor \
        false fmt fold getconf getopt groups head hostname id install join kill link ln locale \
        logname ls md5sum mkdir mkfifo mktemp mv nice nl nohup nproc numfmt od paste pr printenv \
        printf pwd readlink realpath rev rmdir seq sha1sum sha224sum sha256sum sha384sum sha512sum \
        shuf sleep sort split stat stdbuf stty sum sync tac tail tee test time timeout touch tput \
        tr true truncate tsort tty uname unexpand uniq unlink wc which whoami xargs yes";
    is_in(PROGRAMS, program)
}

pub fn is_printer(program: &str) -> bool {
    matches!(program, "echo" | "printf")
}

/// Whether it shows, moves or reshapes its input, and succeeds whatever that says.
pub fn is_passive(program: &str) -> bool {
    const PROGRAMS: &str = "echo printf true : cat tee tail head sed awk sort uniq wc tr cut \
        column fold nl tac rev ts less more gzip bzip2 xz zip tar ls rm mv cp mkdir rmdir touch ln \
        chmod chown cd pushd popd sleep date basename dirname seq expr bc unset shift read local \
        export declare typeset readonly set shopt xcpretty xcbeautify go-junit-report \
        cargo2junit junitify clippy-sarif sarif-fmt ansi2txt ansi2html ansifilter \
        sponge logger pino-pretty bunyan c++filt";
    // This is asked several times of every command.
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| PROGRAMS.split(' ').collect());
    ALL.contains(program)
}

/// Whether its status says something about its input.
pub fn is_test(program: &str) -> bool {
    is_in("test [ [[ (( grep egrep fgrep rg diff cmp", program)
}

/// Whether `prove` lets it start although no green run did: a compiler, or a usual fallback that
/// only looks.
pub fn is_harmless(program: &str) -> bool {
    is_searcher(program) || is_shell(program) || is_compiler(program) || is_in("jq rg rm", program)
}

/// An argument by which a program changes the machine or the world.
pub fn is_risky_verb(argument: &str) -> bool {
    is_in("install add get download update upgrade push publish deploy apply delete", argument)
}

/// Whether a tool reads a file of this name for its own sake, whatever it is asked to do.
pub fn is_tool_setting(file: &str) -> bool {
    const FILES: &str = ".gitignore .gitattributes .gitmodules .mailmap .editorconfig .npmrc .nvmrc \
        .python-version .tool-versions package.json tsconfig.json pyproject.toml setup.cfg tox.ini \
        pytest.ini Cargo.toml Cargo.lock rust-toolchain rust-toolchain.toml go.mod go.sum";
    is_in(FILES, file)
}
