//! `reports`: judges test results that are already in files.

mod logs;
mod shards;
#[cfg(test)]
mod tests;

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::suite::{self, Demands, Written};
use super::{Gate, Past};
use crate::change::Baseline;
use crate::input::find;
use crate::process::Context;
use crate::report::codes::general::BAD_USAGE;
use crate::report::words::{counted, listed};
use crate::report::{Counts, Ledger, Untrusted, Verdict, Weight};
use crate::results::file::{self, Files, Label};
use crate::results::{Remark, TestRuns};
use logs::Logs;

/// Judge test results that are already in files, such as JUnit XML
///
/// Reads JUnit XML, TAP, go test -json, TRX, NUnit, xUnit.net, CTRF, the reports of Jest, Mocha,
/// Robot Framework, Cucumber, meson, Automake and truegreen, and the saved logs of GitHub Actions
/// and GitLab jobs, told apart by content. Green needs every file to be whole and to agree with its
/// own counts, something to have passed, and nothing to have failed.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen reports junit.xml
  truegreen reports --min-tests 200 '**/surefire-reports'
  truegreen reports --shards 4 shards/
  gh run view 9174 --log | truegreen reports -")]
pub struct Reports {
    /// Red if fewer tests than this passed or failed
    #[arg(long, value_name = "N")]
    min_tests: Option<u64>,

    /// Red if more tests than this were skipped
    #[arg(long, value_name = "N")]
    max_skipped: Option<u64>,

    /// Red if a test that passed or failed in this earlier JSON report is now gone or skipped
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// The files hold the whole suite: red if a written test ran in none of them
    #[arg(long)]
    census: bool,

    /// The files are the reports of `run --shard I/N`: each of the N must be there once, all of one git tree
    #[arg(long, value_name = "N")]
    shards: Option<NonZeroU32>,

    /// Report files, folders of them, globs, or - for standard input
    #[arg(required = true, value_name = "FILE|DIR|GLOB")]
    paths: Vec<PathBuf>,

    #[arg(skip)]
    #[serde(skip)]
    past: Past,
}

impl Gate for Reports {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        ledger.view.tests = true;
        if self.paths.is_empty() {
            let reason = BAD_USAGE.because("there is no report to read");
            return Err(reason.help("name files, folders or globs in `paths`").into());
        }
        let read = || self.baseline.as_ref().map(|path| Baseline::read(context, path));
        let baseline = self.past.baseline.clone().or_else(read);
        let baseline = ledger.ok_or_record(baseline.transpose()).flatten();
        let policy = ledger.policy().clone();
        let logs = Logs::new(context, &policy);
        let Files { mut test_runs, labels, .. } = file::read_with_logs(
            context,
            &find(context, &self.paths)?,
            |_| None,
            Some(&|dialect, source, tests| logs.read(dialect, source, tests)),
        )?;
        let seen = logs.conclude(&mut test_runs);
        let are_skips_meant = self.max_skipped.is_some();
        let written = Some(Written { context, seen, is_census: self.census, are_skips_meant });
        let demands = Demands {
            min_tests: self.min_tests,
            max_skipped: self.max_skipped,
            baseline,
            comparison: None,
            written,
        };

        let tests = std::mem::take(&mut test_runs.tally);
        let counts = tests.counts().clone();
        ledger.view.sources.extend(describe(&test_runs, &labels));
        suite::record_remarks(&test_runs, counts.failures(), ledger);
        shards::check(self.shards, &labels, ledger);
        if let Some(why) = shared_waiver(&labels) {
            ledger.allow_empty(why);
        }
        demands.record(tests, ledger);
        if counts.decided() > 0 || !is_red_without_tests(&test_runs, &counts) {
            suite::conclude(&counts, "", ledger);
        }
        Ok(())
    }

    fn hold_against(&mut self, past: Past) {
        self.past = past;
    }
}

/// `JUnit XML`, or `JUnit XML and TAP, 3 files`.
fn describe(test_runs: &TestRuns, labels: &[Label]) -> Option<String> {
    let formats = listed(test_runs.names());
    match labels.len() {
        0 => None,
        1 => Some(formats),
        files => Some(format!("{formats}, {}", counted(files as u64, "file"))),
    }
}

/// One file's waiver does not speak for another. A shard's says only that others have the tests.
fn shared_waiver(labels: &[Label]) -> Option<&str> {
    let is_waived = |label: &Label| label.waiver.is_some() && label.subject.shard.is_none();
    labels.first().filter(|_| labels.iter().all(is_waived))?.waiver.as_deref()
}

/// A stored report of a gate can be red with no test in it, and is no less a finding for that.
fn is_red_without_tests(test_runs: &TestRuns, counts: &Counts) -> bool {
    let is_red = |remark: &Remark| matches!(remark, Remark::Reason(r) if r.verdict == Verdict::Red);
    counts.sum(|status| status.weight() == Weight::Problem) > 0
        || test_runs.remarks().iter().any(is_red)
}
