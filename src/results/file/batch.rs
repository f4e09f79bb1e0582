//! Reads any number of report files side by side, with a result that does not depend on timing.

use std::num::NonZeroUsize;

use super::contents::{Contents, LogReader};
use super::detect::{self, Detected};
use crate::input::{Found, Matches};
use crate::process::{Context, cores, in_parallel};
use crate::report::words::{counted, listed};
use crate::report::{Counts, Reason, Subject, Untrusted};
use crate::results::{Emptiness, Remark, TestRuns};

/// Each thread holds a descriptor, and may hold as many named items as a whole report.
const MOST_THREADS: NonZeroUsize = NonZeroUsize::new(4).unwrap();

/// The most files that a thread reads before its result is merged.
const SHARE: usize = 1024;

/// What some report files say together.
#[derive(Default)]
pub struct Files {
    pub test_runs: TestRuns,
    /// One for each file whose format was recognised.
    pub labels: Vec<Label>,
    kinds: Vec<Detected>,
}

/// What a file says of itself. Only truegreen's own have more than a name.
pub struct Label {
    pub file: String,
    /// Its place among the files that were found.
    pub index: usize,
    pub counts: Counts,
    pub waiver: Option<String>,
    pub subject: Subject,
}

/// `objection` gives the reason, if there is one, why a report must not be counted.
pub fn read(
    context: &Context,
    matches: &Matches,
    objection: impl Fn(&Found) -> Option<Reason> + Sync,
) -> Result<Files, Untrusted> {
    read_with_logs(context, matches, objection, None)
}

/// As [`read`], where `logs` reads each file that is the log of a CI job.
pub fn read_with_logs(
    context: &Context,
    matches: &Matches,
    objection: impl Fn(&Found) -> Option<Reason> + Sync,
    logs: Option<&LogReader<'_>>,
) -> Result<Files, Untrusted> {
    let threads =
        if matches.files.len() > 1 { cores().min(MOST_THREADS) } else { NonZeroUsize::MIN };
    let mut all = Files::default();
    for round in matches.files.chunks(threads.get() * SHARE) {
        let shares: Vec<_> = round.chunks(round.len().div_ceil(threads.get())).collect();
        let read_share = |share: &&[Found]| {
            let mut files = Files::default();
            files.test_runs.tally = all.test_runs.tally.continuation();
            for found in *share {
                context.proceed()?;
                files.read(context, found, objection(found), logs);
            }
            files.test_runs.make_paths_relative(context);
            Ok::<_, Untrusted>(files)
        };
        for files in in_parallel(&shares, threads, read_share) {
            let files = files?;
            all.test_runs.merge(files.test_runs);
            let before = all.kinds.len();
            all.labels
                .extend(files.labels.into_iter().map(|l| Label { index: before + l.index, ..l }));
            all.kinds.extend(files.kinds);
        }
    }
    all.mention_the_rest(context, matches);
    Ok(all)
}

impl Files {
    fn read(
        &mut self,
        context: &Context,
        found: &Found,
        objection: Option<Reason>,
        logs: Option<&LogReader<'_>>,
    ) {
        let file = found.name(context);
        let test_run = self.test_runs.open("");
        let mut contents = Contents {
            context,
            file: &file,
            test_run,
            waiver: None,
            subject: Subject::default(),
            logs,
        };
        let read = detect::read(found, &mut contents);
        let Contents { mut test_run, waiver, subject, .. } = contents;
        let kind = *read.as_ref().unwrap_or(&Detected::Report);
        self.kinds.push(kind);
        match kind {
            Detected::Report => crate::debug!("read {file} as a report"),
            Detected::OtherDocument => {
                return crate::debug!("passed over {file}: it has no test results");
            }
            Detected::SideFile => {
                return crate::debug!("passed over {file}: it does not start as a report");
            }
        }
        if let Some(objection) = objection {
            return self.test_runs.remark(Remark::Reason(objection));
        }
        if !test_run.source.is_empty() {
            // A package or an engine with no tests has a report like any other.
            test_run.emptiness = Emptiness::Normal;
            let counts = test_run.tally.counts().clone();
            self.test_runs.add(test_run);
            self.labels.push(Label { file, index: self.kinds.len() - 1, counts, waiver, subject });
        }
        if let Err(doubt) = read {
            self.test_runs.remark(Remark::Reason(doubt.into()));
        }
    }

    /// The arguments that led to no report, and the documents that were passed over.
    fn mention_the_rest(&mut self, context: &Context, matches: &Matches) {
        let unmatched =
            matches.unmatched("test report", |index| self.kinds[index] == Detected::Report);
        for doubt in matches.doubts.iter().cloned().chain(unmatched) {
            self.test_runs.remark(Remark::Reason(doubt));
        }
        let kinds = matches.files.iter().zip(&self.kinds);
        let others: Vec<_> = kinds.filter(|(_, kind)| **kind == Detected::OtherDocument).collect();
        if !others.is_empty() {
            let count = counted(others.len() as u64, "file");
            let names = listed(others.iter().map(|(found, _)| found.name(context)));
            let note = format!("passed over {count} with no test results: {names}");
            self.test_runs.remark(Remark::Note(note));
        }
    }
}
