//! Which of a project's tests a command runs, going by its words.

use super::invocation::Invocation;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::file_name;

/// The runners, and the programs that start them, by a file ending of their tests' language.
const TESTED_BY: &[(&str, &str)] = &[
    (".py", "pytest py.test unittest tox nox nose2 nosetests manage.py hatch"),
    (
        ".js",
        "jest vitest mocha node tsx bun deno ava playwright karma tap tape uvu qunit jasmine \
        cypress testcafe react-scripts ng turbo nx lerna npm yarn pnpm",
    ),
    (".rs", "cargo nextest cross wasm-pack"),
    (".go", "go gotestsum ginkgo"),
    (".rb", "rspec minitest test-unit rails rake"),
    (".java", "junit maven mvn mvnw gradle gradlew jtreg"),
    (".cmake", "ctest"),
];

/// A file ending of the language whose tests a runner or a command runs.
pub fn tested_ending(command: &str) -> Option<&'static str> {
    let of_word = |word| TESTED_BY.iter().find(|(_, all)| is_in(all, file_name(word)));
    command.split(' ').find_map(of_word).map(|(ending, _)| *ending)
}

impl Invocation<'_> {
    pub fn reruns_failures(&self) -> bool {
        self.has("--lf --last-failed --onlyFailures --only-failures --rerun-failed")
    }

    /// Whether a flag of it picks some of the tests.
    pub fn filters_tests(&self) -> bool {
        self.has(
            "-k -m --deselect -t --testNamePattern -g --grep --fgrep -e --example --tag -run \
            -skip -short --shard",
        )
    }

    /// `nx affected -t test`, `jest --changedSince main`, `npm run test:changed`
    pub fn selects_by_change(&self) -> bool {
        const WORDS: &str = "affected changed related since testmon";
        // The name of a test's file may hold such a word too.
        let is_option = |word: &str| word.starts_with('-') || !word.contains(['/', '.']);
        self.arguments.iter().any(|it| is_option(it) && has_word(it, WORDS))
            || (self.is_script && has_word(self.path, WORDS))
    }

    /// `turbo run test`
    pub fn tests_a_monorepo(&self) -> bool {
        is_in("nx turbo lerna", &self.program)
            && self.arguments.iter().any(|it| has_word(it, "test e2e"))
    }

    /// `tox -e lint`, `nox -s docs`
    pub fn is_for_other_work(&self) -> bool {
        const WORK: &str = "lint linters linting docs doc mypy type types typing typecheck style \
            format flake8 ruff black commit build package packaging";
        is_in("tox nox", &self.program) && self.arguments.iter().any(|it| has_word(it, WORK))
    }

    /// The command without its wrappers, but for the package manager of a script.
    pub fn text(&self) -> String {
        let wrappers = if self.is_script { &self.prefix[..] } else { &[] };
        [wrappers, &[self.path], &self.arguments].concat().join(" ")
    }
}
