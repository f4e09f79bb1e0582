//! Minitest, which is also behind `rails test`.

use crate::report::codes::suite::STOPPED_EARLY;
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::Runner;
use crate::results::reader::framed::Framed;
use crate::results::reader::nesting::{Nest, Session};
use crate::results::reader::scan::{Fields, number, numbered, passed_but, place};
use crate::results::reader::tracker::Tracker;
use crate::results::{Remark, TestRun};

pub static RUNNER: Runner = Runner::new::<Nest<Run>>("minitest", CUES);

const CUES: &[Cue] = &[Starts(OPENING), Starts("Interrupted. "), Ends(" skips")];

const OPENING: &str = "Run options: ";

#[derive(Default)]
struct Run {
    results: Tracker,
    /// With `-v`, a test whose own output came between its name and its result.
    running: Option<String>,
    /// The status in a heading like `1) Failure:`. The name is on the next line.
    announced: Option<Status>,
}

impl Framed for Run {
    fn is_opening(line: &str, is_open: bool) -> bool {
        // The dots of a run that died may come before the next one's first line.
        let text = if is_open { line.trim_start_matches(['.', 'S', 'F', 'E']) } else { line };
        text.strip_prefix(OPENING).is_some_and(has_seed)
    }

    /// `3 runs, 2 assertions, 1 failures, 1 errors, 0 skips`. minitest-reporters says `tests`.
    #[inline]
    fn summary(line: &str) -> Option<Counts> {
        let fields = Fields::counted(line.strip_suffix(" skips").map(|_| line)?, ", ")?;
        let runs = fields.get("runs").or_else(|| fields.get("tests"))?;
        let others = [
            (Status::Failed, fields.get("failures")?),
            (Status::Errored, fields.get("errors")?),
            (Status::Skipped, fields.get("skips")?),
        ];
        (!line.starts_with(' ')).then(|| passed_but(runs, others))
    }

    fn remark(line: &str) -> Option<Remark> {
        (line == "Interrupted. Exiting...")
            .then(|| Remark::Reason(STOPPED_EARLY.because("minitest was interrupted")))
    }

    fn results(&self) -> &Tracker {
        &self.results
    }

    fn settle(self, stated: Counts) -> TestRun {
        self.results.settle(RUNNER.name, stated)
    }

    fn read(&mut self, line: &str) {
        if let Some(status) = self.announced.take() {
            if let Some(item) = described(line, status) {
                self.results.restate(item);
            }
            return;
        }
        // Rails prints each failure at once, without a number.
        self.announced = match numbered(line.trim_start()).map_or(line, |(_, heading)| heading) {
            "Failure:" => Some(Status::Failed),
            "Error:" => Some(Status::Errored),
            "Skipped:" => Some(Status::Skipped),
            _ => None,
        };
        if let Some((name, _)) = line.split_once(" = ").filter(|(name, _)| name.contains("#test")) {
            self.running = Some(without_counter(name));
        }
        let status = match line.rsplit_once(" s = ").map(|(_, mark)| mark) {
            Some(".") => Status::Passed,
            Some("S") => Status::Skipped,
            Some("F") => Status::Failed,
            Some("E") => Status::Errored,
            _ if self.announced.is_none() => return self.results.explain(line),
            _ => return,
        };
        if let Some(name) = self.running.take() {
            self.results.restate(Item::new(name, status));
        }
        self.results.move_on();
    }
}

impl Session for Run {
    fn abandon(self) -> TestRun {
        self.results.abandon(RUNNER.name, None)
    }
}

/// RSpec prints `Run options:` too, but no seed there.
fn has_seed(options: &str) -> bool {
    options.split(' ').any(|word| word.starts_with("--seed") || word.starts_with("-s"))
}

/// A spec numbers its examples, as in `Cart#test_0001_refunds`, so one more changes all that follow.
pub fn without_counter(name: &str) -> String {
    let numbered = name.split_once("#test_").and_then(|(class, method)| {
        let (counter, title) = method.split_once('_')?;
        (counter.len() >= 4 && number(counter).is_some()).then(|| format!("{class}#{title}"))
    });
    numbered.unwrap_or_else(|| name.to_owned())
}

/// `Class#test_a [a.rb:4]:`, where an error has no place.
fn described(line: &str, status: Status) -> Option<Item> {
    let text = line.strip_suffix(':').filter(|text| text.contains('#'))?;
    let placed = text.strip_suffix(']').and_then(|text| text.rsplit_once(" ["));
    Some(match placed.and_then(|(name, at)| Some((name, place(at)?))) {
        Some((name, (path, line))) => {
            Item::new(without_counter(name), status).path(path).line(line)
        }
        None => Item::new(without_counter(text), status),
    })
}
