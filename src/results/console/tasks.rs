//! turbo and nx, which frame the output of each task. Every task is read apart from the others.

use std::collections::BTreeMap;

use super::Console;
use crate::command::CommandLine;
use crate::process::LineReader;
use crate::report::codes::suite::{NO_RESULTS, RUNNER_FAILED};
use crate::results::reader::Runner;
use crate::results::reader::scan::counted_labels;
use crate::results::runner::jest;
use crate::results::{Remark, TestRun, TestRuns};

const TURBO_HELP: &str = "run turbo with --output-logs=full, and check that its tasks run tests";
const NX_HELP: &str = "run nx with --output-style=static";

/// No monorepo has more. It bounds what output that only looks prefixed can cost.
const MOST_PREFIXES: usize = 5000;

/// One stream of a command's output, whether or not a task runner frames it.
pub struct Transcript<'a> {
    only: Option<&'static Runner>,
    invocation: &'a CommandLine,
    /// Reads the lines without a prefix: the whole stream, or the block of one task.
    plain: Task,
    prefixed: BTreeMap<String, Task>,
    /// The title of a `::group::` that may turn out to be a task's.
    group: Option<String>,
    is_framed: bool,
    found: TestRuns,
}

struct Task {
    name: Option<String>,
    console: Console,
    /// What gets a real run, if the output is a replay.
    replay_help: Option<&'static str>,
}

impl<'a> Transcript<'a> {
    /// Reads every runner's test run, or `only` one's.
    pub fn new(only: Option<&'static Runner>, invocation: &'a CommandLine) -> Self {
        let only = only.or_else(|| Runner::started_by(invocation));
        let plain =
            Task { name: None, console: Console::knowing(only, invocation), replay_help: None };
        Self {
            only,
            invocation,
            plain,
            prefixed: BTreeMap::new(),
            group: None,
            is_framed: false,
            found: TestRuns::default(),
        }
    }

    pub fn finish(mut self) -> TestRuns {
        for task in [self.plain].into_iter().chain(self.prefixed.into_values()) {
            self.found.merge(task.finish());
        }
        self.found
    }

    fn task(&self, name: Option<&str>, replay_help: Option<&'static str>) -> Task {
        Task {
            name: name.map(String::from),
            console: Console::knowing(self.only, self.invocation),
            replay_help,
        }
    }

    fn start_block(&mut self, name: Option<&str>, replay_help: Option<&'static str>) {
        self.is_framed = true;
        let block = self.task(name, replay_help);
        self.found.merge(std::mem::replace(&mut self.plain, block).finish());
    }

    fn start_prefix(&mut self, prefix: &str, replay_help: Option<&'static str>) {
        self.is_framed = true;
        if self.prefixed.len() < MOST_PREFIXES && !self.prefixed.contains_key(prefix) {
            self.prefixed.insert(prefix.to_owned(), self.task(Some(prefix), replay_help));
        }
    }

    /// Takes a line that belongs to the frame or to a prefixed task.
    fn read_framed(&mut self, line: &str) -> bool {
        let (prefix, rest) =
            split_prefix(line).map_or((None, line), |(prefix, rest)| (Some(prefix), rest));
        if let Some(is_replay) = turbo_heading(rest) {
            let replay_help = is_replay.then_some("add --force to run it");
            let group = self.group.take();
            match prefix {
                Some(prefix) => self.start_prefix(prefix, replay_help),
                None => self.start_block(group.as_deref().or(Some("a task")), replay_help),
            }
            if rest.contains("suppressing logs")
                && prefix.or(group.as_deref()).is_some_and(is_test_task)
            {
                let message =
                    "turbo replayed a test task from its cache, and hid its output".to_owned();
                self.found.remark(Remark::Replayed { message, help: "add --force to run it" });
            }
            return true;
        }
        // nx may put a task's standard error on its own, where no heading announces the prefix.
        if let Some(prefix) = prefix.filter(|_| jest::is_telltale(rest)) {
            self.start_prefix(prefix, None);
        }
        if let Some(task) = prefix.and_then(|prefix| self.prefixed.get_mut(prefix)) {
            task.console.line(rest);
            return true;
        }
        match line.as_bytes().first() {
            Some(b'>' | b':') => self.read_heading(line),
            Some(b' ' | 0xe2) => self.read_outcome(line.trim_ascii_start()),
            _ => false,
        }
    }

