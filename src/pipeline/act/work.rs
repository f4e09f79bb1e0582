//! A `files` step, or one of its tasks: the worker runs, its tree is judged, and then merged.

use std::path::{Path, PathBuf};

use super::execution::Execution;
use crate::gate::Gate;
use crate::gate::action::Action;
use crate::gate::files::Files;
use crate::pipeline::record::{Product, Record};
use crate::pipeline::state::State;
use crate::report::codes::pipeline::{SUBMODULE_CHANGED, TASK_CONFLICT};
use crate::report::words::listed;
use crate::report::{Item, Report, Status, Untrusted, Verdict};

/// The gate's report, and the tree that it judged.
pub type Work = (Report, Option<String>);

pub fn perform(execution: &Execution<'_>) -> Work {
    let mut tree = None;
    let report = execution.weigh(|ledger| {
        let mut gate: Files = execution.step.table()?.parsed()?;
        let command = std::mem::take(&mut gate.command);
        if let Some(action) = Action::new(&command, gate.timeout) {
            action.perform(&execution.context, ledger)?;
        }
        let changes = execution.copy.submodule_changes(execution.workspace)?;
        if !changes.is_empty() {
            let item = |path| Item::new(path, Status::Failed).detail("it is inside a submodule");
            changes.iter().for_each(|path| ledger.record(item(path)));
            ledger.raise(SUBMODULE_CHANGED.because(format!(
                "a run cannot keep changes inside a submodule: {}. They are in {}",
                listed(&changes),
                execution.copy.top.display()
            )));
            return Ok(());
        }
        let promised = execution.assignment.task.iter().flat_map(|task| &task.files);
        gate.paths.extend(promised.map(PathBuf::from));
        gate.since = Some(execution.assignment.tree.clone());
        let exists = |path: &&PathBuf| execution.context.path(path).exists();
        let written: Vec<_> = gate.paths.iter().filter(exists).collect();
        tree = Some(execution.copy.tree(execution.workspace)?);
        ledger.subject.tree.clone_from(&tree);
        remove_ignored(execution, &gate)?;
        let lost = listed(written.into_iter().filter(|it| !exists(it)).map(|path| path.display()));
        if !lost.is_empty() {
            ledger.note(format!(
                "a run keeps nothing that git ignores or that lies in a submodule, so not {lost}"
            ));
        }
        gate.judge(&execution.copy.reader(execution.workspace).in_dir(&execution.copy.dir), ledger)
    });
    (report, tree)
}

/// The gate looks at the disk, and must find there only what the tree has.
fn remove_ignored(execution: &Execution<'_>, gate: &Files) -> Result<(), Untrusted> {
    let claims = gate.claims.as_ref().and_then(|list| list.file_name()).map(Path::new);
    let spared = claims.into_iter().flat_map(|name| [Path::new("--exclude"), name]);
    let words = ["clean", "-ffdxq"].map(Path::new).into_iter().chain(spared);
    let git = execution.copy.git(execution.workspace);
    if git.bytes(words.clone()).is_err() {
        // Some caches, such as Go's, are made of read-only folders.
        let unlock =
            ["chmod".as_ref(), "-R".as_ref(), "u+rwX".as_ref(), execution.copy.top.as_os_str()];
        execution.context.tool(unlock).run(&mut (), &mut ());
        git.bytes(words)?;
    }
    Ok(())
}

/// Merges green work into the run's tree, which other tasks may have changed meanwhile.
pub fn keep(
    execution: &Execution<'_>,
    state: &State,
    (report, tree): Work,
) -> Result<Record, Untrusted> {
    let Some(tree) = tree.filter(|_| report.verdict() == Verdict::Green) else {
        return execution.judged(report, None);
    };
    match execution.workspace.store.merge(&execution.assignment.tree, &state.tree, &tree)? {
        Ok(merged) => {
            let change = execution.workspace.change(&state.approved_tree, merged)?;
            execution.judged(report, Some(Product::Work(change)))
        }
        Err(paths) => {
            let refused = execution.weigh(|ledger| {
                report.items().iter().for_each(|item| ledger.record(item.clone()));
                let conflict = format!("it conflicts with another task in {}", listed(paths));
                ledger.record(Item::new("merge", Status::Failed).detail(&conflict));
                ledger.raise(TASK_CONFLICT.because(conflict));
                Ok(())
            });
            execution.judged(refused, None)
        }
    }
}
