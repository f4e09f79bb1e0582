//! Which scripts, targets and steps are no gate, so that a failure which they drop is no fault.

use super::check::names::{mentions_check, says_only_check, words_of_stem};
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::file_name;

/// Whether a script, target or step of this name runs checks to show, record or mend what they say.
pub fn is_no_gate(name: &str) -> bool {
    const OBSERVES: &str = "diagnose diagnostics show print display dump collect record rebuild \
        regenerate export";
    const PRODUCTS: &str = "report reports stats statistics flakiness flakyness";
    let words = words_of_stem(name);
    let is_word = |word: Option<&String>, list| word.is_some_and(|word| is_in(list, word));
    let (first, second, last) = (words.first(), words.get(1), words.last());
    // A step's name is a sentence, which may end in anything: "Run tests with a report".
    let is_short = !name.contains(' ');
    let mends = is_word(first, "update regen fix autofix")
        || (is_word(first, "auto") && is_word(second, "fix format"))
        || (is_short && is_word(first, "install bench benchmark"))
        || (is_word(first, "generate process") && is_word(last, "coverage report"));
    let prepares = !is_short
        && is_word(first, "setup set prepare initialize seed stop cleanup teardown")
        && !name.contains(['&', ',', '+'])
        && !has_word(name, "run then");
    (is_word(first, OBSERVES)
        || prepares
        || (is_short && is_word(last, PRODUCTS))
        || (mends && !mentions_check(name)))
        && !has_word(name, "and")
}

/// Whether a name says that its check is expected to fail at times.
pub fn is_experimental(name: &str) -> bool {
    has_word(name, "experimental nightly canary beta unstable flaky quarantine quarantined")
}

/// Whether a step, target or script is named for what it makes of a run, as "Coverage" and
/// "Generate the test report" are, and "Run the tests with a report" is not.
pub fn is_for_a_report(name: &str) -> bool {
    let is_for_more = has_word(name, "check verify gate and with") || name.contains(['&', '+']);
    has_word(name, "report reports coverage cov lcov badge summary metrics")
        && (!is_for_more || name.get(..9).is_some_and(|it| it.eq_ignore_ascii_case("generate ")))
}

/// Whether a file or job is named for coverage, which a failing test has too.
pub fn measures_coverage(path: &str) -> bool {
    let file = file_name(path);
    has_word(file, "coverage cov codecov sonar sonarcloud sonarqube")
        && !has_word(file, "check verify gate and with")
        && !file.contains('&')
}

/// Whether a test file is named for focusing, as a test runner's own tests of `.only` are.
pub fn tests_the_focus(path: &str) -> bool {
    const AROUND: &str = "it test tests spec describe each concurrent suite todo works with mode";
    let is_about_it = |part: &str| {
        let mut words = words_of_stem(part);
        words.retain(|word| !is_in(AROUND, word));
        matches!(&words[..], [word] if is_in("only focused typetests", word))
    };
    path.split('/').any(is_about_it) || file_name(path).starts_with("only.")
}

/// Whether a `package.json` marks a small project that the tests around it run as their subject.
pub fn is_sample_project(path: &str, manifest: &str) -> bool {
    let mut folders = path.rsplit('/').skip(1);
    !folders.next().is_some_and(says_only_check)
        && folders.any(|outer| has_word(outer, "test tests e2e"))
        && !["\"scripts\"", "ependencies\""].iter().any(|key| manifest.contains(key))
}
