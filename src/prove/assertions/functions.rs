//! Makes functions fail, or return, at their first statement.

use crate::inventory::{Assertion, Language, make_fail};

use crate::syntax::source::{Syntax, Tree};

/// With these empty, everything crashes.
const CONSTRUCTORS: [&str; 4] = ["__init__", "__new__", "constructor", "initialize"];

/// The text, in which the tests whose bodies start at these bytes fail before anything else.
pub fn fail_tests(tree: &Tree<'_>, language: Language, bodies: &[usize]) -> String {
    let is_wanted = |node: &Syntax<'_>| {
        node.is_function() && node.field("body").is_some_and(|it| bodies.contains(&it.span().start))
    };
    let sites = tree.root().descendants().filter(is_wanted).filter_map(|test| {
        let mut site = first_statement(test)?;
        if language == Language::Go {
            // A panic would end the whole package.
            let parameter = test.listed("parameters").next()?.field("name")?;
            site.reporter = Some(parameter.text().to_owned());
        }
        Some((site, test.field("body")?))
    });
    let (mut sites, bodies): (Vec<_>, Vec<_>) = sites.unzip();
    // A `rescue` of the test's own block would take the failure, so it gets a block of its own.
    let (mut text, mut moved) = (tree.text.to_owned(), 0);
    for (site, body) in sites.iter_mut().zip(bodies) {
        site.site = site.site.start + moved..site.site.end + moved;
        if language == Language::Ruby && body.child("rescue").is_some() {
            let (opening, closing, span) = ("begin; ", "\nend", body.span());
            text.insert_str(text.floor_char_boundary(span.end + moved), closing);
            text.insert_str(text.floor_char_boundary(span.start + moved), opening);
            site.site = span.start + moved..span.start + moved + opening.len();
            moved += opening.len() + closing.len();
        }
    }
    make_fail(&text, language, &sites)
}

/// An assertion that stands for the start of a function. `None` if it has no statement.
pub fn first_statement(function: Syntax<'_>) -> Option<Assertion> {
    let body = function.field("body")?;
    let is_block =
        matches!(body.kind(), "block" | "statement_block" | "body_statement" | "block_body");
    let is_preamble = |statement: &Syntax<'_>| {
        let is_docstring = statement.kind() == "expression_statement"
            && statement.children().all(|it| it.kind() == "string");
        is_docstring || statement.kind() == "inner_attribute_item"
    };
    let statements = body.child("statement_list").unwrap_or(body);
    let site = if is_block { statements.children().find(|it| !is_preamble(it))? } else { body };
    Some(Assertion { site: site.span(), needs_block: !is_block, ..Assertion::default() })
}

/// Whether a function may return anything there.
pub fn is_dynamic(language: Language) -> bool {
    matches!(language, Language::Python | Language::JavaScript | Language::Ruby)
}

/// The first statement of each outermost function that is wanted.
pub fn function_starts(
    path: &str,
    text: &str,
    mut is_wanted: impl FnMut(&str) -> bool,
) -> Vec<Assertion> {
    let Some(tree) = Tree::of_file(path, text) else { return Vec::new() };
    let site = |function| {
        let name = Syntax::function_name(function);
        first_statement(function).filter(|_| !CONSTRUCTORS.contains(&name) && is_wanted(name))
    };
    outermost(&tree, |_| true).filter_map(site).collect()
}

/// The named functions that count, but for those inside another.
pub fn outermost<'t>(
    tree: &'t Tree<'t>,
    counts: impl Fn(Syntax<'t>) -> bool,
) -> impl Iterator<Item = Syntax<'t>> {
    let mut end = 0;
    tree.root().descendants().filter(move |it| {
        let is_next = it.span().start >= end
            && it.is_function()
            && !it.function_name().is_empty()
            && counts(*it);
        end = if is_next { it.span().end } else { end };
        is_next
    })
}

#[derive(Clone, Copy)]
pub enum Answer {
    Nothing,
    Text,
}

pub fn return_at_once(
    text: &str,
    language: Language,
    sites: &[Assertion],
    answer: Answer,
) -> String {
    let (value, statement) = match (answer, language) {
        (Answer::Text, _) => ("\"planted\"", "return \"planted\""),
        (Answer::Nothing, Language::Python) => ("None", "return"),
        (Answer::Nothing, Language::Ruby) => ("nil", "return"),
        (Answer::Nothing, _) => ("undefined", "return"),
    };
    let mut planted = text.to_owned();
    for Assertion { site, needs_block, .. } in sites.iter().rev() {
        let line_start = text[..site.start].rsplit('\n').next().unwrap_or_default();
        let (replaced, with) = match language {
            _ if *needs_block => (site.clone(), value.to_owned()),
            Language::Python if line_start.trim().is_empty() => {
                (site.start..site.start, format!("{statement}\n{line_start}"))
            }
            _ => (site.start..site.start, format!("{statement}; ")),
        };
        planted.replace_range(replaced, &with);
    }
    planted
}
