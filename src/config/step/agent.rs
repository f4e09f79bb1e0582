//! The coding agents that `agent` and `fix-agent` can name, and what each needs to run unattended.

use crate::config::Table;
use crate::report::Untrusted;
use crate::report::words::{did_you_mean, shorten};

#[derive(PartialEq)]
pub struct Agent {
    /// Also the name of its program.
    pub name: &'static str,
    /// It reads its work from standard input, and may edit files and run commands.
    line: &'static str,
    pub answer: AnswerForm,
    pub folders: &'static [Folder],
    /// Whether it starts a bubblewrap of its own, which root cannot do inside another.
    pub nests_sandbox: bool,
    /// The files and folders of a project from which it takes instructions or settings.
    pub instructions: &'static [&'static str],
}

/// Where an agent's standard output has its last message.
#[derive(Clone, Copy, PartialEq)]
pub enum AnswerForm {
    /// It prints nothing else.
    Text,
    /// In the `response` of one JSON object.
    Object,
    /// In the last `assistant.message` of JSON Lines.
    Events,
}

/// A folder that an agent cannot start without writing to: `name` in the folder that `variable`
/// holds, or else `default`.
#[derive(PartialEq)]
pub struct Folder {
    pub variable: &'static str,
    pub name: &'static str,
    pub default: &'static str,
}

pub static AGENTS: [Agent; 4] = [
    Agent {
        name: "claude",
        line: "claude -p \"Do as the input says.\" --permission-mode acceptEdits --allowedTools Bash",
        answer: AnswerForm::Text,
        folders: &[],
        nests_sandbox: false,
        instructions: &["CLAUDE.md", "CLAUDE.local.md", ".claude", ".mcp.json"],
    },
    Agent {
        name: "codex",
        line: "codex exec --sandbox workspace-write -",
        answer: AnswerForm::Text,
        folders: &[Folder { variable: "CODEX_HOME", name: "", default: "~/.codex" }],
        nests_sandbox: true,
        instructions: &["AGENTS.md", "AGENTS.override.md", ".codex"],
    },
    Agent {
        name: "gemini",
        line: "gemini --approval-mode=yolo --skip-trust",
        answer: AnswerForm::Object,
        folders: &[Folder { variable: "GEMINI_CLI_HOME", name: ".gemini", default: "~/.gemini" }],
        nests_sandbox: false,
        instructions: &["GEMINI.md", ".gemini"],
    },
    Agent {
        name: "copilot",
        line: "copilot -s --no-ask-user --allow-all-tools",
        answer: AnswerForm::Events,
        folders: &[
            Folder { variable: "COPILOT_HOME", name: "", default: "~/.copilot" },
            Folder { variable: "XDG_CACHE_HOME", name: "copilot", default: "~/.cache/copilot" },
        ],
        nests_sandbox: false,
        instructions: &[
            "AGENTS.md",
            "CLAUDE.md",
            "GEMINI.md",
            ".github/copilot-instructions.md",
            ".github/instructions",
            ".github/hooks",
        ],
    },
];

impl Agent {
    /// Takes `key`, which stands for the command in `command_key`.
    pub(super) fn take(
        table: &mut Table,
        key: &str,
        command_key: &str,
    ) -> Result<Option<&'static Self>, Untrusted> {
        let Some(name) = table.take::<String>(key)? else { return Ok(None) };
        if table.has(command_key) {
            let problem = format!("`{key}` and `{command_key}` exclude each other");
            return Err(table.error(key, &problem).help("keep one").into());
        }
        let name = name.trim().to_lowercase();
        let unknown = || {
            let names = AGENTS.iter().map(|agent| agent.name);
            let help = did_you_mean(&name, names.clone()).unwrap_or_else(|| {
let names = Vec::from_iter(names).join(", ");
format!("the agents are {names}; for any other, give its command line as `{command_key}`") });
            table.error(key, &format!("there is no agent `{}`", shorten(&name, 80))).help(help)
        };
        Ok(Some(AGENTS.iter().find(|agent| agent.name == name).ok_or_else(unknown)?))
    }

    /// Its command line. Where no answer is read, its narration makes the better log.
    pub(super) fn command(&self, is_answer_read: bool) -> String {
        match is_answer_read && self.answer != AnswerForm::Text {
            true => format!("{} --output-format json", self.line),
            false => self.line.to_owned(),
        }
    }
}
