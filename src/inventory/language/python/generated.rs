//! Tests and marks that code makes as it runs.

use crate::inventory::reader::{Reader, Scope, Skip, reason_in};
use crate::inventory::written::{Name, Standing};
use crate::syntax::source::Syntax;

/// Adds a test for each `setattr(Cart, f"test_{kind}", check)` and `globals()["test_" + kind] = check`.
pub fn add_tests(reader: &mut Reader<'_>) {
    let (root, text) = (reader.source.root, reader.source.text());
    if !["setattr(", "globals()", "locals()", "metaclass"].iter().any(|it| text.contains(it)) {
        return;
    }
    for node in root.descendants() {
        let set = node.call().filter(|it| it.receiver.is_none() && it.name == "setattr");
        let stored = || node.assignment()?.0.field("subscript");
        let Some(key) = set.and_then(|it| it.arguments().nth(1)).or_else(stored) else { continue };
        let key = reader.source.binding(key.text(), key).unwrap_or(key);
        let written = key.descendants().take(8).find(|it| it.kind() == "string_content");
        let start = written.and_then(|it| it.text().split(['%', '{']).next());
        if let Some(start) = start.filter(|it| it.starts_with("test")) {
            let name = Name::computed(format!("{start}{}", Name::HOLE));
            reader.add(name, key, node.span(), None, Scope::default().lowered_to(Standing::Shared));
        }
    }
}

/// A mark that skips, and that is kept in a variable or added by a hook.
pub fn skip_mark(node: Syntax<'_>) -> Option<Skip<'_>> {
    let call = node.call().filter(|_| node.parent().is_some_and(|it| it.kind() != "decorator"))?;
    let question = match call.name {
        "skip" if call.owner().ends_with("mark") => None,
        "skipif" | "skipIf" | "skipUnless" => call.arguments().next(),
        _ => return None,
    };
    let reason = reason_in(call.arguments().skip(question.iter().len()));
    Some(Skip { question: question.map(|it| it.inner("value")), reason, cause: None })
}
