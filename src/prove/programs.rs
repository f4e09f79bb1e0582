//! What `prove` knows about programs by their names.

/// Fails only with the machine, so it is no input. `rm` is missing because it is watched.
const PLUMBING: &str = "[ arch b2sum base32 base64 basename basenc cat chgrp chmod chown cksum clear comm cp \
    csplit cut date dd df dir dircolors dirname du echo env expand expr factor false fmt fold \
    getconf getopt groups head hostname id install join kill link ln locale logname ls md5sum \
    mkdir mkfifo mktemp mv nice nl nohup nproc numfmt od paste pr printenv printf pwd readlink \
    realpath rev rmdir seq sha1sum sha224sum sha256sum sha384sum sha512sum shuf sleep sort split \
    stat stdbuf stty sum sync tac tail tee test time timeout touch tput tr true truncate tsort \
    tty uname unexpand uniq unlink wc which whoami xargs yes";

pub fn is_plumbing(program: &str) -> bool {
    PLUMBING.split(' ').any(|name| name == program)
}

/// Mostly filters, and inputs only where they are given a path of the project.
pub fn is_searcher(program: &str) -> bool {
    takes_pattern_first(program) || matches!(program, "find" | "diff" | "cmp")
}

pub fn takes_pattern_first(program: &str) -> bool {
    matches!(program, "grep" | "egrep" | "fgrep" | "sed" | "awk" | "gawk" | "mawk")
}

pub fn is_shell(program: &str) -> bool {
    matches!(program, "sh" | "bash" | "dash" | "zsh" | "ksh" | "ash")
}

pub fn is_interpreter(program: &str) -> bool {
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    is_shell(program)
        || matches!(unversioned, "python" | "pypy" | "ruby" | "perl" | "php" | "lua" | "pwsh")
        || matches!(program, "node" | "nodejs" | "deno" | "bun" | "tsx" | "ts-node")
}

/// A green run with a warm cache starts none, and a run with a changed source must.
fn is_compiler(program: &str) -> bool {
    let names = "ar as c++ cc ccache clang clang++ g++ gcc javac ld lld mold ranlib rustc rustdoc sccache strip";
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    let name = unversioned.rsplit_once("-gnu-").map_or(unversioned, |(_, name)| name);
    names.split(' ').any(|known| known == name) || name.starts_with("ld.")
}

/// May start in a broken run although no green run started it: a compiler, or a usual fallback
/// that only looks.
pub fn is_harmless(program: &str) -> bool {
    is_searcher(program)
        || is_shell(program)
        || is_compiler(program)
        || matches!(program, "jq" | "rg")
}

/// An argument by which a program changes the machine or the world.
pub fn is_risky_verb(argument: &str) -> bool {
    let verbs = "install add get download update upgrade push publish deploy apply delete";
    verbs.split(' ').any(|verb| verb == argument)
}

/// The files that tell a task runner what to run.
pub fn recipe_files(program: &str) -> &'static [&'static str] {
    match program {
        "make" | "gmake" => &["GNUmakefile", "makefile", "Makefile"],
        "npm" | "pnpm" | "yarn" | "bun" => &["package.json"],
        "just" => &["justfile", "Justfile", ".justfile"],
        "task" => &["Taskfile.yml", "Taskfile.yaml"],
        "rake" => &["Rakefile"],
        "tox" => &["tox.ini"],
        "nox" => &["noxfile.py"],
        _ => &[],
    }
}
