//! Where one command leads: to a file of the project, a task runner, a test runner, or nowhere.

use super::label::may_be_for_tests;
use super::record::{Origin, TestCommand};
use super::walker::{Unit, Walker};
use crate::command::programs::{
    is_compiler, is_interpreter, is_passive, is_plumbing, is_shell, is_test,
};
use crate::command::{Invocation, Tool, ToolKind, program_name};
use crate::inventory::Language;
use crate::lint::check::names::has_script_suffix;
use crate::lint::kind::FileKind;
use crate::lint::program::Role;
use crate::lint::scope::{Scope, UNKNOWN, is_known};
use crate::syntax::name::is_in;
use crate::syntax::path::file_name;

/// Programs that run no test and none of their arguments, besides the system's own.
const SERVICES: &str = "exit return break continue wait trap type hash command umask ulimit let \
    git gh curl wget pip pip3 apt apt-get apk yum dnf brew choco gem rustup jq yq unzip \
    codecov coveralls rimraf gtar shasum venv virtualenv";
const CONTAINERS: &str = "docker podman docker-compose kubectl";

impl<'a> Walker<'a> {
    pub(super) fn command(&mut self, words: &[&str], mut scope: Scope, origin: Origin) {
        // In `${PREFIX}pytest`, the variable is a folder.
        let name =
            words.first().and_then(|it| it.strip_prefix("${")?.split_once('}')).map(|it| it.1);
        let name = name.filter(|it| Tool::is_known(it) || is_interpreter(it));
        let words = &name
            .into_iter()
            .chain(words.iter().copied().skip(usize::from(name.is_some())))
            .collect::<Vec<_>>()[..];
        let command = Invocation::new(words);
        let (program, outer) =
            (&*command.program, &words[..words.len().min(command.prefix.len() + 1)]);
        command.environment().for_each(|(name, value)| scope.set(name, value.to_owned(), true));
        let has_wrapper = |names: &str| command.prefix.iter().any(|it| is_in(names, file_name(it)));
        if has_wrapper(CONTAINERS) {
            // An image has its own folders, and may have an entry point.
            scope.folder = None;
            self.images(None, &scope, origin);
        }
        if let Some(at) = outer.iter().position(|it| is_in("npm yarn pnpm bun", &program_name(it)))
        {
            return self.package_manager(&words[at..], scope, origin);
        }
        for (at, flag) in command.prefix.iter().enumerate() {
            let next = words.get(at + 1).copied().unwrap_or_default();
            if let ("--directory" | "--chdir" | "-C", folder) =
                flag.split_once('=').unwrap_or((flag, next))
            {
                scope.enter(folder);
            }
        }
        let mut arguments = command.arguments.clone();
        arguments.extend(has_wrapper("xargs").then_some(UNKNOWN));
        if let Some((_, [script, parameters @ ..])) = command.inline_script() {
            self.code(script, scope.child(parameters.get(1..).unwrap_or_default()), origin);
            return;
        }
        // `node node_modules/jest/bin/jest.js` is `jest`.
        let package = command.path.rsplit_once("node_modules/").and_then(|it| it.1.split_once('/'));
        if let Some((tool, _)) = package.filter(|it| Tool::is_known(it.0)) {
            return self.command(&[&[tool], &arguments[..]].concat(), scope, origin);
        }
        let is_file = command.path.contains('/')
            || has_script_suffix(command.path)
            || command.prefix.iter().any(|it| is_shell(it));
        if is_file && self.start(command.path, &arguments, &scope, origin) {
            return;
        }
        if command.prefix.last() == Some(&"-m") && !Tool::is_known(program) {
            let module = command.path.replace('.', "/");
            for path in [format!("{module}.py"), format!("{module}/__main__.py")] {
                if self.start(&path, &arguments, &scope, origin) {
                    return;
                }
            }
        }
        if program == "git"
            && is_in("diff diff-index diff-files status commit", command.subcommand())
        {
            self.reach.note_comparison(origin);
        }
        match program {
            _ if command.is_script && !Tool::is_known(program) => {
                if may_be_for_tests(command.path) || !is_known(command.path) {
                    self.reach.open(Language::Python, command.path);
                }
                self.unknown(&command, scope, origin)
            }
            "make" | "gmake" | "mingw32-make" => self.make(&command, scope, origin),
            "just" => self.just(&command, scope, origin),
            "tox" => self.tox(&command, scope, origin),
            "turbo" | "lerna" | "nx" | "run-s" | "run-p" | "npm-run-all" => {
                self.script_runner(&command, scope, origin)
            }
            "pre-commit" | "prek" => self.hooks(command.has("--hook-stage"), origin),
            "truegreen" if command.subcommand() == "check" => self.reach.open_all(program),
            "truegreen" => self.unknown(&command, scope, origin),
            "cargo" | "cross" | "go" | "gotestsum" | "deno" | "cmake" => {
                self.runner(&command, &arguments, scope, origin)
            }
            _ if is_in(CONTAINERS, program) => self.container(&command, &scope, origin),
            _ if matches!(command.kind(), Some(ToolKind::TestRunner | ToolKind::TaskRunner)) => {
                self.runner(&command, &arguments, scope, origin);
            }
            // The rest of a line that another shell continues.
            _ if program.starts_with(['-', '#']) => {}
            _ if command.kind().is_some() || program.is_empty() || is_in(SERVICES, program) => {}
            _ if is_passive(program)
                || is_plumbing(program)
                || is_test(program)
                || is_compiler(program) => {}
            _ => self.unknown(&command, scope, origin),
        }
    }

