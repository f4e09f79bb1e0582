//! What a step's script says about it.

use crate::command::{Invocation, ToolKind, tested_ending};
use crate::inventory::Language;
use crate::lint::is_check_action;
use crate::report::Verdict;
use crate::report::words::shorten;
use crate::results::TestRuns;
use crate::results::log::{Exit, Step};
use crate::syntax::name::is_in;

/// The language of the tests that a runner or a command runs, if their source is read.
pub fn language_of(command: &str) -> Option<Language> {
    tested_ending(command).and_then(Language::of)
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
            Some(check) if !has_one_line => check.text(),
            _ if !step.header.inputs.is_empty() => step.header.title.clone(),
            _ if has_one_line || step.header.script.is_empty() => step.header.title.clone(),
            _ => format!("{} ...", step.header.title),
        };
        let of_tests = all().filter(|it| it.is_test_check() || it.tests_a_monorepo());
        let selective = of_tests.filter(Invocation::selects_by_change);
        Self {
            label: shorten(&label, 120),
            checks,
            lists: all().any(|it| it.kind() == Some(ToolKind::TestRunner) && it.only_informs()),
            benchmarks: all().any(|it| it.has("-bench")),
            selective: selective.map(|it| shorten(&it.text(), 80)).collect(),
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
        match step.exit {
            Exit::Code(0) => true,
            Exit::Code(1 | 2) => {
                is_by_action
                    || step.commands.commands.len() == 1
                    || step.quotes.closing_verdict() > Some(Verdict::Green)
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
        self.test_commands().filter(|it| !it.is_for_other_work()).filter_map(move |command| {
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
