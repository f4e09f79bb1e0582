//! Keeps the values of a check's variables out of what is quoted from its output.

use super::lab::RunResult;
use crate::process::Context;
use crate::report::secrets;
use crate::tree::scratch::Scratch;

/// A shorter value is no secret, and masking it would shred the text around it.
const SHORTEST_MASKED: usize = 5;

/// Each text with what is shown for it, in the order in which they are replaced.
#[derive(Default)]
pub struct Masks(Vec<(String, String)>);

impl Masks {
    pub fn of_secrets(context: &Context) -> Self {
        Self(masks(context, &[]))
    }

    /// Also for the variables that the check names, and for the path of its copy.
    pub fn of_check(context: &Context, named: &[(String, String)], scratch: &Scratch) -> Self {
        let copy = (scratch.top().display().to_string(), scratch.project().display().to_string());
        Self([vec![copy], masks(context, named)].concat())
    }

    pub fn apply(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (value, mask)| text.replace(value, mask))
    }

    /// The end of a run's output, as further lines of a message.
    pub fn printed(&self, outcome: &RunResult) -> String {
        let printed = self.apply(&outcome.printed);
        let mut lines: Vec<_> = printed.lines().collect();
        lines.dedup();
        match &lines[lines.len().saturating_sub(8)..] {
            [] => "\nit printed nothing".to_owned(),
            [line] => format!("\nit printed: {line}"),
            lines => format!("\nit printed:\n  {}", lines.join("\n  ")),
        }
    }
}

/// The longest value first, since it may hold another.
fn masks(context: &Context, named: &[(String, String)]) -> Vec<(String, String)> {
    let hidden = context.variables().filter(|(name, value)| {
        let is_named =
            value.len() >= SHORTEST_MASKED && named.iter().any(|(known, _)| known == name);
        is_named || (secrets::is_secret_name(name) && secrets::mask(value) == secrets::MASK)
    });
    let mut masks: Vec<_> =
        hidden.map(|(name, value)| (value.to_owned(), format!("${name}"))).collect();
    masks.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
    masks
}
