//! What sourcing a script of the project can do to the options of the shell.

use std::collections::HashMap;

use super::Options;
use super::judgement::sourced_code;
use crate::gate::lint::mention::{Mention, file_name};
use crate::gate::lint::shell::{Node, Simple};

/// The most files that one `source` is followed through, and the most of one name.
const MOST_FILES: usize = 64;

pub struct Library<'a> {
    name: &'a str,
    /// Anywhere in it, since any of its functions may be called.
    turns_on: Options,
    /// Nothing stands for a path that names no one file.
    sources: Vec<Option<Mention>>,
}

impl<'a> Library<'a> {
    pub fn of(name: &'a str, script: &Node<'_>) -> Self {
        let sources = script.commands().filter_map(sourced_code);
        Self {
            name,
            turns_on: script.commands().map(turned_on_by).fold(Options::default(), Options::or),
            sources: sources.map(|path| Mention::new(name, path)).collect(),
        }
    }
}

fn turned_on_by(command: &Simple<'_>) -> Options {
    let mut arguments = command.arguments().iter().map(|word| &*word.text);
    match command.name() {
        "set" | "shopt" => Options::default().with(arguments),
        "trap" if arguments.any(|event| event.eq_ignore_ascii_case("ERR")) => {
            Options { traps_errors: true, ..Options::default() }
        }
        "eval" if arguments.any(|word| word.to_lowercase().contains("opt")) => Options::STRICT,
        _ => Options::default(),
    }
}

/// By file name.
#[derive(Default)]
pub struct Libraries<'a>(HashMap<&'a str, Vec<Library<'a>>>);

impl<'a> Libraries<'a> {
    pub fn add(&mut self, library: Library<'a>) {
        self.0.entry(file_name(library.name)).or_default().push(library);
    }

    /// A file that is not in the project may turn on anything.
    pub fn turned_on_by(&self, writer: &str, path: &str) -> Options {
        self.follow(Mention::new(writer, path).as_ref()).unwrap_or(Options::STRICT)
    }

    fn follow(&self, first: Option<&Mention>) -> Option<Options> {
        let (mut options, mut pending, mut seen) = (Options::default(), vec![first], Vec::new());
        while let Some(mention) = pending.pop() {
            let mention = mention?;
            let namesakes = self.0.get(mention.file_name()).filter(|it| it.len() <= MOST_FILES)?;
            let mut meant = namesakes.iter().filter(|it| mention.is_of(it.name)).peekable();
            meant.peek()?;
            for library in meant {
                if seen.len() + library.sources.len() > MOST_FILES {
                    return None;
                }
                if !seen.contains(&library.name) {
                    seen.push(library.name);
                    options = options.or(library.turns_on);
                    pending.extend(library.sources.iter().map(Option::as_ref));
                }
            }
        }
        Some(options)
    }
}
