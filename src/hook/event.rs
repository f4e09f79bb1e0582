//! What the host says about the conversation that starts, or the turn that has just ended.

use std::io::Read;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::input::{MIB, Source};
use crate::process::Context;

/// A host writes at once. This only keeps an input that is never closed from hanging the hook.
const PATIENCE: Duration = Duration::from_secs(3);

const SIZE_LIMIT: u64 = 64 * MIB;

/// Each key takes any value, so that one of an odd type does not cost the others.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    session_id: Value,
    #[serde(rename = "sessionId")]
    copilot_session_id: Value,
    conversation_id: Value,
    hook_event_name: Value,
    source: Value,
    status: Value,
    stop_hook_active: Value,
    loop_count: Value,
}

impl Event {
    /// Input that is not JSON is no reason not to check, so it reads as an empty event.
    pub fn read(context: &Context) -> Self {
        let (sender, receiver) = mpsc::channel();
        let context = context.clone();
        let _ = std::thread::Builder::new().spawn(move || {
            if let Ok(source) = Source::open(&context, Path::new("-")) {
                let mut json =
                    serde_json::Deserializer::from_reader(source.content.take(SIZE_LIMIT));
                let _ = sender.send(Self::deserialize(&mut json).unwrap_or_default());
            }
        });
        receiver.recv_timeout(PATIENCE).unwrap_or_default()
    }

    pub fn conversation(&self) -> String {
        let ids = [&self.session_id, &self.copilot_session_id, &self.conversation_id];
        ids.into_iter().find(|id| !id.is_null()).map(Value::to_string).unwrap_or_default()
    }

    /// Copilot does not name its events, so there only `--start` says so.
    pub fn is_start(&self) -> bool {
        self.hook_event_name.as_str().is_some_and(|name| name.eq_ignore_ascii_case("sessionStart"))
    }

    /// Whether a start event only marks that the host has shortened the conversation.
    pub fn is_compaction(&self) -> bool {
        self.source == "compact"
    }

    /// Whether the user stopped the turn, or it ended in an error of the host.
    pub fn was_cut_short(&self) -> bool {
        self.status.as_str().is_some_and(|status| status != "completed")
    }

    /// Whether the host says that the agent is working only because a hook blocked it.
    pub fn follows_a_block(&self) -> bool {
        self.stop_hook_active == true || self.loop_count.as_u64().is_some_and(|count| count > 0)
    }
}
