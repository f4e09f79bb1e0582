//! turbo and nx, which frame the output of each task. Every task is read apart from the others.

use super::labels;
use super::prefixed::{Setup, Task};
use crate::command::CommandLine;
use crate::process::LineReader;
use crate::report::codes::suite::{NO_RESULTS, RUNNER_FAILED};
use crate::results::reader::Runner;
use crate::results::reader::scan::counted_labels;
use crate::results::runner::jest;
use crate::results::{Remark, TestRun, TestRuns};

const TURBO_HELP: &str = "run turbo with --output-logs=full, and check that its tasks run tests";
const NX_HELP: &str = "run nx with --output-style=static";

/// One stream of a command's output, whether or not a task runner frames it.
pub struct Transcript<'a> {
    whole: Task<'a>,
    /// The task whose block the lines without a prefix are in.
    block: Option<String>,
    /// The title of a `::group::` that may turn out to be a task's.
    group: Option<String>,
    is_framed: bool,
    found: TestRuns,
}

impl<'a> Transcript<'a> {
    /// Reads every runner's results, or `only` one's.
    pub fn new(only: Option<&'static Runner>, invocation: &'a CommandLine) -> Self {
        let only = only.or_else(|| Runner::started_by(invocation));
        Self {
            whole: Task::new(Setup { only, invocation }),
            block: None,
            group: None,
            is_framed: false,
            found: TestRuns::default(),
        }
    }

    pub fn finish(mut self) -> TestRuns {
        self.found.merge(self.whole.finish(self.block.as_deref()));
        self.found
    }

    fn start_block(&mut self, name: Option<&str>, replay_help: Option<&'static str>) {
        self.is_framed = true;
        self.found.merge(self.whole.end_block(self.block.as_deref()));
        (self.block, self.whole.replay_help) = (name.map(String::from), replay_help);
    }

    fn start_prefix(&mut self, prefix: &str, replay_help: Option<&'static str>) {
        self.is_framed = true;
        if let Some(task) = self.whole.announce(prefix) {
            task.replay_help = task.replay_help.or(replay_help);
        }
    }

    /// Takes a line that belongs to the frame.
    fn read_framed(&mut self, line: &str) -> bool {
        let (prefix, rest) =
            labels::split(line).map_or((None, line), |(prefix, rest)| (Some(prefix), rest));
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
        if line == "::endgroup::" && self.block.is_some() {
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
    fn skim(&mut self, lines: &[u8]) -> usize {
        if self.is_framed { 0 } else { self.whole.skim(lines) }
    }

    #[inline]
    fn line(&mut self, line: &str) {
        // What a test prints inside an unframed session is never a frame.
        let may_be_framed = self.is_framed || !self.whole.is_in_session();
        if !(may_be_framed && self.read_framed(line)) {
            self.whole.line(line);
        }
    }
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
