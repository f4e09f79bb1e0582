use super::{Example, Finding, Lapse, Premise, Rule};
use crate::lint::flow::Failure;
use crate::lint::host::Facts;
use crate::lint::host::ci::TracedJob;
use crate::syntax::expression::{Expression, Value};
use crate::workflow::Condition;

pub static RULE: Rule = Rule {
    id: "constant-condition",
    is_default: true,
    summary: "an `if:` that is always true, or one on a check that is never true",
    explanation: "Text outside `${{ }}` makes the whole condition a string, and a string that is \
        not empty is true. The line break that ends a `|` or `>` block is such text. `if: false` skips a check for good, as does \
        a condition that no trigger or leg of the matrix meets, and a skipped check counts as \
        passed. A condition that is always true is `failed` if it asks for a result, and else `suspect`.",
    leaves_alone: "one whole expression, with or without braces, a false condition on anything but a check, \
        and a check that another step of the job runs",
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
        let own = (&job.job.condition, job.steps.iter().find_map(|step| step.failure.as_ref()));
        steps.chain([own]).map(move |(condition, check)| (job, condition, check))
    });
    let constant =
        conditions.filter_map(|(job, condition, check)| finding(job, condition.as_ref()?, check));
    constant
        .chain(facts.workflow.jobs.iter().flat_map(|job| unmet(job, facts.workflow.events)))
        .collect()
}

/// The checks of a job whose condition is false for every trigger and every leg.
fn unmet(job: &TracedJob<'_>, events: &[String]) -> Vec<Finding> {
    // A called workflow has the event of its caller.
    let are_known = !events.is_empty() && events.iter().all(|it| it != "workflow_call");
    let events: Vec<_> =
        if are_known { events.iter().take(64).map(Some).collect() } else { vec![None] };
    let legs = job.job.legs.as_ref().map_or(vec![None], |legs| legs.iter().map(Some).collect());
    let is_unmet = |condition: &&Condition| {
        let mut cases = events.iter().flat_map(|event| legs.iter().map(move |leg| (*event, *leg)));
        let is_about_them = |it: &str| it == "github.event_name" || it.starts_with("matrix.");
        condition.expression.contexts().any(is_about_them)
            && cases.all(|(event, leg)| {
                let known = |part: &Expression| match part {
                    Expression::Context(path) if path == "github.event_name" => {
                        Some(Value::String(event?.clone()))
                    }
                    Expression::Context(path) => leg?.value(path.strip_prefix("matrix.")?),
                    _ => None,
                };
                condition.expression.holds(&known) == Some(false)
            })
    };
    let finding = |condition: &Condition, Failure { check, span }: &Failure| {
        let message = format!(
            "`{}` never runs: no trigger and no leg of the matrix meets its condition",
            check.name
        );
        Finding::new(message, condition.span.clone(), "this is never true")
            .cause(span.clone(), "so this never runs")
            .of_check(span, Lapse::Meant)
            .help("make the condition fit the triggers and the matrix, or remove the check")
    };
    let checks =
        job.steps.iter().filter_map(|it| Some((it.step.condition.as_ref(), it.failure.as_ref()?)));
    if let Some(condition) = job.job.condition.as_ref().filter(is_unmet) {
        return checks.take(1).map(|(_, failure)| finding(condition, failure)).collect();
    }
    let (dead, live): (Vec<_>, Vec<_>) =
        checks.partition(|(condition, _)| condition.filter(is_unmet).is_some());
    let dead = dead
        .into_iter()
        .filter(|(_, failure)| live.iter().all(|it| it.1.check.name != failure.check.name));
    dead.filter_map(|(condition, failure)| Some(finding(condition?, failure))).collect()
}

/// Whether a condition is looked at after a failure. Otherwise that has skipped its step anyway.
fn outlives_a_failure(job: &TracedJob<'_>, condition: &Condition) -> bool {
    let asks_for_status = |it: &Condition| {
        ["always(", "cancelled(", "failure(", "success("].iter().any(|call| it.text.contains(call))
    };
    asks_for_status(condition)
        || job.job.condition.as_ref().is_some_and(asks_for_status)
        || job.steps.iter().any(|it| it.step.may_fail.is_some())
}

fn finding(
    job: &TracedJob<'_>,
    condition: &Condition,
    failure: Option<&Failure>,
) -> Option<Finding> {
    let span = condition.span.clone();
    // Any other condition that always holds runs too much, and loses no failure.
    let asks = |word| condition.text.contains(word);
    let premise = match [".result", ".outcome", ".conclusion", "success("].into_iter().any(asks) {
        true if outlives_a_failure(job, condition) => Premise::None,
        _ => Premise::Unmet,
    };
    if condition.has_outer_text {
        let message = "this condition is always true: text outside `${{ }}` makes it a string";
        return Some(Finding::new(message, span, "this is never false").given(premise));
    }
    if condition.text.contains("${{") && condition.text.ends_with('\n') {
        let message = "this condition is always true: the line break after `}}` makes it a string";
        let help = "leave out `${{ }}`, or start the block with `>-`, which drops the line break";
        return Some(Finding::new(message, span, "this is never false").help(help).given(premise));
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
            .of_check(run, Lapse::Meant)
            .help("switch the check on again, or remove it"),
    )
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn against_the_triggers_and_the_matrix() {
        let matrix = "{os: [a, b], v: [3.10, '4'], exclude: [{os: b, v: '4'}], include: [{os: a, new: true}, {os: c}]}";
        twins(
            &RULE,
            |test| {
                jobs(&format!(
                    "a: {{strategy: {{matrix: {matrix}}}, steps: [{{if: \"{test}\", run: mypy}}]}}"
                ))
            },
            &[
                "matrix.os == 'd'",
                "matrix.os == 'b' && matrix.v == 4",
                "matrix.os == 'b' && matrix.new",
                "matrix.gone",
                "github.event_name == 'push'",
            ],
            &[
                "matrix.os == 'C'",
                "matrix.v == '3.1'",
                "matrix.new",
                "matrix.gone || vars.A",
                "github.event_name != 'push'",
            ],
        );
    }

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
