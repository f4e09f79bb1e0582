//! Follows the failure of each check outwards, from node to node.

use std::collections::{HashMap, HashSet};

use super::judgement::Judgement;
use super::shapes::{always_fails, has_code};
use super::{Cause, Failure, Judged, Loss, Options, Script, StatusUse, Trace};
use crate::lint::check::names::mentions_check;
use crate::syntax::Span;
use crate::syntax::path;
use crate::syntax::shell::{Node, NodeKind, Redirect, Tree};

/// The ways in which a failure leaves a node. One check stands for all that go the same way.
#[derive(Clone, Default)]
pub struct Propagation {
    /// As its status, which whatever runs next will replace.
    pub status: Option<Pending>,
    pub exits: Option<Failure>,
    pub returns: Option<Failure>,
    /// By going on, where a success would have jumped away.
    pub falls_through: Option<Pending>,
}

#[derive(Clone)]
pub struct Pending {
    pub failure: Failure,
    /// The command after `&&` that it keeps from running.
    pub skips: Option<Span>,
    pub retry: Option<Retry>,
}

#[derive(Clone)]
pub struct Retry {
    /// Whether a success leaves the script or function, and not only the loop.
    pub leaves: bool,
    pub in_loop: Option<Span>,
}

impl From<Failure> for Pending {
    fn from(failure: Failure) -> Self {
        Self { failure, skips: None, retry: None }
    }
}

impl Propagation {
    /// Takes over the failures of a part, and hands back the one that is the part's status.
    pub fn absorb(&mut self, part: Self) -> Option<Pending> {
        self.exits = self.exits.take().or(part.exits);
        self.returns = self.returns.take().or(part.returns);
        self.falls_through = self.falls_through.take().or(part.falls_through);
        part.status
    }

    pub fn has_failure(&self) -> bool {
        self.status.is_some() || self.exits.is_some() || self.returns.is_some()
    }
}

/// Where a node stands.
#[derive(Clone, Copy)]
pub struct Place<'t> {
    /// What runs next if it succeeds.
    pub next: Option<&'t Node<'t>>,
    /// The condition that it is part of, in which `set -e` does nothing.
    pub condition: Option<&'t Node<'t>>,
    pub function: &'t str,
    pub is_in_loop: bool,
    pub is_output_kept: bool,
    /// Whether a loss here is of no test run, as on the way to `exit 1`.
    pub is_moot: bool,
    pub status: StatusUse,
}

/// A check that was started in the background.
pub struct Job {
    pub failure: Failure,
    pub keeps_id: bool,
    pub is_id_used: bool,
    /// Whether a `sleep` follows, as it does the start of a server.
    pub is_given_time: bool,
    /// Whether it looks like a server in some other way.
    pub may_be_server: bool,
}

pub struct Tracer<'t> {
    pub script: &'t Script<'t>,
    pub later: &'t Judged,
    pub judgement: Judgement<'t>,
    pub options: Options,
    pub folder: String,
    pub trace: Trace,
    /// A failure that the script has saved and goes on to judge.
    pub saved: Option<Failure>,
    /// The failure whose status each variable holds, with `?` for one that is tested at once.
    pub statuses: HashMap<&'t str, Failure>,
    pub exit_trap: Option<Span>,
    pub jobs: Vec<Job>,
    /// Whether a job that is no check has been started, which a `wait` may be for.
    pub has_other_jobs: bool,
    pub depth: usize,
    /// What a function does, by its body, its options and whether it is a condition.
    pub summaries: HashMap<(usize, Options, bool), (Propagation, Options)>,
}

pub fn run<'t>(script: &'t Script<'t>, tree: &'t Tree<'t>, later: &'t Judged) -> Trace {
    let mut tracer = Tracer {
        script,
        later,
        judgement: Judgement::of(script, tree, later),
        options: script.options,
        folder: String::new(),
        trace: Trace::default(),
        saved: None,
        statuses: HashMap::new(),
        exit_trap: None,
        jobs: Vec::new(),
        has_other_jobs: false,
        depth: 0,
        summaries: HashMap::new(),
    };
    let top = Place {
        next: None,
        condition: None,
        function: "",
        is_in_loop: false,
        is_output_kept: false,
        is_moot: false,
        status: StatusUse::Decides,
    };
    let outcome = tracer.node(&tree.root, top);
    let failure = tracer.end_of_shell(outcome, top);
    let failure = match (failure, tracer.exit_trap.take()) {
        (Some(failure), Some(trap)) => {
            tracer.lose(failure.lost(Cause::ExitTrap, trap), top);
            None
        }
        (failure, _) => failure,
    };
    let exits = tree.root.commands().any(|it| it.name() == "exit" && !has_code(it, "0"));
    let failure = failure.or(tracer.saved.take().filter(|_| exits));
    tracer.uncalled_functions(top);
    tracer.uncollected_jobs(&tree.root);
    let Tracer { judgement, trace, .. } = tracer;
    Trace {
        label: script.label.to_owned(),
        failure,
        can_refuse: judgement.reacts(&tree.root),
        always_fails: tree.root.statements().last().is_some_and(always_fails),
        does_work: judgement.contents(&tree.root).work,
        judged: judgement.graph.into_deciding_names(),
        ..trace
    }
}

