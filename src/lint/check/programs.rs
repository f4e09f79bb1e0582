//! What everyday programs do with what they are given.

use super::Invocation;
use super::names::{has_word, is_in};

pub fn is_printer(program: &str) -> bool {
    matches!(program, "echo" | "printf")
}

/// Whether it shows, moves or reshapes its input, and succeeds whatever that says.
pub fn is_passive(program: &str) -> bool {
    const PROGRAMS: &str = "echo printf true : cat tee tail head sed awk sort uniq wc tr cut \
        column fold nl tac rev ts less more gzip bzip2 xz zip tar ls rm mv cp mkdir rmdir touch ln \
        chmod chown cd pushd popd sleep date basename dirname seq expr bc unset shift read local \
        export declare typeset readonly set shopt xcpretty xcbeautify go-junit-report \
        cargo2junit junitify clippy-sarif sarif-fmt ansi2txt ansi2html ansifilter \
        sponge logger pino-pretty bunyan c++filt";
    is_in(PROGRAMS, program)
}

/// Whether its status says something about its input.
pub fn is_test(program: &str) -> bool {
    is_in("test [ [[ (( grep egrep fgrep rg diff cmp", program)
}

/// Whether a function of this name ends the script, or counts a failure.
pub fn sounds_fatal(name: &str) -> bool {
    const WORDS: &str = "die fail failed failure fatal abort bail error err panic exit croak quit \
        handle handler assert";
    has_word(name, WORDS)
}

pub enum Role {
    Passive,
    Test,
    /// It may do anything with what it is given.
    Unknown,
}

pub fn role(command: &Invocation<'_>) -> Role {
    let mentions = |text| command.arguments.iter().any(|word| word.contains(text));
    match command.program.as_str() {
        "awk" if mentions("exit") => Role::Test,
        "go-junit-report" if mentions("set-exit-code") => Role::Test,
        "jq" | "yq" if command.has_letter(&['e']) || command.has(&["--exit-status"]) => Role::Test,
        "sed" if command.arguments.iter().any(|word| word.starts_with("-i")) => Role::Unknown,
        "jq" if mentions("error") => Role::Test,
        "jq" | "yq" | "" => Role::Passive,
        program if is_passive(program) => Role::Passive,
        program if is_test(program) && command.check().is_none() => Role::Test,
        _ => Role::Unknown,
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
