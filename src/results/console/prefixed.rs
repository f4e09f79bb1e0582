//! Output in which the lines of several tasks take turns, each behind its label. Every task is read
//! apart from the others, and may itself be such a wrapper.
//!
//! Most wrappers do not announce their labels, and ordinary logs have lines of the same shape. So
//! a line goes to the readers whole first, and a label is a task's only once it has come twice.

use std::collections::HashMap;

use super::dispatch::Console;
use super::labels;
use crate::command::CommandLine;
use crate::process::LineReader;
use crate::report::codes::suite::RUNNER_FAILED;
use crate::results::reader::Runner;
use crate::results::{Remark, TestRuns};

/// No monorepo has more tasks. It bounds what output that only looks prefixed can cost.
const MOST_TASKS: usize = 2000;

/// The most labels that are followed while nothing shows them to be a task's.
const MOST_GUESSES: usize = 64;

/// Wrappers within wrappers, as concurrently under pnpm.
const MOST_LEVELS: u8 = 2;

/// Which readers a task gets.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub only: Option<&'static Runner>,
    pub invocation: &'a CommandLine,
}

pub struct Task<'a> {
    setup: Setup<'a>,
    level: u8,
    /// Reads the lines without a label.
    console: Console,
    tasks: HashMap<String, Task<'a>>,
    /// The labels of `tasks`, in the order in which they came.
    order: Vec<String>,
    /// The first line of each label that has come once.
    firsts: HashMap<String, String>,
    /// How many tasks were left when the guesses were last dropped.
    kept: usize,
    /// A wrapper announced this task, or one inside it.
    is_announced: bool,
    has_announced: bool,
    /// What gets a real run, if the output is a replay.
    pub replay_help: Option<&'static str>,
}

impl<'a> Task<'a> {
    pub fn new(setup: Setup<'a>) -> Self {
        Self {
            setup,
            level: 0,
            console: Console::knowing(setup.only, setup.invocation),
            tasks: HashMap::new(),
            order: Vec::new(),
            firsts: HashMap::new(),
            kept: 0,
            is_announced: false,
            has_announced: false,
            replay_help: None,
        }
    }

    pub fn is_in_session(&self) -> bool {
        self.console.is_in_session()
    }

    /// Says that the lines with this label are a task's, whatever else is going on.
    pub fn announce(&mut self, label: &str) -> Option<&mut Self> {
        self.has_announced = true;
        let task = self.task(label)?;
        task.is_announced = true;
        Some(task)
    }

    /// Ends the lines without a label, as at the end of a block, and gives what they showed.
    pub fn end_block(&mut self, name: Option<&str>) -> TestRuns {
        let next = Console::knowing(self.setup.only, self.setup.invocation);
        let found = std::mem::replace(&mut self.console, next).finish();
        named(found, name, self.replay_help.take())
    }

    pub fn finish(mut self, name: Option<&str>) -> TestRuns {
        let mut found = named(self.console.finish(), name, self.replay_help);
        for label in self.order {
            let full = name.filter(|_| self.level > 0).map(|outer| format!("{outer} {label}"));
            if let Some(task) = self.tasks.remove(&label) {
                found.merge(task.finish(Some(full.as_ref().unwrap_or(&label))));
            }
        }
        found
    }

    fn task(&mut self, label: &str) -> Option<&mut Self> {
        if !self.tasks.contains_key(label) {
            if self.tasks.len() >= self.kept + MOST_GUESSES {
                self.tasks.retain(|_, task| task.is_proven());
                self.order.retain(|label| self.tasks.contains_key(label));
                self.kept = self.tasks.len();
            }
            if self.tasks.len() >= if self.level == 0 { MOST_TASKS } else { MOST_GUESSES } {
                return None;
            }
            let mut task = Self { level: self.level + 1, ..Self::new(self.setup) };
            task.console.may_lack_blank_lines();
            self.tasks.insert(label.to_owned(), task);
            self.order.push(label.to_owned());
        }
        self.tasks.get_mut(label)
    }

    fn is_proven(&self) -> bool {
        self.is_announced
            || self.console.has_seen_a_runner()
            || self.tasks.values().any(Self::is_proven)
    }

    /// Gives the line to its task, if that is known to be one.
    fn read_for_known_task(&mut self, line: &str) -> bool {
        if let Some((label, text)) = labels::split_pnpm(line).filter(|_| self.has_announced)
            && let Some(task) = self.tasks.get_mut(label)
        {
            if text == "Failed" {
                let reason = RUNNER_FAILED.because("pnpm reports that the script failed");
                task.console.remark(Remark::Failure(reason));
            }
            task.line(text);
            return true;
        }
        // pnpm counts its failed scripts again.
        if self.has_announced && line.starts_with("Summary: ") && line.ends_with(" passes") {
            return true;
        }
        let is_in_session = self.is_in_session();
        let Some((label, text)) = labels::split(line) else { return false };
        let task = self.tasks.get_mut(label);
        let task = task.filter(|task| task.is_announced || (!is_in_session && task.is_proven()));
        task.map(|task| task.line(text)).is_some()
    }

    fn guess(&mut self, line: &str) {
        if let Some(label) = labels::announced_by_pnpm(line) {
            self.announce(label);
            return;
        }
        let Some((label, text)) = labels::split(line) else { return };
        if let Some(task) = self.tasks.get_mut(label) {
            task.line(text);
        } else if let Some(first) = self.firsts.remove(label) {
            if let Some(task) = self.task(label) {
                task.line(&first);
                task.line(text);
            }
        } else {
            if self.firsts.len() >= MOST_GUESSES {
                self.firsts.clear();
            }
            self.firsts.insert(label.to_owned(), text[..text.floor_char_boundary(1000)].to_owned());
        }
    }
}

impl LineReader for Task<'_> {
    fn skim(&mut self, lines: &[u8]) -> usize {
        if self.has_announced { 0 } else { self.console.skim(lines) }
    }

    #[inline]
    fn line(&mut self, line: &str) {
        // What a test prints inside a session is no wrapper's.
        if self.level == MOST_LEVELS || (self.is_in_session() && !self.has_announced) {
            return self.console.line(line);
        }
        if (self.tasks.is_empty() || !self.read_for_known_task(line)) && !self.console.takes(line) {
            self.guess(line);
        }
    }
}

fn named(mut found: TestRuns, name: Option<&str>, replay_help: Option<&'static str>) -> TestRuns {
    let Some(name) = name else { return found };
    // A build that comes from the cache is no weak evidence.
    if let Some(help) = replay_help.filter(|_| !found.sources().is_empty()) {
        let message = format!("{name} was replayed from a cache");
        found.remark(Remark::Replayed { message, help });
    }
    found.in_task(name)
}
