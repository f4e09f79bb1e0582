//! What a node is, going by its own text alone.

use crate::command::Invocation;
use crate::command::programs::{is_passive, is_printer};
use crate::syntax::name::has_word;
use crate::syntax::path::file_name;
use crate::syntax::shell::{Node, NodeKind, Simple};

pub fn has_code(command: &Simple<'_>, code: &str) -> bool {
    command.arguments().first().is_some_and(|word| word.text == code)
}

pub fn always_fails(node: &Node<'_>) -> bool {
    node.simple().is_some_and(|command| match (command.name(), command.arguments()) {
        ("exit" | "return", [code]) => code.is_literal() && code.text != "0",
        (name, _) => name == "false",
    })
}

/// The node that is evaluated first in another.
pub fn first_step<'t>(mut node: &'t Node<'t>) -> &'t Node<'t> {
    loop {
        node = match &node.kind {
            NodeKind::List(nodes) | NodeKind::Pipeline(nodes) if !nodes.is_empty() => &nodes[0],
            NodeKind::Chain(links) => &links[0].1,
            NodeKind::If { arms, .. } => &arms[0].0,
            NodeKind::Not(inner) | NodeKind::Subshell(inner) => inner,
            _ => return node,
        };
    }
}

/// The first step of a node, if it reads this variable.
pub fn reader_of<'t>(variable: &str, node: &'t Node<'t>) -> Option<&'t Node<'t>> {
    let first = first_step(node);
    let reads = match &first.kind {
        NodeKind::Simple(command) => {
            command.all_words().any(|it| it.variables().contains(&variable))
        }
        NodeKind::Case { subject, .. } => subject.variables().contains(&variable),
        NodeKind::For { words, .. } => words.iter().any(|it| it.variables().contains(&variable)),
        _ => false,
    };
    reads.then_some(first)
}

/// What gives a pipeline its status.
pub fn last_stage<'n, 't>(node: &'n Node<'t>) -> &'n Node<'t> {
    match &node.kind {
        NodeKind::Pipeline(stages) => stages.last().unwrap_or(node),
        _ => node,
    }
}

/// The variable of a `code=$?`.
pub fn saved_in<'t>(node: &Node<'t>) -> Option<&'t str> {
    match node.simple()? {
        Simple { assignments, words } if words.is_empty() && assignments.len() == 1 => {
            Some(assignments[0].name).filter(|_| assignments[0].value.text == "$?")
        }
        _ => None,
    }
}

pub fn is_bare(command: &Simple<'_>) -> bool {
    command.arguments().is_empty()
}

/// Whether it only prints a message, so that nobody can want its status.
pub fn prints(node: &Node<'_>) -> bool {
    node.redirects.is_empty() && node.simple().is_some_and(|command| is_printer(command.name()))
}

pub fn runs_fixer(node: &Node<'_>) -> bool {
    node.commands().any(|command| Invocation::of(&command.words).is_fixer())
}

/// Whether a branch only prints messages and logs, and perhaps ends in success.
pub fn only_shows(branch: &Node<'_>) -> bool {
    branch.commands().all(|command| {
        let shows = |word: &str| matches!(word, "logs" | "describe" | "ps" | "status" | "diff");
        is_passive(command.name())
            || matches!(command.name(), "exit" | "return" | "")
            || command.arguments().iter().any(|word| shows(&word.text))
    })
}

/// The file that it reads in, if that holds shell code rather than only an environment.
pub fn sourced_code<'c>(command: &'c Simple<'_>) -> Option<&'c str> {
    const ENVIRONMENTS: &str = "activate env envrc nvm profile bashrc release conda setvars";
    let file = command.arguments().first().filter(|_| matches!(command.name(), "source" | "."))?;
    Some(&*file.text).filter(|path| !has_word(file_name(path), ENVIRONMENTS))
}

/// Whether both are `! grep PATTERN`, and the first has a part of the other's pattern.
pub fn finds_no_less(wide: &Node<'_>, narrow: &Node<'_>) -> bool {
    let pattern = |node: &Node<'_>| {
        let NodeKind::Not(inner) = &node.kind else { return None };
        let search = inner.simple().filter(|it| matches!(it.name(), "grep" | "rg"))?;
        search.arguments().iter().find(|it| !it.text.starts_with('-')).map(|it| it.text.to_string())
    };
    pattern(narrow)
        .zip(pattern(wide))
        .is_some_and(|(narrow, wide)| narrow != wide && narrow.contains(&wide))
}
