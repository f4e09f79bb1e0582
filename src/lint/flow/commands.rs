//! Simple commands: checks, function calls, and the built-ins that change what a failure does.

use std::cell::LazyCell;

use super::shapes::{has_code, prints, reader_of, sourced_code};
use super::tracer::{self, Pending, Place, Propagation, Tracer};
use super::{Call, Cause, Failure, Options, Output, Script, StatusUse};
use crate::command::Invocation;
use crate::command::programs::{dialect, is_passive};
use crate::lint::check::Check;
use crate::lint::check::names::{is_check, says_only_check};
use crate::syntax::name::has_word;
use crate::syntax::path::joined_path;
use crate::syntax::shell::{self, Node, Redirect, Simple, Word};

/// Calls are not followed below this many nodes, so that the stack stays bounded.
const DEEPEST_CALL: usize = 200;
/// In words, of a command that is put together from a variable.
const LONGEST_COMMAND: usize = 64;

impl<'t> Tracer<'t> {
    pub(super) fn command(
        &mut self,
        node: &'t Node<'t>,
        command: &'t Simple<'t>,
        place: Place<'t>,
    ) -> Propagation {
        let assigned = self.assigned(node, command, place);
        command.words.iter().for_each(|word| self.substitutions(word, place));
        let mut outcome = match self.judgement.functions.get(command.name()) {
            Some(body) if Self::only_wraps(body) => {
                self.call(command.name(), body, place);
                let failure = self.program(node, command.arguments(), place);
                Propagation { status: failure.map(Pending::from), ..Propagation::default() }
            }
            Some(body) => self.function_call(node, command.name(), body, place),
            None => {
                self.built_in(node, command);
                let failure = assigned
                    .or_else(|| self.awaited(node, command))
                    .or_else(|| self.program(node, &command.words, place));
                Propagation { status: failure.map(Pending::from), ..Propagation::default() }
            }
        };
        if self.judgement.is_output_judged(node) {
            outcome.status = None;
        }
        if command.name() == "exec" {
            outcome.exits = outcome.status.take().map(|pending| pending.failure);
        }
        outcome
    }

    /// In `x=$(check)`, the check's status is the command's.
    fn assigned(
        &mut self,
        node: &Node<'_>,
        command: &'t Simple<'t>,
        place: Place<'t>,
    ) -> Option<Failure> {
        let mut failure = None;
        for script in command.assignments.iter().flat_map(|it| it.value.scripts()) {
            let inside = Place { next: None, is_output_kept: true, ..place };
            failure = self.subshell(script, inside).or(failure);
        }
        if let Some(failure) = failure.take_if(|_| command.is_declaration()) {
            let span = node.span.clone();
            self.lose(
                Failure { span: span.clone(), ..failure }.lost(Cause::Declaration, span),
                place,
            );
        }
        failure.filter(|_| command.words.is_empty())
    }

    /// What is substituted into an argument is run for its output.
    pub(super) fn substitutions(&mut self, word: &'t Word<'t>, place: Place<'t>) {
        for script in word.scripts() {
            self.subshell(
                script,
                Place { next: None, is_output_kept: true, is_moot: true, ..place },
            );
        }
    }

    /// Whether a function ends by running its arguments, and does nothing else of test run.
    fn only_wraps(body: &Node<'_>) -> bool {
        let Some((last, before)) = body.statements().split_last() else { return false };
        last.redirects.is_empty()
            && last.simple().is_some_and(|command| Invocation::of(&command.words).path == "$@")
            && before.len() < 8
            && before.iter().all(prints)
    }

    fn function_call(
        &mut self,
        node: &Node<'_>,
        name: &'t str,
        body: &'t Node<'t>,
        place: Place<'t>,
    ) -> Propagation {
        let Propagation { status, exits, returns, .. } = self.call(name, body, place);
        let at_the_call = |failure: Failure| Failure {
            check: Check { name: name.to_owned(), ..failure.check },
            span: node.span.clone(),
        };
        // A set-up or clean-up may be written as a test, and is no check for that.
        let status = returns.or(status.map(|pending| pending.failure));
        let status = status.or_else(|| {
            let check = Check::known(name.to_owned());
            self.runs_named_suite(name, body, place)
                .then(|| Failure { check, span: node.span.clone() })
        });
        let status = status.filter(|_| !has_word(name, "setup cleanup teardown")).map(at_the_call);
        let exits = exits.map(at_the_call);
        Propagation { status: status.map(Pending::from), exits, ..Propagation::default() }
    }

