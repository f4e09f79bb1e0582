//! The status of each step and task.

use crate::check::status_of;
use crate::gate::action;
use crate::pipeline::record::{Job, Judged, Question, Why};
use crate::pipeline::state::{Attempt, Move, State};
use crate::report::codes::pipeline::CANNOT_START;
use crate::report::words::{counted, listed};
use crate::report::{Counts, Gist, Item, Report, Status};
use crate::tree::abbreviated;

/// What the journal cannot know.
#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    /// A process is driving the run.
    Running,
    Idle,
    /// This process could not go on, for a cause outside the work.
    Halted,
}

pub struct Row<'a> {
    pub name: String,
    pub status: Status,
    pub detail: String,
    pub is_task: bool,
    pub has_tasks: bool,
    /// The ids of the tasks that a task needs.
    pub needs: Vec<&'a str>,
    pub attempt: Option<&'a Attempt>,
    pub finding: Option<&'a Judged>,
}

/// In the order of the config, with each step's tasks after it. All are `passed` only if the next
/// move is to finish.
pub fn rows(state: &State, activity: Activity) -> Vec<Row<'_>> {
    let reader = Reader { state, activity, next: state.next() };
    (0..state.pipeline.steps.len()).flat_map(|step| reader.step_rows(step)).collect()
}

struct Reader<'a> {
    state: &'a State,
    activity: Activity,
    next: Move,
}

impl<'a> Reader<'a> {
    fn step_rows(&self, step: usize) -> Vec<Row<'a>> {
        let state = self.state;
        let tasks: Vec<_> =
            (0..state.tasks(step).len()).map(|task| self.task(step, task)).collect();
        let (finding, has_tasks) = (state.finding(step), state.step(step).each.is_some());
        let latest = state.unit(step).latest.map(|number| state.attempt(number));
        let counts: Counts = tasks.iter().map(|task| (task.status, 1)).collect();
        let is_current = self.next.step() == Some(step);
        let is_between_tries =
            self.activity == Activity::Idle && state.gets_another_try(step, state.unit(step));
        let (status, detail) = match (state.denial(), state.open_question(), finding) {
            (Some((question, denial)), ..) if is_current => {
                let asked = question_text(state, question);
                (Status::Failed, format!("denied by {}: {asked}", denial.by))
            }
            (_, Some(question), _) if is_current => {
                (Status::Waiting, question_text(state, question))
            }
            _ if is_current
                && self.next != Move::Stop(step)
                && !is_between_tries
                && (!has_tasks || matches!(self.next, Move::Ask(..))) =>
            {
                self.unfinished(latest)
            }
            _ if has_tasks && (is_current || state.is_green(step)) => {
                let worst_first =
                    [Status::Unfinished, Status::Unknown, Status::Failed, Status::Stalled];
                let worst = worst_first.into_iter().find(|status| counts[*status] > 0);
                (worst.unwrap_or(Status::Passed), format!("tasks: {counts}"))
            }
            (.., Some(finding)) if is_current || finding.is_green() => judged(&finding.report),
            _ => self.stalled(),
        };
        let judged_in = finding.map(|finding| state.attempt(finding.attempt));
        let attempt = match status {
            Status::Stalled => None,
            Status::Unfinished => latest.filter(|attempt| attempt.ended.is_none()),
            Status::Waiting => latest,
            _ => judged_in.or(latest),
        };
        let name = state.step(step).name.clone();
        let (is_task, needs) = (false, Vec::new());
        let row = Row { name, status, detail, is_task, has_tasks, needs, attempt, finding };
        [row].into_iter().chain(tasks).collect()
    }

    fn task(&self, step: usize, task: usize) -> Row<'a> {
        let (state, plan) = (self.state, self.state.tasks(step));
        let unit = state.task_unit(step, task);
        let attempt = unit.and_then(|unit| unit.latest).map(|number| state.attempt(number));
        let finding = unit.and_then(|unit| unit.finding.as_ref());
        let has_turn = self.next.step() == Some(step)
            && state.open_question().is_none()
            && state.denial().is_none();
        let needs = &plan[task].needs;
        let unmet = needs.iter().filter(|need| !state.is_task_green(step, **need));
        let (status, detail) = match (finding, listed(unmet.map(|need| &plan[*need].id))) {
            (Some(finding), _) => judged(&finding.report),
            (None, unmet) if !unmet.is_empty() => (Status::Stalled, format!("behind {unmet}")),
            (None, _) if has_turn => self.unfinished(attempt),
            (None, _) => self.stalled(),
        };
        let needs = needs.iter().map(|need| plan[*need].id.as_str()).collect();
        let name = state.name(step, Job::Task(task));
        Row { name, status, detail, is_task: true, has_tasks: false, needs, attempt, finding }
    }

    fn unfinished(&self, latest: Option<&Attempt>) -> (Status, String) {
        let running = latest.filter(|attempt| attempt.ended.is_none());
        let doing =
            running.map(|it| doing(self.state, it).map_or(String::new(), |it| format!(": {it}")));
        match (self.activity, doing) {
            (Activity::Halted, _) => (Status::Unknown, "it could not be run".to_owned()),
            (Activity::Running, Some(doing)) => (Status::Unfinished, format!("running{doing}")),
            (Activity::Idle, Some(doing)) => (Status::Unfinished, format!("cut off{doing}")),
            (_, None) => (Status::Unfinished, "next".to_owned()),
        }
    }

    fn stalled(&self) -> (Status, String) {
        let ahead = self.next.step().map(|step| format!("behind {}", self.state.step(step).name));
        (Status::Stalled, ahead.unwrap_or_default())
    }
}

