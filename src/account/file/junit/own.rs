//! What truegreen puts into its own JUnit XML so that it reads back with the same verdict.

use super::case::Case;
use crate::account::Remark;
use crate::account::file::sheet::Sheet;
use crate::account::file::xml::Xml;
use crate::report::{Reason, Status, Untrusted, Verdict};

pub fn read_properties(xml: &mut Xml<'_>, sheet: &mut Sheet<'_>) -> Result<(), Untrusted> {
    while xml.child()? {
        let [name, value] = xml.attributes(["name", "value"])?;
        let value = Some(value).filter(|value| !value.trim().is_empty());
        match &*name {
            "truegreen.waiver" => sheet.waiver = value,
            "truegreen.commit" => sheet.subject.commit = value,
            "truegreen.tree" => sheet.subject.tree = value,
            "truegreen.shard" => sheet.subject.shard = value,
            _ => {}
        }
        xml.skip()?;
    }
    Ok(())
}

/// Takes a case that stands for a reason or for an item with no name, and gives whether it did.
pub fn take(case: &Case, status: Status, sheet: &mut Sheet<'_>) -> bool {
    match (&*case.class, &case.mark) {
        ("truegreen.unnamed", _) => sheet.account.tally.add_unnamed(status, 1),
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
            sheet.remark(Remark::Reason(reason.within(sheet.file)));
        }
        _ => return false,
    }
    true
}
