//! The source of a finding with its spans marked, as a compiler shows it.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::rule::Finding;
use crate::render::one_line;
use crate::report::Secrets;
use crate::syntax::{Lines, Span};

/// A cause that is further away, in lines, gets a snippet of its own.
const NEARBY: usize = 200;
const LONGEST_LINE: usize = 2000;
const WIDTH: usize = 120;

struct Mark<'a> {
    kind: AnnotationKind,
    line: usize,
    span: &'a Span,
    label: &'a str,
}

pub fn render(name: &str, lines: &Lines<'_>, finding: &Finding, secrets: &Secrets) -> String {
    let mark =
        |kind, span, label| Mark { kind, span, label, line: lines.number(Span::clone(span).start) };
    let mut marks = vec![mark(AnnotationKind::Primary, &finding.span, finding.label)];
    let cause = finding.cause.iter().filter(|(span, _)| *span != finding.span);
    marks.extend(cause.map(|(span, label)| mark(AnnotationKind::Context, span, *label)));
    let name = one_line(name);
    let snippets = marks.chunk_by(|a, b| a.line.abs_diff(b.line) <= NEARBY);
    let snippets = snippets.map(|marks| snippet(marks, lines, secrets).path(&*name));
    Renderer::plain()
        .term_width(WIDTH)
        .render(&[Group::with_level(Level::ERROR).elements(snippets)])
}

fn snippet<'a>(
    marks: &[Mark<'a>],
    lines: &Lines<'_>,
    secrets: &Secrets,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let numbers = || marks.iter().map(|mark| mark.line);
    let (first, last) = (numbers().min().unwrap_or(1), numbers().max().unwrap_or(1));
    let (mut text, mut annotations) = (String::new(), Vec::new());
    for number in first..=last {
        let (line, span) = (lines.text(number), lines.span(number));
        // Masked before it is cut, since half a secret would not be recognized.
        let shown = match line.len() {
            0..=LONGEST_LINE => one_line(&secrets.mask(line)),
            _ => "(a very long line)".to_owned(),
        };
        for mark in marks.iter().filter(|mark| mark.line == number) {
            let column = |at: usize| {
                let before = &line[..line.floor_char_boundary(at.saturating_sub(span.start))];
                shown.floor_char_boundary(one_line(&secrets.mask(before)).len())
            };
            let marked = match line.len() {
                0..=LONGEST_LINE => column(mark.span.start)..column(mark.span.end),
                _ => 0..shown.len(),
            };
            let marked = text.len() + marked.start..text.len() + marked.end.max(marked.start);
            annotations.push(mark.kind.span(marked).label(mark.label));
        }
        text.extend([&shown, "\n"]);
    }
    Snippet::source(text).line_start(first).annotations(annotations)
}
