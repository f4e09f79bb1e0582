//! A plan: tasks, and which must come before which. It is a model's text, so it is only ever data.
//!
//! Reading one gives every task its [`Readiness`], so that a broken plan says all that is wrong with it.

mod fence;
mod graph;
mod task;

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::input::json;
use crate::report::Reason;
use crate::report::codes::gates::NO_PLAN;
use crate::report::codes::general::MALFORMED;

#[derive(Clone, Debug)]
pub struct Plan {
    /// In the order written. Never empty.
    pub tasks: Vec<Task>,
    /// Ignored keys, such as `depends_on`, that were probably meant to order tasks.
    pub keys_like_needs: BTreeSet<String>,
}

/// A pipeline's journal stores these.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Task {
    /// Any text, so never a file name.
    pub id: String,
    pub prompt: String,
    /// The positions in [`Plan::tasks`] of the tasks that must be done first, each once.
    pub needs: Vec<usize>,
    /// Relative to the project, with no `.` or `..`.
    pub files: Vec<String>,
    #[serde(skip)]
    pub readiness: Readiness,
}

/// Whether a task's turn will ever come, and if not, why.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Readiness {
    #[default]
    Runs,
    Failed(String),
    /// Behind a task that failed.
    Stalled(String),
}

#[derive(Deserialize)]
struct Written<'a> {
    #[serde(borrow)]
    tasks: Vec<&'a RawValue>,
}

impl Plan {
    /// The reason is red for an answer that is no plan, and untrusted for one past a limit.
    pub fn read(name: &str, answer: &str, project: &Path) -> Result<Self, Reason> {
        let text =
            fence::plan_in(answer).map_err(|why| NO_PLAN.because(format!("{name} {why}")))?;
        let written: Written =
            json::parse(name, &text).map_err(|doubt| match doubt.into_reason() {
                reason if reason.is(&MALFORMED) => NO_PLAN.because(reason.message),
                reason => reason,
            })?;
        if written.tasks.is_empty() {
            return Err(NO_PLAN.because(format!("{name} has no task")));
        }
        let mut keys_like_needs = BTreeSet::new();
        let drafts = written.tasks.iter().enumerate().map(|(position, written)| {
            task::Draft::read(position, written, project, &mut keys_like_needs)
        });
        Ok(Self { tasks: graph::link(drafts.collect()), keys_like_needs })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn read(answer: &str) -> Result<Plan, Reason> {
        Plan::read("plan", answer, Path::new("/project"))
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]
        #[test]
        fn a_task_runs_exactly_if_a_scheduler_would_reach_it(
            needs in prop::collection::vec(prop::collection::vec(0..9_usize, 0..3), 1..9),
        ) {
            let task = |(id, needs)| json!({ "id": id, "prompt": "p", "needs": needs });
            let tasks: Vec<_> = needs.iter().enumerate().map(task).collect();
            let plan = read(&json!({ "tasks": tasks }).to_string()).unwrap();
            let mut done = [false; 9];
            for id in (0..needs.len()).cycle().take(81) {
                done[id] = needs[id].iter().all(|need| done[*need]);
            }
            for (task, is_done) in plan.tasks.iter().zip(done) {
                prop_assert_eq!(task.readiness == Readiness::Runs, is_done);
            }
        }
    }

    #[test]
    fn a_cut_off_plan_is_no_plan() {
        let whole = "So:\n```json\n{\"tasks\": [{\"id\": 1, \"prompt\": \"p\"}]}";
        assert!(read(whole).is_ok());
        (0..whole.len()).for_each(|end| assert!(read(&whole[..end]).unwrap_err().is(&NO_PLAN)));
    }

    #[test]
    fn paths_come_out_relative_to_the_project() {
        let text = r#"{"tasks": [{"id": 1, "prompt": "p", "files": ["./a/../b", "/project/c"]}]}"#;
        assert_eq!(read(text).unwrap().tasks[0].files, ["b", "c"]);
    }
}
