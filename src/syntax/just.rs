//! The recipes of a justfile. Any text can be read, and only variables that hold a string are
//! filled in.

use std::collections::HashMap;

use super::place::{Span, lines};
use super::task::{Command, Task, Tasks, UNKNOWN};

pub fn read(text: &str) -> Tasks {
    let (mut variables, mut aliases) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    let mut recipes = Vec::<(&str, &str, bool, Vec<Span>)>::new();
    let (mut shell, mut in_recipe, mut moves, mut all_move) = (Vec::new(), false, false, false);
    for (span, is_indented) in lines(text) {
        let line = &text[span.clone()];
        if is_indented {
            if in_recipe && let Some((.., body)) = recipes.last_mut() {
                body.push(span);
            }
            continue;
        }
        in_recipe = false;
        if let Some((left, value)) = line.split_once(":=").filter(|_| !line.starts_with('#')) {
            let value = value.trim();
            match left.split_whitespace().collect::<Vec<_>>()[..] {
                ["alias", name] => aliases.entry(value).or_default().push(name.to_owned()),
                ["set", "shell"] => {
                    shell = value.split(['"', '\'']).skip(1).step_by(2).map(String::from).collect()
                }
                ["set", name] => all_move |= name == "working-directory",
                [.., name] => drop(variables.insert(name, literal(value))),
                [] => {}
            }
        } else if line.starts_with('[') {
            moves |= line.contains("no-cd") || line.contains("working-directory");
        } else if let Some((head, needs)) = header(line) {
            recipes.push((head, needs, std::mem::take(&mut moves), Vec::new()));
            in_recipe = true;
        }
    }
    let tasks = recipes.into_iter().map(|(head, needs, moves, body)| {
        let (name, parameters) = head.split_once(' ').unwrap_or((head, ""));
        let value = |name: &str| {
            let known =
                variables.get(name).copied().flatten().filter(|_| !parameters.contains(name));
            known.unwrap_or(UNKNOWN).to_owned()
        };
        let needs = needs.split([' ', '\t', '(', ')', '&']).filter(|it| it.starts_with(is_name));
        let aliases = aliases.remove(name).unwrap_or_default();
        Task {
            names: [name.to_owned()].into_iter().chain(aliases).collect(),
            needs: needs.map(String::from).collect(),
            has_parameters: !parameters.trim().is_empty(),
            moves: moves || all_move,
            commands: commands(text, &body, &value),
        }
    });
    let tasks: Vec<_> = tasks.collect();
    let defaults = tasks.iter().flat_map(|task| &task.names).take(1).cloned().collect();
    Tasks { tasks, defaults, shell: Some(shell) }
}

fn is_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

/// A recipe's name with its parameters, and what it depends on.
fn header(line: &str) -> Option<(&str, &str)> {
    let line = Some(line.trim_start_matches('@')).filter(|it| it.starts_with(is_name))?;
    let mut is_quoted = false;
    let colon = line.find(|c| {
        is_quoted ^= matches!(c, '"' | '\'');
        c == ':' && !is_quoted
    })?;
    Some((&line[..colon], line[colon + 1..].split('#').next()?))
}

fn literal(value: &str) -> Option<&str> {
    let inside = value.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
    Some(inside).filter(|it| !it.contains(['"', '\'']) && it.len() < 1024)
}

/// A body that starts with `#!` is one script. In any other, each line is.
fn commands(text: &str, body: &[Span], value: &impl Fn(&str) -> String) -> Vec<Command> {
    let is_script = body.first().is_some_and(|line| text[line.clone()].starts_with("#!"));
    let command = |lines: &[Span]| {
        let (first, start) = (&text[lines[0].clone()], lines[0].start);
        let prefix = &first[..first.len() - first.trim_start_matches(['@', '-']).len()];
        let ignored_by = prefix.find('-').map(|at| start + at..start + at + 1);
        Command { ignored_by, ..Command::of(text, lines, prefix.len(), ["{{", "}}"], value) }
    };
    body.chunk_by(|line, _| is_script || text[line.clone()].ends_with('\\')).map(command).collect()
}
