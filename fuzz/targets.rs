//! What is fuzzed. No target runs a command, connects, or writes outside the bench's folder.

use std::io::BufReader;
use std::path::Path;

use super::bench::Bench;
use crate::command::CommandLine;
use crate::config::Config;
use crate::forge::Repo;
use crate::http::Url;
use crate::inventory::{Detail, Inventory};
use crate::pipeline::fuzzed::{Activity, Entry, Journal, Record, State, rows};
use crate::process::{Lines, Watcher};
use crate::prove::{Corruption, Document};
use crate::receipt::{Signers, StoredReceipt};
use crate::report::{Item, Status, secrets};
use crate::results::console::Transcript;
use crate::results::log::{self, Dialect, Entry as LogEntry};

pub type Target = fn(&Bench, &[u8]);

/// Each has its seeds in `scripts/fuzz`.
pub const TARGETS: &[(&str, Target)] = &[
    ("console", console),
    ("reports", |bench, input| drop(bench.judge("reports", "paths = ['-']", input))),
    ("log", log),
    ("shell", |bench, input| lint(bench, &["test.sh"], input)),
    ("workflow", |bench, input| lint(bench, &["ci.yml"], input)),
    ("sources", |bench, input| lint(bench, &["Makefile", "package.json", "a.py", "a.ts"], input)),
    ("inventory", inventory),
    ("budget", budget),
    ("answers", answers),
    ("document", document),
    ("addresses", addresses),
    ("config", |_, input| drop(Config::parse("truegreen.toml", text(input)))),
    ("stored", stored),
];

fn text(input: &[u8]) -> String {
    String::from_utf8_lossy(input).into_owned()
}

fn console(_: &Bench, input: &[u8]) {
    let read = |chunk| {
        let invocation = CommandLine::new(&[]);
        let mut lines = Lines::new(Transcript::new(None, &invocation));
        input.chunks(chunk).for_each(|chunk| lines.watch(chunk));
        let found = lines.finish().finish();
        (found.tally.counts().clone(), found.tally.items().to_vec(), found.remarks().to_vec())
    };
    assert_eq!(read(usize::MAX), read(61), "chunking changes the account");
}

fn log(bench: &Bench, input: &[u8]) {
    let context = bench.context(b"");
    for dialect in [Dialect::GitHub, Dialect::Gh, Dialect::GitLab] {
        let read = |chunk| {
            let (mut steps, mut ends) = (Vec::new(), Vec::new());
            let each = |entry| match entry {
                LogEntry::Step(it) => {
                    steps.push((it.header, it.exit, it.console.tally.into_parts()))
                }
                LogEntry::End(end) => ends.push(end),
            };
            log::read(&context, dialect, &mut BufReader::with_capacity(chunk, input), each)
                .unwrap();
            (steps, ends)
        };
        let whole = read(1 << 16);
        assert!(!whole.1.is_empty(), "a log has no end");
        assert_eq!(whole, read(61), "chunking changes the steps");
    }
    bench.judge("reports", "paths = ['-']", input);
}

fn lint(bench: &Bench, names: &[&str], input: &[u8]) {
    for name in names {
        bench.file(name, input);
        bench.judge("lint", &format!("paths = ['{name}']"), input);
    }
}

/// The input is a file in each language, and each of its lines is a result.
fn inventory(bench: &Bench, input: &[u8]) {
    let names = [
        "test_a.py",
        "a.test.ts",
        "a.rs",
        "a_test.go",
        "a_spec.rb",
        "ATest.java",
        "CMakeLists.txt",
    ];
    let texts = names.map(|name| (name.to_owned(), text(input)));
    let inventory = Inventory::of_texts(&bench.context(b""), &texts, Detail::Bodies).unwrap();
    assert_eq!(inventory.files.len() + inventory.unreadable.len(), names.len());
    let results: Vec<_> = text(input).lines().map(|line| Item::new(line, Status::Passed)).collect();
    inventory.match_results(&results);
}

/// The input is both files, so that each limit has a measurement.
fn budget(bench: &Bench, input: &[u8]) {
    bench.file("limits", input);
    bench.judge("budget", "measured = '-', limits = 'limits'", input);
}

fn answers(bench: &Bench, input: &[u8]) {
    bench.judge("plan", "paths = ['-']", input);
    bench.judge("review", "paths = ['-']", input);
    bench.judge("needs", "from = '-', when = ['test=changes.outputs.code']", input);
}

fn document(_: &Bench, input: &[u8]) {
    for name in ["a.json", "a.yml", "a.toml", "a.env", "a"] {
        let document = Document::new(Path::new(name), input);
        document.encode(&document.cut_off());
        let leaves = document.leaves().unwrap_or_default();
        if let Some(leaf) = leaves.get(input.len() % leaves.len().max(1)) {
            assert!(!leaf.before_value().is_empty());
            assert!(document.with_key(&leaf.steps, None).len() < document.text.len());
            document.with_key(&leaf.steps, Some("é"));
        }
    }
    Corruption::affecting(&text(input)).for_each(drop);
}

fn addresses(bench: &Bench, input: &[u8]) {
    let text = text(input);
    let _ = (text.parse::<Repo>(), secrets::mask(&text));
    let (base, reference) = text.split_once('\n').unwrap_or(("http://a/b", &text));
    if let Ok(Ok(url)) = base.parse::<Url>().map(|base| base.join(reference)) {
        let _ = (url.to_string(), url.port());
    }
    let _ = CommandLine::new(&["sh".into(), "-c".into(), text.clone().into()])
        .sole_invocation()
        .map(|it| it.name());
    // Each comma is a host to look for, so a stretched address would only time the file system.
    #[cfg(feature = "postgres")]
    if text.len() < 4096 {
        let mut context = bench.context(b"");
        // With a password at hand, no file that the address names is opened.
        context.set_var("PGPASSWORD", "password");
        let parse = |text| crate::connections::Address::parse(text, &context);
        if let Ok(address) = parse(&text) {
            let named = address.with_name("own");
            let again = parse(&named).expect("the name spoils the address");
            assert_eq!(again.get("application_name"), Some("own"));
            assert_eq!(again.get("dbname"), address.get("dbname"));
        }
    }
}

fn stored(bench: &Bench, input: &[u8]) {
    let _ = Signers::parse("signers", &text(input));
    let _ = StoredReceipt::read(&bench.context(input), Path::new("-")).and_then(|it| it.claim());
    let _ = Journal::read(&bench.file("journal", input));

    // Without the check of line numbers, which would end nearly every changed journal early.
    let lines = input.split(|byte| *byte == b'\n');
    let mut entries = lines.filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
    let Some(Entry { at, record: Record::Begun(begun), .. }) = entries.next() else { return };
    let config = include_str!("../examples/pipeline/project/truegreen.toml");
    let mut state = State::new(Config::parse("", config.into()).unwrap().pipeline, begun, at);
    if entries.all(|entry| state.apply(entry).is_ok()) {
        rows(&state, Activity::Idle);
    }
}
