//! The files that can be followed, and the queue of what is still to follow.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::foreign::started_by;
use super::record::{Origin, Reach};
use crate::input::{MIB, read_text};
use crate::inventory::Language;
use crate::lint::parsed::{Content, Parsed};
use crate::lint::scope::{Scope, fits, is_known};
use crate::process::Context;
use crate::syntax::path::{file_name, joined_path};

/// The most steps in one way from a job to a line.
const LONGEST_WAY: usize = 48;
/// In commands, for a project of any size and then for each byte of it.
const BUDGET: (usize, usize) = (2_000_000, 20);
/// The most files of one name among which a path is looked for.
const MOST_NAMESAKES: usize = 64;

/// The files that `lint` reads. A program has no tree here, and neither has an unreadable file.
#[derive(Default)]
pub struct Files<'a> {
    by_path: BTreeMap<&'a str, Option<&'a Parsed<'a>>>,
    by_name: HashMap<&'a str, Vec<&'a str>>,
    /// Also by their names without a scope.
    pub(super) packages: HashMap<&'a str, Vec<&'a Parsed<'a>>>,
    /// The Dockerfiles and the files of Compose, which are not linted.
    pub images: BTreeSet<String>,
    pub compose: Vec<String>,
}

impl<'a> Files<'a> {
    pub fn add(&mut self, path: &'a str, parsed: Option<&'a Parsed<'a>>) {
        self.by_path.insert(path, parsed);
        self.by_name.entry(file_name(path)).or_default().push(path);
        if let Some(parsed @ Parsed { content: Content::Package(manifest), .. }) = parsed {
            self.packages.entry(file_name(&manifest.name)).or_default().push(parsed);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = (&'a str, Option<&'a Parsed<'a>>)> {
        self.by_path.iter().map(|(path, parsed)| (*path, *parsed))
    }

    pub fn has(&self, path: &str) -> bool {
        self.by_path.contains_key(path)
    }

    pub fn get(&self, path: &str) -> Option<(&'a str, Option<&'a Parsed<'a>>)> {
        self.by_path.get_key_value(path).map(|(path, parsed)| (*path, *parsed))
    }

    pub(super) fn named(&self, name: &str) -> &[&'a str] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Those that a path or a glob names.
    pub(super) fn matching(&self, pattern: &str) -> Vec<&'a str> {
        let Some(at) = pattern.find(['*', '?']) else {
            return self.get(pattern).map(|(path, _)| path).into_iter().collect();
        };
        let Ok(glob) = globset::GlobBuilder::new(pattern).literal_separator(true).build() else {
            return Vec::new();
        };
        let (glob, start) = (glob.compile_matcher(), &pattern[..at]);
        let paths = self.by_path.keys().copied().filter(|path| path.starts_with(start));
        paths.filter(|path| glob.is_match(path)).collect()
    }

    /// Those that a path may name, when it is not known from where.
    pub(super) fn ending_in(&self, path: &str) -> Vec<&'a str> {
        let known = path.rsplit('/').take_while(|part| is_known(part) && *part != "..");
        let mut parts: Vec<_> = known.filter(|part| *part != ".").collect();
        parts.reverse();
        let end = parts.join("/");
        let namesakes = self.named(file_name(&end)).iter().copied().take(MOST_NAMESAKES);
        let is_it = |name: &&str| {
            std::path::Path::new(name).ends_with(&end) || end.ends_with(&format!("/{name}"))
        };
        namesakes.filter(is_it).collect()
    }
}

/// What to run of a file.
#[derive(Hash)]
pub enum Unit {
    /// With the inputs that its caller gives, if it has one.
    Workflow(Option<Vec<(String, String)>>),
    Script,
    /// A target, with the variables on make's command line.
    Goal(String, Vec<(String, String)>),
    /// A package script, a recipe or an environment.
    Named(String),
}

/// Those of one shell function.
#[derive(Default)]
pub struct Calls {
    pub count: usize,
    /// Whether one has started a program that may lead to tests.
    pub has_led: bool,
}

type Visit<'a> = (Unit, &'a Parsed<'a>, Scope, Origin);

pub struct Walker<'a> {
    pub context: &'a Context,
    pub files: &'a Files<'a>,
    pub reach: Reach<'a>,
    /// Breadth first, so that each line is shown with its shortest way.
    pending: VecDeque<Visit<'a>>,
    seen: HashSet<u64>,
    budget: usize,
    /// How many commands so far may have led to tests.
    pub leads: usize,
    pub calls: HashMap<u64, Calls>,
    /// The templates of CI jobs that some file takes from another.
    pub borrowed: HashSet<&'a str>,
    /// Whether some job may run on Windows, whose shell expands no glob.
    pub may_be_windows: bool,
}

