//! Puts the new form of some tests into their old file, for when the new file needs the new code.

use std::collections::{BTreeSet, HashSet};

use super::file::Age;
use super::imports::with_imports;
use super::sources::{Sources, Written};

/// The pairs are old and new tests, and all the old ones are of one file.
pub fn graft(sources: &Sources, pairs: &[(Written<'_>, Written<'_>)]) -> Option<String> {
    let file = pairs.first()?.0.file;
    let (text, mut edits) = (sources.text(Age::Old, &file.path), Vec::new());
    let mut brought = HashSet::new();
    for (old, new) in pairs {
        let new_text = sources.text(Age::New, &new.file.path);
        // Under a new name, the result could not be found.
        let (from, to) = match old.test.name == new.test.name {
            true => (&old.test.span, &new.test.span),
            false => (&old.test.body.span, &new.test.body.span),
        };
        edits.push((from.clone(), new_text.get(to.clone())?.to_owned()));
        let helpers = sources.helpers_of(Age::New, new.file, &new.test.body).into_iter();
        for (_, helper) in helpers.filter(|(home, _)| home.path == new.file.path) {
            let key = (&helper.name, &helper.owner);
            let own = new_text.get(helper.span.clone())?;
            match file.helpers.iter().find(|it| (&it.name, &it.owner) == key) {
                _ if !brought.insert(key) => {}
                Some(namesake) => edits.push((namesake.span.clone(), own.to_owned())),
                None => {
                    // A method goes beside the test, and a function to the end.
                    let at = if helper.owner.is_some() { old.test.span.end } else { text.len() };
                    let start = new_text[..helper.span.start].rsplit('\n').next()?;
                    edits.push((at..at, format!("\n{start}{own}\n")));
                }
            }
        }
    }
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut grafted, mut done) = (String::new(), 0);
    for (span, replacement) in edits {
        if let Some(before) = text.get(done..span.start) {
            grafted.extend([before, &replacement]);
            done = span.end;
        }
    }
    grafted += text.get(done..)?;
    let homes: BTreeSet<_> = pairs.iter().map(|(_, new)| &new.file.path).collect();
    Some(homes.into_iter().fold(grafted, |grafted, path| {
        with_imports(file.language, grafted, &text, &sources.text(Age::New, path))
    }))
}
