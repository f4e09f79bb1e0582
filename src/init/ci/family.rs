//! What a command of a CI job is for, and which of a project's suites it runs.

use crate::command::{CommandLine, Invocation, Tool, ToolKind};
use crate::init::project::Folder;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::file_name;

/// The runners that can stand for one another, since they run the same tests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Python,
    Node,
    Rust,
    Go,
    Ruby,
    Jvm,
    /// CMake, Make and any harness of the project's own.
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Tests(Family),
    Builds,
    Neither,
}

const FAMILIES: [(Family, &str); 6] = [
    (Family::Python, "pytest py.test unittest tox nox hatch manage.py django-admin setup.py nose2"),
    (
        Family::Node,
        "npm yarn pnpm bun node tsx deno jest vitest mocha ava tap jasmine react-scripts",
    ),
    (Family::Rust, "cargo"),
    (Family::Go, "go gotestsum ginkgo"),
    (Family::Ruby, "rspec rake rails ruby"),
    (Family::Jvm, "mvn mvnw gradle gradlew"),
];

const TEST_WORDS: &str = "test tests runtests unittest unittests spec specs check";

/// Of a script or a target, and of a job: what a person does not run for every change.
pub const SIDELINES: &str = "lint format fmt style type types typing typecheck mypy doc docs e2e \
    integration browser fuzz bench benchmark benchmarks miri nightly beta msrv minimal wasm cross \
    sanitizer sanitizers asan tsan valgrind release publish deploy smoke install watch downstream";

impl Family {
    /// By the first runner in a command line.
    pub fn of_line(line: &str) -> Self {
        let line = CommandLine::parse(line);
        let mut families = line.invocations().map(|it| Self::of_program(&it.program));
        families.find(|family| *family != Self::Other).unwrap_or(Self::Other)
    }

    fn of_program(program: &str) -> Self {
        let known = FAMILIES.iter().find(|(_, programs)| is_in(programs, program));
        known.map_or(Self::Other, |(family, _)| *family)
    }
}

impl Purpose {
    pub fn of(command: &Invocation<'_>, folder: &Folder<'_>) -> Self {
        let (program, family) = (command.program.as_str(), Family::of_program(&command.program));
        let words: Vec<_> =
            command.bare_words().filter(|word| word.parse::<u32>().is_err()).collect();
        let names = |list| words.iter().any(|word| has_word(&word.to_lowercase(), list));
        let names_tests = names(TEST_WORDS) && !names(SIDELINES);
        let has_scripts = Tool::recipe_files(program).any(|it| is_in("package.json Rakefile", it));
        if command.only_informs() || command.keeps_running() {
            return Self::Neither;
        }
        match program {
            "tox" | "nox" => {
                let chosen = ["-e", "-s"].iter().find_map(|flag| command.value(flag));
                Self::tests_if(!chosen.is_some_and(|it| has_word(it, SIDELINES)), family)
            }
            "playwright" | "cypress" | "cross" | "truegreen" => Self::Neither,
            "cargo" => match command.subcommand() {
                "test" | "nextest" => {
                    Self::tests_if(!command.arguments[0].starts_with('+'), family)
                }
                "build" => Self::Builds,
                _ => Self::Neither,
            },
            "mvn" | "mvnw" | "gradle" | "gradlew" => {
                Self::tests_if(names("test verify check build"), family)
            }
            _ if command.kind() == Some(ToolKind::TestRunner) => Self::Tests(family),
            _ if has_scripts && names("test tests spec") && names_tests => Self::Tests(family),
            _ if has_scripts && names("build compile") && !names(SIDELINES) => Self::Builds,
            "make" | "gmake" | "ninja" | "just" if names_tests => Self::of_recipes(program, folder),
            "make" | "gmake" | "ninja" if words.is_empty() || names("all build") => Self::Builds,
            "cmake" if command.value("--target") == Some("test") => Self::Tests(Family::Other),
            "cmake" if !command.has("--install") && !names("install") => Self::Builds,
            "meson" if !names("install dist") => Self::Builds,
            "go" if command.subcommand() == "generate" => Self::Builds,
            "setup.py" | "maturin"
                if names("ext develop") && command.has("--inplace -i develop") =>
            {
                Self::Builds
            }
            "mkdir" | "configure" | "autogen.sh" | "autoreconf" | "bootstrap" | "bootstrap.sh" => {
                Self::Builds
            }
            _ if command.is_script
                && has_word(program, "test tests")
                && !has_word(program, SIDELINES) =>
            {
                Self::Tests(Family::Node)
            }
            _ => own_script(command, folder)
                .map_or(Self::Neither, |path| Self::of_script(path, folder)),
        }
    }

    fn tests_if(is_so: bool, family: Family) -> Self {
        if is_so { Self::Tests(family) } else { Self::Neither }
    }

    fn of_recipes(program: &str, folder: &Folder<'_>) -> Self {
        let files = Tool::recipe_files(program);
        Self::Tests(family_named_in(&files.map(|file| folder.text(file)).collect::<String>()))
    }

    /// One that sets up a machine is no check to run on the user's.
    fn of_script(path: &str, folder: &Folder<'_>) -> Self {
        let (name, text) = (file_name(path).to_lowercase(), folder.text(path));
        let sets_up =
            ["sudo ", "apt-get", "docker ", "pip install"].iter().any(|it| text.contains(it));
        let family = if path.ends_with(".py") { Family::Python } else { family_named_in(&text) };
        let is_for_tests =
            has_word(&name, "test tests runtests unittests") && !has_word(&name, SIDELINES);
        Self::tests_if(is_for_tests && !sets_up, family)
    }
}

/// The project's file that a command runs, by itself or through an interpreter.
pub fn own_script<'w>(command: &Invocation<'w>, folder: &Folder<'_>) -> Option<&'w str> {
    let is_interpreted = crate::command::programs::is_interpreter(&command.program)
        || crate::command::programs::is_shell(&command.program);
    let path = if is_interpreted { command.bare_words().next()? } else { command.path };
    (!path.starts_with('/') && folder.context.path(path).is_file())
        .then(|| path.trim_start_matches("./"))
}

/// By the first test runner among its words. A Makefile may spell one as `$(GO) test`.
fn family_named_in(text: &str) -> Family {
    let text = text.to_lowercase();
    let words = text.split(|c: char| c.is_whitespace() || "$(){}@;\"'".contains(c));
    let words: Vec<_> = words.filter(|it| !it.is_empty()).chain([""]).collect();
    let commands = words.windows(2).map(Invocation::new);
    let mut runners = commands.filter(|it| it.kind() == Some(ToolKind::TestRunner));
    runners.next().map_or(Family::Other, |it| Family::of_program(&it.program))
}
