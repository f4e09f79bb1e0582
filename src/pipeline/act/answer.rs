//! The last message of a named agent, without the narration before it.

use serde_json::Value;

use super::execution::Execution;
use crate::config::AnswerForm;
use crate::gate::action::Action;
use crate::gate::answer::Answer;
use crate::gate::review::Review;
use crate::input::{MIB, Source};
use crate::report::codes::gates::NO_REPLY;
use crate::report::{Ledger, Untrusted};

/// A stream of events has a line for every few words, and each tool's output.
pub const OUTPUT_LIMIT: u64 = 256 * MIB;

/// In a log, this stands between all that an agent printed and its answer.
pub const HEADING: &str = "\n==> its answer <==\n";

/// What a planner or a reviewer says: in its file, on its standard output, or as a named agent.
pub fn obtain(execution: &Execution<'_>, ledger: &mut Ledger) -> Result<Answer, Untrusted> {
    // The two gates have the same keys.
    let Review { file, command, timeout } = execution.step.table()?.parsed()?;
    let action = Action::new(&command, timeout);
    let Some(agent) = execution.step.agent else {
        return Answer::obtain(file.as_deref(), action, &execution.context, ledger);
    };
    let output = action.map(|action| action.ask(&execution.context, OUTPUT_LIMIT, ledger));
    let output = output.transpose()?.map(|source| source.into_text(OUTPUT_LIMIT)).transpose()?;
    let absent = || NO_REPLY.because(format!("the output of {} holds no answer", agent.name));
    let message = output.and_then(|it| last_message(agent.answer, &it)).ok_or_else(absent)?;
    execution.write_to_log(&format!("{HEADING}{message}\n"))?;
    Answer::read(Source::of_bytes(&format!("the answer of {}", agent.name), message.into())?)
}

pub fn last_message(form: AnswerForm, output: &str) -> Option<String> {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    match form {
        AnswerForm::Text => Some(output.to_owned()),
        AnswerForm::Object => {
            // Notices may come first.
            let lines = output.lines().skip_while(|line| !line.starts_with('{'));
            let object: Value = serde_json::from_str(&lines.collect::<String>()).ok()?;
            text(&object["response"]).filter(|_| object["error"].is_null())
        }
        AnswerForm::Events => {
            let events = output.lines().rev().filter(|line| line.starts_with('{'));
            let mut events = events.map_while(|line| serde_json::from_str::<Value>(line).ok());
            text(&events.find(|event| event["type"] == "assistant.message")?["data"]["content"])
        }
    }
}
