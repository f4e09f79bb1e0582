//! A doctest lies in the code, so its old form cannot be run on the new code. An edit to one that
//! runs is `suspect`.

use std::collections::HashSet;

use super::diff::Change;
use super::file::Age;
use super::side::FileRole;
use crate::inventory::Language;
use crate::report::{Item, Status};

/// An item for each file with such an edit. `today` are the results of the run.
pub fn edited_doctests(change: &Change, today: &[Item]) -> Vec<Item> {
    let tested: HashSet<_> = today.iter().filter_map(|it| it.path.as_deref()).collect();
    let files = change.files.iter().filter(|it| it.code == Some(FileRole::Source));
    let edited = files.filter(|it| tested.contains(it.name.as_str())).filter_map(|file| {
        let language = Language::of(&file.name)?;
        let kept: HashSet<_> = examples(file.text(Age::New)?, language).collect();
        let gone = examples(file.text(Age::Old)?, language).find(|it| !kept.contains(it))?;
        let why =
            format!("one of its doctests was changed, and is not tried as it was\nold: {gone}");
        Some(Item::new(&file.name, Status::Suspect).path(&file.name).detail(why))
    });
    edited.collect()
}

/// The lines of its doctests that can decide them.
fn examples(text: &str, language: Language) -> impl Iterator<Item = &str> {
    let mut is_in_example = false;
    text.lines().map(str::trim).filter(move |line| match language {
        Language::Python => {
            let ends = line.is_empty() || line.starts_with("\"\"\"") || line.starts_with("'''");
            is_in_example = line.starts_with(">>>") || (is_in_example && !ends);
            is_in_example
        }
        Language::Rust => {
            (line.starts_with("///") || line.starts_with("//!")) && line.contains("assert")
        }
        _ => false,
    })
}
