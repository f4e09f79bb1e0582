//! What a step's script says about it.

use crate::command::{Invocation, ToolKind, file_name};
use crate::inventory::Language;
use crate::lint::is_check_action;
use crate::report::words::shorten;
use crate::results::TestRuns;
use crate::results::log::{Exit, Step};
use crate::syntax::name::{has_word, is_in};

/// The runners, and the programs that start them, by the language of their tests.
const TESTED_BY: &[(Language, &str)] = &[
    (Language::Python, "pytest py.test unittest tox nox nose2 nosetests manage.py hatch"),
    (
        Language::JavaScript,
        "jest vitest mocha node tsx bun deno ava playwright karma tap tape uvu qunit jasmine \
        cypress testcafe react-scripts ng turbo nx lerna npm yarn pnpm",
    ),
    (Language::Rust, "cargo nextest cross wasm-pack"),
    (Language::Go, "go gotestsum ginkgo"),
    (Language::Ruby, "rspec minitest test-unit rails rake"),
    (Language::Java, "junit maven mvn mvnw gradle gradlew jtreg"),
    (Language::CMake, "ctest"),
];

/// The language of the tests that a runner or a command runs, if their source is read.
pub fn language_of(command: &str) -> Option<Language> {
    let of_word = |word| TESTED_BY.iter().find(|(_, all)| is_in(all, file_name(word)));
    command.split(' ').find_map(of_word).map(|(language, _)| *language)
}

pub struct Script<'a> {
    /// What messages call the step: its only line, else its first check, else its title.
    pub label: String,
    /// The known checks that it runs, and the scripts and targets that are named like one.
    pub checks: Vec<Invocation<'a>>,
    /// Whether it asks in so many words for a list of tests, or for benchmarks alone.
    pub lists: bool,
    pub benchmarks: bool,
    /// Its commands that run only the tests that a change concerns.
    pub selective: Vec<String>,
    /// Whether it is an action that stands for a known check.
    pub is_check_action: bool,
}

impl<'a> Script<'a> {
    pub fn of(step: &'a Step) -> Self {
        let all = || step.commands.commands.iter().map(|command| command.invocation());
        let checks: Vec<_> = all().filter(Invocation::is_check).collect();
        let has_one_line = step.header.script.trim() == step.header.title;
        let label = match checks.first() {
            Some(check) if !has_one_line => words(check),
            _ if !step.header.inputs.is_empty() => step.header.title.clone(),
            _ if has_one_line || step.header.script.is_empty() => step.header.title.clone(),
            _ => format!("{} ...", step.header.title),
        };
        Self {
            label: shorten(&label, 120),
            checks,
            lists: all().any(|it| it.kind() == Some(ToolKind::TestRunner) && it.only_informs()),
            benchmarks: all().any(|it| it.has("-bench")),
            selective: all().filter(selects_by_change).map(|it| shorten(&words(&it), 80)).collect(),
            is_check_action: is_check_action(&step.header.title, &step.header.inputs),
        }
    }

    /// Whether an audit is all that the step checks, and any failure of the step is the audit's.
    pub fn is_only_audit(&self, step: &Step) -> bool {
        let is_audit =
            |it: &Invocation<'_>| it.program == "truegreen" && it.subcommand() == "audit";
        let is_by_action = (step.header.variables.iter())
            .any(|(name, value)| name == "TRUEGREEN_ARGS" && value.starts_with("audit"));
        if !is_by_action && (self.checks.is_empty() || !self.checks.iter().all(is_audit)) {
            return false;
        }
        let ends_with_verdict = || {
            let before_exit = step.quotes.last().into_iter().rev().nth(1);
            before_exit.is_some_and(|it| {
                it.text.starts_with("truegreen: red") || it.text.starts_with("truegreen: untrusted")
            })
        };
        match step.exit {
            Exit::Code(0) => true,
            Exit::Code(1 | 2) => {
                is_by_action || step.commands.commands.len() == 1 || ends_with_verdict()
            }
            _ => false,
        }
    }

    /// Its checks that run tests.
    pub fn test_commands(&self) -> impl Iterator<Item = &Invocation<'a>> {
        self.checks.iter().filter(|it| it.is_test_check())
    }

    /// The commands that run tests, where the output has no results that could be theirs.
    pub fn uncounted(&self, console: &TestRuns) -> impl Iterator<Item = String> {
        let runners = console.names();
        self.test_commands().filter(|it| !is_for_other_work(it)).filter_map(move |command| {
            let wrappers = command.prefix.iter().copied().filter(|_| command.is_script);
            let name = wrappers.chain([command.path]).chain(command.bare_words().take(1));
            let name = shorten(&name.collect::<Vec<_>>().join(" "), 80);
            // A package script, like a target, may start any runner.
            let is_script = command.is_script || is_in("npm yarn pnpm", &command.program);
            let language = language_of(&name).filter(|_| !is_script);
            let is_read =
                runners.iter().any(|it| language.is_none() || language_of(it) == language);
            (!is_read).then_some(name)
        })
    }
}

/// `nx affected -t test`, `jest --changedSince main`, `npm run test:changed`
fn selects_by_change(command: &Invocation<'_>) -> bool {
    const WORDS: &str = "affected changed related since testmon";
    let mut arguments = command.arguments.iter();
    let is_of_tests = command.is_test_check()
        || (is_in("nx turbo lerna", &command.program)
            && arguments.clone().any(|it| has_word(it, "test e2e")));
    // The name of a test's file may hold such a word too.
    let is_option = |word: &str| word.starts_with('-') || !word.contains(['/', '.']);
    is_of_tests
        && (arguments.any(|it| is_option(it) && has_word(it, WORDS))
            || (command.is_script && has_word(command.path, WORDS)))
}

/// `tox -e lint`, `nox -s docs`
fn is_for_other_work(command: &Invocation<'_>) -> bool {
    const WORK: &str = "lint linters linting docs doc mypy type types typing typecheck style format \
        flake8 ruff black commit build package packaging";
    is_in("tox nox", &command.program) && command.arguments.iter().any(|it| has_word(it, WORK))
}

/// The command without its wrappers, but for the package manager of a script.
pub fn words(command: &Invocation<'_>) -> String {
    let wrappers = command.prefix.iter().filter(|_| command.is_script);
    let all: Vec<_> = wrappers.chain([&command.path]).chain(&command.arguments).copied().collect();
    all.join(" ")
}
