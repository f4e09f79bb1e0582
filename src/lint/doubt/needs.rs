//! A check that lacks its settings, its subject or any way to fail has no failure to lose.

use std::collections::HashSet;
use std::sync::OnceLock;

use super::subject::Subject;
use crate::command::{Invocation, Tool, ToolKind};
use crate::inventory::Language;
use crate::lint::check::names::has_script_suffix;
use crate::lint::project::Project;
use crate::lint::reach::language_of;
use crate::lint::scope::is_known;
use crate::syntax::name::{has_word, is_in, words};
use crate::syntax::path::{file_name, folders, joined_path, stem};

/// With fewer files of source, a project may be only an excerpt, and what it lacks says nothing.
const FEWEST_SOURCES: usize = 20;
/// The most build files that are searched for a task.
const MOST_BUILD_FILES: usize = 200;

pub struct Tree<'a> {
    project: &'a Project<'a>,
    paths: &'a [String],
    is_whole: bool,
    /// The words between the dots of every file's name.
    file_words: OnceLock<HashSet<&'a str>>,
    /// The folders that have tests of a language at any depth.
    tested: OnceLock<HashSet<(Language, &'a str)>>,
    /// The words in the files of Gradle and Maven.
    build_words: OnceLock<HashSet<String>>,
    /// The names of the files of source, and of their folders.
    modules: OnceLock<HashSet<&'a str>>,
}

impl<'a> Tree<'a> {
    pub fn of(project: &'a Project<'a>, paths: &'a [String]) -> Self {
        let is_whole =
            paths.iter().filter_map(|it| Language::of(it)).nth(FEWEST_SOURCES - 1).is_some();
        let (file_words, tested, build_words, modules) = Default::default();
        Self { project, paths, is_whole, file_words, tested, build_words, modules }
    }

    pub fn has(&self, path: &str) -> bool {
        self.project.has(path)
    }

    /// Whether it installs from a file that is not there, and so ends its job. What comes `earlier`
    /// in the job may write a file that it names.
    pub fn cannot_install(&self, command: &Invocation<'_>, folder: &str, earlier: &str) -> bool {
        let has =
            |folder, file| self.has(&joined_path(folder, file)) || earlier.contains(stem(file));
        self.is_whole
            && match (command.program.trim_end_matches('3'), &command.arguments[..]) {
                ("npm", ["ci", ..]) if !command.has("--prefix") => !folders(folder)
                    .chain([folder])
                    .any(|it| has(it, "package-lock.json") || has(it, "npm-shrinkwrap.json")),
                ("pip", ["install", "-r", file, ..]) => is_known(file) && !has(folder, file),
                _ => false,
            }
    }

    /// An audit reads the nearest lock file, which may be that of its workspace.
    pub fn placed(&self, mut subject: Subject) -> Subject {
        let locks = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock"];
        let is_locked = |it: &&str| {
            subject.tool == "npm audit" && locks.iter().any(|lock| self.has(&joined_path(it, lock)))
        };
        let nearest =
            [&*subject.folder].into_iter().chain(folders(&subject.folder)).find(is_locked);
        if let Some(folder) = nearest {
            subject.folder = folder.to_owned();
        }
        subject
    }

