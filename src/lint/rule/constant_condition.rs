use super::{Example, Finding, Rule};
use crate::lint::flow::Failure;
use crate::lint::host::Facts;
use crate::workflow::Condition;

pub static RULE: Rule = Rule {
    id: "constant-condition",
    is_default: true,
    summary: "an `if:` that is always true, or `if: false` on a check",
    explanation: "Text outside `${{ }}` makes the whole condition a string, and a string that is \
        not empty is true. The line break that ends a `|` or `>` block is such text. `if: false` skips a check for good, and a skipped check counts as \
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
        let steps = job.steps.iter().map(|step| (&step.step.condition, step.failure.as_ref()));
        steps.chain([(&job.job.condition, job.steps.iter().find_map(|step| step.failure.as_ref()))])
    });
    conditions.filter_map(|(condition, check)| finding(condition.as_ref()?, check)).collect()
}

fn finding(condition: &Condition, failure: Option<&Failure>) -> Option<Finding> {
    let span = condition.span.clone();
    if condition.has_outer_text {
        let message = "this condition is always true: text outside `${{ }}` makes it a string";
        return Some(Finding::new(message, span, "this is never false"));
    }
    if condition.text.contains("${{") && condition.text.ends_with('\n') {
        let message = "this condition is always true: the line break after `}}` makes it a string";
        let help = "leave out `${{ }}`, or start the block with `>-`, which drops the line break";
        return Some(Finding::new(message, span, "this is never false").help(help));
    }
    let Failure { check, span: run } = failure.filter(|_| condition.is(false))?;
    let message = format!(
        "`{}` is switched off by `if: false`, and a skipped check counts as passed",
        check.name
    );
    let finding = Finding::new(message, span, "this is never true");
    Some(
        finding
            .cause(run.clone(), "so this never runs")
            .help("switch the check on again, or remove it"),
    )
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
                r#"{if: "${{ a.b }}\n", run: ls}"#,
                "{if: false, run: pytest}",
                r#"{if: "${{ false }}", run: pytest}"#,
            ],
            &[
                r#"{if: "${{ a.b && c.d }}", run: ls}"#,
                r#"{if: "a.b\n", run: ls}"#,
                "{if: a.b == 1, run: pytest}",
                "{if: false, run: ./deploy.sh}",
            ],
        );
    }
}
