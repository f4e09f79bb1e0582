//! Parsing with tree-sitter, in bounded time.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use tree_sitter::{LogType, ParseOptions, ParseState, Parser, Point, Tree};

use super::gaps::bridge;
use super::language::Language;
use crate::process::lock;
use crate::report::Reason;
use crate::report::codes::general::{INTERNAL, MALFORMED};
use crate::syntax::place::{Lines, NESTING_LIMIT, too_deep};

/// The parser reports once in 100 steps, and valid source takes it a few steps a byte.
const BYTES_PER_REPORT: usize = 5;
const SPARE_REPORTS: usize = 1000;
/// Valid source takes microseconds from one report to the next.
const SLOW_REPORT: Duration = Duration::from_millis(5);
const PATIENCE: Duration = Duration::from_millis(200);
/// The parser's log is read from one report to the next, once in so many.
const REPORTS_PER_SAMPLE: usize = 32;
/// The errors that the samples of a Flow file may show. They stand for a few hundred.
const FLOW_ERRORS: usize = 8;

/// The tree, and the grammar that read it, which for JavaScript may be that of TSX.
pub fn parse(name: &str, text: &str, language: Language) -> Result<(Tree, Language), Reason> {
    // Brackets in strings count here too, so only a depth far past the limit is certain.
    let brackets = deepest_brackets(text);
    let has_type_arguments = language.is_script() || language == Language::Java;
    if brackets > 100 * NESTING_LIMIT
        || (has_type_arguments && deepest_type_arguments(text) > 2 * NESTING_LIMIT)
        || (language == Language::Python && deepest_indentation(text) > NESTING_LIMIT)
    {
        return Err(too_deep(name));
    }
    if let Some(tree) = while_it_keeps_pace(text.as_bytes(), language, 0)?.filter(is_sound) {
        return Ok((tree, language));
    }
    if brackets > 10 * NESTING_LIMIT {
        return Err(too_deep(name));
    }
    let (bridged, mut sound_to) = (bridge(text, language), Point::default());
    // Babel lets a `.js` file have types.
    let is_javascript = language == Language::JavaScript;
    for grammar in [language].into_iter().chain(is_javascript.then_some(Language::Tsx)) {
        match up_to_the_first_error(&bridged, grammar)? {
            Ok(tree) => return Ok((tree, grammar)),
            Err(end) => sound_to = sound_to.max(end),
        }
    }
    // Flow has no grammar here. Its types stay errors, and the code around them is read.
    if is_javascript
        && text[..text.floor_char_boundary(1024)].contains("@flow")
        && let Some(tree) = while_it_keeps_pace(&bridged, Language::Tsx, FLOW_ERRORS)?
    {
        return Ok((tree, Language::Tsx));
    }
    let lines = Lines::new(text);
    let rest = text.get(lines.span(sound_to.row + 1).start + sound_to.column..).unwrap_or_default();
    let line = lines.number((text.len() - rest.trim_start().len()).min(text.trim_end().len()));
    Err(MALFORMED.because(format!(
        "{name} is not valid {} at line {line}: there is a syntax error here or just above",
        language.name()
    )))
}

fn parser_for(language: Language) -> Result<Parser, Reason> {
    let mut parser = Parser::new();
    parser
        .set_language(&language.grammar())
        .map_err(|_| INTERNAL.because(format!("the parser for {language:?} did not start")))?;
    Ok(parser)
}

/// `should_stop` is asked at each report. A parser that was stopped goes on where it was.
fn parse_until(
    parser: &mut Parser,
    text: &[u8],
    mut should_stop: impl FnMut(&ParseState) -> bool,
) -> Option<Tree> {
    let mut watch = |state: &ParseState| match should_stop(state) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let options = ParseOptions::new().progress_callback(&mut watch);
    parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))
}

