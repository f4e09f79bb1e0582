//! NUnit 3 and later (`test-run`), and NUnit 2 (`test-results`), which Pester also writes.

use super::contents::{Contents, Totals, in_suite, plain};
use super::xml::Xml;
use super::{Format, Syntax};
use crate::report::words::shorten;
use crate::report::{Item, Status, Untrusted};

pub static FORMAT: Format = Format {
    name: "NUnit",
    syntax: Syntax::Xml {
        roots: &["test-run", "test-results"],
        read: |xml, contents| suite(xml, contents).map(drop),
    },
};

/// The root or a `test-suite`, with everything in it.
fn suite(xml: &mut Xml<'_>, contents: &mut Contents<'_>) -> Result<Totals, Untrusted> {
    let (line, is_root) = (xml.line(), xml.name() != "test-suite");
    let (name, status) = name_and_status(xml)?;
    let [site, state] = xml.attributes(["site", "runstate"])?;
    let stated = Totals::from(xml.header("total", &["failed", "failures", "errors"])?);
    let (mut listed, mut message) = (Totals::default(), String::new());
    children(xml, contents, &mut listed, &mut message)?;

    let title = if is_root { "the run".to_owned() } else { format!("`{}`", shorten(&name, 120)) };
    // A suite repeats the failure of its children or its parent, and then says nothing new.
    let is_inherited = site == "Parent";
    let has_failed_alone =
        status.is_failure() && !is_inherited && (listed.failures == 0 || site == "TearDown");
    if status == Status::Unfinished {
        contents.stopped_early(line, &format!("{title} was cancelled"));
    } else if has_failed_alone && (state == "NotRunnable" || listed.tests == 0) {
        contents.not_loaded(line, &title, &message);
    } else if has_failed_alone {
        contents.failed_outside_tests(line, &title, &message);
    }
    listed.failures += u64::from(has_failed_alone || status == Status::Unfinished);
    Ok(contents.compare_nested(line, title, stated, listed))
}

fn children(
    xml: &mut Xml<'_>,
    contents: &mut Contents<'_>,
    listed: &mut Totals,
    message: &mut String,
) -> Result<(), Untrusted> {
    while xml.child()? {
        match xml.name() {
            "test-suite" => listed.add(suite(xml, contents)?),
            "results" => children(xml, contents, listed, message)?,
            "failure" | "reason" => *message = xml.text_at(&[&["message"]])?,
            "test-case" => {
                let (name, status) = name_and_status(xml)?;
                let [class] = xml.attributes(["classname"])?;
                let detail = xml.text_at(&[&["failure", "message"], &["reason", "message"]])?;
                listed.add(Totals::of(status));
                // The headers count a cancelled test as failed.
                listed.failures += u64::from(status == Status::Unfinished);
                contents.count(status, || {
                    in_suite(Item::new(name, status), &class).detail(plain(&detail))
                });
            }
            _ => xml.skip()?,
        }
    }
    Ok(())
}

fn name_and_status(xml: &mut Xml<'_>) -> Result<(String, Status), Untrusted> {
    let [name, full_name, words @ ..] =
        xml.attributes(["name", "fullname", "result", "label", "executed", "success"])?;
    let [result, label, executed, success] = words.map(|word| word.trim().to_ascii_lowercase());
    // Unity writes `Failed(Child)` and `Skipped:Ignored`.
    let result = result.split(['(', ':']).next().unwrap_or_default();
    let status = match (result, &*label) {
        ("cancelled", _) | ("failed", "cancelled") => Status::Unfinished,
        ("error" | "notrunnable", _) | ("failed", "error" | "invalid") => Status::Errored,
        ("failed" | "failure", _) => Status::Failed,
        ("skipped" | "ignored" | "inconclusive", _) => Status::Skipped,
        ("passed" | "success" | "warning", _) => Status::Passed,
        ("", _) if executed == "false" => Status::Skipped,
        ("", _) if success == "true" => Status::Passed,
        ("", _) if success == "false" => Status::Failed,
        _ => Status::Unknown,
    };
    Ok((if full_name.is_empty() { name } else { full_name }, status))
}
