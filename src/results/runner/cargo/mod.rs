//! `cargo test`, and any other binary with libtest's output. Each target is a session.

use crate::report::codes::suite::{DRY_RUN, NOT_LOADED, RUNNER_FAILED, STOPPED_EARLY};
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::nesting::{Nest, Session};
use crate::results::reader::scan::{PlainLines, between, count_of, counted_label, split_at};
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Emptiness, Remark, TestRun, TestRuns};

pub static RUNNER: Runner =
    Runner { command: &["cargo", "test"], ..Runner::new::<Cargo>("cargo", CUES) };

const CUES: &[Cue] =
    &[Starts("running "), Starts("test result: "), Starts("Executable "), Starts("error: ")];

const PASS: &str = " ... ok";

#[derive(Default)]
struct Cargo {
    targets: Nest<Target>,
}

struct Target {
    test_run: TestRun,
    planned: u64,
    /// A test whose own output came between its name and its result.
    running: Option<String>,
    /// The result that its last line seems to end in, if its output lacks a newline.
    likely_result: Option<&'static str>,
    /// After `failures:` or `successes:`, captured output is echoed and no result is new.
    is_recapping: bool,
    /// A summary that did not add up to the plan. It may be a test's output.
    odd_summary: Option<Counts>,
}

impl Reader for Cargo {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some(rest) = line.strip_prefix("test ") {
            match rest.strip_prefix("result: ").and_then(summary) {
                Some(counts) => self.close(counts, found),
                None => match self.targets.innermost() {
                    Some(target) => target.read_result(rest),
                    None => return Claim::None,
                },
            }
        } else if let Some(planned) =
            line.strip_prefix("running ").and_then(|rest| count_of(rest, "test"))
        {
            self.targets.open(Target::new(open_test_run(found), planned), found);
        } else if let Some(target) = self.targets.innermost() {
            target.read_other(line);
        } else if let Some(remark) = build_message(line) {
            found.remark(remark);
        } else {
            return Claim::None;
        }
        self.targets.claim()
    }

    fn skim(&mut self, lines: &[u8]) -> usize {
        let is_plain = |target: &&mut Target| !target.is_recapping && target.running.is_none();
        let Some(target) = self.targets.innermost().filter(is_plain) else { return 0 };
        let passes = PlainLines::leading(lines, |line| {
            let rest = line.strip_prefix(b"test ").filter(|rest| !rest.starts_with(b"result: "));
            rest.is_some_and(|rest| rest.ends_with(PASS.as_bytes()))
        });
        let names = passes.iter().filter_map(|line| between(line, "test ", PASS));
        target.test_run.tally.add_many(Status::Passed, passes.count, names.map(item));
        passes.bytes.len()
    }

    fn is_idle(&self) -> bool {
        !self.targets.is_open()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        self.targets.finish(found);
    }
}

impl Cargo {
    fn close(&mut self, counts: Counts, found: &mut TestRuns) {
        let fits = |target: &Target| target.planned == counts.total();
        if self.targets.close(fits, |target| target.settle(counts.clone()), found) {
            return;
        }
        match self.targets.innermost() {
            Some(target) => target.odd_summary = Some(counts),
            // The opening was cut away, as by `tail`.
            None => found.add(Target::new(open_test_run(found), 0).settle(counts)),
        }
    }
}

fn open_test_run(found: &TestRuns) -> TestRun {
    TestRun { emptiness: Emptiness::Pooled("cargo"), ..found.open(RUNNER.name) }
}

impl Target {
    fn new(test_run: TestRun, planned: u64) -> Self {
        Self {
            test_run,
            planned,
            running: None,
            likely_result: None,
            is_recapping: false,
            odd_summary: None,
        }
    }

    fn read_result(&mut self, rest: &str) {
        let pass = rest.strip_suffix(PASS).map(|name| (name, "ok"));
        if !self.is_recapping
            && let Some((name, outcome)) = pass.or_else(|| split_at_dots(rest))
        {
            self.end_running();
            if !self.record(name, outcome) {
                (self.running, self.likely_result) = (Some(name.to_owned()), result_in(outcome));
            }
        }
    }

    fn read_other(&mut self, line: &str) {
        if self.is_recapping || line.is_empty() {
            return;
        }
        let is_between_tests = self.running.is_none() || self.likely_result.is_some();
        if matches!(line, "failures:" | "successes:") && is_between_tests {
            self.end_running();
            self.is_recapping = true;
        } else if let Some(name) = line.strip_suffix(" --- FAILED") {
            // The only name that `--quiet` gives.
            self.record(name, "FAILED");
        } else if self.running.is_some() {
            self.likely_result = result_in(line);
            if self.likely_result == Some(line) {
                self.end_running();
            }
        } else if let Some(rest) = after_output(line) {
            self.read_result(rest);
        }
    }

    /// What comes now shows that the running test's last line was its last.
    #[cold]
    fn end_running(&mut self) {
        if let Some((name, result)) = self.running.take().zip(self.likely_result.take()) {
            self.record(&name, result);
        }
    }

