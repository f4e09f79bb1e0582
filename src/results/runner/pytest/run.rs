//! One pytest session.

use std::collections::HashSet;

use super::lines::{self, Summary, TestResult};
use crate::report::codes::suite::{COUNTS_DISAGREE, DRY_RUN, RUNNER_FAILED, STOPPED_EARLY};
use crate::report::{Counts, Item, Reason, Status, Tally};
use crate::results::reader::REMEMBERED;
use crate::results::reader::nesting::Session;
use crate::results::reader::scan::{PlainLines, between, split_at};
use crate::results::{Remark, TestRun, list_file};

const NO_TESTS_EXIT: i32 = 5;
const PASS: &str = " PASSED";

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Progress,
    /// Tracebacks and captured output, where anything may be printed.
    Details,
    ShortSummary,
}

pub struct Run {
    /// Holds the tests that `-v` named.
    test_run: TestRun,
    pub part: Part,
    planned: Option<u64>,
    marks: Counts,
    follows_rerun_mark: bool,
    /// Whether the last progress figure was 100%. `None` before the first.
    is_at_end: Option<bool>,
    /// The tests that the short summary named.
    recap: Tally,
    running: Option<String>,
    retried: HashSet<String>,
    unloaded: Vec<String>,
    /// Those that start a line of progress marks.
    files: Vec<String>,
    /// What a `!!!` line gave as the cause of an early end.
    interruption: Option<String>,
    stops_on_failure: bool,
    /// A failed subtest has no mark of progress, and shows only in this section.
    has_failures_section: bool,
    /// A summary that does not fit. It may be a test's output.
    pub odd_summary: Option<Summary>,
}

impl Run {
    pub fn new(test_run: TestRun) -> Self {
        Self {
            recap: test_run.tally.continuation(),
            test_run: TestRun { no_tests_exit: Some(NO_TESTS_EXIT), ..test_run },
            part: Part::Progress,
            planned: None,
            marks: Counts::default(),
            follows_rerun_mark: false,
            is_at_end: None,
            running: None,
            retried: HashSet::new(),
            unloaded: Vec::new(),
            files: Vec::new(),
            interruption: None,
            stops_on_failure: false,
            has_failures_section: false,
            odd_summary: None,
        }
    }

    /// Takes a `name PASSED [ 50%]` line without more ado. Nearly every line of a long log is one.
    pub fn read_plain_pass(&mut self, line: &str) -> bool {
        let pass = plain_pass(line).filter(|_| self.expects_plain_passes());
        let Some((id, is_last)) = pass else { return false };
        self.is_at_end = Some(is_last);
        self.test_run.tally.add_with(Status::Passed, || item(id));
        true
    }

    /// Takes the plain passes that these lines start with, short of 100%, and gives their length.
    pub fn skim(&mut self, lines: &[u8]) -> usize {
        if !self.expects_plain_passes() || self.is_at_end != Some(false) {
            return 0;
        }
        let passes = PlainLines::leading(lines, |line| {
            line.split_last_chunk::<{ " [ 50%]".len() }>().is_some_and(|(body, figure)| {
                figure.starts_with(b" [ ")
                    && figure.ends_with(b"%]")
                    && lines::without_padding(body).ends_with(PASS.as_bytes())
            })
        });
        let items = passes.iter().filter_map(plain_pass).map(|(id, _)| item(id));
        self.test_run.tally.add_many(Status::Passed, passes.count, items);
        passes.bytes.len()
    }

    fn expects_plain_passes(&self) -> bool {
        self.part == Part::Progress && self.retried.is_empty() && self.running.is_none()
    }

    /// Says whether the line is one that pytest itself prints.
    pub fn read(&mut self, line: &str) -> bool {
        if let Some(title) = lines::ruled(line, '=') {
            self.has_failures_section |= title == "FAILURES";
            self.part =
                if title == "short test summary info" { Part::ShortSummary } else { Part::Details };
        } else if let Some(cause) = lines::ruled(line, '!') {
            self.read_banner(cause);
        } else if let Some(error) = line.strip_prefix("INTERNALERROR> ") {
            self.interruption = Some(format!("an internal error, {}", error.trim()));
        } else if let Some(path) =
            lines::ruled(line, '_').and_then(|title| title.strip_prefix("ERROR collecting "))
        {
            self.unloaded.extend((self.unloaded.len() < REMEMBERED).then(|| path.to_owned()));
        } else {
            return match self.part {
                Part::Progress => self.read_progress(line),
                Part::Details => false,
                Part::ShortSummary => self.read_recap(line),
            };
        }
        true
    }

