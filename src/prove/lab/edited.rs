//! Runs the check on edited source files, and keeps what it says of each test and file.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use super::plant::write_unread;
use super::{Conditions, Lab, RunResult, copy_failed};
use crate::command::CommandLine;
use crate::process::{Lines, Watcher};
use crate::prove::shim::Call;
use crate::report::Untrusted;
use crate::results::console::Transcript;
use crate::results::probe::{Probes, Surroundings};
use crate::results::{Evidence, TestRuns, UsualReports};

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub time_limit: Duration,
    /// Whether to load the probes, and to read the report files that a build tool writes.
    pub names_tests: bool,
    /// Whether known runners get the flags that make them run and name every test.
    pub adds_flags: bool,
    /// What to run in place of the check.
    pub alone: Option<&'a Call>,
}

pub struct EditedRun {
    pub outcome: RunResult,
    pub duration: Duration,
    pub evidence: Evidence,
    /// The start of standard output and of standard error, without escape codes.
    pub output: [String; 2],
    pub read: BTreeSet<PathBuf>,
}

/// Keeps the start of a stream, and lets the rest pass.
#[derive(Default)]
struct Head(Vec<u8>);

impl Watcher for Head {
    fn watch(&mut self, bytes: &[u8]) {
        const KEPT: usize = 8 << 20;
        self.0.extend_from_slice(&bytes[..bytes.len().min(KEPT - self.0.len())]);
    }
}

impl Lab {
    /// `edits` has the new text of each file, by its path from the top. Puts the copy back afterwards.
    pub fn run_edited(
        &mut self,
        conditions: &Conditions,
        edits: &[(PathBuf, String)],
        setup: Setup<'_>,
    ) -> Result<EditedRun, Untrusted> {
        for (path, text) in edits {
            write_unread(&self.scratch().top().join(path), text.as_bytes()).map_err(copy_failed)?;
        }
        let (context, words, _) = self.prepare(conditions, &[], setup.alone, setup.adds_flags)?;
        let line = CommandLine::new(&words);
        let probes = setup.names_tests.then(|| Probes::attach(&context, None).ok()?).flatten();
        let reports = setup.names_tests.then(|| UsualReports::before(&context, &line, None));
        let command = probes.as_ref().map_or(&context, |probes| &probes.context).command(&words);
        let watcher = || (Lines::new(Transcript::new(None, &line)), Head::default());
        let (run, ended, [stdout, stderr]) =
            self.execute(conditions, command.time_limit(setup.time_limit), watcher)?;
        context.proceed()?;

        let sessions = probes.map(|probes| probes.collect(&ended.streams)).unwrap_or_default();
        let mut console =
            TestRuns::of_streams(stdout.0.finish().finish(), stderr.0.finish().finish());
        console.make_paths_relative(&context);
        let surroundings = Surroundings { invocation: &line, has_other_evidence: false };
        let mut evidence = Evidence::of_command(console, sessions, &surroundings);
        if let Some(Err(doubt)) = reports.map(|it| it.read(&context, true, &mut evidence)) {
            crate::debug!("passed over the report files: {}", doubt.reason().message);
        }
        let output = [stdout.1, stderr.1].map(|Head(bytes)| {
            anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string()
        });
        let read = self.tracker.reset()?.read;
        Ok(EditedRun { outcome: run.outcome, duration: run.duration, evidence, output, read })
    }
}
