//! One copy of the project, in which the check is run in one world after another. After each run
//! the copy is put back as it was.

mod changes;
mod edited;
mod plant;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use edited::{EditedRun, Setup};
pub use plant::Plant;

use super::proxy::{ClosedPort, Proxy};
use super::shim::{Call, Permits, REFUSED, Rules, Scope, Shims, with_full_report};
use super::start::{Start, plain_words};
use super::world::Change;
use crate::process::{Command, Context, Ending, Finished, Lines, Tail, Watcher};
use crate::report::codes::scratch::NO_COPY;
use crate::report::{Status, Untrusted};
use crate::results::console::Console;
use crate::tree::scratch::{Needs, Scratch, Traces, Tracker};

/// What holds for every run, in every lab.
#[derive(Default)]
pub struct Conditions {
    pub start: Start,
    pub time_limit: Duration,
    pub keeps_answers: bool,
    pub permits: Option<Permits>,
    /// How many lines about a refused write a green run prints.
    pub usual_refusals: usize,
    pub has_network: bool,
    pub plant: Plant,
    /// What follows the content of a spoiled file.
    pub spoiler: String,
}

pub struct Lab {
    pub tracker: Tracker,
    pub proxies: BTreeMap<String, Proxy>,
    shims: Shims,
}

/// How one run ended.
#[derive(Clone)]
pub struct RunResult {
    pub ending: Ending,
    /// The end of its output.
    pub printed: String,
    /// A program that was not let start.
    pub refused: Option<String>,
    /// Whether it failed, and confinement may be why.
    pub was_refused_a_write: bool,
}

/// How one run ended, and all that it did.
#[derive(Clone)]
pub struct Run {
    pub outcome: RunResult,
    pub duration: Duration,
    pub refusals: usize,
    pub traces: Traces,
    pub calls: Vec<Call>,
    /// The variable of the service, and the request.
    pub requests: Vec<(String, String)>,
    /// Set if it printed a test runner's test run.
    pub tests_passed: Option<u64>,
    /// Whether the check itself wrote what the last change had broken.
    pub has_mended: bool,
}

impl RunResult {
    pub fn is_green(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// Red, and not just because it ended on a program that was refused.
    pub fn is_objection(&self) -> bool {
        self.is_red() && !(self.refused.is_some() && self.ending == Ending::Exited(REFUSED))
    }

    /// A run that hangs, or that confinement has stopped, has said nothing.
    pub fn is_red(&self) -> bool {
        matches!(self.ending, Ending::Exited(1..) | Ending::Killed(_)) && !self.was_refused_a_write
    }
}

impl Lab {
    pub fn new(context: &Context, needs: Needs) -> Result<Self, Untrusted> {
        let scratch = Scratch::new(context, needs)?;
        let shims = Shims::new(context, &scratch).map_err(copy_failed)?;
        symlink(scratch.top_inside(), link(&scratch)).map_err(copy_failed)?;
        Ok(Self { tracker: Tracker::take(scratch)?, proxies: BTreeMap::new(), shims })
    }

    pub fn scratch(&self) -> &Scratch {
        &self.tracker.scratch
    }

    /// Runs the check, or else one of its calls alone, and puts the copy back.
    pub fn run(
        &mut self,
        conditions: &Conditions,
        world: &[Change],
        alone: Option<&Call>,
    ) -> Result<Run, Untrusted> {
        for change in world {
            self.apply(conditions, change).map_err(copy_failed)?;
        }
        let broken =
            world.last().and_then(Change::file).map(|path| self.scratch().top().join(path));
        let state = || broken.as_deref().and_then(crate::tree::Fingerprint::of);
        let state_before = state();
        let mut run = self.start(conditions, world, alone)?;
        run.has_mended = state().is_some_and(|after| Some(after) != state_before);
        for change in world {
            self.undo(change, &mut run).map_err(copy_failed)?;
        }
        run.traces = self.tracker.reset()?;
        Ok(run)
    }

