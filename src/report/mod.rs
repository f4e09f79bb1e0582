//! What was seen, and the verdict that follows from it. No I/O.
//!
//! A gate records [`Item`]s and raises [`Reason`]s in a [`Ledger`]. Closing the ledger applies the
//! user's exceptions, masks [`secrets`] and gives the [`Report`]. That is the only way to get a
//! verdict: a report that is read from a file is closed again. A report can get worse afterwards,
//! and never better.

mod cause;
pub mod codes;
mod counts;
mod item;
mod ledger;
mod origin;
mod policy;
mod profile;
mod reason;
pub mod secrets;
mod status;
mod stored;
mod tally;
mod verdict;
pub mod view;
pub mod words;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use cause::Cause;
pub use counts::Counts;
pub use item::Item;
pub use ledger::Ledger;
pub use origin::Origin;
pub use policy::{Allowance, Explanation, Policy};
pub use profile::{Gist, Profile};
pub(crate) use reason::bail;
pub use reason::{Code, Reason, Untrusted};
pub use status::{Status, Weight};
pub use stored::StoredReport;
pub use tally::{KEPT_PER_STATUS, Tally};
pub use verdict::Verdict;
use view::View;

/// The version of the JSON format.
pub const SCHEMA: u32 = 1;

/// The result of a truegreen command that judges.
// Private fields and no `Deserialize`: only `Ledger::close` can state a verdict.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Report {
    /// The version of this format.
    #[schemars(range(min = SCHEMA, max = SCHEMA))]
    schema: u32,
    /// The command that judged, such as `run`.
    command: String,
    verdict: Verdict,
    counts: Counts,
    /// Why the verdict is not green, worst first.
    reasons: Vec<Reason>,
    /// What is known by name, so it may be shorter than `counts.total`.
    items: Vec<Item>,
    /// Advice that changes no verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    /// Why a look that found nothing is green.
    #[serde(skip_serializing_if = "Option::is_none")]
    waiver: Option<String>,
    /// Numbers that the command measured.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    measures: BTreeMap<String, serde_json::Number>,
    #[serde(default, skip_serializing_if = "Subject::is_empty")]
    subject: Subject,
    /// The path of the receipt that was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    receipt: Option<String>,
    /// The reports of the checks or steps that this one is made of.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    parts: BTreeMap<String, Report>,
    #[serde(skip)]
    view: View,
    #[serde(skip)]
    profile: Profile,
}

/// What was judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    /// A git commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// A git tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree: Option<String>,
    /// One share of a suite, as `I/N`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
}

impl Subject {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Report {
    pub fn command(&self) -> &str {
        &self.command
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    pub fn has(&self, code: &Code) -> bool {
        self.reasons.iter().any(|reason| reason.is(code))
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn waiver(&self) -> Option<&str> {
        self.waiver.as_deref()
    }

    pub fn receipt(&self) -> Option<&str> {
        self.receipt.as_deref()
    }

    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    pub fn parts(&self) -> &BTreeMap<String, Report> {
        &self.parts
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn profile(&self) -> Profile {
        self.profile
    }

    pub fn weight(&self, status: Status) -> Weight {
        self.profile().weight(status)
    }

    /// Adds advice that arose after the look.
    pub fn note(&mut self, note: String) {
        self.notes.push(words::clip(secrets::mask(&note).into_owned()));
    }

    pub fn set_receipt(&mut self, path: Option<String>) {
        self.receipt = path;
    }

    /// Drops the note that an `--allow` excused nothing, and says whether there was one.
    pub fn remove_unused_allow_note(&mut self, pattern: &str) -> bool {
        let note = secrets::mask(&ledger::unused_note(pattern)).into_owned();
        self.notes.extract_if(.., |other| *other == note).count() > 0
    }

    /// Adds a doubt that arose after the look, such as a file that could not be written.
    pub fn distrust(&mut self, doubt: Untrusted) {
        self.verdict = Verdict::Untrusted;
        self.waiver = None;
        let mut reason = doubt.into_reason();
        reason.mask();
        self.reasons.insert(0, reason);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_published_schema_is_current() {
        let schema = serde_json::to_string_pretty(&schemars::schema_for!(super::Report)).unwrap();
        crate::assert_generated("docs/schema/report.json", &(schema + "\n"));
    }
}
