//! Which scripts, targets and steps are no gate, so that a failure which they drop is no fault.

use super::check::names::{has_word, is_in, mentions_check, says_only_check, words, words_of_stem};
use super::mention::file_name;

/// Whether a script, target or step of this name runs checks to show, record or mend what they say.
pub fn is_no_gate(name: &str) -> bool {
    const VERBS: &str = "diagnose diagnostics show print display dump collect record rebuild \
        regenerate regen generate merge update fix autofix";
    const PRODUCTS: &str = "report reports stats statistics flakiness flakyness";
    let words = words_of_stem(name);
    let is_word = |word: Option<&String>, list| word.is_some_and(|word| is_in(list, word));
    let (first, second) = (words.first(), words.get(1));
    // A step's name is a sentence, which may end in anything: "Run tests with a report".
    let is_a_short_name = !name.contains(' ')
        && (is_word(words.last(), PRODUCTS) || is_word(first, "gen install bench benchmark"));
    let mends = is_word(first, "auto") && is_word(second, "fix format");
    (is_a_short_name || mends || is_word(first, VERBS)) && !has_word(name, "and")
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

/// What a shell script is for, going by its path and by what runs it.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Gate,
    Unknown,
    /// It formats, measures or demonstrates.
    Other,
}

impl Purpose {
    pub fn of_script(path: &str, is_run_by_ci: bool) -> Self {
        let file = file_name(path);
        let mends = has_word(file, "format autoformat fmt fix") && !mentions_check(file);
        let measures = has_word(&path.to_lowercase(), "bench benchmark benchmarks perf")
            && !has_word(file, "check verify gate");
        let shows = has_word(path, "demo demos showcase")
            || (has_word(path, "example examples sample samples")
                && !is_run_by_ci
                && !says_only_check(file));
        if mends || measures || shows {
            Self::Other
        } else if is_run_by_ci
            || mentions_check(path)
            || has_word(path, "ci hook hooks husky github")
        {
            Self::Gate
        } else {
            Self::Unknown
        }
    }
}

/// Whether a test file is named for focusing, as a test runner's own tests of `.only` are.
pub fn tests_the_focus(path: &str) -> bool {
    let is_about_it = |part: &str| {
        let words = words(part);
        let starts_with_only = words.first().is_some_and(|first| first == "only");
        let follows = |pair: &[String]| {
            pair[1] == "only" && is_in("it test describe each concurrent with suite", &pair[0])
        };
        starts_with_only
            || words.windows(2).any(follows)
            || is_in("focused-tests __typetests__", part)
    };
    path.split('/').any(is_about_it)
        || words_of_stem(file_name(path)).starts_with(&["focused".into()])
}

/// Whether a `package.json` marks a small project that the tests around it run as their subject.
pub fn is_sample_project(path: &str, manifest: &str) -> bool {
    let mut outer_folders = path.rsplit('/').skip(2);
    outer_folders.any(|folder| has_word(folder, "test tests e2e"))
        && !manifest.contains("\"scripts\"")
}
