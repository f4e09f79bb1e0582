//! Which files of tests the commands of CI select, and which they leave out.
//!
//! Each runner's command line becomes some [`pick::Pick`]s. A pick never holds less than the runner
//! would run: what cannot be resolved is taken whole.

mod cargo;
mod claim;
mod ends;
mod gap;
mod listed;
mod mentioned;
mod names;
mod operands;
mod pick;
mod runners;
mod settings;

use std::collections::{HashMap, HashSet};

use super::reach::{Files, Reach, TestCommand};
use crate::inventory::{Cause, Inventory, Language, Role, Standing, Test, TestFile};
use crate::process::Context;
use crate::syntax::path::folders;
use gap::Gaps;
pub use listed::{Unlisted, is_named_as_test};
use pick::{Pick, Tree};

/// A file of tests that no command selects.
pub struct Unrun<'i> {
    pub file: &'i TestFile,
    /// That of its first test.
    pub line: u32,
    /// If it is a gap, the command that runs other tests of its suite.
    pub beside: Option<&'i TestCommand>,
}

pub struct Selection<'i> {
    tree: Tree<'i>,
    reach: &'i Reach<'i>,
    /// By the file or folder below which they select.
    picks: HashMap<(Language, String), Vec<Pick<'i>>>,
}

impl<'i> Selection<'i> {
    pub fn of(context: &'i Context, inventory: &'i Inventory, reach: &'i Reach<'i>) -> Self {
        let tree = Tree::new(context, inventory);
        let of_runners = reach.runners.iter().flat_map(|it| runners::picks(it, &tree));
        let of_programs = reach.programs.iter().flat_map(|it| runners::of_program(it, &tree));
        let (mut picks, mut whole) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for pick in of_runners.chain(of_programs) {
            let TestCommand { words, origin, .. } = pick.command;
            let how = pick.filter.is_some().then_some(words);
            if !pick.is_guess
                || whole.insert((pick.language, pick.root.clone(), origin.is_sure, how))
            {
                picks.entry((pick.language, pick.root.clone())).or_default().push(pick);
            }
        }
        Self { tree, reach, picks }
    }

    fn around<'s>(
        &'s self,
        language: Language,
        path: &'s str,
    ) -> impl Iterator<Item = &'s Pick<'i>> {
        let roots = [path].into_iter().chain(folders(path));
        roots.filter_map(move |root| self.picks.get(&(language, root.to_owned()))).flatten()
    }

    /// A command that CI surely runs, and whose runner loads this file.
    pub fn loader(&self, path: &str) -> Option<&'i TestCommand> {
        let mut picks = self.around(Language::of(path)?, path);
        let pick =
            picks.find(|it| it.command.origin.is_sure && !it.is_guess && it.holds_path(path));
        pick.map(|it| it.command)
    }

    /// Whether a focused test makes this command fail.
    pub fn refuses_focus(&self, command: &TestCommand) -> bool {
        let folder = command.folder.as_deref().unwrap_or_default();
        let settings = ["js", "ts", "mjs", "cjs"]
            .map(|it| self.tree.setting(folder, &format!("playwright.config.{it}")));
        let forbids =
            |line: &str| line.trim_start().starts_with("forbidOnly") && !line.contains("false");
        command.words.iter().any(|it| it == "--forbid-only")
            || command.words[0] == "vitest"
            || (command.words[0] == "playwright"
                && settings.iter().flatten().any(|it| it.lines().any(forbids)))
    }

    pub fn unrun(&self, files: &Files<'_>) -> Vec<Unrun<'i>> {
        let (mut run, mut unrun) = (Vec::new(), Vec::new());
        for file in self
            .tree
            .inventory
            .files
            .iter()
            .filter(|it| it.role == Role::Tests && !self.reach.is_open(Some(it.language), ""))
        {
            let mut picks =
                self.around(file.language, &file.path).filter(|pick| pick.holds(file, &self.tree));
            match (picks.next(), file.tests.iter().find(|test| is_due(test))) {
                (Some(first), _) => {
                    let is_sure = |it: &&Pick<'_>| it.command.origin.is_sure && !it.is_guess;
                    let best = [first].into_iter().chain(picks).find(is_sure).unwrap_or(first);
                    // A guess at all that a language has shows no runner at work.
                    let is_bounded = !best.root.is_empty() || best.filter.is_some();
                    run.push((file, Some(best).filter(|it| !it.is_guess || is_bounded)));
                }
                _ if self.reach.is_open(Some(file.language), &file.path) => run.push((file, None)),
                (None, Some(test)) => unrun.push((file, test.line)),
                (None, None) => {}
            }
        }
        if unrun.is_empty() {
            return Vec::new();
        }
        let gaps = Gaps::new(&self.tree, files, &run, self.picks.values().flatten());
        let unrun = unrun.into_iter().filter(|(file, _)| !gaps.may_be_loaded(file));
        unrun.map(|(file, line)| Unrun { file, line, beside: gaps.beside(file) }).collect()
    }
}

/// Whether a runner would run it, on any platform, if only it were selected.
fn is_due(test: &Test) -> bool {
    test.standing <= Standing::Indirect
        && !test.conditions.iter().any(|it| matches!(it.cause, Cause::Platform | Cause::Deliberate))
}
