//! The last message of a named agent, without the narration before it.

use std::ffi::OsString;

use serde_json::Value;

use super::execution::Execution;
use crate::config::{Agent, AnswerForm};
use crate::gate::action::Action;
use crate::gate::answer::Answer;
use crate::input::{MIB, Source};
use crate::report::codes::gates::NO_REPLY;
use crate::report::{Ledger, Untrusted};

/// A stream of events has a line for every few words, and each tool's output.
pub const OUTPUT_LIMIT: u64 = 256 * MIB;

/// In a log, this stands between all that an agent printed and its answer.
pub const HEADING: &str = "\n==> its answer <==\n";

/// Runs the step's agent for its answer.
pub fn ask(
    execution: &Execution<'_>,
    agent: &Agent,
    ledger: &mut Ledger,
) -> Result<Answer, Untrusted> {
    let words = ["sh", "-c", execution.step.command().unwrap_or_default()].map(OsString::from);
    let action = Action::new(&words, Some(execution.step.time_limit()));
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
