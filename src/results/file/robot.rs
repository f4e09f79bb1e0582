//! Robot Framework's `output.xml`.

use super::contents::{Contents, Totals, in_suite, plain};
use super::xml::Xml;
use super::{Format, Syntax};
use crate::report::words::shorten;
use crate::report::{Item, Status, Untrusted};

pub static FORMAT: Format =
    Format { name: "Robot Framework", syntax: Syntax::Xml { roots: &["robot"], read } };

/// How many library keywords ran under an element, and how many did not.
#[derive(Clone, Copy, Default)]
struct Keywords {
    ran: u64,
    not_run: u64,
}

/// What is inside a test or a keyword.
#[derive(Default)]
struct Body {
    status: String,
    message: String,
    keywords: Keywords,
}

fn read(xml: &mut Xml<'_>, contents: &mut Contents<'_>) -> Result<(), Untrusted> {
    let mut listed = Totals::default();
    while xml.child()? {
        match xml.name() {
            "suite" => listed.add(suite(xml, contents, "")?),
            "statistics" => statistics(xml, contents, listed)?,
            _ => xml.skip()?,
        }
    }
    Ok(())
}

fn suite(
    xml: &mut Xml<'_>,
    contents: &mut Contents<'_>,
    parent: &str,
) -> Result<Totals, Untrusted> {
    let (line, [name, source]) = (xml.line(), xml.attributes(["name", "source"])?);
    let name = shorten(&if parent.is_empty() { name } else { format!("{parent}.{name}") }, 1000);
    let path = if source.is_empty() { source } else { contents.context.display(&source) };
    let mut listed = Totals::default();
    while xml.child()? {
        match xml.name() {
            "suite" => listed.add(suite(xml, contents, &name)?),
            "test" => listed.add(test(xml, contents, &name, &path)?),
            "status" => {
                let ([status], message) = (xml.attributes(["status"])?, xml.text()?);
                // A teardown that fails leaves the tests before it marked as passed.
                if status == "FAIL" && listed.failures == 0 {
                    contents.failed_outside_tests(line, &format!("`{name}`"), &message);
                    listed.failures += 1;
                }
            }
            _ => xml.skip()?,
        }
    }
    Ok(listed)
}

fn test(
    xml: &mut Xml<'_>,
    contents: &mut Contents<'_>,
    suite: &str,
    path: &str,
) -> Result<Totals, Untrusted> {
    let [name, line] = xml.attributes(["name", "line"])?;
    let Body { status, message, keywords } = body(xml)?;
    let (status, detail) = match &*status {
        // As under `--dryrun`.
        "PASS" if keywords.ran == 0 && keywords.not_run > 0 => (Status::Skipped, "no keyword ran"),
        "PASS" => (Status::Passed, ""),
        "FAIL" => (Status::Failed, &*message),
        "SKIP" | "NOT RUN" => (Status::Skipped, &*message),
        _ => (Status::Unknown, &*message),
    };
    contents.count(status, || {
        let item = Item::new(format!("{suite}.{name}"), status).detail(plain(detail));
        in_suite(item.path(path).line(line.parse().ok()), suite)
    });
    Ok(Totals::of(status))
}

fn body(xml: &mut Xml<'_>) -> Result<Body, Untrusted> {
    let mut found = Body::default();
    while xml.child()? {
        if xml.name() == "status" {
            [found.status] = xml.attributes(["status"])?;
            found.message = xml.text()?;
            continue;
        }
        let is_keyword = xml.name() == "kw";
        let Body { status, mut keywords, .. } = body(xml)?;
        if is_keyword && keywords.ran + keywords.not_run == 0 {
            let has_run = status != "NOT RUN" && status != "NOT_RUN";
            keywords = Keywords { ran: has_run.into(), not_run: (!has_run).into() };
        }
        found.keywords.ran += keywords.ran;
        found.keywords.not_run += keywords.not_run;
    }
    Ok(found)
}

/// Holds `<total><stat pass fail skip>` against the tests that were listed.
fn statistics(
    xml: &mut Xml<'_>,
    contents: &mut Contents<'_>,
    listed: Totals,
) -> Result<(), Untrusted> {
    while xml.child()? {
        let is_total = xml.name() == "total";
        while xml.child()? {
            let (line, counts) = (xml.line(), xml.attributes(["pass", "fail", "skip"])?);
            let [passed, failures, skipped] = counts.map(|count| count.parse().unwrap_or(0_u64));
            if is_total {
                let tests = passed.saturating_add(failures).saturating_add(skipped);
                contents.compare(line, "the statistics' total", Totals { tests, failures }, listed);
            }
            xml.skip()?;
        }
    }
    Ok(())
}