    /// The surroundings and the words of a run, and a port that must stay closed while it lasts.
    fn prepare(
        &self,
        conditions: &Conditions,
        world: &[Change],
        alone: Option<&Call>,
        adds_flags: bool,
    ) -> Result<(Context, Vec<OsString>, Option<ClosedPort>), Untrusted> {
        let scratch = self.scratch();
        let (top, words) = match alone {
            Some(call) => {
                let words = [&call.program].into_iter().chain(&call.arguments).map(OsString::from);
                (scratch.top_inside().to_owned(), words.collect())
            }
            None if world.contains(&Change::Symlink) => {
                (link(scratch), conditions.start.through(&link(scratch)))
            }
            None => (scratch.top_inside().to_owned(), conditions.start.words.clone()),
        };
        let mut words: Vec<OsString> = words;
        // No stand-in sees a runner that is started by its path, as `.venv/bin/pytest` is.
        if let [program, arguments @ ..] = &words[..]
            && adds_flags
            && program.as_encoded_bytes().contains(&b'/')
            && let Some(arguments) = with_full_report(program, arguments)
        {
            words.splice(1.., arguments);
        }
        let words = scratch.words(&words);
        let below = alone.and_then(|call| call.dir.strip_prefix(scratch.project()).ok());
        let has_network = conditions.has_network && !world.contains(&Change::Offline);
        let mut context =
            scratch.context_at(&top.join(below.unwrap_or(scratch.below_top())), has_network)?;
        context.set_var("PATH", self.shims.folder());
        let closed_port = self.set_variables(&mut context, world).map_err(copy_failed)?;
        let rules = Rules { adds_flags, ..self.rules(conditions, world, &words) };
        self.shims.begin_run(&rules).map_err(copy_failed)?;
        Ok((context, words, closed_port))
    }

    fn start(
        &self,
        conditions: &Conditions,
        world: &[Change],
        alone: Option<&Call>,
    ) -> Result<Run, Untrusted> {
        let (context, words, _closed_port) = self.prepare(conditions, world, alone, false)?;
        let command = context.command(&words).time_limit(conditions.time_limit);
        let (mut run, _, consoles) =
            self.execute(conditions, command, || Lines::new(Console::new(None)))?;
        context.proceed()?;
        let [mut test_runs, of_stderr] = consoles.map(|lines| lines.finish().finish());
        test_runs.merge(of_stderr);
        run.tests_passed =
            (!test_runs.sources().is_empty()).then(|| test_runs.tally.counts()[Status::Passed]);
        Ok(run)
    }

    /// Also gives the `watcher` of standard output, and that of standard error.
    fn execute<W: Watcher>(
        &self,
        conditions: &Conditions,
        command: Command<'_>,
        watcher: impl Fn() -> W,
    ) -> Result<(Run, Finished, [W; 2]), Untrusted> {
        let scratch = self.scratch();
        let stream = || (watcher(), (Lines::new(scratch.refusals()), Tail::default()));
        let (mut stdout, mut stderr, started) = (stream(), stream(), Instant::now());
        let ended = command.quiet().watched(scratch.janitor()).run(&mut stdout, &mut stderr);
        let printed = [&stdout.1.1, &stderr.1.1].map(|tail| tail.lines(8)).join("\n");
        let refusals = stdout.1.0.finish().and(stderr.1.0.finish()).count;
        let calls = self.shims.calls().map_err(copy_failed)?;
        let requests = self.proxies.iter().flat_map(|(variable, proxy)| {
            proxy.requests().into_iter().map(|request| (variable.clone(), request))
        });
        let outcome = RunResult {
            ending: ended.ending.clone(),
            printed: printed.trim().to_owned(),
            refused: calls.iter().find(|call| call.is_refused).map(|call| call.program.clone()),
            was_refused_a_write: ended.ending != Ending::Exited(0)
                && refusals > conditions.usual_refusals,
        };
        let run = Run {
            outcome,
            refusals,
            duration: started.elapsed(),
            traces: Traces::default(),
            calls,
            requests: requests.collect(),
            tests_passed: None,
            has_mended: false,
        };
        Ok((run, ended, [stdout.0, stderr.0]))
    }

    fn rules(&self, conditions: &Conditions, world: &[Change], words: &[OsString]) -> Rules {
        let scratch = self.scratch();
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut scope = Scope {
            project: text(scratch.project()),
            aliases: vec![text(scratch.top_inside()), text(&link(scratch))],
            command: Vec::new(),
            starting_scripts: conditions.start.scripts.iter().map(|it| it.1.clone()).collect(),
        };
        scope.command = plain_words(words).iter().map(|word| scope.as_in_project(word)).collect();
        Rules {
            log: self.shims.log.clone(),
            path: self.shims.path.clone(),
            scope,
            keeps_answers: conditions.keeps_answers,
            adds_flags: false,
            permits: conditions.permits.clone(),
            tamperings: world.iter().filter_map(Change::tampering).cloned().collect(),
        }
    }
}

/// A link to the top of the copy.
fn link(scratch: &Scratch) -> PathBuf {
    scratch.home().join("linked-project")
}

pub fn copy_failed(error: io::Error) -> Untrusted {
    NO_COPY.because(format!("the scratch copy could not be prepared for a run: {error}")).into()
}