impl<'t> Tracer<'t> {
    pub fn node(&mut self, node: &'t Node<'t>, place: Place<'t>) -> Propagation {
        self.depth += 1;
        for redirect in &node.redirects {
            if let Redirect::Read(source) = redirect {
                self.substitutions(source, place);
            }
        }
        let mut outcome = match &node.kind {
            NodeKind::Simple(command) => self.command(node, command, place),
            NodeKind::List(statements) => self.statements(statements, place),
            NodeKind::Chain(links) => self.chain(links, place),
            NodeKind::Pipeline(stages) => self.pipeline(stages, place),
            NodeKind::If { arms, otherwise } => {
                self.branches(node, arms, otherwise.as_deref(), place)
            }
            NodeKind::Case { arms, .. } => self.alternatives(arms.iter(), place).0,
            NodeKind::While { .. } | NodeKind::For { .. } => self.repeat(node, place),
            NodeKind::Not(_)
            | NodeKind::Background(_)
            | NodeKind::Subshell(_)
            | NodeKind::Function { .. } => self.enclosed(node, place),
        };
        self.depth -= 1;
        let can_stop = matches!(
            node.kind,
            NodeKind::Simple(_) | NodeKind::Pipeline(_) | NodeKind::Subshell(_)
        );
        if can_stop && self.stops(place) {
            outcome.exits = outcome.exits.or(outcome.status.take().map(|it| it.failure));
        }
        outcome
    }

    /// Whether a failing command ends the shell here.
    pub fn stops(&self, place: Place<'_>) -> bool {
        self.options.notices_failures() && place.condition.is_none()
    }

    /// Whether the step, target or script is itself a check, by its name or its folder's.
    pub fn is_in_a_check(&self) -> bool {
        let folder = path::folder(self.script.file);
        mentions_check(self.script.label) || mentions_check(folder)
    }

    pub fn lose(&mut self, loss: Loss, place: Place<'_>) {
        if !place.is_moot {
            self.trace.losses.push(loss);
        }
    }

    fn enclosed(&mut self, node: &'t Node<'t>, place: Place<'t>) -> Propagation {
        let mut outcome = Propagation::default();
        match &node.kind {
            // A check that is negated is meant to fail.
            NodeKind::Not(inner) => {
                let place = Place { condition: Some(inner), is_moot: true, ..place };
                outcome.absorb(self.node(inner, place));
            }
            NodeKind::Subshell(body) => {
                self.mark_left_behind(body, node.span.end, place);
                outcome.status =
                    self.subshell(body, Place { next: None, ..place }).map(Pending::from);
            }
            NodeKind::Background(job) => {
                self.mark_left_behind(job, node.span.end, place);
                self.start_job(job, place);
            }
            _ => {}
        }
        outcome
    }

    pub fn subshell(&mut self, body: &'t Node<'t>, place: Place<'t>) -> Option<Failure> {
        let outer = (self.options, self.exit_trap.clone(), self.folder.clone());
        let outcome = self.node(body, place);
        (self.options, self.exit_trap, self.folder) = outer;
        self.end_of_shell(outcome, place)
    }

    fn end_of_shell(&mut self, mut outcome: Propagation, place: Place<'t>) -> Option<Failure> {
        self.run_out(&mut outcome, place);
        outcome.exits.or(outcome.returns).or(outcome.status.map(|pending| pending.failure))
    }

    /// Nothing is left that could fail after the last attempt.
    pub fn run_out(&mut self, outcome: &mut Propagation, place: Place<'t>) {
        let Some(Pending { failure, retry: Some(retry), skips }) = outcome.falls_through.take()
        else {
            return;
        };
        match retry.in_loop {
            Some(by) => self.lose(failure.lost(Cause::RetriesRunOut, by), place),
            None if retry.leaves && skips.is_none() && !failure.check.may_be_question => {
                self.lose(failure.lost(Cause::NoFailingBranch, failure.span.clone()), place);
            }
            None => {}
        }
    }

    /// Their callers are elsewhere, with options that are not known.
    fn uncalled_functions(&mut self, top: Place<'t>) {
        let mut functions: Vec<_> = self.judgement.functions.clone().into_iter().collect();
        functions.sort_by_key(|(_, body)| body.id);
        let called: HashSet<_> = self.summaries.keys().map(|(body, ..)| *body).collect();
        for (name, body) in functions.into_iter().filter(|(_, body)| !called.contains(&body.id)) {
            self.options = Options::STRICT;
            self.call(name, body, top);
        }
    }
}
