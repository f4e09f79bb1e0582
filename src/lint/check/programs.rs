//! What everyday programs do with what they are given.

use crate::command::Invocation;
use crate::command::programs::{is_passive, is_test};
use crate::syntax::name::{has_word, is_in};

/// Whether a function of this name ends the script, or counts a failure.
pub fn sounds_fatal(name: &str) -> bool {
    const WORDS: &str = "die fail failed failure fatal abort bail error err panic exit croak quit \
        handle handler assert";
    has_word(name, WORDS)
}

/// What a command does with its input.
pub enum InputUse {
    Passive,
    Test,
    /// It may do anything with what it is given.
    Unknown,
}

pub fn input_use(command: &Invocation<'_>) -> InputUse {
    let mentions = |text| command.arguments.iter().any(|word| word.contains(text));
    match command.program.as_str() {
        "awk" if mentions("exit") => InputUse::Test,
        "go-junit-report" if mentions("set-exit-code") => InputUse::Test,
        "jq" | "yq" if command.has_letter(&['e']) || command.has("--exit-status") => InputUse::Test,
        "sed" if command.arguments.iter().any(|word| word.starts_with("-i")) => InputUse::Unknown,
        "jq" if mentions("error") => InputUse::Test,
        "jq" | "yq" | "" => InputUse::Passive,
        program if is_passive(program) => InputUse::Passive,
        program if is_test(program) && command.check().is_none() => InputUse::Test,
        _ => InputUse::Unknown,
    }
}

/// Whether a `grep` is there to shorten a log: it drops noise, or picks out the failures.
pub fn is_log_filter(command: &Invocation<'_>) -> bool {
    let seeks_failures = |word: &&str| has_word(word, "fail failed failure error errors warning");
    matches!(command.program.as_str(), "grep" | "egrep")
        && !command.has_letter(&['q'])
        && (command.has_letter(&['v'])
            || command.arguments.iter().any(|word| seeks_failures(word) && !word.contains('0')))
}

/// Whether it is surely a program, and no function from a file that the script sources.
pub fn is_well_known(command: &Invocation<'_>) -> bool {
    const PROGRAMS: &str = "docker podman docker-compose kubectl helm git gh curl wget npm go cargo \
        pip make find ps df du dmesg journalctl systemctl env printenv";
    command.path.contains('/') || is_in(PROGRAMS, &command.program)
}

/// Whether it sends files away, and does not look into them.
pub fn only_uploads(command: &Invocation<'_>) -> bool {
    matches!(
        (command.program.as_str(), &command.arguments[..]),
        ("scp" | "rsync" | "codecov", _)
            | ("aws", ["s3", ..])
            | ("gsutil", _)
            | ("gh", ["pr" | "issue", "comment", ..])
    )
}
