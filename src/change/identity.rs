//! What makes a result the same test in two runs.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::report::{Item, secrets};

/// What differs between two runs of one test: an address, a temporary path, a UUID, a doctest's
/// line, or the number that stands for a result with no name.
static UNSTABLE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let temporary = r#"(?:/private)?(?:/tmp|/var/tmp|/var/folders|/dev/shm|/home/runner/work/_temp)/[^ \]\)'",:]*"#;
    let uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    Regex::new(&format!(r"0x[0-9a-fA-F]{{6,}}|{temporary}|{uuid}|\(line [0-9]+\)|^#[0-9]+$")).ok()
});

/// A test's home, and its name.
pub type Identity = (String, String);

pub fn identity(item: &Item) -> Identity {
    let name = stable(&item.name).into_owned();
    (secrets::mask(home(item, &name)).into_owned(), name)
}

/// A stored text is masked, so today's must be too.
pub fn stable(text: &str) -> Cow<'_, str> {
    let text = secrets::mask(text);
    match UNSTABLE.as_ref().filter(|unstable| unstable.is_match(&text)) {
        Some(unstable) => unstable.replace_all(&text, "*").into_owned().into(),
        None => text,
    }
}

/// Its file, or else its package, class or module.
pub fn home<'a>(item: &'a Item, name: &'a str) -> &'a str {
    let module = || name.rsplit_once("::").map(|(module, _)| module);
    item.path.as_deref().or(item.suite.as_deref()).or_else(module).unwrap_or_default()
}
