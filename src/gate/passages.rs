//! The source around each test that is a problem, for the page.

use std::collections::{BTreeMap, HashMap};

use crate::input::{MIB, read_text};
use crate::process::Context;
use crate::report::codes::suite::NEVER_RAN;
use crate::report::view::{MOST_IN_FULL, Passage};
use crate::report::words::shorten;
use crate::report::{Item, Ledger, Status, secrets};
use crate::syntax::source::Language;

/// A test's line is where it starts, or where it failed.
const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 4;
const LINE_BYTES: usize = 200;

/// By [`Item::place`].
pub fn of_problems(context: &Context, ledger: &Ledger) -> BTreeMap<String, Passage> {
    let mut texts = HashMap::new();
    let passage = |item: &Item| {
        let (path, line) = (item.path.clone()?, item.line?.get() as usize);
        let text = texts.entry(path).or_insert_with_key(|path| read(context, ledger, path));
        let first_line = line.saturating_sub(LINES_BEFORE).max(1);
        let lines = text.as_ref()?.lines().take(line + LINES_AFTER).skip(first_line - 1);
        let lines: Vec<_> =
            lines.map(|it| shorten(&secrets::mask_source(it), LINE_BYTES)).collect();
        let is_there = first_line + lines.len() > line;
        Some((item.place()?, Passage { first_line, lines })).filter(|_| is_there)
    };
    let not_passed = ledger.counts().sum(|it| !matches!(it, Status::Passed | Status::Skipped));
    let problems = ledger.items().iter().filter(|item| is_in_the_files(item));
    problems.take(MOST_IN_FULL.min(not_passed as usize)).filter_map(passage).collect()
}

/// The line of a lost test is one of the base.
fn is_in_the_files(item: &Item) -> bool {
    match item.status {
        Status::Failed | Status::Errored | Status::Weakened | Status::Suspect => true,
        Status::Missing => item.rule.as_deref() == Some(NEVER_RAN.id),
        _ => false,
    }
}

/// A report file may name any path, so only the project's own source is read.
fn read(context: &Context, ledger: &Ledger, path: &str) -> Option<String> {
    let file = context.path(path).canonicalize().ok()?;
    Language::by_suffix(file.extension()?.to_str()?)?;
    file.strip_prefix(ledger.view.origin.top.canonicalize().ok()?).ok()?;
    read_text(context, &file, MIB).ok()
}
