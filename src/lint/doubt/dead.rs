//! The lines of a step that CI does not get to, going by which files the project has.

use crate::command::programs::is_printer;
use crate::lint::scope::{combined, is_known};
use crate::syntax::name::is_in;
use crate::syntax::shell::{self, Dialect, Link, Node, NodeKind};
use crate::syntax::{Excerpt, Span};

/// Whether a command stands in a branch that is not taken, given which paths are there.
pub fn is_in_dead_branch(step: &Excerpt, command: &Span, has: &dyn Fn(&str) -> bool) -> bool {
    let Ok(tree) = shell::parse(&step.text, 0..step.text.len(), Dialect::Korn) else {
        return false;
    };
    let has_command = |node: &&Node<'_>| step.locate(&node.span).contains(&command.start);
    let mut next = Some(&tree.root);
    while let Some(node) = next {
        next = match &node.kind {
            NodeKind::List(nodes) => nodes.iter().find(has_command),
            NodeKind::If { arms, otherwise } => {
                let (mut is_settled, mut branch) = (false, None);
                let arms = arms.iter().map(|(condition, body)| (holds(condition, has), body));
                for (holds, body) in arms.chain(otherwise.as_deref().map(|it| (None, it))) {
                    if has_command(&body) {
                        if is_settled || holds == Some(false) {
                            return true;
                        }
                        branch = Some(body);
                    }
                    is_settled |= holds == Some(true);
                }
                branch
            }
            _ => None,
        };
    }
    false
}

fn holds(condition: &Node<'_>, has: &dyn Fn(&str) -> bool) -> Option<bool> {
    match &condition.kind {
        NodeKind::List(nodes) => holds(nodes.last()?, has),
        NodeKind::Not(inner) => holds(inner, has).map(|it| !it),
        NodeKind::Chain(links) => {
            // A later link may settle what an earlier one left open.
            let mut so_far = Some(true);
            for (link, node) in links {
                so_far = combined([so_far, holds(node, has)], *link == Link::Or);
            }
            so_far
        }
        NodeKind::Pipeline(stages) => {
            let last = stages.last()?.simple()?.name();
            (is_printer(last) || is_in("head tail", last)).then_some(true)
        }
        NodeKind::Simple(command) if is_in("[ [[ test", command.name()) => {
            let words = command.arguments().iter().map(|it| &*it.text);
            let words: Vec<_> = words.filter(|it| !is_in("] ]]", it)).collect();
            let is_there = |flag: &str, path: &str| {
                let is_plain = is_known(path) && !path.contains('*') && !path.starts_with('/');
                (is_in("-d -e -f", flag) && is_plain).then(|| has(path))
            };
            match words[..] {
                [flag, path] => is_there(flag, path),
                ["!", flag, path] => is_there(flag, path).map(|it| !it),
                _ => None,
            }
        }
        _ => None,
    }
}
