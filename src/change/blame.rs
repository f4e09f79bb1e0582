//! The assertion at which a test's old form fails, and what its new form has in that place.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::diff::Change;
use super::file::Age;
use super::mentions::Mentions;
use super::side::is_snapshot;
use super::sources::{Sources, Written};
use crate::inventory::{Assertion, TestFile};
use crate::report::{Item, Status};

/// The name of an exception, at the start of a failure's message.
static THROWN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^[\w.]+(?:Error|Exception|Warning)\b").ok());

/// Words and operators. Quotes, commas and brackets are a formatter's to change.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\w+|[-+*/%<>=!&|^~?.]").ok());

#[derive(Default)]
pub struct Blame<'a> {
    /// As they are written, to show.
    pub old: Option<String>,
    pub new: Option<String>,
    pub is_gone: bool,
    /// The file and line of the failure, as the run gave them.
    pub place: Option<(String, u32)>,
    /// The same assertions in the new form. The test has given up if it passes with these failing.
    pub kept: Vec<(&'a TestFile, &'a Assertion)>,
}

/// An assertion that a test reaches.
struct Reached<'a> {
    file: &'a TestFile,
    assertion: &'a Assertion,
    /// The name of the helper that has it.
    helper: Option<&'a str>,
    text: String,
    tokens: Vec<String>,
    lines: RangeInclusive<u32>,
}

pub fn blame<'a>(
    change: &Change,
    sources: &'a Sources,
    (old, new): (Written<'a>, Written<'a>),
    failure: &Item,
    mentions: &Mentions,
) -> Blame<'a> {
    let (before, after) = (reached(sources, Age::Old, old), reached(sources, Age::New, new));
    let lines_of = |file: &TestFile| {
        let lines = mentions.lines_of(&file.path);
        change.file(&file.path).map_or(lines.clone(), |file| file.old_lines(lines))
    };
    let mut lines = lines_of(old.file);
    lines.retain(|line| old.test.lines.contains(line));
    let is_named = |it: &Reached<'_>| match it.helper {
        Some(_) => lines_of(it.file).iter().any(|line| it.lines.contains(line)),
        None => lines.iter().any(|line| it.lines.contains(line)),
    };
    // Many runners also give the line at which a test starts.
    let last = lines.iter().copied().filter(|line| *line > old.test.line).max();
    let called = last.map(|line| helpers_at(sources, old, line)).unwrap_or_default();
    let is_called = |it: &Reached<'_>| it.helper.is_some_and(|name| called.contains(&name));
    let is_next = |it: &&Reached<'_>| {
        it.helper.is_none() && last.is_some_and(|line| *it.lines.start() > line)
    };
    let choices: [(Vec<_>, bool); 4] = [
        (
            before
                .iter()
                .filter(|it| {
                    is_named(it) && (it.helper.is_none() || is_called(it) || last.is_none())
                })
                .collect(),
            true,
        ),
        (
            before
                .iter()
                .filter(|it| is_called(it) && it.assertion.conditions.is_empty())
                .collect(),
            false,
        ),
        (
            before
                .iter()
                .filter(is_next)
                .filter(|it| it.assertion.conditions.is_empty())
                .take(1)
                .collect(),
            true,
        ),
        (before.iter().filter(|it| it.assertion.conditions.is_empty()).collect(), false),
    ];
    let Some((blamed, is_certain)) = choices.into_iter().find(|(it, _)| !it.is_empty()) else {
        return Blame::default();
    };

    let comparison =
        Comparison { old, new, before: &before, after: &after, has_thrown: has_thrown(failure) };
    let twins: Vec<_> = blamed.iter().map(|it| comparison.twin(it)).collect();
    let is_gone = |at: &usize| twins[*at].is_none() || lost_its_snapshot(change, old, blamed[*at]);
    let gone: Vec<_> = (0..blamed.len()).filter(is_gone).collect();
    let calls =
        |test: Written<'_>, name: &str| test.tokens().iter().filter(|it| ***it == *name).count();
    let lost_a_call = called.first().is_some_and(|name| {
        blamed.iter().any(|it| is_called(it)) && (1..calls(old, name)).contains(&calls(new, name))
    });
    let shown = gone.first().copied().unwrap_or(0);
    Blame {
        old: Some(blamed[shown].text.clone()),
        new: twins[shown].or_else(|| comparison.stand_in(blamed[shown])).map(|it| it.text.clone()),
        is_gone: lost_a_call || gone.len() == blamed.len() || (is_certain && !gone.is_empty()),
        place: mentions
            .lines_of(&old.file.path)
            .into_iter()
            .rfind(|line| {
                let own =
                    change.file(&old.file.path).map_or(vec![*line], |it| it.old_lines(vec![*line]));
                own.iter().any(|it| Some(*it) == last.or(lines.first().copied()))
            })
            .map(|line| (old.file.path.clone(), line)),
        kept: twins.iter().flatten().map(|it| (it.file, it.assertion)).collect(),
    }
}

