//! Gives an old file of tests the imports that a new test in it needs. Others stay out, since they
//! may be what keeps the new file from loading on the old code.

use std::collections::HashSet;

use crate::inventory::Language;

/// `grafted` is the `old` text with some tests of the `new`.
pub fn with_imports(language: Language, grafted: String, old: &str, new: &str) -> String {
    let present: HashSet<_> = grafted.lines().map(str::trim).collect();
    let added: Vec<_> = new.lines().filter(|line| !present.contains(line.trim())).collect();
    match language {
        Language::Python => python(grafted, &added),
        Language::JavaScript => javascript(grafted, old, &added),
        Language::Java => java(&grafted, &added),
        Language::Go => go(grafted, old, new),
        Language::Rust | Language::Ruby | Language::CMake => grafted,
    }
}

fn python(mut text: String, lines: &[&str]) -> String {
    for line in lines {
        let is_import =
            line.starts_with("import ") || (line.starts_with("from ") && line.contains(" import "));
        if is_import && !line.contains(['(', '\\']) && !line.contains("__future__") {
            text += &format!("\ntry:\n    {line}\nexcept Exception:\n    pass\n");
        }
    }
    text
}

fn javascript(text: String, old: &str, lines: &[&str]) -> String {
    let (known, used): (HashSet<_>, HashSet<_>) = (words(old).collect(), words(&text).collect());
    let is_needed = |line: &&&str| {
        let clause = match line.split_once(' ') {
            Some(("import", rest)) => rest.split_once(" from "),
            Some(("const" | "let" | "var", rest)) => rest.split_once("= require("),
            _ => None,
        };
        let names = || clause.into_iter().flat_map(|it| words(it.0)).filter(|it| *it != "as");
        names().any(|it| used.contains(it)) && !names().any(|it| known.contains(it))
    };
    let needed: String = lines.iter().filter(is_needed).flat_map(|line| ["\n", line]).collect();
    text + &needed
}

fn java(text: &str, lines: &[&str]) -> String {
    let used: HashSet<_> = words(text).collect();
    let is_needed = |line: &&&str| {
        let is_used = words(line).last().is_some_and(|it| used.contains(it));
        line.starts_with("import ") && (is_used || line.contains('*'))
    };
    let needed: String = lines.iter().filter(is_needed).flat_map(|line| [line, "\n"]).collect();
    let at = if text.starts_with("import ") { 0 } else { start_of_line(text, "import ") };
    [&text[..at], &needed, &text[at..]].concat()
}

/// An import that is not used is an error too.
fn go(mut text: String, old: &str, new: &str) -> String {
    for (name, import) in go_imports(old) {
        if old.contains(&format!("{name}.")) && !text.contains(&format!("{name}.")) {
            let path = import.rsplit(' ').next().unwrap_or(import);
            text = text.replacen(import, &format!("_ {path}"), 1);
        }
    }
    for (name, import) in go_imports(new) {
        if text.contains(&format!("{name}.")) && !go_imports(&text).any(|it| it.0 == name) {
            text.insert_str(start_of_line(&text, "import "), &format!("import {import}\n"));
        }
    }
    text
}

/// Each as its name, and as it is written after the keyword.
fn go_imports(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let head = text.split("\nfunc ").next().unwrap_or_default();
    let lines = head.lines().map(|line| line.trim().trim_start_matches("import "));
    lines.filter_map(|line| {
        let (alias, path) = line.strip_suffix('"')?.split_once('"')?;
        let name = if alias.is_empty() { path.rsplit('/').next()? } else { alias.trim() };
        (words(name).next() == Some(name)).then_some((name, line))
    })
}

/// Where the first line after the top starts with `start`, or else the top.
fn start_of_line(text: &str, start: &str) -> usize {
    text.find(&format!("\n{start}")).map_or(0, |at| at + 1)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).filter(|it| !it.is_empty())
}
