//! A step that plans or judges. Nothing in its copy is kept.

use std::sync::Arc;

use super::execution::Execution;
use super::{answer, start};
use crate::change::Change;
use crate::check::Check;
use crate::config::{GateTable, Role};
use crate::gate::Gate;
use crate::gate::ci::Ci;
use crate::gate::plan::PlanGate;
use crate::gate::review::Review;
use crate::pipeline::record::{Job, Product, Record};
use crate::pipeline::state::State;
use crate::report::codes::gates::NO_DECISION;
use crate::report::codes::pipeline::UNDECIDED;
use crate::report::{Ledger, Untrusted};
use crate::tree::{Git, Untracked};

pub fn judge(execution: &Execution<'_>, state: &State) -> Result<Record, Untrusted> {
    let (context, mut product) = (&execution.context, None);
    let mut report = execution.weigh(|ledger| match &execution.step.role {
        Role::Checks(checks) => run_checks(execution, state, checks, ledger),
        Role::Plan(table) => {
            let answer = answer::obtain(execution, table, ledger)?;
            let plan = PlanGate::weigh(&answer, &context.dir, ledger);
            product = plan.map(|plan| Product::Plan(plan.tasks));
            Ok(())
        }
        Role::Review(table) => {
            Review::weigh(&answer::obtain(execution, table, ledger)?, ledger);
            if ledger.has(&NO_DECISION) {
                ledger.raise(UNDECIDED.because("the reviewer gave no decision"));
            }
            Ok(())
        }
        Role::Ci(table) => {
            table.parsed::<Ci>()?.for_commit(&execution.assignment.head.id).judge(context, ledger)
        }
        role => role.table().map_or(Ok(()), |table| {
            let mut gate = table.gate()?;
            let baselines = state.baselines(execution.assignment.step).into_iter();
            baselines.for_each(|(_, baseline)| gate.hold_against(baseline));
            gate.judge(context, ledger)
        }),
    });
    if let Role::Checks(checks) = &execution.step.role
        && state.tests_the_start(execution.assignment.step)
        && let Some(obstacle) = start::obstacle(execution, checks, &report)?
    {
        report.distrust(obstacle.into());
    }
    execution.judged(report, product)
}

/// The base commit's tests are run once, by a survey, and not again with each try. Protected
/// paths are left to a person.
fn run_checks(
    execution: &Execution<'_>,
    state: &State,
    checks: &[(String, GateTable)],
    ledger: &mut Ledger,
) -> Result<(), Untrusted> {
    let (names, baselines) = match execution.assignment.job {
        Job::Survey => (execution.step.role.test_checks(), Vec::new()),
        _ => (Vec::new(), state.baselines(execution.assignment.step)),
    };
    let mut setup = execution.setup(checks);
    setup.baselines = baselines.into_iter().collect();
    let base = &execution.workspace.begun.base;
    if execution.assignment.tree != base.tree
        && checks.iter().any(|(_, check)| check.can_run_at_base())
    {
        let tree = Git::open(&execution.context)?.working_tree(Untracked::Included)?;
        let differences = tree.changes_since(&base.id)?;
        let change =
            Change::of(&execution.context, tree, &differences, &base.id, "the base commit")?;
        setup.change = change.map(Arc::new);
        setup.base_runs = state.base_runs(execution.assignment.step);
    }
    let check = Check { names, jobs: Some(execution.step.jobs), ..Check::default() };
    check.run(&setup, &execution.context, ledger).map(drop)
}
