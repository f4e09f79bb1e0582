//! Cases that look like passes, and may not be. Only the end of their suite tells.

use super::case::Case;
use super::suite::Suite;
use super::writer::Writer;
use crate::report::Status;
use crate::results::file::contents::Contents;

/// Past this many in one suite, cases are taken as they look.
const MOST: usize = 10_000;

#[derive(Default)]
pub struct Held {
    /// pytest's last case, until the next shows whether it was only an attempt.
    last: Case,
    attempts: u64,
    /// Each with the number of bare cases of its name that came right before it.
    cases: Vec<(Case, u64)>,
}

impl Held {
    /// Counts the case, now or at the end of the suite. May swap its buffers for others.
    #[inline]
    pub fn count(&mut self, case: &mut Case, suite: &Suite, contents: &mut Contents<'_>) {
        let is_bare = case.status(suite.writer) == Status::Passed;
        match suite.writer {
            _ if is_bare && suite.counts_no_pass => count_uncounted(case, suite, contents),
            Writer::Jest if is_bare && case.took_no_time && self.cases.len() < MOST => {
                self.cases.push((case.clone(), 0));
            }
            Writer::Pytest => {
                let is_repeat = self.last.has_name
                    && (&self.last.name, &self.last.class) == (&case.name, &case.class)
                    && self.last.status(suite.writer) == Status::Passed
                    && self.cases.len() < MOST;
                if is_repeat {
                    self.attempts += 1;
                } else {
                    self.release_last(suite, contents);
                }
                std::mem::swap(&mut self.last, case);
            }
            _ => count_as_it_looks(case, suite, contents),
        }
    }

    fn release_last(&mut self, suite: &Suite, contents: &mut Contents<'_>) {
        match std::mem::take(&mut self.attempts) {
            0 if self.last.has_name => count_as_it_looks(&self.last, suite, contents),
            0 => {}
            attempts => self.cases.push((self.last.clone(), attempts)),
        }
    }

    /// `listed` is the number of cases in the suite.
    pub fn release(mut self, listed: u64, suite: &Suite, contents: &mut Contents<'_>) {
        self.release_last(suite, contents);
        let uncounted = listed.saturating_sub(suite.tests.unwrap_or(listed));
        if suite.writer == Writer::Jest {
            return self.release_todos(uncounted, suite, contents);
        }
        for (case, attempts) in &self.cases {
            let item = || case.item(suite.writer, &suite.name);
            if uncounted == 0 {
                // Names repeat, and the header counts each.
                (0..*attempts).for_each(|_| contents.count(Status::Passed, item));
                count_as_it_looks(case, suite, contents);
            } else if case.status(suite.writer) == Status::Passed {
                let detail = format!("passed on attempt {}", attempts + 1);
                contents.count(Status::Flaky, || item().detail(detail));
            } else {
                count_as_it_looks(case, suite, contents);
            }
        }
    }

    /// A todo takes no time, and neither does a quick pass. Where a suite has both, their numbers
    /// are known and their names are not.
    fn release_todos(self, todos: u64, suite: &Suite, contents: &mut Contents<'_>) {
        let cases = self.cases.iter().map(|(case, _)| case);
        match (self.cases.len() as u64).saturating_sub(todos) {
            _ if todos == 0 => cases.for_each(|case| count_as_it_looks(case, suite, contents)),
            0 => cases.for_each(|case| count_uncounted(case, suite, contents)),
            passes => {
                contents.test_run.tally.add_unnamed(Status::Passed, passes);
                contents.test_run.tally.add_unnamed(Status::Xfailed, todos);
            }
        }
    }
}

#[inline]
fn count_as_it_looks(case: &Case, suite: &Suite, contents: &mut Contents<'_>) {
    contents.count(case.status(suite.writer), || case.item(suite.writer, &suite.name));
}

fn count_uncounted(case: &Case, suite: &Suite, contents: &mut Contents<'_>) {
    let (status, detail) = match suite.writer {
        Writer::Jest => (Status::Xfailed, "todo"),
        _ => (Status::Skipped, "its suite does not count it as run"),
    };
    contents.count(status, || case.item(suite.writer, &suite.name).detail(detail));
}
