use super::gates::{gates, upstream};
use super::{Example, Finding, Rule};
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "gate-omits-job",
    is_default: false,
    summary: "a check job that the final job does not need",
    explanation: "If only the final job is a required check, a job that it does not need cannot \
        block a merge. Large projects leave many out on purpose.",
    leaves_alone: "jobs that are needed through another, and jobs that run no check",
    help: "add it to the `needs` of the final job",
    example: Example {
        file: ".github/workflows/ci.yml",
        faulty: "\
on: pull_request
jobs:
  unit:
    runs-on: ubuntu-latest
    steps:
      - run: make test
  style:
    runs-on: ubuntu-latest
    steps:
      - run: make lint
  required:
    needs: [unit]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - run: truegreen gate needs
        env:
          NEEDS: ${{ toJSON(needs) }}",
        fixed: "\
on: pull_request
jobs:
  unit:
    runs-on: ubuntu-latest
    steps:
      - run: make test
  style:
    runs-on: ubuntu-latest
    steps:
      - run: make lint
  required:
    needs: [unit, style]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - run: truegreen gate needs
        env:
          NEEDS: ${{ toJSON(needs) }}",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let gates = gates(&facts.workflow);
    let Some(gate) = gates.first() else { return Vec::new() };
    let covered = upstream(&facts.workflow, gates.iter().map(|gate| gate.job.key()));
    let omitted = facts
        .workflow
        .jobs
        .iter()
        .filter(|job| job.runs_check() && !covered.contains(&job.job.key()));
    let findings = omitted.map(|job| {
        let message = format!(
            "`{}` passes when `{}` fails, because it does not need that job",
            gate.job.id, job.job.id
        );
        Finding::new(message, job.job.span.clone(), "this runs a check")
            .cause(gate.job.span.clone(), "this does not need it")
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
            |job| jobs(&format!("{job}\ndone: {{needs: b, if: failure(), steps: [run: exit 1]}}")),
            &["b: {steps: [run: tox]}"],
            &["b: {needs: unit, steps: [run: tox]}"],
        );
    }
}
