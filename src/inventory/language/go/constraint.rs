//! The platforms and tags that a file is built for, by its name and its `//go:build` line.

use crate::inventory::language::target::{Target, is_this_machine};
use crate::syntax::name::is_in;
use crate::syntax::path::stem;

const PLATFORMS: &str = "aix android darwin dragonfly freebsd hurd illumos ios js linux netbsd \
    openbsd plan9 solaris wasip1 windows zos 386 amd64 arm arm64 loong64 mips mipsle mips64 \
    mips64le ppc64 ppc64le riscv64 s390x sparc64 wasm ppc";
const DEPTH: usize = 32;

pub struct Constraint {
    pub target: Target,
    /// As it is written.
    pub text: String,
    pub line: u32,
}

pub fn of(path: &str, text: &str) -> Vec<Constraint> {
    let suffixes = stem(path).trim_end_matches("_test").split_once('_').map_or("", |it| it.1);
    let named = suffixes.rsplit('_').take(2).take_while(|it| is_in(PLATFORMS, it));
    let mut found: Vec<_> =
        named.map(|it| Constraint { target: atom(it), text: format!("_{it}"), line: 1 }).collect();
    let header = || (1..).zip(text.lines()).take_while(|(_, line)| !line.starts_with("package "));
    let stated =
        |start| header().find_map(|(number, line)| Some((number, line, line.strip_prefix(start)?)));
    let modern = stated("//go:build ").map(|(number, line, rest)| (number, line, rest.to_owned()));
    // In the old form a space means "or", and a comma "and".
    let old = || {
        let (number, line, rest) = stated("// +build ")?;
        let choices: Vec<_> = rest.split_whitespace().collect();
        Some((number, line, choices.join("||").replace(',', "&&")))
    };
    if let Some((line, text, expression)) = modern.or_else(old) {
        let target = any(&mut expression.as_str(), DEPTH);
        found.push(Constraint { target, text: text.trim_end().to_owned(), line });
    }
    found
}

fn eat(rest: &mut &str, token: &str) -> bool {
    rest.trim_start().strip_prefix(token).map(|after| *rest = after).is_some()
}

fn any(rest: &mut &str, depth: usize) -> Target {
    let mut choices = vec![vec![operand(rest, depth)]];
    loop {
        if eat(rest, "||") {
            choices.push(Vec::new());
        } else if !eat(rest, "&&") {
            return Target::Any(choices.into_iter().map(Target::All).collect());
        }
        let next = operand(rest, depth);
        choices.last_mut().into_iter().zip([next]).for_each(|(all, next)| all.push(next));
    }
}

fn operand(rest: &mut &str, depth: usize) -> Target {
    let Some(depth) = depth.checked_sub(1) else { return Target::Platform(None) };
    if eat(rest, "!") {
        return Target::Not(Box::new(operand(rest, depth)));
    } else if eat(rest, "(") {
        let inner = any(rest, depth);
        eat(rest, ")");
        return inner;
    }
    let text = rest.trim_start();
    let end =
        text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(text.len());
    *rest = &text[end..];
    atom(&text[..end])
}

fn atom(name: &str) -> Target {
    match name {
        "ignore" => Target::Always(false),
        "gc" => Target::Platform(Some(true)),
        "gccgo" | "tinygo" | "appengine" => Target::Platform(Some(false)),
        _ if name == "unix" || is_in(PLATFORMS, name) => {
            Target::Platform(Some(is_this_machine(name)))
        }
        _ if name == "cgo" || name.starts_with("go1.") || name.starts_with("goexperiment.") => {
            Target::Platform(None)
        }
        _ => Target::Tag(name.to_owned()),
    }
}
