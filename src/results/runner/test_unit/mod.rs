//! test-unit, which ships with Ruby.

use crate::report::{Counts, Item, Status};
use crate::results::TestRun;
use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::Runner;
use crate::results::reader::framed::Framed;
use crate::results::reader::nesting::{Nest, Session};
use crate::results::reader::scan::{Fields, passed_but};
use crate::results::reader::tracker::Tracker;

pub static RUNNER: Runner = Runner::new::<Nest<Run>>("test-unit", CUES);

const CUES: &[Cue] = &[Starts("Loaded suite "), Ends(" notifications")];

#[derive(Default)]
struct Run {
    results: Tracker,
    /// With `-v`, the class of the tests that follow.
    class: String,
    /// With `-v`, a test that has started and has no time yet.
    running: Option<String>,
}

impl Framed for Run {
    fn is_opening(line: &str, _: bool) -> bool {
        line.starts_with("Loaded suite ")
    }

    /// `6 tests, 2 assertions, 1 failures, 1 errors, 1 pendings, 1 omissions, 0 notifications`
    #[inline]
    fn summary(line: &str) -> Option<Counts> {
        let is_summary = line.ends_with(" notifications") && !line.starts_with(' ');
        let fields = Fields::counted(Some(line).filter(|_| is_summary)?, ", ")?;
        let others = [
            (Status::Failed, fields.get("failures")?),
            (Status::Errored, fields.get("errors")?),
            (Status::Skipped, fields.get("pendings")?),
            (Status::Skipped, fields.get("omissions")?),
        ];
        Some(passed_but(fields.get("tests")?, others))
    }

    fn results(&self) -> &Tracker {
        &self.results
    }

    fn read(&mut self, line: &str) {
        if let Some(item) = fault(line) {
            return self.results.restate(item);
        }
        if let Some((name, _)) = line.split_once(":\t").filter(|_| line.starts_with("  ")) {
            self.running = Some(format!("{}({})", name.trim(), self.class));
        } else if self.running.is_none()
            && let Some(class) = line.strip_suffix(": ")
        {
            class.trim().clone_into(&mut self.class);
        }
        // The mark, then the time: `.: (0.0004)`. After a fault, the time has a line of its own.
        let ended = line.strip_suffix(')').and_then(|line| line.rsplit_once(": ("));
        if let Some((before, _)) = ended.filter(|(_, time)| time.parse::<f64>().is_ok())
            && let Some(name) = self.running.take()
            && before.ends_with('.')
            && self.results.status_of(&name).is_none()
        {
            self.results.add(Item::new(name, Status::Passed));
        }
    }

    /// A test that calls `exit` still gets a summary, of the tests before it.
    fn settle(self, stated: Counts) -> TestRun {
        // `--stop-on-failure` leaves out the time of the test that failed.
        let is_cut_short = self.running.is_some_and(|name| self.results.status_of(&name).is_none());
        let mut test_run = self.results.settle(RUNNER.name, stated);
        if is_cut_short {
            test_run.stopped_early(None);
        }
        test_run
    }
}

impl Session for Run {
    fn abandon(self) -> TestRun {
        self.results.abandon(RUNNER.name, None)
    }
}

/// `Error: test_a(Class): why`, or `Omission: why [test_a(Class)]`.
fn fault(line: &str) -> Option<Item> {
    let (kind, rest) = line.split_once(": ")?;
    let status = match kind {
        "Failure" => Status::Failed,
        "Error" => Status::Errored,
        "Pending" | "Omission" => Status::Skipped,
        _ => return None,
    };
    let (name, detail) = match rest.strip_suffix(']').and_then(|rest| rest.rsplit_once(" [test")) {
        Some((detail, name)) if kind == "Omission" => (format!("test{name}"), detail),
        _ => {
            rest.split_once("): ").map_or((rest.to_owned(), ""), |(n, why)| (format!("{n})"), why))
        }
    };
    (name.starts_with("test") && name.ends_with(')'))
        .then(|| Item::new(name, status).detail(detail))
}
