//! TRX, from `dotnet test --logger trx` and Visual Studio.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use arcstr::ArcStr;

use super::contents::{Contents, Totals, plain};
use super::xml::Xml;
use super::{Format, Syntax};
use crate::report::codes::general::MALFORMED;
use crate::report::words::clip;
use crate::report::{Item, Status, Untrusted};

pub static FORMAT: Format =
    Format { name: "TRX", syntax: Syntax::Xml { roots: &["TestRun"], read } };

/// The most test definitions whose class is remembered.
const MOST_CLASSES: usize = 100_000;

/// MSTest and NUnit name a result by its method. The class is in another part of the file.
#[derive(Default)]
struct Classes {
    hasher: RandomState,
    by_test: HashMap<u64, ArcStr>,
    /// The test of each item that was kept.
    tests: Vec<u64>,
}

#[derive(Default)]
struct Summary {
    line: u64,
    outcome: String,
    stated: Totals,
    /// The error of the run itself that says most.
    error: Option<String>,
}

fn read(xml: &mut Xml<'_>, contents: &mut Contents<'_>) -> Result<(), Untrusted> {
    let (mut classes, mut listed, mut summary) = (Classes::default(), Totals::default(), None);
    while xml.child()? {
        match xml.name() {
            "Results" => listed.add(results(xml, contents, &mut classes)?),
            "TestDefinitions" => classes.read(xml)?,
            "ResultSummary" => summary = Some(Summary::read(xml)?),
            _ => xml.skip()?,
        }
    }
    classes.qualify(contents);
    match summary {
        Some(summary) => summary.judge(listed, contents),
        None => contents.raise(
            &MALFORMED,
            0,
            "it has no <ResultSummary>, so it is not the TRX of a whole run",
        ),
    }
    Ok(())
}

/// A result with inner ones, as for the rows of a data test, is no test of its own.
fn results(
    xml: &mut Xml<'_>,
    contents: &mut Contents<'_>,
    classes: &mut Classes,
) -> Result<Totals, Untrusted> {
    let mut listed = Totals::default();
    while xml.child()? {
        let [name, outcome, test] = xml.attributes(["testName", "outcome", "testId"])?;
        let status = status(&outcome);
        let (mut inner, mut message) = (Totals::default(), String::new());
        while xml.child()? {
            match xml.name() {
                "InnerResults" => inner.add(results(xml, contents, classes)?),
                "Output" if status != Status::Passed => {
                    message = xml.text_at(&[&["ErrorInfo", "Message"]])?;
                }
                _ => xml.skip()?,
            }
        }
        listed.add(inner);
        listed.add(Totals::of(status));
        if inner.tests == 0 || (status > Status::Skipped && inner.failures == 0) {
            contents.count(status, || {
                classes.tests.push(classes.hasher.hash_one(&test));
                let is_plain = matches!(&*outcome, "Passed" | "Failed" | "NotExecuted");
                let detail = if message.is_empty() && !is_plain { &outcome } else { &message };
                Item::new(name, status).detail(plain(detail))
            });
        }
    }
    Ok(listed)
}

fn status(outcome: &str) -> Status {
    match &*outcome.trim().to_ascii_lowercase() {
        "passed" | "warning" => Status::Passed,
        "notexecuted" | "inconclusive" | "skipped" => Status::Skipped,
        "failed" => Status::Failed,
        // `Error` is the default of the schema, so the writer leaves it out.
        "error" | "" | "timeout" | "notrunnable" => Status::Errored,
        "aborted" | "passedbutrunaborted" | "disconnected" | "inprogress" | "pending" => {
            Status::Unfinished
        }
        _ => Status::Unknown,
    }
}

impl Classes {
    fn read(&mut self, xml: &mut Xml<'_>) -> Result<(), Untrusted> {
        while xml.child()? {
            let [test] = xml.attributes(["id"])?;
            while xml.child()? {
                if xml.name() == "TestMethod" && self.by_test.len() < MOST_CLASSES {
                    let [class] = xml.attributes(["className"])?;
                    // Older writers add the assembly and its version.
                    let class = class.split(',').next().unwrap_or_default();
                    self.by_test.insert(self.hasher.hash_one(&test), clip(class.into()).into());
                }
                xml.skip()?;
            }
        }
        Ok(())
    }

    fn qualify(self, contents: &mut Contents<'_>) {
        let mut tests = self.tests.iter();
        contents.test_run.tally.revise(|item| {
            let Some(class) = tests.next().and_then(|test| self.by_test.get(test)) else { return };
            if !item.name.starts_with(&**class) {
                item.name = clip(format!("{class}.{}", item.name));
            }
            item.suite = Some(class.clone());
        });
    }
}

impl Summary {
    fn read(xml: &mut Xml<'_>) -> Result<Self, Untrusted> {
        let [outcome] = xml.attributes(["outcome"])?;
        let mut summary = Self { line: xml.line(), outcome, ..Self::default() };
        while xml.child()? {
            match xml.name() {
                "Counters" => {
                    summary.stated = xml.header("total", &["failed", "error", "timeout"])?.into();
                    xml.skip()?;
                }
                "RunInfos" => summary.read_errors(xml)?,
                _ => xml.skip()?,
            }
        }
        Ok(summary)
    }

    fn read_errors(&mut self, xml: &mut Xml<'_>) -> Result<(), Untrusted> {
        while xml.child()? {
            let [outcome] = xml.attributes(["outcome"])?;
            let text = xml.text_at(&[&["Text"]])?;
            // xUnit.net repeats each failed test here.
            let is_error = matches!(&*outcome, "Error" | "Aborted") && !text.ends_with("[FAIL]");
            if is_error && (self.error.is_none() || tells_of_abort(&text)) {
                self.error = Some(text);
            }
        }
        Ok(())
    }

    fn judge(self, listed: Totals, contents: &mut Contents<'_>) {
        contents.compare(self.line, "the summary", self.stated, listed);
        let has_ended = match &*self.outcome.trim().to_ascii_lowercase() {
            _ if self.error.as_deref().is_some_and(tells_of_abort) => false,
            "completed" | "passed" | "warning" | "inconclusive" | "notexecuted" => {
                self.error.is_none() || listed.failures > 0
            }
            "failed" => listed.failures > 0,
            _ => false,
        };
        if !has_ended {
            let outcome = format!("its outcome is `{}`, which no test explains", self.outcome);
            contents.stopped_early(self.line, &self.error.unwrap_or(outcome));
        }
    }
}

fn tells_of_abort(error: &str) -> bool {
    [
        "run was aborted",
        "run was canceled",
        "Aborting test run",
        "process crashed",
        "Catastrophic failure",
    ]
    .iter()
    .any(|words| error.contains(words))
}
