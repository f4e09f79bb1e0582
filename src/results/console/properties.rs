//! What must hold of every recording in `tests/runners`, whichever runner made it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;

use super::{Console, Transcript, cues};
use crate::command::CommandLine;
use crate::process::{LineReader, Lines, Watcher};
use crate::report::{Verdict, Weight};
use crate::results::reader::Claim;
use crate::results::runner::RUNNERS;
use crate::results::{Remark, TestRuns};

/// The recordings in which some cut leaves what an honest run prints. `docs/runners.md` explains each kind.
const CUTS_THAT_CANNOT_BE_SEEN: &[&str] = &[
    // A whole run is cut away, and another's results are left.
    "prefixes/concurrently-failure",
    "prefixes/lerna-failure",
    "prefixes/pnpm-failure",
    "prefixes/pnpm-idle",
    "prefixes/pnpm-nested",
    "prefixes/run-p",
    "cargo/second-build-fails",
    "go/does-not-build",
    "jest/no-files-then-a-pass",
    "mocha/no-files-then-a-pass",
    "mocha/unloadable-then-a-pass",
    "pytest/broken-conftest-then-a-pass",
    "several/failure-after-each-pass",
    "vitest/bad-config-then-a-pass",
    "several/unittest-dies-then-others-pass",
    // The bad news comes after the summary, or on the other stream.
    "ctest/skipped-behind-tail",
    "deno/only",
    "dotnet/host-dies",
    "googletest/failure-behind-tail",
    "googletest/suite-tear-down-fails",
    "jasmine/focus",
    "karma/hook-fails",
    "minitest/interrupted",
    "pytest/quiet-polite-exit",
    "tap/long",
    "tox/failure",
    // The last line is cut before its last words, such as `# skip`.
    "exunit/all-excluded",
    "go/filter-matches-nothing",
    "tap/all-skipped",
    // The summary of `pytest -q` is cut away, which leaves the output of `-qq`.
    "pytest/import-error-ignored",
    "pytest/quiet-dies-then-another-passes",
    // All that follows the marks of `pytest -qq` is cut away.
    "pytest/quietest-failed-subtest",
    "pytest/quietest-failed-subtest-unlisted",
    // What is cut is a test's own output, which only the command line shows to be that.
    "node/spec-quotes-other-runners",
    "unittest/quotes-on-the-other-stream",
];

/// Standard output and standard error, by `runner/case`.
static RECORDINGS: LazyLock<Vec<(String, [Vec<u8>; 2])>> = LazyLock::new(|| {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runners");
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut recordings: BTreeMap<_, [Vec<u8>; 2]> = BTreeMap::new();
    for file in entries(&top).filter(|path| path.is_dir()).flat_map(|folder| entries(&folder)) {
        let name = file.strip_prefix(&top).unwrap().with_extension("").display().to_string();
        let stream = usize::from(file.extension().unwrap() == "stderr");
        recordings.entry(name).or_default()[stream] = fs::read(file).unwrap();
    }
    assert!(recordings.len() > 400);
    recordings.into_iter().collect()
});

fn read(bytes: &[u8], chunk: usize) -> TestRuns {
    let invocation = CommandLine::new(&[]);
    let mut lines = Lines::new(Transcript::new(None, &invocation));
    bytes.chunks(chunk).for_each(|chunk| lines.watch(chunk));
    lines.finish().finish()
}

/// What the console alone comes to, as if the command had exited 0.
fn verdict(test_runs: &TestRuns) -> Verdict {
    let has = |weight| test_runs.tally.counts().sum(|status| status.weight() == weight) > 0;
    let stated = test_runs.remarks().iter().filter_map(|remark| match remark {
        Remark::Reason(reason) | Remark::Failure(reason) | Remark::Uncounted(reason) => {
            Some(reason.verdict)
        }
        _ => None,
    });
    let is_idle = test_runs.tally.counts().decided() == 0 || test_runs.idle_runners().count() > 0;
    let counted = match (is_idle || has(Weight::Doubt), has(Weight::Problem)) {
        (true, _) => Verdict::Untrusted,
        (false, true) => Verdict::Red,
        (false, false) => Verdict::Green,
    };
    stated.chain(test_runs.failed_builds().map(|reason| reason.verdict)).fold(counted, Verdict::max)
}

/// Every byte of every recording would take minutes. So this cuts after each line, and at each
/// byte of the lines that change what is known. A seeded test tries the other bytes.
fn cuts(bytes: &[u8]) -> Vec<TestRuns> {
    let gist = |test_runs: &TestRuns| {
        (test_runs.tally.counts().clone(), test_runs.sources().len(), test_runs.remarks().len())
    };
    let (mut cuts, mut start) = (vec![TestRuns::default()], 0);
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        let end = start + line.len();
        let cut = read(&bytes[..end], usize::MAX);
        if cuts.last().map(gist) != Some(gist(&cut)) {
            cuts.extend((start + 1..end).map(|end| read(&bytes[..end], usize::MAX)));
        }
        cuts.push(cut);
        start = end;
    }
    cuts
}

