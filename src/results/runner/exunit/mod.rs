//! Elixir's ExUnit, as `mix test` runs it. Each application of an umbrella project is a session.

use std::mem;

use crate::report::codes::suite::{NOT_LOADED, RUNNER_FAILED};
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, AfterNumber, Ends, Starts};
use crate::results::reader::scan::{
    between, counted_labels, is_duration, number, numbered, passed_but, place, remainder,
};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Emptiness, Remark, TestRun, TestRuns};

pub static RUNNER: Runner =
    Runner { command: &["mix", "test"], ..Runner::new::<ExUnit>("exunit", CUES) };

const CUES: &[Cue] = &[
    Starts(OPENING),
    Starts("Excluding tags: ["),
    Starts("Including tags: ["),
    Starts("Finished in "),
    Starts("== Compilation error in file "),
    Starts(NO_TESTS),
    Ends(".exs]"),
    AfterNumber(") "),
    AfterNumber(" doctest"),
    AfterNumber(" propert"),
];

/// Since Elixir 1.17. Before that a plain run has no opening line.
const OPENING: &str = "Running ExUnit with seed: ";
const NO_TESTS: &str = "There are no tests to run";

#[derive(Default)]
struct ExUnit {
    is_open: bool,
    /// Past `Finished in`, so the summary comes next.
    has_finished: bool,
    /// The module and the file of the tests that `--trace` lists.
    module: Option<(String, String)>,
    results: Tracker,
    has_failed_hook: bool,
}

impl Reader for ExUnit {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        let may_close = self.has_finished || (!self.is_open && names_elixir_tests(line));
        if let Some(counts) = may_close.then(|| summary(line)).flatten() {
            found.add(mem::take(self).settle(counts));
            return Claim::Line;
        }
        if let Some(file) = between(line, "== Compilation error in file ", " ==") {
            *self = Self::default();
            let reason = NOT_LOADED.because(format!("mix could not compile {file}"));
            found.remark(Remark::Unbuilt { reason, unless_pool: None });
            return Claim::Line;
        } else if line == NO_TESTS {
            found.add(mem::take(self).settle(Counts::default()));
            return Claim::Line;
        } else if line.starts_with(OPENING) {
            self.finish(found);
        } else if is_closing_time(line) {
            self.has_finished = true;
        } else if let Some((module, file)) = heading(line) {
            self.module = Some((module.to_owned(), file.to_owned()));
        } else if let Some(name) = failure(line) {
            self.results.restate(Item::new(name, Status::Failed));
        } else if self.is_open {
            self.read_body(line);
        } else if !line.starts_with("Excluding tags: [") && !line.starts_with("Including tags: [") {
            return Claim::None;
        }
        self.is_open = true;
        Claim::Session
    }

    fn is_idle(&self) -> bool {
        !self.is_open
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if self.is_open {
            found.add(mem::take(self).results.abandon(RUNNER.name, None));
        }
    }
}

impl ExUnit {
    fn read_body(&mut self, line: &str) {
        self.has_failed_hook |= line.contains(": failure on setup_all callback");
        if let Some(detail) = line.strip_prefix("     ") {
            match place(detail) {
                Some(at) => self.results.locate(at),
                None => self.results.explain(detail),
            }
            return;
        }
        self.results.move_on();
        if let Some(item) = self.traced(line).filter(|_| !self.has_finished) {
            self.results.add(item);
            self.results.move_on();
        }
    }

    /// `  * test boils (0.01ms) [L#4]`. A failure looks the same, and is described next.
    fn traced(&self, line: &str) -> Option<Item> {
        let (module, file) = self.module.as_ref()?;
        let (text, line) = between(line, "  * ", "]")?.rsplit_once(") [L#")?;
        let (title, status) = match text.rsplit_once(" (")? {
            (title, "skipped") => (title, Status::Skipped),
            (title, time) if is_duration(time) => (title, Status::Passed),
            _ => return None,
        };
        Some(Item::new(format!("{module}: {title}"), status).path(file).line(line.parse().ok()))
    }

    fn settle(self, counts: Counts) -> TestRun {
        let has_spare_failures = !self.results.fit(&counts);
        let mut test_run = self.results.settle(RUNNER.name, counts);
        test_run.emptiness = Emptiness::Pooled(RUNNER.name);
        if has_spare_failures {
            test_run.stopped_early(None);
        }
        if self.has_failed_hook {
            let reason = RUNNER_FAILED.because("exunit reports that a setup_all failed");
            test_run.remarks.push(Remark::Failure(reason));
        }
        test_run
    }
}

/// `Finished in 0.04 seconds (0.00s async, 0.04s sync)`
fn is_closing_time(line: &str) -> bool {
    line.starts_with("Finished in ") && (line.ends_with("s sync)") || line.ends_with("s on tests)"))
}

/// `CartTest [test/cart_test.exs]`
fn heading(line: &str) -> Option<(&str, &str)> {
    let (module, file) = line.strip_suffix(']')?.split_once(" [")?;
    (is_module(module) && file.ends_with(".exs")).then_some((module, file))
}

/// `  1) test pays (CartTest)`
fn failure(line: &str) -> Option<String> {
    let (title, module) = numbered(line.trim_start())?.1.strip_suffix(')')?.rsplit_once(" (")?;
    let is_test =
        ["test ", "doctest ", "property ", "feature "].iter().any(|k| title.starts_with(k));
    (is_test && is_module(module)).then(|| format!("{module}: {title}"))
}

fn is_module(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && !name.contains(' ')
}

/// Whether a summary is ExUnit's even with nothing before it.
fn names_elixir_tests(line: &str) -> bool {
    let label = line.trim_start_matches(|c: char| c.is_ascii_digit());
    label.len() < line.len() && (label.starts_with(" doctest") || label.starts_with(" propert"))
}

/// Tests that a tag excludes are not counted.
fn summary(line: &str) -> Option<Counts> {
    if let Some(result) = line.strip_prefix("Result: ") {
        return result_summary(result);
    }
    // `1 doctest, 3 tests, 1 failure, 1 excluded`. Since 1.19 that is `(1 excluded)`, outside the total.
    let parts = counted_labels(line.split(" (").next()?, ", ")?;
    let at = parts.iter().position(|(_, label)| label.starts_with("failure"))?;
    let total = parts[..at].iter().fold(0, |sum: u64, (count, _)| sum.saturating_add(*count));
    let count = |wanted: &str| parts.iter().find(|part| part.1 == wanted).map_or(0, |part| part.0);
    let others = [
        (Status::Failed, parts[at].0),
        (Status::Errored, count("invalid")),
        (Status::Skipped, count("skipped")),
    ];
    Some(passed_but(remainder(total, &[count("excluded")]), others))
}

/// Since 1.20: `5/6 passed (1/1 doctest, 4/5 tests), 1 skipped, 2 excluded`, or `0 tests`.
fn result_summary(text: &str) -> Option<Counts> {
    let (ratio, rest) = text.split_once(' ')?;
    let (passed, ran) = ratio.split_once('/').unwrap_or((ratio, ratio));
    let (passed, ran) = (number(passed)?, number(ran)?);
    let mut counts: Counts =
        [(Status::Passed, passed), (Status::Failed, remainder(ran, &[passed]))].into();
    for part in rest.rsplit(')').next()?.split(", ").skip(1) {
        match part.split_once(' ')? {
            (count, "skipped") => counts.add(Status::Skipped, number(count)?),
            (count, "invalid") => counts.add(Status::Errored, number(count)?),
            _ => {}
        }
    }
    Some(counts)
}
