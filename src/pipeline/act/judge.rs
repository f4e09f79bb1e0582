//! A step that plans or judges. Nothing in its copy is kept.

use super::stage::Stage;
use crate::check::{Check, Setup};
use crate::config::{Config, GateTable, Role};
use crate::gate::Gate;
use crate::gate::ci::Ci;
use crate::gate::plan::PlanGate;
use crate::pipeline::record::{Gain, Job, Record, Task};
use crate::pipeline::state::State;
use crate::plan;
use crate::report::{Ledger, Untrusted};

pub fn judge(stage: &Stage<'_>, state: &State) -> Result<Record, Untrusted> {
    let (context, mut gain) = (&stage.context, None);
    let report = stage.weigh(|ledger| match &stage.step.role {
        Role::Checks(checks) => run_checks(stage, state, checks, ledger),
        Role::Plan(table) => {
            let answer = table.parsed::<PlanGate>()?.answer(context, ledger)?;
            let task =
                |plan::Task { id, prompt, needs, files, .. }| Task { id, prompt, needs, files };
            let plan = PlanGate::weigh(&answer, &context.dir, ledger);
            gain = plan.map(|plan| Gain::Plan(plan.tasks.into_iter().map(task).collect()));
            Ok(())
        }
        Role::Ci(table) => {
            table.parsed::<Ci>()?.for_commit(&stage.order.head.id).judge(context, ledger)
        }
        role => role.table().map_or(Ok(()), |table| {
            let mut gate = table.gate()?;
            let baselines = state.baselines(stage.order.step).into_iter();
            baselines.for_each(|(_, baseline)| gate.hold_against(baseline));
            gate.judge(context, ledger)
        }),
    });
    stage.judged(report, gain)
}

/// The base commit's tests are run once, by a survey, and not again with each try. Protected
/// paths are left to a person.
fn run_checks(
    stage: &Stage<'_>,
    state: &State,
    checks: &[(String, GateTable)],
    ledger: &mut Ledger,
) -> Result<(), Untrusted> {
    let (names, baselines) = match stage.order.job {
        Job::Survey => (state.unsurveyed(stage.order.step), Vec::new()),
        _ => (Vec::new(), state.baselines(stage.order.step)),
    };
    // Only all the checks together are the whole suite.
    let census = stage.site.config.census && checks.len() == stage.site.config.checks.len();
    let setup = Setup {
        config: Config { checks: checks.to_vec(), census, ..stage.site.config.clone() },
        folder: stage.copy.dir.clone(),
        base: None,
        baselines: baselines.into_iter().collect(),
    };
    let is_confined = stage.order.job == Job::Survey && !stage.site.config.pipeline.sandbox;
    let check = Check { names, is_confined, jobs: Some(stage.step.jobs), ..Check::default() };
    check.run(&setup, &stage.context, ledger).map(drop)
}
