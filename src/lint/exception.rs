//! `truegreen: allow RULE -- reason`, in a comment on the line of a finding or above it.

use std::collections::BTreeMap;

use super::rule::{self, Finding, Rule};
use crate::syntax::Lines;

const MARK: &str = "truegreen:";

/// How many lines of a continued command may hold its exception.
const LONGEST_COMMAND: usize = 50;

struct Exception<'a> {
    rules: Vec<&'a str>,
    reason: &'a str,
    /// Whether its line holds nothing else, so that it is about the next one.
    stands_alone: bool,
    is_used: bool,
}

/// By line.
pub struct Exceptions<'a>(BTreeMap<usize, Exception<'a>>);

impl<'a> Exceptions<'a> {
    pub fn of(text: &'a str, lines: &Lines<'a>) -> Self {
        let mut numbers: Vec<_> =
            text.match_indices(MARK).map(|(at, _)| lines.number(at)).collect();
        numbers.dedup();
        Self(numbers.into_iter().filter_map(|it| Some((it, parse(lines.text(it))?))).collect())
    }

    pub fn reason_for(
        &mut self,
        rule: &str,
        finding: &Finding,
        lines: &Lines<'_>,
    ) -> Option<&'a str> {
        if self.0.is_empty() {
            return None;
        }
        let cause = finding.cause.iter().map(|(span, _)| span.start..span.start);
        let number = std::iter::once(finding.span.clone()).chain(cause).find_map(|span| {
            let (start, end) = (lines.number(span.start), lines.number(span.end));
            let continues = |number: &usize| lines.text(*number).ends_with('\\');
            let first = (1..start).rev().take(LONGEST_COMMAND).take_while(continues).last();
            let first = first.unwrap_or(start);
            let stands_alone = |it: &usize| self.0.get(it).is_some_and(|it| it.stands_alone);
            let above = (1..first).rev().take(LONGEST_COMMAND).take_while(stands_alone);
            (first..=end).take(2 * LONGEST_COMMAND).chain(above).find(|number| {
                self.0
                    .get(number)
                    .is_some_and(|it| it.rules.contains(&rule) && !it.reason.is_empty())
            })
        })?;
        let exception = self.0.get_mut(&number)?;
        exception.is_used = true;
        Some(exception.reason)
    }

    /// For a rule that is about a whole file.
    pub fn reason_anywhere(&self, rule: &str) -> Option<&'a str> {
        self.0
            .values()
            .find(|it| it.rules.contains(&rule) && !it.reason.is_empty())
            .map(|it| it.reason)
    }

    /// What is wrong with those that excused nothing.
    pub fn notes(&self, name: &str, rules: &[&Rule]) -> Vec<String> {
        let unused = self.0.iter().filter(|(_, exception)| !exception.is_used);
        let notes = unused.filter_map(|(line, Exception { rules: named, reason, .. })| {
            let fault = match named.iter().find(|id| !rule::all().any(|rule| rule.id == **id)) {
                Some(unknown) => format!("names `{unknown}`, which is not a rule"),
                None if reason.is_empty() => "needs a reason, after `--`".to_owned(),
                None if rules
                    .iter()
                    .any(|it| named.contains(&it.id) && it.id != rule::NEVER_RUN.id) =>
                {
                    "excused nothing".to_owned()
                }
                None => return None,
            };
            Some(format!("the exception at {name}:{line} {fault}"))
        });
        notes.collect()
    }
}

fn parse(line: &str) -> Option<Exception<'_>> {
    const OPENERS: [&str; 7] = ["#", "//", "/*", "*", "@#", "\"//", "REM "];
    let (before, after) = line.split_once(MARK)?;
    OPENERS.iter().find(|opener| before.contains(**opener))?;
    let after = after.trim_start().strip_prefix("allow ")?;
    let (rules, reason) = after.split_once(" --").unwrap_or((after, ""));
    let reason = reason.trim_end().trim_end_matches("*/");
    let is_in_json = before.trim_start().starts_with('"');
    let reason = if is_in_json { reason.trim_end_matches([',', '"']) } else { reason };
    Some(Exception {
        rules: rules.split([',', ' ', '"']).filter(|rule| !rule.is_empty()).collect(),
        reason: reason.trim(),
        stands_alone: OPENERS.iter().any(|opener| before.trim_start().starts_with(opener)),
        is_used: false,
    })
}
