//! Python's `unittest`, which is also behind Django's test command. It has no opening line.

use std::mem;

use crate::command::CommandLine;
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, MadeOf, Starts};
use crate::results::reader::scan::{Fields, between, count_of, is_made_of, remainder};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, REMEMBERED, Reader, Runner};
use crate::results::{TestRun, TestRuns};

pub static RUNNER: Runner =
    Runner { command: &["unittest"], ..Runner::new::<Unittest>("unittest", CUES) };

const CUES: &[Cue] = &[
    Starts("Ran "),
    Starts("====="),
    Starts("Doctest: "),
    Starts("test"),
    Starts("setUp"),
    Starts("tearDown"),
    Starts("runTest"),
    MadeOf(MARKS),
];

const RULE_WIDTH: usize = 70;
const MARKS: &[u8] = b".sxuEF";

#[derive(Default)]
struct Unittest {
    /// The command line names it, so marks with nothing after them are from a run that died.
    is_expected: bool,
    is_open: bool,
    results: Tracker,
    /// A test that has been named, and whose result is still to come.
    running: Option<String>,
    last_started: String,
    /// Tests that `-v` showed to start and not to be skipped.
    started: u64,
    /// The last line of progress marks, and whether a rule followed it at once.
    marks: Option<(Counts, bool)>,
    /// Failures of `setUpClass` and the like, which are not among the tests run.
    fixture_failures: u64,
    has_described_failure: bool,
    /// Between a failure's name and the rule below it, where its docstring stands.
    is_in_heading: bool,
    unloaded: Vec<String>,
    stage: Stage,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Running,
    AfterDoubleRule,
    Traceback,
    /// After `Ran N tests`, and before the verdict.
    Ran(u64),
}

impl Reader for Unittest {
    fn prepare(&mut self, invocation: &CommandLine) {
        self.is_expected = invocation.starts("unittest");
    }

    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Stage::Ran(ran) = self.stage {
            if line.is_empty() {
                return Claim::Session;
            }
            self.stage = Stage::Running;
            if let Some(outcomes) = verdict(line) {
                return self.close(ran, &outcomes, found);
            }
        }
        if let Some(ran) = ran(line) {
            (self.stage, self.is_open) = (Stage::Ran(ran), true);
        } else if line.len() == RULE_WIDTH && is_made_of(line, b"=-") {
            self.marks.iter_mut().for_each(|(_, is_final)| *is_final = true);
            self.is_in_heading = false;
            if line.starts_with('=') {
                self.stage = Stage::AfterDoubleRule;
            }
        } else if self.stage == Stage::Running {
            self.read_progress(line);
        } else {
            self.read_failure(line);
        }
        if self.is_open { Claim::Session } else { Claim::None }
    }

    fn is_idle(&self) -> bool {
        !self.is_open
            && self.stage == Stage::Running
            && self.marks.is_none()
            && self.running.is_none()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if self.is_open || (self.is_expected && self.marks.is_some()) {
            found.add(mem::take(&mut self.results).abandon(RUNNER.name, None));
        }
    }
}

impl Unittest {
    fn read_progress(&mut self, line: &str) {
        if is_made_of(line, MARKS) {
            self.marks = Some((line.bytes().map(|mark| (status_of(mark), 1)).collect(), false));
            return;
        }
        self.marks = None;
        let mut rest = line;
        if let Some((name, _)) = line.strip_prefix("Doctest: ").and_then(|l| l.split_once(" ... "))
        {
            self.running = Some(name.to_owned());
        }
        // After a run that died, the next one's first name follows on the same line.
        while let Some((name, after)) = heading(rest) {
            if self.last_started != name {
                self.started += u64::from(!is_fixture(&name));
                self.last_started.clone_from(&name);
            }
            self.running = Some(name);
            let Some(after) = after.strip_prefix(" ... ") else { return };
            (rest, self.is_open) = (after, true);
        }
        if self.running.is_none() {
            return;
        }
        // A docstring has a line of its own, and the result follows that.
        let outcome = rest.rsplit_once(" ... ").filter(|_| !rest.starts_with("skipped "));
        self.is_open |= outcome.is_some();
        if !self.is_open {
            (self.running, self.started) = (None, 0);
            return;
        }
        let (status, detail) = match outcome.map_or(rest, |(_, outcome)| outcome) {
            "ok" => (Status::Passed, ""),
            "expected failure" => (Status::Xfailed, ""),
            "FAIL" | "unexpected success" => (Status::Failed, ""),
            "ERROR" => (Status::Errored, ""),
            other => match other.strip_prefix("skipped ") {
                Some(why) => (Status::Skipped, why.trim_matches(['\'', '"'])),
                None => return,
            },
        };
        let Some(name) = self.running.take() else { return };
        if status == Status::Skipped && !is_fixture(&name) {
            self.started = self.started.saturating_sub(1);
        }
        if !status.is_failure() || !(is_fixture(&name) || name.contains("_FailedTest")) {
            self.results.restate(Item::new(name, status).detail(detail));
        }
    }

    fn read_failure(&mut self, line: &str) {
        if self.stage == Stage::Traceback {
            if let Some(place) = frame(line, self.results.current()) {
                self.results.locate(place);
            } else if !(std::mem::take(&mut self.is_in_heading)
                || line.starts_with([' ', '\t'])
                || line.starts_with("Traceback"))
            {
                self.results.explain(line);
            }
            return;
        }
        let Some((status, name)) = failure_heading(line) else {
            self.stage = if self.is_open { Stage::Traceback } else { Stage::Running };
            return self.results.move_on();
        };
        (self.stage, self.is_open, self.has_described_failure) = (Stage::Traceback, true, true);
        self.is_in_heading = true;
        match name.split_once("_FailedTest.") {
            Some((_, module)) if self.unloaded.len() < REMEMBERED => {
                self.unloaded.push(module.to_owned());
                self.results.move_on();
            }
            _ => {
                self.fixture_failures += u64::from(is_fixture(&name));
                self.results.restate(Item::new(name, status));
            }
        }
    }

