//! What real runners printed and wrote, for tests that cut or edit it.

use std::fs;
use std::path::Path;

use crate::support::{Answer, Project};

/// A file of `tests/runners`, such as `pytest/quiet.stdout`.
pub fn transcript(name: &str) -> String {
    read(&format!("runners/{name}"))
}

/// A file of `tests/fixtures/reports`.
pub fn report(name: &str) -> String {
    read(&format!("fixtures/reports/{name}"))
}

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)).unwrap()
}

/// Fails if there is nothing to replace, so that a new recording cannot make a test idle.
#[track_caller]
pub fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "no {old:?} in\n{text}");
    text.replace(old, new)
}

/// Judges a command that prints `output` and exits 0, as any runner does behind `|| true`.
#[track_caller]
pub fn printing(flags: &str, output: &str) -> Answer {
    Project::new().file("output", output).judge(&format!("run {flags} -- cat output"))
}

/// The lines before the first that holds `mark`.
#[track_caller]
pub fn until<'a>(text: &'a str, mark: &str) -> &'a str {
    let at = text.find(mark).unwrap_or_else(|| panic!("no {mark:?} in\n{text}"));
    &text[..text[..at].rfind('\n').map_or(0, |end| end + 1)]
}

/// The first line that holds `mark`, and those after it.
#[track_caller]
pub fn since<'a>(text: &'a str, mark: &str) -> &'a str {
    &text[until(text, mark).len()..]
}
