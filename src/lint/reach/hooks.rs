//! What the project's own hooks for pre-commit run.

use super::record::Origin;
use super::walker::Walker;
use crate::input::yaml::{self, Node, Repeats};
use crate::input::{MIB, read_text};
use crate::lint::scope::{Scope, UNKNOWN};

const SETTINGS: &str = ".pre-commit-config.yaml";

impl Walker<'_> {
    pub(super) fn hooks(&mut self, names_stage: bool, origin: Origin) {
        if !self.is_new((SETTINGS, names_stage)) {
            return;
        }
        let text = read_text(self.context, SETTINGS.as_ref(), MIB).unwrap_or_default();
        let roots = yaml::parse(SETTINGS, &text, Repeats::Keep).unwrap_or_default();
        let repositories = roots.iter().filter_map(|it| it.get("repos")).flat_map(Node::items);
        for hook in repositories.filter_map(|it| it.get("hooks")).flat_map(Node::items) {
            let list = |key| hook.get(key).into_iter().flat_map(Node::items).filter_map(Node::text);
            let is_due = names_stage
                || list("stages").next().is_none()
                || list("stages").any(|it| it.ends_with("commit"));
            let Some(entry) = hook.get("entry").and_then(Node::text).filter(|_| is_due) else {
                continue;
            };
            let takes_files = hook.get("pass_filenames").and_then(Node::text) != Some("false");
            let words = [entry.trim()]
                .into_iter()
                .chain(list("args"))
                .chain(takes_files.then_some(UNKNOWN));
            self.code(
                &words.collect::<Vec<_>>().join(" "),
                Scope::at_top(),
                origin.aside().unsure(),
            );
        }
    }
}
