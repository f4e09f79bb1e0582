//! Maven's Surefire and Failsafe plugins. Each module's run is a session.

use std::mem;

use crate::report::codes::suite::{NO_RESULTS, NOT_LOADED, RUNNER_FAILED, STOPPED_EARLY};
use crate::report::{Item, Status};
use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::scan::{Fields, passed_but};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Emptiness, Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner {
    hint: Some((
        &["mvn", "mvnw"],
        "it wrote nothing to target/surefire-reports: leave out -q, or name the reports with --report",
    )),
    ..Runner::new::<Maven>("maven", CUES)
};

const CUES: &[Cue] = &[
    Starts("[INFO] "),
    Starts("[WARNING] "),
    Starts("[ERROR] "),
    Ends("T E S T S"),
    Starts("Tests run: "),
];

const JVM_ENDED: &str = "the JVM in which maven ran the tests ended early";

#[derive(Default)]
struct Maven {
    run: Run,
    /// With `-T`, modules run side by side.
    running_modules: u64,
    has_closed: bool,
    /// Whether a time comes before each line's level. No cue finds such lines.
    shows_times: bool,
}

#[derive(Default)]
struct Run {
    results: Tracker,
    /// Classes that started, less those that gave their counts.
    unfinished_classes: i64,
    /// The status of the tests in the list that is being printed.
    section: Option<Status>,
}

impl Reader for Maven {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        self.shows_times |= line.ends_with("]  T E S T S") && without_time(line) != line;
        let logged = message(if self.shows_times { without_time(line) } else { line });
        // Before Surefire 2.20 its lines had no level in front.
        let text = logged.unwrap_or(line);
        if text == " T E S T S" {
            self.running_modules += 1;
        } else if let Some(fields) = totals(text) {
            if text.contains("Time elapsed") {
                self.run.unfinished_classes -= 1;
            } else {
                self.close(&fields, found);
            }
        } else if let Some(remark) = logged.and_then(|text| self.complaint(text)) {
            found.remark(remark);
        } else if logged.is_some() {
            self.run.read(text);
        } else if self.running_modules > 0 && ends_a_class(line) {
            self.run.unfinished_classes -= 1;
        }
        if self.running_modules > 0 { Claim::Session } else { Claim::None }
    }

    fn is_idle(&self) -> bool {
        self.running_modules == 0 && !self.shows_times
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if self.running_modules > 0 {
            found.add(mem::take(&mut self.run).results.abandon(RUNNER.name, None));
        }
    }
}

impl Maven {
    fn close(&mut self, fields: &Fields, found: &mut TestRuns) {
        self.running_modules = self.running_modules.saturating_sub(1);
        self.has_closed = true;
        let mut run = mem::take(&mut self.run);
        if self.running_modules > 0 {
            self.run.unfinished_classes = mem::take(&mut run.unfinished_classes);
        }
        found.add(run.settle(fields));
    }

    fn complaint(&self, text: &str) -> Option<Remark> {
        let goal = text.strip_prefix("Failed to execute goal ");
        Some(
            if text.starts_with("The forked VM terminated")
                || text.starts_with("There was a timeout")
            {
                Remark::Reason(STOPPED_EARLY.because(JVM_ENDED))
            } else if text.starts_with("There was an error in the forked process") {
                Remark::Reason(NOT_LOADED.because("maven could not start the tests"))
            } else if goal.is_some_and(|goal| goal.contains(":testCompile ")) {
                Remark::Reason(NOT_LOADED.because("maven could not compile the tests"))
            } else if text == "BUILD FAILURE" && self.has_closed {
                Remark::Failure(RUNNER_FAILED.because("maven reports BUILD FAILURE"))
            } else if text == "Tests are skipped." {
                let reason = NO_RESULTS.because("maven skipped the tests");
                Remark::Clue(reason.help("remove -DskipTests or -Dmaven.test.skip"))
            } else {
                return None;
            },
        )
    }
}

impl Run {
    fn read(&mut self, text: &str) {
        match text.trim_end() {
            "Failures:" => self.section = Some(Status::Failed),
            "Errors:" => self.section = Some(Status::Errored),
            "Flakes:" => self.section = Some(Status::Flaky),
            "" => {}
            _ if self.section.is_some() => self.read_entry(text.trim()),
            _ => {
                // Tests log through the same levels, so a line must look like a class's.
                let class = text.strip_prefix("Running ").filter(|class| !class.contains(' '));
                let is_class = class.is_some_and(|c| c.contains("Test") || c.ends_with("IT"));
                self.unfinished_classes += i64::from(is_class);
            }
        }
    }

    /// `Class.test:4 message`. A test that was tried again has its name, and then a line a try.
    fn read_entry(&mut self, text: &str) {
        if let Some((_, outcome)) = text.strip_prefix("Run ").and_then(|rest| rest.split_once(": "))
        {
            return self.results.explain(outcome.split_once(' ').map_or("", |(_, why)| why));
        }
        let (test, why) = text.split_once(' ').unwrap_or((text, ""));
        if let Some((status, name)) = self.section.zip(test.split(':').next()) {
            self.results.add(Item::new(name, status).detail(why.trim_start_matches("» ")));
        }
    }

    fn settle(self, fields: &Fields) -> TestRun {
        let others = [
            (Status::Failed, fields.sum(&["Failures"])),
            (Status::Errored, fields.sum(&["Errors"])),
            (Status::Skipped, fields.sum(&["Skipped"])),
            (Status::Flaky, fields.sum(&["Flakes"])),
        ];
        let counts = passed_but(fields.sum(&["Tests run"]), others);
        let mut test_run = self.results.settle(RUNNER.name, counts);
        // A filter leaves most modules of a build with no tests.
        test_run.emptiness = Emptiness::Pooled("maven");
        if self.unfinished_classes > 0 {
            test_run.raise(STOPPED_EARLY.because(JVM_ENDED));
        }
        test_run
    }
}

/// What follows `[INFO] `.
#[inline]
fn message(line: &str) -> Option<&str> {
    let rest = line.strip_prefix('[')?;
    ["INFO] ", "WARNING] ", "ERROR] "].iter().find_map(|level| rest.strip_prefix(level))
}

/// Without the `7930 `, `10:15:02,117 ` or `[10:15:02] ` of the logger's `showDateTime`.
fn without_time(line: &str) -> &str {
    let is_time = |text: &str| text.chars().all(|c| c.is_ascii_digit() || "[]:.,-+ TZ".contains(c));
    let level =
        line.find(" [").filter(|at| is_time(&line[..*at]) && line.starts_with(|c| c != ' '));
    level.map_or(line, |at| &line[at + 1..])
}

/// A class's counts, after output of a test that lacks a newline.
fn ends_a_class(line: &str) -> bool {
    line.split_once("] Tests run: ").is_some_and(|(_, rest)| rest.contains("Time elapsed"))
}

/// `Tests run: 5, Failures: 0, Errors: 0, Skipped: 3`
#[inline]
fn totals(text: &str) -> Option<Fields<'_>> {
    let fields = text.starts_with("Tests run: ").then(|| Fields::new(text, ':'))?;
    fields.get("Errors").and(fields.get("Skipped")).map(|_| fields)
}
