//! Perl's `prove`, and `make test` with the same harness.

use std::mem;

use crate::report::codes::suite::{NOT_LOADED, RUNNER_FAILED, STOPPED_EARLY};
use crate::report::words::clip;
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Contains, Ends, Starts};
use crate::results::reader::scan::{Fields, indented, is_made_of, number, remainder};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, REMEMBERED, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner { command: &["prove"], ..Runner::new::<Prove>("prove", CUES) };

const CUES: &[Cue] = &[Contains(".t .."), Ends(".. "), Ends(")"), Starts("Files=")];

/// The most tests of one file that are named by their numbers.
const NUMBERS_NAMED: usize = 100;

#[derive(Default)]
struct Prove {
    is_open: bool,
    results: Tracker,
    file: String,
    skipped_files: u64,
    /// With `-v` the TAP is echoed.
    is_verbose: bool,
    /// The results of the subtests since the last test at the top level.
    subtests: Counts,
    /// The tests that the file in the closing report ran.
    reported: Option<u64>,
    failed: u64,
    xpassed: u64,
    remarks: Vec<Remark>,
    tests: Option<u64>,
}

impl Reader for Prove {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some((file, outcome)) = file_line(line) {
            (self.is_open, self.file) = (true, file.to_owned());
            if let Some(why) = outcome.strip_prefix("skipped: ") {
                self.skipped_files += 1;
                self.results.add(Item::new(file, Status::Skipped).path(file).detail(why));
            }
        } else if let Some(tests) = totals(line) {
            (self.is_open, self.tests) = (true, Some(tests));
        } else if let Some((tests, result)) = self.tests.zip(result(line)) {
            found.add(mem::take(self).settle(tests, result));
            return Claim::Line;
        } else if let Some((file, tests, failed)) = report_heading(line) {
            (self.is_open, self.file, self.reported) = (true, file.to_owned(), Some(tests));
            self.failed = self.failed.saturating_add(failed);
        } else if !self.is_open {
            return Claim::None;
        } else if let Some(tests) = self.reported {
            self.read_report(line.trim_start(), tests);
        } else {
            self.read_tap(line);
        }
        Claim::Session
    }

    fn is_idle(&self) -> bool {
        !self.is_open
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if self.is_open {
            found.add(mem::take(&mut self.results).abandon(RUNNER.name, None));
        }
    }
}

impl Prove {
    fn read_tap(&mut self, line: &str) {
        let (depth, text) = indented(line);
        let (is_ok, text) = text.strip_prefix("not ").map_or((true, text), |text| (false, text));
        let Some(text) = text.strip_prefix("ok ") else { return };
        let (index, text) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let (title, directive) = text.split_once(" # ").unwrap_or((text, ""));
        let (word, why) = directive.split_once(' ').unwrap_or((directive, ""));
        let status = match (word.to_ascii_lowercase().as_str(), is_ok) {
            ("todo", true) => Status::Xpassed,
            ("todo", false) => Status::Xfailed,
            (word, true) if word.starts_with("skip") => Status::Skipped,
            (_, true) => Status::Passed,
            (_, false) => Status::Failed,
        };
        // A bare `ok`, perhaps with a time after it, is prove's own word on the file.
        if index.is_empty() && !title.starts_with("- ") {
            return;
        }
        if depth > 0 {
            return self.subtests.add(status, 1);
        }
        let subtests = mem::take(&mut self.subtests);
        let is_hollow = status == Status::Passed && subtests.total() > 0 && subtests.decided() == 0;
        let title = title.trim_start().trim_start_matches("- ");
        let item = self.item(if title.is_empty() { index } else { title }, status).detail(why);
        self.results.add(if is_hollow { item.with_status(Status::Skipped) } else { item });
        self.is_verbose = true;
    }

