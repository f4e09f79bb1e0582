//! The check's command line, and the scripts that it starts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::programs::{is_interpreter, is_shell};
use super::shim::inside;
use crate::process::shell_quote;
use crate::tree::scratch::Inventory;

const OPERATORS: [char; 9] = [';', '&', '|', '(', ')', '<', '>', '`', '\n'];

pub struct Start {
    pub words: Vec<OsString>,
    /// Each starting script as it was typed, and its path from the top.
    pub scripts: Vec<(String, PathBuf)>,
}

impl Start {
    pub fn new(words: &[OsString], inventory: &Inventory) -> Self {
        let scratch = &inventory.scratch;
        let dir = scratch.project().join(scratch.below_top());
        let typed: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
        let commands: Vec<Vec<&str>> = match shell_script(words) {
            Some(script) => {
                script.split(OPERATORS).map(|part| part.split_whitespace().collect()).collect()
            }
            None => vec![typed.iter().map(|word| &**word).collect()],
        };
        let mut scripts = Vec::new();
        for command in commands {
            let mut follows_interpreter = false;
            for word in command.iter().map(|word| word.trim_matches(['"', '\''])) {
                let path = inside(scratch.project(), &dir.join(word));
                let path =
                    path.filter(|path| inventory.own(path).is_some_and(|found| !found.is_dir()));
                let is_started_by_path = word.contains('/') && is_command_word(&command, word);
                if let Some(path) = path.filter(|_| follows_interpreter || is_started_by_path) {
                    scripts.push((word.to_owned(), path));
                    break;
                }
                follows_interpreter |= word.rsplit('/').next().is_some_and(is_interpreter);
                follows_interpreter &= word != "-m";
            }
        }
        Self { words: words.to_vec(), scripts }
    }

    /// The words with each starting script reached through `top`.
    pub fn through(&self, top: &Path) -> Vec<OsString> {
        let path_of = |word: &str| {
            let (_, path) = self.scripts.iter().find(|(typed, _)| typed == word)?;
            Some(top.join(path))
        };
        let mut words: Vec<_> = self
            .words
            .iter()
            .map(|word| word.to_str().and_then(path_of).map_or(word.clone(), Into::into))
            .collect();
        // After a `cd`, the same word may be another file.
        if let Some(script) = shell_script(&self.words).filter(|script| !script.contains("cd ")) {
            let pieces =
                script.split_inclusive(|c: char| c.is_whitespace() || OPERATORS.contains(&c));
            let pieces = pieces.map(|piece| {
                let word = piece.trim_end().trim_end_matches(OPERATORS);
                let path = path_of(word).map(|path| shell_quote(&path.to_string_lossy()));
                path.map_or(piece.to_owned(), |path| path + &piece[word.len()..])
            });
            words[2] = pieces.collect::<String>().into();
        }
        words
    }

    /// As it would be typed, in full.
    pub fn typed(words: &[OsString]) -> String {
        words.iter().map(|word| shell_quote(&word.to_string_lossy())).collect::<Vec<_>>().join(" ")
    }
}

/// The words of the one command that this is. `sh -c 'make lint'`, as the config gives it, is `make lint`.
pub fn plain_words(words: &[OsString]) -> Vec<String> {
    match shell_script(words).filter(|script| !script.trim().contains(OPERATORS)) {
        Some(script) => script.split_whitespace().map(Into::into).collect(),
        None => words.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
    }
}

fn shell_script(words: &[OsString]) -> Option<&str> {
    let [shell, flags, script, ..] = words else { return None };
    let is_inline =
        flags.to_str().is_some_and(|flags| flags.starts_with('-') && flags.ends_with('c'));
    script.to_str().filter(|_| {
        is_inline && shell.to_str().and_then(|path| path.rsplit('/').next()).is_some_and(is_shell)
    })
}

fn is_command_word(command: &[&str], word: &str) -> bool {
    let is_prefix =
        |word: &&&str| word.contains('=') || ["env", "exec", "time", "nice", "!"].contains(word);
    command
        .iter()
        .find(|word| !is_prefix(word))
        .is_some_and(|first| first.trim_matches(['"', '\'']) == word)
}
