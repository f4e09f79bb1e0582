//! Makes functions fail at their first statement.

use crate::inventory::{Assertion, Language, make_fail};
use crate::syntax::Span;
use crate::syntax::source::{self, Syntax, Tree};

pub fn parse<'t>(path: &str, text: &'t str) -> Option<Tree<'t>> {
    Tree::parse(path, text, source::Language::by_suffix(path.rsplit('.').next()?)?).ok()
}

/// The text, in which the tests whose bodies start at these bytes fail before anything else.
pub fn fail_tests(path: &str, text: &str, bodies: &[usize]) -> Option<String> {
    let tree = parse(path, text)?;
    let is_wanted = |node: &Syntax<'_>| {
        node.is_function() && node.field("body").is_some_and(|it| bodies.contains(&it.span().start))
    };
    let sites = tree.root().descendants().filter(is_wanted).filter_map(|test| {
        let mut site = first_statement(test)?;
        if test.language() == source::Language::Go {
            // A panic would end the whole package.
            let parameter = test.field("parameters")?.children().next()?.field("name")?;
            site.reporter = Some(parameter.text().to_owned());
        }
        Some((site, test.field("body")?))
    });
    let (mut sites, bodies): (Vec<_>, Vec<_>) = sites.unzip();
    // A `rescue` of the test's own block would take the failure, so it gets a block of its own.
    let (mut text, mut moved) = (text.to_owned(), 0);
    for (site, body) in sites.iter_mut().zip(bodies) {
        site.site = site.site.start + moved..site.site.end + moved;
        if body.language() == source::Language::Ruby && body.child("rescue").is_some() {
            let (opening, closing, span) = ("begin; ", "\nend", body.span());
            text.insert_str(text.floor_char_boundary(span.end + moved), closing);
            text.insert_str(text.floor_char_boundary(span.start + moved), opening);
            site.site = span.start + moved..span.start + moved + opening.len();
            moved += opening.len() + closing.len();
        }
    }
    Some(make_fail(&text, Language::of(path)?, &sites))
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
    Some(Assertion { needs_block: !is_block, ..assertion_at(site.span()) })
}

/// A statement that the inventory has not read as an assertion.
pub fn assertion_at(span: Span) -> Assertion {
    Assertion {
        span: span.clone(),
        line: 0,
        callee: String::new(),
        reporter: None,
        is_bare_failure: false,
        site: span,
        needs_block: false,
        conditions: Vec::new(),
    }
}
