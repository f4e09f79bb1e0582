use super::gates::{gates, premise, runs_after_failure};
use super::{Example, Finding, Rule};
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "gate-skipped",
    is_default: true,
    summary: "a final job that is skipped when a job it needs fails",
    explanation: "A job with `needs` is skipped when one of them fails, and branch protection \
        counts a skipped check as passed. So a job that is there to stand for the others lets \
        the merge through just when it should not.",
    leaves_alone: "a barrier that other jobs of the pull request need, jobs that do work of their own or only read \
        outputs, and jobs that deploy, release or notify",
    help: "give it `if: always()`, and fail it unless each job that it needs succeeded, as \
        `truegreen gate needs` does",
    example: Example {
        file: ".github/workflows/ci.yml",
        faulty: "\
on: pull_request
jobs:
  unit:
    runs-on: ubuntu-latest
    steps:
      - run: make test
  required:
    needs: [unit]
    runs-on: ubuntu-latest
    steps:
      - run: echo ok",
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
    let (running, skipped): (Vec<_>, Vec<_>) =
        gates(&facts.workflow).into_iter().partition(|gate| runs_after_failure(gate));
    // One job for success and one for failure, under one name, are a gate together.
    let alone = skipped.into_iter().filter(|gate| {
        !running.iter().any(|twin| twin.job.name == gate.job.name && !gate.job.name.is_empty())
    });
    let findings = alone.map(|gate| {
        let message = format!(
            "`{}` is skipped when a job that it needs fails, and a skipped check counts as passed",
            gate.job.id
        );
        Finding::new(message, gate.job.span.clone(), "this has no `if: always()`")
            .given(premise(gate))
    });
    findings.collect()
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn among_jobs() {
        twins(
            &RULE,
            jobs,
            &[
                "done: {needs: unit, if: success(), steps: [run: exit 0]}",
                "passed: {needs: unit, steps: [run: exit 0]}\nship: {needs: passed, if: github.ref == 'a', steps: [run: ./ship]}",
                r#"done: {needs: unit, if: "always() && !contains(needs.*.result, 'failure')", steps: [run: exit 0]}"#,
                r#"done: {needs: unit, steps: [run: "test ${{ needs.unit.result }} = success"]}"#,
            ],
            &[
                "notify: {needs: unit, steps: [run: echo ok]}",
                "image: {needs: unit, steps: [run: docker build .]}",
                "tag: {needs: unit, steps: [run: \"echo ${{ needs.unit.outputs.tag }}\"]}",
                "docs: {steps: [run: echo no code]}\ndone: {needs: docs, steps: [run: echo ok]}",
                "call: {needs: unit, uses: ./other.yml}",
                "done: {needs: unit, if: github.event_name == 'push', steps: [run: echo ok]}",
                "good: {name: CI, needs: unit, steps: [run: exit 0]}\nbad: {name: CI, needs: unit, if: failure(), steps: [run: exit 1]}",
            ],
        );
    }

    #[test]
    fn outside_pull_requests() {
        twins(
            &RULE,
            file(WORKFLOW),
            &[],
            &["on: push\njobs: {a: {steps: [run: tox]}, done: {needs: a, steps: [run: echo ok]}}"],
        );
    }

    #[test]
    fn a_pair_of_jobs_under_two_names() {
        twins(
            &RULE,
            jobs,
            &[
                "passed: {needs: unit, if: \"!cancelled() && !failure()\", steps: [run: echo]}\nfailed: {needs: unit, if: failure(), steps: [run: echo]}",
            ],
            &[],
        );
    }
}
