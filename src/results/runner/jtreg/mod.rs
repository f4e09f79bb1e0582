//! OpenJDK's `jtreg`. By default it prints nothing but its summary.

use std::mem;

use crate::report::{Counts, Item, Status};
use crate::results::TestRuns;
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::scan::number;
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};

pub static RUNNER: Runner = Runner { command: &["jtreg"], ..Runner::new::<Jtreg>("jtreg", CUES) };

const CUES: &[Cue] = &[
    Starts(SUMMARY),
    Starts("runner starting test: "),
    Starts("TEST: "),
    Starts("Passed: "),
    Starts("FAILED: "),
    Starts("Error:  "),
];

const SUMMARY: &str = "Test results: ";

#[derive(Default)]
struct Jtreg {
    /// A line has come that only jtreg prints.
    is_open: bool,
    /// The test whose result comes next, under `-verbose`.
    current: Option<String>,
    results: Tracker,
}

impl Reader for Jtreg {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some(counts) = line.strip_prefix(SUMMARY).and_then(summary) {
            let results = mem::take(self).results;
            found.add(match results.fit(&counts) {
                true => results.settle(RUNNER.name, counts),
                false => results.abandon(RUNNER.name, None),
            });
            return Claim::Line;
        }
        let (label, rest) = line.split_once(": ").unwrap_or_default();
        let name = Some(rest.trim_start()).filter(|name| is_test_file(name));
        match (label, name) {
            ("runner starting test", Some(_)) => self.is_open = true,
            ("runner finished test", Some(name)) if self.is_open => {
                self.current = Some(name.to_owned());
            }
            ("TEST", Some(name)) => self.current = Some(name.to_owned()),
            ("Passed", Some(name)) => self.results.add(Item::new(name, Status::Passed)),
            ("FAILED", Some(name)) => self.results.add(Item::new(name, Status::Failed)),
            ("Error", Some(name)) if rest.starts_with(' ') => {
                self.results.add(Item::new(name, Status::Errored));
            }
            _ => self.read_outcome(line),
        }
        if self.is_open { Claim::Session } else { Claim::None }
    }

    fn is_idle(&self) -> bool {
        !self.is_open && self.current.is_none() && self.results.is_empty()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if self.is_open {
            found.add(mem::take(self).results.abandon(RUNNER.name, None));
        }
    }
}

impl Jtreg {
    /// `Failed. Execution failed: ...`, or the same after `TEST RESULT: `.
    fn read_outcome(&mut self, line: &str) {
        if line.starts_with("TEST JDK: ") {
            self.is_open |= self.current.is_some();
        }
        let text = line.strip_prefix("TEST RESULT: ").unwrap_or(line);
        let (status, detail) = match text.split_once(". ") {
            Some(("Passed", why)) if why.starts_with("Skipped") => (Status::Skipped, why),
            Some(("Passed", _)) => (Status::Passed, ""),
            Some(("Failed", why)) => (Status::Failed, why),
            Some(("Error", why)) => (Status::Errored, why),
            _ => return,
        };
        if let Some(name) = self.current.take() {
            self.results.add(Item::new(name, status).detail(detail));
        }
    }
}

/// `java/util/Sorts.java`, perhaps with `#id` after it.
fn is_test_file(name: &str) -> bool {
    let file = name.split('#').next().unwrap_or(name);
    !name.contains(' ') && [".java", ".sh", ".html"].iter().any(|end| file.ends_with(end))
}

/// `passed: 1,204; failed: 1; error: 1`. What a keyword or a list leaves out is not counted.
fn summary(text: &str) -> Option<Counts> {
    let mut counts = Counts::default();
    for part in text.split("; ").filter(|part| *part != "no tests selected") {
        let (label, count) = part.split_once(": ")?;
        let count = number(&count.replace([',', '.', '\u{a0}', '\u{202f}'], ""))?;
        match label {
            "passed" => counts.add(Status::Passed, count),
            "failed" => counts.add(Status::Failed, count),
            "error" => counts.add(Status::Errored, count),
            "not run" => counts.add(Status::Unfinished, count),
            // A test that skips itself is among the passes too.
            "skipped" => {
                counts.subtract(Status::Passed, count);
                counts.add(Status::Skipped, count);
            }
            _ if label.starts_with("did not meet ") => counts.add(Status::Skipped, count),
            _ if ["match", "excluded", "ignored"].iter().any(|word| label.contains(word)) => {}
            _ => return None,
        }
    }
    Some(counts)
}
