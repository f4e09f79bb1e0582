//! One `testcase`.

use super::writer::Writer;
use crate::report::words::TEXT_LIMIT;
use crate::report::{Item, Status, Untrusted, Weight};
use crate::results::file::contents::{in_suite, plain};
use crate::results::file::xml::{Xml, unescape, unescape_into};

/// Its texts are still escaped, and its buffers are used again, as most cases are only counted.
#[derive(Clone, Default)]
pub struct Case {
    pub has_name: bool,
    pub name: String,
    pub class: String,
    file: String,
    line: Option<u32>,
    pub took_no_time: bool,
    /// What its `status` or `result` attribute says, unless that is a pass.
    stated: Option<Status>,
    /// Its worst result element.
    pub mark: Option<Mark>,
    /// A skip that makes a failure beside it an expected one.
    excuse: Option<Mark>,
    /// Its elements for failures, and those of them that are for retries.
    pub failures: u64,
    pub retries: u64,
}

#[derive(Clone)]
pub struct Mark {
    pub kind: Element,
    /// The `type` attribute.
    pub label: String,
    pub message: String,
}

/// Each outranks those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Element {
    Flaky,
    Skipped,
    Rerun,
    Failure,
    Error,
}

impl Element {
    pub fn of(element: &str) -> Option<Self> {
        const KINDS: &[(&str, Element)] = &[
            ("skipped", Element::Skipped),
            ("failure", Element::Failure),
            ("error", Element::Error),
            ("flakyFailure", Element::Flaky),
            ("flakyError", Element::Flaky),
            ("rerunFailure", Element::Rerun),
            ("rerunError", Element::Rerun),
            ("skip", Element::Skipped),
            ("ignored", Element::Skipped),
            ("pending", Element::Skipped),
        ];
        KINDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(element)).map(|(_, kind)| *kind)
    }
}

impl Mark {
    /// Reads the open element to its end.
    pub fn read(kind: Element, xml: &mut Xml<'_>) -> Result<Self, Untrusted> {
        let [label, mut message] = xml.attributes(["type", "message"])?;
        let text = xml.text()?;
        // Some writers put only `Failed` there, or only the first line.
        if !text.is_empty() && (!message.trim().contains(' ') || text.starts_with(message.trim())) {
            message = text;
        } else if message == PYTEST_COULD_NOT_LOAD {
            let cause = text.lines().next_back().unwrap_or_default();
            message = format!("{message}: {}", cause.trim_start_matches("E  ").trim());
        }
        // Node's word for no reason.
        if kind == Element::Skipped && message == "true" {
            message.clear();
        }
        Ok(Self { kind, label, message })
    }

    fn is_expected_failure(&self) -> bool {
        let labels = ["todo", "xfail", "pytest.xfail"];
        self.kind == Element::Skipped
            && (labels.iter().any(|label| self.label.eq_ignore_ascii_case(label))
                || self.is_catch2_mayfail())
    }

    fn is_catch2_mayfail(&self) -> bool {
        self.message.starts_with("TEST_CASE tagged with !mayfail")
    }
}

impl Case {
    /// Starts again, from the attributes of the open `testcase`.
    #[inline]
    pub fn open(&mut self, xml: &mut Xml<'_>) -> Result<(), Untrusted> {
        [&mut self.name, &mut self.class, &mut self.file].into_iter().for_each(String::clear);
        (self.has_name, self.took_no_time, self.line, self.stated) = (false, false, None, None);
        (self.mark, self.excuse, self.failures, self.retries) = (None, None, 0, 0);
        xml.each_attribute(|key, value| match key {
            "name" => {
                self.has_name = true;
                self.name.push_str(value);
            }
            "classname" => self.class.push_str(value),
            "time" => self.took_no_time = value == "0",
            "file" => self.file.push_str(value),
            "line" => self.line = value.trim().parse().ok(),
            "status" | "result" => self.stated = self.stated.max(stated_status(value)),
            "ignored" | "skipped" if value == "true" => {
                self.stated = self.stated.max(Some(Status::Skipped));
            }
            _ => {}
        })
    }

    pub fn add(&mut self, mark: Mark) {
        self.failures += u64::from(mark.kind != Element::Skipped);
        self.retries += u64::from(matches!(mark.kind, Element::Flaky | Element::Rerun));
        if mark.kind == Element::Skipped && (mark.label == "todo" || mark.is_catch2_mayfail()) {
            self.excuse = Some(mark.clone());
        }
        if self.mark.as_ref().is_none_or(|worst| mark.kind > worst.kind) {
            self.mark = Some(mark);
        }
    }

