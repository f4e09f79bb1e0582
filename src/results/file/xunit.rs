//! xUnit.net's own XML, versions 1 to 3.

use super::contents::{Contents, Totals, in_suite, plain};
use super::xml::Xml;
use super::{Format, Syntax};
use crate::report::words::shorten;
use crate::report::{Item, Status, Untrusted};

pub static FORMAT: Format = Format {
    name: "xUnit.net",
    syntax: Syntax::Xml {
        roots: &["assemblies", "assembly"],
        read: |xml, contents| group(xml, contents).map(drop),
    },
};

/// An assembly, a collection, a class, or a list of errors.
fn group(xml: &mut Xml<'_>, contents: &mut Contents<'_>) -> Result<Totals, Untrusted> {
    let (line, title) = (xml.line(), format!("the {}", xml.name()));
    let stated = Totals::from(xml.header("total", &["failed", "errors"])?);
    let mut listed = Totals::default();
    while xml.child()? {
        match xml.name() {
            "assembly" | "collection" | "class" | "errors" => listed.add(group(xml, contents)?),
            "test" => listed.add(test(xml, contents)?),
            "error" => {
                error(xml, contents)?;
                listed.failures += 1;
            }
            _ => xml.skip()?,
        }
    }
    Ok(contents.compare_nested(line, title, stated, listed))
}

fn test(xml: &mut Xml<'_>, contents: &mut Contents<'_>) -> Result<Totals, Untrusted> {
    let [name, class, result] = xml.attributes(["name", "type", "result"])?;
    let status = match &*result.trim().to_ascii_lowercase() {
        "pass" => Status::Passed,
        "fail" => Status::Failed,
        "skip" | "notrun" => Status::Skipped,
        _ => Status::Unknown,
    };
    let detail = xml.text_at(&[&["failure", "message"], &["reason"]])?;
    contents.count(status, || in_suite(Item::new(name, status), &class).detail(plain(&detail)));
    Ok(Totals::of(status))
}

/// A clean-up that failed, or a crash of the runner.
fn error(xml: &mut Xml<'_>, contents: &mut Contents<'_>) -> Result<(), Untrusted> {
    let (line, [kind, name]) = (xml.line(), xml.attributes(["type", "name"])?);
    let message = xml.text_at(&[&["failure", "message"]])?;
    match &*kind {
        "fatal" => contents.stopped_early(line, &message),
        _ => {
            let name = if name.is_empty() { kind } else { name };
            contents.failed_outside_tests(line, &format!("`{}`", shorten(&name, 120)), &message);
        }
    }
    Ok(())
}
