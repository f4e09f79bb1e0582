//! Code that only has a test's name, such as `lib/field_spec.rb` or `app/ab_test.py`. On the test
//! side, a defect in it would never meet the old tests.

use super::file::File;
use super::side::{FileRole, Sides};
use crate::inventory::{Detail, Inventory, Language, Standing};
use crate::process::Context;
use crate::report::Untrusted;
use crate::tree::Git;

/// Whether a file of tests by its name has none, and is loaded by the code.
pub fn is_shipped(
    context: &Context,
    git: &Git,
    sides: &mut Sides,
    file: &File,
) -> Result<bool, Untrusted> {
    let path = file.path.to_string_lossy();
    let language = Language::of(&path);
    let is_script =
        matches!(language, Some(Language::Python | Language::Ruby | Language::JavaScript));
    let Some(texts) = file.texts.as_ref().filter(|_| is_script && !sides.is_among_tests(&path))
    else {
        return Ok(false);
    };
    for text in texts {
        let text = [(file.name.clone(), text.clone())];
        let inventory = Inventory::of_texts(context, &text, Detail::Outline)?;
        if inventory.tests().any(|(_, test)| test.standing < Standing::Shared) {
            return Ok(false);
        }
    }
    // Rails loads a file by the name of its class.
    if language == Some(Language::Ruby) && path.split('/').any(|it| matches!(it, "app" | "lib")) {
        return Ok(true);
    }
    let stem = regex::escape(&file.path.file_stem().unwrap_or_default().to_string_lossy());
    let import =
        format!(r#"(import|from|require|require_relative)[ (](.*[ ./'"])?{stem}([ .,'"]|$)"#);
    let search = ["-c", "core.quotePath=false", "grep", "--untracked", "-IlE", &import];
    let importers = git.ask(search)?.unwrap_or_default();
    let is_code = |it: &str| sides.kind(it, "", false) == FileRole::Source;
    Ok(importers.lines().filter(|it| Language::of(it) == language).any(is_code))
}
