use super::{Example, Finding, Rule};
use crate::gate::lint::host::Facts;
use crate::gate::lint::host::github::Entry;

pub static RULE: Rule = Rule {
    id: "constant-condition",
    is_default: true,
    summary: "an `if:` that is always true, or `if: false` on a check",
    explanation: "Text outside `${{ }}` makes the whole condition a string, and a string that is \
        not empty is true. `if: false` skips a check for good, and a skipped check counts as \
        passed.",
    leaves_alone: "one whole expression, with or without braces, and `if: false` on anything but \
        a check",
    help: "write the whole condition as one expression",
    example: Example {
        file: ".github/workflows/ci.yml",
        faulty: "\
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - if: ${{ vars.READY }} == 'yes'
        run: ./release.sh",
        fixed: "\
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - if: vars.READY == 'yes'
        run: ./release.sh",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let conditions = facts.workflow.jobs.iter().flat_map(|job| {
        let steps = job.steps.iter().map(|step| (&step.condition, step.failure.is_some()));
        steps.chain([(&job.condition, job.runs_check())])
    });
    conditions.filter_map(|(condition, is_check)| finding(condition.as_ref()?, is_check)).collect()
}

fn finding(condition: &Entry, is_on_check: bool) -> Option<Finding> {
    let (text, span) = (condition.text.trim(), condition.span.clone());
    let is_one_expression =
        text.starts_with("${{") && text.ends_with("}}") && text.matches("${{").count() == 1;
    if text.contains("${{") && !is_one_expression {
        let message = "this condition is always true: text outside `${{ }}` makes it a string";
        return Some(Finding::new(message, span, "this is never false"));
    }
    let message = "a check is switched off by `if: false`, and a skipped check counts as passed";
    (is_on_check && condition.bare() == "false").then(|| {
        Finding::new(message, span, "this is never true")
            .help("switch the check on again, or remove it")
    })
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn on_a_step() {
        twins(
            &RULE,
            steps,
            &[
                r#"{if: "${{ a.b }} && ${{ c.d }}", run: ls}"#,
                r#"{if: "!${{ a.b }}", run: ls}"#,
                "{if: false, run: pytest}",
                r#"{if: "${{ false }}", run: pytest}"#,
            ],
            &[
                r#"{if: "${{ a.b && c.d }}", run: ls}"#,
                "{if: a.b == 1, run: pytest}",
                "{if: false, run: ./deploy.sh}",
            ],
        );
    }
}
