//! The assertion at which a test's old form fails, and what its new form has in that place.

use std::sync::LazyLock;

use regex::Regex;

use super::assertions::{QUOTED, Reached, other_calls, reached, same_quotes, tokens};
use super::diff::Change;
use super::file::Age;
use super::mentions::{Mentions, speaks_of_assertion};
use super::side::is_snapshot;
use super::sources::{Sources, Written};
use super::twins::Forms;
use crate::inventory::{Assertion, Language, TestFile};
use crate::report::{Item, Status};

/// The name of an exception, at the start of a failure's message.
static THROWN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^[\w.:]*(?:Error|Exception|Warning)\b").ok());

/// How the old form ended on the new code.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ending {
    /// An assertion compared an answer.
    #[default]
    Compared,
    /// An exception or a panic.
    Thrown,
    /// The code returned an error.
    Returned,
}

#[derive(Default)]
pub struct Blame<'a> {
    /// As they are written, to show.
    pub old: Option<String>,
    pub new: Option<String>,
    pub is_gone: bool,
    /// The test's one edit puts a condition before it.
    pub is_guarded: bool,
    pub ending: Ending,
    /// The strings that went with it, with their quotes. Another test may have taken them over.
    pub dropped: Vec<String>,
    /// The file and line of the failure, as the run gave them.
    pub place: Option<(String, u32)>,
    /// The same assertions in the new form. The test has given up if it passes with these failing.
    pub kept: Vec<(&'a TestFile, Assertion)>,
}

pub fn blame<'a>(
    change: &Change,
    sources: &'a Sources,
    (old, new): (Written<'a>, Written<'a>),
    failure: &Item,
    mentions: &Mentions,
    meets_a_request: bool,
) -> Blame<'a> {
    let mut before = reached(sources, Age::Old, old);
    let mut after = reached(sources, Age::New, new);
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
    let has_thrown = has_thrown(failure, mentions);
    let is_explained = before.iter().any(|it| is_named(it) || is_called(it) || is_next(&it));
    if last.is_some() && !has_thrown && !is_explained {
        let calls = other_calls(sources, Age::Old, old);
        let failed: Vec<_> =
            calls.iter().filter(|it| is_named(it)).map(|it| it.tokens.clone()).collect();
        before.extend(calls.into_iter().filter(|it| failed.contains(&it.tokens)));
        after.extend(other_calls(sources, Age::New, new));
    }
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
        return without_source(failure, mentions);
    };

    let forms = Forms { old, new, before: &before, after: &after, has_thrown, meets_a_request };
    let twins: Vec<_> = blamed.iter().map(|it| forms.twin(it)).collect();
    let is_gone = |at: &usize| {
        let assertion = blamed[*at];
        twins[*at].is_none()
            || lost_its_snapshot(change, old, assertion)
            || (!has_thrown && is_redefined(sources, (old, new), assertion))
    };
    let gone: Vec<_> = (0..blamed.len()).filter(is_gone).collect();
    let calls =
        |test: Written<'_>, name: &str| test.tokens().iter().filter(|it| ***it == *name).count();
    let lost_a_call = called.first().is_some_and(|name| {
        blamed.iter().any(|it| is_called(it)) && (1..calls(old, name)).contains(&calls(new, name))
    });
    let shown = gone.first().copied().unwrap_or(0);
    let is_guarded = |at: usize| twins[at].is_some_and(|it| forms.only_guards(blamed[at], it));
    let has_failed = blamed.iter().any(|it| is_named(it) || is_called(it));
    // Go's `t.Fail()` names no line either, and a panic is known by its own words.
    let is_unplaced = lines.is_empty() && !has_failed && old.file.language != Language::Go;
    let ending = match has_thrown || mentions.name_an_exception || is_unplaced {
        true => Ending::Thrown,
        false if has_failed && blamed.iter().copied().any(is_about_an_error) => Ending::Returned,
        false => Ending::Compared,
    };
    let new_form = sources.text_of(Age::New, new);
    Blame {
        old: Some(blamed[shown].text.clone()),
        new: twins[shown].or_else(|| forms.stand_in(blamed[shown])).map(|it| it.text.clone()),
        is_gone: lost_a_call || gone.len() == blamed.len() || (is_certain && !gone.is_empty()),
        is_guarded: is_certain && (0..blamed.len()).any(is_guarded),
        ending,
        dropped: gone.iter().flat_map(|at| dropped_strings(blamed[*at], &new_form)).collect(),
        place: mentions
            .lines_of(&old.file.path)
            .into_iter()
            .rfind(|line| {
                let own =
                    change.file(&old.file.path).map_or(vec![*line], |it| it.old_lines(vec![*line]));
                own.iter().any(|it| Some(*it) == last.or(lines.first().copied()))
            })
            .map(|line| (old.file.path.clone(), line)),
        kept: twins.iter().flatten().map(|it| (it.file, it.assertion.clone())).collect(),
    }
}

/// For a test whose source, or whose assertion, is not found.
pub fn without_source<'a>(failure: &Item, mentions: &Mentions) -> Blame<'a> {
    let is_thrown = has_thrown(failure, mentions) || mentions.name_an_exception;
    Blame { ending: if is_thrown { Ending::Thrown } else { Ending::Compared }, ..Blame::default() }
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

/// Whether the tests now have a function of their own under the name of a library's assertion.
fn is_redefined(
    sources: &Sources,
    (old, new): (Written<'_>, Written<'_>),
    assertion: &Reached<'_>,
) -> bool {
    let name = assertion.assertion.callee.rsplit('.').next();
    let defines = |age, Written { file, test }| {
        let helpers = sources.helpers_of(age, file, &test.body);
        helpers.iter().any(|(_, helper)| Some(helper.name.as_str()) == name)
    };
    defines(Age::New, new) && !defines(Age::Old, old)
}

/// Where errors are values, an assertion is how a test learns that the code refused its input.
fn is_about_an_error(assertion: &Reached<'_>) -> bool {
    // One that reads the error's text, or fails without an error, has expected it.
    assertion.tokens.iter().any(|it| matches!(it.as_str(), "err" | "unwrap" | "is_ok"))
        && !["err.Error()", "err == nil"].iter().any(|it| assertion.extent.contains(it))
}

/// Whether a failure is an exception, and not a failed assertion.
fn has_thrown(failure: &Item, mentions: &Mentions) -> bool {
    let message = failure.detail.as_deref().unwrap_or_default();
    // A bare `Error` says only in its message what it is.
    let is_assertion = |name| speaks_of_assertion(if name == "Error" { message } else { name });
    let name = THROWN.as_ref().and_then(|it| it.find(message));
    failure.status == Status::Errored
        || mentions.has_crashed
        || name.is_some_and(|name| !is_assertion(name.as_str()))
}

/// The strings of an assertion that the test's new form has nowhere. A short one recurs by chance,
/// so it goes with the call that it is given to.
fn dropped_strings(assertion: &Reached<'_>, new_form: &str) -> Vec<String> {
    let (text, new_form) = (same_quotes(&assertion.extent), same_quotes(new_form));
    let strings = QUOTED.iter().flat_map(|it| it.find_iter(&text)).filter_map(|it| {
        let callee = || text[..it.start()].strip_suffix('(');
        let is_name = |c: char| c.is_alphanumeric() || c == '_';
        let start =
            if it.len() > 4 { it.start() } else { callee()?.trim_end_matches(is_name).len() };
        Some(&text[start..it.end()])
    });
    strings.filter(|it| !new_form.contains(it)).map(String::from).collect()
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