/// The helper that a line of the old test calls, and then those that it calls in turn.
fn helpers_at<'a>(sources: &'a Sources, old: Written<'a>, line: u32) -> Vec<&'a str> {
    let text = sources.text(Age::Old, &old.file.path);
    let words = tokens(text.lines().nth(line as usize - 1).unwrap_or_default());
    let helpers = sources.helpers_of(Age::Old, old.file, &old.test.body).into_iter();
    let called = helpers.filter(|(_, helper)| words.contains(&helper.name));
    let all = called.flat_map(|(file, helper)| {
        [(file, helper)].into_iter().chain(sources.helpers_of(Age::Old, file, &helper.body))
    });
    all.map(|(_, helper)| helper.name.as_str()).collect()
}

fn reached<'a>(sources: &'a Sources, age: Age, written: Written<'a>) -> Vec<Reached<'a>> {
    let helpers = sources.helpers_of(age, written.file, &written.test.body).into_iter();
    let bodies = helpers.map(|(file, helper)| (file, &helper.body, Some(helper.name.as_str())));
    let mut found = Vec::new();
    for (file, body, helper) in [(written.file, &written.test.body, None)].into_iter().chain(bodies)
    {
        let source = sources.text(age, &file.path);
        let part = |span| source.get(span).unwrap_or_default();
        let breaks = |text: &str| text.matches('\n').count() as u32;
        for assertion in &body.assertions {
            let Assertion { span, site, line, .. } = assertion;
            // Of a bare failure, the guard is what asserts, and the message is free to change.
            let start =
                if assertion.is_bare_failure { site.start.min(span.start) } else { span.start };
            let (guard, own): (&str, &str) = (part(start..span.start), part(span.clone()));
            // `with pytest.raises(…)` also fails at any line of its block.
            let is_with = part(site.clone()).starts_with("with ") && !assertion.is_bare_failure;
            let extent = if is_with { part(span.start..site.end) } else { own };
            found.push(Reached {
                file,
                assertion,
                helper,
                text: part(start..span.end).split_whitespace().collect::<Vec<_>>().join(" "),
                tokens: tokens(if assertion.is_bare_failure { guard } else { own }),
                lines: line.saturating_sub(breaks(guard))..=line + breaks(extent),
            });
        }
    }
    found
}

struct Comparison<'c, 'a> {
    old: Written<'a>,
    new: Written<'a>,
    before: &'c [Reached<'a>],
    after: &'c [Reached<'a>],
    /// The old form ended in an exception, and not in a failed assertion.
    has_thrown: bool,
}

