//! Properties that take thousands of files, and so do not go through the binary.

use std::path::Path;

use proptest::prelude::*;

use super::Reports;
use crate::process::{Context, Input};
use crate::render::{Colour, Format};
use crate::report::codes::general::{INTERNAL, MALFORMED};
use crate::report::codes::suite::{STOPPED_EARLY, TESTS_FAILED, TOO_FEW_TESTS};
use crate::report::{Item, Ledger, Policy, Profile, Report, Status, Tally, Verdict};

fn read(bytes: &[u8]) -> Report {
    // No test is written there, and a report of skips has the folder searched for some.
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/schema");
    let context = Context { input: Input::Bytes(bytes.into()), ..Context::bare(dir) };
    let gate = Reports { paths: vec!["-".into()], ..Reports::default() };
    crate::gate::judge(Profile::REPORTS, &gate, &context, Policy::default())
}

/// The recorded and the written XML and JSON reports, by name.
fn samples() -> Vec<(String, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/reports");
    let entries = [folder.join("written"), folder].into_iter().flat_map(|f| f.read_dir().unwrap());
    let mut samples: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end != "sh"))
        // These have no end to miss: a cut between two lines leaves a whole file.
        .filter(|path| !path.extension().is_some_and(|end| end == "tap" || end == "trs"))
        .filter(|path| !path.ends_with("meson.json"))
        .map(|path| (path.display().to_string(), std::fs::read(path).unwrap()))
        .collect();
    samples.sort();
    assert!(samples.len() > 30);
    samples
}

#[test]
fn a_report_that_is_cut_off_at_any_byte_is_untrusted() {
    let is_green = |(_, bytes): &(String, Vec<u8>)| read(bytes).verdict() == Verdict::Green;
    for (name, bytes) in samples().into_iter().filter(is_green) {
        for length in 0..bytes.trim_ascii_end().len() {
            let report = read(&bytes[..length]);
            assert_eq!(report.verdict(), Verdict::Untrusted, "{name} at {length}");
            assert!(!report.reasons()[0].is(&INTERNAL), "{name} at {length}");
        }
    }
}

#[test]
fn where_a_buffer_ends_changes_nothing() {
    let tail = "<testcase name='é&amp;'><failure><![CDATA[a ]] b]]]>&lt;é</failure></testcase></testsuite>";
    for shift in 0..tail.len() + 16 {
        let report =
            read(format!("<testsuite>{}{tail}", "\n".repeat((60 << 10) - shift)).as_bytes());
        assert_eq!(
            report.items(),
            [Item::new("é&", Status::Failed).detail("a ]] b]<é")],
            "{shift}"
        );
    }
}

fn any_report() -> impl Strategy<Value = Report> {
    let statuses = || prop_oneof![Just(Status::Passed), prop::sample::select(Status::ALL)];
    let text =
        || prop_oneof!["[a-z<>&\"'\\]\n\u{1}é :]{0,8}", Just("truegreen: failed".to_owned())];
    let codes =
        prop::sample::select(vec![&TOO_FEW_TESTS, &TESTS_FAILED, &STOPPED_EARLY, &MALFORMED]);
    (
        prop::sample::select(vec![Profile::RUN, Profile::SWEEP, Profile::FILES]),
        prop::collection::vec((text(), statuses(), text()), 0..4),
        prop::option::weighted(0.3, (statuses(), 1..3_u64)),
        prop::option::weighted(0.3, codes),
        any::<(bool, bool)>(),
    )
        .prop_map(|(command, items, unnamed, code, (strict, is_waived))| {
            let mut ledger = Ledger::new(command, Policy { strict, ..Policy::default() });
            let item = |(name, status, detail)| Item::new(name, status).detail(detail);
            let mut tally: Tally = items.into_iter().map(item).collect();
            unnamed.into_iter().for_each(|(status, count)| tally.add_unnamed(status, count));
            ledger.record_all(tally);
            code.into_iter().for_each(|code| ledger.raise(code.because("it went <wrong>")));
            if is_waived {
                ledger.allow_empty("only docs changed");
            }
            ledger.close()
        })
}

proptest! {
    #![proptest_config(crate::seeded(1024))]

    #[test]
    fn what_is_written_reads_back_with_the_same_verdict_and_counts(report in any_report()) {
        for format in [Format::Json, Format::Junit] {
            let mut written = Vec::new();
            format.write(&report, Colour::Off, &mut written).unwrap();
            let (back, text) = (read(&written), String::from_utf8_lossy(&written));
            prop_assert_eq!(back.verdict(), report.verdict(), "{}", text);
            prop_assert_eq!(back.counts().total(), report.counts().total(), "{}", text);
            if report.command() != "sweep" {
                prop_assert_eq!(back.counts(), report.counts(), "{}", text);
            }
        }
    }
}

#[test]
fn damage_never_crashes_a_reader() {
    let samples = samples();
    let damage = (
        0..samples.len(),
        any::<prop::sample::Index>(),
        0..40_usize,
        "[<>/\"&{}:,!\\[\\]0-9é]{0,3}",
    );
    proptest!(crate::seeded(2048), |((sample, place, lost, added) in damage)| {
        let mut bytes = samples[sample].1.clone();
        let start = place.index(bytes.len());
        bytes.splice(start..(start + lost).min(bytes.len()), added.bytes());
        prop_assert!(!read(&bytes).reasons().iter().any(|reason| reason.is(&INTERNAL)));
    });
}
