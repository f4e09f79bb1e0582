//! A finding as shell commands, which show it without truegreen.

use std::path::Path;

use super::wording::{Wording, ending};
use crate::process::{shell_line, shell_quote};
use crate::prove::corruption::{Corruption, HUGE, OPPOSITES};
use crate::prove::document::Leaf;
use crate::prove::lab::RunResult;
use crate::prove::proof::Proof;
use crate::prove::proxy::Mode;
use crate::prove::shim::{BROKEN, How, Tampering};
use crate::prove::world::{Change, Damage, GROWN_SIZE, LONG_LINE, renamed};

/// Stands for the link to the project, until the words have been quoted.
const LINK: &str = "/LINK-TO-THE-PROJECT";

const OWN_PATH: &str = r#"real=$PATH; bin=$(mktemp -d); PATH="$bin:$PATH"; export real"#;

pub fn help(wording: &Wording<'_>, world: &[&Change], outcome: &RunResult) -> String {
    let mut lines = vec![format!(
        "to see that it {}, run this in a throwaway copy of the project:",
        ending(outcome)
    )];
    let tamperings: Vec<_> = world.iter().rev().filter_map(|change| change.tampering()).collect();
    if !tamperings.is_empty() {
        lines.push(OWN_PATH.to_owned());
    }
    lines.extend(world.iter().map(|change| command(wording, change, &tamperings)));
    lines.dedup();
    let start = &wording.proof.conditions.start;
    lines.push(match world.contains(&&Change::Symlink) {
        true => shell_line(&start.through(LINK.as_ref())).replace(LINK, r#""$link""#),
        false => shell_line(&start.words),
    });
    lines.join("\n")
}

fn command(wording: &Wording<'_>, change: &Change, tamperings: &[&Tampering]) -> String {
    let quoted = |path: &Path| shell_quote(&wording.path(path));
    match change {
        Change::Plant => format!("({})", wording.proof.conditions.plant.command),
        Change::File(path, damage) => damaged(wording, &quoted(path), *damage),
        Change::Vanish(paths) => {
            format!("rm {}", paths.iter().map(|path| quoted(path)).collect::<Vec<_>>().join(" "))
        }
        Change::Key(path, leaf, value) => key_edit(&quoted(path), leaf, value.as_deref()),
        Change::Rename(folder) => {
            let paths = format!("{} {}", quoted(folder), quoted(&renamed(folder)));
            if wording.has_git {
                format!("git mv {paths} || mv {paths}")
            } else {
                format!("mv {paths}")
            }
        }
        Change::Variable(name, None) => format!("unset {name}"),
        Change::Variable(name, Some(value)) => format!("export {name}={value}"),
        Change::Service(name, Mode::Closed) => {
            format!(
                r#"export {name}="${{{name}%%://*}}://127.0.0.1:$CLOSED_PORT" # a port on which nothing listens"#
            )
        }
        Change::Service(..) => format!("# arrange that {}", wording.clause(change)),
        Change::Hide(program) => format!(
            r#"bin=$(mktemp -d); (IFS=:; for d in $PATH; do ln -s "$d"/* "$bin"; done) 2>/dev/null; rm "$bin"/{}; PATH=$bin"#,
            shell_quote(program)
        ),
        Change::Tamper(own) => {
            let program = &own.target.usage.program;
            let of_program =
                tamperings.iter().filter(|other| other.target.usage.program == *program);
            let lines = of_program.map(|tampering| wording.masks.apply(&stand_in_line(tampering)));
            let (program, lines) = (shell_quote(program), lines.collect::<Vec<_>>().join("\n"));
            format!(
                "cat >\"$bin\"/{program} <<'END' && chmod +x \"$bin\"/{program}\n#!/bin/sh\nPATH=$real\n{lines}\nEND"
            )
        }
        Change::Symlink => {
            let (top, below) = (
                wording.path(Path::new("")),
                shell_quote(&format!("/{}", wording.below_top.display())),
            );
            format!(r#"link=$(mktemp -d)/link; ln -s "$PWD/{top}" "$link"; cd "$link"{below}"#)
        }
        Change::Offline => "# take the network away".to_owned(),
    }
}

fn damaged(wording: &Wording<'_>, file: &str, damage: Damage) -> String {
    let replaced_by =
        |command: &str| format!("{command} >{file}.new; cat {file}.new >{file}; rm {file}.new");
    let junk = format!(r#"printf '<<<<<<< ours\n\t"open quote é \r\n%0{LONG_LINE}d\n' 0"#);
    match damage {
        Damage::Absent => format!("rm {file}"),
        Damage::Empty => format!(": >{file}"),
        Damage::CutOff => replaced_by(&format!("head -c $(($(wc -c <{file}) / 2)) {file}")),
        Damage::Grown => format!("head -c {GROWN_SIZE} /dev/zero >>{file}"),
        Damage::Junk => replaced_by(&format!("{{ {junk}; cat {file}; }}")),
        Damage::Spoiled => {
            let Proof { found, conditions, .. } = wording.proof;
            let scripts = found.text.scripts.iter().chain(&found.word_lists).take(8);
            let scripts = scripts.map(|script| shell_quote(&wording.path(script)));
            let text = match scripts.collect::<Vec<_>>().join(" ") {
                scripts if scripts.is_empty() => {
                    format!("; echo {}", shell_line(&conditions.start.words))
                }
                scripts => format!(" {scripts}"),
            };
            replaced_by(&format!("{{ {junk}; cat {file}{text}; }}"))
        }
    }
}

fn key_edit(file: &str, leaf: &Leaf, value: Option<&str>) -> String {
    let escaped = |text: &str, special: &str| -> String {
        text.chars()
            .flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c]))
            .collect()
    };
    // The key alone finds the entry, whose value may be a secret.
    let key = escaped(leaf.before_value(), r"\/.*[]^$+?(){}|");
    let old = match leaf.before_value().chars().last() {
        Some(quote @ ('"' | '\'')) => format!("[^{quote}]*{quote}"),
        _ => "[^,}#]*".to_owned(),
    };
    let closing = if old.ends_with('*') { "" } else { &old[old.len() - 1..] };
    let line = leaf.line;
    let script = match value {
        Some(value) => format!("{line}s/({key}){old}/\\1{value}{closing}/"),
        // The entry gets another name, which needs no care for commas.
        None => {
            let written = leaf.before_value();
            let (quote, name) = written.split_at(usize::from(written.starts_with(['"', '\''])));
            format!("{line}s/{key}/{quote}gone_{}/", escaped(name, r"\/&"))
        }
    };
    format!("sed -E -i.old {} {file}; rm {file}.old", shell_quote(&script))
}

