//! A `commit`, `merged` or `deployed` step. The command and the look are apart, so that the look
//! can be taken again alone.

use std::ffi::OsString;

use super::execution::{Assignment, Execution};
use crate::check::status_of;
use crate::gate::Purpose;
use crate::gate::action::Action;
use crate::pipeline::record::{self, Job, Product, Record};
use crate::pipeline::relay::Relay;
use crate::pipeline::run_folder::failed;
use crate::pipeline::state::State;
use crate::pipeline::workspace::{Liveness, make_fifo};
use crate::process::Context;
use crate::report::codes::pipeline::OTHER_TREE;
use crate::report::words::listed;
use crate::report::{Item, Ledger, Report, Status, Untrusted, Verdict};
use crate::tree::{Git, Remote, abbreviated};

pub fn deliver(execution: &Execution<'_>, state: &State) -> Result<Record, Untrusted> {
    let mut report = execution.weigh(|ledger| {
        let succeeded = run_command(execution, ledger)?;
        let (step, head) = (execution.step, &execution.assignment.head.id);
        let is_commit = step.purpose == Purpose::Commit;
        let look = step.table()?.without("command");
        let look = look.with(if is_commit { "since" } else { "commit" }, head);
        // After a failure nothing is on its way.
        let look = if succeeded { look } else { look.without("wait") };
        look.gate()?.judge(&execution.context, ledger)?;
        if is_commit { compare_trees(execution, ledger) } else { Ok(()) }
    });
    let product = import_commit(execution, &report).unwrap_or_else(|doubt| {
        report.distrust(doubt);
        None
    });
    if let Some(Product::Landed(landed)) = &product
        && landed.tree != execution.assignment.tree
    {
        report = test_what_landed(execution, state, landed, &report);
    }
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
    let fifo = execution.copy.root.join("output");
    make_fifo(&execution.workspace.context, &fifo)?;
    let relay = Relay::start(&fifo, &execution.log_path()).map_err(|it| failed(&fifo, &it))?;
    let launcher = Liveness::of(&execution.workspace.home).launcher(Some(&fifo));
    let performed = action.perform(&Context { launcher, ..execution.context.clone() }, ledger);
    relay.finish();
    performed
}

fn compare_trees(execution: &Execution<'_>, ledger: &mut Ledger) -> Result<(), Untrusted> {
    let (head, judged) = (&execution.assignment.head.id, &execution.assignment.tree);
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
fn import_commit(execution: &Execution<'_>, report: &Report) -> Result<Option<Product>, Untrusted> {
    let (workspace, copy) = (execution.workspace, &execution.copy.top);
    let commit = report.subject().commit.clone().filter(|_| report.verdict() == Verdict::Green);
    match (commit, execution.step.purpose) {
        (Some(commit), Purpose::Commit) => {
            let commit = workspace.store.import(copy, &commit)?;
            workspace.store.publish(&workspace.user_git(), &commit.id, &workspace.home.branch())?;
            Ok(Some(Product::Committed(commit)))
        }
        (Some(commit), Purpose::Merge) => {
            if !execution.step.table()?.has("into") {
                let git = Git::open(&execution.context)?;
                Remote { git: &git, name: "origin".to_owned() }.fetch(&[&commit])?;
            }
            Ok(Some(Product::Landed(workspace.store.import(copy, &commit)?)))
        }
        _ => Ok(None),
    }
}

/// The target had moved, so no step has seen the tree that landed. Each earlier step that runs
/// tests runs them on it, unless it would need another approval.
fn test_what_landed(
    execution: &Execution<'_>,
    state: &State,
    landed: &record::Commit,
    merge: &Report,
) -> Report {
    execution.weigh(|ledger| {
        merge.items().iter().for_each(|item| ledger.record(item.clone()));
        merge.notes().iter().for_each(|note| ledger.note(note));
        ledger.subject = merge.subject().clone();
        let mut tested = Vec::new();
        for (index, step) in state.pipeline.steps[..execution.assignment.step].iter().enumerate() {
            if step.approval || !step.gates().any(|(_, gate)| gate.kind.runs_tests) {
                continue;
            }
            let mut assignment = Assignment::new(state, index, Job::Step);
            (assignment.head, assignment.tree) = (landed.clone(), landed.tree.clone());
            let again = execution.beside(assignment, &[], execution.context.output.clone())?;
            let (name, report) = (format!("{} on what landed", step.name), again.run_tests_alone());
            ledger.record(Item::new(&name, status_of(&report)));
            ledger.attach(name, report);
            tested.push(format!("`{}`", step.name));
        }
        let tested = match listed(tested) {
            steps if steps.is_empty() => "no step tested it".to_owned(),
            steps => format!("only {steps} ran on it"),
        };
        let commit = abbreviated(&landed.id);
        ledger.note(format!("the target had moved, so {commit} has another tree, and {tested}"));
        Ok(())
    })
}
