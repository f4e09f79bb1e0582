//! Parsing with tree-sitter, around the valid syntax that its grammars lack.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use regex::bytes::Regex;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::Language;
use crate::gate::lint::host::Text;
use crate::gate::lint::source::NESTING_LIMIT;
use crate::report::Reason;
use crate::report::codes::general::INTERNAL;

/// Valid syntax that a grammar rejects. The group is overwritten with the filler, at equal length.
const SCRIPT_GAPS: &[(&str, &str)] = &[
    // `mock<typeof import("x")>()`
    (r#"\b(import\(\s*['"][^'"\n]*['"]\s*,?\s*\))"#, "T"),
    (r"\bexport\s+(type)\s+\*", ""),
    (r"\bimport\s+(defer|source)\s+[*\w]+\s+(?:as|from)\b", ""),
    (r#"['"]\s+((?:with|assert)\s*\{[^{}]*\})"#, ""),
    (r"[<,]\s*(in\s+out|in|out)\s+[A-Z]\w*\s*(?:[,>=]|extends)", ""),
    (r"\b(accessor)\s+[#\w]", ""),
    (r"\b((?:await\s+)?using)\s+\w+\s*(?:[=:]|of\b)", "let"),
    (r"\b(using)\s*[^\w\s]", "name"),
    (r"\b(abstract)\??\s*:", "name"),
    // `Mock<<T>(value: T) => T>`
    (r"\w<(<[A-Z][^<>()\n]*>)\(", ""),
    // `@(field.text())`
    (r"(?m)^\s*@(\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*\))*\))*\))", "d"),
    // A parameter that is named like a type.
    (r"\(\s*(any|boolean|number|object|string|symbol|unknown)\s*\)\s*=>", "p"),
    // sql<{ id: number }>`...`
    (r"\w(<\s*\{[^`]*?\}[\s\[\]]*>)`", ""),
    // A tagged template may hold any escape, and any string a NUL.
    (r"(\\[ux]|\x00)", "__"),
];

const PYTHON_GAPS: &[(&str, &str)] = &[
    // `class Box[T = int]`
    (r"\b(?:class|def|type)\s+\w+(\[[^\n]*=[^\n]*?\])\s*[(:=]", ""),
];

/// The parser reports once in 100 steps, and valid source takes it a few steps a byte.
const BYTES_PER_REPORT: usize = 5;
const SPARE_REPORTS: usize = 1000;
/// Valid source takes microseconds from one report to the next.
const SLOW_REPORT: Duration = Duration::from_millis(5);
const PATIENCE: Duration = Duration::from_millis(200);

pub fn parse(file: Text<'_, '_>, language: Language) -> Result<Tree, Reason> {
    static SCRIPT: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| compile(SCRIPT_GAPS));
    static PYTHON: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| compile(PYTHON_GAPS));
    if language == Language::Python && deepest_indentation(file.text) > NESTING_LIMIT {
        return Err(file.too_deep());
    }
    let is_sound = |tree: &Tree| !tree.root_node().has_error();
    if let Some(tree) = while_it_keeps_pace(file.text.as_bytes(), language)?.filter(is_sound) {
        return Ok(tree);
    }
    let (name, gaps, grammars): (_, _, &[_]) = match language {
        Language::Python => ("Python", &PYTHON, &[language]),
        // Babel lets a `.js` file have types.
        Language::JavaScript => ("JavaScript", &SCRIPT, &[language, Language::Tsx]),
        _ => ("TypeScript", &SCRIPT, &[language]),
    };
    if deepest_brackets(file.text) > 10 * NESTING_LIMIT {
        return Err(file.too_deep());
    }
    let (bridged, mut at) = (bridge(file.text, gaps), 0);
    for grammar in grammars {
        match up_to_the_first_error(&bridged, *grammar)? {
            Ok(tree) => return Ok(tree),
            Err(error) => at = at.max(error),
        }
    }
    // Flow has no grammar here. Its types stay errors, and the code around them is read.
    if language == Language::JavaScript
        && file.text[..file.text.floor_char_boundary(1024)].contains("@flow")
        && let Some(tree) = while_it_keeps_pace(&bridged, Language::Tsx)?
    {
        return Ok(tree);
    }
    Err(file.invalid(name, at, "there is a syntax error here or just below"))
}

fn parser_for(language: Language) -> Result<Parser, Reason> {
    let grammar = match language {
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        Language::Python => tree_sitter_python::LANGUAGE,
    };
    let mut parser = Parser::new();
    parser
        .set_language(&grammar.into())
        .map_err(|_| INTERNAL.because(format!("the parser for {language:?} did not start")))?;
    Ok(parser)
}

/// `should_stop` is asked at each report, and is told how far the parser has come.
fn parse_until(
    parser: &mut Parser,
    text: &[u8],
    mut should_stop: impl FnMut(usize) -> bool,
) -> Option<Tree> {
    let mut watch = |state: &ParseState| match should_stop(state.current_byte_offset()) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let options = ParseOptions::new().progress_callback(&mut watch);
    parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))
}

/// Recovery from errors can take cubic time, so this gives up on a parser that falls behind.
fn while_it_keeps_pace(text: &[u8], language: Language) -> Result<Option<Tree>, Reason> {
    let (mut reports, mut last_report, mut waited) = (0, Instant::now(), Duration::ZERO);
    Ok(parse_until(&mut parser_for(language)?, text, |reached| {
        let gap = std::mem::replace(&mut last_report, Instant::now()).elapsed();
        (reports, waited) = (reports + 1, waited + gap.saturating_sub(SLOW_REPORT));
        waited > PATIENCE || reports > SPARE_REPORTS + reached / BYTES_PER_REPORT
    }))
}