fn stand_in_line(tampering: &Tampering) -> String {
    let real = format!(r#"{} "$@""#, shell_quote(&tampering.target.usage.program));
    let through = |script: &str| format!("{real} | sed -E {}; exit", shell_quote(script));
    let action = match &tampering.how {
        How::Fail => format!("exit {BROKEN}"),
        How::FailAfterFirstLine => format!("{real} | head -n 1; exit {BROKEN}"),
        How::DropOutput => format!("exec {real} >/dev/null"),
        How::Corruption(Corruption::OppositeWords) => {
            let swaps = OPPOSITES.map(|(good, bad)| format!("s/{good}/{bad}/g"));
            through(&swaps[..12].join(";"))
        }
        How::Corruption(Corruption::HugeNumbers) => through(&format!("s/[0-9.]*[0-9]/{HUGE}/g")),
        How::Corruption(Corruption::ZeroNumbers) => through("s/[0-9.]*[0-9]/0/g"),
        How::Replace(answer) => {
            format!("echo {}; exit {}", shell_quote(answer.output.trim_end()), answer.status)
        }
    };
    match tampering.target.usage.word.as_deref().and_then(|word| word.trim().lines().next()) {
        Some(word) => {
            format!(r#"case "$*" in *{}*) {action} ;; *) exec {real} ;; esac"#, shell_quote(word))
        }
        None => action,
    }
}
