//! test-unit, which ships with Ruby.

use super::nesting::{Nest, Session};
use super::results::Results;
use super::scan::{Fields, remainder};
use super::{Claim, Reader, Runner};
use crate::account::{Account, Accounts};
use crate::report::{Counts, Item, Status};

pub static RUNNER: Runner = Runner::new::<TestUnit>("test-unit");

#[derive(Default)]
struct TestUnit {
    runs: Nest<Run>,
}

#[derive(Default)]
struct Run {
    results: Results,
    /// With `-v`, the class of the tests that follow.
    class: String,
    /// With `-v`, a test that has started and has no time yet.
    running: Option<String>,
}

impl Reader for TestUnit {
    fn read(&mut self, line: &str, found: &mut Accounts) -> Claim {
        if line.starts_with("Loaded suite ") {
            self.runs.open(Run::default(), found);
        } else if let Some(counts) = summary(line) {
            if !self.runs.is_open() {
                self.runs.open(Run::default(), found);
            }
            // The message of a failure may hold a summary too.
            let fits = |run: &Run| run.results.counts().failures() <= counts.failures();
            self.runs.close(fits, |run| run.settle(counts.clone()), found);
        } else if let Some(run) = self.runs.innermost() {
            run.read(line);
        } else {
            return Claim::None;
        }
        if self.runs.is_open() { Claim::Session } else { Claim::Line }
    }

    fn finish(&mut self, found: &mut Accounts) {
        self.runs.finish(found);
    }
}

impl Run {
    fn read(&mut self, line: &str) {
        if let Some(item) = fault(line) {
            return self.results.restate(item);
        }
        if let Some((name, _)) = line.split_once(":\t").filter(|_| line.starts_with("  ")) {
            self.running = Some(format!("{}({})", name.trim(), self.class));
        } else if self.running.is_none() {
            line.strip_suffix(": ")
                .into_iter()
                .for_each(|class| class.trim().clone_into(&mut self.class));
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
    fn settle(self, stated: Counts) -> Account {
        let mut account = self.results.settle(RUNNER.name, stated);
        if self.running.is_some() {
            account.stopped_early(None);
        }
        account
    }
}

impl Session for Run {
    fn abandon(self) -> Account {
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

/// `6 tests, 2 assertions, 1 failures, 1 errors, 1 pendings, 1 omissions, 0 notifications`
#[inline]
fn summary(line: &str) -> Option<Counts> {
    let is_summary = line.ends_with(" notifications") && !line.starts_with(' ');
    let fields = Fields::counted(Some(line).filter(|_| is_summary)?, ", ")?;
    let (failed, errored) = (fields.get("failures")?, fields.get("errors")?);
    let skipped = fields.get("pendings")?.saturating_add(fields.get("omissions")?);
    Some(Counts::from([
        (Status::Passed, remainder(fields.get("tests")?, &[failed, errored, skipped])),
        (Status::Failed, failed),
        (Status::Errored, errored),
        (Status::Skipped, skipped),
    ]))
}
