//! What the name of a script, target, step or job says about it.

use crate::syntax::name::{has_word, is_in, words};

/// Without the suffix of a script.
pub fn words_of_stem(name: &str) -> Vec<String> {
    let mut words = words(name);
    if has_script_suffix(name) {
        words.pop();
    }
    words
}

const CHECK_WORDS: &str = "test tests check checks lint linter linters linting verify verification \
    validate validation e2e smoke smoketest typecheck unittest unittests runtest runtests selftest \
    testrunner testsuite doctest doctests distcheck spellcheck fmtcheck checkfmt audit vet spec specs gate pytest \
    eslint stylelint shellcheck clippy mypy flake8 pylint jest vitest mocha rspec rubocop";

const KINDS_OF_TEST: &str = "run ci do all unit integration regression functional system \
        runner suite quick fast full coverage race go cargo npm py python rust js docker make";

/// What is done for a check, or with its results.
const CHORES: &str = "build compile assemble install uninstall upload download fetch publish clean \
    cleanup clear reset remove rm delete kill stop start up down setup teardown prepare prep init \
    create generate gen update fix autofix write watch serve dev open report collect merge copy \
    list print show get find select split deploy provision seed prune dump save notify debug sync \
    post enable disable bootstrap postprocess migrate";

/// What a check needs or leaves. After the last check word of a name, that is what the name is about.
const SUPPLIES: &str = "server reports deps dependencies env fixtures data image images logs \
    results summary artifacts helper helpers utils lib libs common classes status binary binaries \
    tool packager installs programs progs";

pub fn is_chore_word(word: &str) -> bool {
    is_in(CHORES, word) || is_in(SUPPLIES, word)
}

/// Whether a script is named only for running what its folder holds, as in `tests/run.sh`.
pub fn runs_its_folder_of_checks(path: &str) -> bool {
    let Some((folder, file)) = path.rsplit_once('/') else { return false };
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let is_for_checks = |name: &str| !name.starts_with('.') && says_only_check(name);
    let mut folders = folder.rsplit('/').take_while(|name| is_for_checks(name));
    is_in("run run-all run_all runall *", stem)
        && folders.any(|name| has_word(name, "test tests e2e"))
}

/// Whether a name has no word but those of checks and their kinds.
pub fn says_only_check(name: &str) -> bool {
    words_of_stem(name).iter().all(|word| is_in(CHECK_WORDS, word) || is_in(KINDS_OF_TEST, word))
}

/// Whether a name is that of a check, with perhaps more after it: `test:api`, and not `solo-test`.
pub fn leads_with_check(name: &str) -> bool {
    let is_qualifier = |word: &String| {
        is_in(KINDS_OF_TEST, word) || is_in("type types format fmt prettier style security", word)
    };
    // In `web:test`, the first part is a place.
    let leads = |part| {
        words(part).iter().find(|it| !is_qualifier(it)).is_some_and(|it| is_in(CHECK_WORDS, it))
    };
    name.split(':').any(leads)
}

/// Whether a target is named for a kind of test alone, as `unit` is.
pub fn is_kind_of_test(name: &str) -> bool {
    is_in("unit integration conformance acceptance regression", name)
}

/// Whether a script of this name builds, publishes, reports or the like.
pub fn is_chore(name: &str) -> bool {
    let is_chore = |word: &String| {
        is_chore_word(word) || is_in("release bump extract measure group changelog", word)
    };
    words(name).iter().any(is_chore) && !is_check(name)
}

/// Whether a script or target of this name runs a check, and does not only serve one.
pub fn is_check(name: &str) -> bool {
    let mut words = words_of_stem(name);
    // Gradle puts the variant in the middle: `testDebugUnitTest`.
    if words.last().is_some_and(|last| last == "test") {
        words.retain(|word| word != "debug");
    }
    words.split(|word| word == "and").any(|part| {
        let Some(at) = part.iter().position(|word| is_in(CHECK_WORDS, word)) else { return false };
        // `verify-deps` checks something, where `test-deps` installs it.
        let takes_object = at == 0 && is_in("check verify validate lint", &part[0]);
        let subject = part.rsplit(|word| is_in(CHECK_WORDS, word)).next().unwrap_or_default();
        let is_chore = match takes_object {
            true => part.iter().any(|word| {
                is_in(
                    "fix autofix write watch update clean install setup report programs progs",
                    word,
                )
            }),
            false => {
                part.iter().any(|word| is_in(CHORES, word))
                    || subject.iter().any(|word| is_in(SUPPLIES, word))
                    || subject.last().is_some_and(|word| is_in("on off", word))
            }
        };
        !is_chore && (name.contains(':') || !has_another_sense(part, at))
    })
}

/// Whether the check word at this place in a name means something else there.
fn has_another_sense(words: &[String], at: usize) -> bool {
    const MACHINE: &str = "dependency dependencies deps prereqs prerequisites requirements env \
        environment disk space gpu tools installed if is ready";
    const AUDITED: &str = "run ci all prod security deps dependencies dependency licenses npm \
        cargo pip";
    let mut others = words[..at].iter().chain(&words[at + 1..]);
    match &*words[at] {
        // `convert-test-models`
        "test" if at > 0 && at + 1 < words.len() => ![&words[at - 1], &words[at + 1]]
            .iter()
            .any(|word| is_in(KINDS_OF_TEST, word) || is_in(CHECK_WORDS, word)),
        // `check-disk-space` asks about the machine, and not about the project.
        "check" => others.any(|word| is_in(MACHINE, word)),
        // `audit-workspace` writes a log.
        "audit" => !others.all(|word| is_in(AUDITED, word) || is_in(CHECK_WORDS, word)),
        _ => false,
    }
}

/// Whether a check of this name runs tests, and so is no linter or the like.
pub fn runs_tests(name: &str) -> bool {
    const WORDS: &str = "test tests spec specs unit integration e2e pytest unittest nose2 tox nox \
        jest vitest mocha ava jasmine karma cypress rspec phpunit pest ginkgo gotestsum nextest \
        ctest bats xcodebuild mvn mvnw gradle gradlew";
    has_word(name, WORDS)
}

/// Whether a step is named "Run the ... tests", so that whatever it runs is a check.
pub fn announces_tests(name: &str) -> bool {
    matches!(&words(name)[..], [first, .., last] if first == "run" && is_in("test tests", last))
        && is_check(name)
        && !has_word(name, "performance load benchmark")
}

/// Whether a variable of this name holds a status or a number of failures.
pub fn counts_failures(name: &str) -> bool {
    const WORDS: &str = "fail fails failed failure failures err errs error errors bad broken \
        missing invalid problems issues violations ok rc ret code status exit";
    has_word(name, WORDS)
}

/// Whether the name of a step or job speaks of a check.
pub fn mentions_check(name: &str) -> bool {
    has_word(&name.to_lowercase().replace("check out", ""), CHECK_WORDS)
}

pub fn has_script_suffix(file: &str) -> bool {
    let suffix = file.rsplit_once('.').map_or("", |(_, suffix)| suffix);
    is_in("sh bash py js mjs cjs ts mts cts rb pl php ps1 bat cmd", suffix)
}
