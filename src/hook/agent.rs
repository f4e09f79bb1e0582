//! What each coding agent's host wants of a stop hook.

use std::time::Duration;

use clap::ValueEnum;
use serde_json::{Value, json};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Agent {
    #[default]
    Claude,
    Codex,
    Gemini,
    Copilot,
    Cursor,
}

pub enum Answer {
    Pass,
    /// Keep working, for this reason.
    Block(String),
    /// Stop, and tell the user that nothing was verified.
    Release(String),
}

/// Where a host looks for the hook, and the entry that it needs there.
pub struct Installation {
    pub file: &'static str,
    pub event: &'static str,
    pub entry: Value,
    /// Whether the file must state `"version": 1`.
    pub is_versioned: bool,
}

impl Agent {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// Nine tenths of the time after which the host gives up on a hook, and lets the agent stop.
    pub fn default_timeout(self) -> Duration {
        Duration::from_secs(match self {
            Self::Claude | Self::Codex | Self::Cursor => 540,
            Self::Gemini => 54,
            Self::Copilot => 27,
        })
    }

    /// Some hosts take an unknown key as leave to stop, so each gets only its own.
    pub fn form(self, answer: &Answer) -> Value {
        match (answer, self) {
            (Answer::Pass, _) | (Answer::Release(_), Self::Copilot | Self::Cursor) => json!({}),
            (Answer::Release(message), _) => json!({ "systemMessage": message }),
            (Answer::Block(reason), Self::Cursor) => json!({ "followup_message": reason }),
            (Answer::Block(reason), Self::Gemini) => {
                json!({ "decision": "deny", "reason": reason })
            }
            (Answer::Block(reason), _) => json!({ "decision": "block", "reason": reason }),
        }
    }

    pub fn installation(self) -> Installation {
        // No path in front, since the file is shared through git.
        let command = format!("truegreen hook --agent {} --timeout 9m", self.name());
        let group = |timeout: u32| json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] });
        let (file, event, entry) = match self {
            Self::Claude => (".claude/settings.json", "Stop", group(600)),
            Self::Codex => (".codex/hooks.json", "Stop", group(600)),
            Self::Gemini => (".gemini/settings.json", "AfterAgent", group(600_000)),
            Self::Copilot => (
                ".github/hooks/truegreen.json",
                "agentStop",
                json!({ "type": "command", "bash": command, "timeoutSec": 600 }),
            ),
            Self::Cursor => {
                (".cursor/hooks.json", "stop", json!({ "command": command, "timeout": 600 }))
            }
        };
        Installation {
            file,
            event,
            entry,
            is_versioned: matches!(self, Self::Copilot | Self::Cursor),
        }
    }
}
