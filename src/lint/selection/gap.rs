//! Whether a file that nothing selects is a gap in a suite that CI runs, or is left out on purpose.

use std::collections::{HashMap, HashSet};

use super::cargo;
use super::pick::{Pick, Tree, folders, is_enabled};
use crate::inventory::{Cause, Language, Role, TestFile};
use crate::lint::reach::{Files, TestCommand, mentions_tests};
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::file_name;

/// With one of these, a folder sets up a runner for itself.
const SETTINGS: &str = "pytest.ini tox.ini pyproject.toml setup.cfg setup.py noxfile.py requirements.txt \
    package.json Makefile justfile Gemfile Rakefile .rspec Dockerfile docker-compose.yml compose.yaml";

pub struct Gaps<'g, 'i> {
    tree: &'g Tree<'i>,
    /// For each suite that CI runs, one of its commands and the runner that its file imports.
    suites: HashMap<(Language, String), (&'i TestCommand, Option<&'static str>)>,
    /// The folders that hold a file which is run.
    active: HashSet<&'i str>,
    exclusions: Vec<&'g Pick<'i>>,
    tags: HashSet<&'g str>,
    /// The paths that scripts, targets, settings and comments speak of.
    mentioned: HashSet<String>,
    /// The names in the lines that load other code, and the folders of files that load by a search.
    loaded: HashSet<String>,
    searched: HashSet<&'i str>,
}

impl<'g, 'i> Gaps<'g, 'i> {
    pub fn new(
        tree: &'g Tree<'i>,
        files: &Files<'_>,
        run: &[(&'i TestFile, Option<&Pick<'i>>)],
        picks: impl Iterator<Item = &'g Pick<'i>>,
    ) -> Self {
        let (suites, active, exclusions, tags, mentioned, loaded, searched) = Default::default();
        let mut gaps = Self { tree, suites, active, exclusions, tags, mentioned, loaded, searched };
        for pick in picks {
            gaps.exclusions
                .extend((!pick.excluded.is_empty() || pick.settings.is_some()).then_some(pick));
            gaps.tags.extend(pick.tags.iter().flatten().map(String::as_str));
        }
        for (file, pick) in run {
            gaps.active.extend(folders(&file.path));
            if let Some(pick) = pick.filter(|_| !file.tests.is_empty()) {
                gaps.suites
                    .entry((file.language, suite(tree, file)))
                    .or_insert((pick.command, file.runner));
            }
        }
        let support = tree.inventory.files.iter().filter(|it| it.role == Role::Support);
        run.iter().map(|it| it.0).chain(support).for_each(|file| gaps.note_loads(file));
        files.all().filter_map(|(_, it)| it).for_each(|it| gaps.note_mentions(it.file.text));
        let tops: HashSet<_> =
            gaps.suites.values().filter_map(|(it, _)| it.folder.as_deref()).chain([""]).collect();
        for (folder, name) in tops.into_iter().flat_map(|top| {
            SETTINGS
                .split(' ')
                .take(6)
                .chain(["conftest.py", "Rakefile", "Taskfile.yml"])
                .map(move |name| (top, name))
        }) {
            gaps.note_mentions(&tree.setting(folder, name).unwrap_or_default());
        }
        let is_setting = |name: &str| name.contains(".config.") || name.contains(".conf.");
        for (path, _) in files.all().filter(|(path, _)| is_setting(file_name(path))) {
            gaps.note_mentions(&tree.read(path).unwrap_or_default());
        }
        gaps
    }