    fn read_banner(&mut self, cause: &str) {
        if cause.contains("stopping after ") || cause.contains("Test failed, continuing") {
            self.stops_on_failure = true;
        } else {
            self.interruption = Some(cause.trim_start_matches("_pytest.outcomes.").to_owned());
        }
    }

    fn read_progress(&mut self, line: &str) -> bool {
        // xdist: `[gw0] [ 75%] PASSED path::name`
        if let Some((_, rest)) = line.strip_prefix("[gw").and_then(|rest| rest.split_once("] ")) {
            let (figure, rest) =
                rest.strip_prefix('[').and_then(|rest| rest.split_once("] ")).unwrap_or(("", rest));
            self.is_at_end = Some(figure == "100%");
            return lines::outcome(rest)
                .map(|(outcome, id)| self.record(id, outcome, ""))
                .is_some();
        }
        let progress = lines::split_progress(line);
        let body = progress.map_or(line, |(body, _)| body);
        if let Some((_, is_last)) = progress {
            self.is_at_end = Some(is_last);
            let marks = &body[memchr::memrchr(b' ', body.as_bytes()).map_or(0, |at| at + 1)..];
            if lines::is_marks(marks) && !body.contains("::") {
                marks.bytes().for_each(|mark| self.count_mark(mark));
                self.note_file(body);
                return true;
            }
        } else if self.is_at_end.is_none()
            && self.test_run.tally.counts().total() == 0
            && self.running.is_none()
        {
            self.planned = lines::planned(line).or(self.planned);
        }
        if let Some((outcome, why)) = lines::outcome(body) {
            // The test's own output came between its name and its result.
            return self.running.take().map(|id| self.record(&id, outcome, why)).is_some();
        }
        let (id, rest) = lines::split_id(body);
        if split_at(id, "::").is_none_or(|(path, _)| !path.contains('.')) {
            self.note_file(body);
            return false;
        }
        // `-vv` adds `<- file` for an inherited test.
        let rest = rest
            .strip_prefix("<- ")
            .map_or(rest, |rest| rest.split_once(' ').map_or("", |(_, rest)| rest));
        match lines::outcome(rest) {
            Some((outcome, why)) => self.record(id, outcome, why),
            None if rest.starts_with("SUB") => {}
            None => self.running = Some(id.to_owned()),
        }
        true
    }

    /// `tests/test_a.py ..`, which a test's own output may follow.
    fn note_file(&mut self, line: &str) {
        if let Some((stem, _)) = line.split_once(".py ").filter(|(stem, _)| !stem.contains(' ')) {
            list_file(&mut self.files, &line[..stem.len() + 3]);
        }
    }

    fn count_mark(&mut self, mark: u8) {
        let follows_rerun = std::mem::replace(&mut self.follows_rerun_mark, mark == b'R');
        let status = match mark {
            b'.' if follows_rerun => Status::Flaky,
            b'.' => Status::Passed,
            b'F' => Status::Failed,
            b'E' => Status::Errored,
            b's' => Status::Skipped,
            b'x' => Status::Xfailed,
            b'X' => Status::Xpassed,
            _ => return,
        };
        self.marks.add(status, 1);
    }

    fn record(&mut self, id: &str, outcome: TestResult, why: &str) {
        self.running = None;
        let TestResult::Final(status) = outcome else {
            return self.retried.extend((self.retried.len() < REMEMBERED).then(|| id.to_owned()));
        };
        let was_retried = !self.retried.is_empty() && self.retried.remove(id);
        let status = if was_retried && status == Status::Passed { Status::Flaky } else { status };
        self.test_run
            .tally
            .add_with(status, || item(id).detail(between(why, "(", ")").unwrap_or(why)));
    }