/// Recovery from errors can take cubic time, so this gives up on a parser that falls behind. It
/// also gives up on one whose log shows more than `errors`, since each error that is left open
/// multiplies the time and memory of the last step, which cannot be interrupted.
fn while_it_keeps_pace(
    text: &[u8],
    language: Language,
    errors: usize,
) -> Result<Option<Tree>, Reason> {
    let (mut parser, progress) = (parser_for(language)?, Arc::default());
    let (mut reports, mut last_report, mut waited) = (0, Moment::now(), Duration::ZERO);
    let is_sampled = |reports: usize| (reports + 1).is_multiple_of(REPORTS_PER_SAMPLE);
    let end = text.trim_ascii_end().len();
    loop {
        let (is_sample, mut is_behind) = (is_sampled(reports), false);
        parser.set_logger(is_sample.then(|| Progress::logger(&progress)));
        let tree = parse_until(&mut parser, text, |state| {
            let reached = state.current_byte_offset();
            let gap = last_report.lap();
            (reports, waited) = (reports + 1, waited + gap.saturating_sub(SLOW_REPORT));
            is_behind = waited > PATIENCE || reports > SPARE_REPORTS + reached / BYTES_PER_REPORT;
            is_behind || (reached < end && is_sampled(reports) != is_sample)
        });
        let has_stopped = is_behind || is_sampled(reports) == is_sample;
        if tree.is_some() || has_stopped || lock(&progress).errors > errors {
            return Ok(tree);
        }
    }
}

/// By both clocks, since a busy machine lets time pass while the thread does no work, and some
/// kernels count work only in coarse ticks.
struct Moment {
    wall: Instant,
    worked: Duration,
}

impl Moment {
    fn now() -> Self {
        let worked = clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default();
        Self { wall: Instant::now(), worked }
    }

    /// Moves on to now, and gives how long the thread has worked meanwhile.
    fn lap(&mut self) -> Duration {
        let then = std::mem::replace(self, Self::now());
        (self.wall - then.wall).min(self.worked.saturating_sub(then.worked))
    }
}

/// What the parser's log has shown. Only that tells at once that recovery from an error has begun.
#[derive(Default)]
struct Progress {
    reached: Point,
    errors: usize,
}

type Logger = Box<dyn FnMut(LogType, &str) + Send>;

impl Progress {
    fn logger(progress: &Arc<Mutex<Self>>) -> Logger {
        let progress = Arc::clone(progress);
        Box::new(move |kind, line| {
            if kind == LogType::Parse {
                lock(&progress).read(line);
            }
        })
    }

    fn read(&mut self, line: &str) {
        self.errors += usize::from(line.starts_with("resume version"));
        let number = |label| line.split_once(label)?.1.split(',').next()?.parse().ok();
        if self.errors == 0
            && line.starts_with("process version")
            && let Some((row, column)) = number("row:").zip(number("col:"))
        {
            self.reached = self.reached.max(Point { row, column });
        }
    }
}

/// The tree of a sound text, or the end of what is sound. Too slow for every file.
fn up_to_the_first_error(text: &[u8], language: Language) -> Result<Result<Tree, Point>, Reason> {
    let (mut parser, progress) = (parser_for(language)?, Arc::default());
    parser.set_logger(Some(Progress::logger(&progress)));
    let tree = parse_until(&mut parser, text, |_| lock(&progress).errors > 0);
    Ok(tree.filter(is_sound).ok_or_else(|| lock(&progress).reached))
}

fn is_sound(tree: &Tree) -> bool {
    !tree.root_node().has_error()
}

