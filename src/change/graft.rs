//! Puts the new form of some tests into their old file, for when the new file needs the new code.

use super::file::Age;
use super::sources::{Sources, Written};
use crate::inventory::Language;

/// The pairs are old and new tests, and all the old ones are of one file.
pub fn graft(sources: &Sources, pairs: &[(Written<'_>, Written<'_>)]) -> Option<String> {
    let file = pairs.first()?.0.file;
    let (text, mut edits, mut imports) =
        (sources.text(Age::Old, &file.path), Vec::new(), Vec::new());
    for (old, new) in pairs {
        let new_text = sources.text(Age::New, &new.file.path);
        // Under a new name, the result could not be found.
        let mut spans = vec![match old.test.name == new.test.name {
            true => (old.test.span.clone(), new.test.span.clone()),
            false => (old.test.body.span.clone(), new.test.body.span.clone()),
        }];
        let new_helpers = sources.helpers_of(Age::New, new.file, &new.test.body);
        for (_, helper) in new_helpers.iter().filter(|(home, _)| home.path == new.file.path) {
            let namesake = file
                .helpers
                .iter()
                .find(|it| (&it.name, &it.owner) == (&helper.name, &helper.owner));
            spans.extend(namesake.map(|it| (it.span.clone(), helper.span.clone())));
        }
        for (from, to) in spans {
            edits.push((from, new_text.get(to)?.to_owned()));
        }
        if file.language == Language::Python {
            imports.extend(
                python_imports(&new_text).filter(|line| !text.contains(line)).map(String::from),
            );
        }
    }
    edits.sort_by_key(|(span, _)| span.start);
    let (mut grafted, mut done) = (String::new(), 0);
    for (span, replacement) in edits {
        if let Some(before) = text.get(done..span.start) {
            grafted.extend([before, &replacement]);
            done = span.end;
        }
    }
    grafted += text.get(done..)?;
    imports.sort_unstable();
    imports.dedup();
    // A looser assertion may need one, such as `math`, and another may be what does not load.
    grafted.extend(
        imports.iter().map(|line| format!("\ntry:\n    {line}\nexcept Exception:\n    pass\n")),
    );
    Some(grafted)
}

fn python_imports(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| {
        let is_import =
            line.starts_with("import ") || (line.starts_with("from ") && line.contains(" import "));
        is_import && !line.contains(['(', '\\']) && !line.contains("__future__")
    })
}