    /// As `run_tests() { docker compose run "$1"; }` does, whose status is that of its one command.
    fn runs_named_suite(&self, name: &str, body: &Node<'_>, place: Place<'_>) -> bool {
        let Some((last, before)) = body.statements().split_last() else { return false };
        let is_given_it = |it: &Simple<'_>| {
            !self.judgement.functions.contains_key(it.name())
                && it.words.iter().flat_map(Word::variables).any(|it| matches!(*it, "1" | "@"))
        };
        says_only_check(name)
            && is_check(name)
            && !place.is_output_kept
            && before.iter().all(prints)
            && last.redirects.is_empty()
            && last.simple().is_some_and(is_given_it)
            && self.judgement.contents(last).work
            && !self.judgement.contents(last).checks
    }

    pub(super) fn call(
        &mut self,
        name: &'t str,
        body: &'t Node<'t>,
        place: Place<'t>,
    ) -> Propagation {
        let key = (body.id, self.options, place.condition.is_some());
        if !self.summaries.contains_key(&key) && self.depth < DEEPEST_CALL {
            // A call of itself finds this, and goes no deeper.
            self.summaries.insert(key, (Propagation::default(), self.options));
            let inside = Place { next: None, function: name, ..place };
            let mut outcome = self.node(body, inside);
            self.run_out(&mut outcome, inside);
            self.summaries.insert(key, (outcome, self.options));
        }
        let Some((outcome, options)) = self.summaries.get(&key) else {
            return Propagation::default();
        };
        self.options = *options;
        outcome.clone()
    }

    fn built_in(&mut self, node: &Node<'_>, command: &Simple<'_>) {
        let Script { libraries, file, .. } = self.script;
        let sourced = sourced_code(command).map(|path| libraries.turned_on_by(file, path));
        self.options = self.options.after(command).or(sourced.unwrap_or_default());
        match (command.name(), command.arguments()) {
            ("trap", arguments) => self.trap(node, arguments),
            ("cd" | "pushd", [to]) if to.text != "-" => {
                self.folder = joined_path(&self.folder, &to.text);
            }
            ("cd" | "popd", _) => self.folder.clear(),
            _ => {}
        }
    }

    fn trap(&mut self, node: &Node<'_>, arguments: &[Word<'_>]) {
        let mut arguments = arguments.iter().map(|word| &*word.text).filter(|it| *it != "--");
        let Some(action) = arguments.next() else { return };
        if !arguments.any(|event| event == "0" || event.eq_ignore_ascii_case("EXIT")) {
            return;
        }
        let Ok(tree) = shell::parse(action, 0..action.len(), self.script.dialect) else { return };
        let succeeds = |body: &Node<'_>| {
            let last = body.statements().last().and_then(Node::simple);
            last.is_some_and(|last| last.name() == "exit" && has_code(last, "0"))
                && body.walk().all(|node| reader_of("?", node).is_none())
                && body.commands().filter(|command| command.name() == "exit").count() == 1
        };
        let last = tree.root.statements().last().and_then(Node::simple);
        let function = last.and_then(|last| self.judgement.functions.get(last.name()));
        let forces = function.map_or_else(|| succeeds(&tree.root), |body| succeeds(body));
        self.exit_trap = forces.then(|| node.span.clone());
    }

    fn program(
        &mut self,
        node: &Node<'_>,
        words: &[Word<'_>],
        place: Place<'t>,
    ) -> Option<Failure> {
        if is_passive(&words.first()?.text) {
            return None;
        }
        let is_whole = node.simple().is_some_and(|it| it.words.len() == words.len());
        let check = match is_whole {
            true => self.judgement.checks.get(&node.id).cloned(),
            false => Invocation::of(words).check(),
        };
        let invocation = LazyCell::new(|| Invocation::of(words));
        let check = check.or_else(|| self.check_in_variable(&invocation));
        self.trace.calls.push(Call {
            span: node.span.clone(),
            words: words.iter().map(|word| word.text.to_string()).collect(),
            check: check.clone(),
            label: [self.script.label, place.function].join(" "),
            folder: self.folder.clone(),
            options: self.options,
            output: output(node, place),
            is_output_judged: self.judgement.is_output_judged(node),
            status: if place.is_moot { StatusUse::Moot } else { place.status },
        });
        match check {
            Some(check) => Some(Failure { check, span: node.span.clone() }),
            None if self.judgement.is_output_judged(node) || place.is_moot => None,
            None => self.inner_shell(words, &invocation),
        }
    }

    /// `$command`, where the script gives that variable one value, or the files of a `for`.
    fn check_in_variable(&self, invocation: &Invocation<'_>) -> Option<Check> {
        let name = invocation.path.trim_start_matches("./").strip_prefix('$')?;
        let name = name.trim_matches(['{', '}']).trim_end_matches("[@]");
        let value = self.judgement.sole_value(name)?.trim_matches(['(', ')']);
        let words = value.split_whitespace().chain(invocation.arguments.iter().copied());
        Invocation::new(&words.take(LONGEST_COMMAND).collect::<Vec<_>>()).check()
    }

    /// `sh -c '...'`, where the script stands in the text as the shell will get it.
    fn inner_shell(&mut self, words: &[Word<'_>], invocation: &Invocation<'_>) -> Option<Failure> {
        let (options, rest) = invocation.inline_script()?;
        let word = &words[words.len() - rest.len()];
        if dialect(&invocation.program).is_none() || !word.scripts().is_empty() {
            return None;
        }
        let (text, inside) = (&self.script.excerpt.text, word.span.start + 1..word.span.end - 1);
        text.get(inside.clone()).filter(|written| *written == word.text)?;
        let tree = shell::parse(text, inside, self.script.dialect).ok()?;
        let options = Options::default().with(options.iter().copied());
        let trace = tracer::run(&Script { options, ..*self.script }, &tree, self.later);
        self.trace.losses.extend(trace.losses);
        self.trace.calls.extend(trace.calls);
        trace.failure
    }
}

fn output(node: &Node<'_>, place: Place<'_>) -> Output {
    let mut targets = node.redirects.iter().filter_map(|redirect| match redirect {
        Redirect::Write(target) => Some(&target.text),
        _ => None,
    });
    if place.is_output_kept || targets.clone().any(|target| !target.starts_with("/dev/")) {
        Output::Kept
    } else if targets.any(|target| target == "/dev/null") {
        Output::Discarded
    } else {
        Output::Shown
    }
}