fn deepest_brackets(text: &str) -> usize {
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth += usize::from(b"([{".contains(&byte));
        *depth = depth.saturating_sub(usize::from(b")]}".contains(&byte)));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// Each `<` after a name counts until its `>`, the end of its bracket, or a sign that shows it to be
/// a comparison. At an error, the parser takes memory by the square of those that are open, in one
/// step that cannot be interrupted.
fn deepest_type_arguments(text: &str) -> usize {
    let is_name =
        |byte: u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_$".contains(&byte);
    let (mut open, mut at_brackets, mut deepest, mut previous) = (0_usize, Vec::new(), 0, b' ');
    for byte in text.bytes().filter(|byte| !byte.is_ascii_whitespace()) {
        let outside = at_brackets.last().copied().unwrap_or(0);
        match (previous, byte) {
            (_, b'(' | b'[' | b'{') => at_brackets.push(open),
            (_, b')' | b']' | b'}') => open = at_brackets.pop().unwrap_or(0),
            (_, b'<') if is_name(previous) => open += 1,
            (b'<', b'<' | b'=') | (b'&', b'&') | (b'|', b'|') => open = outside,
            (_, b'>') if previous != b'=' => open = open.saturating_sub(1).max(outside),
            _ if is_name(byte) || b",.<>=?:&|".contains(&byte) => {}
            _ => open = outside,
        }
        (deepest, previous) = (deepest.max(open), byte);
    }
    deepest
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

#[cfg(test)]
mod tests {
    use super::*;

    fn parses(language: Language, text: &str) -> bool {
        parse("a", text, language).is_ok()
    }

    #[test]
    fn syntax_that_is_newer_than_the_grammars_is_read() {
        for text in [
            "const real = await load<typeof import('./cart')>()",
            "const carts = rows as import('./cart').Cart[]",
            "class Cart {\n  @(Type.text().nullable(true))\n  name: string\n}",
            "type Line = import('./cart').Line<number>['price']",
            "function policy(using: string) { return { using } }",
            "interface Command {\n  name: string\n  abstract: string\n}",
            "const same = spy as Mock<<T>(value: T) => T>",
            "abstract class Cart extends Base { abstract override readonly id: string }",
            "class Cart { accessor!: Reader; private accessor(a: number) {} }",
            "interface Counts {\n  done: number\n  in_progress: number\n  in?: string[]\n}",
            "type Call<out arg, in out result> = (type extends 'a' ? 1 : 2)",
            "for (let at = 0; at < unique.length; at++) {}",
            "export type * from './cart'\nhas(\"import('cart\")",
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
        assert!(parses(Language::Tsx, "const a = <a href=\"/?b=1&c\">Drag & drop</a>"));
        assert!(parses(Language::Python, "grid: int[:, :, ::1] = f'{title:=^{width}}'\n"));
        assert!(parses(Language::Rust, "fn cart() { let text = str![[\"a\"]]; }"));
        assert!(parses(Language::Go, "package cart\nvar size = new(1 + 2)\n"));
        assert!(parses(Language::Python, "class Box[T = int]:\n    pass\n"));
    }

    #[test]
    fn a_long_run_of_errors_is_refused_at_its_start() {
        let text =
            format!("test:\n{}", "\t@-$(MAKE00001) -@flowC libmakefile test:\n".repeat(1500));
        assert!(while_it_keeps_pace(text.as_bytes(), Language::Python, 0).unwrap().is_none());
        let refusal = parse("a", &text, Language::Python).err().unwrap();
        assert!(format!("{refusal:?}").contains("at line 2:"));
    }

    #[test]
    fn errors_that_the_parser_keeps_pace_with_do_not_reach_its_last_step() {
        let text = "{name:?}\n".repeat(1500);
        for errors in [0, FLOW_ERRORS] {
            let tree = while_it_keeps_pace(text.as_bytes(), Language::TypeScript, errors);
            assert!(tree.unwrap().is_none());
        }
        let sound = "{name: 1}\n".repeat(1500);
        let tree = while_it_keeps_pace(sound.as_bytes(), Language::TypeScript, 0).unwrap().unwrap();
        assert!(is_sound(&tree) && tree.root_node().child_count() == 1500);
    }

    #[test]
    fn the_parser_is_stopped_at_the_first_error() {
        let text = format!("total = 1\n{}", "+:\n".repeat(50_000));
        let end = up_to_the_first_error(text.as_bytes(), Language::Python).unwrap().unwrap_err();
        assert_eq!(end, Point::new(1, 1));
    }

    #[test]
    fn broken_source_is_refused() {
        assert!(!parses(Language::JavaScript, "const total = ;"));
        assert!(!parses(Language::TypeScript, "function total( {"));
        assert!(!parses(Language::Python, "rows = [1, ::2]\n"));
        assert!(!parses(Language::Python, "def total(:\n    pass\n"));
        assert!(!parses(Language::Rust, "fn total( {}"));
        assert!(!parses(Language::Go, "package cart\nfunc total( {}"));
        assert!(!parses(Language::Ruby, "def total\n  1\n"));
        assert!(!parses(Language::Java, "class Cart { void total( {} }"));
    }
}
