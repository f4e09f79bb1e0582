//! What the text and the steps around one run of a check say about why it may fail.

use crate::lint::flow::{Call, Cause, Loss, Output, file_names};
use crate::lint::host::ci::{TracedJob, TracedStep};
use crate::lint::purpose::{is_advisory, says_advisory};
use crate::syntax::Span;

/// How far before and after a run its file is read, in bytes and in steps.
const NEARBY_TEXT: usize = 16 * 1024;
const NEARBY_STEPS: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Signs {
    /// Whether its step or job may fail, so that nobody waits for its status.
    pub is_let_fail: bool,
    /// Whether a name, a comment or a warning tells the reader that it decides nothing.
    pub is_advisory: bool,
    /// Whether its step writes a document, or its saved output or its outcome is used later.
    pub is_passed_on: bool,
    /// Whether its job goes on to commit what the tools have done.
    pub precedes_commit: bool,
    /// Whether an `if` runs it in silence, to see if it can be run.
    pub is_probe: bool,
}

impl Signs {
    pub fn of(text: &str, call: &Call, loss: Option<&Loss>, job: Option<&TracedJob<'_>>) -> Self {
        let signs = Self {
            is_advisory: loss.is_some_and(|it| is_remarked(text, &it.by))
                || has_remark(text, &call.span),
            is_passed_on: call.output == Output::Kept && is_log_used(text, &call.span),
            is_probe: call.output == Output::Discarded
                && loss.is_some_and(|it| it.cause == Cause::PrintingBranch),
            ..Self::default()
        };
        match job.map(|it| (it, it.steps_from(call.span.start))) {
            Some((job, [step, later @ ..])) => {
                signs.in_step(text, job, step, &later[..later.len().min(NEARBY_STEPS)])
            }
            _ => signs,
        }
    }

    fn in_step(
        self,
        text: &str,
        job: &TracedJob<'_>,
        step: &TracedStep<'_>,
        later: &[TracedStep<'_>],
    ) -> Self {
        let mut settings = job.job.may_fail.iter().chain(&step.step.may_fail);
        let outcome = format!("steps.{}.outcome", step.step.id);
        let tells_outcome = |it: &TracedStep<'_>| {
            let inputs = it.step.action().into_iter().flat_map(|it| &it.inputs);
            let values = inputs.chain(&it.step.variables).map(|it| &*it.value);
            values.chain(it.step.lines()).any(|it| it.contains(&outcome))
        };
        Self {
            is_let_fail: job.job.may_fail.is_some()
                || (step.step.may_fail.is_some() && !step.is_outcome_judged),
            is_advisory: self.is_advisory
                || is_advisory(&step.step.name)
                || is_advisory(&job.job.title())
                || has_remark(text, &job.job.span)
                || settings.any(|it| has_remark(text, &it.span)),
            is_passed_on: self.is_passed_on
                || step.writes_document
                || later.iter().any(tells_outcome),
            precedes_commit: later.iter().any(commits),
            ..self
        }
    }
}

fn commits(step: &TracedStep<'_>) -> bool {
    let is_for_it = |name: &str| name.contains("-commit") || name.contains("create-pull-request");
    step.step.action().is_some_and(|it| is_for_it(&it.name) && !it.name.contains("pre-commit"))
        || step.step.lines().any(|it| it.contains("git commit"))
}

/// Whether this piece, the comment after it or those just above it call a failure advisory.
fn is_remarked(text: &str, span: &Span) -> bool {
    let (before, after) = around(text, span);
    let above = before.rsplit('\n').skip(1).take_while(|it| it.trim_start().starts_with('#'));
    let comment = after.lines().next().and_then(|it| it.split_once(" #")).map(|it| it.1);
    let piece = text.get(span.clone()).filter(|it| it.len() < NEARBY_TEXT);
    above.chain(comment).chain(piece).any(|it| says_advisory(it) || it.contains("::warning"))
}

/// The same for the comments alone: `allow_failure` and `cargo +nightly` are no remarks.
fn has_remark(text: &str, span: &Span) -> bool {
    is_remarked(text, &(span.start..span.start))
}

/// Whether the file that takes its output is named again. A variable is always there to be used.
fn is_log_used(text: &str, span: &Span) -> bool {
    let after = around(text, span).1;
    let (rest, later) = after.split_once('\n').unwrap_or((after, ""));
    let line = [text.get(span.clone()).unwrap_or_default(), rest].concat();
    let written = line.split_once("| tee").or_else(|| line.split_once('>'));
    let path =
        written.and_then(|it| it.1.split_whitespace().find(|it| !it.starts_with(['-', '>'])));
    match path.and_then(|it| file_names(it).last()) {
        Some(name) => name.contains("SUMMARY") || later.contains(&name),
        None => written.is_none(),
    }
}

fn around<'t>(text: &'t str, span: &Span) -> (&'t str, &'t str) {
    let start = text.floor_char_boundary(span.start.saturating_sub(NEARBY_TEXT));
    let end = text.floor_char_boundary(span.end + NEARBY_TEXT);
    (text.get(start..span.start).unwrap_or_default(), text.get(span.end..end).unwrap_or_default())
}
