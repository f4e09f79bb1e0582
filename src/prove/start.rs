//! The check's command line, and the scripts that it starts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::command::programs::is_interpreter;
use crate::command::{CommandLine, Invocation};
use crate::process::shell_quote;
use crate::syntax::path::file_name;
use crate::syntax::shell::{self, Dialect, Node, Tree, Word};
use crate::tree::inside;
use crate::tree::scratch::Tracker;

#[derive(Default)]
pub struct Start {
    pub words: Vec<OsString>,
    /// Each starting script as it was typed, and its path from the top.
    pub scripts: Vec<(String, PathBuf)>,
}

impl Start {
    pub fn new(words: &[OsString], tracker: &Tracker) -> Self {
        let scratch = &tracker.scratch;
        let dir = scratch.project().join(scratch.below_top());
        let own_file = |word: &str| {
            let path = inside(scratch.project(), &dir.join(word))?;
            tracker.own(&path).is_some_and(|found| !found.is_dir()).then_some(path)
        };
        let line = CommandLine::new(words);
        let scripts = line.commands.iter().filter(|it| !it.place.is_guess).filter_map(|command| {
            let mut follows_interpreter = false;
            let first = command.words.iter().find(|word| !is_prefix(word));
            command.words.iter().find_map(|word| {
                let is_started = follows_interpreter || (word.contains('/') && Some(word) == first);
                follows_interpreter |= is_interpreter(file_name(word));
                follows_interpreter &= word != "-m";
                Some((word.clone(), own_file(word).filter(|_| is_started)?))
            })
        });
        Self { words: words.to_vec(), scripts: scripts.collect() }
    }

    pub fn starts(&self, script: &Path) -> bool {
        self.scripts.iter().any(|(_, path)| path == script)
    }

    /// The words with each starting script reached through `top`.
    pub fn through(&self, top: &Path) -> Vec<OsString> {
        let path_of = |word: &str| {
            let (_, path) = self.scripts.iter().find(|(typed, _)| typed == word)?;
            Some(top.join(path))
        };
        let linked =
            |word: &OsString| word.to_str().and_then(path_of).map_or(word.clone(), Into::into);
        let mut words: Vec<_> = self.words.iter().map(linked).collect();
        // After a `cd`, the same word may be another file.
        if let Some((script, tree)) = shell_script(&self.words).filter(|it| !it.0.contains("cd ")) {
            let mut linked = script.to_owned();
            let mut typed = all_words(&tree.root);
            typed.sort_by_key(|word| std::cmp::Reverse(word.span.start));
            for word in typed {
                if let Some(path) = path_of(&word.text) {
                    linked.replace_range(word.span.clone(), &shell_quote(&path.to_string_lossy()));
                }
            }
            words[2] = linked.into();
        }
        words
    }
}

/// The words of the one command that this is. `sh -c 'make lint'`, as the config gives it, is `make lint`.
pub fn plain_words(words: &[OsString]) -> Vec<String> {
    if let Some((_, tree)) = shell_script(words)
        && let [only] = tree.root.statements()
        && let Some(command) = only.simple().filter(|_| only.redirects.is_empty())
    {
        return command.words.iter().map(|word| word.text.to_string()).collect();
    }
    words.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}

/// The script of `sh -c SCRIPT`.
fn shell_script(words: &[OsString]) -> Option<(&str, Tree<'_>)> {
    let words: Vec<_> = words.iter().take(3).map_while(|word| word.to_str()).collect();
    let script = *words.get(2)?;
    let is_script = Invocation::new(&words).inline_script().is_some_and(|(_, it)| it == [script]);
    Some((script, shell::parse(script, 0..script.len(), Dialect::Korn).ok().filter(|_| is_script)?))
}

/// A word with substitutions gives way to the words inside them.
fn all_words<'n, 't>(script: &'n Node<'t>) -> Vec<&'n Word<'t>> {
    let words = script.walk().flat_map(Node::words).flat_map(|word| match word.scripts() {
        [] => vec![word],
        scripts => scripts.iter().flat_map(all_words).collect(),
    });
    words.collect()
}

fn is_prefix(word: &str) -> bool {
    word.contains('=') || matches!(word, "env" | "exec" | "time" | "nice")
}
