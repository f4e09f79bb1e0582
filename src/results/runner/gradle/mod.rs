//! Gradle's `Test` tasks. Unless `testLogging` asks for more, only failures are shown.

use std::collections::BTreeMap;

use crate::report::codes::suite::{NO_RESULTS, NOT_LOADED, RUNNER_FAILED, STOPPED_EARLY};
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, AfterNumber, Starts};
use crate::results::reader::scan::{Fields, passed_but, place, remainder};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, REMEMBERED, Reader, Runner};
use crate::results::{Emptiness, Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner {
    hint: Some((&["gradle", "gradlew"], REPORTS)),
    ..Runner::new::<Gradle>("gradle", CUES)
};

const CUES: &[Cue] = &[Starts("> Task :"), AfterNumber(" test")];

const REPORTS: &str =
    "have it write its XML reports to build/test-results, or name their place with --report";
const RERUN: &str = "add --rerun after the task";

#[derive(Default)]
struct Gradle {
    /// Set from a build's first task to its end.
    build: Option<Build>,
}

#[derive(Default)]
struct Build {
    results: Tracker,
    /// The totals of the tasks with failures. They come on standard error, so under any heading.
    stated: Counts,
    task: String,
    /// The results that were named under each task's heading.
    named: BTreeMap<String, Named>,
    /// The tasks named `test`.
    test_tasks: BTreeMap<String, Shown>,
    failed_task: Option<String>,
    is_after_event: bool,
}

#[derive(Default)]
struct Named {
    counts: Counts,
    has_failed: bool,
    is_before_totals: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Nothing,
    UpToDate,
    Passes,
}

impl Reader for Gradle {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some(heading) = line.strip_prefix("> Task :") {
            self.build.get_or_insert_default().begin_task(heading, found);
        } else if let Some(totals) = totals(line) {
            match &mut self.build {
                Some(build) => build.complete(&totals),
                // The other stream has the tests that `testLogging` names.
                None => {
                    found.expect_echo(RUNNER.name, &totals);
                    found.add(Tracker::default().settle(RUNNER.name, totals));
                }
            }
        } else if let Some(build) = self.build.take_if(|_| is_end(line)) {
            build.close(found);
        } else {
            return self.build.as_mut().map_or(Claim::None, |build| build.read(line));
        }
        Claim::Line
    }

    fn is_idle(&self) -> bool {
        self.build.is_none()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        match self.build.take() {
            Some(build) if build.results.is_empty() => build.close(found),
            Some(build) => found.add(build.results.abandon(RUNNER.name, None)),
            None => {}
        }
    }
}

impl Build {
    /// `app:test UP-TO-DATE`. In a parallel build a task's heading is repeated.
    fn begin_task(&mut self, heading: &str, found: &mut TestRuns) {
        let (task, outcome) = heading.split_once(' ').unwrap_or((heading, ""));
        let name = task.rsplit(':').next().unwrap_or(task);
        task.clone_into(&mut self.task);
        if let Some(named) = self.named.get_mut(task) {
            named.has_failed |= outcome == "FAILED";
        }
        if outcome == "FAILED" && name.starts_with("compile") && name.contains("Test") {
            let reason =
                NOT_LOADED.because(format!("gradle could not compile the tests in :{task}"));
            found.remark(Remark::Reason(reason));
        } else if outcome == "FAILED" {
            self.failed_task = Some(task.to_owned());
        }
        let shown = match outcome {
            "" => Shown::Nothing,
            "UP-TO-DATE" | "FROM-CACHE" => Shown::UpToDate,
            _ => return,
        };
        if name == "test" && self.test_tasks.len() < REMEMBERED {
            self.test_tasks.entry(task.to_owned()).or_insert(shown);
        }
    }

