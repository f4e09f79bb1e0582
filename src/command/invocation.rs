//! One simple command, and what its flags make of it.

use super::programs::is_shell;
use super::tools::{Tool, ToolKind, takes_value};
use super::wrappers;
use crate::syntax::name::is_in;
use crate::syntax::shell::Word;

/// A command with its wrappers taken off: `uv run python -m pytest -q` is `pytest -q`.
pub struct Invocation<'w> {
    /// The words before the program: assignments, and wrappers with their own arguments.
    pub prefix: Vec<&'w str>,
    /// In lower case, without its folder, version and `.exe`.
    pub program: String,
    /// The program as it is written.
    pub path: &'w str,
    pub arguments: Vec<&'w str>,
    /// Whether a package manager runs it, so that it may be a package script.
    pub is_script: bool,
}

impl<'w> Invocation<'w> {
    pub fn of(words: &'w [Word<'_>]) -> Self {
        Self::new(&words.iter().map(|word| &*word.text).collect::<Vec<_>>())
    }

    pub fn new(words: &[&'w str]) -> Self {
        let wrappers::Inner { words: inner, program, is_script } = wrappers::unwrap(words);
        let prefix = words[..words.len() - inner.len()].to_vec();
        let path = inner.first().copied().unwrap_or_default();
        let arguments = inner.get(1..).unwrap_or_default().to_vec();
        Self { prefix, program, path, arguments, is_script }
    }

    /// Its row in the table of tools.
    pub fn tool(&self) -> Option<&'static Tool> {
        Tool::all_of(&self.program).find(|tool| {
            (tool.subcommands.is_empty() || is_in(tool.subcommands, self.subcommand()))
                && (tool.only_with.is_empty() || self.has(tool.only_with))
        })
    }

    pub fn kind(&self) -> Option<ToolKind> {
        self.tool().map(|tool| tool.kind)
    }

    /// What to call it: `pytest`, `cargo test` or `node --test`.
    pub fn name(&self) -> String {
        match self.tool() {
            Some(tool) if !tool.subcommands.is_empty() => {
                format!("{} {}", self.program, self.subcommand())
            }
            Some(tool) if tool.only_with == "--test" => format!("{} --test", self.program),
            _ => self.program.clone(),
        }
    }

    /// The variables that are set for it, by name and value.
    pub fn environment(&self) -> impl Iterator<Item = (&'w str, &'w str)> {
        let assignments = self.prefix.iter().filter_map(|word| word.split_once('='));
        assignments.filter(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
    }

    /// Its flags, each with its value, and its operands without the subcommand.
    pub fn flags_and_operands(&self) -> (Vec<(&'w str, Option<&'w str>)>, Vec<&'w str>) {
        let tool = self.tool();
        let valued = tool.map(|tool| tool.valued).filter(|valued| !valued.is_empty());
        let is_valued = |flag| valued.map_or_else(|| takes_value(flag), |it| is_in(it, flag));
        let mut subcommand =
            tool.filter(|it| !it.subcommands.is_empty()).map(|_| self.subcommand());
        let (mut flags, mut operands) = (Vec::new(), Vec::new());
        let mut words = self.arguments.iter().copied().filter(|word| *word != "--");
        while let Some(word) = words.next() {
            match word.split_once('=') {
                _ if subcommand.take_if(|it| *it == word).is_some() => {}
                _ if !word.starts_with(['-', '+']) => operands.push(word),
                Some((flag, value)) => flags.push((flag, Some(value))),
                None => flags.push((word, is_valued(word).then(|| words.next()).flatten())),
            }
        }
        (flags, operands)
    }

    /// The arguments that are no flags, as far as that can be told without knowing the tool.
    pub fn bare_words(&self) -> impl Iterator<Item = &'w str> {
        let mut is_value = false;
        self.arguments.iter().copied().filter(move |word| {
            let was_value =
                std::mem::replace(&mut is_value, takes_value(word) || matches!(*word, "-f" | "-x"));
            !was_value && !word.starts_with(['-', '+']) && !word.contains('=')
        })
    }

    /// The first bare word that is no variable, or else nothing.
    pub fn subcommand(&self) -> &'w str {
        self.bare_words().find(|word| !word.starts_with('$')).unwrap_or_default()
    }

    /// Whether it has one of these flags, alone or with `=value`. Spaces part them.
    pub fn has(&self, flags: &str) -> bool {
        self.arguments.iter().any(|word| {
            let end = word.bytes().position(|byte| byte == b'=').unwrap_or(word.len());
            is_in(flags, &word[..end]) && !word[..end].contains(' ')
        })
    }

    /// The value in `--flag value` or `--flag=value`.
    pub fn value(&self, flag: &str) -> Option<&'w str> {
        self.arguments.iter().enumerate().find_map(|(index, word)| {
            match word.strip_prefix(flag)? {
                "" => self.arguments.get(index + 1).copied(),
                rest => rest.strip_prefix('='),
            }
        })
    }

    /// Whether it has one of these one-letter flags, also in a cluster such as `-sSf`.
    pub fn has_letter(&self, letters: &[char]) -> bool {
        wrappers::has_letter(&self.arguments, letters)
    }

    /// Of `sh -c SCRIPT NAME ARGUMENTS`: the shell's options, and the words from the script on.
    pub fn inline_script(&self) -> Option<(&[&'w str], &[&'w str])> {
        let (options, rest) = wrappers::split_shell_options(&self.arguments);
        let is_inline = is_shell(&self.program) && wrappers::has_letter(options, &['c']);
        Some((options, rest)).filter(|_| is_inline && !rest.is_empty())
    }

    /// Whether it lists, describes or prepares, and checks nothing.
    pub fn only_informs(&self) -> bool {
        const FLAGS: &str = "--version -version --help --list -list --list-tests --listTests \
            --gtest_list_tests --collect-only --co --no-run --notest --show-only --print-config \
            --showConfig --init --clearCache --install --generate-baseline --merge-reports --graph \
            --download-db-only --download-java-db-only";
        self.has(FLAGS)
            || matches!(self.arguments[..], ["-V" | "-h"] | ["version" | "help" | "init", ..])
    }

    /// Whether it watches or serves until it is stopped.
    pub fn keeps_running(&self) -> bool {
        let watches = |word: &&str| {
            matches!(*word, "--watch" | "--watchAll" | "--watch=true" | "--ui" | "--looponfail")
        };
        self.arguments.iter().any(watches)
            || matches!(self.arguments[..], ["watch" | "serve" | "server", ..])
    }

    /// Whether it is told to mend what it finds, and to pass when it has.
    pub fn fixes(&self) -> bool {
        self.has("--fix --write --autocorrect --update-snapshots")
            && !self.has("--exit-non-zero-on-fix")
    }

    /// Whether it is a known check, with the flags that make it one.
    pub fn judges(&self) -> bool {
        self.tool().is_some_and(|tool| {
            let needs_flag = tool.kind == ToolKind::Formatter || !tool.checks_with.is_empty();
            tool.kind != ToolKind::TaskRunner
                && (!needs_flag || self.has(tool.checks_with))
                && !self.has(tool.no_verdict_with)
        })
    }

    /// Whether it is a formatter that, run like this, exits 0 however the files look.
    pub fn is_lenient_formatter(&self) -> bool {
        self.tool().is_some_and(|tool| {
            tool.kind == ToolKind::Formatter
                && !self.has(tool.checks_with)
                && (tool.acts_with.is_empty() || self.has(tool.acts_with))
                && !self.only_informs()
        })
    }

    /// The flag that makes it exit 0 whatever it finds.
    pub fn lenient_flag(&self) -> Option<String> {
        const SWITCHES: &str = "--exit-zero --soft-fail --no-fail -no-fail --ignore-errors-on-exit \
            --no-exit-codes --fail-never -Dmaven.test.failure.ignore -Dmaven.test.failure.ignore=true";
        const CODES: [&str; 3] = ["--exit-code", "--issues-exit-code", "--error-exitcode"];
        let is_make = self.program.ends_with("make");
        let is_switch =
            |it: &&&str| is_in(SWITCHES, it) || (is_make && is_in("-i --ignore-errors", it));
        self.arguments.iter().find(is_switch).map(|it| (*it).to_owned()).or_else(|| {
            CODES.iter().find(|it| self.value(it) == Some("0")).map(|it| format!("{it} 0"))
        })
    }
}