/// What an attempt does, unless that is the step's or the task's own work.
pub(super) fn doing(state: &State, attempt: &Attempt) -> Option<String> {
    match attempt.job {
        Job::Step | Job::Task(_) => None,
        Job::Fix => Some(format!("fix {}", state.fixes(attempt.step))),
        Job::Look => Some("looking whether it was delivered".to_owned()),
        Job::Survey => Some("the checks of the base commit".to_owned()),
    }
}

/// The status that a gate's report gives, and the gist of it.
pub(super) fn judged(report: &Report) -> (Status, String) {
    let status = status_of(report);
    let evidence = || report.items().iter().filter(|item| item.name != action::ITEM);
    let worst_check = report.parts().iter().find(|(_, part)| part.verdict() == report.verdict());
    let is_about_a_check = status != Status::Passed && !report.has(&CANNOT_START);
    if let Some((name, check)) = worst_check.filter(|_| is_about_a_check) {
        return (status, format!("{name}: {}", judged(check).1));
    }
    let detail = |item: &Item| item.detail.as_deref().unwrap_or_default().to_owned();
    let gist = match report.profile().gist {
        _ if let Some(reason) = report.reasons().first() => {
            reason.message.lines().next().unwrap_or_default().to_owned()
        }
        Gist::Number(noun) => counted(evidence().count() as u64, noun),
        Gist::Names => listed(evidence().map(|item| &item.name)),
        Gist::NamesWithDetails => {
            listed(evidence().map(|it| format!("{}: {}", it.name, detail(it))))
        }
        Gist::Detail | Gist::Answer => {
            evidence().map(detail).find(|it| !it.is_empty()).unwrap_or_default()
        }
        Gist::Counts => report.counts().to_string(),
    };
    (status, gist)
}

/// What a person is asked, and what yes means.
pub fn question_text(state: &State, question: &Question) -> String {
    let step = state.position(&question.step).unwrap_or_default();
    let more = || format!("approval grants {} more", state.step(step).tries);
    let (commit, tree) = (abbreviated(&question.commit), abbreviated(&question.tree));
    match &question.why {
        Why::Approval if state.head().tree == state.files() => {
            format!("it needs approval to run on the commit {commit}")
        }
        Why::Approval => format!("it needs approval to run on the tree {tree}"),
        Why::Protected(paths) => format!("it changed what is protected: {}", paths.join(", ")),
        Why::Tries(Some(answer)) => answer.clone(),
        Why::Tries(None) => {
            let calls = counted(state.fixes(step).into(), "call");
            format!("{calls} of its fix did not make it green; {}", more())
        }
        Why::Lost { tests, blocked } => {
            let names = listed(tests.iter().map(|test| format!("{} ({})", test.name, test.status)));
            let tests = counted(tests.len() as u64, "test");
            let fix = blocked.as_deref().unwrap_or("its fix did not restore what was lost");
            format!("approval excuses {tests}: {names}; {fix}")
        }
        Why::Again => "its command has started before, and the result is not green; approval \
            runs it again"
            .to_owned(),
    }
}
