//! All that is known of one run: a list of sources, which one judgement treats alike.

use super::probe::{self, Session, Surroundings};
use super::{Remark, TestRuns};
use crate::report::{Counts, Item};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// The command's output, less the test runs that a probe gives.
    Console,
    Probe,
    /// Report files. They may repeat what the others say, under other names.
    Files,
    /// The report files of this runner, which may repeat only its own test runs.
    FilesOf(&'static str),
}

impl Origin {
    /// Whether a source of this origin shows what the console, by this remark, could not.
    pub fn makes_up_for(self, remark: &Remark) -> bool {
        match (self, remark) {
            (Self::Files, Remark::Uncounted(_) | Remark::Coarse { .. }) => true,
            (Self::FilesOf(runner), Remark::Uncounted(reason)) => reason.message.contains(runner),
            _ => false,
        }
    }
}

pub struct Source {
    pub origin: Origin,
    pub test_runs: TestRuns,
    /// What a probe knows beyond the results. Empty for every other origin.
    pub sessions: Vec<Session>,
    /// Each group of its test runs in which nothing passed or failed although something should
    /// have, as messages name it, and with what it counts.
    pub idle: Vec<(String, Counts)>,
}

impl Source {
    pub fn new(origin: Origin, test_runs: TestRuns) -> Self {
        let idle = test_runs.idle_runners();
        let idle =
            idle.map(|(runs, counts)| (format!("a run of {}", runs.title()), counts.clone()));
        Self { origin, idle: idle.collect(), test_runs, sessions: Vec::new() }
    }
}

#[derive(Default)]
pub struct Evidence {
    pub sources: Vec<Source>,
}

impl Evidence {
    /// What a command printed and what its probes wrote, with each test in one of the two.
    pub fn of_command(
        mut console: TestRuns,
        sessions: Vec<Session>,
        surroundings: &Surroundings<'_>,
    ) -> Self {
        let (sessions, probed) = probe::replace_console_runs(&mut console, sessions, surroundings);
        let probed = Source { sessions, ..Source::new(Origin::Probe, probed) };
        Self { sources: vec![Source::new(Origin::Console, console), probed] }
    }

    pub fn has(&self, origin: Origin) -> bool {
        self.sources.iter().any(|source| source.origin == origin)
    }

    pub fn test_runs(&self) -> impl Iterator<Item = &TestRuns> {
        self.sources.iter().map(|source| &source.test_runs)
    }

    pub fn remarks(&self) -> impl Iterator<Item = &Remark> {
        self.test_runs().flat_map(TestRuns::remarks)
    }

    /// The names of the runners and formats that gave a test run, each once.
    pub fn names(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.test_runs().flat_map(TestRuns::names).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Says under `--debug` which source each result is from.
    pub fn log(&self) {
        if !crate::debug::is_on() {
            return;
        }
        self.sessions().for_each(Session::log);
        for (runner, item) in self.unprobed_results() {
            crate::debug!("{runner} gives, with no probe, {}: {}", item.status, item.name);
        }
    }

    /// The probed runs, with each test's file, suites, name and line.
    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.sources.iter().flat_map(|source| &source.sessions)
    }

    /// The named results that are in no session, each with its runner or format.
    pub fn unprobed_results(&self) -> impl Iterator<Item = (&'static str, &Item)> {
        let unprobed = self.sources.iter().filter(|source| source.origin != Origin::Probe);
        unprobed.flat_map(|source| source.test_runs.results())
    }
}
