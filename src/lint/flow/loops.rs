//! Loops, where each turn replaces the status of the one before.

use super::shapes::{first_step, reader_of, saved_in};
use super::tracer::{Pending, Place, Propagation, Retry, Tracer};
use super::{Cause, StatusUse};
use crate::command::Invocation;
use crate::syntax::shell::{Link, Node, NodeKind, Simple};

impl<'t> Tracer<'t> {
    pub(super) fn repeat(&mut self, node: &'t Node<'t>, place: Place<'t>) -> Propagation {
        let mut outcome = Propagation::default();
        let (body, is_endless, runs_once) = match &node.kind {
            NodeKind::While { condition, body, is_until } => {
                let polls = Place { condition: Some(condition), status: StatusUse::Polls, ..place };
                let negated =
                    matches!(condition.statements(), [Node { kind: NodeKind::Not(_), .. }]);
                let tried = match &condition.statements() {
                    [Node { kind: NodeKind::Not(inner), .. }] => inner,
                    _ => condition,
                };
                let pending = outcome.absorb(self.node(tried, Place { next: None, ..polls }));
                let gives_up = self.judgement.contents(body).breaks && *is_until != negated;
                let retry = Some(Retry { leaves: false, in_loop: None });
                outcome.falls_through =
                    pending.filter(|_| gives_up).map(|pending| Pending { retry, ..pending });
                let name = first_step(condition).simple().map_or("", Simple::name);
                (body, matches!(name, "true" | ":"), false)
            }
            NodeKind::For { words, body, .. } => {
                words.iter().for_each(|word| self.substitutions(word, place));
                let is_single = |text: &str| !text.contains(['*', '?', '{', '[']);
                let once = matches!(&words[..], [it] if it.is_literal() && is_single(&it.text));
                (body, false, once)
            }
            _ => return outcome,
        };
        let part = self.node(body, Place { next: None, is_in_loop: true, ..place });
        outcome.status = outcome.absorb(part);
        if let Some(last) = body.statements().last().filter(|_| !runs_once) {
            self.negation(last, node, place);
            self.saves_over(node, body, place);
            self.jumps_on_failure(node, last, place);
        }
        if matches!(&node.kind, NodeKind::While { condition, .. } if reader_of("?", condition).is_some())
        {
            outcome.status = None;
        }
        if let Some(pending) = outcome.status.take_if(|it| it.retry.is_none() && !runs_once) {
            self.overwrite(pending, Cause::NextTurn, node, place);
        }
        if self.judgement.reacts(node) || (is_endless && self.count_of_breaks(body) < 2) {
            outcome.falls_through = None;
            outcome.status.take_if(|pending| pending.retry.is_some());
        }
        for pending in outcome.status.iter_mut().chain(&mut outcome.falls_through) {
            if let Some(retry) = &mut pending.retry {
                retry.in_loop.get_or_insert_with(|| node.span.clone());
            }
        }
        outcome
    }

    fn count_of_breaks(&self, body: &Node<'_>) -> usize {
        body.statements().iter().filter(|it| self.judgement.contents(it).breaks).count()
    }

    /// `check $each || break` at the end of each turn. The jump itself succeeds.
    fn jumps_on_failure(&mut self, node: &Node<'_>, last: &Node<'_>, place: Place<'t>) {
        let (NodeKind::For { variable, .. }, NodeKind::Chain(links)) = (&node.kind, &last.kind)
        else {
            return;
        };
        let [(_, check), (Link::Or, jump)] = &links[..] else { return };
        let is_about_each = |command: &Simple<'_>| {
            Invocation::of(&command.words).check().is_some_and(|it| !it.may_be_question)
                && command.all_words().any(|word| word.variables().contains(&&**variable))
        };
        if check.simple().is_some_and(is_about_each)
            && jump.simple().is_some_and(|it| matches!(it.name(), "break" | "continue"))
            && !self.judgement.is_output_judged(check)
            && !place.next.is_some_and(|next| self.judgement.reacts(next))
        {
            self.lose_status_of(check, Cause::Fallback, jump, place);
        }
    }

    /// `check; code=$?` at the end of each turn, with nothing in the loop that reads `code`.
    fn saves_over(&mut self, node: &Node<'_>, body: &'t Node<'t>, place: Place<'t>) {
        let [.., check, save] = body.statements() else { return };
        let Some(name) = saved_in(save).filter(|_| !self.judgement.is_open) else { return };
        let mentions = |command: &Simple<'_>| {
            self.judgement.functions.contains_key(command.name())
                || command.all_words().any(|word| word.variables().contains(&name))
        };
        if self.judgement.contents(check).checks
            && self.judgement.judges_input(save)
            && !self.stops(place)
            && !self.judgement.is_output_judged(check)
            && check.simple().is_some()
            && !node.commands().any(mentions)
        {
            self.lose_status_of(check, Cause::SavedOver, save, place);
        }
    }
}
