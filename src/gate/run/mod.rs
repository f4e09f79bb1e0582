//! `run`: judges a command by its test runner's own results.

mod against;
mod expect;
mod judgement;
mod report_files;
mod scripts;
mod witness;

use std::ffi::OsString;
use std::num::NonZeroU8;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::flags::{Time, shell_command};
use super::suite::{Demands, Seen, Shard, Written};
use super::{Gate, Past};
use crate::change::{Baseline, Comparison};
use crate::command::CommandLine;
use crate::process::{Context, Ending};
use crate::report::codes::general::BAD_USAGE;
use crate::report::{Explanation, Ledger, Untrusted};
use crate::results::UsualReports;
use crate::tree::{Git, Untracked};
use expect::Pattern;
use judgement::Judgement;
pub use judgement::judge_output;
use report_files::ReportFiles;
use witness::RunnerName;

/// Run a test command, and check that its tests really ran and passed; with --census, that all did
///
/// The command's output passes through unchanged, and the test runner's results are read from it,
/// or from a probe inside the runner. Exit code 0 is not enough: the run must reach its end, with a
/// test passed and none failed.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen run -- pytest
  truegreen run --census -- npm test
  truegreen run --against origin/main -- cargo test
  truegreen run --min-tests 200 -- make test
  truegreen run --expect 'checked (?P<count>\\d+) files' -- ./check.sh")]
pub struct Run {
    /// Also read this report file, folder or glob, which the command must write (repeatable)
    #[arg(long, value_name = "GLOB")]
    report: Vec<PathBuf>,

    /// Read only this test runner's results, such as pytest or cargo [default: every known runner]
    #[arg(long, value_name = "NAME")]
    runner: Option<RunnerName>,

    /// Load no probe into the test runner, and read only its console
    #[arg(long)]
    no_probe: bool,

    /// For a check that is not a test runner: a line of its output must match. A group named `count` must capture more than 0
    #[arg(long, value_name = "REGEX")]
    expect: Option<Pattern>,

    /// For a check that prints nothing when all is well: accept exit code 0, and show this reason
    #[arg(long, value_name = "REASON")]
    silent: Option<Explanation>,

    /// Red if fewer tests than this passed or failed
    #[arg(long, value_name = "N")]
    min_tests: Option<u64>,

    /// Red if more tests than this were skipped
    #[arg(long, value_name = "N")]
    max_skipped: Option<u64>,

    /// This run is the whole suite: red if a written test did not run
    #[arg(long)]
    census: bool,

    /// Red if a test that passed or failed in this earlier JSON report is now gone or skipped
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Judge the change since the merge base with this commit: red if it loses or weakens a test, or adds one that does not run
    #[arg(long, value_name = "REF")]
    against: Option<String>,

    /// When a change is judged: red if source changed, and no test that passes now fails on the old code
    #[arg(long, requires = "against")]
    needs_test: bool,

    /// Let the runs of --against write outside their scratch copies, and show this reason. For a machine that cannot confine them
    #[arg(long, value_name = "REASON")]
    unconfined: Option<Explanation>,

    /// Label the report as shard I of N, for `reports --shards`, and let it be empty
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// The exit code by which the command says that it could not look. It is untrusted, not red
    #[arg(long, value_name = "N")]
    untrusted_exit: Option<NonZeroU8>,

    /// Stop the command after this long, such as 90s or 10m [default: no limit]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,

    /// The command and its arguments
    #[arg(last = true, required = true, value_name = "CMD")]
    #[serde(deserialize_with = "shell_command")]
    #[schemars(with = "Option<String>")]
    command: Vec<OsString>,

    #[arg(skip)]
    #[serde(skip)]
    past: Past,
}

