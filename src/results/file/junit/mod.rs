//! JUnit XML, which has no standard. The cases are counted, and then held against the headers.

mod case;
mod held;
mod own;
mod suite;
mod writer;

use super::contents::{Contents, Totals};
use super::xml::Xml;
use super::{Format, Syntax};
use crate::report::{Status, Untrusted};
use case::{Case, Element, Mark};
use held::Held;
use suite::{Gaps, Listed, Suite};
use writer::Writer;

pub static FORMAT: Format =
    Format { name: "JUnit XML", syntax: Syntax::Xml { roots: &["testsuites", "testsuite"], read } };

fn read(xml: &mut Xml<'_>, contents: &mut Contents<'_>) -> Result<(), Untrusted> {
    let root = Suite::open(xml, &Suite::default())?;
    let mut reading = Reading {
        xml,
        contents,
        case: Case::default(),
        gaps: Gaps::default(),
        writer: root.writer,
    };
    let listed = reading.suite(&root)?;
    reading.gaps.settle(&root, &listed, reading.writer, contents);
    let stated = Totals { tests: 0, failures: failures_in_node_summary(xml.comments_under_root()) };
    contents.compare(xml.line(), "Node's closing summary", stated, contents.totals());
    Ok(())
}

/// Node writes a test that has subtests as a suite, and drops its own failure. Only the totals,
/// which it puts into comments at the end, then show that something failed.
fn failures_in_node_summary(comments: &[String]) -> u64 {
    let value = |key: &str| comments.iter().rev().find_map(|comment| comment.strip_prefix(key));
    let count = |key| value(key).and_then(|count| count.parse::<u32>().ok()).map_or(0, u64::from);
    value("duration_ms ").map_or(0, |_| count("fail ") + count("cancelled "))
}

struct Reading<'r, 'x, 's> {
    xml: &'r mut Xml<'x>,
    contents: &'r mut Contents<'s>,
    case: Case,
    gaps: Gaps,
    writer: Writer,
}

/// A suite that is being read.
struct Open<'s> {
    suite: &'s Suite,
    listed: Listed,
    held: Held,
    /// A result that hangs from the suite itself, with its line.
    fault: Option<(u64, Mark)>,
}

impl Reading<'_, '_, '_> {
    fn suite(&mut self, suite: &Suite) -> Result<Listed, Untrusted> {
        if suite.writer == Writer::Mocha {
            self.writer = suite.writer;
        }
        let mut open =
            Open { suite, listed: Listed::default(), held: Held::default(), fault: None };
        let read = self.children(&mut open);
        let Open { mut listed, held, fault, .. } = open;
        held.release(listed.totals.tests, suite, self.contents);
        read?;
        if let Some((line, mark)) = fault {
            match listed.totals.tests {
                0 => self.contents.not_loaded(line, &suite.title(), &mark.message),
                _ => self.contents.failed_outside_tests(line, &suite.title(), &mark.message),
            }
            // Ant counts it as a test.
            listed.totals.add(Totals::of(Status::Errored));
        }
        suite.close(&mut listed, &mut self.gaps, self.contents);
        Ok(listed)
    }

    fn children(&mut self, open: &mut Open<'_>) -> Result<(), Untrusted> {
        while self.xml.child()? {
            let name = self.xml.name();
            let is = |wanted: &str| name.eq_ignore_ascii_case(wanted);
            if is("testcase") {
                self.case(open)?;
            } else if is("testsuite") || is("testsuites") {
                let inner = Suite::open(self.xml, open.suite)?;
                open.listed.add(&self.suite(&inner)?);
            } else if is("properties") && open.suite.writer == Writer::Truegreen {
                own::read_properties(self.xml, self.contents)?;
            } else if is("properties") || is("system-out") || is("system-err") {
                self.xml.skip()?;
            } else if let Some(kind @ (Element::Failure | Element::Error)) = Element::of(name) {
                let fault = (self.xml.line(), Mark::read(kind, self.xml)?);
                open.fault.get_or_insert(fault);
            } else {
                // A wrapper of some writer's own must not hide what is in it.
                self.children(open)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn case(&mut self, open: &mut Open<'_>) -> Result<(), Untrusted> {
        self.case.open(self.xml)?;
        while self.xml.child()? {
            if let Some(kind) = Element::of(self.xml.name()) {
                self.case.add(Mark::read(kind, self.xml)?);
            } else if self.xml.name() == "testcase" {
                self.inner_case(open)?;
            } else {
                self.xml.skip()?;
            }
        }

        let (case, suite) = (&mut self.case, open.suite);
        let status = case.status(suite.writer);
        let failures = case.failures.max(status.is_failure().into());
        open.listed.totals.add(Totals { tests: 1, failures });
        open.listed.skips += u64::from(matches!(status, Status::Skipped | Status::Xfailed));
        open.listed.retries += case.retries;
        if !case.has_name {
            self.contents.stopped_early(self.xml.line(), "a test has no name and no result");
            case.has_name = case.mark.is_some();
        }
        if let Some(mark) = case.mark.as_ref().filter(|_| case.is_load_error()) {
            let what = format!("`{}`", case.title(&suite.name));
            self.contents.not_loaded(self.xml.line(), &what, &mark.message);
            return Ok(());
        }
        let is_test = suite.writer != Writer::Truegreen || !own::take(case, status, self.contents);
        if is_test && case.has_name {
            open.held.count(case, suite, self.contents);
        }
        Ok(())
    }

    #[cold]
    fn inner_case(&mut self, open: &mut Open<'_>) -> Result<(), Untrusted> {
        let outer = std::mem::take(&mut self.case);
        self.case(open)?;
        self.case = outer;
        Ok(())
    }
}