    /// What keeps a command from finding anything. `is_placed` if its folder is known.
    pub fn lack(
        &self,
        command: &Invocation<'_>,
        subject: &Subject,
        is_placed: bool,
    ) -> Option<&'static str> {
        if self.can_refuse(command, subject) == Some(false) {
            Some("but its script has no way to fail")
        } else if !self.is_whole {
            None
        } else if self.lacks_settings(command, &subject.folder) || self.lacks_task(command, subject)
        {
            Some("but its settings are missing")
        } else {
            self.lacks_files(command, subject, is_placed)
                .then_some("but what it would check is not there")
        }
    }

    /// For a script of the project that can be read.
    pub fn can_refuse(&self, command: &Invocation<'_>, subject: &Subject) -> Option<bool> {
        let path = Some(command.path).filter(|it| has_script_suffix(it))?;
        let text = self.project.read(&joined_path(&subject.folder, path))?;
        let ends = ["exit(", "exitCode", "setFailed", "exit "]
            .iter()
            .any(|start| text.split(start).skip(1).any(|code| !code.starts_with(['0', ')'])));
        // In a shell, any command may fail the script. So may a runner in any language.
        match Language::of(path) {
            _ if ends => Some(true),
            Some(_)
                if !has_word(
                    &text,
                    "assert expect raise throw unittest pytest describe exec subprocess",
                ) =>
            {
                (!self.imports_own_code(&text)).then_some(false)
            }
            Some(_) => Some(true).filter(|_| !text.contains(".catch(")),
            None => text.contains("set -e").then_some(true),
        }
    }

    /// That code is not read, and may fail.
    fn imports_own_code(&self, script: &str) -> bool {
        let modules = self.modules.get_or_init(|| {
            let sources = self.paths.iter().filter(|it| Language::of(it).is_some());
            sources.flat_map(|it| it.split('/')).map(stem).filter(|it| !it.is_empty()).collect()
        });
        script.lines().filter(|it| has_word(it, "import require from")).any(|line| {
            let mut names = line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
            line.contains("./") || names.any(|it| modules.contains(it))
        })
    }

    fn lacks_settings(&self, command: &Invocation<'_>, folder: &str) -> bool {
        let program =
            if is_in("next vue-cli-service", &command.program) && command.subcommand() == "lint" {
                "eslint"
            } else {
                &command.program
            };
        let Some(needs) = Tool::all_of(program).map(|it| it.needs).find(|it| !it.is_empty()) else {
            return false;
        };
        let names = || self.paths.iter().flat_map(|it| file_name(it).split('.')).collect();
        let manifest = |folder| self.project.read(&joined_path(folder, "package.json"));
        !command.has("-c --config -p --project")
            && !needs.split(' ').any(|it| self.file_words.get_or_init(names).contains(it))
            && !folders(folder)
                .chain([folder])
                .filter_map(manifest)
                .any(|it| it.contains(&format!("\"{program}Config\"")))
    }

    /// Whether it is a task of Gradle or Maven that only a plug-in or a build file could bring.
    fn lacks_task(&self, command: &Invocation<'_>, subject: &Subject) -> bool {
        const BUILT_IN: &str =
            "test check lint verify validate connected org checkstyle pmd spotbugs";
        let task = match subject.tool.split_once(' ') {
            Some(("gradle", task)) => task.rsplit(':').next(),
            Some(("mvn", goal)) => Some(goal),
            _ => None,
        };
        let read = || {
            let files =
                self.paths.iter().filter(|it| has_word(file_name(it), "gradle pom versions"));
            let texts = files.take(MOST_BUILD_FILES).filter_map(|it| self.project.read(it));
            texts.flat_map(|it| words(&it)).collect()
        };
        let first = task.and_then(|it| words(it).into_iter().next());
        command.kind() == Some(ToolKind::TaskRunner)
            && first.is_some_and(|it| {
                !is_in(BUILT_IN, &it) && !self.build_words.get_or_init(read).contains(&it)
            })
    }

    fn lacks_files(&self, command: &Invocation<'_>, subject: &Subject, is_placed: bool) -> bool {
        let folder = &*subject.folder;
        let is_missing = |path: &str| {
            let path = joined_path(folder, path.split("::").next().unwrap_or(path));
            is_placed && is_known(&path) && !path.contains(['*', '{']) && !self.has(&path)
        };
        let Some(tool) = command.tool() else {
            return has_script_suffix(command.path) && is_missing(command.path);
        };
        // The other languages keep their tests among the code, or under any name.
        let language = language_of(&command.program).filter(|it| {
            matches!(it, Language::Python | Language::JavaScript | Language::Go)
                && tool.kind == ToolKind::TestRunner
                && !is_in("npm yarn pnpm tox nox", &command.program)
        });
        let is_a_path = |operand: &str| match language {
            // A runner may also take a name, an import path or a part of a path.
            Some(_) if command.program != "pytest" => {
                operand.starts_with("test")
                    && operand.contains('/')
                    && !command.has("--rootDir --root --dir")
            }
            Some(_) => true,
            // A bare word may be a module or the value of a flag, and Go takes import paths.
            None => {
                !matches!(tool.endings, "" | "go")
                    && command.arguments.iter().any(|it| it.contains('/') && it.contains(operand))
            }
        };
        let names_nothing = !subject.paths.is_empty()
            && !command.has(". ./")
            && subject.paths.iter().all(|it| is_a_path(it) && is_missing(it));
        let tests = || {
            let tests = self.paths.iter().filter(|it| has_word(it, "test tests spec specs cy e2e"));
            let tests = tests.filter_map(|it| Some((Language::of(it)?, it)));
            tests.flat_map(|(language, it)| folders(it).map(move |it| (language, it))).collect()
        };
        let is_untested = |it| !self.tested.get_or_init(tests).contains(&(it, folder));
        names_nothing || (is_known(folder) && language.is_some_and(is_untested))
    }
}
