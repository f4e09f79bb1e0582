//! `bats --pretty`. Without that flag, and without a terminal, Bats prints TAP.

use std::mem;

use crate::report::{Item, Status};
use crate::results::reader::Cue::{self, AfterNumber, Ends};
use crate::results::reader::scan::{Fields, number, remainder};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{TestRun, TestRuns};

pub static RUNNER: Runner = Runner { also_read_by: &["tap"], ..Runner::new::<Bats>("bats", CUES) };

const CUES: &[Cue] = &[Ends(".bats"), AfterNumber(" test")];

#[derive(Default)]
struct Bats {
    /// The last line that named a file. A listing of a folder has such lines too.
    file: Option<String>,
    results: Tracker,
}

impl Reader for Bats {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some(fields) = summary(line) {
            found.add(mem::take(self).settle(&fields));
            return Claim::Line;
        }
        if line.ends_with(".bats") && !line.contains(' ') {
            self.file = Some(line.to_owned());
        } else if let Some(file) = &self.file {
            match result(line) {
                Some(item) => self.results.add(item.path(file)),
                // At a terminal the name is first drawn without its result.
                None if self.results.is_empty() && !line.starts_with("   ") => self.file = None,
                None => {}
            }
        }
        if self.results.is_empty() { Claim::None } else { Claim::Session }
    }

    fn is_idle(&self) -> bool {
        self.file.is_none() && self.results.is_empty()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if !self.results.is_empty() {
            found.add(mem::take(&mut self.results).abandon(RUNNER.name, None));
        }
    }
}

impl Bats {
    fn settle(self, fields: &Fields) -> TestRun {
        let (tests, not_run) = (fields.sum(&["test", "tests"]), fields.sum(&["not run"]));
        let named = self.results.counts();
        let failed = fields.sum(&["failure", "failures", "timed out"]).max(named.failures());
        let skipped = fields.sum(&["skipped"]).max(named[Status::Skipped]);
        let mut passed = remainder(tests, &[failed, skipped, not_run]);
        if !self.results.is_empty() {
            passed = passed.min(named[Status::Passed]);
        }
        let has_spare_results = named.total() > tests;
        let counts =
            [(Status::Passed, passed), (Status::Failed, failed), (Status::Skipped, skipped)];
        let mut test_run = self.results.settle(RUNNER.name, counts.into());
        test_run.expect_total(tests);
        if has_spare_results {
            test_run.stopped_early(None);
        }
        test_run
    }
}

/// `3 tests, 1 failure, 1 skipped in 2 seconds`
#[inline]
fn summary(line: &str) -> Option<Fields<'_>> {
    if !line.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let labels = ["test", "tests", "failure", "failures", "skipped", "timed out", "not run"];
    let counts = line.split(" in ").next()?;
    let is_known = |part: &str| part.split_once(' ').is_some_and(|(_, l)| labels.contains(&l));
    let has_both = counts.contains(" test") && counts.contains(" failure");
    Fields::counted(counts, ", ").filter(|_| has_both && counts.split(", ").all(is_known))
}

/// The line is drawn twice, which leaves `   name1/3 ✓ name [23]` once the cursor codes are gone.
fn result(line: &str) -> Option<Item> {
    let marks = [(" ✓ ", Status::Passed), (" ✗ ", Status::Failed), (" - ", Status::Skipped)];
    let after_counter = |before: &str| {
        let counter = before.strip_suffix(" sec").and_then(|timed| timed.rsplit_once(" in "));
        let total = counter.map_or(before, |(counter, _)| counter).rsplit_once('/');
        total.is_some_and(|(_, total)| number(total).is_some())
    };
    let (title, status) = marks.into_iter().find_map(|(mark, status)| {
        let is_result = |at: usize| {
            after_counter(&line[..at])
                || (at == 0 && (status != Status::Skipped || line.contains(" (skipped")))
        };
        let (at, _) = line.match_indices(mark).take(20).find(|(at, _)| is_result(*at))?;
        Some((&line[at + mark.len()..], status))
    })?;
    let timed = title.strip_suffix(']').and_then(|title| title.rsplit_once(" ["));
    let title = timed.filter(|(_, time)| number(time).is_some()).map_or(title, |(title, _)| title);
    Some(match title.strip_suffix(')').and_then(|title| title.rsplit_once(" (skipped")) {
        Some((title, why)) => Item::new(title, status).detail(why.trim_start_matches(": ")),
        None => Item::new(title, status),
    })
}
