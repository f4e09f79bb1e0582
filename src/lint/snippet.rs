//! The source of a finding, with its spans marked.

use thin_vec::ThinVec;

use super::rule::Finding;
use crate::report::secrets::mask;
use crate::report::view::{Excerpt, Mark};
use crate::syntax::{Lines, Span};

/// A cause that is further away, in lines, gets an excerpt of its own.
const NEARBY: usize = 200;
const LONGEST_LINE: usize = 2000;

pub fn excerpts(lines: &Lines<'_>, finding: &Finding) -> ThinVec<Excerpt> {
    let cause = finding.cause.iter().filter(|(span, _)| *span != finding.span);
    let spans = [(&finding.span, finding.label)].into_iter().chain(cause.map(|it| (&it.0, it.1)));
    let spans: Vec<_> =
        spans.map(|(span, label)| (lines.number(span.start), span, label)).collect();
    let excerpt = |spans: &[(usize, &Span, &'static str)]| {
        let numbers = || spans.iter().map(|(number, ..)| *number);
        let (first_line, last) = (numbers().min().unwrap_or(1), numbers().max().unwrap_or(1));
        let shown: Vec<_> = (first_line..=last).map(|number| shown(lines.text(number))).collect();
        let marks = spans.iter().map(|&(number, span, label)| {
            let (line, whole) = (number - first_line, lines.text(number));
            let column = |at: usize| {
                let before = whole.floor_char_boundary(at.saturating_sub(lines.span(number).start));
                shown[line].floor_char_boundary(mask(&whole[..before]).len())
            };
            let bytes = match whole.len() {
                0..=LONGEST_LINE => column(span.start)..column(span.end).max(column(span.start)),
                _ => 0..shown[line].len(),
            };
            Mark { line, bytes, label, is_primary: *span == finding.span }
        });
        Excerpt { first_line, marks: marks.collect(), lines: shown }
    };
    spans.chunk_by(|a, b| a.0.abs_diff(b.0) <= NEARBY).map(excerpt).collect()
}

fn shown(line: &str) -> String {
    if line.len() > LONGEST_LINE {
        "(a very long line)".to_owned()
    } else {
        mask(line).into_owned()
    }
}
