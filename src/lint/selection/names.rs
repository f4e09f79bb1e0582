//! The files that a runner surely passes over, going by what is written in them.

use regex::Regex;

use super::pick::Filter;
use crate::command::Invocation;
use crate::lint::scope::is_known;
use crate::syntax::name::is_in;
use crate::syntax::path::folders;

/// `-m unit` or `-k cart`. What is only denied, as in `-m "not slow"`, is left out on purpose.
pub fn of_pytest(words: &Invocation<'_>) -> Option<Filter> {
    let flags = words.flags_and_operands().0;
    let wanted = |flag| wanted(flags.iter().rfind(|it| it.0 == flag)?.1?);
    let (markers, keywords) = (wanted("-m"), wanted("-k"));
    (markers.is_some() || keywords.is_some()).then_some(())?;
    Some(Box::new(move |file, tree| {
        let text = tree.read(&file.path).unwrap_or_default().to_lowercase();
        let hooks = folders(&file.path).chain(["tests"]);
        let mut hooks = hooks.filter_map(|it| tree.setting(it, "conftest.py"));
        // It may come by another name, as in `@marks.unit`.
        let has_marker = |name: &String| {
            text.lines().any(|it| (it.contains('@') || it.contains("mark")) && it.contains(name))
        };
        let has_keyword =
            |name: &String| text.contains(name) || file.path.to_lowercase().contains(name);
        (markers.as_ref().is_none_or(|it| it.iter().any(has_marker))
            && keywords.as_ref().is_none_or(|it| it.iter().any(has_keyword)))
            || has_own_marker(&text)
            || file.classes.iter().any(|it| it.bases.iter().any(|it| !it.ends_with("TestCase")))
            || hooks.any(|it| it.contains("add_marker") || it.contains("pytest_plugins"))
    }))
}

/// The names of which a test needs one.
fn wanted(expression: &str) -> Option<Vec<String>> {
    let has_plain_choices = !(expression.contains('(') && expression.contains("not"));
    (is_known(expression) && has_plain_choices && !expression.trim().is_empty()).then_some(())?;
    let mut names = Vec::new();
    for choice in expression.to_lowercase().replace(['(', ')'], " ").split(" or ") {
        let needed = choice.split(" and ").map(str::trim).find(|it| !it.starts_with("not "))?;
        needed.chars().all(|c| c.is_alphanumeric() || c == '_').then_some(())?;
        names.push(needed.to_owned());
    }
    Some(names)
}

/// Then its author has said when it is to run.
fn has_own_marker(text: &str) -> bool {
    let names = text.split("mark.").skip(1);
    let mut names = names.filter_map(|it| it.split(|c: char| !c.is_alphanumeric()).next());
    names.any(|it| !is_in("parametrize skip skipif xfail usefixtures asyncio", it))
        || (text.contains("pytestmark") && !text.contains("mark."))
}

/// `-run TestCart`
pub fn of_go(words: &Invocation<'_>) -> Option<Filter> {
    let written = words.value("-run").filter(|it| !it.contains(['/', '`']))?;
    let is_variable = |rest: &str| !rest.is_empty() && !rest.starts_with(['|', ')']);
    let pattern =
        Regex::new(written).ok().filter(|_| !written.split('$').skip(1).any(is_variable))?;
    if written == "^$" {
        return Some(Box::new(|_, _| false));
    }
    Some(Box::new(move |file, tree| {
        let text = tree.read(&file.path).unwrap_or_default();
        let functions = text.lines().filter_map(|it| it.strip_prefix("func "));
        let mut names = functions.filter_map(|it| it.split('(').next());
        // The tests of a suite are started from another file.
        names.any(|it| pattern.is_match(it))
            || !text.contains("\nfunc Test")
            || text.contains(") Test")
    }))
}

/// The runners for browsers share a project with others, and not its files.
pub fn of_runner(program: &str) -> Option<Filter> {
    match program {
        "playwright" => Some(Box::new(|file, tree| match file.runner {
            Some(runner) => runner == "playwright",
            None => tree.read(&file.path).is_none_or(|it| defines_test(&it)),
        })),
        "cypress" => Some(Box::new(|file, tree| {
            file.path.contains("cypress")
                || file.path.contains(".cy.")
                || tree.read(&file.path).is_none_or(|it| it.contains("cy."))
        })),
        "jest" | "vitest" | "react-scripts" | "bun" | "ng" | "karma" => {
            Some(Box::new(|file, _| file.runner != Some("playwright")))
        }
        _ => None,
    }
}

/// Playwright has no globals, so its `test` must come from somewhere.
fn defines_test(code: &str) -> bool {
    let mut rests = code.split("test").skip(1).map(str::trim_start);
    rests.any(|it| {
        it.starts_with([',', '}', '=']) || it.starts_with("from") || it.starts_with("as ")
    })
}