    #[inline]
    pub fn status(&self, writer: Writer) -> Status {
        let Some(mark) = &self.mark else { return self.stated.unwrap_or(Status::Passed) };
        let own = |weight| {
            let status = Status::from_name(&mark.label).filter(|_| writer == Writer::Truegreen);
            status.filter(|status| status.weight() == weight)
        };
        let stated = |weight| self.stated.filter(|status| status.weight() == weight);
        match mark.kind {
            Element::Error if mark.label == "untrusted" => {
                stated(Weight::Doubt).unwrap_or(Status::Unknown)
            }
            Element::Error => Status::Errored,
            Element::Failure if self.excuse.is_some() => Status::Xfailed,
            Element::Failure | Element::Rerun => own(Weight::Problem).unwrap_or(Status::Failed),
            Element::Skipped if mark.is_expected_failure() => Status::Xfailed,
            Element::Skipped if CTEST_COULD_NOT_START.contains(&&*mark.message) => Status::Errored,
            Element::Skipped => {
                stated(Weight::Problem).or(own(Weight::Neutral)).unwrap_or(Status::Skipped)
            }
            Element::Flaky => self.stated.unwrap_or(Status::Flaky),
        }
    }

    /// Whether it stands for a file of tests that could not be loaded or built.
    pub fn is_load_error(&self) -> bool {
        self.mark.as_ref().filter(|mark| mark.kind >= Element::Failure).is_some_and(|mark| {
            mark.message.starts_with(PYTEST_COULD_NOT_LOAD)
                || matches!(&*self.class, JEST_COULD_NOT_LOAD | "unittest.loader._FailedTest")
                || matches!(&*self.name, "[build failed]" | "[setup failed]")
        })
    }

    /// The class, still escaped, unless the name already says it. `suite` stands in for Node's,
    /// which is always `test`.
    fn qualifier<'a>(&'a self, suite: &'a str) -> Option<&'a str> {
        let name = self.name.trim_ascii();
        let class = match self.class.trim_ascii() {
            "test" => suite,
            JEST_COULD_NOT_LOAD => "",
            class => class,
        };
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_in_name = name.strip_prefix(class).is_some_and(|rest| !rest.starts_with(is_word))
            || name.strip_suffix(class).is_some_and(|rest| rest.ends_with(' '));
        (!class.is_empty() && !is_in_name).then_some(class)
    }

    /// `class::name`
    pub fn title(&self, suite: &str) -> String {
        let (class, name) = (self.qualifier(suite), self.name.trim_ascii());
        let length = class.map_or(0, |class| class.len() + 2) + name.len();
        let mut title = String::with_capacity(length.min(TEXT_LIMIT));
        if let Some(class) = class {
            unescape_into(&mut title, class);
            title.push_str("::");
        }
        unescape_into(&mut title, name);
        title
    }

    pub fn item(&self, writer: Writer, suite: &str) -> Item {
        let status = self.status(writer);
        let mark =
            self.excuse.as_ref().filter(|_| status == Status::Xfailed).or(self.mark.as_ref());
        let mut item = match writer {
            Writer::Truegreen => {
                in_suite(Item::new(unescape(&self.name), status), &unescape(&self.class))
            }
            _ if self.file.is_empty() && self.qualifier(suite).is_none() => {
                in_suite(Item::new(self.title(suite), status), suite)
            }
            _ => Item::new(self.title(suite), status),
        };
        if !self.file.is_empty() {
            // pytest counts lines from 0.
            let line = self.line.map(|line| line.saturating_add((writer == Writer::Pytest).into()));
            item = item.path(unescape(&self.file)).line(line);
        }
        let Some(mark) = mark.filter(|mark| mark.message != status.name()) else { return item };
        let message = plain(&mark.message);
        let detail = match message.split_once('\n') {
            // PHPUnit starts with the name again, and GoogleTest with the place.
            Some((first, rest))
                if first == item.name || item.place().is_some_and(|p| p == first) =>
            {
                rest
            }
            Some((first, _)) if status == Status::Flaky => first,
            _ => &message,
        };
        item.detail(detail)
    }
}

const JEST_COULD_NOT_LOAD: &str = "Test suite failed to run";
const PYTEST_COULD_NOT_LOAD: &str = "collection failure";

/// CTest fails the run for these, and writes them as skips.
const CTEST_COULD_NOT_START: &[&str] = &[
    "Unable to find executable",
    "Required Files Missing",
    "Fixture dependency failed",
    "Failed to change working directory",
    "Missing Configuration",
    "Insufficient resources",
];

fn stated_status(word: &str) -> Option<Status> {
    if matches!(word, "run" | "completed" | "passed") {
        return None;
    }
    Some(match &*word.trim().to_ascii_lowercase() {
        "notrun" | "not run" | "not-run" | "disabled" | "suppressed" | "skip" | "skipped"
        | "ignored" | "pending" | "untested" | "undefined" | "inconclusive" => Status::Skipped,
        "fail" | "failed" | "failure" => Status::Failed,
        "error" | "errored" | "panicked" | "timeout" | "timedout" | "hook_error" => Status::Errored,
        "interrupted" | "aborted" | "cancelled" | "canceled" | "incomplete" => Status::Unfinished,
        "xfail" | "xfailed" => Status::Xfailed,
        "xpass" | "xpassed" => Status::Xpassed,
        "flaky" => Status::Flaky,
        word => Status::from_name(word.strip_prefix("truegreen.")?)?,
    })
}
