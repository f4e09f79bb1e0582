use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::report::StoredReport;
use crate::report::codes::general::UNREADABLE;
use crate::seeded;

fn close(statuses: &[Status], policy: Policy) -> Report {
    let mut ledger = Ledger::new(Profile::RUN, policy);
    for (index, status) in statuses.iter().enumerate() {
        ledger.record(Item::new(format!("t{index}"), *status));
    }
    ledger.close()
}

fn statuses() -> impl Strategy<Value = Vec<Status>> {
    let status = prop_oneof![Just(Status::Passed), Just(Status::Skipped), select(Status::ALL)];
    prop::collection::vec(status, 0..6)
}

fn lenient() -> Policy {
    Policy {
        allow: vec!["*=known".parse().unwrap()],
        allow_empty: Some("may be empty".parse().unwrap()),
        strict: false,
    }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn the_verdict_follows_the_contract(statuses in statuses()) {
        let has = |weight| statuses.iter().any(|status| status.weight() == weight);
        let wanted = match (has(Weight::Doubt), has(Weight::Problem), has(Weight::Evidence)) {
            (false, true, _) => Verdict::Red,
            (false, false, true) => Verdict::Green,
            _ => Verdict::Untrusted,
        };
        let report = close(&statuses, Policy::default());
        prop_assert_eq!(report.verdict(), wanted);
        prop_assert_eq!(report.counts().total(), statuses.len() as u64);
        prop_assert_eq!(report.reasons().is_empty(), wanted == Verdict::Green);
    }

    #[test]
    fn no_exception_excuses_a_failure_or_a_doubt_or_makes_a_pass(statuses in statuses()) {
        let report = close(&statuses, lenient());
        if report.verdict() == Verdict::Green && !statuses.is_empty() {
            prop_assert!(statuses.iter().any(|status| status.weight() == Weight::Evidence));
            prop_assert!(!statuses.iter().any(|s| s.is_failure() || s.weight() == Weight::Doubt));
        }
        prop_assert_eq!(report.waiver().is_some(), statuses.is_empty());
    }

    #[test]
    fn strict_turns_weak_items_and_nothing_else_red(statuses in statuses()) {
        use Status::{Flaky, Skipped, Suspect, Xpassed};
        let plain = close(&statuses, Policy::default()).verdict();
        let strict = close(&statuses, Policy { strict: true, ..Policy::default() }).verdict();
        let is_weak = statuses.iter().any(|s| matches!(s, Flaky | Xpassed | Skipped | Suspect));
        prop_assert_eq!(strict, if is_weak { plain.max(Verdict::Red) } else { plain });
    }

    #[test]
    fn a_stored_report_closes_to_the_same_result(statuses in statuses(), is_lenient: bool) {
        let report = close(&statuses, if is_lenient { lenient() } else { Policy::default() });
        let stored: StoredReport = serde_json::from_str(&serde_json::to_string(&report)?)?;
        let again = stored.close().unwrap();
        prop_assert_eq!(serde_json::to_value(&again)?, serde_json::to_value(&report)?);
    }
}

#[test]
fn a_waiver_does_not_cover_a_failed_read() {
    let mut ledger = Ledger::new(Profile::RUN, lenient());
    ledger.raise(UNREADABLE.because("gone"));
    let report = ledger.close();
    assert_eq!((report.verdict(), report.waiver()), (Verdict::Untrusted, None));
}

#[test]
fn a_pass_that_was_set_aside_is_no_evidence() {
    let mut ledger = Ledger::new(Profile::FILES, Policy::default());
    ledger.record_without_evidence(Item::new("command", Status::Passed));
    assert_eq!(ledger.close().verdict(), Verdict::Untrusted);
}