    /// `FAILED path::name - why`, or `SKIPPED [2] path:3: why`.
    fn read_recap(&mut self, line: &str) -> bool {
        if let Some((label, rest)) = lines::failed_subtest(line) {
            let (id, why) = lines::split_id(rest);
            let item = || item(&format!("{id} {label}")).detail(why.trim_start_matches("- "));
            self.recap.add_with(Status::Failed, item);
            return true;
        }
        let Some((TestResult::Final(status), rest)) = lines::outcome(line) else { return false };
        if let Some((count, rest)) = rest.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
            let (place, why) = rest.split_once(": ").unwrap_or((rest, ""));
            let (path, line) = place.rsplit_once(':').unwrap_or((place, ""));
            for _ in 0..count.parse().unwrap_or(1).min(REMEMBERED) {
                self.recap.add_with(status, || {
                    Item::new(place, status).path(path).line(line.parse().ok()).detail(why)
                });
            }
        } else {
            let (id, why) = lines::split_id(rest);
            self.recap.add_with(status, || item(id).detail(why.trim_start_matches("- ")));
        }
        true
    }

    /// Whether a further line of marks would be another session's.
    pub fn is_over(&self) -> bool {
        self.interruption.is_some() || (self.is_at_end == Some(true) && !self.is_in_tracebacks())
    }

    /// Whether the next line may be a test's output.
    pub fn may_quote(&self) -> bool {
        let is_under_way = self.is_at_end == Some(false) && self.part == Part::Progress;
        is_under_way || self.is_in_tracebacks()
    }

    fn is_in_tracebacks(&self) -> bool {
        self.part == Part::Details && (self.has_failed() || self.is_at_end != Some(true))
    }

    fn has_failed(&self) -> bool {
        self.marks.failures() + self.test_run.tally.counts().failures() > 0
    }

    /// Whether this can be the session's own summary, and not one that a test printed.
    pub fn fits(&self, summary: &Summary) -> bool {
        let counts = &summary.counts;
        let has_ended =
            self.stops_on_failure || self.interruption.is_some() || summary.is_collect_only;
        let is_whole = self.planned.is_none_or(|planned| {
            // A plugin may multiply the tests after they were collected.
            let may_have_more = self.is_at_end == Some(true) && self.part != Part::Details;
            counts.total() >= planned && (counts[Status::Passed] <= planned || may_have_more)
        });
        (has_ended || is_whole) && (counts.failures() > 0 || !self.has_failed())
    }

    pub fn close(mut self, summary: Summary) -> TestRun {
        let mut counts = summary.counts;
        // A flaky test is inside `passed`, and `rerun` also counts the tries of those that failed.
        let seen_flaky = self.test_run.tally.counts()[Status::Flaky].max(self.marks[Status::Flaky]);
        let flaky = seen_flaky
            .max(u64::from(counts.failures() == 0))
            .min(summary.reruns)
            .min(counts[Status::Passed]);
        counts.subtract(Status::Passed, flaky);
        counts.add(Status::Flaky, flaky);
        let has_surplus_marks =
            self.planned.is_none() && self.marks[Status::Passed] > counts[Status::Passed] + flaky;
        let is_short =
            self.planned.map_or(self.is_at_end != Some(true), |planned| counts.total() < planned);
        let is_deliberate = self.stops_on_failure && counts.failures() > 0;
        let has_load_errors = counts[Status::Errored] > 0 && !self.unloaded.is_empty();
        // A file is no test, and so no test that failed.
        counts.subtract(Status::Errored, self.unloaded.len() as u64);
        self.settle(counts);
        self.test_run.counted_in(self.files);
        if summary.deselected > 0 {
            self.test_run.remarks.push(Remark::Deselected(self.test_run.source));
        }

        if has_load_errors {
            self.unloaded.iter().for_each(|path| self.test_run.not_loaded(path));
        } else if summary.is_collect_only {
            let reason = DRY_RUN.because("pytest collected the tests and did not run them");
            self.test_run.raise(
                reason.help("remove --collect-only, which may be in addopts or PYTEST_ADDOPTS"),
            );
        } else if let Some(cause) = self.interruption.filter(|_| is_short && !is_deliberate) {
            self.test_run.raise(interrupted(&cause));
        } else if has_surplus_marks {
            self.test_run
                .raise(STOPPED_EARLY.because("a quiet pytest session ended without its summary"));
        } else if let Some(planned) =
            self.planned.filter(|_| is_short && self.is_at_end == Some(true))
        {
            let ran = self.test_run.tally.counts().total();
            let reason = COUNTS_DISAGREE
                .because(format!("pytest collected {planned} tests, and only {ran} have a result"));
            self.test_run.raise(reason.help(
                "a hook or plugin drops tests; have it call `config.hook.pytest_deselected`",
            ));
        } else if is_short && !is_deliberate && (self.planned.is_some() || self.is_at_end.is_some())
        {
            self.test_run.stopped_early(self.planned);
        }
        self.test_run
    }

    /// Takes the counts, and for each status the better of the two lists of names.
    fn settle(&mut self, counts: Counts) {
        let (named, recap) = (&mut self.test_run.tally, &mut self.recap);
        let is_from_recap = |status: Status| {
            recap.counts()[status] > 0 && (status.is_failure() || named.counts()[status] == 0)
        };
        let from_recap: Vec<_> =
            Status::ALL.iter().copied().filter(|status| is_from_recap(*status)).collect();
        named.settle(counts.iter().filter(|(status, _)| !from_recap.contains(status)).collect());
        recap.settle(counts.iter().filter(|(status, _)| from_recap.contains(status)).collect());
        named.merge(std::mem::take(recap));
    }

    /// What the progress and the short summary show, where there is no closing line.
    fn seen(&self) -> Counts {
        let most = |status| {
            self.marks[status]
                .max(self.test_run.tally.counts()[status])
                .max(self.recap.counts()[status])
        };
        Status::ALL.iter().map(|status| (*status, most(*status))).collect()
    }

    /// Under `-qq` there is no summary, and reaching 100% is the end.
    pub fn close_unsummed(self) -> TestRun {
        let counts = self.seen();
        if self.is_at_end != Some(true) && !self.stops_on_failure && self.unloaded.is_empty() {
            return self.abandon();
        }
        let reruns = counts[Status::Flaky];
        let counts = counts
            .iter()
            .map(|(s, n)| (if s == Status::Flaky { Status::Passed } else { s }, n))
            .collect();
        let has_failures_section = self.has_failures_section;
        let mut test_run =
            self.close(Summary { deselected: 0, counts, reruns, is_collect_only: false });
        if has_failures_section {
            let reason = RUNNER_FAILED.because("pytest lists a failure, as of a subtest");
            test_run.remarks.push(Remark::Failure(reason));
        }
        test_run.remarks.push(Remark::Coarse {
            message: "pytest printed only its progress marks".to_owned(),
            help: "leave out one -q to get its summary",
        });
        test_run
    }
}

