//! One task as it was written, and what is wrong with it on its own.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::value::RawValue;

use super::Task;
use crate::input::json::Entries;
use crate::report::words::shorten;
use crate::syntax::path::joined_path;

const LIKE_NEEDS: [&str; 6] = ["needs", "dependson", "dependencies", "deps", "after", "requires"];

#[derive(Default)]
pub struct Draft {
    /// Without its `needs`, which are still names.
    pub task: Task,
    pub needs: Vec<String>,
    pub faults: Vec<String>,
}

impl Draft {
    pub fn read(
        position: usize,
        written: &RawValue,
        project: &Path,
        keys_like_needs: &mut BTreeSet<String>,
    ) -> Self {
        let mut draft = Self::default();
        let entries: Entries = serde_json::from_str(written.get()).unwrap_or_default();
        for (key, _) in entries.0.iter().filter(|(key, _)| key != "needs") {
            if LIKE_NEEDS.contains(&key.to_lowercase().replace(['_', '-'], "").as_str()) {
                keys_like_needs.insert(key.clone());
            }
        }
        let [id, prompt, needs, files] = ["id", "prompt", "needs", "files"].map(|wanted| {
            let mut values = entries.all(wanted);
            let first = values.next();
            if values.next().is_some() {
                draft.faults.push(format!("has the key `{wanted}` twice"));
            }
            first.filter(|value| value.get() != "null")
        });
        draft.task.id = draft.demand(id.and_then(identifier), "has no `id`");
        if draft.task.id.is_empty() {
            draft.task.id = format!("task {}", position + 1);
        }
        draft.task.prompt = draft.demand(prompt.and_then(text), "has no `prompt`");
        draft.needs = draft.demand(list(needs, identifier), "`needs` is not a list of ids");
        for path in draft.demand(list(files, text), "`files` is not a list of paths") {
            match inside(project, &path) {
                Ok(relative) => draft.task.files.push(relative),
                Err(why) => draft.faults.push(format!("`{}` {why}", shorten(&path, 200))),
            }
        }
        draft
    }

    fn demand<T: Default>(&mut self, value: Option<T>, fault: &str) -> T {
        self.faults.extend(value.is_none().then(|| fault.to_owned()));
        value.unwrap_or_default()
    }
}

fn text(value: &RawValue) -> Option<String> {
    serde_json::from_str(value.get()).ok().filter(|text: &String| !text.trim().is_empty())
}

/// A number keeps its spelling, since `1.10` and `1.1` are two tasks.
fn identifier(value: &RawValue) -> Option<String> {
    let is_number = value.get().starts_with(|c: char| c.is_ascii_digit() || c == '-');
    if is_number { Some(value.get().to_owned()) } else { text(value) }
}

fn list(value: Option<&RawValue>, read: fn(&RawValue) -> Option<String>) -> Option<Vec<String>> {
    let values: Vec<&RawValue> = serde_json::from_str(value.map_or("[]", RawValue::get)).ok()?;
    values.into_iter().map(read).collect()
}

/// Goes by the text alone: the files do not exist yet.
fn inside(project: &Path, path: &str) -> Result<String, &'static str> {
    const OUTSIDE: &str = "is outside the project";
    let relative = Path::new(path).strip_prefix(project).ok().and_then(Path::to_str);
    let path = relative.unwrap_or(path).replace('\\', "/");
    let has_drive = path.get(1..3) == Some(":/");
    if path.starts_with('/') || path.starts_with("~/") || has_drive {
        return Err(OUTSIDE);
    }
    match joined_path("", &path) {
        inner if inner.split('/').next() == Some("..") => Err(OUTSIDE),
        _ if path.split('/').any(|part| part.eq_ignore_ascii_case(".git")) => {
            Err("is git's own, not the project's")
        }
        _ if path.contains('\0') => Err("is not a path"),
        inner if inner.is_empty() => Err("names no file"),
        inner => Ok(inner),
    }
}
