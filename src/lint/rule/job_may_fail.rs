use super::{Example, Finding, Rule};
use crate::lint::host::Facts;
use crate::workflow::Setting;

pub static RULE: Rule = Rule {
    id: "job-may-fail",
    is_default: false,
    summary: "`continue-on-error: true` on a whole job",
    explanation: "The workflow passes although the job failed, and jobs that need it see a \
        success. This is common and mostly deliberate, and the job itself still shows red.",
    leaves_alone: "an expression in place of `true`",
    help: "remove it, or limit it to one leg of a matrix with an expression",
    example: Example {
        file: ".github/workflows/ci.yml",
        faulty: "\
jobs:
  style:
    runs-on: ubuntu-latest
    steps:
      - run: make lint
  test:
    runs-on: ubuntu-latest
    continue-on-error: true
    steps:
      - run: make test",
        fixed: "\
jobs:
  style:
    runs-on: ubuntu-latest
    steps:
      - run: make lint
  test:
    runs-on: ubuntu-latest
    steps:
      - run: make test",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let findings = facts.workflow.jobs.iter().filter_map(|job| {
        let message = format!("the workflow passes when `{}` fails", job.job.id);
        let may_fail =
            job.job.may_fail.clone().filter(|it| it.setting == Setting::ContinueOnError)?;
        Some(Finding::new(message, may_fail.span, "this hides the failure"))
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
            &["a: {continue-on-error: true, steps: [run: tox]}"],
            &[
                r#"a: {continue-on-error: "${{ matrix.new }}", steps: [run: tox]}"#,
                "a: {continue-on-error: false, steps: [run: tox]}",
            ],
        );
    }
}