impl Gate for Run {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        ledger.view.tests = true;
        self.refuse_conflicts()?;
        if let Some(shard) = self.shard {
            label_shard(shard, context, ledger);
        }
        // Before the command, which may write over the saved report or change the tree.
        let read = || self.baseline.as_ref().map(|path| Baseline::read(context, path));
        let saved = self.past.baseline.clone().or_else(read);
        let against = against::find(self, context);
        let files = ReportFiles::before(context, &self.report)?;

        let invocation = CommandLine::new(&self.command);
        let only = self.runner.map(|runner| runner.0);
        let usual = files.is_none().then(|| UsualReports::before(context, &invocation, only));
        let started = scripts::follow(context, &self.command);
        let start = Instant::now();
        let mut seen = witness::observe(self, &invocation, &started, context);
        let took = start.elapsed();
        if let Ending::NotStarted(reason) = seen.outcome.ending {
            return Err(reason.into());
        }
        if let Ending::Exited(code) = seen.outcome.ending {
            crate::debug!("the command exited {code}");
        }
        let has_ended = matches!(seen.outcome.ending, Ending::Exited(_));
        seen.evidence.sources.extend(files.map(|files| files.read(context)));
        if let Some(usual) = usual.filter(|_| has_ended) {
            ledger.ok_or_record(usual.read(context, !self.is_check(), &mut seen.evidence));
        }
        seen.evidence.log();
        let written = Some(Written {
            context,
            seen: Seen::of(context, &seen.evidence, &started),
            is_census: self.census && self.shard.is_none(),
            are_skips_meant: self.max_skipped.is_some() || self.shard.is_some(),
        });
        let judgement = Judgement::new(self, &invocation, seen);

        let against = ledger.ok_or_record(against).flatten();
        let baseline = ledger.ok_or_record(saved.transpose()).flatten();
        let Self { min_tests, max_skipped, needs_test, .. } = *self;
        let comparison = against.as_ref().map(|against| Comparison {
            against,
            suite: self,
            context,
            took,
            needs_test,
        });
        judgement
            .record(&Demands { min_tests, max_skipped, baseline, comparison, written }, ledger);
        match against.filter(|_| self.against.is_some() && !self.is_check()) {
            Some(against) => against::demand_new_tests(context, &against.change, ledger),
            None => Ok(()),
        }
    }

    fn hold_against(&mut self, past: Past) {
        self.past = past;
    }
}

impl Run {
    /// Whether the command is a check that is no test runner.
    fn is_check(&self) -> bool {
        self.expect.is_some() || self.silent.is_some()
    }

    /// Checked here and not by clap, so that it holds for the config too.
    fn refuse_conflicts(&self) -> Result<(), Untrusted> {
        let (message, help) = match (self.baseline.is_some(), self.against.is_some()) {
            (true, true) => ("--baseline and --against exclude each other", "keep one"),
            (true, _) | (_, true) if self.shard.is_some() => (
                "a shard holds only part of the suite, so it cannot be held against a baseline",
                "give --baseline to `truegreen reports --shards N`",
            ),
            _ if self.expect.is_some() && self.silent.is_some() => {
                ("--expect and --silent exclude each other", "keep one")
            }
            _ => return Ok(()),
        };
        Err(BAD_USAGE.because(message).help(help).into())
    }
}

fn label_shard(shard: Shard, context: &Context, ledger: &mut Ledger) {
    ledger.subject.shard = Some(shard.to_string());
    ledger.allow_empty(format!("shard {shard} may be empty"));
    // Untracked files are left out, because each machine has its own logs and reports.
    let identify =
        |git: Git| Ok((git.find_commit("HEAD")?, git.working_tree(Untracked::LeftOut)?.id));
    let identity = Git::open(context).and_then(identify).map_err(|doubt| {
        let help = "--shard names the git tree that was tested, so run it in a checkout";
        doubt.into_reason().help(help).into()
    });
    if let Some((commit, tree)) = ledger.ok_or_record(identity) {
        (ledger.subject.commit, ledger.subject.tree) = (commit, Some(tree));
    }
}
