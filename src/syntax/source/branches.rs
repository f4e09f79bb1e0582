//! Which question decides whether a piece of code runs, in any of the grammars.

use super::language::Language;
use super::tree::Syntax;

/// Whether its children are statements, so that another fits between them.
pub fn is_block(node: Syntax<'_>) -> bool {
    match node.kind() {
        "block" => node.language() != Language::Ruby,
        "module" => node.language() == Language::Python,
        kind => matches!(
            kind,
            "program"
                | "source_file"
                | "statement_block"
                | "statement_list"
                | "switch_case"
                | "switch_default"
                | "switch_block_statement_group"
                | "body_statement"
                | "block_body"
                | "then"
                | "else"
                | "begin"
                | "ensure"
                | "do"
        ),
    }
}

pub fn is_handler(node: Syntax<'_>) -> bool {
    matches!(node.kind(), "except_clause" | "catch_clause" | "rescue")
}

pub fn is_loop(node: Syntax<'_>) -> bool {
    let kind = node.kind().trim_end_matches("_statement").trim_end_matches("_expression");
    matches!(kind, "for" | "for_in" | "enhanced_for" | "while" | "until" | "loop")
}

/// What a statement that chooses between branches asks.
pub fn question_of(choice: Syntax<'_>) -> Option<Syntax<'_>> {
    match choice.kind() {
        "if_statement" | "elif_clause" | "if_expression" | "if" | "unless" | "elsif"
        | "if_modifier" | "unless_modifier" | "conditional" | "ternary_expression"
        | "switch_expression" => choice.field("condition"),
        "conditional_expression" => choice.children().nth(1),
        "switch_statement"
        | "expression_switch_statement"
        | "type_switch_statement"
        | "match_expression"
        | "case"
        | "case_match"
        | "expression_case" => choice.field("value"),
        "match_statement" => choice.field("subject"),
        _ => None,
    }
}

/// The question on which its parent runs this node or passes it over. For a handler, and for what
/// it guards against a failed import, that is the error which it catches.
pub fn question_over(node: Syntax<'_>) -> Option<Syntax<'_>> {
    let parent = node.parent()?;
    if let Some(question) = question_of(parent) {
        return Some(question).filter(|it| *it != node && node.role() != "initializer");
    }
    if is_handler(node) {
        return match node.language() {
            Language::Python => node.children().next().filter(|it| it.kind() != "block"),
            _ => node.field("exceptions").or_else(|| node.child("catch_formal_parameter")),
        }
        .or_else(|| parent.children().next());
    }
    if matches!(parent.kind(), "try_statement" | "begin") {
        let handler = node.later_siblings().take(64).chain(parent.children().take(64));
        let caught = handler.filter(|it| is_handler(*it)).find_map(|it| it.children().next())?;
        let is_import =
            ["ImportError", "ModuleNotFound", "LoadError"].map(|it| caught.text().contains(it));
        return is_import.contains(&true).then_some(caught);
    }
    let is_logic = |operator: Syntax<'_>| matches!(operator.text(), "&&" | "||" | "and" | "or");
    let is_guarded = node.role() == "right" && parent.field("operator").is_some_and(is_logic);
    is_guarded.then(|| parent.field("left"))?
}

/// The questions over a node inside `top`, innermost first.
pub fn questions_between<'t>(node: Syntax<'t>, top: Syntax<'t>) -> Vec<Syntax<'t>> {
    node.up_to(top).filter_map(question_over).collect()
}

/// The question on which a statement returns or ends the process, as in `if (!ready) return`.
pub fn leaves_early(statement: Syntax<'_>) -> Option<Syntax<'_>> {
    let choice = match statement.kind() {
        "expression_statement" => statement.children().next()?,
        _ => statement,
    };
    if question_of(choice).is_none() && !matches!(choice.kind(), "try_statement" | "begin") {
        return None;
    }
    let is_exit = |node: &Syntax<'_>| {
        matches!(node.kind(), "return_statement" | "return_expression" | "return" | "next")
            || node.call().is_some_and(|call| matches!(call.name, "exit" | "exit!"))
            || (node.kind() == "identifier" && node.text() == "exit")
    };
    let is_own = |node: &Syntax<'_>| {
        !node.ancestors().take_while(|it| *it != statement).any(Syntax::is_function)
    };
    let exit = choice.descendants().take(200).filter(is_exit).find(is_own)?;
    questions_between(exit, statement).pop()
}
