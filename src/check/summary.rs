//! The items and reasons of `check` itself: one item for each check, and for each protected path.

use super::setup::Base;
use crate::config::FILE_NAME;
use crate::report::codes::config::{CHECKS_FAILED, CHECKS_IN_DOUBT, PROTECTED_CHANGED};
use crate::report::words::{counted, listed, shorten};
use crate::report::{Item, Ledger, Report, Status, Verdict};

/// The status of an item that stands for a whole report.
pub fn status_of(report: &Report) -> Status {
    match report.verdict() {
        Verdict::Green => Status::Passed,
        Verdict::Red => Status::Failed,
        Verdict::Untrusted => Status::Unknown,
    }
}

pub fn item(name: &str, report: &Report) -> Item {
    let cause = report.reasons().first().and_then(|reason| reason.message.lines().next());
    let detail = cause.or(report.waiver()).map(str::to_owned);
    Item::new(name, status_of(report)).detail(detail.unwrap_or_else(|| report.counts().to_string()))
}

pub fn conclude(verdicts: &[(&str, Verdict)], ledger: &mut Ledger) {
    for code in [&CHECKS_FAILED, &CHECKS_IN_DOUBT] {
        let names = verdicts.iter().filter(|(_, verdict)| *verdict == code.verdict);
        let names: Vec<_> = names.map(|(name, _)| format!("`{}`", shorten(name, 120))).collect();
        if !names.is_empty() {
            let (checks, are) = if names.len() == 1 { ("check", "is") } else { ("checks", "are") };
            let message = format!("the {checks} {} {are} {}", listed(names), code.verdict);
            ledger.raise(code.because(message));
        }
    }
}

pub fn record_base(base: &Base, ledger: &mut Ledger) {
    let name = &base.name;
    if !base.has_config {
        ledger.note(format!("{name} has no {FILE_NAME}, so the working one is used"));
    }
    // Protected paths count from the top.
    ledger.view.origin.dir = ledger.view.origin.top.clone();
    let mut refused = Vec::new();
    for (path, what) in &base.protected {
        let failed_before = ledger.counts()[Status::Failed];
        let item = Item::new(path, Status::Failed).detail(format!("protected, and {what}"));
        ledger.record(item.path(path).excusable());
        refused.extend((ledger.counts()[Status::Failed] > failed_before).then_some(path));
    }
    if !refused.is_empty() {
        let paths = counted(refused.len() as u64, "protected path");
        let message = format!("{paths} changed since {name}: {}", listed(refused));
        ledger.raise(PROTECTED_CHANGED.because(message));
    }
}
