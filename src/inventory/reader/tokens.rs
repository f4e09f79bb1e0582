//! A body as its words and signs, without layout and comments.

use crate::syntax::source::{Language, Syntax};

/// The tree holds names and literals. Keywords and operators lie between them, with the comments.
pub fn tokens(body: Syntax<'_>, text: &str) -> Vec<Box<str>> {
    let is_docstring = |it: &Syntax<'_>| {
        it.language() == Language::Python && it.children().all(|it| it.kind() == "string")
    };
    let docstring = body.children().next().filter(|it| it.kind() == "expression_statement");
    let mut at = docstring.filter(is_docstring).map_or(body.span().start, |it| it.span().end);
    let mut tokens = Vec::new();
    for node in body.descendants() {
        let is_leaf = node.children().next().is_none() && !node.text().starts_with(['(', '[', '{']);
        if node.span().start < at || !(is_leaf || node.kind().ends_with("_content")) {
            continue;
        }
        tokens_between(&text[at..node.span().start], body.language(), &mut tokens);
        if !matches!(node.kind(), "string_start" | "string_end") {
            tokens.push(node.text().into());
        }
        at = node.span().end;
    }
    tokens_between(text.get(at..body.span().end).unwrap_or_default(), body.language(), &mut tokens);
    tokens
}

fn tokens_between(mut gap: &str, language: Language, tokens: &mut Vec<Box<str>>) {
    let comment = if matches!(language, Language::Python | Language::Ruby) { "#" } else { "//" };
    let is_operator = |c: char| "+-*/%<>=!&|^~?".contains(c);
    while let Some(first) = gap.chars().next() {
        let until = |end: &str| gap.find(end).map_or(gap.len(), |at| at + end.len());
        let length = match first {
            _ if gap.starts_with(comment) => until("\n"),
            _ if gap.starts_with("/*") => until("*/"),
            _ if first.is_alphabetic() || is_operator(first) => {
                let ends =
                    |c: char| if is_operator(first) { !is_operator(c) } else { !c.is_alphabetic() };
                let length = gap.find(ends).unwrap_or(gap.len());
                tokens.push(gap[..length].into());
                length
            }
            _ => first.len_utf8(),
        };
        gap = &gap[length..];
    }
}
