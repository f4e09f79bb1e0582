//! Whether the new code means to refuse what an old test gives it, or has broken down on it.

use super::assertions::tokens;
use super::code::{parse_changed, source_files};
use super::diff::Change;
use super::evasion::{gained, inline_tests};
use super::file::{Age, File};
use super::mentions::Mentions;
use super::side::FileRole;
use crate::report::Untrusted;
use crate::syntax::source::{Language, Syntax, Tree};
use crate::syntax::{Lines, Span};

/// For a run that ended in an exception. It has not broken down if it never got to the code, or
/// got to a refusal that the change brings or now calls.
pub fn has_broken_down(change: &Change, mentions: &Mentions) -> Result<bool, Untrusted> {
    let (mut has_line, mut is_refused, mut is_by_the_change) = (false, false, false);
    for name in source_files(change, change.tree.git.path_list(["ls-files", "-z"])?) {
        let named = mentions.lines_of(&name);
        if named.is_empty() {
            continue;
        }
        let [old, new] =
            [Age::Old, Age::New].map(|age| change.sources().map(|it| it.text(age, &name)));
        let (old, new) = (old?, new?);
        let Some(tree) = Tree::of_file(&name, &new) else { return Ok(false) };
        let lines = Lines::new(&new);
        let is_named = |Span { start, end }| {
            let own = lines.number(start)..=lines.number(end);
            named.iter().any(|line| own.contains(&(*line as usize)))
        };
        let added =
            gained(uses(old.lines().map(String::from)), uses(new.lines().map(String::from)));
        let mut on_the_way = new.lines().zip(1..).filter(|(_, at)| named.contains(at));
        has_line = true;
        is_refused |= tree.root().descendants().any(|it| refuses(it) && is_named(it.span()));
        is_by_the_change |= on_the_way.any(|(line, _)| added.contains(line))
            || change.file(&name).is_some_and(|file| refuses_more(change, file));
    }
    Ok(has_line && !(is_refused && is_by_the_change) && !mentions.name_a_warning)
}

/// A returned error leaves no trace of where it came from.
pub fn may_return_more_errors(change: &Change) -> bool {
    let mut files = change.files.iter().filter(|it| it.code == Some(FileRole::Source));
    files.any(|file| refuses_more(change, file))
}

/// Whether it gains a refusal, or one under another condition.
fn refuses_more(change: &Change, file: &File) -> bool {
    let [old, new] = [Age::Old, Age::New].map(|age| uses(refusals_in(change, file, age)));
    !gained(old, new).is_empty()
}

fn uses(texts: impl IntoIterator<Item = String>) -> impl Iterator<Item = (String, String)> {
    texts.into_iter().map(|it| (it, String::new()))
}

/// The conditions that lead to each, within its function. Its message is free to change.
fn refusals_in(change: &Change, file: &File, age: Age) -> Vec<String> {
    let Some(tree) = parse_changed(file, age) else { return Vec::new() };
    let tests = inline_tests(change, file, age);
    let is_code = |node: &Syntax<'_>| tests.iter().all(|it| !it.contains(&node.span().start));
    let refusals = tree.root().descendants().filter(|it| refuses(*it) || returns_an_error(*it));
    let conditions = refusals.filter(is_code).map(|refusal| {
        let around = refusal.ancestors().take_while(|it| !it.is_function());
        let own = Some(refusal).filter(|it| it.text().starts_with("assert"));
        let conditions = around.filter_map(|it| it.field("condition")).chain(own);
        conditions.flat_map(|it| tokens(it.text())).collect::<Vec<_>>().join(" ")
    });
    conditions.collect()
}

fn refuses(node: Syntax<'_>) -> bool {
    let name = node.call().map(|it| it.name).or_else(|| Some(node.field("macro")?.text()));
    matches!(node.kind(), "raise_statement" | "throw_statement" | "assert_statement")
        || name.is_some_and(|it| matches!(it, "raise" | "fail" | "panic" | "assert"))
}

fn returns_an_error(node: Syntax<'_>) -> bool {
    match node.kind() {
        "return_statement" => {
            node.language() == Language::Go && node.text().to_lowercase().contains("err")
        }
        "try_expression" => true,
        _ => node.call().is_some_and(|it| it.name == "Err"),
    }
}
