//! The exceptions that a change declares in its own commit messages.

use super::diff::Change;
use crate::report::words::shorten;
use crate::report::{Allowance, Ledger, Untrusted};
use crate::tree::abbreviated;

/// Each `Truegreen-Allow: NAME=REASON` since the base. One that is malformed gets a note, and
/// excuses nothing.
pub fn declared_allowances(
    change: &Change,
    ledger: &mut Ledger,
) -> Result<Vec<Allowance>, Untrusted> {
    let format = "--format=%H%n%(trailers:key=Truegreen-Allow,valueonly,unfold)";
    let range = format!("{}..HEAD", change.commit);
    let log = change.tree.git.text(["log", "-z", "--no-show-signature", format, &range, "--"])?;
    let mut allowances = Vec::new();
    for (commit, values) in log.split('\0').filter_map(|entry| entry.split_once('\n')) {
        let commit = abbreviated(commit);
        for value in values.lines().map(str::trim).filter(|value| !value.is_empty()) {
            let declared = value.parse().and_then(|Allowance { pattern, reason, only }| {
                let reason = format!("{reason} (declared by the change, in {commit})").parse()?;
                Ok(Allowance { pattern: pattern.trim().to_owned(), reason, only })
            });
            match declared {
                Ok(allowance) => allowances.push(allowance),
                Err(problem) => ledger.note(format!(
                    "the trailer `Truegreen-Allow: {}` of {commit} excuses nothing: {problem}",
                    shorten(value, 200)
                )),
            }
        }
    }
    Ok(allowances)
}
