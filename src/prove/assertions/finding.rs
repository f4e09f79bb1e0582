//! The items for tests that did not notice, with their source.

use super::suite::{ALL, Suite};
use super::survivor::{Survivor, explain};
use crate::inventory::TestId;
use crate::report::secrets::mask_source;
use crate::report::view::{Excerpt, Mark};
use crate::report::words::shorten;
use crate::report::{Item, Status};

/// The most lines of a test that are shown above its assertion.
const SHOWN_LINES: usize = 12;
const LINE_WIDTH: usize = 200;

pub fn item(suite: &Suite<'_>, id: TestId, status: Status) -> Item {
    let (file, test) = suite.get(id);
    Item::new(format!("assertion:{}", file.title(test)), status).path(&file.path).line(test.line)
}

pub fn quoted(source: &str) -> String {
    shorten(&mask_source(source.lines().next().unwrap_or_default()), LINE_WIDTH / 2)
}

pub fn none_reached() -> Item {
    Item::new(ALL, Status::Blind)
        .detail("green with every assertion made to fail")
        .help("the tests run, and reach no assertion or swallow its failure")
}

/// `cause` ends a sentence about the test's first assertion, where more is known than that it passes.
pub fn blind(suite: &Suite<'_>, id: TestId, cause: Option<&str>) -> Option<Item> {
    let Survivor::Unexplained(home, assertion) = explain(suite, id) else { return None };
    let (file, test) = suite.get(id);
    let source = suite.text(home).get(assertion.span.clone()).unwrap_or_default();
    let quoted = quoted(source);
    let (title, place) = (file.title(test), format!("{}:{}", home.path, assertion.line));
    let mut item = item(suite, id, Status::Blind).rule("assertion");
    let why = match cause.or_else(|| suite.why_inert(home, assertion)) {
        Some(cause) => format!("{title} checks nothing: `{quoted}` at {place} {cause}"),
        None => {
            item = item.help("look for a loop over nothing, a branch or callback that never runs, or a handler that takes the failure");
            format!("{title} never reaches `{quoted}` at {place}, or swallows its failure")
        }
    };
    item = item.detail(format!("green with its assertions made to fail\n{why}"));

    let lines: Vec<_> = suite.text(file).lines().collect();
    let excerpt = |first: usize, last: usize, marked: &[(usize, &'static str)]| {
        let shown = lines.iter().take(last).skip(first.saturating_sub(1));
        let shown: Vec<_> = shown.map(|line| shorten(&mask_source(line), LINE_WIDTH)).collect();
        let marks = marked.iter().filter_map(|&(number, label)| {
            let line = number.checked_sub(first)?;
            let text = shown.get(line)?;
            let bytes = text.len() - text.trim_start().len()..text.len();
            Some(Mark { line, bytes, label, is_primary: number == assertion.line as usize })
        });
        Excerpt { first_line: first, marks: marks.collect(), lines: shown }
    };
    let (start, end) = (test.line as usize, assertion.line as usize);
    let (at_test, at_assertion) = ((start, "this test"), (end, "cannot make it fail"));
    item.excerpts = if home.path != file.path || !test.lines.contains(&assertion.line) {
        let last = (test.lines.end as usize).saturating_sub(1).min(start + SHOWN_LINES);
        [excerpt(start, last, &[(start, "no assertion of its helpers makes it fail")])].into()
    } else if end == start {
        [excerpt(start, end, &[at_assertion])].into()
    } else if end.saturating_sub(start) <= SHOWN_LINES {
        [excerpt(start, end, &[at_test, at_assertion])].into()
    } else {
        [excerpt(start, start, &[at_test]), excerpt(end - 4, end, &[at_assertion])].into()
    };
    Some(item)
}
