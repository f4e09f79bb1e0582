//! The commands that run or source a file of the project.

use std::collections::HashMap;

use super::check::names::{self, has_script_suffix, is_check};
use super::flow::Options;
use super::mention::Mention;
use super::purpose::keeps_running;
use crate::command::Invocation;
use crate::command::file_name;
use crate::command::programs::is_shell;
use crate::syntax::Text;
use crate::syntax::name::has_word;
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
                let path = Invocation::new(words).path;
                let before = words.iter().copied().take_while(|word| *word != path);
                let shell = before.skip_while(|word| !is_shell(file_name(word)));
                (path, Options::default().with(shell.skip(1)), false)
            }
        };
        if keeps_running(label) || has_word(label, "demo example") {
            return None;
        }
        let is_check =
            words.contains(&"--check") || (is_check(label) && !names::is_chore(file_name(path)));
        Some(Self { script: Mention::new(caller, path)?, is_check, is_sourced, options })
    }
}

/// By file name.
#[derive(Default)]
pub struct Runs(HashMap<String, Vec<Run>>);

impl Runs {
    pub fn of<'r>(&'r self, name: &'r str) -> impl Iterator<Item = &'r Run> {
        self.0.get(file_name(name)).into_iter().flatten().filter(|run| run.script.is_of(name))
    }
}

impl FromIterator<Run> for Runs {
    fn from_iter<I: IntoIterator<Item = Run>>(runs: I) -> Self {
        let mut by_file = HashMap::<_, Vec<_>>::new();
        for run in runs {
            by_file.entry(run.script.file_name().to_owned()).or_default().push(run);
        }
        Self(by_file)
    }
}
