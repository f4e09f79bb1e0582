//! The header of a `testsuite` or `testsuites`, and how it is held against the cases.

use super::writer::Writer;
use crate::report::words::{counted, shorten};
use crate::report::{Status, Untrusted};
use crate::results::file::contents::{Contents, Totals};
use crate::results::file::xml::{Xml, unescape};

#[derive(Default)]
pub struct Suite {
    pub name: String,
    pub line: u64,
    pub writer: Writer,
    pub tests: Option<u64>,
    failures: u64,
    pub skipped: u64,
    /// Whether the nearest header that counts tests leaves no room for a pass.
    pub counts_no_pass: bool,
}

/// What was found in a suite, at any depth.
#[derive(Default)]
pub struct Listed {
    pub totals: Totals,
    pub skips: u64,
    pub retries: u64,
    /// Tests that a header counts and does not list, for a reason that is known or already given.
    accounted_for: u64,
    /// Whether a header below has already been refused for its failures.
    pub is_disputed: bool,
}

impl Listed {
    pub fn add(&mut self, other: &Self) {
        self.totals.add(other.totals);
        self.skips += other.skips;
        self.retries += other.retries;
        self.accounted_for = self.accounted_for.saturating_add(other.accounted_for);
        self.is_disputed |= other.is_disputed;
    }
}

/// Headers that count more than they list, where only the root's `skipped` can explain that.
#[derive(Default)]
pub struct Gaps {
    /// The first few, each with its line and title, and what it states and lists.
    first: Vec<(u64, String, u64, u64)>,
    tests: u64,
}

impl Suite {
    pub fn open(xml: &mut Xml<'_>, parent: &Self) -> Result<Self, Untrusted> {
        let (tests, failures) = xml.header("tests", &["failures", "errors"])?;
        let mut suite =
            Self { line: xml.line(), writer: parent.writer, tests, failures, ..Self::default() };
        xml.each_attribute(|key, value| {
            suite.writer = Writer::shown_by(key, value).unwrap_or(suite.writer);
            match key {
                "name" => suite.name = unescape(value).into_owned(),
                // Some writers put a word there.
                "skipped" => suite.skipped = value.trim().parse().unwrap_or(0),
                _ => {}
            }
        })?;
        suite.counts_no_pass = match suite.tests {
            // A test with no assertion has passed all the same.
            _ if suite.writer == Writer::CountsAssertions => false,
            // pytest counts a skipped subtest as well as the test that then passes.
            Some(tests) => tests == 0 || (tests == suite.skipped && suite.writer != Writer::Pytest),
            None => parent.counts_no_pass,
        };
        Ok(suite)
    }

    pub fn title(&self) -> String {
        match self.name.trim() {
            "" => "the suite".to_owned(),
            name => format!("the suite `{}`", shorten(name, 120)),
        }
    }

    pub fn close(&self, listed: &mut Listed, gaps: &mut Gaps, contents: &mut Contents<'_>) {
        if self.failures > 0 && listed.totals.failures == 0 && !listed.is_disputed {
            let stated = Totals { tests: 0, failures: self.failures };
            listed.is_disputed = !contents.compare(self.line, self.title(), stated, listed.totals);
        }
        let (stated, cases) = (self.tests.unwrap_or(0), listed.totals.tests);
        let gap = stated.saturating_sub(cases).saturating_sub(listed.accounted_for);
        let is_explained = gap == 0
            // Some versions of Surefire count attempts.
            || stated - cases == listed.retries
            || (cases > 0 && matches!(self.writer, Writer::Pytest | Writer::CountsAssertions));
        listed.accounted_for = listed.accounted_for.saturating_add(gap);
        if !is_explained {
            gaps.tests = gaps.tests.saturating_add(gap);
            if gaps.first.len() < 20 {
                gaps.first.push((self.line, self.title(), stated, cases));
            }
        }
    }
}

impl Gaps {
    /// Called at the end of the root. `writer` is the last that was recognised in the file.
    pub fn settle(
        self,
        root: &Suite,
        listed: &Listed,
        writer: Writer,
        contents: &mut Contents<'_>,
    ) {
        let unlisted_skips = root.skipped.saturating_sub(listed.skips);
        if self.tests == unlisted_skips {
            contents.test_run.tally.add_unnamed(Status::Skipped, unlisted_skips);
        } else if writer == Writer::Mocha {
            let skips = unlisted_skips.min(self.tests);
            contents.test_run.tally.add_unnamed(Status::Skipped, skips);
            if self.tests > skips {
                let left_out = counted(self.tests - skips, "test");
                contents
                    .note(format!("mocha left out {left_out}, as with --grep, --bail or `.only`"));
            }
        } else {
            for (line, title, stated, cases) in self.first {
                let totals = |tests| Totals { tests, failures: 0 };
                contents.compare(line, title, totals(stated), totals(cases));
            }
        }
    }
}
