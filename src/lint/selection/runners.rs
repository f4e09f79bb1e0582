//! Which languages a command may run tests of, and whether its selection can be worked out.

use super::cargo;
use super::operands::Reader;
use super::pick::{Pick, Tree};
use crate::command::Invocation;
use crate::inventory::Language::{self, CMake, Go, Java, JavaScript, Python, Ruby, Rust};
use crate::inventory::Role;
use crate::lint::reach::TestCommand;
use crate::lint::scope::is_known;
use crate::syntax::name::{has_word, is_in};

const ALL: &[Language] = &[Python, JavaScript, Rust, Go, Ruby, Java, CMake];

/// The programs that run tests of one language only.
const PROGRAMS: [(Language, &str); 7] = [
    (
        Python,
        "pytest py.test unittest nox tox nose2 nosetests doctest behave manage.py django-admin setup.py hatch",
    ),
    (
        JavaScript,
        "jest vitest mocha _mocha ava jasmine tap tape uvu qunit cucumber-js testcafe node tsx karma bun deno playwright react-scripts ng next vue-cli-service cypress gulp grunt",
    ),
    (Rust, "cargo cross wasm-pack x.py"),
    (Go, "go gotestsum ginkgo"),
    (Ruby, "rspec rails cucumber"),
    (Java, "gradle gradlew mvn mvnw sbt ant lein"),
    (CMake, "ctest cmake ninja"),
];

pub fn picks<'i>(command: &'i TestCommand, tree: &Tree<'i>) -> Vec<Pick<'i>> {
    let list: Vec<_> = command.words.iter().map(String::as_str).collect();
    let (program, words) = (list[0], Invocation::new(&list));
    let Some((language, _)) = PROGRAMS.into_iter().find(|(_, programs)| is_in(programs, program))
    else {
        let languages = match program {
            "rake"
                if !words.arguments.iter().any(|it| it.contains(':'))
                    || tree.setting("", "Gemfile").is_some() =>
            {
                &[Ruby]
            }
            _ if is_in(
                "phpunit pest paratest behat dotnet swift dart flutter mix xcodebuild helm terraform",
                program,
            ) =>
            {
                &[][..]
            }
            _ => ALL,
        };
        return languages.iter().map(|it| Pick::guess(command, *it, "")).collect();
    };
    let is_idle = match program {
        "go" => {
            !is_in("test run generate", words.subcommand())
                || (words.subcommand() != "test" && !command.origin.is_for_tests)
        }
        "cargo" | "cross" => cargo::runs_no_test(&words),
        "deno" => !is_in("test task run", words.subcommand()),
        "cmake" | "ninja" => {
            !words.has("--workflow -P")
                && !list.iter().any(|it| has_word(it, "test tests check") && !it.starts_with("-D"))
        }
        _ => false,
    };
    if is_idle || words.has("--version --help --collect-only --co --listTests") {
        return Vec::new();
    }
    let folder = command
        .folder
        .as_deref()
        .filter(|it| !it.starts_with("..") && tree.context.path(it).is_dir());
    let is_resolved = words.program == program && !has_unknown_operand(&words);
    let reader = folder
        .or((language == CMake).then_some(""))
        .filter(|_| is_resolved)
        .map(|folder| Reader { command, words, language, folder, tree });
    reader.and_then(|it| it.picks()).unwrap_or_else(|| {
        crate::debug!("any {language:?} test may run: `{}` is not resolved", list.join(" "));
        vec![Pick::guess(command, language, "")]
    })
}

/// A value that is not known may be any list of paths or flags, unless a flag takes it.
fn has_unknown_operand(words: &Invocation<'_>) -> bool {
    let selects = |flag: &str| {
        has_word(
            flag,
            "p C c s package features tags test bin config manifest root dir exclude ignore F R E",
        )
    };
    let (flags, operands) = words.flags_and_operands();
    operands.iter().any(|it| !is_known(it))
        || flags.iter().any(|(flag, value)| {
            (!is_known(flag) && flag.starts_with('-'))
                || (value.is_some_and(|it| !is_known(it))
                    && (selects(flag) || flag.len() == 2 && !is_in("-n -j -k -m", flag)))
        })
}

/// A program of the project that CI starts: a file of tests, or something that may run any.
pub fn of_program<'i>(command: &'i TestCommand, tree: &Tree<'i>) -> Vec<Pick<'i>> {
    let path = &command.words[0];
    let text = tree.setting("", path).unwrap_or_default();
    if let Some(file) =
        tree.inventory.file(path).filter(|it| it.role == Role::Tests && !it.tests.is_empty())
    {
        return vec![Pick::new(command, file.language, path)];
    }
    let is_named = command.origin.is_for_tests
        || command.words.iter().any(|it| has_word(it, "test tests spec"));
    let is_started = |(language, programs): &&(Language, &str)| {
        let starts = || has_word(&text, "test tests pytest unittest jest vitest mocha rspec ctest");
        (is_named || starts())
            && (is_named || Language::of(path) == Some(*language) || has_word(&text, programs))
    };
    PROGRAMS
        .iter()
        .filter(is_started)
        .map(|(language, _)| Pick::guess(command, *language, ""))
        .collect()
}