    fn read_heading(&mut self, line: &str) -> bool {
        let group = line.strip_prefix("::group::");
        let heading =
            group.and_then(|title| title.find("> nx run ").map(|at| &title[at..])).unwrap_or(line);
        if let Some(rest) = heading.strip_prefix("> nx run ") {
            let name = rest.split(' ').next().unwrap_or(rest);
            let is_replay = rest.contains(" [") && rest.contains("cache");
            self.start_block(Some(name), is_replay.then_some("add --skip-nx-cache to run it"));
            self.start_prefix(name.split(':').next().unwrap_or(name), None);
            return true;
        }
        self.group = group.map(String::from);
        if line == "::endgroup::" && self.plain.name.is_some() {
            self.start_block(None, None);
        }
        false
    }

    /// What turbo or nx says of a task whose output it hid, or of the whole run.
    fn read_outcome(&mut self, text: &str) -> bool {
        let failed = |tool: &str| {
            Remark::Failure(RUNNER_FAILED.because(format!("{tool} reports a task that failed")))
        };
        if let Some(task) = text.strip_prefix("✔  nx run ").and_then(|rest| rest.split(' ').next())
        {
            let reason = NO_RESULTS.because(format!("nx hid the output of {task}")).help(NX_HELP);
            self.found.remark(if is_test_task(task) {
                Remark::Uncounted(reason)
            } else {
                Remark::Clue(reason)
            });
        } else if let Some(tasks) =
            text.strip_prefix("Tasks:  ").and_then(|rest| counted_labels(rest, ", "))
            && let [(successful, "successful"), (total, "total")] = tasks[..]
        {
            self.start_block(None, None);
            match total {
                0 => self.found.add(TestRun::new("turbo")),
                _ if successful < total => self.found.remark(failed("turbo")),
                _ => self.found.remark(Remark::Clue(
                    NO_RESULTS
                        .because("no task of turbo printed a test runner's summary")
                        .help(TURBO_HELP),
                )),
            }
        } else if let Some(outcome) = text.strip_prefix("NX   ") {
            self.start_block(None, None);
            if outcome.starts_with("No tasks were run") {
                self.found.add(TestRun::new("nx"));
            } else if outcome.ends_with(" failed") {
                self.found.remark(failed("nx"));
            }
        } else {
            return false;
        }
        true
    }
}

impl LineReader for Transcript<'_> {
    fn skim(&mut self, lines: &str) -> usize {
        if self.is_framed { 0 } else { self.plain.console.skim(lines) }
    }

    #[inline]
    fn line(&mut self, line: &str) {
        // What a test prints inside an unframed session is never a frame.
        let may_be_framed = self.is_framed || !self.plain.console.is_in_session();
        if !(may_be_framed && self.read_framed(line)) {
            self.plain.console.line(line);
        }
    }
}

impl Task {
    fn finish(self) -> TestRuns {
        let mut found = self.console.finish();
        let Some(name) = self.name else { return found };
        // A build that comes from the cache is no weak evidence.
        if let Some(help) = self.replay_help.filter(|_| !found.sources().is_empty()) {
            found.remark(Remark::Replayed {
                message: format!("{name} was replayed from a cache"),
                help,
            });
        }
        found.in_task(&name)
    }
}

/// `package:task: text`
fn split_prefix(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = match memchr::memchr(b' ', line.as_bytes()) {
        Some(space) => (&line[..space], &line[space + 1..]),
        None => (line, ""),
    };
    Some((word.strip_suffix(':')?, rest))
        .filter(|(prefix, _)| !prefix.is_empty() && !prefix.starts_with(':'))
}

/// `cache miss, executing HASH` or `cache hit, replaying logs HASH`: whether it is a replay.
fn turbo_heading(text: &str) -> Option<bool> {
    let rest = text.strip_prefix("cache ")?;
    let is_replay = rest.starts_with("hit") && rest.contains("ing logs ");
    (is_replay
        || rest.starts_with("miss, executing ")
        || rest.starts_with("bypass, force executing "))
    .then_some(is_replay)
}

fn is_test_task(task: &str) -> bool {
    task.split_once(':')
        .is_some_and(|(_, target)| ["test", "e2e", "spec"].iter().any(|word| target.contains(word)))
}
