//! A `commit`, `merged` or `deployed` step. The command and the look are apart, so that the look
//! can be taken again alone.

use std::ffi::OsString;

use super::execution::Execution;
use crate::config::{GateTable, Role};
use crate::gate::Gate;
use crate::gate::action::Action;
use crate::gate::commit::Commit;
use crate::gate::deployed::Deployed;
use crate::gate::merged::Merged;
use crate::pipeline::record::{Job, Product, Record};
use crate::pipeline::workspace::Liveness;
use crate::process::Context;
use crate::report::codes::pipeline::OTHER_TREE;
use crate::report::words::listed;
use crate::report::{Item, Ledger, Report, Status, Untrusted, Verdict};
use crate::tree::{Git, Remote, abbreviated};

pub fn deliver(execution: &Execution<'_>) -> Result<Record, Untrusted> {
    let mut report = execution.weigh(|ledger| {
        let succeeded = run_command(execution, ledger)?;
        let commit = Some(execution.assignment.head.id.clone());
        match &execution.step.role {
            Role::Commit(table) => look_at_commit(execution, table, ledger),
            Role::Merge(table) => Merged { commit, command: Vec::new(), ..table.parsed()? }
                .judge(&execution.context, ledger),
            Role::Deploy(table) => {
                let gate: Deployed = table.parsed()?;
                // After a failure nothing is on its way.
                let wait = gate.wait.filter(|_| succeeded);
                Deployed { commit, wait, command: Vec::new(), ..gate }
                    .judge(&execution.context, ledger)
            }
            _ => Ok(()),
        }
    });
    let product = import_commit(execution, &mut report).unwrap_or_else(|doubt| {
        report.distrust(doubt);
        None
    });
    execution.judged(report, product)
}

/// Says whether it exited 0, or did not have to run.
fn run_command(execution: &Execution<'_>, ledger: &mut Ledger) -> Result<bool, Untrusted> {
    let script = execution.step.command().filter(|_| execution.assignment.job == Job::Step);
    let words: Vec<OsString> =
        script.iter().flat_map(|it| ["sh", "-c", it]).map(Into::into).collect();
    let Some(action) = Action::new(&words, Some(execution.step.time_limit())) else {
        return Ok(true);
    };
    let home = &execution.workspace.home;
    let launcher = Liveness::of(home).launcher(Some(&home.log(execution.assignment.attempt)));
    action.perform(&Context { launcher, ..execution.context.clone() }, ledger)
}

fn look_at_commit(
    execution: &Execution<'_>,
    table: &GateTable,
    ledger: &mut Ledger,
) -> Result<(), Untrusted> {
    let (head, judged) = (&execution.assignment.head.id, &execution.assignment.tree);
    let gate = Commit { since: Some(head.clone()), command: Vec::new(), ..table.parsed()? };
    gate.judge(&execution.context, ledger)?;
    let is_new = ledger.subject.commit.as_ref() != Some(head);
    let Some(made) = ledger.subject.tree.clone().filter(|_| is_new) else { return Ok(()) };
    if made == *judged {
        ledger.record(Item::new("tree", Status::Passed).detail("it is the tree that was judged"));
        return Ok(());
    }
    let differences = Git::open(&execution.context)?.differences(judged, &made)?;
    let paths = listed(differences.iter().map(|difference| difference.path.display()));
    let why = format!("the commit differs from the tree that was judged in {paths}");
    ledger.record(Item::new("tree", Status::Failed).detail(&why));
    ledger.raise(OTHER_TREE.because(why));
    Ok(())
}

/// Brings the commit of a green step out of its copy, which is about to go.
fn import_commit(
    execution: &Execution<'_>,
    report: &mut Report,
) -> Result<Option<Product>, Untrusted> {
    let (workspace, copy) = (execution.workspace, &execution.copy.top);
    let commit = report.subject().commit.clone().filter(|_| report.verdict() == Verdict::Green);
    match (commit, &execution.step.role) {
        (Some(commit), Role::Commit(_)) => {
            let commit = workspace.store.import(copy, &commit)?;
            workspace.store.publish(&workspace.user_git(), &commit.id, &workspace.home.branch())?;
            Ok(Some(Product::Committed(commit)))
        }
        (Some(commit), Role::Merge(table)) => {
            if !table.has("into") {
                let git = Git::open(&execution.context)?;
                Remote { git: &git, name: "origin".to_owned() }.fetch(&[&commit])?;
            }
            let landed = workspace.store.import(copy, &commit)?;
            if landed.tree != execution.assignment.tree {
                report.note(format!(
                    "the target had moved, so {} is not the tree that was judged; a `ci` step after \
                     this one judges what landed",
                    abbreviated(&landed.id)
                ));
            }
            Ok(Some(Product::Landed(landed)))
        }
        _ => Ok(None),
    }
}
