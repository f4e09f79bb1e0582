//! Links tasks to those they need, and finds the ones whose turn never comes.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::task::Draft;
use super::{Readiness, Task};
use crate::report::words::{listed, shorten};

pub fn link(mut drafts: Vec<Draft>) -> Vec<Task> {
    let needs = resolve(&mut drafts);
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = drafts.iter().map(|_| graph.add_node(())).collect();
    for (node, needs) in nodes.iter().zip(&needs) {
        graph.extend_with_edges(needs.iter().map(|need| (*node, nodes[*need])));
    }
    let mut readiness_of_each = vec![Readiness::Runs; drafts.len()];
    // Unlike Tarjan's, this search does not recurse, so a chain may have any length. A component
    // comes after all that it needs.
    for component in kosaraju_scc(&graph) {
        let mut members: Vec<_> = component.into_iter().map(NodeIndex::index).collect();
        members.sort_unstable();
        let names =
            |tasks: &[usize]| listed(tasks.iter().map(|task| quoted(&drafts[*task].task.id)));
        let cycle = match members[..] {
            [only] => needs[only].contains(&only).then(|| "needs itself".to_owned()),
            _ => Some(format!("is in a cycle of {}", names(&members))),
        };
        for task in members {
            let faults: Vec<_> = drafts[task].faults.iter().chain(&cycle).cloned().collect();
            let mut stuck = needs[task].clone();
            stuck.retain(|need| readiness_of_each[*need] != Readiness::Runs);
            if !faults.is_empty() {
                readiness_of_each[task] = Readiness::Failed(faults.join("; "));
            } else if !stuck.is_empty() {
                readiness_of_each[task] =
                    Readiness::Stalled(format!("waits for {}", names(&stuck)));
            }
        }
    }
    let tasks = drafts.into_iter().zip(needs).zip(readiness_of_each);
    tasks.map(|((draft, needs), readiness)| Task { needs, readiness, ..draft.task }).collect()
}

/// The positions that each task needs. A repeated or unknown id becomes a fault.
fn resolve(drafts: &mut [Draft]) -> Vec<Vec<usize>> {
    let mut known = HashMap::new();
    for (position, draft) in drafts.iter().enumerate() {
        known.entry(draft.task.id.clone()).or_insert((position, 0)).1 += 1;
    }
    let positions = |draft: &mut Draft| {
        if let Some((_, count @ 2..)) = known.get(&draft.task.id) {
            draft.faults.push(format!("{count} tasks have this id"));
        }
        let unknown = draft.needs.iter().filter(|id| !known.contains_key(*id));
        match listed(unknown.map(|id| quoted(id))) {
            ids if ids.is_empty() => {}
            ids => draft.faults.push(format!("needs {ids}, which the plan does not have")),
        }
        let mut needs: Vec<_> =
            draft.needs.iter().filter_map(|id| Some(known.get(id)?.0)).collect();
        needs.sort_unstable();
        needs.dedup();
        needs
    };
    drafts.iter_mut().map(positions).collect()
}

fn quoted(id: &str) -> String {
    format!("`{}`", shorten(id, 80))
}
