use super::gates::{compares_with, gates, only_fails, runs_after_failure};
use super::{Example, Finding, Rule};
use crate::lint::host::Facts;
use crate::lint::host::ci::TracedJob;

pub static RULE: Rule = Rule {
    id: "gate-accepts-skip",
    is_default: false,
    summary: "a final job that rejects only `failure`",
    explanation: "A job that was skipped has not passed either, but a final job that looks only \
        for `failure` lets it through. Path filters make some skips legitimate.",
    leaves_alone: "a final job that requires `success`, or that names `skipped`",
    help: "require `success`; `truegreen gate needs --when` accepts just the skips that a path \
        filter asked for",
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
    if: always()
    runs-on: ubuntu-latest
    steps:
      - if: needs.unit.result == 'failure' || needs.unit.result == 'cancelled'
        run: exit 1",
        fixed: "\
on: pull_request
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
      - if: needs.unit.result != 'success'
        run: exit 1",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let lenient = gates(&facts.workflow).into_iter().filter(|gate| rejects_only_failure(gate));
    let findings = lenient.map(|gate| {
        let message = format!("`{}` passes when a job that it needs was skipped", gate.job.id);
        Finding::new(message, gate.job.span.clone(), "this looks only for `failure`")
    });
    findings.collect()
}

fn rejects_only_failure(gate: &TracedJob<'_>) -> bool {
    let condition = gate.job.condition.as_ref().filter(|_| only_fails(gate));
    let names = |results: &[&str]| {
        condition.is_some_and(|it| results.iter().any(|result| it.text.contains(result)))
            || compares_with(gate, results)
    };
    runs_after_failure(gate) && names(&["failure"]) && !names(&["success", "skipped"])
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn among_jobs() {
        twins(
            &RULE,
            |test| {
                jobs(&format!(
                    "done: {{needs: unit, if: always(), steps: [{{if: \"{test}\", run: exit 1}}]}}"
                ))
            },
            &["contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')"],
            &[
                "contains(needs.*.result, 'failure') || needs.unit.result == 'cancelled' || contains(needs.*.result, 'skipped')",
            ],
        );
    }
}
