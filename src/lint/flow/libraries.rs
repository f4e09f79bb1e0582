//! The shell scripts of a project, and what sourcing each can do to the options of a shell.

use std::collections::HashMap;

use super::Options;
use super::shapes::sourced_code;
use crate::lint::mention::Mention;
use crate::syntax::path::file_name;
use crate::syntax::shell::Node;

/// The most files that one `source` is followed through, and the most of one name.
const MOST_FILES: usize = 64;

pub struct Library {
    /// Anywhere in it, since any of its functions may be called.
    turns_on: Options,
    /// Nothing stands for a path that names no one file.
    sources: Vec<Option<Mention>>,
}

impl Library {
    pub fn of(name: &str, script: &Node<'_>) -> Self {
        let turned_on = script.commands().map(|command| Options::default().after(command));
        let sources = script.commands().filter_map(sourced_code);
        Self {
            turns_on: turned_on.fold(Options::default(), Options::or),
            sources: sources.map(|path| Mention::new(name, path)).collect(),
        }
    }
}

/// The shell scripts of a project.
#[derive(Default)]
pub struct Libraries<'a> {
    by_path: HashMap<&'a str, Library>,
    by_file_name: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Libraries<'a> {
    pub fn add(&mut self, path: &'a str, library: Library) {
        self.by_path.insert(path, library);
        self.by_file_name.entry(file_name(path)).or_default().push(path);
    }

    /// The scripts that a path names.
    pub fn meant_by(&self, mention: &Mention) -> Vec<&'a str> {
        let likeliest = mention.likeliest_paths().into_iter();
        match likeliest.filter_map(|path| self.by_path.get_key_value(path)).next() {
            Some((path, _)) => vec![*path],
            None => self.namesakes(mention).filter(|path| mention.is_of(path)).collect(),
        }
    }

    /// Those too that it would name from some other working directory.
    pub fn fitting(&self, mention: &Mention) -> Vec<&'a str> {
        let others = self.namesakes(mention).filter(|path| mention.may_be_of(path));
        others.chain(self.meant_by(mention)).collect()
    }

    fn namesakes(&self, mention: &Mention) -> impl Iterator<Item = &'a str> {
        self.by_file_name.get(mention.file_name()).into_iter().flatten().copied().take(MOST_FILES)
    }

    /// By `source PATH`. A file that is not in the project may turn on anything.
    pub fn turned_on_by(&self, writer: &str, path: &str) -> Options {
        let meant = Mention::new(writer, path).map(|it| self.meant_by(&it)).unwrap_or_default();
        self.follow(meant).unwrap_or(Options::STRICT)
    }

    /// By a script of the project, or by what it sources.
    pub fn turned_on_in(&self, path: &'a str) -> Options {
        self.follow(vec![path]).unwrap_or(Options::STRICT)
    }

    /// Gives nothing if it comes to a file that is not known.
    fn follow(&self, mut found: Vec<&'a str>) -> Option<Options> {
        let (mut options, mut next) = (Options::default(), 0);
        while let Some(path) = found.get(next) {
            let library =
                self.by_path.get(path).filter(|it| found.len() + it.sources.len() <= MOST_FILES)?;
            (options, next) = (options.or(library.turns_on), next + 1);
            for mention in &library.sources {
                let mut meant =
                    Some(self.meant_by(mention.as_ref()?)).filter(|it| !it.is_empty())?;
                meant.retain(|path| !found.contains(path));
                found.extend(meant);
            }
        }
        (next > 0).then_some(options)
    }
}