    pub(super) fn runner(
        &mut self,
        command: &Invocation<'_>,
        arguments: &[&str],
        scope: Scope,
        origin: Origin,
    ) {
        if command.kind() == Some(ToolKind::TestRunner) {
            self.leads += 1;
            self.reach.note_runner(origin);
        }
        let flags =
            scope.get("GOFLAGS").filter(|_| command.program.starts_with("go")).unwrap_or_default();
        let words = [command.program.as_str()]
            .into_iter()
            .chain(arguments.iter().copied())
            .chain(flags.split_whitespace());
        let words: Vec<_> = words.map(String::from).collect();
        if self.is_new((&words, &scope.folder, origin.is_sure)) {
            self.reach.runners.push(TestCommand { words, folder: scope.folder, origin });
        }
    }

    /// The files that a path may name, and whether it surely names them.
    pub(super) fn files_at(&mut self, path: &str, scope: &Scope) -> (Vec<&'a str>, bool) {
        match scope.resolve(path) {
            Some(path) => (self.files.matching(&path), true),
            None => {
                let found = self.files.ending_in(path);
                // An absolute path is another machine's, and a name alone says too little.
                let is_sure = found.len() == 1
                    && !path.starts_with('/')
                    && (found[0].contains('/') || !is_known(path));
                (found, is_sure)
            }
        }
    }

    /// Says whether the path is that of a file of the project.
    fn start(&mut self, path: &str, arguments: &[&str], scope: &Scope, origin: Origin) -> bool {
        let (mut names, is_sure) = self.files_at(path, scope);
        let resolved = scope
            .resolve(path)
            .filter(|it| !it.starts_with("..") && self.context.path(it).is_file());
        if let Some(target) = resolved.as_deref().and_then(|it| self.behind_link(it)) {
            self.reach.linked.extend(origin.is_sure.then_some(target));
            names = vec![target];
        }
        let words =
            |path: &str| [path].iter().chain(arguments).map(|it| (*it).to_owned()).collect();
        self.leads += usize::from(resolved.is_some() && may_be_for_tests(path));
        let is_tool = Tool::is_known(&program_name(path));
        let is_django = file_name(path) == "manage.py";
        // The same in every project, and full of programs that it works out.
        names.retain(|it| !is_in("gradlew mvnw", file_name(it)));
        for name in &names {
            let mut origin = self.reach.through(origin, (*name).to_owned()).sure_if(is_sure);
            origin.purpose = origin.purpose.within(file_name(name));
            origin.is_in_package = false;
            match self.files.get(name).and_then(|(_, parsed)| parsed) {
                Some(parsed) => self.queue(Unit::Script, parsed, scope.child(arguments), origin),
                None => {
                    self.reach.mark(name, 0..usize::MAX, origin);
                    self.reach.programs.push(TestCommand {
                        words: words(name),
                        folder: scope.folder.clone(),
                        origin,
                    });
                }
            }
        }
        let is_test = matches!(
            FileKind::by_name(file_name(path), false),
            Some(FileKind::Program(_, Role::Test))
        );
        let resolved = resolved.or_else(|| {
            (is_test && is_known(file_name(path)) && !path.contains('*')).then(|| path.to_owned())
        });
        if let Some(path) =
            resolved.as_ref().filter(|_| names.is_empty() && (!is_tool || is_django))
        {
            self.reach.programs.push(TestCommand {
                words: words(path),
                folder: scope.folder.clone(),
                origin,
            });
        }
        (!is_tool || is_django) && (resolved.is_some() || !names.is_empty())
    }

    fn behind_link(&self, path: &str) -> Option<&'a str> {
        let (real, top) =
            (self.context.path(path).canonicalize().ok()?, self.context.dir.canonicalize().ok()?);
        let (target, _) = self.files.get(real.strip_prefix(top).ok()?.to_str()?)?;
        (target != path).then_some(target)
    }
}
