//! Which scripts of the project are run or sourced by its other files, and how.

use std::collections::HashMap;

use super::check::Invocation;
use super::check::names::{self, has_script_suffix, has_word, is_check};
use super::flow::Options;
use super::kind::is_shell;
use super::mention::{Mention, file_name};

#[derive(Clone)]
pub struct Run {
    script: Mention,
    /// Whether a step, recipe or package script runs it, and not another shell script.
    pub is_from_the_top: bool,
    pub is_check: bool,
    /// What it starts with: the `-e` of `bash -e`, or anything at all if it is sourced.
    options: Options,
}

impl Run {
    /// `label` is the name of the step or target that has the command, unless a script has it.
    pub fn of(caller: &str, words: &[&str], label: Option<&str>) -> Option<Self> {
        let (path, options) = match words {
            ["source" | ".", path, ..] => (*path, Options::STRICT),
            _ => {
                words.iter().find(|word| word.contains('/') || has_script_suffix(word))?;
                let path = Invocation::new(words).path;
                let before = words.iter().copied().take_while(|word| *word != path);
                let shell = before.skip_while(|word| !is_shell(file_name(word)));
                (path, Options::default().with(shell.skip(1)))
            }
        };
        let name = label.unwrap_or_default();
        if has_word(name, "start dev serve watch demo example") {
            return None;
        }
        Some(Self {
            script: Mention::new(caller, path)?,
            is_from_the_top: label.is_some(),
            is_check: words.contains(&"--check")
                || (is_check(name) && !names::is_chore(file_name(path))),
            options,
        })
    }
}

/// By file name.
#[derive(Default)]
pub struct Runs(HashMap<String, Vec<Run>>);

impl Runs {
    pub fn of<'r>(&'r self, name: &'r str) -> impl Iterator<Item = &'r Run> {
        self.of_namesakes(name).filter(|run| run.script.is_of(name))
    }

    /// The strictest options that anything may start a shell script with.
    pub fn options_for(&self, name: &str) -> Options {
        let runs = self.of_namesakes(name).filter(|run| run.script.may_be_of(name));
        runs.map(|run| run.options).fold(Options::default(), Options::or)
    }

    fn of_namesakes(&self, name: &str) -> impl Iterator<Item = &Run> + use<'_> {
        self.0.get(file_name(name)).into_iter().flatten().take(MOST_RUNS)
    }
}

/// Thousands of folders may each run a `test.sh` of their own.
const MOST_RUNS: usize = 1000;

impl Extend<Run> for Runs {
    fn extend<I: IntoIterator<Item = Run>>(&mut self, runs: I) {
        for run in runs {
            self.0.entry(run.script.file_name().to_owned()).or_default().push(run);
        }
    }
}
