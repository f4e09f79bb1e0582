use std::collections::HashSet;

use super::{Example, Finding, Lapse, Rule};
use crate::lint::check::names::{announces_tests, is_check};
use crate::lint::host::Facts;
use crate::lint::host::ci::{TracedJob, TracedStep};
use crate::lint::purpose::{is_experimental, is_no_gate};
use crate::syntax::Span;
use crate::syntax::expression::Function;
use crate::syntax::name::has_word;
use crate::workflow::Setting;

pub static RULE: Rule = Rule {
    id: "continue-on-error",
    is_default: true,
    summary: "a check that may fail, and whose outcome nothing judges",
    explanation: "`continue-on-error: true` keeps the job green when the step fails, and sets \
        the step's `conclusion` to `success`. Only its `outcome` keeps the truth. GitLab's \
        `allow_failure` does the same for a job, also as `exit_codes: 1`, and so does Azure's \
        `continueOnError`. On a whole GitHub job it counts where another job needs that one, or where no \
        other job can turn the workflow red with a check.",
    leaves_alone: "steps that run no check, an expression in place of `true`, an attempt that a strict one follows, an \
        `outcome` or report that is judged or raises an alarm, other `exit_codes`, manual jobs, and names such as experimental or \
        nightly",
    help: "remove it, or fail a later step on `steps.ID.outcome`",
    example: Example {
        file: ".github/workflows/ci.yml",
        faulty: "\
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: cargo test
        continue-on-error: true",
        fixed: "\
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - id: unit
        run: cargo test
        continue-on-error: true
      - if: steps.unit.outcome != 'success'
        run: exit 1",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let workflow = &facts.workflow;
    let jobs = workflow
        .jobs
        .iter()
        .filter(|job| !is_experimental(&job.job.title()) && !has_word(&job.job.title(), "autofix"));
    let steps = jobs.flat_map(|job| {
        let has_lenient = job.steps.iter().any(|it| it.step.may_fail.is_some());
        let strict = job
            .steps
            .iter()
            .filter(|it| has_lenient && it.step.may_fail.is_none() && it.step.condition.is_none());
        let strict: HashSet<_> = strict.flat_map(|it| it.step.lines()).collect();
        let is_repeated =
            move |it: &TracedStep<'_>| it.step.lines().any(|line| strict.contains(line));
        let may_rerun =
            move |it: &TracedStep<'_>| it.step.condition.is_some() && reruns_a_strict_step(it, job);
        job.steps
            .iter()
            .filter(move |step| !is_repeated(step) && !may_rerun(step))
            .filter_map(of_step)
    });
    let needed: HashSet<_> = workflow.jobs.iter().flat_map(|it| &it.job.needs).collect();
    let is_strict = |it: &TracedJob<'_>| {
        it.job.may_fail.is_none() && (it.runs_check() || it.job.calls.is_some())
    };
    let has_strict_job = workflow.jobs.iter().any(is_strict);
    // On GitHub, a job that may fail still shows red beside the others.
    let is_hidden = |it: &&TracedJob<'_>| {
        it.job.may_fail.as_ref().is_some_and(|setting| {
            setting.setting == Setting::AllowFailure
                || !has_strict_job
                || needed.contains(&it.job.key())
        })
    };
    steps.chain(workflow.jobs.iter().filter(is_hidden).filter_map(of_job)).collect()
}

/// Whether it runs only after a step whose failure has made the job red already.
fn reruns_a_strict_step(step: &TracedStep<'_>, job: &TracedJob<'_>) -> bool {
    let Some(condition) = step.step.condition.as_ref().filter(|_| step.step.may_fail.is_some())
    else {
        return false;
    };
    let mut asked = condition
        .expression
        .contexts()
        .filter_map(|it| it.strip_prefix("steps.")?.strip_suffix(".outcome"));
    condition.expression.texts().any(|it| it == "failure")
        && asked.any(|id| {
            job.steps
                .iter()
                .any(|it| it.step.id.eq_ignore_ascii_case(id) && it.step.may_fail.is_none())
        })
}

fn of_job(TracedJob { job, steps, .. }: &TracedJob<'_>) -> Option<Finding> {
    let allowed = job.may_fail.as_ref()?;
    let strict = steps.iter().filter(|it| it.step.may_fail.is_none() && !it.is_outcome_judged);
    let failure =
        strict.filter(|it| !is_no_gate(&it.step.name)).find_map(|it| it.failure.as_ref())?;
    let is_meant = job.is_manual
        || is_experimental(&job.title())
        || is_no_gate(&job.id)
        || (!job.rules.is_empty() && job.rules.iter().all(|rule| is_experimental(rule)));
    let (how, help) = match allowed.setting {
        Setting::AllowFailure => (
            "the pipeline passes without this job",
            "remove it, or narrow it with `allow_failure: exit_codes`",
        ),
        _ => (
            "the workflow passes when this job fails",
            "remove it, or limit it to one leg of a matrix with an expression",
        ),
    };
    (!is_meant).then(|| finding(&failure.check.name, how, &allowed.span, &failure.span).help(help))
}

