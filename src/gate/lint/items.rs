//! From the facts of one file to the items of the report.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::check::names::{self, has_word, is_check};
use super::exception::Exceptions;
use super::flow::Call;
use super::host::Facts;
use super::kind::Run;
use super::program::Language;
use super::rule::Rule;
use super::snippet;
use super::source::Lines;
use crate::report::{Item, Secrets, Status};

/// Far more than the human form lists.
const MOST_SNIPPETS: usize = 100;

pub struct Linted {
    pub findings: Vec<Item>,
    pub notes: Vec<String>,
    pub runs: Vec<Run>,
}

pub fn lint(
    name: &str,
    text: &str,
    facts: &Facts<'_>,
    rules: &[&'static Rule],
    secrets: &Secrets,
) -> Linted {
    let found = rules.iter().flat_map(|rule| (rule.find)(facts).into_iter().map(|it| (*rule, it)));
    // A script that several jobs share, or a function that is called twice, is one place.
    let mut places = HashSet::new();
    let mut found: Vec<_> =
        found.filter(|(rule, it)| places.insert((rule.id, it.span.start))).collect();
    found.sort_by_key(|(_, finding)| finding.span.start);
    let lines = Lines::new(text);
    let mut exceptions = Exceptions::of(text, &lines);
    let mut findings = Vec::new();
    for (rule, finding) in found {
        let line = lines.number(finding.span.start);
        let item = Item::new(format!("{name}:{line}:{}", rule.id), Status::Failed);
        let item = item.rule(rule.id).path(name).line(line as u32);
        findings.push(match exceptions.reason_for(rule.id, &finding, &lines) {
            Some(reason) => item.with_status(Status::Allowed).detail(reason),
            None => {
                let snippet = (findings.len() < MOST_SNIPPETS)
                    .then(|| snippet::render(name, &lines, &finding, secrets));
                let item = item.snippet(snippet.unwrap_or_default()).detail(finding.message);
                item.help(finding.help.unwrap_or(rule.help)).excusable()
            }
        });
    }
    let runs = facts.routines.iter().flatten().filter_map(|call| run(name, call)).collect();
    Linted { findings, notes: exceptions.notes(name, rules), runs }
}

fn run(caller: &str, call: &Call) -> Option<Run> {
    let suffix = |word: &str| Language::by_suffix(word.rsplit_once('.')?.1);
    call.words.iter().find_map(|word| suffix(word))?;
    let path = call.invocation().path;
    suffix(path).filter(|_| !has_word(&call.label, "start dev serve watch demo example"))?;
    let after_variables =
        path.rsplit_once('$').map_or(Some(path), |(_, it)| Some(it.split_once('/')?.1))?;
    let folder = Path::new(caller).parent().unwrap_or(Path::new(""));
    let paths =
        [folder.join(after_variables), after_variables.into()].map(|path| normalized(&path));
    Some(Run {
        paths,
        is_check: call.words.iter().any(|word| word == "--check")
            || (is_check(&call.label) && !names::is_chore(path.rsplit('/').next().unwrap_or(path))),
    })
}

fn normalized(path: &Path) -> String {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.pop() => {}
            other => result.push(other),
        }
    }
    result.to_string_lossy().into_owned()
}
