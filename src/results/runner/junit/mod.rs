//! The JUnit Platform's console launcher. It prints its tree only once every test has run.

use std::mem;

use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::words::counted;
use crate::report::{Counts, Item, Status};
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::outline::Outline;
use crate::results::reader::scan::{between, counted_label, remainder};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner::new::<Junit>("junit", CUES);

const CUES: &[Cue] = &[
    Starts("├─ "),
    Starts("└─ "),
    Starts("+-- "),
    Starts("'-- "),
    Starts("Failures ("),
    Starts("[ "),
];

const SEPARATOR: &str = " > ";

/// Each theme's marks. The mark of a test that did not pass has the reason after it.
const MARKS: &[(&str, Status)] = &[
    (" ✘", Status::Failed),
    (" [X]", Status::Failed),
    (" ↷", Status::Skipped),
    (" [S]", Status::Skipped),
    (" ■", Status::Skipped),
    (" [A]", Status::Skipped),
];

#[derive(Default)]
struct Junit {
    is_open: bool,
    results: Tracker,
    outline: Outline,
    /// The last node of the tree, which is a test unless a deeper one follows.
    node: Option<(usize, Item)>,
    is_listing_failures: bool,
    stated: Counts,
    found: u64,
    failed_containers: u64,
    aborted_containers: u64,
}

impl Reader for Junit {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some((count, label)) = total(line) {
            self.is_open = true;
            self.end_node(0);
            match label {
                "containers failed" => self.failed_containers = count,
                "containers aborted" => self.aborted_containers = count,
                "tests found" => self.found = count,
                "tests skipped" | "tests aborted" => self.stated.add(Status::Skipped, count),
                "tests successful" => self.stated.add(Status::Passed, count),
                "tests failed" => {
                    self.stated.add(Status::Failed, count);
                    found.add(mem::take(self).settle());
                    return Claim::Line;
                }
                _ => {}
            }
        } else if between(line, "Failures (", "):").is_some() {
            self.end_node(0);
            self.is_listing_failures = true;
        } else if self.is_listing_failures {
            self.read_failure(line);
        } else if self.is_open || is_engine(line) {
            self.is_open = true;
            self.read_node(line);
        }
        if self.is_open { Claim::Session } else { Claim::None }
    }

    fn is_idle(&self) -> bool {
        !self.is_open && !self.is_listing_failures
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if self.is_open {
            found.add(mem::take(&mut self.results).abandon(RUNNER.name, None));
        }
    }
}

impl Junit {
    fn read_node(&mut self, line: &str) {
        let text = line.trim_start_matches(['│', '|', ' ']);
        let Some(label) = branch(text) else { return };
        let width = if text.is_char_boundary(1) { 2 } else { 3 };
        let depth = line[..line.len() - text.len()].chars().count() / width;
        self.end_node(depth);
        let passed = label.strip_suffix(" ✔").or_else(|| label.strip_suffix(" [OK]"));
        let item = passed.map(|title| Item::new(title, Status::Passed)).or_else(|| {
            MARKS.iter().find_map(|(mark, status)| {
                label
                    .split_once(mark)
                    .map(|(title, why)| Item::new(title, *status).detail(why.trim()))
            })
        });
        // The top level is the engines.
        self.node = item.filter(|_| depth > 0).map(|item| (depth, item));
    }

    fn end_node(&mut self, next_depth: usize) {
        let Some((depth, mut item)) = self.node.take() else { return };
        if next_depth > depth {
            self.outline.heading(depth, &item.name);
        } else if depth > 1 {
            item.name = self.outline.name(depth, &item.name, SEPARATOR);
            self.results.add(item);
        }
    }

    /// `  JUnit Jupiter:Class:test()`, and two lines down `    => the exception`.
    fn read_failure(&mut self, line: &str) {
        if let Some(exception) = line.strip_prefix("    => ") {
            self.results.explain(exception);
        } else if let Some(path) = line.strip_prefix("  ").filter(|path| !path.starts_with(' ')) {
            self.results.move_on();
            let name = path.split_once(':').map_or("", |(_, name)| name).replace(':', SEPARATOR);
            if name.contains(SEPARATOR) && self.results.status_of(&name).is_none() {
                self.results.add(Item::new(name, Status::Failed));
            }
        } else if !self.is_open && !line.is_empty() && !line.starts_with(' ') {
            self.is_listing_failures = line.starts_with("Test run finished");
        }
    }

    fn settle(mut self) -> TestRun {
        // The tests of a class that failed or gave up in `@BeforeAll` are found, and never started.
        if self.failed_containers > 0 || self.aborted_containers > 0 {
            self.stated.add(Status::Skipped, remainder(self.found, &[self.stated.total()]));
        }
        let is_cut_short = self.stated.total() < self.found && self.stated.failures() == 0;
        let mut test_run =
            TestRun { no_tests_exit: Some(2), ..self.results.settle(RUNNER.name, self.stated) };
        if is_cut_short {
            test_run.stopped_early(Some(self.found));
        }
        if self.failed_containers > 0 {
            let containers = counted(self.failed_containers, "failed container");
            let reason =
                RUNNER_FAILED.because(format!("junit reports {containers}, such as a class"));
            test_run.remarks.push(Remark::Failure(reason));
        }
        test_run
    }
}

/// `[         2 tests successful      ]`
#[inline]
fn total(line: &str) -> Option<(u64, &str)> {
    let (count, label) = counted_label(between(line, "[ ", " ]")?)?;
    (label.starts_with("tests ") || label.starts_with("containers ")).then_some((count, label))
}

#[inline]
fn branch(text: &str) -> Option<&str> {
    ["├─ ", "└─ ", "+-- ", "'-- "].iter().find_map(|branch| text.strip_prefix(branch))
}

#[inline]
fn is_engine(line: &str) -> bool {
    branch(line).is_some_and(|label| {
        label.starts_with("JUnit ") && (label.ends_with(" ✔") || label.ends_with(" [OK]"))
    })
}
