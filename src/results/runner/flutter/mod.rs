//! `flutter test` and `dart test`: the compact and expanded reporters, which put the counts so far
//! before each line, and the one that they pick in GitHub Actions.

use std::mem;

use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, AfterNumber, Starts};
use crate::results::reader::scan::{Fields, number};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, REMEMBERED, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns};

pub static RUNNER: Runner =
    Runner { command: &["flutter", "test"], ..Runner::new::<Flutter>("flutter", CUES) };

const CUES: &[Cue] = &[
    AfterNumber(":"),
    Starts("+"),
    Starts("✅ "),
    Starts("❎ "),
    Starts("❌ "),
    Starts("::"),
    Starts("🎉 "),
    Starts("No tests "),
];

const FAILED: &str = "Some tests failed.";
const ENDINGS: [&str; 4] =
    ["All tests passed!", "All other tests passed!", "All tests skipped.", FAILED];

#[derive(Default)]
struct Flutter {
    /// The counts on the last line of progress.
    progress: Option<Counts>,
    /// Progress shows the oldest test that still runs, so it names only failures for certain.
    results: Tracker,
    unloaded: Vec<String>,
}

impl Reader for Flutter {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some((counts, message)) = progress(line) {
            if ENDINGS.contains(&message) {
                found.add(mem::take(self).settle(counts, message == FAILED));
                return Claim::Line;
            }
            // The counts of one run never fall.
            if self.progress.as_ref().is_some_and(|before| before.total() > counts.total()) {
                self.finish(found);
            }
            self.progress = Some(counts);
            self.results.move_on();
            message.strip_suffix(" [E]").into_iter().for_each(|name| self.fail(name));
        } else if let Some(counts) = actions_summary(line) {
            found.add(mem::take(self).settle(counts, line.starts_with("::error::")));
            return Claim::Line;
        } else if matches!(line.trim_end(), "No tests ran." | "No tests were found.") {
            let mut test_run = mem::take(self).settle(Counts::default(), false);
            test_run.no_tests_exit = Some(79);
            found.add(test_run);
            return Claim::Line;
        } else if self.progress.is_some() {
            self.results.explain(line);
        } else {
            self.read_actions_result(line.strip_prefix("::group::").unwrap_or(line));
            return Claim::None;
        }
        Claim::Session
    }

    fn is_idle(&self) -> bool {
        self.progress.is_none()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if let Some(counts) = self.progress.take() {
            let mut test_run = mem::take(self).settle(counts, false);
            test_run.stopped_early(None);
            found.add(test_run);
        }
    }
}

impl Flutter {
    /// Any script may print these marks, so they only name what a summary counts.
    fn read_actions_result(&mut self, text: &str) {
        match text.split_once(' ') {
            Some(("✅", name)) if name != "Passing tests" && !name.ends_with("All)") => {
                self.results.add(Item::new(name, Status::Passed));
            }
            Some(("❎", name)) => {
                self.results.add(Item::new(name.trim_end_matches(" (skipped)"), Status::Skipped));
            }
            Some(("❌", name)) => {
                name.strip_suffix(" (failed)").into_iter().for_each(|n| self.fail(n))
            }
            _ => {}
        }
    }

    fn fail(&mut self, name: &str) {
        match name.strip_prefix("loading ").filter(|file| file.ends_with(".dart")) {
            Some(file) if self.unloaded.iter().any(|known| known == file) => {}
            Some(file) if self.unloaded.len() < REMEMBERED => self.unloaded.push(file.to_owned()),
            _ => self.results.restate(Item::new(name, Status::Failed)),
        }
    }

    /// A file that cannot be loaded counts as a failed test.
    fn settle(self, mut counts: Counts, has_failed: bool) -> TestRun {
        counts.subtract(Status::Failed, self.unloaded.len() as u64);
        let mut test_run = self.results.settle(RUNNER.name, counts);
        self.unloaded.iter().for_each(|file| test_run.not_loaded(file));
        if has_failed {
            let reason = RUNNER_FAILED.because("flutter reports that some tests failed");
            test_run.remarks.push(Remark::Failure(reason));
        }
        test_run
    }
}

/// `00:01 +4 ~1 -2: message`. The reporter that shows only failures leaves out the time.
fn progress(line: &str) -> Option<(Counts, &str)> {
    let (head, message) = line.split_once(": ")?;
    let message = message.trim_end();
    let (time, marks) = head.split_at(head.find('+')?);
    let is_timed = time.strip_suffix(' ').and_then(|time| time.split_once(':'));
    let is_timed = is_timed.is_some_and(|(m, s)| number(m).and(number(s)).is_some());
    let is_result = ENDINGS.contains(&message) || message.ends_with(" [E]");
    let count = |mark: &str| {
        let status = match mark.chars().next()? {
            '+' => Status::Passed,
            '~' => Status::Skipped,
            '-' => Status::Failed,
            _ => return None,
        };
        // `+0100` after a time is a time zone.
        let digits = Some(&mark[1..]).filter(|digits| *digits == "0" || !digits.starts_with('0'));
        Some((status, number(digits?)?))
    };
    let counts = marks.split(' ').map(count).collect::<Option<_>>()?;
    (is_timed || (time.is_empty() && is_result)).then_some((counts, message))
}

/// `🎉 2 tests passed, 1 skipped.` or `::error::2 tests passed, 1 failed.`
fn actions_summary(line: &str) -> Option<Counts> {
    let text = line.strip_prefix("🎉 ").or_else(|| line.strip_prefix("::error::"))?;
    let fields = Fields::counted(text.strip_suffix('.')?, ", ")?;
    let counts = [
        (Status::Passed, fields.get("tests passed").or(fields.get("test passed"))?),
        (Status::Failed, fields.sum(&["failed"])),
        (Status::Skipped, fields.sum(&["skipped"])),
    ];
    Some(counts.into())
}