impl<'a> Walker<'a> {
    pub fn new(context: &'a Context, files: &'a Files<'a>) -> Self {
        let parsed = || files.all().filter_map(|(_, parsed)| parsed);
        let borrowed = parsed().filter_map(Parsed::workflow).flat_map(|it| &it.borrowed);
        Self {
            context,
            files,
            reach: Reach::default(),
            pending: VecDeque::new(),
            seen: HashSet::new(),
            budget: BUDGET.0 + BUDGET.1 * parsed().map(|it| it.file.text.len()).sum::<usize>(),
            leads: 0,
            calls: HashMap::new(),
            borrowed: borrowed.map(String::as_str).collect(),
            may_be_windows: (parsed().filter(|it| it.workflow().is_some()))
                .any(|it| it.file.text.contains("windows") || it.file.text.contains("Windows")),
        }
    }

    pub fn queue(&mut self, unit: Unit, parsed: &'a Parsed<'a>, scope: Scope, origin: Origin) {
        self.reach.touch(parsed.file.name, origin);
        self.leads += 1;
        if origin.depth > LONGEST_WAY {
            self.reach.open_all("scripts call one another without end");
        } else if self.spend(16 + scope.size())
            && self.is_new((&unit, parsed.file.name, &scope, origin.is_sure))
        {
            self.pending.push_back((unit, parsed, scope, origin));
        }
    }

    pub fn is_new(&mut self, key: impl Hash) -> bool {
        self.seen.insert(fingerprint(key))
    }

    pub fn next(&mut self) -> Option<Visit<'a>> {
        self.pending.pop_front().filter(|_| !self.is_exhausted() && self.context.proceed().is_ok())
    }

    /// Says whether there is any budget left.
    pub fn spend(&mut self, amount: usize) -> bool {
        self.budget = self.budget.saturating_sub(amount);
        !self.is_exhausted()
    }

    pub fn is_exhausted(&self) -> bool {
        self.budget == 0
    }

    /// The first of these files in a folder. One that cannot be read may run any test.
    pub fn open<'n>(
        &mut self,
        folder: &str,
        names: impl IntoIterator<Item = &'n str>,
        origin: Origin,
    ) -> Option<&'a Parsed<'a>> {
        let (path, parsed) =
            names.into_iter().find_map(|name| self.files.get(&joined_path(folder, name)))?;
        self.reach.touch(path, origin);
        if parsed.is_none() {
            self.reach.open_all(path);
        }
        parsed
    }

    /// The text of a file that is not linted, the first time that it is asked for.
    pub fn read_once(&mut self, path: &str) -> Option<String> {
        if !self.is_new(("text", path)) || !self.context.path(path).is_file() {
            return None;
        }
        let text = read_text(self.context, path.as_ref(), MIB);
        text.inspect_err(|_| self.reach.open_all(path)).ok()
    }

    /// For a file that is run and not followed.
    pub fn foreign_file(&mut self, path: &str) {
        let text = self.read_once(path).unwrap_or_default();
        for language in started_by(&text, Language::of(path), false) {
            self.reach.open_below(language, "", path);
        }
    }
}

pub fn fingerprint(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

/// Whether a name fits a glob, or may.
pub fn may_fit(pattern: &str, name: &str) -> bool {
    fits(pattern, name) != Some(false)
}
