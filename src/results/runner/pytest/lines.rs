//! The shapes of pytest's lines.

use crate::report::{Counts, Status};
use crate::results::reader::scan::{counted_label, counted_labels, number, split_at};

/// The closing line, such as `=== 1 failed, 2 passed in 0.03s ===`.
#[derive(Clone, Default)]
pub struct Summary {
    pub counts: Counts,
    pub reruns: u64,
    pub deselected: u64,
    pub is_collect_only: bool,
}

impl Summary {
    pub fn parse(line: &str) -> Option<Self> {
        let text = match line.as_bytes().first()? {
            b'=' => ruled(line, '=')?,
            b'0'..=b'9' | b'n' => line,
            _ => return None,
        };
        let (outcomes, time) = text.rsplit_once(" in ")?;
        let seconds = time.split([' ', 's']).next()?;
        if seconds.parse::<f32>().is_err() || !time.ends_with(['s', ')']) {
            return None;
        }
        let is_collect_only =
            outcomes.contains(" test collected") || outcomes.contains(" tests collected");
        let mut summary = Self { is_collect_only, ..Self::default() };
        let mut is_known = is_collect_only || outcomes == "no tests ran";
        for (count, label) in counted_labels(outcomes, ", ").into_iter().flatten() {
            match label {
                "passed" => summary.counts.add(Status::Passed, count),
                "failed" => summary.counts.add(Status::Failed, count),
                "skipped" => summary.counts.add(Status::Skipped, count),
                "xfailed" => summary.counts.add(Status::Xfailed, count),
                "xpassed" => summary.counts.add(Status::Xpassed, count),
                "error" | "errors" => summary.counts.add(Status::Errored, count),
                "rerun" | "retried" => summary.reruns = count,
                "deselected" => summary.deselected = count,
                "warning" | "warnings" => {}
                _ => continue,
            }
            is_known = true;
        }
        is_known.then_some(summary)
    }
}

/// The title in `=== title ===`.
pub fn ruled(line: &str, rule: char) -> Option<&str> {
    let title = line.strip_prefix(rule)?.strip_suffix(rule)?.trim_matches(rule);
    title.strip_prefix(' ')?.strip_suffix(' ')
}

/// How many results are to come, from `collected 3 items / 1 deselected`, `2 workers [4 items]`
/// or pytest-shard's `Running 2 items in this shard`.
pub fn planned(line: &str) -> Option<u64> {
    if let Some(rest) = line.strip_prefix("Running ").filter(|rest| rest.contains(" in this shard"))
    {
        return counted_label(rest).map(|(count, _)| count);
    }
    if let Some((_, items)) = line
        .strip_suffix(']')
        .and_then(|rest| rest.split_once(" workers [").or(rest.split_once(" worker [")))
    {
        return counted_label(items).map(|(count, _)| count);
    }
    let parts = counted_labels(
        line.trim_start_matches("collecting ... ").strip_prefix("collected ")?,
        " / ",
    )?;
    let sum = |labels: &[&str]| {
        parts
            .iter()
            .filter(|(_, label)| labels.contains(label))
            .fold(0_u64, |sum, (n, _)| sum.saturating_add(*n))
    };
    Some(sum(&["item", "items", "skipped", "error", "errors"]).saturating_sub(sum(&["deselected"])))
}

/// Splits off a trailing `[ 50%]` or `[2/4]`, and says whether that is the end.
#[inline]
pub fn split_progress(line: &str) -> Option<(&str, bool)> {
    let (body, is_last) = match line.as_bytes() {
        [.., b' ', b'[', hundreds, _, _, b'%', b']'] => {
            (line.get(..line.len() - 7)?, *hundreds == b'1')
        }
        [.., b'0'..=b'9', b']'] => {
            let (body, fraction) = line[..line.len() - 1].rsplit_once(" [")?;
            let (done, total) = fraction.trim_start().split_once('/')?;
            (body, number(done)? >= number(total)?)
        }
        _ => return None,
    };
    Some((body[..without_padding(body.as_bytes()).len()].trim_ascii_end(), is_last))
}

/// The padding is long, so it is read eight spaces at a time.
#[inline]
pub fn without_padding(mut text: &[u8]) -> &[u8] {
    while let Some((before, last)) = text.split_last_chunk() {
        match u64::from_be_bytes(*last) ^ u64::from_be_bytes([b' '; 8]) {
            0 => text = before,
            others => return &text[..text.len() - others.trailing_zeros() as usize / 8],
        }
    }
    text
}

/// One character a test, such as `..sF`. The others here stand for reruns and subtests.
pub fn is_marks(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|mark| b".FEsxXRuy,-".contains(&mark))
}

#[derive(Clone, Copy, PartialEq)]
pub enum TestResult {
    Final(Status),
    Rerun,
}

/// Of `SUBFAILED[message] (cups=2) path::name - why`: its label, and the rest.
pub fn failed_subtest(line: &str) -> Option<(&str, &str)> {
    let text = line.strip_prefix("SUBFAILED")?;
    let label = &text[..text[..text.find(".py::")?].rfind(' ')?];
    Some((label, &text[label.len() + 1..]))
}

/// `PASSED`, or `SKIPPED (why)`, with the reason.
pub fn outcome(text: &str) -> Option<(TestResult, &str)> {
    let (word, rest) = split_at(text, " ").unwrap_or((text, ""));
    let outcome = match word {
        "PASSED" => TestResult::Final(Status::Passed),
        "FAILED" => TestResult::Final(Status::Failed),
        "ERROR" => TestResult::Final(Status::Errored),
        "SKIPPED" => TestResult::Final(Status::Skipped),
        "XFAIL" => TestResult::Final(Status::Xfailed),
        "XPASS" => TestResult::Final(Status::Xpassed),
        "RERUN" => TestResult::Rerun,
        _ => return None,
    };
    Some((outcome, rest.trim()))
}

/// Splits a line after the test id that starts it. A parameter in brackets may hold spaces.
pub fn split_id(line: &str) -> (&str, &str) {
    let after_path = split_at(line, "::").map_or(0, |(path, _)| path.len());
    let mut depth = 0_usize;
    let end = line[after_path..].bytes().position(|byte| {
        depth = match byte {
            b'[' => depth + 1,
            b']' => depth.saturating_sub(1),
            _ => depth,
        };
        byte == b' ' && depth == 0
    });
    end.map_or((line, ""), |end| (&line[..after_path + end], line[after_path + end..].trim_start()))
}
