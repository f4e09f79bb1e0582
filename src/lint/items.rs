//! From the facts of one file to the items of the report.

use std::collections::HashSet;

use super::exception::Exceptions;
use super::host::Facts;
use super::rule::{Lapse, Premise, Rule};
use super::runs::Run;
use super::snippet;
use crate::report::words::shorten;
use crate::report::{Item, Status};
use crate::syntax::Lines;

/// Far more than the human form lists.
const MOST_SNIPPETS: usize = 100;

/// A finding, before it is known whether CI gets to it.
pub struct Found {
    pub item: Item,
    /// Where it starts in its file.
    pub at: usize,
    pub premise: Premise,
    /// How the status of a check is lost, and where that check starts.
    pub lapse: Option<(Lapse, usize)>,
    /// Its line, by which it is known in another commit.
    pub text: String,
    /// How CI comes to it.
    pub way: String,
    pub fix: Option<Edit>,
}

/// The text to put in place of some bytes of a file.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    pub start: usize,
    pub end: usize,
    pub text: String,
}

impl Found {
    pub fn new(item: Item, at: usize, premise: Premise, text: &str) -> Self {
        let text = shorten(text.trim(), 400);
        Self { item, at, premise, lapse: None, text, way: String::new(), fix: None }
    }
}

#[derive(Default)]
pub struct Linted {
    pub findings: Vec<Found>,
    pub notes: Vec<String>,
    pub runs: Vec<Run>,
}

pub fn lint(name: &str, text: &str, facts: &Facts<'_>, rules: &[&'static Rule]) -> Linted {
    let found = rules.iter().flat_map(|rule| (rule.find)(facts).into_iter().map(|it| (*rule, it)));
    // A script that several jobs share, or a function that is called twice, is one place.
    let mut places = HashSet::new();
    let mut found: Vec<_> =
        found.filter(|(rule, it)| places.insert((rule.id, it.span.start))).collect();
    found.sort_by_key(|(_, finding)| finding.span.start);
    let lines = Lines::new(text);
    if crate::debug::is_on() {
        explain_commands(name, &lines, facts);
    }
    let mut exceptions = Exceptions::of(text, &lines);
    let mut findings = Vec::new();
    for (rule, finding) in found {
        let line = lines.number(finding.span.start);
        let item = Item::new(format!("{name}:{line}:{}", rule.id), Status::Failed);
        let mut item = item.rule(rule.id).path(name).line(line as u32);
        let item = match exceptions.reason_for(rule.id, &finding, &lines) {
            Some(reason) => item.with_status(Status::Allowed).detail(reason),
            None => {
                if findings.len() < MOST_SNIPPETS {
                    item.excerpts = snippet::excerpts(&lines, &finding);
                }
                let item = item.detail(&*finding.message);
                item.help(finding.help.unwrap_or(rule.help)).excusable()
            }
        };
        let found = Found::new(item, finding.span.start, finding.premise, lines.text(line));
        findings.push(Found { lapse: finding.lapse, ..found });
    }
    let calls = facts.routines.iter().flatten();
    let runs = calls.filter_map(|call| Run::of(name, &call.word_list(), &call.label, call.options));
    Linted { findings, notes: exceptions.notes(name, rules), runs: runs.collect() }
}

/// Only a check's failure can be lost, so what each command was taken for explains most silence.
fn explain_commands(name: &str, lines: &Lines<'_>, facts: &Facts<'_>) {
    for call in facts.routines.iter().flatten() {
        let (line, command) = (lines.number(call.span.start), call.words.join(" "));
        match &call.check {
            None => crate::debug!("{name}:{line}: passed over `{command}`: it is no known check"),
            Some(_) if call.is_output_judged => {
                crate::debug!("{name}:{line}: passed over `{command}`: its output is judged later");
            }
            Some(check) => crate::debug!("{name}:{line}: following the status of `{}`", check.name),
        }
    }
}
