//! The steps of a job, read from last to first, so that each knows what later ones judge.

use std::collections::HashSet;

use super::actions::{self, Readers, opaque};
use super::runner::{Shell, Systems};
use super::{Entry, Results, Step, may_fail};
use crate::input::yaml::Node;
use crate::lint::check::names::runs_tests;
use crate::lint::expression::{bare, contexts, embedded_contexts};
use crate::lint::flow::{self, Call, Judged, Options, Script, Trace};
use crate::lint::host::{Facts, Text, strings, text, windows};
use crate::lint::project::Project;
use crate::report::Reason;
use crate::syntax::Excerpt;
use crate::syntax::shell::Dialect;

pub struct Steps<'n> {
    file: Text<'n, 'n>,
    project: &'n Project<'n>,
    root: &'n Node,
    job: &'n Node,
    title: &'n str,
    systems: Systems,
    /// setup-miniconda puts `set -eo pipefail` into the profile that a login shell reads, and an
    /// action of the project's own may use it.
    has_strict_profile: bool,
    later: Judged,
    takes_up_changes_later: bool,
    reruns_failures_later: bool,
    readers: Readers,
}

impl<'n> Steps<'n> {
    pub fn new(
        file: Text<'n, 'n>,
        project: &'n Project<'n>,
        root: &'n Node,
        job: &'n Node,
        title: &'n str,
    ) -> Self {
        let outputs = job.get("outputs").or(root.get("outputs")).map(strings).unwrap_or_default();
        let later = outputs.into_iter().flat_map(embedded_contexts).collect();
        let mut actions = nodes(job).iter().map(|step| text(step, "uses"));
        let has_strict_profile = actions.any(|action| {
            action.contains("miniconda") || action.contains("miniforge") || action.starts_with("./")
        });
        let systems = Systems::of(job);
        Self {
            file,
            project,
            root,
            job,
            title,
            systems,
            has_strict_profile,
            later,
            takes_up_changes_later: false,
            reruns_failures_later: false,
            readers: Readers::default(),
        }
    }

    /// `readers` are those in the jobs that need this one.
    pub fn followed_by(self, readers: Readers) -> Self {
        Self { readers, ..self }
    }

    pub fn read(mut self, facts: &mut Facts<'_>) -> Result<(Vec<Step>, Judged), Reason> {
        let (mut steps, mut traces) = (Vec::new(), Vec::new());
        for node in nodes(self.job).iter().rev() {
            let mut trace = match node.get("run") {
                Some(run) => self.run(node, run)?,
                None => actions::trace(node),
            };
            steps.push(self.step(node, &mut trace));
            traces.push(trace);
        }
        for owner in [self.job, self.root] {
            self.follow_environment(owner, false);
        }
        facts.add_routine(traces.into_iter().rev());
        steps.reverse();
        Ok((steps, self.later))
    }

    fn step(&mut self, node: &Node, trace: &mut Trace) -> Step {
        let (id, condition) = (text(node, "id").to_lowercase(), text(node, "if"));
        let may_fail = may_fail(node);
        self.takes_up_changes_later |= trace.calls.iter().any(Call::takes_up_changes);
        let mends = self.takes_up_changes_later
            && (trace.calls.iter().any(Call::runs_hooks) || is_told_to_fix(node));
        let is_reported = self.pass_to_readers(node, trace);
        let is_outcome_judged = mends
            || is_reported
            || (self.reruns_failures_later
                && trace.failure.as_ref().is_some_and(|it| runs_tests(&it.check.name)))
            || (!id.is_empty() && self.judges_step(&id));
        self.reruns_failures_later |= trace.calls.iter().any(Call::reruns_failures);
        // The job is red already, so nothing is left to lose.
        if bare(condition).split("&&").any(|part| part == "failure()") {
            trace.losses.clear();
            trace.failure = None;
        }
        self.later.extend(trace.judged.drain(..));
        let may_fail_on_it = trace.can_refuse || (trace.does_work && node.get("run").is_some());
        if may_fail_on_it {
            self.later.extend(contexts(condition));
        }
        let may_read_any = trace.does_work || text(node, "run").contains("${!");
        self.follow_environment(node, may_fail_on_it && may_read_any);
        let mut code = node.get("env").map(strings).unwrap_or_default();
        code.extend([condition, text(node, "run")]);
        let mentions = |word| code.iter().any(|it| it.contains(word));
        Step {
            name: text(node, "name").to_owned(),
            condition: Entry::of(node, "if"),
            command: text(node, "run").to_owned(),
            may_fail,
            failure: trace.failure.take(),
            is_outcome_judged,
            does_work: trace.does_work,
            can_refuse: trace.can_refuse,
            always_fails: trace.always_fails,
            compares_with: Results {
                failure: mentions("failure"),
                success_or_skipped: mentions("success") || mentions("skipped"),
            },
        }
    }