fn of_step(step: &TracedStep<'_>) -> Option<Finding> {
    let setting = &step.step.may_fail.as_ref()?.span;
    let condition = step.step.condition.as_ref().map_or("", |condition| &condition.text);
    let is_meant = step.is_outcome_judged
        || is_experimental(&step.step.name)
        || is_experimental(condition)
        || is_no_gate(&step.step.name);
    let how = "the step may fail, and nothing judges its `outcome`";
    match &step.failure {
        _ if is_meant => None,
        Some(failure) => Some(finding(&failure.check.name, how, setting, &failure.span)),
        None => is_written_out(step).then(|| {
            let message = format!("a failure of the step `{}` is lost: {how}", step.step.name);
            Finding::new(message, setting.clone(), "this hides the failure")
        }),
    }
}

/// Whether a step is a check of its own making: it is named as one, it can refuse, and it
/// hands no answer to a later step.
fn is_written_out(TracedStep { step, has_check, does_work, .. }: &TracedStep<'_>) -> bool {
    let has = |texts: &[&str]| step.lines().any(|code| texts.iter().any(|it| code.contains(it)));
    is_check(&step.name)
        && !has_check
        && step.id.is_empty()
        && !step.requires(Function::Failure)
        && (has(&["exit 1", "diff --exit-code"])
            || (*does_work
                && step.action().is_none()
                && announces_tests(&step.name)
                && !has(&["||"])))
        && !has(&["GITHUB_ENV"])
}

fn finding(check: &str, how: &str, setting: &Span, run: &Span) -> Finding {
    Finding::new(
        format!("a failure of `{check}` is lost: {how}"),
        setting.clone(),
        "this hides the failure",
    )
    .cause(run.clone(), "of this check")
    .of_check(run, Lapse::Meant)
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_a_workflow() {
        twins(
            &RULE,
            steps,
            &[
                "{uses: golangci/golangci-lint-action@v8, continue-on-error: true}",
                "{id: a, run: tox, continue-on-error: true}\n{if: steps.a.outcome == 'failure', run: tox, continue-on-error: true}",
                "{id: a, run: pytest, continue-on-error: true}\nrun: echo ${{ steps.a.outcome }}",
                "{id: a, run: pytest, continue-on-error: true}\n{if: steps.a.outcome == 'failure', uses: actions/upload-artifact@v4}",
            ],
            &[
                "{run: pre-commit run -a, continue-on-error: true}\nrun: git commit -am tidy",
                "{run: pytest, continue-on-error: true}\nrun: pytest --lf",
                "{run: pytest, continue-on-error: true}\nuses: dorny/test-reporter@v2",
                "{name: Auto-format, run: make check, continue-on-error: true}",
                "{uses: super-linter/super-linter@v8, env: {FIX_CSS: true}, continue-on-error: true}\nrun: git commit -a",
                "{id: a, run: tox, continue-on-error: true}\n{if: steps.a.outcome == 'failure', uses: slackapi/slack-github-action@v2}",
                "{id: a, run: tox}\n{if: always() && steps.a.outcome == 'failure', run: tox -v, continue-on-error: true}",
                "{run: npm ci, continue-on-error: true}",
                "{name: Nightly, run: pytest, continue-on-error: true}",
                "{id: a, run: pytest, continue-on-error: true}\n{env: {A: \"${{ steps.a.outcome }}\"}, run: test $A = success}",
                "{id: a, run: pytest, continue-on-error: true}\n{if: \"contains(steps.*.outcome, 'failure')\", run: exit 1}",
            ],
        );
    }

    #[test]
    fn in_gitlab() {
        twins(
            &RULE,
            file(".gitlab-ci.yml"),
            &[
                "a: {script: pytest, allow_failure: {exit_codes: [1, 5]}}",
                "a: {script: pytest, allow_failure: yes, rules: [if: $A, when: manual]}",
                ".lax: {allow_failure: true}\na: {extends: .lax, script: pytest}",
                "a: {script: pytest, rules: [{if: $A, when: never}, {if: $B, allow_failure: true}]}",
            ],
            &[
                "a: {script: pytest, rules: [{if: $A, allow_failure: true}, {if: $B}]}",
                "a: {script: pytest, allow_failure: true, when: manual}",
                "a: {script: pytest, allow_failure: true, rules: [if: $NIGHTLY]}",
                "a: {script: make docs, allow_failure: true}",
                "a: {script: pytest, allow_failure: {exit_codes: 5}}",
            ],
        );
    }

    #[test]
    fn a_run_that_is_repeated_strictly() {
        twins(
            &RULE,
            steps,
            &["{run: tox -e a, continue-on-error: true}\nrun: tox -e b"],
            &["{run: tox, continue-on-error: true}\nrun: tox"],
        );
    }
}