    fn note_mentions(&mut self, text: &str) {
        // A path in a trigger or a cache key says nothing about its tests.
        for word in (text
            .lines()
            .filter(|it| mentions_tests(it) || has_word(it, "exclude ignore skip cd directory")))
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c)))
        .filter(|it| it.contains(['/', '.', '_']))
        {
            let path = word.trim_matches(['.', '/']);
            if !self.mentioned.contains(path) {
                self.mentioned.insert(path.to_owned());
            }
        }
    }

    fn note_loads(&mut self, file: &'i TestFile) {
        let text = match file.language {
            Language::Python | Language::JavaScript | Language::Ruby => self.tree.read(&file.path),
            Language::Rust => self.tree.read(&file.path).map(|text| {
                text.lines()
                    .filter(|it| it.contains("#[path") || it.contains("include!"))
                    .map(|it| format!("import {it}\n"))
                    .collect()
            }),
            _ => None,
        };
        for line in text.iter().flat_map(|text| text.lines()) {
            if ["import", "require", "load"].iter().any(|it| line.contains(it)) {
                self.loaded.extend(
                    line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
                        .map(String::from),
                );
            }
            let searches = match file.language {
                Language::Python => &["discover(", "load_tests", "loadTestsFromName"][..],
                _ => &["require.context", "requireDir"],
            };
            if searches.iter().any(|it| line.contains(it)) {
                self.searched.extend(folders(&file.path).next());
            }
        }
    }

    /// Whether other tests may import it, so that it runs with them.
    pub fn may_be_loaded(&self, file: &TestFile) -> bool {
        let stem = file_name(&file.path).split('.').next().unwrap_or_default();
        // `cart.test.js` shares its first word with the module that it tests.
        let has_own_name = file_name(&file.path).matches('.').count() == 1;
        let is_scripted = !matches!(file.language, Language::Go | Language::Java | Language::CMake);
        (is_scripted
            && has_own_name
            && self.loaded.contains(stem)
            && (file.language != Language::Rust || !is_in("lib main mod", stem)))
            || folders(&file.path).any(|it| self.searched.contains(it))
            || (file.language == Language::Rust
                && folders(&file.path).any(|it| is_in("examples benches fuzz", file_name(it))))
    }

    /// A command that runs other tests of its suite, if it is a gap.
    pub fn beside(&self, file: &TestFile) -> Option<&'i TestCommand> {
        let (command, runner) = self.suites.get(&(file.language, suite(self.tree, file)))?;
        let mut own = folders(&file.path).take_while(|it| !self.active.contains(it));
        let is_mentioned = |path: &str| {
            let ends = path
                .match_indices('/')
                .map(|(at, _)| &path[at + 1..])
                .filter(|it| it.contains(['/', '.']));
            ends.chain([path]).any(|it| self.mentioned.contains(it))
        };
        let is_set_up = |folder: &str| {
            let entries = self.tree.context.path(folder).read_dir().into_iter().flatten().flatten();
            entries
                .map(|it| it.file_name().to_string_lossy().into_owned())
                .any(|it| is_in(SETTINGS, &it) || it.contains(".config.") || it.ends_with(".sh"))
        };
        let can_run = file.tests.iter().any(|test| {
            is_enabled(test, |tag| self.tags.contains(tag))
                && test.conditions.iter().all(|it| it.cause == Cause::OptIn && it.removes)
        });
        // Such a file is a script for a person to start and read.
        let only_prints = || {
            let text = self.tree.read(&file.path).unwrap_or_default();
            text.contains("__main__") && !has_word(&text, "assert raise raises expect fail")
        };
        let is_gap = can_run
            && (file.language != Language::JavaScript
                // Playwright has no globals, so each of its files imports it.
                || (file.runner.is_none() && *runner != Some("playwright"))
                || file.runner == *runner)
            && !(file.language == Language::CMake
                && command.words.iter().any(|it| is_in("-E --exclude-regex", it)))
            && !command
                .words
                .iter()
                .any(|it| file.language == Language::Rust && it.starts_with("--exclude"))
            && !self.exclusions.iter().any(|pick| pick.excludes(&file.path))
            && !is_mentioned(&file.path)
            && !own.any(|folder| is_mentioned(folder) || is_set_up(folder))
            && !only_prints();
        is_gap.then_some(*command)
    }
}

/// A top folder of tests in Python and Ruby, and otherwise a package, module or workspace.
fn suite(tree: &Tree<'_>, file: &TestFile) -> String {
    let nearest = |name| tree.nearest(&file.path, name).unwrap_or_default();
    match file.language {
        Language::Python | Language::Ruby => {
            let named = folders(&file.path)
                .filter(|it| has_word(file_name(it), "test tests spec specs"))
                .last();
            named.or(folders(&file.path).next()).unwrap_or_default()
        }
        Language::JavaScript => nearest("package.json"),
        Language::Go => tree.nearest(&file.path, "go.work").unwrap_or(nearest("go.mod")),
        Language::Rust => cargo::workspace(tree, nearest("Cargo.toml")),
        Language::Java | Language::CMake => "",
    }
    .to_owned()
}
