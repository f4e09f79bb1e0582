//! Statements one after another.

use super::shapes::{
    always_fails, finds_no_less, first_step, is_bare, last_stage, prints, reader_of, runs_fixer,
    saved_in,
};
use super::tracer::{Pending, Place, Propagation, Retry, Tracer};
use super::{Cause, Failure, Loss};
use crate::command::Invocation;
use crate::command::programs::is_test;
use crate::lint::check::names::counts_failures;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::shell::{Assignment, Link, Node, NodeKind, Simple, Word};

/// How many statements after a retry loop or a script may still be about its result.
const SOON_AFTER: usize = 4;
/// How far a saved status is followed to see whether it is replaced.
const BETWEEN_SAVES: usize = 8;

impl<'t> Tracer<'t> {
    pub(super) fn statements(
        &mut self,
        statements: &'t [Node<'t>],
        place: Place<'t>,
    ) -> Propagation {
        let mut outcome = Propagation::default();
        let ends_in_failure =
            statements.last().is_some_and(|last| always_fails(last) || self.marks_failure(last));
        let last_way_out = statements.iter().rposition(|it| self.judgement.contents(it).success);
        let last_answer = statements.iter().rposition(|it| self.may_answer_a_failure(it));
        let last_deed = statements.iter().rposition(|it| !prints(it));
        let ends_script = place.next.is_none() && !place.is_in_loop;
        for (index, statement) in statements.iter().enumerate() {
            let rest = &statements[index + 1..];
            let is_moot = place.is_moot || (ends_in_failure && last_way_out < Some(index));
            let place = Place { next: rest.first().or(place.next), is_moot, ..place };
            let mut part = self.node(statement, place);
            let is_stale = self.stale_read(statement, rest, place);
            if let Some(next) =
                place.next.filter(|_| !rest.last().is_some_and(|it| finds_no_less(it, statement)))
            {
                self.negation(statement, next, place);
            }
            if let Some(next) = rest.first()
                && let Some(pending) = part.status.take().filter(|_| !is_stale)
                && !(place.condition.is_none() && self.goes_astray(&pending, rest, ends_script))
            {
                match self.second_save(rest) {
                    Some(by) => self.overwrite(pending, Cause::SavedOver, by, place),
                    None => self.meet_next(pending, next, rest, &mut part, place),
                }
            }
            part.falls_through.take_if(|pending| match pending.retry {
                Some(Retry { leaves: false, in_loop: Some(_) }) => {
                    rest.iter().take(SOON_AFTER).any(|it| self.may_answer_a_failure(it))
                }
                Some(Retry { leaves: true, in_loop: None }) if !place.is_in_loop => {
                    last_deed > Some(index)
                }
                _ => last_answer > Some(index),
            });
            outcome.status = outcome.absorb(part);
        }
        outcome
    }

    /// Whether a failure skips a `cd`, so that the next one fails in the wrong folder and ends the
    /// script.
    fn goes_astray(&self, pending: &Pending, rest: &'t [Node<'t>], ends_script: bool) -> bool {
        let descends = |node: &'t Node<'t>| {
            let has_fallback = matches!(&node.kind, NodeKind::Chain(links) if links.iter().any(|it| it.0 == Link::Or));
            let command = first_step(node).simple().filter(|it| it.name() == "cd" && !has_fallback);
            matches!(command.map(Simple::arguments), Some([to]) if to.is_literal()
                && to.text.trim_start_matches("./").starts_with(char::is_alphanumeric))
        };
        let text = &self.script.excerpt.text;
        let skips_move = pending.skips.clone().is_some_and(|it| text[it].starts_with("cd "));
        let mut moves = rest.iter().take_while(|it| skips_move && descends(it)).enumerate();
        moves.any(|(at, node)| {
            (self.options.errexit && node.simple().is_some())
                || (ends_script && at + 1 == rest.len())
        })
    }

    /// `die`, or a `failed=1` that decides the exit code.
    fn marks_failure(&self, node: &Node<'_>) -> bool {
        let Some(Simple { assignments, words }) = node.simple() else { return false };
        if words.first().is_some_and(|name| is_in("die fatal abort bail fail", &name.text)) {
            return self.judgement.reacts(node);
        }
        let is_mark = |it: &Assignment<'_>| {
            it.value.text == "1" && counts_failures(it.name) && !has_word(it.name, "ok")
        };
        words.is_empty() && assignments.iter().any(is_mark) && self.judgement.reacts(node)
    }

    fn may_answer_a_failure(&self, node: &Node<'_>) -> bool {
        self.judgement.reacts(node) || self.judgement.contents(node).checks
    }

    /// Where a `code=$?` that comes first here is done again, before anything has read the first.
    fn second_save(&self, statements: &'t [Node<'t>]) -> Option<&'t Node<'t>> {
        let (first, rest) = statements.split_first()?;
        let name = saved_in(first).filter(|_| !self.judgement.is_open)?;
        let may_read = |node: &Node<'_>| {
            node.simple().is_none_or(|command| {
                self.judgement.functions.contains_key(command.name())
                    || command.name() == "exit"
                    || self.script.excerpt.text[node.span.clone()].contains(name)
            })
        };
        let next = rest.iter().take(BETWEEN_SAVES).find(|node| may_read(node))?;
        (saved_in(next) == Some(name)).then_some(next)
    }

    fn meet_next(
        &mut self,
        pending: Pending,
        next: &'t Node<'t>,
        rest: &'t [Node<'t>],
        outcome: &mut Propagation,
        place: Place<'t>,
    ) {
        if self.takes_status(next) {
            self.statuses.insert(saved_in(next).unwrap_or("?"), pending.failure.clone());
            self.hand_to(pending.failure, next, outcome);
        } else if pending.retry.is_some() {
            outcome.falls_through = Some(pending);
        } else {
            let is_answer = pending.failure.check.may_be_question
                && rest.iter().take(SOON_AFTER).any(|it| self.judges_a_file(it));
            let is_mended = reader_of("?", next).is_some() && runs_fixer(next);
            if !is_answer && !is_mended {
                let cause = saved_in(next).map_or(Cause::LaterCommand, |_| Cause::SavedInVain);
                self.overwrite(pending, cause, next, place);
            }
        }
    }

    pub(super) fn overwrite(
        &mut self,
        pending: Pending,
        cause: Cause,
        by: &Node<'_>,
        place: Place<'t>,
    ) {
        let (cause, by) = match (self.options.notices_failures(), pending.skips, place.condition) {
            (true, Some(skipped), None) => (Cause::AndList, skipped),
            (true, _, Some(condition)) => (Cause::Condition, condition.span.clone()),
            _ => (cause, by.span.clone()),
        };
        self.lose(pending.failure.lost(cause, by), place);
    }

    /// Whether it judges the status of what ran before it.
    fn takes_status(&self, next: &'t Node<'t>) -> bool {
        let judges = |node: &'t Node<'t>| {
            let mut readers = ["?", "PIPESTATUS"].into_iter().filter_map(|it| reader_of(it, node));
            readers.any(|reader| self.judgement.judges_input(reader))
        };
        let command = first_step(next).simple();
        let name = command.map_or("", Simple::name);
        match self.judgement.functions.get(name) {
            _ if judges(next) => true,
            Some(body) => judges(body),
            None if matches!(name, "exit" | "return") => command.is_some_and(is_bare),
            None => {
                let may_be_function =
                    name.contains('_') || (self.judgement.is_open && !is_test(name));
                may_be_function && self.judgement.reacts(first_step(next))
            }
        }
    }

    /// The first step of a node, if that judges `$?` and does not only put it in a message.
    pub(super) fn judge_of_status(&self, node: &'t Node<'t>) -> Option<&'t Node<'t>> {
        let reader = reader_of("?", node).filter(|it| self.judgement.judges_input(it))?;
        let is_message = |word: &Word<'_>| {
            word.variables().contains(&"?") && word.text.contains(' ') && !word.text.contains("((")
        };
        let mut arguments = reader.simple().into_iter().flat_map(Simple::arguments);
        (!arguments.any(is_message)).then_some(reader)
    }

    /// Whether it starts by judging a file, which the script before it may have written.
    fn judges_a_file(&self, next: &'t Node<'t>) -> bool {
        let first = first_step(next);
        let substituted =
            first.simple().into_iter().flat_map(Simple::all_words).flat_map(Word::scripts);
        let mut commands = substituted.chain([first]).flat_map(Node::commands);
        self.judgement.judges_input(first)
            && commands.any(|it| matches!(it.name(), "grep" | "cat" | "diff" | "cmp" | "jq"))
    }

    /// Lets a failure go on as what a handler makes of it.
    pub(super) fn hand_to(
        &mut self,
        failure: Failure,
        handler: &Node<'_>,
        outcome: &mut Propagation,
    ) {
        let (last, before) = match handler.statements().split_last() {
            Some((last, before)) => (last.simple().map_or("", Simple::name), before),
            None => ("", &[][..]),
        };
        let only_passes_on = before.iter().all(|node| !self.judgement.reacts(node));
        let way = match last {
            "exit" if only_passes_on => &mut outcome.exits,
            "return" if only_passes_on => &mut outcome.returns,
            _ => &mut self.saved,
        };
        way.get_or_insert(failure);
    }

    pub(super) fn negation(
        &mut self,
        statement: &'t Node<'t>,
        next: &'t Node<'t>,
        place: Place<'t>,
    ) {
        let NodeKind::Not(inner) = &statement.kind else { return };
        let name = |node| first_step(node).simple().map(Simple::name);
        // A function from elsewhere may read the status, but the same program again does not.
        let is_read = reader_of("?", next).is_some()
            || (self.takes_status(next) && name(next) != name(statement));
        // `read -d ''` fails at the end of its input, and the `!` is there to go on.
        let only_reads = name(inner) == Some("read");
        if self.stops(place) && !is_read && !only_reads && !self.saves_judged_output(inner) {
            self.lose_status_of(statement, Cause::Negation, next, place);
        }
    }

    /// In `! grep x log > found`, the `!` only keeps `set -e` from stopping.
    fn saves_judged_output(&self, node: &Node<'_>) -> bool {
        let last = last_stage(node);
        !last.redirects.is_empty() && self.judgement.is_output_judged(last)
    }

    /// Looks for a `$?` that is meant for this statement, and gets another command's status.
    fn stale_read(
        &mut self,
        statement: &'t Node<'t>,
        rest: &'t [Node<'t>],
        place: Place<'t>,
    ) -> bool {
        let reader_in = |node: Option<&'t Node<'t>>| self.judge_of_status(node?);
        let declares = statement.simple().is_some_and(|command| {
            command.is_declaration() && command.all_words().any(|word| !word.scripts().is_empty())
        });
        if declares && let Some(reader) = reader_in(rest.first()) {
            self.lose_status_of(statement, Cause::ReadAfterDeclaration, reader, place);
            return true;
        }
        let is_stopped = self.stops(place) && !matches!(statement.kind, NodeKind::Chain(_));
        let is_block = matches!(statement.kind, NodeKind::If { .. } | NodeKind::Case { .. });
        let is_about_nothing = is_block && !self.judgement.contents(statement).checks;
        if is_stopped
            || is_about_nothing
            || prints(statement)
            || !self.judgement.contents(statement).work
        {
            return false;
        }
        let printers = rest.iter().take_while(|node| prints(node)).count();
        let Some(reader) = reader_in(rest.get(printers)).filter(|_| printers > 0) else {
            return false;
        };
        self.lose_status_of(statement, Cause::ReadAfterPrinting, reader, place);
        true
    }

    pub(super) fn lose_status_of(
        &mut self,
        node: &Node<'_>,
        cause: Cause,
        by: &Node<'_>,
        place: Place<'t>,
    ) {
        let command = match &node.kind {
            NodeKind::Not(inner) => last_stage(inner).commands().next(),
            _ => last_stage(node).commands().next(),
        };
        let inner =
            command.filter(|it| it.is_declaration() || it.words.is_empty()).and_then(|it| {
                let script = it.all_words().flat_map(|word| word.scripts()).next()?;
                last_stage(script.statements().last()?).commands().next()
            });
        let what = inner.or(command).map_or_else(String::new, |command| {
            let invocation = Invocation::of(&command.words);
            invocation.check().map_or_else(|| invocation.path.to_owned(), |check| check.name)
        });
        let asserts = cause == Cause::Negation && command.is_some_and(|it| is_test(it.name()));
        // A command that fails mostly prints nothing, so a test for that may stand in.
        let is_tested = |it: &Assignment<'_>| {
            let after = &self.script.excerpt.text[node.span.end..];
            let mut lines = after.lines().take(BETWEEN_SAVES * 2);
            lines.any(|line| {
                ["-n", "-z"].iter().any(|flag| line.contains(&format!("{flag} \"${}\"", it.name)))
            })
        };
        let is_meant_so =
            self.is_in_a_check() && !command.is_some_and(|it| it.assignments.iter().any(is_tested));
        let is_of_check = asserts || self.judgement.contents(node).checks || is_meant_so;
        let loss = Loss::new(&what, node.span.clone(), cause, by.span.clone());
        self.lose(Loss { is_of_check, ..loss }, place);
    }
}