    fn read_report(&mut self, text: &str, tests: u64) {
        let Some((label, value)) = text.split_once(':') else { return };
        let (file, value) = (&self.file, value.trim());
        let remark = match label {
            "Failed test" | "Failed tests" if !self.is_verbose => {
                let ranges = ranges(value).flatten().take(NUMBERS_NAMED);
                return ranges
                    .for_each(|n| self.results.add(self.item(&n.to_string(), Status::Failed)));
            }
            "TODO passed" => {
                let sizes = ranges(value).map(|range| remainder(*range.end(), &[*range.start()]));
                self.xpassed =
                    sizes.fold(self.xpassed, |sum, n| sum.saturating_add(n).saturating_add(1));
                return;
            }
            "Parse errors" if tests == 0 => {
                Remark::Reason(NOT_LOADED.because(format!("prove got no test from {file}")))
            }
            "Parse errors" => Remark::Reason(
                STOPPED_EARLY.because(clip(format!("prove says of {file}: {value}"))),
            ),
            "Non-zero exit status" | "Non-zero wait status" => Remark::Failure(
                RUNNER_FAILED.because(clip(format!("{file} ended with status {value}"))),
            ),
            _ => return,
        };
        if self.remarks.len() < REMEMBERED {
            self.remarks.push(remark);
        }
    }

    fn item(&self, title: &str, status: Status) -> Item {
        Item::new(format!("{}: {title}", self.file), status).path(&self.file)
    }

    fn settle(self, tests: u64, result: &str) -> TestRun {
        let named = self.results.counts();
        let (skipped, xfailed) = (named[Status::Skipped], named[Status::Xfailed]);
        let xpassed = self.xpassed.max(named[Status::Xpassed]);
        let others = [self.failed, skipped - self.skipped_files, xfailed, xpassed];
        let counts = [
            (Status::Passed, remainder(tests, &others)),
            (Status::Failed, self.failed),
            (Status::Skipped, skipped),
            (Status::Xfailed, xfailed),
            (Status::Xpassed, xpassed),
        ];
        let mut test_run =
            TestRun { remarks: self.remarks, ..self.results.settle(RUNNER.name, counts.into()) };
        if result == "FAIL" && test_run.remarks.is_empty() {
            test_run.remarks.push(Remark::Failure(RUNNER_FAILED.because("prove's result is FAIL")));
        } else if result == "PASS" && !self.is_verbose {
            let note = "prove counts a skipped test as passed; add -v to tell them apart";
            test_run.remarks.push(Remark::Note(note.to_owned()));
        }
        test_run
    }
}

/// `t/a.t .... ok` as the file and what follows the dots. `--timer` puts `[12:00:00] ` in front.
#[inline]
fn file_line(line: &str) -> Option<(&str, &str)> {
    let line = if line.starts_with('[') { line.get("[12:00:00] ".len()..)? } else { line };
    let (file, rest) = line.split_at(memchr::memchr(b' ', line.as_bytes())?);
    let (dots, outcome) = rest.strip_prefix(" .")?.split_once(' ')?;
    // Scripts of any kind may give TAP, but other programs print `name ... ok` too.
    let is_test = file.ends_with(".t") || (outcome.is_empty() && file.contains('/'));
    (is_test && is_made_of(dots, b".")).then_some((file, outcome))
}

/// `Files=2, Tests=3,  1 wallclock secs`
fn totals(line: &str) -> Option<u64> {
    Fields::new(line.strip_prefix("Files=")?.split_once(", ")?.1, '=').get("Tests")
}

fn result(line: &str) -> Option<&str> {
    line.strip_prefix("Result: ").filter(|word| matches!(*word, "PASS" | "FAIL" | "NOTESTS"))
}

/// `t/a.t (Wstat: 0 Tests: 3 Failed: 1)` as the file, its tests and its failures.
#[inline]
fn report_heading(line: &str) -> Option<(&str, u64, u64)> {
    let (rest, failed) = line.strip_suffix(')')?.rsplit_once(' ')?;
    let (rest, tests) = rest.strip_suffix(" Failed:")?.rsplit_once(" Tests: ")?;
    let file = rest.split_once(" (Wstat: ")?.0.trim_end();
    Some((file, number(tests)?, number(failed)?))
}

/// `2, 4-6`
fn ranges(text: &str) -> impl Iterator<Item = std::ops::RangeInclusive<u64>> {
    text.split(", ").filter_map(|part| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(number(first)?..=number(last)?)
    })
}
