//! RSpec's progress and documentation formatters. Neither has an opening line, so any line may be
//! theirs, and this reader is never idle.

use std::mem;

use crate::report::codes::suite::{NOT_LOADED, RUNNER_FAILED, STOPPED_EARLY};
use crate::report::{Counts, Item, Status};
use crate::results::reader::outline::Outline;
use crate::results::reader::scan::{
    counted_labels, indented, is_made_of, numbered, passed_but, place,
};
use crate::results::reader::tracker::Tracker;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRuns};

pub static RUNNER: Runner = Runner {
    command: &["rspec"],
    dry_run: |command| command.flag("rspec", &["--dry-run"]),
    ..Runner::new::<Rspec>("rspec", &[])
};

/// The most bytes that are kept of lines that may be the documentation formatter's.
const DOCUMENTATION_LIMIT: usize = 4 << 20;

#[derive(Default)]
struct Rspec {
    run: Run,
    /// `parallel_tests` ends with the sum of its processes' summaries.
    sum: Counts,
}

#[derive(Default)]
struct Run {
    is_open: bool,
    /// The status of the examples in the list that is being printed.
    section: Option<Status>,
    results: Tracker,
    has_finished: bool,
    has_hook_failed: bool,
    was_blank: bool,
    /// Unindented lines after a blank one, with the indented lines under them.
    documentation: String,
    /// Where in `documentation` a title starts that has nothing under it so far.
    bare_title: Option<usize>,
    /// The marks of progress, as long as nothing else has come among them.
    marks: u64,
    are_marks_mixed: bool,
}

struct Summary {
    examples: u64,
    failed: u64,
    pending: u64,
    has_outside_errors: bool,
}

impl Reader for Rspec {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        let run = &mut self.run;
        if let Some(summary) = summary(line) {
            self.close(&summary, found);
            return Claim::Line;
        } else if let Some(item) = failed_example(line) {
            found.mention(item);
            return Claim::Line;
        } else if let Some(file) = line.strip_prefix("An error occurred while loading ") {
            let file = file
                .trim_end_matches(" - Did you mean?")
                .trim_start_matches("./")
                .trim_end_matches('.');
            found
                .remark(Remark::Reason(NOT_LOADED.because(format!("rspec could not load {file}"))));
            return Claim::Line;
        } else if line.starts_with("An error occurred in a") && line.ends_with(" hook.") {
            run.has_hook_failed = true;
        } else if line.starts_with("Pending: (Failures listed here are expected") {
            (run.section, run.is_open) = (Some(Status::Skipped), true);
        } else if line == "Failures:" {
            run.section = Some(Status::Failed);
        } else if line.starts_with("Finished in ") && line.ends_with(" to load)") {
            (run.has_finished, run.is_open) = (true, true);
        } else if let Some(status) = run.section {
            run.read_entry(line, status);
        } else {
            run.read_progress(line);
        }
        if self.run.is_open { Claim::Session } else { Claim::None }
    }

    fn finish(&mut self, found: &mut TestRuns) {
        if self.run.is_open {
            found.add(mem::take(&mut self.run).results.abandon(RUNNER.name, None));
        }
    }
}

impl Rspec {
    fn close(&mut self, summary: &Summary, found: &mut TestRuns) {
        let mut run = mem::take(&mut self.run);
        let listed = run.results.counts().sum(|status| !status.is_failure());
        let pending = summary.pending.max(listed.min(summary.examples));
        let others = [(Status::Failed, summary.failed), (Status::Skipped, pending)];
        let mut counts = passed_but(summary.examples, others);
        if !run.has_finished && counts.total() > 0 && counts == self.sum {
            self.sum = Counts::default();
            return;
        }
        if run.has_finished {
            self.sum.add_all(&counts);
        }
        let xfailed = run.results.counts()[Status::Xfailed].min(pending);
        counts.subtract(Status::Skipped, xfailed);
        counts.add(Status::Xfailed, xfailed);
        let passes = documented_passes(&run.documentation);
        // Anything else with the same shape would be taken for names, so the number must be right.
        if passes.len() as u64 == counts[Status::Passed] && run.marks == 0 {
            passes.into_iter().for_each(|name| run.results.add(Item::new(name, Status::Passed)));
        }
        let mut test_run = run.results.settle(RUNNER.name, counts);
        if run.marks > 0 && !run.are_marks_mixed && run.marks + 1 == summary.examples {
            let message = format!("rspec stopped in its example number {}", summary.examples);
            test_run.raise(STOPPED_EARLY.because(message));
        }
        if summary.has_outside_errors || run.has_hook_failed {
            let reason = RUNNER_FAILED.because("rspec reports an error outside of examples");
            test_run.remarks.push(Remark::Failure(reason));
        }
        found.add(test_run);
    }
}