    fn record(&mut self, name: &str, outcome: &str) -> bool {
        let (status, detail) = match split_at(outcome, ", ").unwrap_or((outcome, "")) {
            ("ignored", why) => (Status::Skipped, why),
            _ if outcome == "ok"
                || outcome.starts_with("ok <")
                || outcome.starts_with("bench:") =>
            {
                (Status::Passed, "")
            }
            _ if outcome.starts_with("FAILED") => (Status::Failed, ""),
            _ => return false,
        };
        self.test_run.tally.add_with(status, || item(name).detail(detail));
        true
    }

    fn settle(mut self, counts: Counts) -> TestRun {
        self.end_running();
        self.test_run.tally.settle(counts);
        self.test_run
    }
}

impl Session for Target {
    fn abandon(mut self) -> TestRun {
        match (self.odd_summary, self.running) {
            (Some(counts), _) if self.test_run.tally.counts().total() <= counts.total() => {
                // `--fail-fast` ends a target on purpose.
                let is_deliberate = counts.failures() > 0 && counts.total() < self.planned;
                self.test_run.tally.settle(counts);
                if !is_deliberate {
                    self.test_run.expect_total(self.planned);
                }
            }
            (_, Some(name)) => {
                let (seen, planned) = (self.test_run.tally.counts().total(), self.planned);
                let message =
                    format!("cargo test stopped in `{name}`, after {seen} of {planned} tests");
                self.test_run.raise(STOPPED_EARLY.because(message));
                self.test_run.tally.add(item(&name).with_status(Status::Unfinished));
            }
            _ => self.test_run.stopped_early(Some(self.planned)),
        }
        self.test_run
    }
}

fn result_in(output: &str) -> Option<&'static str> {
    ["ok", "FAILED"].into_iter().find(|result| output.ends_with(result))
}

/// What follows `test `, where a test on another thread has left its line open.
fn after_output(line: &str) -> Option<&str> {
    let (before, _) = line.rsplit_once(" ... ")?;
    let (output, name) = before.rsplit_once("test ")?;
    (!name.contains(' ') && !output.trim().is_empty()).then(|| &line[before.len() - name.len()..])
}

fn split_at_dots(rest: &str) -> Option<(&str, &str)> {
    let mut dots = memchr::memchr_iter(b'.', rest.as_bytes());
    let at = dots.find(|at| *at > 0 && rest.as_bytes()[at - 1..].starts_with(b" ... "))?;
    Some((&rest[..at - 1], &rest[at + 4..]))
}

/// A doctest is named `src/lib.rs - item (line 3)`.
fn item(name: &str) -> Item {
    if memchr::memchr(b' ', name.as_bytes()).is_none() {
        return Item::new(name, Status::Passed);
    }
    let name = name.trim_end().trim_end_matches(" - should panic");
    let item = Item::new(name, Status::Passed);
    match name.rsplit_once("(line ").zip(name.split_once(" - ")) {
        Some(((_, line), (path, _))) => {
            item.path(path).line(line.split(')').next().and_then(|line| line.parse().ok()))
        }
        None => item,
    }
}

/// `ok. 2 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.30s`
fn summary(text: &str) -> Option<Counts> {
    let text = text.strip_prefix("ok. ").or_else(|| text.strip_prefix("FAILED. "))?;
    let mut parts = text.split("; ").map(counted_label);
    let mut next =
        |wanted| parts.next()?.filter(|(_, label)| *label == wanted).map(|(count, _)| count);
    Some(Counts::from([
        (Status::Passed, next("passed")?),
        (Status::Failed, next("failed")?),
        (Status::Skipped, next("ignored")?),
        (Status::Passed, next("measured")?),
    ]))
}

/// What cargo itself says on standard error.
fn build_message(line: &str) -> Option<Remark> {
    if line.starts_with("  Executable ") && line.ends_with(')') {
        let reason =
            DRY_RUN.because("cargo built the tests and did not run them").help("remove --no-run");
        return Some(Remark::Unbuilt { reason, unless_pool: Some(RUNNER.name) });
    }
    // `Running tests/cart.rs (target/debug/deps/cart-HASH)`, or under `-v` the program alone.
    if let Some(rest) = line.strip_prefix("     Running ") {
        let path =
            rest.strip_prefix('`').map_or(rest.rsplit(" (").next(), |it| it.split(' ').next());
        let (program, _) = path?.rsplit_once("/deps/")?.1.rsplit_once('-')?;
        return Some(Remark::Program(program.to_owned()));
    }
    let error = line.strip_prefix("error: ")?;
    if let Some(rest) = error.strip_prefix("could not compile ") {
        let target = rest.split(" due to").next().unwrap_or(rest);
        let reason = NOT_LOADED.because(format!("cargo could not compile {target}"));
        let has_tests = target.ends_with(" test)") || target.contains("(test \"");
        // Beside tests that ran, another target's error is a later step, or a test's own output.
        return Some(Remark::Unbuilt { reason, unless_pool: (!has_tests).then_some(RUNNER.name) });
    }
    let rerun = between(error.trim_start_matches("doc"), "test failed, to rerun pass `", "`")?;
    Some(Remark::Failure(RUNNER_FAILED.because(format!("the cargo test target `{rerun}` failed"))))
}
