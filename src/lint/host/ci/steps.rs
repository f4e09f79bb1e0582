//! The steps of a job, read from last to first, so that each knows what later ones judge.

use std::collections::HashSet;

use super::actions::{self, Readers, opaque};
use crate::command::program_name;
use crate::command::programs::dialect;
use crate::lint::check::names::runs_tests;
use crate::lint::flow::{self, Call, Cause, Failure, Judged, Options, Trace, judged_contexts};
use crate::lint::host::{Facts, embedded_script, windows};
use crate::lint::project::Project;
use crate::report::Reason;
use crate::syntax::Text;
use crate::syntax::expression::{Expression, Function};
use crate::workflow::{Job, MayFail, Script, Setting, Step, Variable, Work};

pub struct TracedStep<'a> {
    pub step: &'a Step,
    /// Where its work is written.
    pub start: usize,
    /// A check whose failure fails the step.
    pub failure: Option<Failure>,
    /// Whether it runs one at all, whatever becomes of that.
    pub has_check: bool,
    pub is_outcome_judged: bool,
    pub does_work: bool,
    pub can_refuse: bool,
    pub always_fails: bool,
}

struct Tracer<'n> {
    file: Text<'n, 'n>,
    project: &'n Project<'n>,
    job: &'n Job,
    /// setup-miniconda puts `set -eo pipefail` into the profile that a login shell reads, and an
    /// action of the project's own may use it.
    has_strict_profile: bool,
    later: Judged,
    /// Whether any step is let fail, as one is that rewrites files and fails to say so.
    may_mend: bool,
    takes_up_changes_later: bool,
    reruns_failures_later: bool,
    readers: Readers,
}

/// The job's steps, and what they judge. `readers` are those in the jobs that need it.
pub fn trace<'a>(
    file: Text<'_, '_>,
    project: &Project<'_>,
    job: &'a Job,
    readers: Readers,
    facts: &mut Facts<'_>,
) -> Result<(Vec<TracedStep<'a>>, Judged), Reason> {
    let has_strict_profile =
        job.steps.iter().filter_map(Step::action).map(|it| &it.name).any(|name| {
            name.contains("miniconda") || name.contains("miniforge") || name.starts_with("./")
        });
    let mut tracer = Tracer {
        file,
        project,
        job,
        has_strict_profile,
        later: job.outputs.iter().flat_map(judged_contexts).collect(),
        may_mend: job.steps.iter().any(|it| it.may_fail.is_some()),
        takes_up_changes_later: false,
        reruns_failures_later: false,
        readers,
    };
    let (mut steps, mut traces) = (Vec::new(), Vec::new());
    for step in job.steps.iter().rev() {
        let mut trace = match &step.work {
            Work::Script(script) => tracer.run(step, script)?,
            Work::Action(action) => actions::trace(action),
            Work::Nothing => Trace::default(),
        };
        steps.push(tracer.follow(step, &mut trace));
        traces.push(trace);
    }
    tracer.follow_variables(&job.variables, false);
    facts.add_routine(traces.into_iter().rev());
    steps.reverse();
    Ok((steps, tracer.later))
}

