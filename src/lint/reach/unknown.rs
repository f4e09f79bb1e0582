//! What a program that is not known may run.

use super::foreign::{language_of, started_by};
use super::label::{Purpose, may_be_for_tests, mentions_tests};
use super::record::Origin;
use super::walker::Walker;
use crate::command::programs::{is_interpreter, is_searcher};
use crate::command::{Invocation, Tool, program_name};
use crate::inventory::Language;
use crate::lint::check::names::has_script_suffix;
use crate::lint::scope::{Scope, is_known};
use crate::report::words::shorten;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::{self, file_name};

pub(super) fn starts_more(word: &str) -> bool {
    let program = program_name(word);
    Tool::is_known(&program)
        || is_interpreter(&program)
        || is_in("npx uv poetry bundle cd", &program)
        || has_script_suffix(word)
        || word.starts_with("./")
}

impl Walker<'_> {
    pub(super) fn unknown(&mut self, command: &Invocation<'_>, scope: Scope, origin: Origin) {
        let arguments = &command.arguments;
        let installs = |task: &str| has_word(task, "install uninstall add sync");
        let mut tasks = command.bare_words().skip_while(|it| is_in("pip tool", it));
        if tasks.next().is_some_and(installs) || command.only_informs() {
            return;
        }
        if is_interpreter(&command.program) {
            return self.foreign_code(&arguments.join(" "), language_of(&command.program));
        }
        self.perhaps_make(&[&[command.path], &arguments[..]].concat(), &scope, origin);
        // What `find` looks for is no command.
        let skipped = match is_searcher(&command.program) {
            true => arguments.iter().take_while(|it| !it.starts_with("-exec")).count(),
            false => 0,
        };
        let inner = (skipped..arguments.len()).take(16).filter(|_| origin.depth < 16).find(|at| {
            let (word, before) = (arguments[*at], arguments[..*at].last());
            let is_file = has_script_suffix(word) || word.starts_with("./");
            let is_value = before.is_some_and(|it| it.starts_with("--") && it.len() > 2);
            match is_file {
                true => !is_value && !self.files_at(word, &scope).0.is_empty(),
                false => starts_more(word),
            }
        });
        if let Some(at) = inner {
            let mut origin = origin.unsure();
            origin.depth += 1;
            let words: Vec<_> =
                arguments[at..].iter().map(|it| if *it == "{}" { "${_}" } else { it }).collect();
            self.command(&words, scope.clone(), origin);
        }
        for text in arguments.iter().filter(|it| it.contains(' ') || it.starts_with("npm:")) {
            let words: Vec<_> = text.split(' ').collect();
            self.perhaps_make(&words, &scope, origin);
            if starts_more(words[0]) {
                self.code(text, scope.elsewhere(), origin.unsure());
            } else if text.contains(['&', ';', '=', '\n'])
                || text.starts_with("npm:")
                || Invocation::new(&words).kind().is_some()
            {
                // Any other is a message.
                self.foreign_code(text, None);
            }
        }
        if !is_searcher(&command.program) {
            self.own_work(command, &arguments[..inner.unwrap_or(arguments.len())], &scope, origin);
        }
    }

    /// A program that is worked out, and is given a target of the Makefile, may be make.
    fn perhaps_make(&mut self, words: &[&str], scope: &Scope, origin: Origin) {
        let Some((_, goals)) = words.split_first().filter(|it| !is_known(it.0)) else { return };
        let makefile = scope.resolve("Makefile").and_then(|it| self.files.get(&it)?.1);
        self.spend(makefile.map_or(0, |it| it.file.text.len() / 1024));
        let is_target =
            |goal: &&&str| makefile.is_some_and(|it| it.file.text.contains(&format!("\n{goal}:")));
        for goal in goals.iter().take(16).filter(is_target) {
            self.make(&Invocation::new(&["make", goal]), scope.clone(), origin.unsure());
        }
    }

    /// It may be a runner of tests itself, going by its name, its task, its paths or its place.
    fn own_work(&mut self, command: &Invocation<'_>, own: &[&str], scope: &Scope, origin: Origin) {
        let language = (command
            .prefix
            .iter()
            .chain([&command.path])
            .find_map(|it| language_of(&program_name(it))))
        .or(origin.is_in_package.then_some(Language::JavaScript));
        let home = scope.folder.as_deref().filter(|_| origin.is_in_package).unwrap_or_default();
        // A script that is missing from a folder of sources is not built either.
        let is_missing =
            scope.resolve(command.path).filter(|_| language.is_some()).is_some_and(|it| {
                Language::of(&it).is_some()
                    && !it.contains('*')
                    && self.context.path(path::folder(&it)).is_dir()
                    && !self.context.path(&it).with_extension("ts").exists()
            });
        if is_missing {
            return;
        }
        let why = format!("`{}` is not known", command.path);
        let mut operands = own.iter().filter(|it| !it.starts_with('-'));
        let task = operands.find(|it| !is_in("run call exec task flake", it));
        let is_computed = !is_known(file_name(command.path))
            && task.is_none_or(|it| !is_known(it))
            && origin.purpose != Purpose::Other;
        let is_asked_to = task.is_some_and(|it| {
            (mentions_tests(it) && !it.contains(['/', ' ', '.']))
                || *it == "ci"
                || (*it == "check" && command.program == "nix")
        });
        let is_named = mentions_tests(file_name(command.path));
        // `migrator upgrade head` and `loader run plan.json` have been told to do something else.
        let has_other_work = task.is_some_and(|it| match it.contains(['.', '/']) {
            _ if scope.resolve(it).is_some_and(|it| self.context.path(it).is_dir()) => false,
            true => !it.contains('*'),
            false => is_known(it) && !may_be_for_tests(it) && !command.has("run task"),
        });
        let is_placed_so = origin.is_for_tests()
            && own.len() == command.arguments.len()
            && (origin.is_in_package || !has_other_work);
        let is_built = command.path.contains('/') && is_known(command.path) && language.is_none();
        if is_built
            && (is_named || (is_placed_so && !is_asked_to && !has_script_suffix(command.path)))
        {
            // A binary that CI has built.
            for language in [Language::CMake, Language::Go, Language::Rust] {
                match is_named {
                    true => self.reach.open(language, &why),
                    false => self.reach.suspect(Some(language), "", origin, &why),
                }
            }
        } else if is_computed || is_named {
            self.reach.open_below(language, home, &why);
        } else if is_asked_to || is_placed_so {
            self.reach.suspect(language, home, origin, &why);
        }
        for path in own.iter().filter(|it| mentions_tests(it) && origin.purpose != Purpose::Other) {
            let start = path.find(['*', '$', '{']).map_or(*path, |at| path::folder(&path[..at]));
            if let Some(root) =
                scope.resolve(start).filter(|it| !it.is_empty() && self.context.path(it).exists())
            {
                self.reach.suspect(language, &root, origin, &why);
            }
        }
    }

    /// Code that is run and not followed.
    pub(super) fn foreign_code(&mut self, code: &str, own: Option<Language>) {
        for language in started_by(code, own, false) {
            let why = format!("`{}` is not followed, and names a runner", shorten(code.trim(), 60));
            self.reach.open_below(language, "", &why);
        }
    }
}
