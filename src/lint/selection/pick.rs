//! The files that one operand of a test command selects.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use regex::Regex;

use super::settings::{Settings, matches};
use crate::input::{MIB, read_text};
use crate::inventory::{Cause, Inventory, Language, Test, TestFile};
use crate::lint::reach::TestCommand;
use crate::process::Context;
use crate::syntax::path::{self, folders, joined_path};

/// The project's tests, and the settings beside them.
pub struct Tree<'i> {
    pub context: &'i Context,
    pub inventory: &'i Inventory,
    settings: RefCell<HashMap<String, Option<Rc<str>>>>,
    by_name: OnceCell<HashMap<&'i str, BTreeSet<&'i str>>>,
}

impl<'i> Tree<'i> {
    pub fn new(context: &'i Context, inventory: &'i Inventory) -> Self {
        Self { context, inventory, settings: RefCell::default(), by_name: OnceCell::new() }
    }

    pub fn read(&self, path: &str) -> Option<String> {
        self.context
            .path(path)
            .is_file()
            .then(|| read_text(self.context, path.as_ref(), 8 * MIB).ok())?
    }

    pub fn setting(&self, folder: &str, name: &str) -> Option<Rc<str>> {
        let mut known = self.settings.borrow_mut();
        known
            .entry(joined_path(folder, name))
            .or_insert_with_key(|path| self.read(path).map(Rc::from))
            .clone()
    }

    /// The innermost folder around a path that has a file of this name.
    pub fn nearest<'p>(&self, path: &'p str, name: &str) -> Option<&'p str> {
        folders(path).find(|folder| self.setting(folder, name).is_some())
    }

    /// The files of tests of this name, and the folders of this name that hold any.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &'i str> + use<'_, 'i> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, BTreeSet<_>>::new();
            let files = self.inventory.files.iter().map(|it| it.path.as_str());
            for path in files.flat_map(|it| folders(it).chain([it])) {
                by_name.entry(path::file_name(path)).or_default().insert(path);
            }
            by_name
        });
        by_name.get(name).into_iter().flatten().copied()
    }

    /// The files of tests at or below a path.
    pub fn below(&self, root: &str) -> impl Iterator<Item = &'i TestFile> {
        let files =
            &self.inventory.files[self.inventory.files.partition_point(|it| &*it.path < root)..];
        files
            .iter()
            .take_while(move |it| it.path.starts_with(root))
            .filter(move |it| is_below(&it.path, root))
    }
}

pub type Filter = Box<dyn Fn(&TestFile, &Tree<'_>) -> bool>;

pub struct Pick<'i> {
    pub command: &'i TestCommand,
    pub language: Language,
    /// A file or a folder.
    pub root: String,
    /// Whether it is all that a command could cover, since what it does cover is not known.
    pub is_guess: bool,
    /// What a path must hold.
    pub pattern: Option<Regex>,
    pub excluded: Vec<Regex>,
    /// What the runner's own settings say, where they are known.
    pub settings: Option<Rc<Settings>>,
    /// The tags or features that are on, unless any may be.
    pub tags: Option<Vec<String>>,
    /// What else the runner asks of a file.
    pub filter: Option<Filter>,
}

impl<'i> Pick<'i> {
    pub fn new(command: &'i TestCommand, language: Language, root: &str) -> Self {
        let (pattern, excluded, settings, tags, filter) = Default::default();
        Self {
            command,
            language,
            root: root.to_owned(),
            is_guess: false,
            pattern,
            excluded,
            settings,
            tags,
            filter,
        }
    }

    pub fn guess(command: &'i TestCommand, language: Language, root: &str) -> Self {
        Self { is_guess: true, ..Self::new(command, language, root) }
    }

    /// Of a path that may have the wildcards of a shell.
    pub fn of_path(command: &'i TestCommand, language: Language, path: &str) -> Self {
        let Some(at) = path.find(['*', '?', '[', '{', '(']) else {
            return Self::new(command, language, path);
        };
        let root = path::folder(&path[..at]);
        Self { pattern: glob(path), ..Self::new(command, language, root) }
    }

    pub fn holds_path(&self, path: &str) -> bool {
        self.pattern.as_ref().is_none_or(|it| it.is_match(path))
            && self.settings.as_ref().is_none_or(|it| it.include(path))
            && !self.excludes(path)
    }

    pub fn excludes(&self, path: &str) -> bool {
        self.excluded.iter().any(|it| it.is_match(path))
            || self.settings.iter().flat_map(|it| &it.excluded).any(|it| matches(it, path))
    }

    pub fn holds(&self, file: &TestFile, tree: &Tree<'_>) -> bool {
        let is_built = |test: &Test| {
            self.tags
                .as_ref()
                .is_none_or(|on| is_enabled(test, |tag| on.iter().any(|it| it == tag)))
        };
        self.holds_path(&file.path)
            && (file.tests.is_empty() || file.tests.iter().any(is_built))
            && self.filter.as_ref().is_none_or(|filter| filter(file, tree))
    }
}

/// Whether a test may be built, given which tags or features are on.
pub fn is_enabled(test: &Test, is_on: impl Fn(&str) -> bool) -> bool {
    let conditions = test.conditions.iter().filter(|it| it.removes && it.cause == Cause::OptIn);
    conditions.map(|it| &it.question).all(|question| {
        let has_denial = question.contains("not(") || question.contains('!');
        let mut names = question.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
        // A long one has been cut short.
        has_denial || question.len() > 100 || names.any(|name| !name.is_empty() && is_on(name))
    })
}

/// Matches the paths that a glob names, and those below them. Nothing, for one that is too rich.
pub fn glob(pattern: &str) -> Option<Regex> {
    let glob = globset::GlobBuilder::new(pattern)
        .literal_separator(true)
        .build()
        .ok()
        .filter(|_| !pattern.contains('('))?;
    Regex::new(&format!("{}(/|$)", glob.regex().trim_start_matches("(?-u)").trim_end_matches('$')))
        .ok()
}

pub fn is_below(path: &str, root: &str) -> bool {
    root.is_empty()
        || path.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
