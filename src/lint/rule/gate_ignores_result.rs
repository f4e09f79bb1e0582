use super::gates::{
    compares_with, gates, judges, only_fails, premise, runs_after_failure, upstream,
};
use super::trial;
use super::{Example, Finding, Premise, Rule};
use crate::lint::host::Facts;
use crate::lint::host::ci::{TracedJob, TracedStep, TracedWorkflow};
use crate::report::words::listed;
use crate::syntax::expression::Function;
use crate::syntax::name::has_word;

pub static RULE: Rule = Rule {
    id: "gate-ignores-result",
    is_default: true,
    summary: "a final job that always runs, and does not judge each job it needs",
    explanation: "With `if: always()`, a job runs and succeeds whatever became of its `needs`, \
        unless one of its steps looks. Printing a result is not judging it. The job is tried \
        against each job that it needs failing, being cancelled (as by a time-out), and being \
        skipped because another has failed.",
    leaves_alone: "`needs.*.result`, `toJSON(needs)` that is given to a program or action, a job \
        that runs only to fail, and jobs that report, notify or tear down",
    help: "fail it unless each job that it needs succeeded, as `truegreen gate needs` does",
    example: Example {
        file: ".github/workflows/ci.yml",
        faulty: r#"on: pull_request
jobs:
  unit:
    runs-on: ubuntu-latest
    steps:
      - run: make test
  required:
    needs: [unit]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - run: echo "${{ needs.unit.result }}""#,
        fixed: r#"on: pull_request
jobs:
  unit:
    runs-on: ubuntu-latest
    steps:
      - run: make test
  required:
    needs: [unit]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - run: test "${{ needs.unit.result }}" = success"#,
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let running = gates(&facts.workflow)
        .into_iter()
        .filter(|gate| runs_after_failure(gate) && !only_fails(gate));
    running
        .filter_map(|gate| {
            finding(&facts.workflow, gate).or_else(|| of_trial(&facts.workflow, gate))
        })
        .collect()
}

fn of_trial(workflow: &TracedWorkflow<'_>, gate: &TracedJob<'_>) -> Option<Finding> {
    // One that announces a failure runs only then.
    let condition =
        gate.job.condition.as_ref().filter(|it| !it.expression.calls(Function::Failure))?;
    let message =
        format!("`{}` passes when {}", gate.job.id, trial::missed_mishap(workflow, gate)?);
    Some(
        Finding::new(message, gate.job.span.clone(), "no step here fails then")
            .cause(condition.span.clone(), "it runs all the same")
            .given(if is_summary(gate) { Premise::Unmet } else { premise(gate) }),
    )
}

fn is_summary(gate: &TracedJob<'_>) -> bool {
    has_word(&gate.job.title(), "summary summarize report")
}

fn finding(workflow: &TracedWorkflow<'_>, gate: &TracedJob<'_>) -> Option<Finding> {
    let condition = gate.job.condition.as_ref()?;
    // It announces a failure, and is no required check.
    if has_word(&gate.job.title(), "failed failure")
        && condition.expression.calls(Function::Failure)
    {
        return None;
    }
    // Where success is required of a job, a failure of what that one needs shows as a skip.
    let requires_success = compares_with(gate, &["success", "skipped"]);
    let judged = gate.job.needs.iter().filter(|need| requires_success && judges(gate, need));
    let mut implied = upstream(workflow, judged.cloned());
    // A summary also waits for the jobs that only make something for it to show.
    let has_nothing_to_lose = |it: &&TracedJob<'_>| {
        it.is_stand_in()
            || it.job.may_fail.is_some()
            || (is_summary(gate) && it.job.calls.is_none() && !it.runs_check())
    };
    implied.extend(workflow.jobs.iter().filter(has_nothing_to_lose).map(|it| it.job.key()));
    // With no outputs from a job that its own `if` asks, it has nothing to stand for.
    let asked = condition
        .expression
        .contexts()
        .filter_map(|it| it.strip_prefix("needs.")?.split_once(".outputs"));
    implied.extend(asked.map(|it| it.0.to_owned()));
    let ignored: Vec<_> = gate
        .job
        .needs
        .iter()
        .filter(|need| !judges(gate, need) && !implied.contains(*need))
        .collect();
    if ignored.is_empty() {
        return None;
    }
    // It may rightly wait for a job that uploads or announces, and not mind how that ends.
    let is_strict = |it: &TracedStep<'_>| it.failure.is_some() && it.step.may_fail.is_none();
    let checking =
        workflow.jobs.iter().filter(|it| it.steps.iter().any(is_strict) || it.job.calls.is_some());
    let checking = upstream(workflow, checking.map(|it| it.job.key()));
    let loses_check =
        ignored.len() == gate.job.needs.len() || ignored.iter().any(|it| checking.contains(*it));
    let ignored = listed(ignored.iter().map(|need| format!("`{need}`")));
    let message = format!("`{}` passes whatever the result of {ignored} is", gate.job.id);
    Some(
        Finding::new(message, gate.job.span.clone(), "no step here fails on that result")
            .cause(condition.span.clone(), "it runs after a failure too")
            .given(if loses_check { premise(gate) } else { Premise::Unmet }),
    )
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn among_jobs() {
        twins(
            &RULE,
            |steps| jobs(&format!("done: {{needs: unit, if: '!cancelled()', steps: [{steps}]}}")),
            &[
                r#"run: "echo '${{ toJSON(needs) }}'""#,
                "{if: needs.unit.result == 'failure', run: echo bad}",
                "{if: failure(), run: exit 1}",
                r#"{if: "contains(needs.*.result, 'failure')", run: exit 1}"#,
                r#"run: "if [[ ${{ needs.unit.result }} == failure ]]; then exit 1; fi""#,
            ],
            &[
                r#"{if: "contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')", run: exit 1}"#,
                r#"run: "case ${{ needs.unit.result }} in success|skipped) ;; *) exit 1;; esac""#,
                r#"{uses: re-actors/alls-green@v1, with: {jobs: "${{ toJSON(needs) }}"}}"#,
                r#"{env: {NEEDS: "${{ toJSON(needs) }}"}, run: truegreen gate needs}"#,
                r#"run: "for r in ${{ join(needs.*.result, ' ') }}; do [ $r = success ] || exit 1; done""#,
                "run: exit 1",
                r#"{env: {A: "${{ needs.unit.result }}"}, run: "n=A; [ ${!n} = success ]"}"#,
            ],
        );
    }

    #[test]
    fn a_skip_that_a_failure_causes() {
        let test = "{if: \"contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')\", run: exit 1}";
        twins(
            &RULE,
            |needs| {
                jobs(&format!(
                    "b: {{needs: unit, steps: [run: tox]}}\ndone: {{needs: {needs}, if: always(), steps: [{test}]}}"
                ))
            },
            &["b"],
            &["[unit, b]"],
        );
    }

    #[test]
    fn a_job_with_another_purpose() {
        twins(
            &RULE,
            jobs,
            &[
                "b: {steps: [run: tox]}\nsummary: {needs: [unit, b], if: always(), steps: [run: \"test ${{ needs.b.result }} = success\"]}",
            ],
            &[
                "alert: {needs: unit, if: always(), steps: [{if: needs.unit.result == 'failure', uses: slackapi/slack-github-action@v2}]}",
                "last: {needs: unit, if: always(), steps: [run: npm run test]}",
            ],
        );
    }

    #[test]
    fn a_need_that_cannot_fail() {
        twins(
            &RULE,
            |step| {
                jobs(&format!(
                    "b: {{steps: [run: {step}]}}\ndone: {{needs: b, if: always(), steps: [run: echo]}}"
                ))
            },
            &["test -e a"],
            &["echo nothing to do"],
        );
    }

    #[test]
    fn a_need_of_a_job_that_must_succeed() {
        twins(
            &RULE,
            |test| {
                jobs(&format!(
                    "b: {{needs: unit, steps: [run: tox]}}\ndone: {{needs: [unit, b], if: always(), steps: [{{env: {{OK: \"${{{{ needs.b.result {test} }}}}\"}}, run: test $OK = true}}]}}"
                ))
            },
            &["!= 'failure'"],
            &["== 'success'"],
        );
    }
}