    fn close(&mut self, ran: u64, outcomes: &Fields, found: &mut TestRuns) -> Claim {
        let failed = outcomes.sum(&["failures", "unexpected successes"]);
        let errored = outcomes.sum(&["errors"]);
        let (named, is_ok) = (self.results.counts().clone(), failed == 0 && errored == 0);
        if self.started > ran || (is_ok && self.has_described_failure) {
            // A test's own output, or the next run after this one died. Only the end can tell.
            self.started = self.started.saturating_sub(ran).max(1);
            return Claim::Session;
        }
        let run = mem::take(self);
        self.is_expected = run.is_expected;
        let marks = run.marks.filter(|(_, is_final)| *is_final).unwrap_or_default().0;
        let seen = |status| named[status].max(marks[status]);
        let unloaded = run.unloaded.len() as u64;
        // Each failed subtest is counted in the summary, so the names are the better count.
        let (failed, errored) = match run.has_described_failure {
            false => (failed, errored),
            true => (named[Status::Failed], named[Status::Errored]),
        };
        let skipped = outcomes.sum(&["skipped", "SKIP", "skips"]).max(seen(Status::Skipped));
        let xfailed =
            outcomes.sum(&["expected failures", "expectedFailures"]).max(seen(Status::Xfailed));
        // A skipped class or subtest is not among the tests run, so passes that were seen win.
        let with_fixtures = ran.saturating_add(run.fixture_failures);
        let passed = remainder(with_fixtures, &[failed, errored, unloaded, skipped, xfailed])
            .max(seen(Status::Passed).min(ran));
        let counts = [
            (Status::Passed, passed),
            (Status::Failed, failed),
            (Status::Errored, errored),
            (Status::Skipped, skipped),
            (Status::Xfailed, xfailed),
        ];
        let mut test_run =
            TestRun { no_tests_exit: Some(5), ..run.results.settle(RUNNER.name, counts.into()) };
        run.unloaded.iter().for_each(|module| test_run.not_loaded(module));
        if marks[Status::Passed] > ran {
            // The dots of a run that died are still on the line.
            test_run.stopped_early(None);
        }
        found.add(test_run);
        Claim::Line
    }
}

fn status_of(mark: u8) -> Status {
    match mark {
        b'.' => Status::Passed,
        b's' => Status::Skipped,
        b'x' => Status::Xfailed,
        _ => Status::Failed,
    }
}

/// `Ran 4 tests in 0.001s`
fn ran(line: &str) -> Option<u64> {
    let (tests, seconds) = between(line, "Ran ", "s")?.split_once(" in ")?;
    count_of(tests, "test").filter(|_| seconds.parse::<f64>().is_ok())
}

/// `OK`, or `FAILED (failures=1, skipped=2)`. `PASSED` is Twisted's word.
fn verdict(line: &str) -> Option<Fields<'_>> {
    let (word, outcomes) =
        line.strip_suffix(')').map_or(Some((line, "")), |l| l.split_once(" ("))?;
    let is_verdict = matches!(word, "OK" | "NO TESTS RAN" | "PASSED")
        || (word == "FAILED" && !outcomes.is_empty());
    is_verdict.then(|| Fields::new(outcomes, '='))
}

/// `test_a (module.Class.test_a)` as that full name, and what follows it.
#[inline]
fn heading(text: &str) -> Option<(String, &str)> {
    if !["test", "setUp", "tearDown", "runTest"].iter().any(|start| text.starts_with(start)) {
        return None;
    }
    full_name(text).filter(|(_, rest)| rest.is_empty() || rest.starts_with(" ... "))
}

fn full_name(text: &str) -> Option<(String, &str)> {
    let (method, rest) = text.split_once(' ')?;
    let (owner, rest) = rest.strip_prefix('(')?.split_once(')')?;
    if owner.contains(' ') {
        return None;
    }
    // Before Python 3.11 the brackets held only the class.
    let is_whole = owner.strip_suffix(method).is_some_and(|class| class.ends_with('.'));
    Some((if is_whole { owner.to_owned() } else { format!("{owner}.{method}") }, rest))
}

fn failure_heading(line: &str) -> Option<(Status, String)> {
    let (word, test) = line.split_once(": ")?;
    let status = match word {
        "FAIL" | "UNEXPECTED SUCCESS" => Status::Failed,
        "ERROR" => Status::Errored,
        _ => return None,
    };
    Some((status, full_name(test)?.0))
}

fn is_fixture(name: &str) -> bool {
    [".setUpClass", ".tearDownClass", ".setUpModule", ".tearDownModule"]
        .iter()
        .any(|method| name.ends_with(method))
}

/// `  File "a.py", line 4, in test_a`, if that is the test itself.
fn frame<'a>(line: &'a str, test: Option<&Item>) -> Option<(&'a str, u32)> {
    let (path, rest) = line.strip_prefix("  File \"")?.split_once("\", line ")?;
    let (number, function) = rest.split_once(", in ")?;
    test?.name.ends_with(function).then_some((path, number.parse().ok()?))
}
