//! Which scripts, targets and steps are no gate, so that a failure which they drop is no fault.

use super::check::names::{has_script_suffix, has_word, is_in, mentions_check, words};
use super::mention::file_name;

/// Whether a script, target or step of this name runs checks to show or record what they say.
pub fn only_observes(name: &str) -> bool {
    const VERBS: &str = "diagnose diagnostics show print display dump collect record rebuild \
        regenerate";
    const PRODUCTS: &str = "report reports stats statistics flakiness flakyness";
    let mut words = words(name);
    if has_script_suffix(name) {
        words.pop();
    }
    // A step's name is a sentence, which may end in anything: "Run tests with a report".
    let names_a_product = !name.contains(' ') && words.last().is_some_and(|it| is_in(PRODUCTS, it));
    (names_a_product || words.first().is_some_and(|it| is_in(VERBS, it))) && !has_word(name, "and")
}

/// Whether a name says that its check is expected to fail at times.
pub fn is_advisory(name: &str) -> bool {
    const WORDS: &str = "experimental nightly canary beta unstable flaky advisory optional \
        informational quarantine quarantined nonblocking allowed";
    let name_in_one = name.to_lowercase().replace(['-', '_'], " ");
    has_word(name, WORDS)
        || ["non blocking", "allow fail", "may fail"].iter().any(|it| name_in_one.contains(it))
}

/// Whether a package script of this name runs until it is stopped.
pub fn keeps_running(name: &str) -> bool {
    has_word(name, "dev start serve watch")
}

/// What the path of a shell script says that it is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Gate,
    Unknown,
    /// It formats, measures or demonstrates.
    Other,
}

impl Purpose {
    pub fn of_script(path: &str) -> Self {
        let file = file_name(path);
        let mends = has_word(file, "format autoformat fmt fix") && !mentions_check(file);
        let measures = has_word(path, "bench benchmark benchmarks") && !mentions_check(path);
        if mends || measures || has_word(path, "demo demos showcase") {
            Self::Other
        } else if mentions_check(path) || has_word(path, "ci hook hooks husky github") {
            Self::Gate
        } else {
            Self::Unknown
        }
    }
}
