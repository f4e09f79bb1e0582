//! A step that plans or judges. Nothing in its copy is kept.

use std::sync::Arc;

use super::execution::Execution;
use super::{answer, start};
use crate::change::Change;
use crate::gate::plan::PlanGate;
use crate::gate::review::Review;
use crate::gate::{Past, Purpose};
use crate::pipeline::record::{Job, Product, Record};
use crate::pipeline::state::State;
use crate::report::codes::gates::NO_DECISION;
use crate::report::codes::pipeline::UNDECIDED;
use crate::report::{Ledger, Untrusted};
use crate::tree::{Git, Untracked};

pub fn judge(execution: &Execution<'_>, state: &State) -> Result<Record, Untrusted> {
    let (context, mut product) = (&execution.context, None);
    let mut report = execution.weigh(|ledger| match execution.step.purpose {
        Purpose::Checks => run_checks(execution, state, ledger),
        Purpose::Plan => {
            let answer = answer::obtain(execution, ledger)?;
            let plan = PlanGate::weigh(&answer, &context.dir, ledger);
            product = plan.map(|plan| Product::Plan(plan.tasks));
            Ok(())
        }
        Purpose::Review => {
            Review::weigh(&answer::obtain(execution, ledger)?, ledger);
            if ledger.has(&NO_DECISION) {
                ledger.raise(UNDECIDED.because("the reviewer gave no decision"));
            }
            Ok(())
        }
        Purpose::Ci => {
            let table = execution.step.table()?.with("ref", &execution.assignment.head.id);
            table.gate()?.judge(context, ledger)
        }
        _ => {
            let mut gate = execution.step.table()?.gate()?;
            let baseline = state.baselines(execution.assignment.step).pop().map(|(_, it)| it);
            gate.hold_against(Past { baseline, change: None });
            gate.judge(context, ledger)
        }
    });
    if state.tests_the_start(execution.assignment.step)
        && let Some(obstacle) = start::obstacle(execution, &report)?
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
    ledger: &mut Ledger,
) -> Result<(), Untrusted> {
    let (names, baselines) = match execution.assignment.job {
        Job::Survey => (execution.step.test_checks(), Vec::new()),
        _ => (Vec::new(), state.baselines(execution.assignment.step)),
    };
    let mut setup = execution.setup();
    setup.baselines = baselines.into_iter().collect();
    let base = &execution.workspace.begun.base;
    if execution.assignment.tree != base.tree
        && execution.step.gates().any(|(_, check)| check.can_run_at_base())
    {
        let tree = Git::open(&execution.context)?.working_tree(Untracked::Included)?;
        let differences = tree.changes_since(&base.id)?;
        let change =
            Change::of(&execution.context, tree, &differences, &base.id, "the base commit")?;
        setup.change = change.map(Arc::new);
        setup.base_runs = state.base_runs(execution.assignment.step);
    }
    execution.run_checks(&setup, names, ledger)
}
