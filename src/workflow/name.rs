//! The names under which GitHub shows jobs and steps.

use wildmatch::WildMatchPattern;

use super::model::{Job, Step};
use crate::syntax::expression::filled_in;

/// Stands for an expression. YAML holds no such character.
const ANY: char = '\0';

/// A name as it is written, in which an expression may become any text.
pub struct Name(String);

impl Job {
    pub fn shown_name(&self) -> Name {
        Name::of(if self.name.is_empty() { &self.id } else { &self.name })
    }
}

impl Step {
    pub fn shown_name(&self) -> Name {
        let first_line = self.lines().flat_map(|it| it.trim().lines()).next().unwrap_or_default();
        if self.name.is_empty() {
            Name::of(&format!("Run {first_line}"))
        } else {
            Name::of(&self.name)
        }
    }
}

impl Name {
    fn of(written: &str) -> Self {
        Self(filled_in(written.trim(), &|_| None, &ANY.to_string()))
    }

    pub fn is_computed(&self) -> bool {
        self.0.contains(ANY)
    }

    pub fn is(&self, shown: &str) -> bool {
        self.0 == shown
    }

    /// Whether its expressions alone can make it this name.
    pub fn can_become(&self, shown: &str) -> bool {
        WildMatchPattern::<ANY, '\u{1}'>::new(&self.0).matches(shown)
    }

    /// A matrix adds its values to the name, and a called workflow its jobs. A long name is cut.
    pub fn may_show_as(&self, shown: &str) -> bool {
        let mut texts = self.0.split(ANY);
        let start = texts.next().unwrap_or_default();
        let Some(rest) = shown.strip_prefix(start) else {
            return shown.strip_suffix("...").is_some_and(|cut| start.starts_with(cut));
        };
        if !self.is_computed() {
            return rest.is_empty() || rest.starts_with(" (") || rest.starts_with(" / ");
        }
        let after = |rest, text: &str| Some(str::split_once(rest, text.trim())?.1);
        rest.ends_with("...") || texts.try_fold(rest, after).is_some()
    }
}
