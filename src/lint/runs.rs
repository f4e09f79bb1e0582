//! The commands that run or source a file of the project.

use std::collections::HashMap;

use super::check::names::{self, has_script_suffix, is_check};
use super::flow::Options;
use super::mention::Mention;
use crate::command::programs::is_shell;
use crate::command::{Invocation, Tool};
use crate::syntax::Text;
use crate::syntax::path::file_name;
use crate::syntax::shell::Node;

#[derive(Clone)]
pub struct Run {
    pub script: Mention,
    pub is_check: bool,
    pub is_sourced: bool,
    /// What it starts with: the `-e` of `bash -e`, or the options of the shell that sources it.
    pub options: Options,
}

impl Run {
    pub fn all_in(file: Text<'_, '_>, script: &Node<'_>) -> Vec<Self> {
        let options = Options::of_script(file);
        let runs = script.commands().filter_map(|command| {
            let words: Vec<_> = command.words.iter().map(|word| &*word.text).collect();
            Self::of(file.name, &words, "", options)
        });
        runs.collect()
    }

    /// `label` is the name of the step or target that has the command, and `options` are its shell's.
    pub fn of(caller: &str, words: &[&str], label: &str, options: Options) -> Option<Self> {
        let (path, options, is_sourced) = match words {
            ["source" | ".", path, ..] => (*path, options, true),
            _ => {
                words.iter().find(|word| word.contains('/') || has_script_suffix(word))?;
                let Invocation { path, program, .. } = Invocation::new(words);
                if path == program && Tool::is_known(path) && !has_script_suffix(path) {
                    return None;
                }
                let before = words.iter().copied().take_while(|word| *word != path);
                let shell = before.skip_while(|word| !is_shell(file_name(word)));
                (path, Options::default().with(shell.skip(1)), false)
            }
        };
        let is_check =
            words.contains(&"--check") || (is_check(label) && !names::is_chore(file_name(path)));
        Some(Self { script: Mention::new(caller, path)?, is_check, is_sourced, options })
    }
}

/// Whether a step, recipe or package script runs each file as a check, by the paths that it may have.
#[derive(Default)]
pub struct Runs(HashMap<String, bool>);

impl Runs {
    /// Nothing, if none runs it at all.
    pub fn is_run_as_check(&self, name: &str) -> Option<bool> {
        let ends =
            name.match_indices('/').map(|(at, _)| &name[at + 1..]).filter(|it| it.contains('/'));
        ends.chain([name]).filter_map(|path| self.0.get(path).copied()).max()
    }
}

impl FromIterator<Run> for Runs {
    fn from_iter<I: IntoIterator<Item = Run>>(runs: I) -> Self {
        let mut by_path = HashMap::<_, bool>::new();
        for run in runs {
            for path in run.script.likeliest_paths() {
                *by_path.entry(path.to_owned()).or_default() |= run.is_check;
            }
        }
        Self(by_path)
    }
}
