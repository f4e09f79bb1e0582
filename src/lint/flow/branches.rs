//! `&&`, `||`, `if` and `case`: where a failure chooses what runs next.

use super::judgement::Contents;
use super::shapes::{always_fails, is_bare, only_shows, prints, reader_of, runs_fixer};
use super::tracer::{Pending, Place, Propagation, Retry, Tracer};
use super::{Cause, Failure, StatusUse};
use crate::command::programs::{is_printer, is_test};
use crate::syntax::name::{has_word, is_in};
use crate::syntax::shell::{Link, Node, NodeKind, Simple};

impl<'t> Tracer<'t> {
    pub(super) fn chain(&mut self, links: &'t [(Link, Node<'t>)], place: Place<'t>) -> Propagation {
        let mut outcome = Propagation::default();
        let last_reaction = links.iter().rposition(|(_, node)| self.judgement.reacts(node));
        let last_fallback = links.iter().rposition(|(link, _)| *link == Link::Or);
        let mut pending: Option<Pending> = None;
        for (index, (link, node)) in links.iter().enumerate() {
            let after = links.get(index + 1);
            let is_dropped = last_fallback > Some(index) && last_reaction <= Some(index);
            let inside = match after {
                None => place,
                Some((link, next)) => Place {
                    next: if *link == Link::And { Some(next) } else { None },
                    condition: place.condition.or(Some(node)),
                    status: match self.judgement.contents(next) {
                        contents if contents.breaks => StatusUse::Polls,
                        _ if is_dropped => StatusUse::Dropped,
                        _ => place.status,
                    },
                    ..place
                },
            };
            let part = self.node(node, inside);
            let runs_check = part.has_failure() || self.judgement.contents(node).checks;
            let own = outcome.absorb(part);
            pending = match (pending, link) {
                (Some(pending), Link::And) => self.skip(pending, node),
                (Some(_), Link::Or) if runs_check => None,
                (Some(pending), Link::Or) if last_reaction >= Some(index) => {
                    self.handle(pending, node, &mut outcome, place)
                }
                (Some(pending), Link::Or) => {
                    self.fall_back(pending, node, &mut outcome, place);
                    None
                }
                (None, _) => None,
            }
            .or(own);
        }
        outcome.status = pending;
        outcome
    }

    /// `skipped` runs only on success. If it records that or jumps, its absence may be noticed.
    fn skip(&mut self, mut pending: Pending, skipped: &Node<'_>) -> Option<Pending> {
        let only_tests = skipped.simple().is_some_and(|command| is_test(command.name()));
        let contents = self.judgement.contents(skipped);
        if (self.judgement.reacts(skipped) && !only_tests && !contents.checks)
            || reports_failure(skipped)
        {
            return None;
        }
        pending.skips.get_or_insert_with(|| skipped.span.clone());
        pending.retry = pending.retry.or(retry(contents));
        Some(pending)
    }

    /// Gives back the failure if the handler only turns it into a status of its own.
    fn handle(
        &mut self,
        pending: Pending,
        handler: &'t Node<'t>,
        outcome: &mut Propagation,
        place: Place<'t>,
    ) -> Option<Pending> {
        if let [.., message, last] = handler.statements()
            && prints(message)
            && last.simple().is_some_and(|it| {
                matches!(it.name(), "exit" | "return")
                    && (is_bare(it) || reader_of("?", last).is_some())
            })
        {
            self.lose(pending.failure.lost(Cause::ReadAfterPrinting, last.span.clone()), place);
            return None;
        }
        if only_fails_again(handler) && !self.stops(place) {
            return Some(pending.failure.into());
        }
        self.hand_to(pending.failure, handler, outcome);
        None
    }

    fn fall_back(
        &mut self,
        pending: Pending,
        fallback: &Node<'_>,
        outcome: &mut Propagation,
        place: Place<'t>,
    ) {
        let contents = self.judgement.contents(fallback);
        let acts = fallback.commands().any(|it| {
            let body = self.judgement.functions.get(it.name());
            body.map_or_else(
                || !is_idle(it),
                |body| !body.statements().iter().take(8).all(|it| it.simple().is_some_and(is_idle)),
            )
        });
        let is_answer = pending.failure.check.may_be_question && (acts || contents.jumps());
        if pending.retry.is_some() {
            outcome.falls_through = Some(pending);
        } else if !runs_fixer(fallback) && !is_answer && !contents.breaks && !contents.continues {
            let cause =
                if only_assigns(fallback) { Cause::FallbackSavesInVain } else { Cause::Fallback };
            self.lose(pending.failure.lost(cause, fallback.span.clone()), place);
        }
    }

    pub(super) fn branches(
        &mut self,
        node: &'t Node<'t>,
        arms: &'t [(Node<'t>, Node<'t>)],
        otherwise: Option<&'t Node<'t>>,
        place: Place<'t>,
    ) -> Propagation {
        let mut outcome = Propagation::default();
        let reacts = self.judgement.reacts(node);
        for (index, (condition, body)) in arms.iter().enumerate() {
            let other = arms.get(index + 1).map(|(condition, _)| condition).or(otherwise);
            let (tested, on_success, on_failure) = match condition.statements() {
                [Node { kind: NodeKind::Not(inner), .. }] => (&**inner, other, Some(body)),
                _ => (condition, Some(body), other),
            };
            let contents = |branch: Option<&Node<'_>>| {
                branch.map(|branch| self.judgement.contents(branch)).unwrap_or_default()
            };
            let (success, failure) = (contents(on_success), contents(on_failure));
            let has_effect =
                on_failure.map_or(reacts || success.work, |it| self.judgement.reacts(it));
            let status = match has_effect || success.success {
                _ if success.breaks || (success.success && place.is_in_loop) => StatusUse::Polls,
                true => StatusUse::Decides,
                false => StatusUse::Dropped,
            };
            let (next, within) = (on_success.or(place.next), place.condition.or(Some(tested)));
            let part = self.node(tested, Place { next, condition: within, status, ..place });
            let pending = outcome.absorb(part);
            if tested.id != condition.id {
                self.read_after_negation(tested, body, place);
            }
            self.exits_bare(
                condition,
                pending.as_ref().filter(|_| tested.id != condition.id),
                body,
                place,
            );
            match pending {
                Some(pending) if reacts => {
                    self.hand_to(pending.failure, on_failure.unwrap_or(node), &mut outcome);
                }
                Some(pending) if success.jumps() => {
                    outcome.falls_through = Some(Pending { retry: retry(success), ..pending });
                }
                Some(pending)
                    if index + 1 == arms.len() && !on_success.is_some_and(reports_failure) =>
                {
                    let is_answer = pending.failure.check.may_be_question
                        && (success.work || failure.jumps() || on_failure.is_none());
                    let only_prints = on_failure.map_or(!success.work, only_shows);
                    if only_prints && !is_answer && !failure.breaks && !failure.continues {
                        let by = on_failure.unwrap_or(body).span.clone();
                        self.lose(pending.failure.lost(Cause::PrintingBranch, by), place);
                    }
                }
                _ => {}
            }
        }
        let before = self.options;
        let bodies = arms.iter().map(|(_, body)| body).chain(otherwise);
        let (part, after) = self.alternatives(bodies, place);
        // `if [ "$strict" ]; then set -e; fi` may or may not have run.
        self.options = if otherwise.is_some() { after } else { after.or(before) };
        outcome.status = outcome.absorb(part);
        outcome
    }

    /// A branch for a failure that ends in a bare `exit`. `negated` is the check of an `if !`.
    fn exits_bare(
        &mut self,
        condition: &Node<'_>,
        negated: Option<&Pending>,
        body: &'t Node<'t>,
        place: Place<'t>,
    ) {
        if let Some(failure) =
            self.tested_for_failure(condition).or(negated.map(|it| it.failure.clone()))
            && let Some(exit) = bare_exit(body).filter(|_| !failure.check.may_be_question)
        {
            self.lose(failure.lost(Cause::BareExit, exit.span.clone()), place);
        }
    }

    /// The check whose status `[ "$code" -ne 0 ]` asks about.
    fn tested_for_failure(&mut self, condition: &Node<'_>) -> Option<Failure> {
        let [test] = condition.statements() else { return None };
        let at_once = self.statuses.remove("?");
        let [status, operator, zero, ..] =
            test.simple().filter(|it| is_test(it.name()))?.arguments()
        else {
            return None;
        };
        let asks = is_in("-ne -gt !=", &operator.text) && zero.text == "0";
        match status.variables() {
            ["?"] if asks => at_once,
            [name] if asks => self.statuses.get(name).cloned(),
            _ => None,
        }
    }

    /// Nodes of which one runs, and the strictest options that any leaves.
    pub(super) fn alternatives(
        &mut self,
        nodes: impl Iterator<Item = &'t Node<'t>>,
        place: Place<'t>,
    ) -> (Propagation, super::Options) {
        let (before, mut after, mut outcome) = (self.options, None, Propagation::default());
        for node in nodes {
            self.options = before;
            let part = self.node(node, place);
            let status = outcome.absorb(part);
            outcome.status = outcome.status.or(status);
            after = Some(after.map_or(self.options, |after| self.options.or(after)));
        }
        self.options = after.unwrap_or(before);
        (outcome, self.options)
    }

    fn read_after_negation(&mut self, tested: &Node<'_>, body: &'t Node<'t>, place: Place<'t>) {
        let Some(first) = body.statements().iter().find(|node| !prints(node)) else { return };
        let reader = self.judge_of_status(first);
        let fails_anyway = marks_failure(body);
        if let Some(reader) = reader.filter(|_| !fails_anyway) {
            self.lose_status_of(tested, Cause::ReadAfterNegation, reader, place);
        }
    }
}