impl Run {
    #[inline]
    fn read_progress(&mut self, line: &str) {
        let was_blank = mem::replace(&mut self.was_blank, line.is_empty());
        if is_made_of(line, b".*F") {
            self.marks += line.len() as u64;
            return;
        }
        let touches_marks = line.starts_with(['.', '*']) || line.ends_with(['.', '*']);
        self.are_marks_mixed |= touches_marks || (self.marks > 0 && !line.is_empty());
        if line.starts_with("  ") && !self.documentation.is_empty() {
            self.bare_title = None;
        } else if was_blank && !line.is_empty() {
            self.documentation.truncate(self.bare_title.unwrap_or(usize::MAX));
            self.bare_title = Some(self.documentation.len());
        } else {
            return;
        }
        if self.documentation.len() + line.len() < DOCUMENTATION_LIMIT {
            self.documentation.extend([line, "\n"]);
        }
    }

    /// `  1) name`, and under it the reason and the place.
    fn read_entry(&mut self, line: &str, status: Status) {
        let (depth, text) = indented(line);
        if let Some((_, name)) = numbered(text).filter(|_| depth == 2) {
            self.is_open = true;
            return self.results.add(Item::new(spelt(name), status));
        }
        if !self.is_open && !line.is_empty() {
            // Other programs print `Failures:` too.
            self.section = None;
        } else if depth == 0 && !line.is_empty() {
            self.results.move_on();
        } else if let Some(frame) = text.strip_prefix("# ").filter(|text| text.contains(".rb:")) {
            let at = frame.split(":in ").next().and_then(place);
            if let Some(at) = at.filter(|(path, _)| path.ends_with("_spec.rb")) {
                self.results.locate(at);
            }
        } else if status == Status::Skipped && text.starts_with("Failure/Error:") {
            if let Some(item) = self.results.current().cloned() {
                self.results.restate(item.with_status(Status::Xfailed));
            }
        } else {
            self.results.explain(text.trim_start_matches("# "));
        }
    }
}

/// `3 examples, 1 failure, 1 pending, 1 error occurred outside of examples`
#[inline]
fn summary(line: &str) -> Option<Summary> {
    // Every line comes here, and many start with a date.
    if !line.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(" example")
        || line.starts_with(' ')
    {
        return None;
    }
    let parts = counted_labels(line, ", ")?;
    let [(examples, "example" | "examples"), (failed, "failure" | "failures"), rest @ ..] =
        &parts[..]
    else {
        return None;
    };
    let pending = rest.iter().find(|(_, label)| label.starts_with("pending")).map_or(0, |p| p.0);
    let has_outside_errors =
        rest.iter().any(|(count, label)| *count > 0 && label.starts_with("error"));
    Some(Summary { examples: *examples, failed: *failed, pending, has_outside_errors })
}

/// `rspec ./a_spec.rb:3 # name`, after the summary.
fn failed_example(line: &str) -> Option<Item> {
    let (at, name) = line.strip_prefix("rspec ./")?.split_once(" # ")?;
    let (path, line) = place(at)?;
    Some(Item::new(spelt(name), Status::Failed).path(path).line(line))
}

/// RSpec joins a class and `#method` with no space, but its outline does not show what is a class.
/// So every name is joined after a word that looks like one, as the probe does.
fn spelt(name: &str) -> String {
    let mut spelt = String::with_capacity(name.len());
    for (index, word) in name.trim().split(' ').enumerate() {
        let last = || spelt.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
        let is_member = (word.starts_with(['#', '.']) || word.starts_with("::"))
            && last().is_some_and(|it| it.starts_with(|c: char| c.is_ascii_uppercase()));
        spelt.extend((index > 0 && !is_member).then_some(' '));
        spelt += word;
    }
    spelt
}

/// An example is a line with nothing deeper under it.
fn documented_passes(documentation: &str) -> Vec<String> {
    let mut lines = documentation.lines().map(indented).peekable();
    let (mut outline, mut names) = (Outline::default(), Vec::new());
    while let Some((depth, title)) = lines.next() {
        if depth == 0 || lines.peek().is_some_and(|(next, _)| *next > depth) {
            outline.heading(depth, title);
        } else if !title.contains(" (FAILED - ") && !title.contains(" (PENDING: ") {
            names.push(spelt(&outline.name(depth, title, " ")));
        }
    }
    names
}
