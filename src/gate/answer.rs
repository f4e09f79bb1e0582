//! What a reviewer or a planner said, from a file or from its standard output.

use std::path::Path;

use super::action::Action;
use crate::input::{MIB, Source};
use crate::process::Context;
use crate::report::codes::gates::{BLOCKED, NO_REPLY};
use crate::report::codes::general::BAD_USAGE;
use crate::report::{Ledger, Reason, Untrusted};

const SIZE_LIMIT: u64 = 8 * MIB;

pub struct Answer {
    /// What messages call it.
    pub name: String,
    /// Never blank, and without colour codes.
    pub text: String,
}

impl Answer {
    /// Reads the file, or runs the command. Exactly one must be given.
    pub fn obtain(
        file: Option<&Path>,
        action: Option<Action<'_>>,
        context: &Context,
        ledger: &mut Ledger,
    ) -> Result<Self, Untrusted> {
        Self::read(match (file, action) {
            (Some(file), None) => Source::open(context, file)?,
            (None, Some(action)) => action.ask(context, SIZE_LIMIT, ledger)?,
            _ => return Err(BAD_USAGE.because("give either one file or a command").into()),
        })
    }

    pub fn read(source: Source) -> Result<Self, Untrusted> {
        let name = source.name.clone();
        let text = without_colour(source.into_text(SIZE_LIMIT)?);
        if text.chars().all(is_space) {
            return Err(NO_REPLY.because(format!("{name} is empty")).into());
        }
        Ok(Self { name, text })
    }

    /// The text from its first token on, past Markdown's marks.
    pub fn opening(&self) -> &str {
        let text = self.text.trim_start_matches(is_space);
        let fenced = text.split_once('\n').filter(|(first, _)| {
            let language = first.trim_end().strip_prefix("```");
            language.is_some_and(|word| word.bytes().all(|b| b.is_ascii_lowercase()))
        });
        let text = fenced.map_or(text, |(_, rest)| rest);
        text.trim_start_matches(|c| is_space(c) || "*_`#>-+".contains(c))
    }

    /// The red reason for an answer that starts with `BLOCKED:`.
    pub fn blocked(&self) -> Option<Reason> {
        let marks = ['*', '_', '`'];
        let rest = self.opening().strip_prefix("BLOCKED")?.trim_start_matches(marks);
        let why = rest.strip_prefix(':')?.trim_start_matches(marks).trim();
        Some(BLOCKED.because(format!("{} says that it is blocked: {why}", self.name)))
    }
}

pub fn without_colour(text: String) -> String {
    if text.contains("\x1b[") { anstream::adapter::strip_str(&text).to_string() } else { text }
}

/// White space, and the characters that show as nothing.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'..='\u{200d}' | '\u{2060}')
}