/// Whether each way through it fails or sets a flag, whatever status it has read.
fn marks_failure(body: &Node<'_>) -> bool {
    body.statements().iter().any(|node| match &node.kind {
        NodeKind::If { arms, otherwise: Some(otherwise) } => {
            arms.iter().all(|(_, body)| marks_failure(body)) && marks_failure(otherwise)
        }
        NodeKind::Simple(command) if command.words.is_empty() => {
            command.assignments.iter().any(|it| is_in("1 true", &it.value.text))
        }
        _ => always_fails(node),
    })
}

/// `false`, or `(echo ... && exit 1)`, whose `exit` leaves only the subshell.
fn only_fails_again(handler: &Node<'_>) -> bool {
    let NodeKind::Subshell(body) = &handler.kind else {
        return handler.simple().is_some_and(|command| command.name() == "false");
    };
    let steps: Vec<_> = match body.statements() {
        [Node { kind: NodeKind::Chain(links), .. }] => links.iter().map(|(_, step)| step).collect(),
        statements => statements.iter().collect(),
    };
    steps
        .split_last()
        .is_some_and(|(last, before)| always_fails(last) && before.iter().all(|it| prints(it)))
}

/// The `exit` with no code that ends a branch which otherwise only prints.
fn bare_exit<'t>(branch: &'t Node<'t>) -> Option<&'t Node<'t>> {
    let (last, before) = branch.statements().split_last()?;
    let is_exit = last.simple().is_some_and(|it| it.name() == "exit" && is_bare(it));
    (is_exit && before.iter().all(prints)).then_some(last)
}

fn only_assigns(node: &Node<'_>) -> bool {
    node.simple().is_some_and(|command| command.words.is_empty())
}

/// Whether it at most prints.
fn is_idle(command: &Simple<'_>) -> bool {
    is_printer(command.name())
        || is_in("cat tail true : local", command.name())
        || command.words.is_empty()
}

fn retry(on_success: Contents) -> Option<Retry> {
    on_success.jumps().then_some(Retry { leaves: on_success.success, in_loop: None })
}

/// Whether what follows a success calls it bad news, so that the check was meant to fail.
fn reports_failure(on_success: &Node<'_>) -> bool {
    let message =
        on_success.statements().first().filter(|node| prints(node)).and_then(Node::simple);
    message.into_iter().flat_map(|it| it.arguments()).any(|word| {
        has_word(&word.text, "failed unexpected unexpectedly") && !has_word(&word.text, "no none 0")
    })
}