    /// `Class > test() PASSED`. What a test threw or printed is indented under it.
    fn read(&mut self, line: &str) -> Claim {
        if self.is_after_event && line.starts_with("    ") {
            if let Some((_, at)) = line.rsplit_once(" at ").filter(|(_, at)| place(at).is_some()) {
                self.results
                    .explain(line.strip_suffix(at).unwrap_or(line).trim_end_matches(" at "));
            }
            return Claim::Session;
        }
        let event = line.rsplit_once(' ').filter(|(name, _)| name.contains(" > "));
        let status = match event.map(|(_, word)| word) {
            Some("PASSED") => Some(Status::Passed),
            Some("FAILED") => Some(Status::Failed),
            Some("SKIPPED") => Some(Status::Skipped),
            Some("STANDARD_OUT" | "STANDARD_ERROR") => None,
            _ => {
                self.is_after_event = false;
                return Claim::None;
            }
        };
        self.results.move_on();
        if let Some(((name, _), status)) = event.zip(status) {
            self.results.add(Item::new(name, status));
            if self.named.len() < REMEMBERED {
                let named = self.named.entry(self.task.clone()).or_default();
                named.counts.add(status, 1);
                named.has_failed |= status == Status::Failed;
            }
            if let Some(shown) =
                self.test_tasks.get_mut(&self.task).filter(|_| status == Status::Passed)
            {
                *shown = Shown::Passes;
            }
        }
        self.is_after_event = true;
        Claim::Session
    }

    fn complete(&mut self, totals: &Counts) {
        self.stated.add_all(totals);
        if let Some(named) = self.named.get_mut(&self.task) {
            named.is_before_totals = true;
        }
    }

    /// What the totals count, and no line names. Their place counts only if no task is seen to fail.
    fn unnamed(&self) -> Counts {
        let mut named = Counts::default();
        let is_known = self.named.values().any(|it| it.has_failed);
        let is_stated = |it: &&Named| if is_known { it.has_failed } else { it.is_before_totals };
        self.named.values().filter(is_stated).for_each(|it| named.add_all(&it.counts));
        self.stated.iter().map(|(status, n)| (status, remainder(n, &[named[status]]))).collect()
    }

    fn close(self, found: &mut TestRuns) {
        let mut counts = self.unnamed();
        counts.add_all(self.results.counts());
        // A failure is an answer, however many passes went uncounted.
        let silent = self.test_tasks.iter().find(|(_, shown)| **shown != Shown::Passes);
        if let Some((task, shown)) = silent.filter(|_| counts.failures() == 0) {
            let (what, help) = match shown {
                Shown::UpToDate => ("did not run the tests of", RERUN),
                _ => ("showed no passing test for", REPORTS),
            };
            found.remark(Remark::Uncounted(
                NO_RESULTS.because(format!("gradle {what} :{task}")).help(help),
            ));
        }
        // Its reports may come from the cache, or be missing among those of other tasks.
        if let Some((task, _)) = self.test_tasks.iter().find(|(_, it)| **it == Shown::UpToDate) {
            let message = format!("gradle took the result of :{task} from an earlier build");
            found.remark(Remark::Replayed { message, help: RERUN });
        }
        if counts.total() == 0 {
            return;
        }
        // Skips alone say nothing where passes are not logged.
        let mut test_run =
            TestRun { emptiness: Emptiness::Normal, ..self.results.settle(RUNNER.name, counts) };
        if let Some(task) = self.failed_task {
            let is_test = task.ends_with("test") || task.ends_with("Test");
            let message = format!("gradle's task :{task} failed, and no test did");
            if is_test && test_run.tally.counts().failures() == 0 {
                test_run.raise(STOPPED_EARLY.because(message));
            } else {
                test_run.remarks.push(Remark::Failure(RUNNER_FAILED.because(message)));
            }
        }
        found.add(test_run);
    }
}

/// `7 tests completed, 2 failed, 2 skipped`
#[inline]
fn totals(line: &str) -> Option<Counts> {
    if !line.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let fields = Fields::counted(line, ", ")?;
    let tests = fields.get("tests completed").or_else(|| fields.get("test completed"))?;
    let (failed, skipped) = (fields.get("failed").filter(|n| *n > 0)?, fields.sum(&["skipped"]));
    Some(passed_but(tests, [(Status::Failed, failed), (Status::Skipped, skipped)]))
}

/// `BUILD FAILED` goes to standard error, which leaves only `2 actionable tasks` here.
fn is_end(line: &str) -> bool {
    line.starts_with("BUILD SUCCESSFUL")
        || line.starts_with("BUILD FAILED")
        || line.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(" actionable task")
}