    /// Drops the losses that a later action makes good, and says if it does so for the whole step.
    fn pass_to_readers(&mut self, step: &Node, trace: &mut Trace) -> bool {
        let readers = self.readers;
        self.readers = readers.or(Readers::of(step));
        let mut read = HashSet::new();
        for call in trace.calls.iter_mut().filter(|call| readers.judge(call, step)) {
            call.is_output_judged = true;
            read.insert(call.span.start);
        }
        trace.losses.retain(|loss| !read.contains(&loss.span.start));
        trace.failure.as_ref().is_some_and(|failure| read.contains(&failure.span.start))
    }

    fn judges_step(&self, id: &str) -> bool {
        let [whole, outcome, outputs] =
            ["", ".outcome", ".outputs"].map(|it| format!("steps.{id}{it}"));
        ["steps", "steps.*.outcome", &whole, &outcome].iter().any(|name| self.later.contains(*name))
            || self.later.range(outputs.clone()..).next().is_some_and(|it| it.starts_with(&outputs))
    }

    /// What a variable holds is judged if the variable is, or if any program may read it.
    fn follow_environment(&mut self, owner: &Node, is_all_read: bool) {
        for (name, value) in owner.get("env").map_or(&[][..], Node::entries) {
            let value = value.text().unwrap_or_default();
            if value.contains("${{")
                && (is_all_read
                    || self.later.contains(&format!("${}", name.text().unwrap_or_default())))
            {
                self.later.extend(embedded_contexts(value));
            }
        }
    }

    fn run(&self, step: &Node, run: &Node) -> Result<Trace, Reason> {
        let mut excerpt = Excerpt::default();
        self.file.append(run, &mut excerpt);
        let label = Some(text(step, "name")).filter(|name| !name.is_empty()).unwrap_or(self.title);
        let default = |owner: &'n Node| owner.get("defaults")?.get("run")?.get("shell");
        let named = step.get("shell").or_else(|| default(self.job)).or_else(|| default(self.root));
        let named = named.and_then(Node::text);
        let systems = self.systems.under(text(step, "if"));
        let shell = match named {
            Some(shell) => Shell::named(shell),
            None if systems.windows && !systems.unix => Shell::Windows,
            None => Shell::Posix(Options::ERREXIT),
        };
        let options = match shell {
            Shell::Posix(options) => options.or(self.inherited_options(step, named)),
            Shell::Windows => return Ok(opaque(&excerpt.text, windows::trace(&excerpt, label))),
            Shell::Other => return Ok(opaque(&excerpt.text, Trace::default())),
        };
        let (dialect, id) = (Dialect::Workflow, step.get("id").and_then(Node::text));
        let script = Script {
            dialect,
            step: id,
            ..self.file.script(self.project, label, &excerpt, options)
        };
        let is_certain = named.is_some() || (systems.unix && !systems.windows);
        let Some(mut trace) = self.file.traced(flow::trace(&script, &self.later), is_certain)?
        else {
            return Ok(opaque(&excerpt.text, Trace::default()));
        };
        if named.is_none() && systems.windows && trace.losses.is_empty() {
            trace.losses = windows::trace(&excerpt, label).losses;
        }
        Ok(trace)
    }

    fn inherited_options(&self, step: &Node, shell: Option<&str>) -> Options {
        let is_login =
            |shell: &str| shell.split(' ').any(|it| it.starts_with('-') && it.contains('l'));
        if self.has_strict_profile && shell.is_some_and(is_login) {
            return Options::STRICT;
        }
        let listed =
            [step, self.job, self.root].into_iter().find_map(|it| it.get("env")?.get("SHELLOPTS"));
        Options::default().with(listed.and_then(Node::text).unwrap_or_default().split(':'))
    }
}

/// As super-linter is, by `FIX_MARKDOWN: true`.
fn is_told_to_fix(step: &Node) -> bool {
    let mut variables = step.get("env").into_iter().flat_map(Node::entries);
    variables.any(|(name, _)| name.text().is_some_and(|name| name.starts_with("FIX_")))
}

pub fn nodes(job: &Node) -> &[Node] {
    job.get("steps").map_or(&[], Node::items)
}
