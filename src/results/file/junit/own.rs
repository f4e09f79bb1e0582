//! What truegreen puts into its own JUnit XML so that it reads back with the same verdict.

use super::case::Case;
use crate::report::{Reason, Status, Untrusted, Verdict};
use crate::results::Remark;
use crate::results::file::contents::Contents;
use crate::results::file::xml::Xml;

pub fn read_properties(xml: &mut Xml<'_>, contents: &mut Contents<'_>) -> Result<(), Untrusted> {
    while xml.child()? {
        let [name, value] = xml.attributes(["name", "value"])?;
        let value = Some(value).filter(|value| !value.trim().is_empty());
        match &*name {
            "truegreen.waiver" => contents.waiver = value,
            "truegreen.commit" => contents.subject.commit = value,
            "truegreen.tree" => contents.subject.tree = value,
            "truegreen.shard" => contents.subject.shard = value,
            _ => {}
        }
        xml.skip()?;
    }
    Ok(())
}

/// Takes a case that stands for a reason or for an item with no name, and gives whether it did.
pub fn take(case: &Case, status: Status, contents: &mut Contents<'_>) -> bool {
    match (&*case.class, &case.mark) {
        ("truegreen.unnamed", _) => contents.test_run.tally.add_unnamed(status, 1),
        ("truegreen.reason", Some(mark)) => {
            let verdict = if mark.label == "red" { Verdict::Red } else { Verdict::Untrusted };
            let (message, help) =
                mark.message.rsplit_once("\nhelp: ").unwrap_or((&mark.message, ""));
            let reason = Reason {
                verdict,
                code: case.name.trim_start_matches("truegreen: ").to_owned().into(),
                message: message.to_owned(),
                help: help.to_owned().into(),
            };
            contents.remark(Remark::Reason(reason.within(contents.file)));
        }
        _ => return false,
    }
    true
}