/// The tree of a sound text, or where the first error is. Only the parser's log tells at once
/// that recovery has begun, and writing that log is too slow for every file.
fn up_to_the_first_error(text: &[u8], language: Language) -> Result<Result<Tree, usize>, Reason> {
    let (mut parser, recovers) = (parser_for(language)?, Arc::new(AtomicBool::new(false)));
    let seen = Arc::clone(&recovers);
    parser.set_logger(Some(Box::new(move |_, line| {
        seen.fetch_or(line.starts_with("resume version"), Ordering::Relaxed);
    })));
    let mut end = text.len();
    let whole = parse_until(&mut parser, text, |reached| {
        end = reached;
        recovers.load(Ordering::Relaxed)
    });
    Ok(match whole {
        Some(tree) if !tree.root_node().has_error() => Ok(tree),
        Some(tree) => Err(first_error(&tree)),
        None => {
            Err(parser_for(language)?.parse(&text[..end], None).map_or(end, |it| first_error(&it)))
        }
    })
}

fn compile(gaps: &[(&str, &'static str)]) -> Vec<(Regex, &'static str)> {
    gaps.iter().filter_map(|(gap, filler)| Some((Regex::new(gap).ok()?, *filler))).collect()
}

fn bridge(text: &str, gaps: &[(Regex, &str)]) -> Vec<u8> {
    let mut bridged = text.as_bytes().to_vec();
    for (gap, filler) in gaps {
        for found in gap.captures_iter(text.as_bytes()).filter_map(|captures| captures.get(1)) {
            let padded = filler.bytes().chain(std::iter::repeat(b' '));
            bridged[found.range()].iter_mut().zip(padded).for_each(|(byte, new)| *byte = new);
        }
    }
    bridged
}

fn deepest_brackets(text: &str) -> usize {
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth += usize::from(b"([{".contains(&byte));
        *depth = depth.saturating_sub(usize::from(b")]}".contains(&byte)));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn deepest_indentation(text: &str) -> usize {
    let mut open = Vec::new();
    let depths = text.lines().filter(|line| !line.trim().is_empty()).map(|line| {
        let indent = line.len() - line.trim_start().len();
        open.truncate(open.partition_point(|outer| *outer < indent));
        open.push(indent);
        open.len() - 1
    });
    depths.max().unwrap_or(0)
}

fn first_error(tree: &Tree) -> usize {
    let mut node = tree.root_node();
    while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
        node = child;
    }
    node.start_byte()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parses(language: Language, text: &str) -> bool {
        parse(Text { name: "a", text }, language).is_ok()
    }

    #[test]
    fn syntax_that_is_newer_than_the_grammars_is_read() {
        assert_eq!(compile(SCRIPT_GAPS).len(), SCRIPT_GAPS.len());
        for text in [
            "const real = await load<typeof import('./cart')>()",
            "const carts = rows as import('./cart').Cart[]",
            "class Cart {\n  @(Type.text().nullable(true))\n  name: string\n}",
            "type Line = import('./cart').Line<number>['price']",
            "function policy(using: string) { return { using } }",
            "interface Command {\n  name: string\n  abstract: string\n}",
            "const same = spy as Mock<<T>(value: T) => T>",
            "let make: (number) => unknown",
            "const rows = await sql<{\n  id: number\n}>`select 1`.run(db)",
            "export type * from './cart'",
            "import defer * as cart from './cart'",
            "export { default } from './cart.json' with { type: 'json' }",
            "interface Source<out T> { next(): T }",
            "for (using file of files) file.read()",
            r"const home = String.raw`C:\users\xavier`",
            "const parted = `a\0b`",
        ] {
            assert!(parses(Language::TypeScript, text), "{text}");
        }
        assert!(parses(Language::JavaScript, "const total: number = <b>1</b>"));
        assert!(parses(Language::JavaScript, "// @flow\ntype Cart = {| +total: ?number |}"));
        assert!(parses(Language::Python, "class Box[T = int]:\n    pass\n"));
    }

    #[test]
    fn a_long_run_of_errors_is_refused_at_its_start() {
        let text =
            format!("test:\n{}", "\t@-$(MAKE00001) -@flowC libmakefile test:\n".repeat(1500));
        assert!(while_it_keeps_pace(text.as_bytes(), Language::Python).unwrap().is_none());
        let refusal = parse(Text { name: "a", text: &text }, Language::Python).unwrap_err();
        assert!(format!("{refusal:?}").contains("at line 2:"));
    }

    #[test]
    fn the_parser_is_stopped_at_the_first_error() {
        let text = format!("total = 1\n{}", "+:\n".repeat(50_000));
        let at = up_to_the_first_error(text.as_bytes(), Language::Python).unwrap().unwrap_err();
        assert!(at < 20, "{at}");
    }

    #[test]
    fn broken_source_is_refused() {
        assert!(!parses(Language::JavaScript, "const total = ;"));
        assert!(!parses(Language::TypeScript, "function total( {"));
        assert!(!parses(Language::Python, "def total(:\n    pass\n"));
    }
}