impl Tracer<'_> {
    fn follow<'a>(&mut self, step: &'a Step, trace: &mut Trace) -> TracedStep<'a> {
        self.takes_up_changes_later |=
            self.may_mend && trace.calls.iter().any(Call::takes_up_changes);
        // As super-linter is, by `FIX_MARKDOWN: true`.
        let is_told_to_fix = step.variables.iter().any(|it| it.name.starts_with("FIX_"));
        let mends = self.takes_up_changes_later
            && (trace.calls.iter().any(Call::runs_hooks) || is_told_to_fix);
        let is_reported = self.pass_to_readers(step, trace);
        let is_outcome_judged = mends
            || is_reported
            || (self.reruns_failures_later
                && trace.failure.as_ref().is_some_and(|it| runs_tests(&it.check.name)))
            || (!step.id.is_empty() && self.judges_step(&step.id.to_lowercase()));
        self.reruns_failures_later |= trace.calls.iter().any(Call::reruns_failures);
        // The job is red already, so nothing is left to lose.
        if step.requires(Function::Failure) {
            trace.losses.clear();
            trace.failure = None;
        }
        if let Some(MayFail {
            setting: setting @ (Setting::AfterScript | Setting::Cancelled),
            span,
        }) = &step.may_fail
        {
            let cause =
                if *setting == Setting::Cancelled { Cause::Cancelled } else { Cause::AfterScript };
            let lost = trace.failure.take().map(|it| it.lost(cause, span.clone()));
            trace.losses.extend(lost);
            trace.judged.clear();
        }
        self.later.extend(trace.judged.drain(..));
        let may_fail_on_it = trace.can_refuse || (trace.does_work && step.action().is_none());
        if let Some(condition) = step
            .condition
            .as_ref()
            .filter(|_| may_fail_on_it || step.action().is_some_and(actions::raises_alarm))
        {
            self.later.extend(judged_contexts(&condition.expression));
        }
        let may_read_any = trace.does_work || step.lines().any(|line| line.contains("${!"));
        self.follow_variables(&step.variables, may_fail_on_it && may_read_any);
        let start = match &step.work {
            Work::Script(script) => script.lines.first().map_or(0, |it| it.range().start),
            Work::Action(action) => action.span.start,
            Work::Nothing => 0,
        };
        TracedStep {
            step,
            start,
            failure: trace.failure.take(),
            has_check: trace.calls.iter().any(|it| it.check.is_some()),
            is_outcome_judged,
            does_work: trace.does_work,
            can_refuse: trace.can_refuse,
            always_fails: trace.always_fails,
        }
    }

    /// Drops the losses that a later action makes good, and says if it does so for the whole step.
    fn pass_to_readers(&mut self, step: &Step, trace: &mut Trace) -> bool {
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
    fn follow_variables(&mut self, variables: &[Variable], is_all_read: bool) {
        for Variable { name, value } in variables.iter().filter(|it| it.value.contains("${{")) {
            if is_all_read || self.later.contains(&format!("${name}")) {
                self.later.extend(judged_contexts(&Expression::within(value)));
            }
        }
    }

    fn run(&self, step: &Step, script: &Script) -> Result<Trace, Reason> {
        let (excerpt, title) = (script.excerpt(self.file.text), self.job.title());
        let label = if step.name.is_empty() { &title } else { &step.name };
        let on_windows = || match script.has_windows_shell {
            true => windows::trace(&excerpt, label),
            false => Trace::default(),
        };
        let Some(options) = script.shell.as_ref().and_then(|shell| self.options(step, shell))
        else {
            return Ok(opaque(&excerpt.text, on_windows()));
        };
        let shell = flow::Script {
            dialect: script.dialect,
            step: Some(&*step.id).filter(|id| !id.is_empty()),
            ..embedded_script(self.file, self.project, label, &excerpt, options)
        };
        let Some(mut trace) =
            self.file.parsed(flow::trace(&shell, &self.later), script.is_certain)?
        else {
            return Ok(opaque(&excerpt.text, Trace::default()));
        };
        if trace.losses.is_empty() {
            trace.losses = on_windows().losses;
        }
        Ok(trace)
    }

    /// Nothing, unless it is a POSIX shell.
    fn options(&self, step: &Step, shell: &str) -> Option<Options> {
        let words: Vec<_> = shell.split_whitespace().collect();
        let at = words.iter().take(2).position(|word| dialect(&program_name(word)).is_some())?;
        let flags = &words[at + 1..];
        let is_login = flags.iter().any(|it| it.starts_with('-') && it.contains('l'));
        if self.has_strict_profile && is_login {
            return Some(Options::STRICT);
        }
        let listed =
            step.variables.iter().chain(&self.job.variables).find(|it| it.name == "SHELLOPTS");
        let inherited = listed.into_iter().flat_map(|it| it.value.split(':'));
        Some(Options::default().with(flags.iter().copied()).or(Options::default().with(inherited)))
    }
}