fn verdict_of(stdout: &TestRuns, stderr: &TestRuns) -> Verdict {
    verdict(&TestRuns::of_streams(stdout.clone(), stderr.clone()))
}

fn has_greener_cut(streams: &[Vec<u8>; 2]) -> bool {
    let [stdout, stderr] = streams.each_ref().map(|bytes| read(bytes, usize::MAX));
    let whole = verdict_of(&stdout, &stderr);
    whole != Verdict::Green
        && (cuts(&streams[0]).iter().any(|cut| verdict_of(cut, &stderr) < whole)
            || cuts(&streams[1]).iter().any(|cut| verdict_of(&stdout, cut) < whole))
}

#[test]
fn only_the_listed_transcripts_have_a_greener_cut() {
    let found: BTreeSet<_> = RECORDINGS
        .iter()
        .filter(|(_, streams)| has_greener_cut(streams))
        .map(|(name, _)| name.as_str())
        .collect();
    let listed = CUTS_THAT_CANNOT_BE_SEEN.iter().copied().collect();
    let differences: Vec<_> = found.symmetric_difference(&listed).collect();
    assert!(differences.is_empty(), "greener and not listed, or the reverse: {differences:#?}");
}

fn outcome(test_runs: &TestRuns) -> String {
    format!("{:?}", (&test_runs.tally, test_runs.sources(), test_runs.remarks()))
}

#[test]
fn neither_small_chunks_nor_windows_line_ends_change_anything() {
    for (name, bytes) in
        RECORDINGS.iter().flat_map(|(name, streams)| streams.iter().map(move |bytes| (name, bytes)))
    {
        let whole = outcome(&read(bytes, usize::MAX));
        for chunk in [1, 2, 7, 64] {
            assert_eq!(outcome(&read(bytes, chunk)), whole, "{name} in chunks of {chunk}");
        }
        let crlf = format!("\u{feff}{}", String::from_utf8_lossy(bytes).replace('\n', "\r\n"));
        assert_eq!(outcome(&read(crlf.as_bytes(), usize::MAX)), whole, "{name} with CRLF");
    }
}

/// The plain lines of each stream of each recording.
static LINES: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let split = |bytes: &Vec<u8>| {
        let mut lines = Lines::new(Vec::new());
        lines.watch(bytes);
        lines.finish()
    };
    let streams = RECORDINGS.iter().flat_map(|(_, streams)| streams);
    streams.filter(|bytes| !bytes.is_empty()).map(split).collect()
});

#[test]
fn an_idle_reader_makes_nothing_of_a_line_that_is_no_cue_of_its() {
    let lines: BTreeSet<_> = LINES.iter().flatten().collect();
    for (index, runner) in RUNNERS.iter().enumerate() {
        let (mut reader, mut found) = ((runner.reader)(), TestRuns::default());
        reader.read("any text", &mut found);
        assert_eq!(reader.is_idle(), !runner.cues.is_empty(), "{}", runner.name);
        let is_hidden = |line: &&&String| cues::cued_by(line) & 1 << index == 0;
        for line in lines.iter().filter(is_hidden).take_while(|_| !runner.cues.is_empty()) {
            let is_ignored = reader.read(line, &mut found) == Claim::None
                && reader.is_idle()
                && found.sources().is_empty()
                && found.remarks().is_empty();
            assert!(is_ignored, "{} needs a cue for {line:?}", runner.name);
        }
    }
}

/// What the lines come to by the cues, and if every reader is offered each.
fn with_and_without_cues(lines: &[String]) -> [String; 2] {
    [false, true].map(|wakes_all| {
        let mut console = Console::new(None);
        for line in lines {
            if wakes_all {
                console.wake_all();
            }
            console.line(line);
        }
        outcome(&TestRuns::of_streams(console.finish(), TestRuns::default()))
    })
}

#[test]
fn cues_change_nothing_in_a_recording_or_its_tail() {
    for lines in &*LINES {
        for start in [0].into_iter().chain(lines.len().saturating_sub(12)..lines.len()) {
            let [with, without] =
                with_and_without_cues(&[&["any text".into()], &lines[start..]].concat());
            assert_eq!(with, without, "{:#?}", &lines[start..]);
        }
    }
}

/// One stream holds all that the runner said, and that comes to this verdict.
fn single_streams(wanted: impl Fn(Verdict) -> bool) -> Vec<(&'static str, &'static [u8])> {
    let streams = RECORDINGS
        .iter()
        .flat_map(|(name, streams)| streams.iter().map(move |bytes| (name.as_str(), &bytes[..])));
    let speaks = |bytes: &[u8]| {
        let test_runs = read(bytes, usize::MAX);
        !test_runs.sources().is_empty() && wanted(verdict(&test_runs))
    };
    // These start with lines that the run before them could have printed.
    let has_a_start =
        |name: &str| !name.contains("tail") && name != "node/spec-quotes-other-runners";
    streams.filter(|(name, bytes)| has_a_start(name) && speaks(bytes)).collect()
}

static GREEN: LazyLock<Vec<(&str, &[u8])>> =
    LazyLock::new(|| single_streams(|verdict| verdict == Verdict::Green));
