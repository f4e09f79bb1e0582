//! A report that was read back. It is a claim, until it has been closed again.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::codes::general::{MALFORMED, STATED};
use super::{
    Counts, Item, Ledger, Policy, Profile, Reason, Report, SCHEMA, Status, Subject, Tally,
    Untrusted, Verdict,
};

#[derive(Clone, Debug, Deserialize)]
pub struct StoredReport {
    schema: u32,
    command: String,
    verdict: Verdict,
    counts: BTreeMap<String, u64>,
    #[serde(default)]
    reasons: Vec<Reason>,
    #[serde(default)]
    items: Vec<Item>,
    #[serde(default)]
    notes: Vec<String>,
    waiver: Option<String>,
    #[serde(default)]
    measures: BTreeMap<String, serde_json::Number>,
    #[serde(default)]
    subject: Subject,
    receipt: Option<String>,
    #[serde(default)]
    parts: BTreeMap<String, StoredReport>,
}

impl StoredReport {
    /// Computes the verdict again. The worse of that and the stated one wins.
    pub fn close(self) -> Result<Report, Untrusted> {
        if self.schema != SCHEMA {
            let message =
                format!("it has schema {}, and this truegreen reads {SCHEMA}", self.schema);
            return Err(MALFORMED.because(message).help("read it with a newer truegreen").into());
        }
        let mut ledger = Ledger::new(Profile::of(&self.command), Policy::default());
        ledger.record_all(tally(&self.counts, self.items)?);
        ledger.subject = self.subject;
        if let Some(why) = self.waiver {
            ledger.allow_empty(why);
        }
        self.notes.into_iter().for_each(|note| ledger.note(note));
        self.measures.into_iter().for_each(|(name, value)| ledger.measure(name, value));

        let mut explained = Verdict::Green;
        for reason in self.reasons {
            if reason.verdict == Verdict::Green {
                return Err(MALFORMED.because("one of its reasons says green").into());
            }
            explained = explained.max(reason.verdict);
            ledger.raise(reason);
        }
        if self.verdict > explained {
            let reason = STATED.because(format!("it says {}, and gives no reason", self.verdict));
            ledger.raise(Reason { verdict: self.verdict, ..reason });
        }
        for (name, part) in self.parts {
            ledger.attach(name, part.close()?);
        }
        Ok(Report { command: self.command, receipt: self.receipt, ..ledger.close() })
    }
}

fn tally(stated: &BTreeMap<String, u64>, items: Vec<Item>) -> Result<Tally, Untrusted> {
    let mut counts = Counts::default();
    for (name, count) in stated.iter().filter(|(name, _)| *name != "total") {
        let unknown = || MALFORMED.because(format!("it counts an unknown status, `{name}`"));
        counts.add(Status::from_name(name).ok_or_else(unknown)?, *count);
    }
    if stated.get("total") != Some(&counts.total()) {
        return Err(MALFORMED.because("its counts do not add up to its total").into());
    }
    let mut tally: Tally = items.into_iter().collect();
    if let Some((status, _)) = tally.counts().iter().find(|(status, n)| *n > counts[*status]) {
        return Err(MALFORMED
            .because(format!("it lists more {status} items than it counts"))
            .into());
    }
    tally.settle(counts);
    Ok(tally)
}
