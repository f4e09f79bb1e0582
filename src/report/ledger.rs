//! The one place where a verdict is computed.

use std::collections::BTreeMap;

use super::codes::general::{
    DOUBT, FAILED, NOTHING_PASSED, NOTHING_SEEN, OVER_LIMIT, WEAK_EVIDENCE,
};
use super::secrets::mask_in_place;
use super::tally::KEPT_PER_STATUS;
use super::words::{clip, counted, listed_names};
use super::{
    Code, Counts, Item, Policy, Profile, Reason, Report, SCHEMA, Status, Subject, Tally, Untrusted,
    Verdict, View, Weight,
};

/// Collects what a gate sees. Closing it gives the [`Report`].
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    profile: Profile,
    policy: Policy,
    used_allowances: Vec<bool>,
    tally: Tally,
    /// Items past the limit, of a status whose every named item an `--allow` excused.
    perhaps_allowed: Counts,
    passes_that_prove_nothing: u64,
    reasons: Vec<Reason>,
    lack_of_evidence: Option<Reason>,
    waiver: Option<String>,
    notes: Vec<String>,
    measures: BTreeMap<String, serde_json::Number>,
    parts: BTreeMap<String, Report>,
    pub subject: Subject,
    pub view: View,
}

impl Ledger {
    pub fn new(profile: Profile, policy: Policy) -> Self {
        Self {
            profile,
            used_allowances: vec![false; policy.allow.len()],
            waiver: policy.allow_empty.as_ref().map(ToString::to_string),
            policy,
            ..Self::default()
        }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The counts so far, with `--allow` applied.
    pub fn counts(&self) -> &Counts {
        self.tally.counts()
    }

    /// The named items so far, with `--allow` applied.
    pub fn items(&self) -> &[Item] {
        self.tally.items()
    }

    pub fn record(&mut self, mut item: Item) {
        self.excuse(&mut item);
        self.tally.add(item);
    }

    /// Records an item whose pass is no evidence, such as the exit code of a gate's command.
    pub fn record_without_evidence(&mut self, item: Item) {
        self.passes_that_prove_nothing += u64::from(item.status.weight() == Weight::Evidence);
        self.record(item);
    }

    /// Records the items, and names those that are a problem which no `--allow` excuses.
    pub fn record_each(&mut self, items: impl IntoIterator<Item = Item>) -> Vec<String> {
        let mut problems = Vec::new();
        for mut item in items {
            self.excuse(&mut item);
            if self.profile.weight(item.status) == Weight::Problem {
                problems.push(item.name.clone());
            }
            self.tally.add(item);
        }
        problems
    }

    pub fn record_all(&mut self, mut tally: Tally) {
        if !self.policy.allow.is_empty() {
            let overflow = tally.overflow();
            tally.revise(|item| self.excuse(item));
            for (status, count) in overflow.iter().filter(|(it, n)| tally.counts()[*it] == *n) {
                self.perhaps_allowed.add(status, count);
            }
        }
        self.tally.merge(tally);
    }

    /// Lets `change` rewrite each of [`Self::items`].
    pub fn revise(&mut self, change: impl FnMut(&mut Item)) {
        self.tally.revise(change);
    }

    /// Raises a breach of "at most this many of that status". If it rests on items that have no
    /// name left for `--allow` to match, it is a doubt.
    pub fn raise_excess(&mut self, status: Status, most: u64, breach: Reason) {
        let unsure = self.perhaps_allowed[status];
        if unsure == 0 || self.counts()[status].saturating_sub(unsure) > most {
            return self.raise(breach);
        }
        let items = counted(unsure, &format!("{status} item"));
        let message =
            format!("--allow cannot be held against {items} past the first {KEPT_PER_STATUS}");
        self.raise(OVER_LIMIT.because(message).help("judge the suite in parts"));
    }

    pub fn raise(&mut self, reason: impl Into<Reason>) {
        self.reasons.push(reason.into());
    }

    /// Raises the doubt of a failed step that the rest of the look can do without.
    pub fn ok_or_record<T>(&mut self, result: Result<T, Untrusted>) -> Option<T> {
        result.map_err(|doubt| self.raise(doubt)).ok()
    }

    /// Drops the reasons of one code, where another doubt that stays is their cause.
    pub fn withdraw(&mut self, code: &Code) {
        let is_other_doubt =
            |reason: &Reason| reason.verdict == Verdict::Untrusted && !reason.is(code);
        if self.reasons.iter().any(is_other_doubt) {
            self.reasons.retain(|reason| !reason.is(code));
        }
    }

    pub fn has(&self, code: &Code) -> bool {
        self.reasons.iter().any(|reason| reason.is(code))
    }

    /// Whether an untrusted reason has been raised.
    pub fn is_in_doubt(&self) -> bool {
        self.reasons.iter().any(|reason| reason.verdict == Verdict::Untrusted)
    }

    /// Says, in the gate's own words, that nothing passed or failed. A waiver lifts this reason
    /// if there was no item at all, and another doubt replaces it.
    pub fn lacks_evidence(&mut self, reason: Reason) {
        self.lack_of_evidence = Some(reason);
    }

    /// Lets a complete look that finds no item be green.
    pub fn allow_empty(&mut self, why: impl Into<String>) {
        self.waiver.get_or_insert_with(|| why.into());
    }

    pub fn may_be_empty(&self) -> bool {
        self.waiver.is_some()
    }

    /// Evidence that is weak: a note, or red under `--strict`.
    pub fn weak_evidence(&mut self, message: String, help: &str) {
        if self.policy.strict {
            self.raise(WEAK_EVIDENCE.because(message).help(help.to_owned()));
        } else {
            self.note(format!("{message}; {help}"));
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(clip(note.into()));
    }

    /// A note that a person must get even where nobody reads the report, as behind a hook.
    pub fn notice(&mut self, note: String) {
        self.view.notices.push(clip(note.clone()));
        self.note(note);
    }

    pub fn measure(&mut self, name: impl Into<String>, value: impl Into<serde_json::Number>) {
        self.measures.insert(name.into(), value.into());
    }

    /// Attaches a nested report. Only the item that the gate records for it weighs.
    pub fn attach(&mut self, name: impl Into<String>, part: Report) {
        self.parts.insert(name.into(), part);
    }

    /// Says that an `--allow` excused something in a nested report.
    pub fn mark_used(&mut self, pattern: &str) {
        let allowances = self.policy.allow.iter().zip(&mut self.used_allowances);
        allowances.for_each(|(allowance, used)| *used |= allowance.pattern == pattern);
    }

    /// Applies `--allow`, for a gate that shows the result in a table of its own.
    pub fn excuse(&mut self, item: &mut Item) {
        if !item.can_be_allowed() {
            return;
        }
        for (allowance, used) in self.policy.allow.iter().zip(&mut self.used_allowances) {
            if allowance.excuses(item) {
                *used = true;
                if item.status != Status::Allowed {
                    let detail = format!("{} (was {})", allowance.reason, item.status);
                    (item.status, item.help, item.excerpts) =
                        (Status::Allowed, None, Default::default());
                    item.detail = Some(clip(detail).into());
                }
            }
        }
    }

    pub fn close(mut self) -> Report {
        self.raise_for_items();
        self.demand_evidence();
        if self.policy.strict {
            self.refuse_weak_items();
        }
        self.note_unused_and_unlisted();
        self.mask_secrets();
        self.reasons.sort_by_key(|reason| std::cmp::Reverse(reason.verdict));
        self.reasons.dedup();
        self.notes.dedup();
        let verdict = self.reasons.first().map_or(Verdict::Green, |reason| reason.verdict);
        let (counts, items) = self.tally.into_parts();
        let waiver = self.waiver.filter(|_| verdict == Verdict::Green && counts.total() == 0);
        Report {
            schema: SCHEMA,
            command: self.profile.name.to_owned(),
            profile: self.profile,
            verdict,
            counts,
            reasons: self.reasons,
            items,
            notes: self.notes,
            waiver,
            measures: self.measures,
            subject: self.subject,
            receipt: None,
            parts: self.parts,
            view: self.view,
        }
    }

    fn weighing(&self, weight: Weight) -> Counts {
        self.counts().iter().filter(|(status, _)| self.profile.weight(*status) == weight).collect()
    }

    /// Makes sure that problems and doubts among the items each have a reason of their verdict.
    fn raise_for_items(&mut self) {
        for (weight, code) in [(Weight::Problem, &FAILED), (Weight::Doubt, &DOUBT)] {
            let counts = self.weighing(weight);
            let is_explained = self.reasons.iter().any(|reason| reason.verdict == code.verdict);
            // What is only stalled behind a doubt is no problem of its own.
            let is_waiting = counts[Status::Stalled] == counts.total() && self.is_in_doubt();
            if counts.total() > 0 && !is_explained && !is_waiting {
                let names = self.names(|status| counts[status] > 0);
                self.raise(code.because(format!("{counts}{names}")));
            }
        }
    }

    fn refuse_weak_items(&mut self) {
        let settle = match self.profile.judges_tests {
            true => "if the new behaviour is meant, excuse it: --allow 'NAME=REASON'",
            false => {
                "mend it, or excuse it: --allow 'NAME=REASON'. Under `prove`, --plant can settle it"
            }
        };
        let weak = [
            (Status::Flaky, "passed only on a retry", "fix what makes the first try fail"),
            (Status::Xpassed, "passed although marked to fail", "remove the expected-failure mark"),
            (
                Status::Skipped,
                "skipped with no --allow",
                "run it, or excuse it: --allow 'NAME=REASON'",
            ),
            (Status::Suspect, "suspect", settle),
        ];
        for (status, what, help) in weak {
            let count = self.counts()[status];
            if count > 0 {
                let message = format!("{count} {what}{}", self.names(|other| other == status));
                self.raise_excess(status, 0, WEAK_EVIDENCE.because(message).help(help));
            }
        }
    }

    fn demand_evidence(&mut self) {
        let total = self.counts().total();
        if self.is_in_doubt() || (total == 0 && self.may_be_empty()) {
            return;
        }
        let has_evidence = self.weighing(Weight::Evidence).total() > self.passes_that_prove_nothing
            || self.items().iter().any(Item::passes_now);
        if let Some(reason) = self.lack_of_evidence.take() {
            self.raise(reason);
        } else if !has_evidence && self.reasons.is_empty() {
            self.raise(match total {
                0 => NOTHING_SEEN.because("there was nothing to look at"),
                _ => NOTHING_PASSED.because(format!("there is no evidence in {}", self.counts())),
            });
        }
    }

    fn note_unused_and_unlisted(&mut self) {
        for (allowance, used) in self.policy.allow.iter().zip(&self.used_allowances) {
            if !used && allowance.only.is_none() {
                self.notes.push(unused_note(&allowance.pattern));
            }
        }
        for (status, left_out) in self.tally.overflow().iter() {
            let left_out = counted(left_out, &format!("more {status} item"));
            self.notes.push(format!("{KEPT_PER_STATUS} are listed, and {left_out} only counted"));
        }
    }

    /// `: a, b and 3 more`, or nothing if no such item has a name.
    fn names(&self, wanted: impl Fn(Status) -> bool) -> String {
        let items = self.tally.items().iter().filter(|item| wanted(item.status));
        match listed_names(items.map(|item| &item.name)) {
            names if names.is_empty() => names,
            names => format!(": {names}"),
        }
    }

    fn mask_secrets(&mut self) {
        self.tally.mask();
        self.reasons.iter_mut().for_each(Reason::mask);
        self.notes.iter_mut().chain(&mut self.waiver).for_each(mask_in_place);
        self.view.mask();
    }
}

pub(super) fn unused_note(pattern: &str) -> String {
    format!("--allow '{pattern}' excused nothing")
}

#[cfg(test)]
mod tests;