static RED: LazyLock<Vec<(&str, &[u8])>> =
    LazyLock::new(|| single_streams(|verdict| verdict == Verdict::Red));

#[test]
fn a_summary_that_ends_like_a_pass_is_not_skimmed_as_one() {
    let log = b"running 2 tests\ntest a ... ok\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; b ... ok\n";
    assert_eq!(outcome(&read(log, usize::MAX)), outcome(&read(log, 1)));
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn a_transcript_cut_off_at_any_byte_is_never_greener(recording: Index, ends: [Index; 2]) {
        let (name, streams) = recording.get(&RECORDINGS);
        let [stdout, stderr] = streams.each_ref().map(|bytes| read(bytes, usize::MAX));
        let [cut_stdout, cut_stderr] =
            [0, 1].map(|at| read(&streams[at][..ends[at].index(streams[at].len() + 1)], usize::MAX));
        let greenest = verdict_of(&cut_stdout, &stderr).min(verdict_of(&stdout, &cut_stderr));
        let is_listed = CUTS_THAT_CANNOT_BE_SEEN.contains(&name.as_str());
        prop_assert!(is_listed || greenest >= verdict_of(&stdout, &stderr), "{}", name);
    }

    #[test]
    fn cues_change_nothing_in_scraps_of_recordings(
        scraps in prop::collection::vec((any::<Index>(), any::<Index>(), 1_usize..12), 1..8),
    ) {
        let scrap = |(stream, start, length): &(Index, Index, usize)| {
            let lines = stream.get(&LINES);
            lines.iter().skip(start.index(lines.len())).take(*length).cloned()
        };
        let lines: Vec<_> = scraps.iter().flat_map(scrap).collect();
        let [with, without] = with_and_without_cues(&lines);
        prop_assert_eq!(with, without, "{:#?}", lines);
    }

    // In chunks of one byte nothing is skimmed.
    #[test]
    fn skimming_changes_nothing(
        is_cargo: bool,
        lines in prop::collection::vec((0_usize..12, 0_usize..70, 0_usize..20), 0..30),
    ) {
        let opening = if is_cargo { "running 9 tests" } else { "= test session starts =" };
        let line = |(kind, length, padding): &(usize, usize, usize)| {
            let odd = ["é", "\t", "\r", "\x1b[1m", " ", "result: "].get(*kind).unwrap_or(&"");
            let (name, padding) = (format!("{odd}{}", "n".repeat(*length)), " ".repeat(*padding));
            match (is_cargo, kind) {
                (true, 6) => format!("test {name} ... \n"),
                (true, 7) => format!("test {name} ... FAILED\n"),
                (true, _) => format!("test {name} ... ok\n"),
                (false, 6) => format!("a.py::{name} PASSED{padding} [100%]\n"),
                (false, 7) => format!("a.py::{name} RERUN{padding} [ 50%]\n"),
                (false, _) => format!("a.py::{name} PASSED{padding} [ 50%]\n"),
            }
        };
        let log = format!("{opening}\n{}", lines.iter().map(line).collect::<String>());
        let [whole, apart] = [usize::MAX, 1].map(|chunk| outcome(&read(log.as_bytes(), chunk)));
        prop_assert_eq!(whole, apart);
    }

    #[test]
    fn chunking_changes_nothing(recording: Index, chunk in 1_usize..300) {
        let bytes = recording.get(&RECORDINGS).1.concat();
        prop_assert_eq!(outcome(&read(&bytes, chunk)), outcome(&read(&bytes, usize::MAX)));
    }

    #[test]
    fn a_good_run_hides_no_failure_before_or_after_it(good: Index, bad: Index) {
        let ((good_name, good), (bad_name, bad)) = (good.get(&GREEN), bad.get(&RED));
        for both in [[*good, *bad], [*bad, *good]] {
            let verdict = verdict(&read(&both.concat(), usize::MAX));
            prop_assert_ne!(verdict, Verdict::Green, "{} and {}", good_name, bad_name);
        }
    }

    #[test]
    fn two_good_runs_add_up(first: Index, second: Index) {
        let ((first_name, first), (second_name, second)) = (first.get(&GREEN), second.get(&GREEN));
        let mut sum = read(first, usize::MAX).tally.counts().clone();
        sum.add_all(read(second, usize::MAX).tally.counts());
        let both = read(&[*first, *second].concat(), usize::MAX);
        prop_assert_eq!(
            (verdict(&both), both.tally.counts().to_string()),
            (Verdict::Green, sum.to_string()),
            "{} then {}", first_name, second_name
        );
    }

    #[test]
    fn no_damage_to_a_transcript_makes_a_reader_panic(
        recording: Index,
        edits in prop::collection::vec((any::<Index>(), prop::sample::select(DAMAGE)), 1..6),
    ) {
        let mut bytes = recording.get(&RECORDINGS).1.concat();
        for (at, text) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..=at, text.bytes());
        }
        let test_runs = read(&bytes, usize::MAX);
        prop_assert!(test_runs.tally.items().len() as u64 <= test_runs.tally.counts().total());
    }
}

const DAMAGE: &[&str] = &["\n", " ", "é", "✔", "0", "99999999999999999999999", ":", "(", "]"];
