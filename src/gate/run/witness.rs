//! Runs the command, and gathers what its two streams and its probes show.

use std::str::FromStr;

use super::Run;
use super::expect::{Match, Search};
use crate::command::programs::{is_passive, is_plumbing};
use crate::command::{CommandLine, Invocation};
use crate::gate::flags::written_as_text;
use crate::gate::marker::Marker;
use crate::process::{Context, Finished, LineReader, Lines};
use crate::report::codes::suite::UNREAD_FAILURES;
use crate::results::console::{Admission, Transcript, admission, suits_a_terminal};
use crate::results::probe::{Probes, Surroundings, would_break};
use crate::results::reader::Runner;
use crate::results::runner::RUNNERS;
use crate::results::{Evidence, TestRuns};

#[derive(Clone, Copy)]
pub struct RunnerName(pub &'static Runner);

written_as_text!(RunnerName, "A test runner, such as `pytest` or `cargo`.");

impl FromStr for RunnerName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Runner::named(name).map(Self).ok_or_else(|| {
            let names: Vec<_> = RUNNERS.iter().map(|runner| runner.name).collect();
            format!("the runners are {}", names.join(", "))
        })
    }
}

pub struct Observation {
    pub outcome: Finished,
    pub evidence: Evidence,
    pub expected: Match,
    pub marker: Marker,
    /// The first line in which a check that is no test runner admits that it did not do its job.
    pub admitted: Option<(Admission, String)>,
    pub has_cut_a_line: bool,
}

struct Witness<'a> {
    console: Transcript<'a>,
    search: Option<Search>,
    marker: Option<Marker>,
    seeks_admission: bool,
    admitted: Option<(Admission, String)>,
}

impl LineReader for Witness<'_> {
    fn skim(&mut self, lines: &[u8]) -> usize {
        if self.search.is_none() && self.marker.is_none() && !self.seeks_admission {
            self.console.skim(lines)
        } else {
            0
        }
    }

    #[inline]
    fn line(&mut self, line: &str) {
        self.console.line(line);
        if let Some(search) = &mut self.search {
            search.line(line);
        }
        if let Some(marker) = &mut self.marker {
            marker.line(line);
        }
        if self.seeks_admission
            && let Some(kind) = admission(line)
        {
            (self.seeks_admission, self.admitted) = (false, Some((kind, line.trim().to_owned())));
        }
    }
}

/// `started` is the command with the scripts that it runs filled in.
pub fn observe(
    run: &Run,
    invocation: &CommandLine,
    started: &CommandLine,
    context: &Context,
) -> Observation {
    let runners = Runner::all_started_by(started);
    // Under a lone runner, any other is a test's own.
    let lone = runners.as_ref().filter(|it| it.len() == 1).map(|it| it[0]);
    let only =
        run.runner.map(|runner| runner.0).or(lone).or_else(|| Runner::started_by(invocation));
    let witness = |reads_markers: bool| {
        Lines::new(Witness {
            console: Transcript::new(only, invocation),
            search: run.expect.as_ref().map(Search::new),
            marker: reads_markers.then(Marker::default),
            seeks_admission: run.is_check(),
            admitted: None,
        })
    };
    let (mut stdout, mut stderr) = (witness(run.is_check()), witness(false));
    let probes = attach_probes(run, only, started, context);
    let command = probes.as_ref().map_or(context, |probes| &probes.context).command(&run.command);
    let command = command.may_see_terminal(suits_a_terminal(started, &context.dir));
    let outcome = command.time_limit(run.timeout.map(|time| time.0)).run(&mut stdout, &mut stderr);
    let sessions = probes.map(|probes| probes.collect(&outcome.streams)).unwrap_or_default();

    let has_cut_a_line = stdout.has_cut_a_line() || stderr.has_cut_a_line();
    let (stdout, stderr) = (stdout.finish(), stderr.finish());
    let mut console = TestRuns::of_streams(stdout.console.finish(), stderr.console.finish());
    console.make_paths_relative(context);
    if runners.is_some() {
        console.withdraw(&UNREAD_FAILURES);
    }
    let matches = stdout.search.into_iter().chain(stderr.search).map(|search| search.best);
    let expected = matches.max().unwrap_or_default();
    let has_other_evidence = run.is_check() || !run.report.is_empty();
    let surroundings = Surroundings { invocation, has_other_evidence };
    Observation {
        outcome,
        evidence: Evidence::of_command(console, sessions, &surroundings),
        expected,
        marker: stdout.marker.unwrap_or_default(),
        admitted: stdout.admitted.or(stderr.admitted),
        has_cut_a_line,
    }
}

fn attach_probes(
    run: &Run,
    only: Option<&'static Runner>,
    started: &CommandLine,
    context: &Context,
) -> Option<Probes> {
    // Such as `cat log`.
    let starts_nothing = |sole: Invocation<'_>| is_plumbing(sole.path) && is_passive(sole.path);
    if run.no_probe || started.sole_invocation().is_some_and(starts_nothing) {
        return None;
    } else if would_break(started, context) {
        crate::debug!("no probe is loaded, since a program of the command could not read it");
        return None;
    }
    Probes::attach(context, only).unwrap_or_else(|error| {
        crate::debug!("no probe is loaded: {error}");
        None
    })
}
