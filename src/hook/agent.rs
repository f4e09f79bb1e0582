//! What each coding agent's host wants of a hook.

use std::time::Duration;

use clap::ValueEnum;
use serde_json::{Value, json};

use crate::check::Agent;

pub enum Answer {
    Pass,
    /// Keep working, for this reason.
    Block(String),
    /// Go on or stop, and give the user this message.
    Tell(String),
}

/// Where a host looks for the hook, and what it needs there.
pub struct Installation {
    pub file: &'static str,
    /// The stop event and the start event, each with its entry.
    pub entries: [(&'static str, Value); 2],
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

    /// Whether the message of [`Answer::Tell`] can reach the user. Codex takes one, and drops it.
    pub fn shows_messages(self) -> bool {
        matches!(self, Self::Claude | Self::Gemini)
    }

    /// Some hosts take an unknown key as leave to stop, so each gets only its own.
    pub fn form(self, answer: &Answer) -> Value {
        match (answer, self) {
            (Answer::Pass, _) | (Answer::Tell(_), Self::Copilot | Self::Cursor) => json!({}),
            (Answer::Tell(message), _) => json!({ "systemMessage": message }),
            (Answer::Block(reason), Self::Cursor) => json!({ "followup_message": reason }),
            (Answer::Block(reason), Self::Gemini) => {
                json!({ "decision": "deny", "reason": reason })
            }
            (Answer::Block(reason), _) => json!({ "decision": "block", "reason": reason }),
        }
    }

    pub fn installation(self) -> Installation {
        let (stop, start) = match self {
            Self::Claude | Self::Codex => ("Stop", "SessionStart"),
            Self::Gemini => ("AfterAgent", "SessionStart"),
            Self::Copilot => ("agentStop", "sessionStart"),
            Self::Cursor => ("stop", "sessionStart"),
        };
        // No path in front, since the file is shared through git.
        let command = format!("truegreen hook --agent {} --timeout 9m", self.name());
        Installation {
            file: self.settings().0,
            entries: [
                (stop, self.entry(&command)),
                (start, self.entry(&format!("{command} --start"))),
            ],
            is_versioned: matches!(self, Self::Copilot | Self::Cursor),
        }
    }

    fn entry(self, command: &str) -> Value {
        let group = |timeout: u32| json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] });
        match self {
            Self::Claude | Self::Codex => group(600),
            Self::Gemini => group(600_000),
            Self::Copilot => json!({ "type": "command", "bash": command, "timeoutSec": 600 }),
            Self::Cursor => json!({ "command": command, "timeout": 600 }),
        }
    }

    /// What the host needs before it loads a project's hook. Without that it says nothing.
    pub fn needs(self) -> &'static str {
        match self {
            Self::Claude => {
                "Claude Code loads the hook only if it starts in this folder; under -p, it shows you \
                 the hook's messages only with --output-format stream-json --verbose"
            }
            Self::Codex => {
                "Codex loads the hook only once you have trusted it in /hooks; unattended, give it \
                 --trust --dangerously-bypass-hook-trust"
            }
            Self::Gemini => {
                "Gemini CLI loads the hook only in a trusted folder; unattended, set \
                 GEMINI_CLI_TRUST_WORKSPACE=true (--skip-trust is not enough)"
            }
            Self::Copilot => {
                "Copilot loads the hook only in a trusted folder; unattended, set \
                 GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true"
            }
            Self::Cursor => "Cursor loads the hook only in a trusted workspace",
        }
    }
}
