//! The harness that `scripts/fuzz` builds. Tests compile it too, so that it keeps up with the code.

#![allow(clippy::expect_used, clippy::unwrap_used, reason = "here a panic is how to fail")]

pub mod bench;
mod growth;
mod targets;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Mutex;

use crate::process::lock;
use bench::Bench;
use targets::{TARGETS, Target};

/// The place and message of the last panic. A gate catches its own, so only a hook sees them all.
static PANIC: Mutex<Option<(String, String)>> = Mutex::new(None);

/// Goes on after a finding, so that one shallow fault does not hide the others.
struct Session {
    target: Target,
    bench: Bench,
    /// Gets the smallest input for each finding.
    findings: PathBuf,
}

impl Session {
    fn new(name: &str, findings: PathBuf) -> Self {
        let (_, target) = TARGETS.iter().find(|(known, _)| *known == name).expect("no such target");
        Self { target: *target, bench: Bench::new(), findings }
    }

    fn read(&self, input: &[u8]) {
        let _ = catch_unwind(AssertUnwindSafe(|| (self.target)(&self.bench, input)));
        if let Some((place, message)) = lock(&PANIC).take() {
            self.keep(&place, &message, input);
        }
    }

    /// Short inputs never show a stack overflow or quadratic time, so this makes long ones.
    fn stretch(&self, input: &[u8]) {
        let Some(pattern) = growth::Pattern::within(input) else { return };
        let steep = pattern.steep_input(|long| {
            // Nothing can be saved after a stack overflow.
            std::fs::write(self.findings.with_file_name("last-input"), long).unwrap();
            self.read(long);
        });
        if let Some(long) = steep {
            self.keep(&format!("slow-{:02x}", pattern.id()), &pattern.to_string(), &long);
        }
    }

    fn keep(&self, name: &str, message: &str, input: &[u8]) {
        let file = self.findings.join(name.replace(['/', ':'], "-"));
        if file.metadata().map_or(true, |kept| kept.len() > input.len() as u64) {
            std::fs::write(file.with_added_extension("why"), format!("{message:.2000}\n")).unwrap();
            std::fs::write(file, input).unwrap();
        }
    }
}

#[cfg(fuzzing)]
mod entry {
    use std::env::var;
    use std::sync::LazyLock;

    use super::{PANIC, Session, lock};

    static SESSION: LazyLock<(Session, bool)> = LazyLock::new(|| {
        let session =
            Session::new(&var("FUZZ_TARGET").unwrap(), var("FUZZ_FINDINGS").unwrap().into());
        std::panic::set_hook(Box::new(|panic| {
            *lock(&PANIC) = panic.location().map(|place| (place.to_string(), panic.to_string()));
        }));
        (session, var("FUZZ_STRETCH").is_ok())
    });

    libfuzzer_sys::fuzz_target!(|input| match &*SESSION {
        (session, true) => session.stretch(input),
        (session, false) => session.read(input),
    });
}

#[test]
fn every_target_reads_the_seeds() {
    let bench = Bench::new();
    for seed in [
        &include_bytes!("seeds/journal.jsonl")[..],
        include_bytes!("seeds/receipt.json"),
        include_bytes!("seeds/github.log"),
        include_bytes!("seeds/gitlab.log"),
    ] {
        TARGETS.iter().for_each(|(_, target)| target(&bench, seed));
    }
}

#[test]
fn the_smallest_input_of_a_finding_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let session = Session::new("answers", folder.path().join("findings"));
    std::fs::create_dir(&session.findings).unwrap();
    for input in ["long", "ab", "abc"] {
        *lock(&PANIC) = Some(("src/a.rs:1:2".into(), "a bug".into()));
        session.read(input.as_bytes());
    }
    session.stretch(b"APPROVE");
    assert_eq!(std::fs::read(session.findings.join("src-a.rs-1-2")).unwrap(), b"ab");
    assert!(folder.path().join("last-input").metadata().unwrap().len() > 1000);
}
