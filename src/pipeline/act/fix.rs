//! One call of a step's `fix`. It is never judged: the steps are, again, on what it leaves.

use super::answer;
use super::execution::Execution;
use crate::config::AnswerForm;
use crate::gate::answer::Answer;
use crate::input::Source;
use crate::pipeline::record::{Fixed, Record};
use crate::pipeline::state::State;
use crate::process::Watcher;
use crate::report::Untrusted;
use crate::report::secrets;
use crate::report::words::{TEXT_LIMIT, counted, listed};

const NAME: &str = "the fix";

/// As much of the output as can say `BLOCKED:`, which for plain text is only its start.
struct Reply {
    form: AnswerForm,
    bytes: Vec<u8>,
}

impl Watcher for Reply {
    fn watch(&mut self, bytes: &[u8]) {
        let limit = match self.form {
            AnswerForm::Text => 2 * TEXT_LIMIT,
            _ => answer::OUTPUT_LIMIT as usize,
        };
        self.bytes.extend(bytes.iter().take(limit - self.bytes.len()));
    }
}

impl Reply {
    fn blocked(&self) -> Option<String> {
        let text = answer::last_message(self.form, &String::from_utf8_lossy(&self.bytes))?;
        let answer = Answer::read(Source::of_bytes(NAME, text.into_bytes()).ok()?).ok()?;
        answer.blocked().map(|reason| reason.message)
    }
}

/// The tree that a fix left, or why it cannot be kept.
fn work_of(execution: &Execution<'_>) -> Result<String, String> {
    let (copy, workspace) = (&execution.copy, execution.workspace);
    let message = |doubt: Untrusted| doubt.into_reason().message;
    match copy.submodule_changes(workspace).map_err(message)?.as_slice() {
        [] => copy.tree(workspace).map_err(message),
        paths => Err(format!("{NAME} changed {} inside a submodule", listed(paths))),
    }
}

pub fn call(execution: &Execution<'_>, state: &State) -> Result<Record, Untrusted> {
    let (workspace, script) =
        (execution.workspace, execution.step.fix.as_deref().unwrap_or_default());
    let command =
        execution.context.command(["sh", "-c", script]).time_limit(execution.step.time_limit().0);
    let form = execution.step.fix_agent.map_or(AnswerForm::Text, |agent| agent.answer);
    let mut reply = Reply { form, bytes: Vec::new() };
    let left = match command.run(&mut reply, &mut ()).ending.answer(NAME) {
        Ok(0) => work_of(execution),
        Ok(code) => Err(format!("{NAME} exited {code}")),
        Err(doubt) => Err(doubt.into_reason().message),
    };
    workspace.context.proceed()?;
    let (outcome, change) = match left {
        Ok(tree) => {
            let changed = workspace.store.git.differences(&state.tree, &tree)?.len() as u64;
            let outcome = format!("{NAME} changed {}", counted(changed, "file"));
            (outcome, Some(workspace.change(&state.approved_tree, tree)?))
        }
        Err(why) => (format!("{why}, so nothing of it is kept"), None),
    };
    let masked = |text: String| secrets::mask(&text).into_owned();
    Ok(Record::Fixed(Fixed {
        attempt: execution.assignment.attempt,
        log: execution.end_log(&format!("{outcome}\n"))?,
        outcome: masked(outcome),
        change,
        blocked: reply.blocked().map(masked),
    }))
}
