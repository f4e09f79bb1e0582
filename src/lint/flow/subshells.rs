//! Variables that are set in a subshell, and tested outside it.

use super::judgement::Contents;
use super::tracer::{Place, Tracer};
use super::{Cause, Loss};
use crate::lint::check::names::counts_failures;
use crate::syntax::name::has_word;
use crate::syntax::shell::Node;

impl<'t> Tracer<'t> {
    /// The loop of `... | while`, which counts whatever it finds.
    pub(super) fn count_left_behind(&mut self, stage: &'t Node<'t>, place: Place<'t>) {
        let refuses_next = place.next.is_some_and(|next| next.simple().is_some() || refuses(next));
        let Contents { checks, breaks, .. } = self.judgement.contents(stage);
        // A loop that breaks is a search.
        let is_about_failures = (refuses_next && !breaks) || checks;
        self.left_behind(stage, stage.span.end, place, |name| {
            is_about_failures || counts_failures(name)
        });
    }

    /// Any other subshell, where it runs a check and marks a failure that it does not read itself.
    pub(super) fn mark_left_behind(
        &mut self,
        subshell: &'t Node<'t>,
        end: usize,
        place: Place<'t>,
    ) {
        if subshell.simple().is_some() || !self.judgement.contents(subshell).checks {
            return;
        }
        let arguments = subshell.commands().flat_map(|command| &command.words);
        let read: Vec<_> = arguments
            .flat_map(|word| word.variables())
            .filter(|it| counts_failures(it))
            .take(64)
            .collect();
        self.left_behind(subshell, end, place, |name| {
            counts_failures(name) && !has_word(name, "log file dir") && !read.contains(&&name)
        });
    }

    fn left_behind(
        &mut self,
        subshell: &Node<'_>,
        end: usize,
        place: Place<'t>,
        matters: impl Fn(&str) -> bool,
    ) {
        let lost = subshell.walk().find_map(|node| {
            let command = node.simple()?;
            let name = match (command.name(), &command.assignments[..], command.arguments()) {
                ("", [assignment], _) => assignment.name,
                ("let", _, [step]) => step.text.split(['+', '=', ' ']).next()?,
                _ => return None,
            };
            let tested_at = self.judgement.next_test(name, end)?;
            matters(name).then_some((node, name, tested_at))
        });
        if let Some((node, name, at)) = lost {
            let line = self.script.excerpt.text[at..].split(['\n', ';']).next().unwrap_or_default();
            let by = at..at + line.trim_end().len();
            let is_verdict = counts_failures(name) || place.next.is_some_and(refuses);
            let is_of_check =
                self.judgement.contents(subshell).checks || (is_verdict && self.is_in_a_check());
            let loss = Loss::new(name, node.span.clone(), Cause::SubshellVariable, by);
            self.lose(Loss { is_of_check, ..loss }, place);
        }
    }
}

fn refuses(node: &Node<'_>) -> bool {
    node.commands().any(|it| matches!(it.name(), "exit" | "return" | "false"))
}
