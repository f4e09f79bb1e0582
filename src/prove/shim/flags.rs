//! Makes a known test runner name every test, and go on after a failure.

use std::ffi::{OsStr, OsString};

use crate::command::Invocation;
use crate::syntax::name::is_in;

/// The arguments to give in place of these. Asked again about those, it changes nothing.
pub fn with_full_report(program: &OsStr, arguments: &[OsString]) -> Option<Vec<OsString>> {
    let words = [program].into_iter().chain(arguments.iter().map(OsString::as_os_str));
    let words = words.map(OsStr::to_str).collect::<Option<Vec<_>>>()?;
    let invocation = Invocation::new(&words);
    let tool = invocation.tool().filter(|_| !invocation.only_informs() && !invocation.is_script)?;
    let added = || tool.full_report_with.split_whitespace();
    let own = &invocation.arguments;
    if added().next().is_some() && added().all(|flag| own.contains(&flag)) {
        return None;
    }
    let mut kept = Vec::new();
    let mut rest = own.iter().copied().peekable();
    while let Some(word) = rest.next() {
        if is_in(tool.short_report_with, word.split('=').next().unwrap_or(word)) {
            rest.next_if(|value| value.parse::<u32>().is_ok());
        } else if !added().any(|flag| flag == word) {
            kept.push(word);
        }
    }
    // Go gives what follows the packages to the tests, and vitest wants its own subcommand first.
    let at = match kept.iter().position(|word| is_in(tool.subcommands, word)) {
        Some(at) if !tool.subcommands.is_empty() && kept.get(at + 1) != Some(&"-C") => at + 1,
        _ => kept.iter().position(|word| *word == "--").unwrap_or(kept.len()),
    };
    kept.splice(at..at, added());
    Some(words[1..words.len() - own.len()].iter().chain(&kept).map(OsString::from).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flagged(line: &str) -> String {
        let words: Vec<_> = line.split(' ').map(OsString::from).collect();
        let arguments = with_full_report(&words[0], &words[1..]).unwrap_or(words[1..].to_vec());
        format!("{} {}", words[0].display(), arguments.join(" ".as_ref()).display())
    }

    #[test]
    fn only_a_known_runner_gets_flags_and_only_once() {
        for (line, wanted) in [
            ("go test -failfast ./...", "go test -v -vet=off ./..."),
            ("cargo test -q -- --nocapture", "cargo test --no-fail-fast -- --nocapture"),
            ("rspec --fail-fast=2 a", "rspec a --no-fail-fast"),
            ("python3 -m unittest -f a", "python3 -m unittest a -v"),
            ("jest --bail 2 a", "jest a --bail=0"),
            ("go build -x", "go build -x"),
            ("grep -x a", "grep -x a"),
        ] {
            assert_eq!((flagged(line), flagged(wanted)), (wanted.to_owned(), wanted.to_owned()));
        }
    }
}