impl Session for Run {
    fn abandon(mut self) -> TestRun {
        if let Some(summary) =
            self.odd_summary.take().filter(|odd| odd.counts.failures() > 0 || !self.has_failed())
        {
            let surplus = self.planned.filter(|planned| summary.counts.total() >= *planned);
            let mut test_run = self.close(summary);
            if let Some(planned) = surplus {
                test_run.expect_total(planned);
            }
            return test_run;
        }
        self.settle(self.seen());
        match (self.interruption, self.running) {
            (Some(cause), _) => self.test_run.raise(interrupted(&cause)),
            (_, Some(id)) => {
                self.test_run.raise(
                    STOPPED_EARLY.because(format!("pytest stopped in {id}, before its summary")),
                );
                self.test_run.tally.add(item(&id).with_status(Status::Unfinished));
            }
            _ => self.test_run.stopped_early(None),
        }
        self.test_run
    }
}

pub fn interrupted(cause: &str) -> Reason {
    STOPPED_EARLY.because(format!("pytest stopped early ({cause})"))
}

/// The test, and whether it is the last.
fn plain_pass(line: &str) -> Option<(&str, bool)> {
    let (body, is_last) = lines::split_progress(line)?;
    Some((body.strip_suffix(PASS)?, is_last))
}

fn item(id: &str) -> Item {
    let before = |text, mark| split_at(text, mark).map_or(text, |(start, _)| start);
    let id = before(id, "<- ").trim_end();
    Item::new(id, Status::Passed).path(before(id, "::"))
}
