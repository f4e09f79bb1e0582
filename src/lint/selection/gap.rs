//! Whether a file that nothing selects is a gap in a suite that CI runs, or is left out on purpose.

use std::collections::{HashMap, HashSet};

use super::cargo;
use super::mentioned::Mentioned;
use super::pick::{Pick, Tree, is_enabled};
use crate::inventory::{Cause, Language, Role, TestFile};
use crate::lint::reach::{Files, TestCommand};
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::{file_name, folders};

/// With one of these, a folder of tests sets up a runner for itself.
const SETTINGS: &str = "pytest.ini tox.ini pyproject.toml setup.cfg setup.py noxfile.py requirements.txt \
    package.json Makefile justfile Gemfile Rakefile .rspec Dockerfile docker-compose.yml compose.yaml";
const TEST_FOLDERS: &str = "test tests spec specs";
/// What these hold is no part of the product.
const SAMPLES: &str = "examples benches fuzz";

/// A command of CI, by the runner that its files import.
type Commands<'i> = Vec<(Option<&'i str>, &'i TestCommand)>;

pub struct Gaps<'g, 'i> {
    tree: &'g Tree<'i>,
    /// Those of each suite that CI runs.
    suites: HashMap<(Language, &'i str), Commands<'i>>,
    /// The folders that hold a file which is run.
    active: HashSet<(Language, &'i str)>,
    /// By the folder in which their commands start.
    exclusions: HashMap<&'i str, Vec<&'g Pick<'i>>>,
    tags: HashSet<&'g str>,
    mentioned: Mentioned,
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
        let mentioned = Mentioned::in_project(tree, files, run);
        let (suites, active, exclusions, tags, loaded, searched) = Default::default();
        let mut gaps = Self { tree, suites, active, exclusions, tags, mentioned, loaded, searched };
        for pick in picks {
            if !pick.excluded.is_empty() || pick.settings.is_some() {
                let folder = pick.command.folder.as_deref().unwrap_or_default();
                gaps.exclusions.entry(folder).or_default().push(pick);
            }
            gaps.tags.extend(pick.tags.iter().flatten().map(String::as_str));
        }
        for (file, pick) in run {
            gaps.active.extend(folders(&file.path).map(|it| (file.language, it)));
            if let Some(pick) = pick.filter(|_| !file.tests.is_empty()) {
                gaps.note_suite(file, pick.command);
            }
        }
        let support = tree.inventory.files.iter().filter(|it| it.role == Role::Support);
        run.iter().map(|it| it.0).chain(support).for_each(|file| gaps.note_loads(file));
        gaps
    }

    fn note_suite(&mut self, file: &'i TestFile, command: &'i TestCommand) {
        let program = Some(&*command.words[0]).filter(|it| is_in("jest vitest playwright", it));
        let runner = file.runner.or(program);
        let commands = self.suites.entry((file.language, suite(self.tree, file))).or_default();
        if commands.iter().all(|it| it.0 != runner) {
            commands.push((runner, command));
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
                && folders(&file.path).any(|it| is_in(SAMPLES, file_name(it))))
    }

    /// A command that runs other tests of its suite, if it is a gap.
    pub fn beside(&self, file: &'i TestFile) -> Option<&'i TestCommand> {
        let commands = self.suites.get(&(file.language, suite(self.tree, file)));
        let command = commands.into_iter().flatten().find_map(|(runner, command)| {
            let is_alike = file.language != Language::JavaScript
                // Playwright has no globals, so each of its files imports it.
                || (file.runner.is_none() && *runner != Some("playwright"))
                || file.runner == *runner;
            is_alike.then_some(*command)
        });
        match command.map_or(Some("CI runs no tests of its suite"), |it| self.purpose(file, it)) {
            Some(why) => crate::debug!("{} is no gap: {why}", file.path),
            None => return command,
        }
        None
    }

    /// The sign that it is left out on purpose.
    fn purpose(&self, file: &TestFile, command: &TestCommand) -> Option<&'static str> {
        let package = package(self.tree, file);
        let own = folders(&file.path).take_while(|it| !self.active.contains(&(file.language, it)));
        let (inner, outer): (Vec<_>, Vec<_>) = own.partition(|it| it.len() > package.len());
        let can_run = file.tests.iter().any(|test| {
            is_enabled(test, |tag| self.tags.contains(tag))
                && test.conditions.iter().all(|it| it.cause == Cause::OptIn && it.removes)
        });
        let is_exclusion = |word: &String| match file.language {
            Language::CMake => is_in("-E --exclude-regex", word),
            Language::Rust => word == "--exclude" || word.starts_with("--exclude="),
            _ => false,
        };
        if !can_run {
            Some("its tests need more than CI gives")
        } else if command.words.iter().any(is_exclusion)
            || folders(&file.path)
                .filter_map(|it| self.exclusions.get(it))
                .flatten()
                .any(|pick| pick.excludes(&file.path))
        {
            Some("it is excluded")
        } else if inner.iter().chain([&&*file.path]).any(|it| self.mentioned.has(it))
            || outer.iter().any(|it| self.mentioned.has_task_for(it))
        {
            Some("a script, target or setting names it")
        } else if inner.iter().any(|it| self.is_set_up(it)) {
            Some("it has a runner's settings of its own")
        } else {
            only_prints(self.tree, file).then_some("it is a script that only prints")
        }
    }

    fn is_set_up(&self, folder: &str) -> bool {
        let entries = self.tree.context.path(folder).read_dir().into_iter().flatten().flatten();
        entries
            .map(|it| it.file_name().to_string_lossy().into_owned())
            .any(|it| is_in(SETTINGS, &it) || it.contains(".config.") || it.ends_with(".sh"))
    }
}

/// Such a file is for a person to start and read.
pub fn only_prints(tree: &Tree<'_>, file: &TestFile) -> bool {
    let text = tree.read(&file.path).unwrap_or_default();
    text.contains("__main__") && !has_word(&text, "assert raise raises expect fail")
}

/// A top folder of tests in Python and Ruby, and otherwise a package, module or workspace.
fn suite<'i>(tree: &Tree<'_>, file: &'i TestFile) -> &'i str {
    match file.language {
        Language::Python | Language::Ruby => {
            let named = folders(&file.path).filter(|it| has_word(file_name(it), TEST_FOLDERS));
            named.last().or(folders(&file.path).next()).unwrap_or_default()
        }
        Language::Go => tree.nearest(&file.path, "go.work").unwrap_or(package(tree, file)),
        Language::Rust => cargo::workspace(tree, package(tree, file)),
        _ => package(tree, file),
    }
}

/// The folder of its manifest, in the languages whose suites go by one.
fn package<'i>(tree: &Tree<'_>, file: &'i TestFile) -> &'i str {
    let manifest = match file.language {
        Language::JavaScript => "package.json",
        Language::Go => "go.mod",
        Language::Rust => "Cargo.toml",
        _ => return "",
    };
    tree.nearest(&file.path, manifest).unwrap_or_default()
}
