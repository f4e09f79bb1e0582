//! CMake's commands and their arguments. Nothing is expanded.

use super::place::Span;

pub struct Command {
    /// In lower case.
    pub name: String,
    /// Without their quotes.
    pub arguments: Vec<String>,
    pub span: Span,
}

/// The commands in order, or where the text stops being CMake.
pub fn parse(text: &str) -> Result<Vec<Command>, usize> {
    let (mut commands, mut at) = (Vec::new(), 0);
    loop {
        let start = after_blanks(text, at)?;
        if start == text.len() {
            return Ok(commands);
        }
        let rest = &text[start..];
        let name = &rest[..rest.find(|c: char| !c.is_alphanumeric() && c != '_').ok_or(start)?];
        at = after_blanks(text, start + name.len())?;
        if name.is_empty() || !text[at..].starts_with('(') {
            return Err(start);
        }
        let (mut arguments, mut depth) = (Vec::new(), 0_usize);
        loop {
            at = after_blanks(text, at)?;
            let rest = &text[at..];
            match rest.chars().next().ok_or(start)? {
                '(' => (at, depth) = (at + 1, depth + 1),
                ')' => (at, depth) = (at + 1, depth - 1),
                _ => {
                    let (argument, length) = argument(rest).ok_or(at)?;
                    arguments.push(argument.to_owned());
                    at += length;
                }
            }
            if depth == 0 {
                break;
            }
        }
        commands.push(Command { name: name.to_lowercase(), arguments, span: start..at });
    }
}

fn after_blanks(text: &str, at: usize) -> Result<usize, usize> {
    let mut rest = text[at..].trim_start();
    while let Some(comment) = rest.strip_prefix('#') {
        let length = match bracket_level(comment) {
            Some(level) => bracketed(comment, level).ok_or(text.len() - rest.len())?.1,
            None => comment.find('\n').unwrap_or(comment.len()),
        };
        rest = comment[length..].trim_start();
    }
    Ok(text.len() - rest.len())
}

/// The number of `=` in an opening such as `[==[`.
fn bracket_level(text: &str) -> Option<usize> {
    let inner = text.strip_prefix('[')?;
    let rest = inner.trim_start_matches('=');
    rest.starts_with('[').then(|| inner.len() - rest.len())
}

fn bracketed(text: &str, level: usize) -> Option<(&str, usize)> {
    let inner = &text[level + 2..];
    let end = inner.find(&format!("]{}]", "=".repeat(level)))?;
    Some((&inner[..end], end + 2 * (level + 2)))
}

/// The argument at the start of a text, and how many bytes it takes.
fn argument(text: &str) -> Option<(&str, usize)> {
    if let Some(level) = bracket_level(text) {
        return bracketed(text, level);
    }
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' if is_quoted && text.starts_with('"') => return Some((&text[1..at], at + 1)),
            '"' => is_quoted = !is_quoted,
            _ if !is_quoted && (c.is_whitespace() || matches!(c, '(' | ')' | '#')) => {
                return Some((&text[..at], at));
            }
            _ => {}
        }
    }
    None
}

#[test]
fn comments_quotes_and_brackets_hide_what_is_in_them() {
    let text = "#[=[ a(\n]=]\nADD_TEST (NAME \"a )\\\" b\" # c)\n  [[d)]] -D=\"e f\" (g))\n";
    let commands = parse(text).unwrap();
    assert_eq!(commands.len(), 1);
    assert_eq!(commands[0].name, "add_test");
    assert_eq!(commands[0].arguments, ["NAME", "a )\\\" b", "d)", "-D=\"e f\"", "g"]);
    assert_eq!(parse("a()\nb(\"c)\n").err(), Some(6));
}