impl<'c, 'a> Comparison<'c, 'a> {
    /// The same assertion in the new form. Repeats count: of two alike, one may be gone.
    fn twin(&self, old: &Reached<'a>) -> Option<&'c Reached<'a>> {
        let repeats: Vec<_> = self.before.iter().filter(|it| it.tokens == old.tokens).collect();
        let is_same = |new: &&Reached<'_>| {
            new.tokens == old.tokens
                || (self.is_novel(new)
                    && (self.renames_variables(old, new) || self.adds_input(old, new)))
        };
        let twins: Vec<_> = self.after.iter().filter(is_same).collect();
        let place = repeats.iter().position(|it| std::ptr::eq(it.assertion, old.assertion))?;
        (twins.len() >= repeats.len()).then(|| twins[place])
    }

    /// What the new form has instead, to show beside it.
    fn stand_in(&self, old: &Reached<'_>) -> Option<&'c Reached<'a>> {
        let shared =
            |new: &&Reached<'_>| new.tokens.iter().filter(|it| old.tokens.contains(it)).count();
        self.after.iter().filter(|it| self.is_novel(it)).rev().max_by_key(shared)
    }

    fn is_novel(&self, new: &Reached<'_>) -> bool {
        !self.before.iter().any(|old| old.tokens == new.tokens)
    }

    fn renames_variables(&self, old: &Reached<'_>, new: &Reached<'_>) -> bool {
        let uses = |test: Written<'_>, name: &str| {
            test.tokens().iter().filter(|it| ***it == *name).count()
        };
        let is_renamed = |at: usize| {
            let (from, to) = (&old.tokens[at], &new.tokens[at]);
            let is_member = at > 0 && old.tokens[at - 1] == ".";
            let is_variable =
                !is_member && from.starts_with(|c: char| c.is_lowercase() || c == '_');
            is_variable
                && old.assertion.callee == new.assertion.callee
                && uses(self.new, from) + uses(self.old, to) == 0
                && uses(self.old, from) > 1
                && uses(self.new, to) > 1
        };
        old.tokens.len() == new.tokens.len()
            && (0..old.tokens.len()).all(|at| old.tokens[at] == new.tokens[at] || is_renamed(at))
    }

    /// The code refused the old input, and the assertion only passes it more.
    fn adds_input(&self, old: &Reached<'_>, new: &Reached<'_>) -> bool {
        let (mut wanted, mut has_choice) = (old.tokens.iter().peekable(), false);
        for token in &new.tokens {
            let is_added = wanted.next_if_eq(&token).is_none();
            has_choice |= is_added
                && matches!(token.as_str(), "or" | "if" | "not" | "|" | "?" | "!" | "<" | ">");
        }
        let is_about_errors =
            ["raise", "throw", "reject"].iter().any(|it| old.text.to_lowercase().contains(it));
        self.has_thrown
            && !is_about_errors
            && wanted.peek().is_none()
            && !has_choice
            && old.assertion.callee == new.assertion.callee
    }
}

fn has_thrown(failure: &Item) -> bool {
    let thrown = THROWN.as_ref().and_then(|it| it.find(failure.detail.as_deref()?));
    let is_assertion =
        |name: &str| ["Assert", "Expect", "Comparison"].iter().any(|it| name.contains(it));
    failure.status == Status::Errored || thrown.is_some_and(|name| !is_assertion(name.as_str()))
}

/// A runner that finds no snapshot writes one, of whatever it is given.
fn lost_its_snapshot(change: &Change, test: Written<'_>, assertion: &Reached<'_>) -> bool {
    let file_name = test.file.path.rsplit('/').next().unwrap_or_default();
    let (stem, name) = (file_name.split('.').next().unwrap_or_default(), &test.test.name.text);
    let compares =
        ["snapshot", "golden"].iter().any(|it| assertion.text.to_lowercase().contains(it));
    let mut snapshots = change.test_side().map(|(_, file)| file).filter(|it| is_snapshot(&it.name));
    snapshots.any(|file| {
        let entries = |age| file.text(age).unwrap_or_default().matches(name.as_str()).count();
        let is_own = file.name.contains(name.trim_start_matches("test_"));
        let is_shared = compares && file.name.contains(stem);
        (file.is_deleted && (is_own || is_shared))
            || (is_shared && entries(Age::New) < entries(Age::Old))
    })
}

fn tokens(text: &str) -> Vec<String> {
    TOKEN.iter().flat_map(|token| token.find_iter(text)).map(|it| it.as_str().to_owned()).collect()
}
