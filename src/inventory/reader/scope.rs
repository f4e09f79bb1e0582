//! What a test takes over from the classes, groups and branches around it.

use std::borrow::Cow;

use super::source::Source;
use crate::inventory::condition::Condition;
use crate::inventory::written::{Name, Standing};
use crate::syntax::source::Syntax;
use crate::syntax::source::branches::{is_loop, question_over};

/// More than this would add nothing, and each test has a copy.
const MOST_CONDITIONS: usize = 12;
const MOST_SUITES: usize = 32;

/// All that a test takes over from the code around it.
#[derive(Clone, Default)]
pub struct Scope {
    pub suites: Vec<Name>,
    pub conditions: Vec<Condition>,
    pub tags: Vec<String>,
    pub standing: Standing,
    pub focus: Option<u32>,
    pub may_be_renamed: bool,
}

impl Scope {
    pub fn enter(&mut self, suite: Name) {
        if self.suites.len() < MOST_SUITES {
            self.suites.push(suite);
        }
    }

    pub fn add(&mut self, conditions: impl IntoIterator<Item = Condition>) {
        let room = MOST_CONDITIONS.saturating_sub(self.conditions.len());
        self.conditions.extend(conditions.into_iter().take(room));
    }

    pub fn tag(&mut self, tag: &str) {
        if self.tags.len() < MOST_CONDITIONS {
            self.tags.push(tag.to_owned());
        }
    }

    pub fn lower_to(&mut self, standing: Standing) {
        self.standing = self.standing.max(standing);
    }

    pub fn lowered_to(&self, standing: Standing) -> Self {
        Self { standing: self.standing.max(standing), ..self.clone() }
    }

    /// The scope of a child node, which may be a branch or a loop.
    pub fn inside<'t>(&self, node: Syntax<'t>, source: &Source<'t>) -> Cow<'_, Self> {
        let mut scope = Cow::Borrowed(self);
        if let Some(question) = question_over(node) {
            scope.to_mut().add([source.removal(question)]);
        }
        if is_loop(node) {
            scope.to_mut().lower_to(Standing::Indirect);
        }
        scope
    }
}
