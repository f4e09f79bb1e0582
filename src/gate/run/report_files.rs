//! `--report`: files count only if this run wrote them.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::slice;
use std::time::{Duration, SystemTime};

use crate::input::{Found, Matches, find, is_stream};
use crate::process::Context;
use crate::report::codes::general::BAD_USAGE;
use crate::report::codes::suite::STALE_REPORT;
use crate::report::words::listed;
use crate::report::{Counts, Untrusted};
use crate::results::file::{self, Files, Label};
use crate::results::{Origin, Remark, Source, TestRuns};
use crate::tree::Fingerprint;

/// A file server or a container may keep a clock of its own.
const CLOCK_SLACK: Duration = Duration::from_secs(60);

/// The files that `--report` led to before the command ran.
pub struct ReportFiles<'a> {
    globs: &'a [PathBuf],
    /// Not by path, so that an old report stays old under a new name.
    before: HashSet<Fingerprint>,
    start: SystemTime,
}

impl<'a> ReportFiles<'a> {
    /// `None` if no report was asked for.
    pub fn before(context: &Context, globs: &'a [PathBuf]) -> Result<Option<Self>, Untrusted> {
        if globs.is_empty() {
            return Ok(None);
        }
        if let Some(stream) = globs.iter().find(|glob| is_stream(glob)) {
            let message =
                format!("--report {} is not a file that the command writes", stream.display());
            return Err(BAD_USAGE
                .because(message)
                .help("read a stream with `truegreen reports -`")
                .into());
        }
        let before = find(context, globs)?.files.iter().filter_map(fingerprint).collect();
        Ok(Some(Self { globs, before, start: SystemTime::now() }))
    }

    pub fn read(self, context: &Context) -> Source {
        self.try_read(context).unwrap_or_else(|doubt| {
            let mut test_runs = TestRuns::default();
            test_runs.remark(Remark::Reason(doubt.into()));
            Source::new(Origin::Files, test_runs)
        })
    }

    fn try_read(&self, context: &Context) -> Result<Source, Untrusted> {
        let staleness = |found: &Found| {
            fingerprint(found).filter(|now| self.before.contains(now)).map(|_| {
                let name = found.name(context);
                STALE_REPORT
                    .because(format!("{name} was there before, and this run did not write it"))
            })
        };
        let matches = find(context, self.globs)?;
        let Files { mut test_runs, labels, .. } = file::read(context, &matches, staleness)?;
        let restored = labels.iter().filter(|label| self.is_older(&matches.files[label.index]));
        let restored = listed(restored.map(|label| &label.file));
        if !restored.is_empty() {
            test_runs.remark(Remark::Replayed {
                message: format!(
                    "this run put {restored} in place, with a date from before it began"
                ),
                help: "if a cache restores reports, turn it off to run the tests",
            });
        }
        let idle = idle_arguments(&matches, &labels);
        Ok(Source { idle, ..Source::new(Origin::Files, test_runs) })
    }

    fn is_older(&self, found: &Found) -> bool {
        let modified = found.metadata.as_ref().and_then(|file| file.modified().ok());
        modified.and_then(|time| self.start.duration_since(time).ok()) > Some(CLOCK_SLACK)
    }
}

/// One file among many may be empty, as a package's or an engine's is. All that one argument leads
/// to are a runner's.
fn idle_arguments(matches: &Matches, labels: &[Label]) -> Vec<(String, Counts)> {
    let by_index: HashMap<_, _> = labels.iter().map(|label| (label.index, label)).collect();
    let idle = |(name, files): (&str, &[usize])| {
        let labels = || files.iter().filter_map(|index| by_index.get(index));
        let counts: Counts = labels().flat_map(|label| label.counts.iter()).collect();
        let is_waived = labels().all(|label| label.waiver.is_some());
        (counts.decided() == 0 && !is_waived).then(|| (format!("the report {name}"), counts))
    };
    let grouped: HashSet<_> = matches.groups().flat_map(|(_, files)| files).collect();
    let named = labels.iter().filter(|label| !grouped.contains(&label.index));
    let named = named.map(|label| (label.file.as_str(), slice::from_ref(&label.index)));
    matches.groups().chain(named).filter_map(idle).collect()
}

fn fingerprint(found: &Found) -> Option<Fingerprint> {
    found.metadata.as_ref().filter(|_| found.is_regular()).map(Fingerprint::from)
}
